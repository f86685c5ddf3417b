# CiA 402 legs that home and have no brakes, a CiA 402 table, an ODrive 0.5 and J1939 pedals.
version: 1
emulated: true
seat: [0, 0, 0.8]

buses:
  base: {rate: 200, can: {bitrate: 1000000}}
  table: {rate: 500, can: {bitrate: 1000000}}
  wheel: {rate: 1000, can: {bitrate: 1000000}}
  truck: {rate: 100, can: {bitrate: 250000}}
  plc: {rate: 50, tcp: {port: 502}}

base:
  device:
    driver: cia402
    bus: base
    nodes: [1, 2, 3, 4, 5, 6]
    counts_per_metre: 1000000
    quick_stop: 7
    homing: {method: 17, speed: 0.02}   # down to the lower limit switch
    zero: -0.2475                       # which is where a drive then reads 0
  limits: {stroke: 0.25, speed: 0.6, acceleration: 7, jerk: 400}
  unpowered: sinks
  park: -0.225
  height: 0.9055
  feet: [[-0.4633, 1.0525, 0], [-0.6798, 0.9275, 0], [-0.6798, -0.9275, 0],
         [-0.4633, -1.0525, 0], [1.1432, -0.125, 0], [1.1432, 0.125, 0]]
  heads: [[0.2361, 0.659, 0], [-0.6887, 0.125, 0], [-0.6887, -0.125, 0],
          [0.2361, -0.659, 0], [0.4526, -0.534, 0], [0.4526, 0.534, 0]]

table:
  device: {driver: cia402, bus: table, nodes: [11, 12, 13], counts_per_metre: -4000000, quick_stop: 15}
  limits: {stroke: 0.05, speed: 0.35, acceleration: 15, jerk: 3000}
  unpowered: holds
  centre: [0, 0, 0.2]
  carries: [heave, roll, pitch]
  axes:
    - {position: [0.6, 0, 0], direction: [0, 0, 1]}
    - {position: [-0.5, 0.5, 0], direction: [0, 0, 1]}
    - {position: [-0.5, -0.5, 0], direction: [0, 0, 1]}

wheel:
  device: {driver: odrive, bus: wheel, firmware: 0.5, node: 3, reduction: -4, watchdog: true}
  limits: {torque: 8, slew: 200, speed: 10}
  inertia: 0.06

pedals:
  device:
    driver: dbc-pedals
    bus: truck
    dbc: j1939
    throttle: {signal: Accelerator, released: 0, pressed: 100}
    brake: {signal: Brake, released: 0, pressed: 100}
    gear: {signal: SelectedGear}

plc:
  device: {driver: modbus-plc, bus: plc}
