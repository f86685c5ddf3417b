# The course of ISO 3888-1, at 50 km/h.
vehicle: truck-6x6
ground: {flat: asphalt}
driver:
  path: {kind: double-lane-change}
  speed: 50 km/h
