"""Wake-up lateness of whole rides beside cyclictest's, and set-point jitter at the devices."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from peers import cyclictest
from report import row, table

from jounce.rt.service import host

ROUNDS = 5


def main() -> None:
    (core,) = host.plan_cores(os.sched_getaffinity(0), host.isolated_cores(), None).loop
    rides, peers = [], []
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"JOUNCE_DATA": folder, "JOUNCE_SOCKET": f"{folder}/socket"}
        command = [sys.executable, "-m", "jounce", "demo", "--duration", "10", "--json", "--force"]
        for _ in range(ROUNDS):
            result = subprocess.run(
                [*command, "--out", Path(folder) / "ride.arrow"], capture_output=True, check=True
            )
            rides.append(json.loads(result.stdout))
            peers.append(cyclictest(core, host.LOOP_PRIORITY, rides[-1]["ticks"]))

    table(f"Median of {ROUNDS} interleaved runs", "cyclictest")
    for name in peers[0]:
        ours = median(ride["timing"]["late"][name] for ride in rides)
        row(
            f"Wake-up lateness, {name}",
            ours,
            median(p[name] for p in peers),
            0.1 if name == "p99" else None,
        )

    print("\n| In the same rides, µs | p50 | p99 | p99.9 | max |\n|---|---|---|---|---|")
    series = {"Tick's compute time": [ride["timing"]["compute"] for ride in rides]}
    for device in ("base", "table", "wheel"):
        series[f"Set-point jitter at the {device}"] = [
            ride["emulator"][device]["jitter"] for ride in rides
        ]
    for title, runs in series.items():
        figures = (f"{median(run[name] for run in runs) * 1e6:.1f}" for name in runs[0])
        print(f"| {title} | {' | '.join(figures)} |")
    print(
        f"\nMissed ticks: {[ride['missed_ticks'] for ride in rides]} of {rides[0]['ticks']} each."
    )


if __name__ == "__main__":
    main()
