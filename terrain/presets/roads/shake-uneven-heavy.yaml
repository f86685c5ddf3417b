# An uneven road with ruts, patches, cracks and a deformed edge: heavy vibration
#
# After one of the roads in VTI's SHAKE study (Bolling and others, 2010). The paper gives no
# dimensions, so these are Jounce's own. A bare number is in SI units.
iso8608: {iri: 4.5, length: 2000, seed: 12}
material: worn-asphalt
features:
  - kind: ruts
    depth: 0.025
    variation: 0.3
  - kind: cracks
    spacing: 6
    dip: 0.006
  - kind: cracks
    track: both
    at: 30
    length: 50
    every: 100
    scatter: 1
  - kind: edge-deformation
    depth: 0.05
  - kind: patch
    at: 20
    length: 3
    width: 1.4
    height: 0.012
    every: 14
    scatter: 1
    wander: 1
