# An uneven road with ruts, patches, cracks and a deformed edge: medium vibration
#
# After one of the roads in VTI's SHAKE study (Bolling and others, 2010). The paper gives no
# dimensions, so these are Jounce's own. A bare number is in SI units.
iso8608: {iri: 2.5, length: 2000, seed: 11}
material: worn-asphalt
features:
  - kind: ruts
    depth: 0.015
    variation: 0.3
  - kind: cracks
    spacing: 15
  - kind: cracks
    track: right
    at: 50
    length: 40
    every: 150
    scatter: 1
  - kind: edge-deformation
    depth: 0.03
  - kind: patch
    at: 20
    length: 3
    width: 1.4
    height: 0.008
    every: 30
    scatter: 1
    wander: 1
