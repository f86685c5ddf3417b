"""Surface materials."""

# Friction as a share of dry asphalt's. These are typical values, not measurements.
MATERIALS = {
    "asphalt": 1.0,
    "concrete": 1.0,
    "wet-asphalt": 0.7,
    "gravel": 0.65,
    "packed-snow": 0.3,
    "ice": 0.12,
}
