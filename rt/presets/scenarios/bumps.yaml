# One half-round of 5 cm, crossed at 10, 20, 30, 40 and 50 km/h.
vehicle: truck-6x6
ground:
  flat: asphalt
  features:
    - {kind: half-round, height: 5 cm, at: 20 m, every: 120 m, until: 500 m}
driver:
  speed:
    by_distance:  # steady from 40 m before each to 20 m after it
      [[40, 0.2], [100, 0.4], [160, 0.4], [220, 0.6], [280, 0.6], [340, 0.8], [400, 0.8],
       [460, 1], [540, 1]]
    scale: 50 km/h
