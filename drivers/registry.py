"""Find a driver by the name that a rig file gives it."""

from importlib.metadata import EntryPoint, entry_points
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo

from jounce.core.errors import suggest
from jounce.core.schema import KeyProblem, plain_key
from jounce.drivers.interface import DeviceSpec

GROUP = "jounce.drivers"  # of the entry points through which a lab adds its own

BUILT_IN = {
    "amc": "amc:AmcSpec",
    "cia402": "cia402.spec:Cia402Spec",
    "dbc-accelerometer": "dbc:AccelerometerSpec",
    "dbc-pedals": "dbc:PedalsSpec",
    "evdev": "evdev:EvdevSpec",
    "modbus-plc": "modbus.plc:PlcSpec",
    "modbus-shaker": "modbus.table:ShakerSpec",
    "modbus-table": "modbus.table:TableSpec",
    "moog": "moog:MoogSpec",
    "odrive": "odrive:OdriveSpec",
    "openffboard": "openffboard:OpenffboardSpec",
}


def find_driver(name: str) -> type[DeviceSpec]:
    if name in BUILT_IN:
        entry = EntryPoint(name, f"{GROUP}.{BUILT_IN[name]}", GROUP)
    else:
        added = {entry.name.lower(): entry for entry in entry_points(group=GROUP)}
        if name not in added:
            raise KeyProblem(f"is not installed; {suggest(name, [*BUILT_IN, *added])}", "driver")
        entry = added[name]
    try:
        found = entry.load()
    except (ImportError, AttributeError) as error:
        raise KeyProblem(f"cannot be loaded from {entry.value}: {error}", "driver") from None
    if not (isinstance(found, type) and issubclass(found, DeviceSpec)):
        raise KeyProblem(f"{entry.value} must be a subclass of DeviceSpec", "driver")
    return found


def _by_driver(data: Any, info: ValidationInfo) -> Any:
    if not isinstance(data, dict):
        return data
    name = next((value for key, value in data.items() if plain_key(key) == "driver"), None)
    if name is None:
        raise KeyProblem(f"is missing; choose from {', '.join(BUILT_IN)}", "driver")
    return find_driver(str(name).lower()).model_validate(data, context=info.context)


Device = Annotated[SerializeAsAny[DeviceSpec], BeforeValidator(_by_driver)]
