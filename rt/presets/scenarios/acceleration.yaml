# Full throttle from rest, for 30 s.
vehicle: truck-6x6
ground: {flat: asphalt}
driver:
  speed: 0
  throttle: [[1, 0], [1.2, 1], [31, 1]]
