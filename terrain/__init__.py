"""The ground: one compiled query, and the sources that answer it."""
