# A dip 8 cm deep and 3 m long, at the speeds of `bumps`.
like: bumps
ground:
  features:
    - {kind: depression, depth: 8 cm, length: 3 m, at: 20 m, every: 120 m, until: 500 m}
