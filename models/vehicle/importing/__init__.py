"""Make a vehicle file from the data of other programs."""
