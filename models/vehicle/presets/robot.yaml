# A 30 kg four-wheeled robot with a motor in each wheel, which steers by skidding.
#
# Every figure is an estimate for a small field robot on 10-inch pneumatic tyres; it is no
# particular product. It has no suspension, and its top speed is about 2.9 m/s.
#
# Axes: x forward, y left, z up, from its middle at hub height. A bare number is in SI units.
version: 1

chassis:
  mass: 22
  centre: [0, 0, 0.05]
  inertia: [0.4, 0.7, 0.9]
seat: [0, 0, 0.15]                # where its inertial sensor would be
drag_area: 0.12

steering:                         # the wheel asks for the curvature that a car of its length would
  ratio: 4
  lock: 3.2                       # a radius of 0.5 m

powertrain:
  motors:                         # each about 100 W, by its own speed in rad/s
    torque: [[0, 0.45], [220, 0.45], [460, 0]]
    reduction: 20
    inertia: 0.00003
    regeneration: 0.2
  skid_steering: true

tyre:
  radius: 0.127
  width: 0.08
  tread_depth: 0.004
  pressure: 100000
  nominal_pressure: 100000
  nominal_load: 74
  vertical_stiffness: 25000
  vertical_damping: 120
  longitudinal_stiffness: 30000
  lateral_stiffness: 15000
  slip_stiffness: 10
  cornering_stiffness: 6
  friction: 0.8
  rolling_resistance: 0.02

axles:
  - {position: 0.2, suspension: hub, brake: 8, parking_brake: 8, driven: true}
  - {position: -0.2, suspension: hub, brake: 5, parking_brake: 5, driven: true}

suspensions:
  hub:
    type: rigid
    wheel:                        # with its tyre and motor
      mass: 2
      centre: [0, 0.25, 0]
      inertia: [0.008, 0.014, 0.008]
