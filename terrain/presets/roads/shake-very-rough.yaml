# A very rough section: 4 km of IRI 3.5 m/km
#
# After a measured section in VTI's SHAKE study (Bolling and others, 2010), which gives its IRI
# and a length of 3 to 4 km. The profile is synthetic.
iso8608: {iri: 3.5, length: 4000, seed: 3}
