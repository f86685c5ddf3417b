# A 12.6 t six-wheel-drive truck with double A-arms all round. MTVR-like, not an MTVR.
#
# Mass, wheelbase, power and tyre size follow public figures for the MTVR MK23, and the layout of
# bodies and joints follows Romano and Schultz (SAE, 2004). The slip and cornering stiffnesses are
# those of Project Chrono's TMeasy truck tyre. Hardpoints, inertias, springs, dampers and gear
# ratios are estimates for a vehicle of this class.
#
# Axes: x forward, y left, z up, from a point at hub height. A bare number is in SI units.
version: 1

chassis:
  mass: 10400
  centre: [0, 0, 0.6]
  inertia: [8000, 55000, 56000]   # about the centre
seat: [2.3, 0.55, 1.3]            # where the driver's specific force is taken
drag_area: 5.6                    # drag coefficient times frontal area

steering:
  ratio: 22                       # steering wheel to road wheels
  lock: 10.5                      # each way, at the steering wheel: 602 deg
  assist: 0.94                    # the share of the rack's force that the driver does not feel

powertrain:
  engine:
    # Full throttle, by engine speed. Speeds can be written as, say, 1200 rpm.
    torque: [[63, 1100], [105, 1900], [126, 2100], [157, 1950], [188, 1685], [220, 1380], [232, 0]]
    losses: [[63, 80], [232, 200]]  # its braking with the throttle shut
    inertia: 3
    idle: 63
  converter:                      # by turbine speed over pump speed
    k_factor: [[0, 3.9], [0.5, 4], [0.8, 4.4], [0.9, 5.2], [0.96, 8], [1, 25]]
    torque_ratio: [[0, 1.9], [0.5, 1.4], [0.88, 1], [1, 1]]
    lockup: 100                   # turbine speed, from second gear on
  gears: [7.63, 3.51, 1.91, 1.43, 1.0, 0.74, 0.64]
  reverse: 4.8
  upshift: 200
  downshift: 120
  shift_time: 0.9
  input_inertia: 0.2
  shaft_inertia: 0.5
  transfer_case: {differential: open}
  final_drive: 7.6                # transfer case and axles together
  torque_limit: 50000             # at all the wheels together: enough for a 60 % grade

tyre:                             # 16.00R20
  radius: 0.67
  vertical_stiffness: 750000
  vertical_damping: 3000
  longitudinal_stiffness: 900000  # of the carcass
  lateral_stiffness: 320000
  nominal_load: 22000
  slip_stiffness: 17.8            # force over load, per unit of slip
  cornering_stiffness: 7.4        # force over load, per radian
  friction: 0.85                  # the peak, on dry asphalt
  rolling_resistance: 0.01
  width: 0.41                     # these two matter only in water
  tread_depth: 0.015
  pressure: 350000                # or, say, 3.5 bar
  nominal_pressure: 350000        # at which the figures above hold

axles:                            # preload is each spring's force at the design pose
  - {position: 2.2, suspension: corner, preload: 42600, brake: 15000, driven: true, steer: 1}
  - {position: -1.7, suspension: corner, preload: 21500, brake: 9000, driven: true}
  - {position: -3.2, suspension: corner, preload: 17000, brake: 7000, driven: true}

suspensions:
  corner:                         # the left side, from the axle's centre; the right is its mirror
    lower_arm:
      front_pivot: [0.2, 0.25, -0.08]
      rear_pivot: [-0.2, 0.25, -0.08]
      ball: [0.012, 0.9, -0.17]
      mass: 45
      centre: [0, 0.55, -0.12]
      inertia: [1.4, 0.8, 2.1]
    upper_arm:
      front_pivot: [0.15, 0.34, 0.26]
      rear_pivot: [-0.15, 0.34, 0.26]
      ball: [-0.016, 0.84, 0.23]
      mass: 18
      centre: [0, 0.58, 0.25]
      inertia: [0.3, 0.2, 0.48]
    upright:
      mass: 80
      centre: [0, 0.9, 0.01]
      inertia: [1.5, 1.5, 0.8]
    wheel:                        # with its tyre and hub
      mass: 220
      centre: [0, 1.03, 0]
      inertia: [26, 46, 26]
    tie_rod:
      inner: [-0.25, 0.246, 0.03]
      outer: [-0.25, 0.842, -0.04]
    spring:                       # compression from the design length, and force added to preload
      inner: [0.08, 0.6, 0.55]
      outer: [0.08, 0.68, -0.13]
      force:                      # the steep ends are the rebound and bump stops
        - [-0.14, -230000]
        - [-0.11, -48000]
        - [0, 0]
        - [0.06, 28000]
        - [0.12, 64000]
        - [0.14, 130000]
        - [0.16, 400000]
    damper:                       # speed of compression, and force
      inner: [-0.1, 0.6, 0.55]
      outer: [-0.1, 0.68, -0.13]
      force: [[-2, -44000], [-0.3, -12000], [0, 0], [0.3, 7500], [2, 28000]]
