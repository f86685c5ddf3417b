# A road with many patches, small and large
#
# After one of the roads in VTI's SHAKE study (Bolling and others, 2010). The paper gives no
# dimensions, so these are Jounce's own. A bare number is in SI units.
iso8608: {iri: 1.4, length: 2000, seed: 10}
features:
  - kind: patch
    at: 20
    length: 3
    width: 1.4
    height: 0.008
    every: 14
    scatter: 1
    wander: 1
  - kind: patch
    at: 45
    length: 12
    width: 3.5
    height: 0.006
    every: 70
    scatter: 1
    seed: 2
