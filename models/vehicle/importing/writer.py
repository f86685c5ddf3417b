"""Write a vehicle file as a person would."""

import textwrap
from typing import Any

import yaml

from jounce.models.vehicle.importing.notes import Keys, Notes

WIDTH = 100
TITLE = "# Made by `jounce vehicle import`."
AXES = "# Axes: x forward, y left, z up. A bare number is in SI units."


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow)

    def represent_data(self, data: Any) -> yaml.Node:
        if isinstance(data, dict):
            return self.represent_mapping("tag:yaml.org,2002:map", data, flow_style=False)
        if isinstance(data, list | tuple):
            is_flat = not any(isinstance(item, dict | list | tuple) for item in data)
            return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=is_flat)
        if isinstance(data, float):
            data = float(f"{round(data, 14):.10g}")  # without the noise of the conversion
            data = int(data) if data.is_integer() else data
        self.alias_key = None
        return super().represent_data(data)


def as_yaml(vehicle: Keys, notes: Notes) -> str:
    lines = [TITLE]
    for heading, entries in notes.sections().items():
        lines += ["#", f"# {heading}:"]
        for entry in entries:
            lines += textwrap.wrap(entry, WIDTH, initial_indent="# - ", subsequent_indent="#   ")
    blocks = [
        yaml.dump({key: value}, Dumper=_Dumper, width=WIDTH, sort_keys=False)
        for key, value in vehicle.items()
    ]
    return "\n".join([*lines, "#", AXES, *blocks])
