"""A whole vehicle: the mechanism with its tyres, brakes, powertrain and steering."""
