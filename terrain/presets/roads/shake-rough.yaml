# A rough section: 3.5 km of IRI 1.7 m/km
#
# After a measured section in VTI's SHAKE study (Bolling and others, 2010), which gives its IRI
# and a length of 3 to 4 km. The profile is synthetic.
iso8608: {iri: 1.7, length: 3500, seed: 2}
