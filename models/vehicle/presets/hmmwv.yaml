# A 2.6 t four-wheel-drive HMMWV, after the simulation model in Project Chrono.
#
# The figures are those of Project Chrono 10.0 (projectchrono.org, BSD-3-Clause): its full HMMWV
# with rack steering, the shaft engine, the three-speed automatic and TMeasy tyres. They are not a
# manufacturer's data. Chrono has no value for those marked "estimate". Its three differentials
# are open; docs/presets.md says why the comparison with Chrono's runs locks them.
#
# Axes: x forward, y left, z up, from midway between the axles. A bare number is in SI units.
version: 1

chassis:                          # with the 9 kg steering rack
  mass: 2095.59
  centre: [0.062, 0, 0.2123]
  inertia: [1079.7, 2974.2, 3588.5]
seat: [0.87, 0.7, 1.05]
drag_area: 2.5                    # estimate

steering:
  ratio: 15                       # estimate
  lock: 6.9                       # about 65 mm of rack: the throw of Chrono's Pitman arm
  assist: 0.9                     # estimate

powertrain:
  engine:
    torque:                       # Chrono's map less its losses, by speed in rad/s
      - [0, 309]
      - [83.78, 336]              # 800 rpm
      - [94.25, 442]
      - [104.72, 529]
      - [115.19, 598]
      - [125.66, 652]
      - [136.14, 690]
      - [146.61, 716]
      - [157.08, 729]
      - [167.55, 731]             # 1600 rpm
      - [178.02, 724]
      - [188.5, 708]
      - [198.97, 686]
      - [209.44, 658]
      - [219.91, 625]
      - [230.38, 590]
      - [240.86, 552]
      - [251.33, 515]
      - [261.8, 478]              # 2500 rpm
      - [272.21, 0]
    losses: [[5.24, 30], [104.72, 50], [209.44, 70], [314.16, 90]]
    inertia: 1.6
    idle: 73                      # estimate: 700 rpm
  converter:
    k_factor: [[0, 15], [0.5, 15], [0.75, 16], [0.9, 18], [1, 35]]
    torque_ratio: [[0, 2], [0.25, 1.8], [0.5, 1.5], [0.75, 1.15], [1, 1]]
  gears: [5, 2.5, 1.25]
  reverse: 10
  upshift: 261.8
  downshift: 125.66
  input_inertia: 0.3
  shaft_inertia: 2.712            # four shafts, three differentials and the half shafts
  final_drive: 5
  efficiency: 1                   # Chrono's gears lose nothing

tyre:                             # 37x12.5R16.5, from TMeasy's truck curves; see docs/import.md
  curves: tmeasy-truck
  radius: 0.4699
  width: 0.3175
  nominal_pressure: 230000        # estimate
  nominal_load: 8562.8
  vertical_stiffness: 411121
  vertical_damping: 3932
  longitudinal_stiffness: 617000  # estimates: a typical 1.5 and 0.5 times the vertical
  lateral_stiffness: 206000
  slip_stiffness: 17.7764
  cornering_stiffness: 7.4013
  friction: 0.829
  sliding_share: 0.69
  load_sensitivity: 0.0804
  rolling_resistance: 0.015

axles:                            # unladen, it rests 0.1 m above its design pose, as Chrono's does
  - {position: 1.688965, suspension: front, brake: 4000, driven: true, steer: 1}
  - {position: -1.688965, suspension: rear, brake: 4000, driven: true,
     parking_brake: 3000}         # estimate

suspensions:                      # the left side; the arms' inertias are turned into these axes
  front:
    lower_arm:
      front_pivot: [0.223, 0.307, 0]
      rear_pivot: [-0.223, 0.307, 0]
      ball: [-0.036, 0.787, -0.118]
      mass: 23.965
      centre: [0, 0.547, -0.059]
      inertia: [0.4, 0.4281, 0.8657]
      products: [0, 0, 0.1145]
    upper_arm:
      front_pivot: [-0.048, 0.446, 0.245]
      rear_pivot: [-0.268, 0.478, 0.196]
      ball: [-0.053, 0.716, 0.215]
      mass: 5.813
      centre: [-0.106, 0.589, 0.218]
      inertia: [0.0313, 0.0304, 0.0611]
      products: [-0.0007, -0.0064, 0.0033]
    upright:
      mass: 19.45
      centre: [-0.04, 0.751, -0.026]
      inertia: [0.1656, 0.1934, 0.04367]
    wheel:                        # spindle, rim and tyre
      mass: 71.105
      centre: [-0.04, 0.91, -0.026]
      inertia: [4.34457, 7.38782, 4.34457]
    tie_rod:
      inner: [-0.25, 0.448, 0.054]
      outer: [-0.176, 0.821, -0.016]
    spring:
      inner: [0.104, 0.51, 0.197]
      outer: [0.097, 0.543, -0.047]
      free_length: 0.339
      force: [[-0.04, -8992], [-0.02, -3630], [0.02, 3630], [0.04, 8992], [0.06, 17818],
              [0.08, 31841], [0.1, 52792], [0.12, 82403], [0.14, 122407], [0.16, 174536],
              [0.18, 240521], [0.2, 322096]]
      bump_stop:
        length: 0.15
        force: &stop [[0, 0], [0.01, 1000], [0.02, 2500], [0.03, 4500], [0.04, 7500],
                      [0.05, 12500], [0.06, 125000]]
      rebound_stop: {length: 0.3, force: *stop}
    damper:                       # Chrono's mid-stroke rates; its own change near the ends
      inner: [0.104, 0.498, 0.323]
      outer: [0.097, 0.543, -0.047]
      force: [[-1, -22460], [0, 0], [1, 12522]]
  rear:
    lower_arm:
      front_pivot: [0.223, 0.307, 0]
      rear_pivot: [-0.223, 0.307, 0]
      ball: [0.036, 0.787, -0.118]
      mass: 23.965
      centre: [0, 0.547, -0.059]
      inertia: [0.4, 0.4281, 0.8657]
      products: [0, 0, 0.1145]
    upper_arm:
      front_pivot: [0.349, 0.462, 0.228]
      rear_pivot: [0.077, 0.462, 0.224]
      ball: [0.036, 0.716, 0.216]
      mass: 5.813
      centre: [0.124, 0.589, 0.221]
      inertia: [0.03, 0.03, 0.0627]
      products: [0, -0.0005, 0.001]
    upright:
      mass: 19.45
      centre: [0.036, 0.751, -0.026]
      inertia: [0.1656, 0.1934, 0.04367]
    wheel:
      mass: 71.105
      centre: [0.036, 0.91, -0.026]
      inertia: [4.34457, 7.38782, 4.34457]
    tie_rod:
      inner: [0.223, 0.416, 0.059]
      outer: [0.17, 0.821, -0.009]
    spring:
      inner: [-0.104, 0.502, 0.256]
      outer: [-0.097, 0.543, -0.047]
      free_length: 0.382
      force: [[-0.04, -19869], [-0.02, -8021], [0.02, 8021], [0.04, 19869], [0.06, 39372],
              [0.08, 70357], [0.1, 116651], [0.12, 182082], [0.14, 270477], [0.16, 385663],
              [0.18, 531468], [0.2, 711719]]
      bump_stop: {length: 0.15, force: *stop}
      rebound_stop: {length: 0.35, force: *stop}
    damper:
      inner: [-0.104, 0.498, 0.323]
      outer: [-0.097, 0.544, -0.038]
      force: [[-1, -35025], [0, 0], [1, 14536]]
