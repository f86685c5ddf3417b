"""The kinds of file that users write: list their presets, write starters, and check any of them."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jounce.core.errors import InputError
from jounce.core.files import compose, load, presets_in
from jounce.core.likeness import MOST_LIKES
from jounce.core.output import create
from jounce.core.schema import Spec, at_home, plain_key
from jounce.models.vehicle import spec as vehicle
from jounce.models.vehicle.suspensions.bench import check_travel
from jounce.models.vehicle.tyres.describe import describe_tir
from jounce.rt import rig, scenario
from jounce.rt.setup import Setup, routed_ground
from jounce.rt.wiring import load_wired_rig
from jounce.rt.world import build_world
from jounce.terrain import ground_spec, materials
from jounce.terrain.ground import Ground
from jounce.terrain.ground_spec import GroundSpec
from jounce.terrain.opendrive.network import Leg


def _check_scenario(name: str, other_vehicle: str | None = None) -> str:
    setup = Setup.load(name, vehicle=other_vehicle)
    build_world(setup, is_raised=True)
    route = f", on a route of {setup.length:.0f} m" * bool(setup.ground.network)
    vehicle = setup.scenario.vehicle.describe()
    script = f"; {setup.driving}" * bool(setup.driving.series)
    return f"a valid scenario, with a vehicle of {vehicle}{route}{script}"


def _check_ground(name: str) -> str:
    spec = load(name, GroundSpec, ground_spec.PRESETS)
    ground = routed_ground(name, spec, 0.0)
    return f"{ground.source}; features: {len(spec.features or ())}"


def _check_materials(name: str) -> str:
    return f"a valid library of {', '.join(materials.load_materials(name))}"


def _check_vehicle(name: str) -> str:
    spec = vehicle.load_vehicle(name)
    try:
        check_travel(spec)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    build_world(Setup.on_level_ground(name, spec), is_raised=True)
    return f"a valid vehicle of {spec.describe()}"


def _check_rig(name: str) -> str:
    spec = load_wired_rig(name)
    devices = ", ".join(role.key for role, _ in spec.devices())
    loads = ", ".join(f"{bus} {load:.0%}" for bus in spec.buses if (load := spec.bus_load(bus)))
    kind = "emulated" if spec.emulated else "real"
    return f"a valid {kind} rig with {devices}" + f"; bus load: {loads}" * bool(loads)


class Kind(NamedTuple):
    schema: type[Spec]
    presets: Path
    starter: Path | None
    check: Callable[[str], str]


KINDS = {
    "scenario": Kind(
        scenario.Scenario,
        scenario.PRESETS,
        scenario.PRESETS.parent / "starter.yaml",
        _check_scenario,
    ),
    "vehicle": Kind(
        vehicle.Vehicle, vehicle.PRESETS, vehicle.PRESETS / "truck-6x6.yaml", _check_vehicle
    ),
    "rig": Kind(rig.Rig, rig.PRESETS, rig.PRESETS / "emulated.yaml", _check_rig),
    "material": Kind(materials.LibraryFile, materials.PRESETS, None, _check_materials),
    "road": Kind(GroundSpec, ground_spec.PRESETS, None, _check_ground),
}


def list_presets() -> dict[str, dict[str, str]]:
    """Each preset's first line describes it."""
    return {
        f"{name}s": {
            preset: path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
            for preset, path in presets_in(kind.presets).items()
        }
        for name, kind in KINDS.items()
    }


def write_starter(folder: Path) -> list[Path]:
    copies = {folder / f"{name}.yaml": kind.starter for name, kind in KINDS.items() if kind.starter}
    if existing := [path for path in copies if path.exists()]:
        raise InputError(f"{existing[0]}: exists already; choose another folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be made a folder: {error.strerror}") from None
    for path, source in copies.items():
        with create(path, force=False) as file:
            file.write(source.read_bytes())
    return list(copies)


def route_of(name: str) -> list[Leg]:
    """Of a scenario, or of a network's file."""
    if Path(name).suffix.lower() in ("", ".yaml", ".yml"):
        ground = Setup.load(name).ground
    else:
        ground = Ground.open(name)
    if not ground.network:
        raise InputError(
            f"{name}: has no road network; give an OpenDRIVE file, or a scenario on one"
        )
    return ground.network.legs(ground.moves)


def check_file(name: str, other_vehicle: str | None = None) -> str:
    """Say what a valid file holds, or raise InputError. A scenario takes the other vehicle."""
    kind = _kind_of(name, Path())
    if kind is KINDS["scenario"]:
        return _check_scenario(name, other_vehicle)
    if Path(name).suffix.lower() == ".tir":
        return describe_tir(Path(name))
    return kind.check(name) if kind else str(Ground.open(name).source)


def _kind_of(name: str, folder: Path, depth: int = 0) -> Kind | None:
    """By its keys, or by what it is like. None for a file that is not YAML."""
    for kind in KINDS.values():
        if name.lower() in presets_in(kind.presets):
            return kind
    path = folder / at_home(name)
    if path.suffix.lower() not in (".yaml", ".yml"):
        return None
    values = {plain_key(key.value): node.value for key, node in compose(path).value}
    like = values.get("like")
    if isinstance(like, str) and depth < MOST_LIKES:
        with suppress(InputError):  # loading it will say what is wrong
            if base := _kind_of(like, path.parent, depth + 1):
                return base
    return max(KINDS.values(), key=lambda kind: len(values.keys() & kind.schema.model_fields))
