"""What is laid at a place on a road: patches, defects, obstacles and profiles."""
