"""Figures and plots that are worked out away from the loop."""
