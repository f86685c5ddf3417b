"""Each rider's vibration dose, added up across rides and restarts."""

import sqlite3
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple, Self

from jounce.core.errors import InputError
from jounce.rt.rig import DoseLimits

FORMAT = 1
DAY = 86_400.0  # s. Any 24 hours count as one day, so that midnight forgives nothing.
UNNAMED = "unnamed"  # all who ride a real rig without a name share this one's dose
LONGEST_NAME = 80

_COLUMNS = ("a8_x", "a8_y", "a8_z", "vdv_x", "vdv_y", "vdv_z", "msdv")
_POWERS = (2, 2, 2, 4, 4, 4, 2)  # in which each adds up
_SCHEMA = f"""CREATE TABLE IF NOT EXISTS rides (
    rider TEXT NOT NULL, started REAL NOT NULL, updated REAL NOT NULL,
    {", ".join(f"{name} REAL NOT NULL" for name in _COLUMNS)}, PRIMARY KEY (rider, started))"""


class Exposure(NamedTuple):
    values: Sequence[float] = (0.0,) * len(_COLUMNS)

    @classmethod
    def of(cls, channel: Callable[[str], float]) -> Self:
        return cls([channel(f"dose.{name.replace('_', '.')}") for name in _COLUMNS])

    def plus(self, other: "Exposure") -> "Exposure":
        triples = zip(self.values, other.values, _POWERS, strict=True)
        return Exposure([(a**power + b**power) ** (1 / power) for a, b, power in triples])

    def summary(self) -> dict[str, float]:
        """The worst axis counts."""
        return {"a8": max(self.values[:3]), "vdv": max(self.values[3:6]), "msdv": self.values[6]}

    def beyond(self, limits: DoseLimits, level: str) -> dict[str, str]:
        """Each measure that has reached its "action" or its "limit" value, in words."""
        return {
            name: f"{_TITLES[name]} is {value:.3g}, and its {level} value is {bound:g}"
            for name, value in self.summary().items()
            if (bound := getattr(limits, f"{name}_{level}", None)) and not value < bound
        }


_TITLES = {"a8": "A(8)", "vdv": "VDV", "msdv": "the motion sickness dose"}


def rider_key(name: str) -> str:
    """One spelling, so that a change of case or spacing does not start a new dose."""
    key = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    if not (0 < len(key) <= LONGEST_NAME and key.isprintable()):
        raise InputError(f"rider: give a name or code of 1 to {LONGEST_NAME} printable characters")
    return key


class Ledger:
    """Raises OSError if its file cannot be used."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def recent(self, rider: str, now: float) -> Exposure:
        query = f"SELECT {', '.join(_COLUMNS)} FROM rides WHERE rider = ? AND updated > ?"
        total = Exposure()
        with self._opened() as database:
            for row in database.execute(query, (rider, now - DAY)):
                total = total.plus(Exposure(row))
        return total

    def note(self, rider: str, started: float, now: float, ride: Exposure) -> None:
        """Replace what is known of the ride that began at `started`."""
        statement = f"REPLACE INTO rides VALUES (?, ?, ?{', ?' * len(_COLUMNS)})"
        with self._opened() as database:
            database.execute(statement, (rider, started, now, *ride.values))

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """Never for long, since a connection must not cross a fork."""
        try:
            with closing(sqlite3.connect(self._path, timeout=1)) as database, database:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version > FORMAT:
                    raise OSError(f"{self._path}: has format {version}, and needs a newer Jounce")
                if not version:
                    database.executescript(f"{_SCHEMA}; PRAGMA user_version = {FORMAT}")
                yield database
        except sqlite3.Error as error:
            raise OSError(f"{self._path}: {error}") from None
