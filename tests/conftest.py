from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import settings

from jounce.models.vehicle import spec as vehicle
from jounce.rt import rig

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the public data in ../shared/data is not here")
    return SHARED


@pytest.fixture
def truck():
    """The preset's contents, to edit."""
    return yaml.safe_load((vehicle.PRESETS / "truck-6x6.yaml").read_text())


@pytest.fixture
def rig_file():
    """The emulated rig's contents, to edit."""
    return yaml.safe_load((rig.PRESETS / "emulated.yaml").read_text())


@pytest.fixture
def road(tmp_path):
    """Write a profile, and return a scenario's `ground` for it."""

    def write(distance, left, right):
        path = tmp_path / "road.csv"
        table = np.transpose([distance, left, right])
        np.savetxt(path, table, "%.9f", ",", header="distance_m,left_m,right_m", comments="")
        return {"profile": str(path)}

    return write
