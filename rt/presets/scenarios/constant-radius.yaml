# A circle of 40 m radius, at a speed that rises slowly to 45 km/h.
vehicle: truck-6x6
ground: {flat: asphalt}
driver:
  path: {kind: circle, radius: 40 m, approach: 10 m}
  speed:
    table: [[0, 0.25], [15, 0.25], [85, 1], [90, 1]]  # sideways, under 0.1 m/s^2 more each second
    scale: 45 km/h
