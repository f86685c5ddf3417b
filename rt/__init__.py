"""The tick, its safety layers, the processes around it, and recordings."""
