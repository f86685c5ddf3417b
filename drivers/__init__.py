"""Device protocols as state machines with no I/O, and the transports that carry them."""
