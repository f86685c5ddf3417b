# A full stop from 60 km/h.
vehicle: truck-6x6
ground: {flat: asphalt}
driver:
  speed: 60 km/h
  brake:
    table: [[1, 0], [1.2, 1], [10, 1]]
    scale: 100 %
