# The built-in surface materials. Every value is a typical one, not a measurement.
#
# Recordings store a material's place in this list, so add new ones only at the end.
# A bare number is in SI units. A key that is left out comes from `like`, or else from asphalt.
version: 1

materials:
  asphalt:
    friction: 1                   # as a share of dry asphalt's
    wet_share: 0.7                # of that friction, under water
    roughness: 0                  # RMS height of the waves under 5 m long
    texture_depth: 0.0008
    appearance: {colour: "#4a4b4e", gloss: 0.1, grain: 0.011, pattern: speckled}
    sound: {level: 0, cutoff: 1000, crackle: 0, hiss: 0}
    codes: [tarmac, bitumen, bituminous, blacktop, paved]
  concrete:
    texture_depth: 0.0006
    appearance: {colour: "#a3a19a", grain: 0.004, pattern: slabs}
    sound: {level: 2, cutoff: 1300}
    codes: [cement, beton]
  wet-asphalt:
    friction: 0.7
    wet_share: 1
    appearance: {colour: "#2c2e32", gloss: 0.7}
    sound: {level: 3, hiss: 0.6}
  gravel:
    friction: 0.65
    wet_share: 0.9
    roughness: 0.003
    texture_depth: 0.005
    appearance: {colour: "#8f877a", gloss: 0, grain: 0.02}
    sound: {level: 7, cutoff: 700, crackle: 0.8}
    codes: [unpaved, pebbles]
  packed-snow:
    friction: 0.3
    wet_share: 0.6
    roughness: 0.001
    texture_depth: 0.001
    appearance: {colour: "#e6eaee", gloss: 0.2, grain: 0.003}
    sound: {level: -4, cutoff: 500, crackle: 0.3}
    codes: [snow]
  ice:
    friction: 0.12
    wet_share: 0.5
    texture_depth: 0
    appearance: {colour: "#b9ccd6", gloss: 0.9, pattern: plain}
    sound: {level: -5, cutoff: 800}
    codes: [icy]
  worn-asphalt:
    friction: 0.92
    roughness: 0.0005
    texture_depth: 0.0012
    appearance: {colour: "#6f6f6d", grain: 0.016}
    sound: {level: 2, cutoff: 900}
    codes: [worn, old-asphalt]
  rough-red-asphalt:
    friction: 1.05
    wet_share: 0.8
    roughness: 0.0006
    texture_depth: 0.002
    appearance: {colour: "#8a4b3f", gloss: 0.05, grain: 0.016}
    sound: {level: 6, cutoff: 750}
    codes: [red-asphalt, rough-asphalt, chipseal]
  patch:
    friction: 0.95
    wet_share: 0.65
    roughness: 0.0012
    texture_depth: 0.0005
    appearance: {colour: "#2b2b2d", gloss: 0.2, grain: 0.008}
    sound: {level: -1, cutoff: 1100}
    codes: [asphalt-patch, patched-asphalt, repair]
  cracked-asphalt:
    like: worn-asphalt
    roughness: 0.001
    texture_depth: 0.0015
    appearance: {colour: "#5c5c5b", pattern: cracked}
    sound: {level: 4, crackle: 0.2}
    codes: [cracked, cracks]
  cobblestone:
    friction: 0.75
    wet_share: 0.6
    roughness: 0.005
    texture_depth: 0.004
    appearance: {colour: "#77736e", gloss: 0.25, grain: 0.14, pattern: blocks}
    sound: {level: 10, cutoff: 450}
    codes: [cobble, cobbles, cobblestones, sett, setts, belgian-block]
  brick:
    friction: 0.85
    roughness: 0.0015
    texture_depth: 0.001
    appearance: {colour: "#96604d", grain: 0.2, pattern: blocks}
    sound: {level: 4, cutoff: 650}
    codes: [bricks, pavers, paving-stones]
  grass:
    friction: 0.5
    wet_share: 0.6
    roughness: 0.006
    texture_depth: 0.01
    appearance: {colour: "#57763a", gloss: 0, grain: 0.05}
    sound: {level: -3, cutoff: 350, hiss: 0.2}
    codes: [lawn, turf, meadow]
  dirt:
    friction: 0.7
    wet_share: 0.6
    roughness: 0.004
    texture_depth: 0.002
    appearance: {colour: "#7b6247", gloss: 0, grain: 0.005}
    sound: {level: 1, cutoff: 500, crackle: 0.3}
    codes: [earth, soil]
  steel:
    friction: 0.7
    wet_share: 0.5
    texture_depth: 0.0001
    appearance: {colour: "#6c7176", gloss: 0.6, pattern: plain}
    sound: {level: 3, cutoff: 1800}
    codes: [metal, iron]
  wood:
    friction: 0.7
    wet_share: 0.5
    roughness: 0.001
    texture_depth: 0.0005
    appearance: {colour: "#8a6f4d", grain: 0.2, pattern: slabs}
    sound: {level: 4, cutoff: 400}
    codes: [timber, planks]
