# Which vehicle, on which ground, driven by whom. See docs/scenario.md.
# A bare number is in SI units. Paths start from this file's folder.
version: 1

vehicle: vehicle.yaml             # or a preset: see `jounce presets`

ground:                           # exactly one of these five, or a preset such as shake-ruts
  iso8608: {class: B, length: 1 km, seed: 1}
  # profile: road.csv             # with the header distance_m,left_m,right_m
  # opencrg: road.crg
  # opendrive: town.xodr          # add `route: [12, 35]` to choose the roads
  # flat: asphalt

driver:                           # or `driver: cab`, to drive with the wheel and pedals
  speed: 54 km/h                  # the autopilot holds this, and stops at the road's end
  # steering: cab                 # steer by hand while the autopilot holds the speed

duration: 30 s                    # leave this out to drive to the road's end
