# A hexapod with a vibration table, a force-feedback wheel, pedals and a safety PLC.
# Axes: x forward, y left, z up. A bare number is in SI units. See docs/rig.md.
version: 1

# For hardware, set this to false and give each bus its address. A real rig never arms by itself.
emulated: true

seat: [0, 0, 0.8]                 # from the centre of the hexapod's upper joints

buses:                            # one process each
  base:
    rate: 200
    can:
      bitrate: 1000000
      # channel: can0
  table:
    rate: 200
    serial:
      baud: 250000
      # port: /dev/ttyUSB0
  cab:
    rate: 1000
    can:
      bitrate: 1000000
      # channel: can1
  plc:
    rate: 50
    tcp:
      port: 502
      # host: plc.example

base:
  device:
    driver: cia402
    bus: base
    nodes: [1, 2, 3, 4, 5, 6]
    counts_per_metre: 1000000     # each drive must read zero at mid-stroke
    quick_stop: 7                 # the drives' own deceleration when they lose the controller
  limits: {stroke: 0.25, speed: 0.6, acceleration: 7, jerk: 400}   # of each leg
  unpowered: holds
  park: -0.2                      # every leg's extension for boarding
  # The layout of the driving simulator example in MATMPC.
  height: 0.9055                  # of the upper joints over the lower ones, at mid-stroke
  feet:
    - [-0.4633, 1.0525, 0]
    - [-0.6798, 0.9275, 0]
    - [-0.6798, -0.9275, 0]
    - [-0.4633, -1.0525, 0]
    - [1.1432, -0.125, 0]
    - [1.1432, 0.125, 0]
  heads:
    - [0.2361, 0.659, 0]
    - [-0.6887, 0.125, 0]
    - [-0.6887, -0.125, 0]
    - [0.2361, -0.659, 0]
    - [0.4526, -0.534, 0]
    - [0.4526, 0.534, 0]

table:
  device:
    driver: amc
    bus: table
    full_scale: 0.05
    # return_time: 10 s           # from the end of a stream until it is back at mid-stroke
  limits: {stroke: 0.05, speed: 0.35, acceleration: 15, jerk: 3000}
  unpowered: holds
  centre: [0, 0, 0.2]             # from the centre of the upper joints
  carries: [surge, sway, heave, roll, pitch]
  axes:                           # from the table's centre
    - {position: [0.6, 0, 0], direction: [0, 0, 1]}
    - {position: [-0.5, 0.5, 0], direction: [0, 0, 1]}
    - {position: [-0.5, -0.5, 0], direction: [0, 0, 1]}
    - {position: [0, 0, 0], direction: [1, 0, 0]}
    - {position: [0, 0, 0], direction: [0, 1, 0]}

wheel:
  device:
    driver: odrive
    bus: cab
    firmware: 0.6
    node: 0
    # watchdog: true              # once it is switched on in the ODrive
  limits: {torque: 8, slew: 200, speed: 10}
  inertia: 0.06                   # of the rim and the rotor; too low is safe, too high is not
  damping: 0.3

pedals:
  device:
    driver: dbc-pedals
    bus: cab
    dbc: analog                   # or j1939, or a DBC file of your own
    throttle: {signal: Input1, released: -25000, pressed: 25000}
    brake: {signal: Input2, released: -25000, pressed: 25000}

plc:
  device: {driver: modbus-plc, bus: plc}
  # On hardware, list here what the PLC covers that a driver lacks, such as table.feedback.
  stands_in_for: []

cab: {acceleration: 10, jerk: 1200}   # for the rider, from base and table together

cueing:
  force_gain: [0.4, 0.4, 0.5]
  spin_gain: [0.5, 0.5, 0.4]
  crossover: 3                    # the table takes what is above this frequency
  roll_centre: 0                  # roll vibration turns about a point this far above the seat
