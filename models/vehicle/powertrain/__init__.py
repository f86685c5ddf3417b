"""What drives and brakes the wheels."""
