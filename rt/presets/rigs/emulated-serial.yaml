# An AMC base, a shaker on Modbus RTU, and an OpenFFBoard wheel.
version: 1
emulated: true
seat: [0, 0, 0.8]

buses:
  base: {rate: 200, serial: {baud: 250000}}
  table: {rate: 50, serial: {baud: 115200}}
  wheel: {rate: 500, serial: {baud: 460800}}
  plc: {rate: 100, tcp: {port: 502}}

base:
  device: {driver: amc, bus: base, full_scale: 0.15}
  limits: {stroke: 0.15, speed: 0.4, acceleration: 6, jerk: 300}
  unpowered: holds
  park: 0                         # the controller lowers the cab from here by itself
  height: 0.9055
  feet: [[-0.4633, 1.0525, 0], [-0.6798, 0.9275, 0], [-0.6798, -0.9275, 0],
         [-0.4633, -1.0525, 0], [1.1432, -0.125, 0], [1.1432, 0.125, 0]]
  heads: [[0.2361, 0.659, 0], [-0.6887, 0.125, 0], [-0.6887, -0.125, 0],
          [0.2361, -0.659, 0], [0.4526, -0.534, 0], [0.4526, 0.534, 0]]

table:
  device:
    driver: modbus-shaker
    bus: table
    control: {address: 0x2000, run: 0x12, stop: 0x01}
    frequency: {address: 0x2001, type: uint16, scale: 100}
    amplitude: {address: 0x2002, type: uint16, scale: 1000000}
    status: {address: 0x2101, running: 0x0003, fault: 0x0080}
    range: [5, 40]
  limits: {stroke: 0.01, speed: 0.2, acceleration: 10, jerk: 3000}
  unpowered: holds
  centre: [0, 0, 0.2]
  carries: [heave]
  axes:
    - {position: [0, 0, 0], direction: [0, 0, 1]}

wheel:
  device: {driver: openffboard, bus: wheel, full_torque: 8, counts_rise_leftward: false}
  limits: {torque: 8, slew: 200, speed: 10}
  inertia: 0.06

plc:
  device: {driver: modbus-plc, bus: plc}

cueing:
  crossover: 5
