# A road with cracks in the right wheel track and a deformed edge
#
# After one of the roads in VTI's SHAKE study (Bolling and others, 2010). The paper gives no
# dimensions, so these are Jounce's own. A bare number is in SI units.
iso8608: {iri: 1.4, length: 2000, seed: 10}
features:
  - kind: cracks
    track: right
  - kind: edge-deformation
    depth: 0.03
