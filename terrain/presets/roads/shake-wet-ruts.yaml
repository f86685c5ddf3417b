# A wet road with about 10 mm of water in its ruts
#
# After one of the roads in VTI's SHAKE study (Bolling and others, 2010). The paper gives no
# dimensions, so these are Jounce's own. A bare number is in SI units.
iso8608: {iri: 1.4, length: 2000, seed: 10}
material: wet-asphalt
features:
  - kind: ruts
    depth: 0.02
    water: 0.01
    variation: 0.3
