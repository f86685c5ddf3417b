# A Moog base, a Modbus TCP table, an evdev wheel, an accelerometer, and the PLC on Modbus RTU.
version: 1
emulated: true
seat: [0, 0, 0.8]

buses:
  base: {rate: 60, udp: {port: 991}}
  table: {rate: 200, tcp: {port: 502}}
  wheel: {rate: 500, evdev: {}}
  cab: {rate: 500, can: {bitrate: 500000}}
  plc: {rate: 50, serial: {baud: 115200, parity: even}}

base:                             # the geometry is an example: enter your own base's
  device: {driver: moog, bus: base}
  limits: {stroke: 0.162, speed: 0.3, acceleration: 4, jerk: 200}
  unpowered: holds
  park: -0.15                     # the base itself goes on from here to its home
  height: 0.9055
  feet: [[-0.4633, 1.0525, 0], [-0.6798, 0.9275, 0], [-0.6798, -0.9275, 0],
         [-0.4633, -1.0525, 0], [1.1432, -0.125, 0], [1.1432, 0.125, 0]]
  heads: [[0.2361, 0.659, 0], [-0.6887, 0.125, 0], [-0.6887, -0.125, 0],
          [0.2361, -0.659, 0], [0.4526, -0.534, 0], [0.4526, 0.534, 0]]

table:
  device:
    driver: modbus-table
    bus: table
    axes: 3
    control: {address: 0, run: 1, stop: 0}
    targets: {address: 1, type: int32, word_order: low-first, scale: 1000000}
    status: {address: 100, running: 0x0001, fault: 0x0008}
    positions: {address: 101, type: float32, word_order: high-first, scale: 1000}
    watchdog: true
  limits: {stroke: 0.05, speed: 0.35, acceleration: 15, jerk: 3000}
  unpowered: holds
  centre: [0, 0, 0.2]
  carries: [heave, roll, pitch]
  axes:
    - {position: [0.6, 0, 0], direction: [0, 0, 1]}
    - {position: [-0.5, 0.5, 0], direction: [0, 0, 1]}
    - {position: [-0.5, -0.5, 0], direction: [0, 0, 1]}

wheel:
  device: {driver: evdev, bus: wheel, range: 900 deg, full_torque: 8, counts_rise_leftward: false}
  limits: {torque: 8, slew: 200, speed: 10}
  inertia: 0.06
  end_stop: 420 deg

accelerometer:
  device:
    driver: dbc-accelerometer
    bus: cab
    dbc: analog
    x: {signal: Input1, unit: 0.001 g}
    y: {signal: Input2, unit: 0.001 g}
    z: {signal: Input3, unit: 0.001 g}

plc:
  device: {driver: modbus-plc, bus: plc, reads: input}
