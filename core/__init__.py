"""What every layer builds on: kernels, records, vectors, filters, units and files."""
