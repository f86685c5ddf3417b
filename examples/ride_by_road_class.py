"""Compare the vibration at the seat on four classes of road."""

import jounce

for road_class in "ABCD":
    run = jounce.simulate(
        {
            "vehicle": "truck-6x6",
            "ground": {"iso8608": {"class": road_class}},
            "driver": {"speed": "54 km/h"},
            "duration": "30 s",
        }
    )
    print(f"Class {road_class}: {run['seat.az'].std():.2f} m/s² r.m.s. vertically")
