"""What a recording says about where it came from: enough to compute it again."""

import hashlib
import platform
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from llvmlite import binding

import jounce
from jounce.rt.world import Setup
from jounce.terrain.locator import has_plain_ids

_COMPUTING_PACKAGES = ("core", "terrain", "models", "rt")


@cache
def build() -> dict[str, str]:
    """Two runs give the same bits if these are equal."""
    digest, root = hashlib.sha256(), Path(jounce.__file__).parent
    for package in _COMPUTING_PACKAGES:
        for file in sorted((root / package).rglob("*.py")):
            digest.update(file.read_bytes())
    features = hashlib.sha256(binding.get_host_cpu_features().flatten().encode()).hexdigest()
    return {
        "jounce": jounce.__version__,
        "source": digest.hexdigest()[:16],
        **{name: version(name) for name in ("numba", "numpy", "scipy")},
        "libc": " ".join(platform.libc_ver()),
        "processor": f"{binding.get_host_cpu_name()} {features[:8]}",
    }


def describe(setup: Setup, kind: str) -> dict[str, Any]:
    """`kind` is "run", "simulate", "stepped" or "fault"."""
    return {
        "kind": kind,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "build": build(),
        "scenario": setup.scenario.model_dump(mode="json", exclude_none=True),
        "rig": setup.rig.model_dump(mode="json", exclude_none=True),
        "ground_files": setup.ground.hashes,
        "driver_files": setup.driving.hashes,
        "materials": setup.ground.materials,
        **({} if has_plain_ids(setup.ground) else {"roads": setup.ground.roads}),
    }
