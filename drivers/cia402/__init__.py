"""CiA 402 servo drives on CANopen in cyclic synchronous position mode, one per axis."""
