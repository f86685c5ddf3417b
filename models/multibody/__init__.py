"""A recursive multibody engine with cut joints. See docs/models.md for the method."""
