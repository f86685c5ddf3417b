# A 1.75 t front-wheel-drive estate car, of the class of an Audi A6 Avant.
#
# The front hardpoints and spring mounts, the engine's torque and the tyre's size are those of the
# sedan in Project Chrono 10.0 (projectchrono.org, BSD-3-Clause), and the slip and cornering
# stiffnesses those of its TMeasy car tyre. All else is an estimate for a car of this class:
# masses, inertias, the rear suspension, springs, dampers, bars, gears and brakes. None of it is
# Audi's data.
#
# Axes: x forward, y left, z up, from midway between the axles at hub height.
# A bare number is in SI units.
version: 1

chassis:                          # with a driver
  mass: 1570
  centre: [0.12, 0, 0.25]
  inertia: [520, 2500, 2650]
seat: [0, 0.38, 0.3]
drag_area: 0.7

steering:
  ratio: 16
  lock: 8.4                       # each way: 481 deg
  assist: 0.8

powertrain:
  engine:                         # by speed in rad/s: 370 N m from 1600 to 4500 rpm
    torque: [[0, 105], [104.7, 237], [125.7, 296], [146.6, 338], [167.6, 370], [471.2, 370],
             [502.7, 364], [523.6, 353], [576, 321], [628.3, 294], [649.3, 280], [680.7, 245]]
    losses: [[80, 20], [680, 70]]
    inertia: 0.22
    idle: 80
  converter:
    k_factor: [[0, 12], [0.5, 12.5], [0.8, 14], [0.9, 17], [0.96, 26], [1, 80]]
    torque_ratio: [[0, 1.9], [0.5, 1.4], [0.88, 1], [1, 1]]
    lockup: 130
  gears: [4.17, 2.34, 1.52, 1.14, 0.87, 0.69]
  reverse: 3.4
  upshift: [470, 470, 450, 420, 380, 680]
  downshift: 150
  input_inertia: 0.04
  shaft_inertia: 0.05
  final_drive: 3.2
  efficiency: 0.92
  torque_limit: 2400              # about what the front tyres can take on dry asphalt
  abs: true

tyre:                             # 245/40R18
  radius: 0.3266
  width: 0.245
  tread_depth: 0.007
  pressure: 240000
  nominal_pressure: 240000
  nominal_load: 4300
  vertical_stiffness: 280000
  vertical_damping: 300
  longitudinal_stiffness: 400000
  lateral_stiffness: 160000
  slip_stiffness: 18.4
  cornering_stiffness: 16
  friction: 1.05
  load_sensitivity: 0.15
  rolling_resistance: 0.011

axles:                            # preload is each spring's force at the design pose
  - {position: 1.42, height: 0.1199, suspension: front, preload: 8090, anti_roll: 16000,
     brake: 2600, driven: true, steer: 1}
  - {position: -1.42, suspension: rear, preload: 3794, anti_roll: 8000,
     brake: 1100, parking_brake: 1100}

suspensions:                      # the left side, from the axle's origin
  front:
    lower_arm:
      front_pivot: [0.2, 0.42, -0.27]
      rear_pivot: [-0.2, 0.47, -0.265]
      ball: [0, 0.77, -0.32]
      mass: 4
      centre: [0.005, 0.611, -0.293]
      inertia: [0.04, 0.05, 0.088]
    upper_arm:
      front_pivot: [-0.1, 0.47, 0.105]
      rear_pivot: [-0.25, 0.51, 0.11]
      ball: [-0.04, 0.695, 0.105]
      mass: 1.5
      centre: [-0.108, 0.597, 0.106]
      inertia: [0.009, 0.003, 0.011]
    upright:                      # with the brake caliper
      mass: 10
      centre: [-0.022, 0.747, -0.112]
      inertia: [0.1, 0.12, 0.05]
    wheel:                        # with its tyre, hub and disc
      mass: 33
      centre: [0, 0.7979, -0.1199]
      inertia: [0.85, 1.5, 0.85]
    tie_rod:
      inner: [-0.2, 0.42, -0.12]
      outer: [-0.15, 0.77, -0.12]
    spring:
      inner: [-0.04, 0.52, 0.23]
      outer: [0, 0.62, -0.27]
      stiffness: 110000
      bump_stop: {length: 0.485, force: [[0, 0], [0.01, 2500], [0.02, 12000], [0.025, 40000]]}
      rebound_stop: {length: 0.55, force: [[0, 0], [0.005, 3000], [0.01, 20000]]}
    damper:                       # speed of compression, and force
      inner: [-0.04, 0.52, 0.23]
      outer: [0, 0.62, -0.27]
      force: [[-1, -7500], [-0.1, -1400], [0, 0], [0.1, 800], [1, 4000]]
  rear:
    type: multi-link
    links:
      upper_front: {inner: [0.12, 0.42, 0.11], outer: [0.04, 0.7, 0.13]}
      upper_rear: {inner: [-0.16, 0.4, 0.11], outer: [-0.03, 0.7, 0.13]}
      lower_front: {inner: [0.35, 0.42, -0.09], outer: [0.05, 0.72, -0.13]}
      lower_rear: {inner: [-0.1, 0.28, -0.115], outer: [-0.03, 0.73, -0.135]}
    tie_rod:
      inner: [-0.24, 0.33, -0.03]
      outer: [-0.15, 0.72, -0.03]
    upright:                      # with the caliper and half of the links
      mass: 11
      centre: [0, 0.72, -0.01]
      inertia: [0.12, 0.13, 0.07]
    wheel:
      mass: 30
      centre: [0, 0.79, 0]
      inertia: [0.8, 1.4, 0.8]
    spring:
      inner: [0, 0.62, 0.25]
      outer: [0, 0.66, -0.1]
      stiffness: 34000
    damper:
      inner: [0.02, 0.6, 0.45]
      outer: [0.02, 0.67, -0.08]
      force: [[-2, -4500], [-0.2, -800], [0, 0], [0.2, 450], [2, 2400]]
      bump_stop: {length: 0.475, force: [[0, 0], [0.02, 1300], [0.04, 7000], [0.05, 25000]]}
      rebound_stop: {length: 0.61, force: [[0, 0], [0.01, 1500], [0.02, 10000]]}
