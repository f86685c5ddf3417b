"""ASAM OpenCRG: road surfaces as a grid of heights along a curved reference line."""
