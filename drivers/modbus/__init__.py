"""Modbus devices, over TCP or as RTU on a serial line."""
