"""From what the driver should feel to where each actuator should be."""
