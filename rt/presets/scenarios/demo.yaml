# The truck on a worn country road, until it stops at the road's end.
vehicle: truck-6x6
ground:
  iso8608: {class: B, length: 400, seed: 1}
driver:
  speed: 15
