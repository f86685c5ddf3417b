# An average road, with normal unevenness and a few patches
#
# After one of the roads in VTI's SHAKE study (Bolling and others, 2010). The paper gives no
# dimensions, so these are Jounce's own. A bare number is in SI units.
iso8608: {iri: 1.4, length: 2000, seed: 10}
features:
  - kind: patch
    at: 60
    length: 4
    width: 1.5
    height: 0.003
    every: 150
    scatter: 1
    wander: 1
