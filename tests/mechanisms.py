"""Suspensions of each kind, sized for the truck."""

import yaml

from jounce.models.vehicle import spec

CORNER = yaml.safe_load((spec.PRESETS / "truck-6x6.yaml").read_text())["suspensions"]["corner"]


def body(mass, centre, moment=1.0, **more):
    return {"mass": mass, "centre": centre, "inertia": [moment] * 3, **more}


def ends(inner, outer, **more):
    return {"inner": inner, "outer": outer, **more}


def without(*keys, **more):
    return {**{key: value for key, value in CORNER.items() if key not in keys}, **more}


def standing(y=0.8, **more):
    """A spring and a damper straight above the axle."""
    place = ends([0, y, 0.9], [0, y, 0.1])
    return {"spring": {**place, "stiffness": 2e5, **more}, "damper": {**place, "damping": 12000}}


LOWER, UPPER = CORNER["lower_arm"], CORNER["upper_arm"]
FIVE_RODS = without(
    "lower_arm",
    "upper_arm",
    type="multi-link",
    links={
        f"{name}-{pivot}": ends(arm[f"{pivot}_pivot"], arm["ball"])
        for name, arm in (("lower", LOWER), ("upper", UPPER))
        for pivot in ("front", "rear")
    },
    **standing(),
)
STOPS = {
    "bump_stop": {"length": 0.68, "force": [[0, 0], [0.01, 20e3], [0.02, 200e3]]},
    "rebound_stop": {"length": 0.9, "force": [[0, 0], [0.01, 20e3], [0.02, 200e3]]},
}
MACPHERSON = without(
    "upper_arm",
    type="macpherson",
    strut=ends([-0.05, 0.7, 0.9], [0, 0.78, 0.1], mass=5),
    **standing(**STOPS),
)
BEAM = {
    "type": "solid-axle",
    "wheel": CORNER["wheel"],
    "beam": body(400, [0, 0, 0], 80),
    **standing(**STOPS),
}
LEAF_SPRUNG = {**BEAM, "roll_centre": [0, 0, 0.2]}
STEERED_BEAM = {
    **BEAM,
    "links": {"lower": ends([-1.2, 0.6, -0.1], [0, 0.6, -0.1])},
    "upper_link": ends([-1.2, 0.1, 0.3], [0, 0.1, 0.3]),
    "panhard_rod": ends([0.2, -0.6, 0.1], [0.2, 0.7, 0.1]),
    "knuckle": body(
        40,
        [0, 0.9, 0],
        kingpin=[[0.01, 0.9, -0.15], [-0.01, 0.86, 0.15]],
        track_rod=[-0.25, 0.84, 0],
        drag_link=ends([0.3, -0.45, 0.1], [0.3, 0.85, 0.1]),
    ),
}
TRAILING_ARM = {
    "type": "mechanism",
    "bodies": {
        "arm": body(
            60,
            [0.25, 0.9, 0],
            joint={
                "type": "revolute",
                "at": [0.6, 0.9, 0],
                "axis": [0, 1, 0],
                "spring": [[-1, -50000], [1, 70000]],
            },
        )
    },
    "wheel": {**CORNER["wheel"], "on": "arm"},
    "links": {
        "shock": ends(
            [0, 0.8, 0.6], [0, 0.8, 0], type="damper", between=["chassis", "arm"], damping=12000
        )
    },
}


def truck_on(front=CORNER, rear=CORNER, **more):
    """Its preloads carry it at about the design pose."""
    ratio = {id(CORNER): 1.58}
    axles = [
        {"position": 2.2, "suspension": "front", "steer": 1, "preload": 27e3},
        {"position": -1.7, "suspension": "rear", "preload": 13.6e3},
        {"position": -3.2, "suspension": "rear", "preload": 10.8e3},
    ]
    for axle, corner in zip(axles, (front, rear, rear), strict=True):
        axle |= {
            "driven": True,
            "brake": 9000,
            "preload": axle["preload"] * ratio.get(id(corner), 1),
        }
    return {
        "like": "truck-6x6",
        "axles": axles,
        "suspensions": {"front": front, "rear": rear},
        **more,
    }
