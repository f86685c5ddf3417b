"""OpenDRIVE road networks."""
