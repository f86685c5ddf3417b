"""Turn an OpenDRIVE file into a road store, or find the one that was made before."""

import hashlib
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from jounce.core.cache import source_digest
from jounce.core.files import read_bytes
from jounce.core.places import cache_folder
from jounce.terrain.opendrive.baking import Baked, bake, is_in_junction
from jounce.terrain.opendrive.document import MAX_BYTES, Node, parse_network
from jounce.terrain.opendrive.lanes import Codes, keeps_left
from jounce.terrain.opendrive.paging import MOST_BYTES, bounds_of, cells_within, tile_loads
from jounce.terrain.opendrive.store import (
    SIGNATURE,
    RoadEntry,
    Store,
    StoreWriter,
    Stretch,
    xml_of,
)

MAX_STORE_BYTES = 2_000_000_000
LONGEST_NETWORK = 1e7  # m of road
STRETCH = 32.0  # m
STRAIGHT_ON = 0.25  # rad
CACHED = 2e9  # bytes of stores that are kept, besides the newest


def open_store(path: Path) -> tuple[Store, str]:
    """`path` is an OpenDRIVE file or a road store. Also returns its SHA-256."""
    content = read_network(path)
    digest = hashlib.sha256(content).hexdigest()
    cached = cache_folder() / "roads" / f"{digest[:32]}-{source_digest(__name__)[:12]}.roads"
    with suppress(OSError, sqlite3.Error):
        if cached.exists() and (store := Store(cached, path)).is_whole():
            cached.touch()
            return store, digest
    made = _make(parse_network(as_xml(content, path), path))
    try:
        _keep(made, cached)
    except OSError:
        return Store(made, path), digest
    return Store(cached, path), digest


def read_network(path: Path) -> bytes:
    return read_bytes(path, MAX_STORE_BYTES if path.suffix.lower() == ".roads" else MAX_BYTES)


def as_xml(content: bytes, path: Path) -> bytes:
    return xml_of(content, path) if content.startswith(SIGNATURE) else content


def _make(root: Node) -> bytes:
    roads = root.all("road")
    entries, codes = _entries(roads, root), Codes({"": 0})
    with closing(sqlite3.connect(":memory:")) as connection:
        writer = StoreWriter(connection)
        for road, entry in zip(roads, entries, strict=True):
            baked = bake(road, entry.number, codes)
            is_turning = entry.in_junction and _turn(baked) > STRAIGHT_ON
            writer.add_road(entry._replace(is_turning=is_turning), _stretches(baked))
        writer.finish(root, codes)
        made = connection.serialize()
    if tile_loads(Store(made, root.path)).slot_size > MOST_BYTES:
        raise root.error("has too many roads or records in one place; thin them out")
    return made


def _entries(roads: list[Node], root: Node) -> list[RoadEntry]:
    paved = {node.text("id", "") for node in root.all("junction") if node.first("surface", "CRG")}
    entries, total = dict[str, RoadEntry](), 0.0
    for number, road in enumerate(roads, start=1):
        name, length = road.text("id"), road.number("length")
        if name in entries:
            raise road.error(f'id="{name[:40]}" is used twice; give each road its own')
        if length < 0:
            raise road.error("has a negative length; correct it")
        if (total := total + length) > LONGEST_NETWORK:
            raise road.error(f"takes the network past {LONGEST_NETWORK / 1000:,.0f} km; split it")
        has_extras = any(road.anywhere("CRG")) or bool(road.first("objects", "object", "material"))
        has_extras |= road.text("junction", "") in paved
        entries[name] = RoadEntry(
            number, name, length, is_in_junction(road), keeps_left(road), has_extras
        )
    return list(entries.values())


def _turn(road: Baked) -> float:
    """The most by which its heading strays from its first, rad."""
    x, y, _ = road.pieces["lateral"][:, 0].T
    return float(np.abs(np.angle((x + 1j * y) / complex(x[0], y[0]))).max())


def _stretches(road: Baked) -> Iterator[Stretch]:
    boxes = bounds_of(road.pieces)
    cells = cells_within(boxes)
    starts = np.flatnonzero(np.diff(road.pieces["s"] // STRETCH, prepend=-1)).tolist()
    for start, end in zip(starts, [*starts[1:], len(boxes)], strict=True):
        low, high = boxes[start:end].min(axis=0), boxes[start:end].max(axis=0)
        bounds = (low[0], high[1], low[2], high[3])
        yield Stretch(road.part(start, end), bounds, int(cells[start:end].sum()))


def _keep(store: bytes, place: Path) -> None:
    """It appears whole or not at all, and the least recently used make room for it."""
    place.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=place.parent) as folder:
        (Path(folder) / "new").write_bytes(store)
        (Path(folder) / "new").replace(place)
    others = [(each.stat(), each) for each in place.parent.glob("*.roads") if each != place]
    room = CACHED
    for status, other in sorted(others, key=lambda entry: -entry[0].st_mtime):
        if (room := room - status.st_size) < 0:
            other.unlink(missing_ok=True)
