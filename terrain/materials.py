"""Surface materials."""

from jounce.core.errors import suggest
from jounce.terrain.query import Paving

# Friction as a share of dry asphalt's. These are typical values, not measurements.
MATERIALS = {
    "asphalt": 1.0,
    "concrete": 1.0,
    "wet-asphalt": 0.7,
    "gravel": 0.65,
    "packed-snow": 0.3,
    "ice": 0.12,
}


class Library:
    """Materials, numbered by their place in `names`."""

    def __init__(self) -> None:
        self.names = list(MATERIALS)

    def paving(self, name: str) -> Paving:
        """Raises ValueError for a name that is not there."""
        if name not in MATERIALS:
            raise ValueError(f"unknown material {name!r}; {suggest(name, MATERIALS)}")
        return Paving(self.names.index(name), MATERIALS[name])

    def recognise(self, code: str) -> Paving | None:
        """The material that a road file's free text means, if any."""
        return self.paving(code) if code in MATERIALS else None
