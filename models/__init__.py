"""Physics and cueing. Nothing here knows of clocks, processes or devices."""
