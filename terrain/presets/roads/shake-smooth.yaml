# A smooth section: 3 km of IRI 1.1 m/km
#
# After a measured section in VTI's SHAKE study (Bolling and others, 2010), which gives its IRI
# and a length of 3 to 4 km. The profile is synthetic.
iso8608: {iri: 1.1, length: 3000, seed: 1}
