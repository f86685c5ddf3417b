"""Start-up time, and each process's memory over a ride. Takes the ride's length in seconds."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

JOUNCE = [sys.executable, "-m", "jounce"]
WARM_UP = 20  # s: the frame ring has been round, and the recorder's buffers exist


def ride(folder: Path, seconds: float) -> tuple[subprocess.Popen[str], float]:
    """Return the run, and how long it took to start arming."""
    road = {"class": "c", "length": 15 * seconds + 200}
    scenario = {"vehicle": "truck-6x6", "ground": {"iso8608": road}, "driver": {"speed": 15}}
    (folder / "s.yaml").write_text(json.dumps({**scenario, "duration": seconds}))
    began = time.monotonic()
    process = subprocess.Popen(
        [*JOUNCE, "run", folder / "s.yaml", "--out", os.devnull, "--force"],
        env={**os.environ, "NUMBA_CACHE_DIR": str(folder / "cache")},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    assert process.stderr
    next(line for line in process.stderr if line.startswith("arming"))
    return process, time.monotonic() - began


def megabytes(pid: int) -> dict[str, float]:
    parent = psutil.Process(pid)
    named = {"supervisor": parent, **{child.name(): child for child in parent.children()}}
    return {name: process.memory_info().rss / 1e6 for name, process in named.items()}


def main(seconds: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"JOUNCE_DATA": folder, "JOUNCE_SOCKET": f"{folder}/socket"}
        process, cold = ride(Path(folder), 0.1)
        process.communicate()
        process, warm = ride(Path(folder), WARM_UP + seconds)
        print(f"\nFrom the command to arming: {cold:.1f} s at the first start, {warm:.1f} s later.")
        time.sleep(WARM_UP)
        before = megabytes(process.pid)
        for line in process.stderr or ():
            if line.startswith("parking"):
                break
        after = megabytes(process.pid)
        summary, _ = process.communicate()
    print(f"\n| Resident memory, MB | At {WARM_UP} s | {seconds:g} s later |\n|---|---|---|")
    for name in before:
        print(f"| {name} | {before[name]:.1f} | {after[name]:.1f} |")
    print(f"\n{summary}")


if __name__ == "__main__":
    main(float(sys.argv[1]))
