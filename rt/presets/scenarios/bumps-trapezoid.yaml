# A trapezoid 8 cm high and 3 m long, at the speeds of `bumps`.
like: bumps
ground:
  features:
    - {kind: trapezoid, height: 8 cm, length: 3 m, at: 20 m, every: 120 m, until: 500 m}
