"""The road store: a network in SQLite, with a spatial index. docs/opendrive.md has its tables."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from lxml import etree

from jounce.core.errors import InputError
from jounce.core.records import Floats
from jounce.terrain.opendrive.baking import Baked
from jounce.terrain.opendrive.document import MAX_BYTES, Node, parse

VERSION = 1
APPLICATION = 0x4A524453  # "JRDS"
SIGNATURE = b"SQLite format 3\0"

_SCHEMA = f"""
PRAGMA application_id = {APPLICATION};
PRAGMA user_version = {VERSION};
PRAGMA journal_mode = OFF;
CREATE TABLE document (xml BLOB NOT NULL);
CREATE TABLE elements (
    position INTEGER PRIMARY KEY, tag TEXT, id TEXT, line INTEGER, xml BLOB NOT NULL, tail TEXT);
CREATE INDEX elements_by_id ON elements (tag, id);
CREATE TABLE roads (
    number INTEGER PRIMARY KEY, id TEXT UNIQUE, length REAL, in_junction INTEGER,
    keeps_left INTEGER, has_extras INTEGER, is_turning INTEGER);
CREATE TABLE surfaces (number INTEGER PRIMARY KEY, code TEXT);
CREATE TABLE stretches (
    number INTEGER PRIMARY KEY, road INTEGER, s REAL, piece_count INTEGER, lane_count INTEGER,
    band_count INTEGER, cell_count INTEGER, pieces BLOB, lanes BLOB, bands BLOB);
CREATE INDEX stretches_by_road ON stretches (road);
CREATE VIRTUAL TABLE bounds USING rtree (number, west, east, south, north);
"""


class RoadEntry(NamedTuple):
    number: int  # from 1, in the file's order
    id: str
    length: float
    in_junction: bool
    keeps_left: bool
    has_extras: bool  # patches or measured surfaces
    is_turning: bool = False  # in a junction


class Stretch(NamedTuple):
    """Some consecutive pieces of a road."""

    baked: Baked
    bounds: tuple[float, float, float, float]  # west, east, south and north, with the verge
    cell_count: int  # at most, of entries in one tile's index


class StoreWriter:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        connection.executescript(_SCHEMA)

    def add_road(self, road: RoadEntry, stretches: Iterable[Stretch]) -> None:
        execute = self._connection.execute
        execute("INSERT INTO roads VALUES (?, ?, ?, ?, ?, ?, ?)", road)
        for baked, bounds, cell_count in stretches:
            row = (road.number, baked.pieces["s"][0], *map(len, baked), cell_count, *baked)
            added = execute("INSERT INTO stretches VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            execute("INSERT INTO bounds VALUES (?, ?, ?, ?, ?)", (added.lastrowid, *bounds))

    def finish(self, root: Node, codes: Iterable[str]) -> None:
        """This empties `root`."""
        rows = (
            (
                Node(child, root.path).tag if isinstance(child.tag, str) else None,
                (child.get("id") or "").strip(),
                child.sourceline,
                etree.tostring(child, encoding="utf-8", with_tail=False),
                child.tail,
            )
            for child in root.element
        )
        with self._connection as connection:
            connection.executemany("INSERT INTO elements VALUES (NULL, ?, ?, ?, ?, ?)", rows)
            connection.executemany("INSERT INTO surfaces VALUES (?, ?)", enumerate(codes))
            del root.element[:]
            shell = etree.tostring(root.element.getroottree(), encoding="utf-8")
            connection.execute("INSERT INTO document VALUES (?)", (shell,))


class Store:
    """A store that this build wrote. `origin` is the file that errors name."""

    def __init__(self, place: Path | bytes, origin: Path) -> None:
        self.origin, self._connection = origin, _connect(place)
        self.roads = [RoadEntry(*row) for row in self._select("* FROM roads ORDER BY number")]
        self.codes = [code for (code,) in self._select("code FROM surfaces ORDER BY number")]

    def _select(self, query: str, *values: object) -> sqlite3.Cursor:
        return self._connection.execute(f"SELECT {query}", values)

    def element(self, tag: str, name: str | None = None) -> Node | None:
        query = "xml, line FROM elements WHERE tag = ?" + " AND id = ?" * (name is not None)
        found = self._select(query, *[tag, name][: query.count("?")]).fetchone()
        return parse(found[0], self.origin, found[1] - 1) if found else None

    def road(self, number: int) -> Baked:
        query = "pieces, lanes, bands FROM stretches WHERE road = ? ORDER BY number"
        return Baked.joined(self._select(query, number).fetchall())

    def within(self, west: float, east: float, south: float, north: float) -> Baked:
        """Every stretch whose bounds touch these, in the file's order."""
        query = """pieces, lanes, bands FROM bounds JOIN stretches USING (number)
            WHERE east >= ? AND west <= ? AND north >= ? AND south <= ? ORDER BY number"""
        return Baked.joined(self._select(query, west, east, south, north).fetchall())

    def sizes(self) -> Floats:
        """For each stretch: its four bounds, and its pieces, lanes, bands and cells."""
        query = """west, east, south, north, piece_count, lane_count, band_count, cell_count
            FROM bounds JOIN stretches USING (number)"""
        return np.array(self._select(query).fetchall())

    def is_whole(self) -> bool:
        return bool(self._connection.execute("PRAGMA quick_check(1)").fetchone() == ("ok",))

    def content(self) -> bytes:
        return self._connection.serialize()


def _connect(place: Path | bytes) -> sqlite3.Connection:
    """An immutable database takes no locks, so its connection may cross a fork."""
    if isinstance(place, Path):
        return sqlite3.connect(f"{place.as_uri()}?immutable=1", uri=True, check_same_thread=False)
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    connection.deserialize(place)
    return connection


def xml_of(content: bytes, path: Path) -> bytes:
    """The OpenDRIVE file in a store of any version. Only its two lasting tables are read."""
    with _opened(content, path) as select:
        (shell,), size = select("xml FROM document").fetchone(), 0
        root = parse(shell, path).element
        for xml, tail in select("xml, tail FROM elements ORDER BY position"):
            if (size := size + len(xml)) > MAX_BYTES:
                raise InputError(f"{path}: holds over {MAX_BYTES // 1_000_000} MB of XML")
            (child,) = parse(b"<holder>%b</holder>" % xml, path).element
            child.tail = tail
            root.append(child)
    return etree.tostring(root.getroottree(), encoding="utf-8", xml_declaration=True) + b"\n"


@contextmanager
def _opened(content: bytes, path: Path) -> Iterator[Any]:
    try:
        with closing(_connect(content)) as connection:
            marks = ("application_id", "user_version")
            application, version = (connection.execute(f"PRAGMA {m}").fetchone()[0] for m in marks)
            views = connection.execute("SELECT 1 FROM sqlite_master WHERE type = 'view'").fetchone()
            if application != APPLICATION or views:
                raise InputError(f"{path}: is no road store; make one with `jounce road store`")
            if version > VERSION:
                raise InputError(f"{path}: is a road store of version {version}; upgrade Jounce")
            yield lambda query: connection.execute(f"SELECT {query}")
    except InputError:
        raise
    except (sqlite3.Error, TypeError, ValueError) as error:
        raise InputError(f"{path}: is a damaged road store ({error}); restore it") from None
