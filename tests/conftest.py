from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import settings
from processes import write_patient_rig
from scenarios import rig_preset, scenario, synthetic

from jounce.models.vehicle import spec as vehicle

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def private_places(tmp_path_factory, monkeypatch):
    """No test may reach a controller or the data of whoever runs it."""
    folder = tmp_path_factory.mktemp("lab")
    monkeypatch.setenv("JOUNCE_DATA", str(folder))
    monkeypatch.setenv("JOUNCE_SOCKET", str(folder / "socket"))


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
    return rig_preset()


@pytest.fixture
def road(tmp_path):
    """Write a profile, and return a scenario's `ground` for it."""

    def write(distance, left, right):
        path = tmp_path / "road.csv"
        table = np.transpose([distance, left, right])
        np.savetxt(path, table, "%.9f", ",", header="distance_m,left_m,right_m", comments="")
        return {"profile": str(path)}

    return write


@pytest.fixture
def folder(tmp_path, monkeypatch, rig_file):
    """Makes the working folder one with a scenario, s.yaml, and a rig, rig.yaml."""
    monkeypatch.chdir(tmp_path)
    write_patient_rig(rig_file)
    Path("s.yaml").write_text(yaml.safe_dump(scenario(synthetic("d"))))
