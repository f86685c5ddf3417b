# The steering wheel goes to 45 degrees in 0.15 s, at 60 km/h.
vehicle: truck-6x6
ground: {flat: asphalt}
driver:
  speed: 60 km/h
  steering:
    table: [[1, 0], [1.15, 1], [8, 1]]
    scale: 45 deg
