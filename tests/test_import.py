"""`jounce vehicle import`, on Project Chrono's files and on tables of hardpoints."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from chrono_runs import CORNERS, kinematic_errors, preset
from processes import call
from scenarios import scenario, synthetic

import jounce
from jounce import InputError
from jounce.models.vehicle.importing.chrono.files import parse
from jounce.models.vehicle.importing.convert import import_vehicle
from jounce.models.vehicle.importing.hardpoints import TableOptions
from jounce.models.vehicle.importing.point_names import meaning
from jounce.models.vehicle.importing.writer import as_yaml
from jounce.models.vehicle.spec import load_vehicle
from jounce.models.vehicle.suspensions.bench import Bench

approx = pytest.approx
HMMWV, SEDAN = (
    Path("hmmwv/vehicle/HMMWV_Vehicle_4WD.json"),
    Path("sedan/vehicle/Sedan_Vehicle.json"),
)
FRONT = Path("hmmwv/suspension/HMMWV_DoubleWishboneFront.json")
ADAMS = {
    "lca_front": ("lower_arm", "front_pivot"),
    "lca_rear": ("lower_arm", "rear_pivot"),
    "lca_outer": ("lower_arm", "ball"),
    "uca_front": ("upper_arm", "front_pivot"),
    "uca_rear": ("upper_arm", "rear_pivot"),
    "uca_outer": ("upper_arm", "ball"),
    "tierod_inner": ("tie_rod", "inner"),
    "tierod_outer": ("tie_rod", "outer"),
    "wheel_center": ("wheel", "centre"),
    "spring_upper_seat": ("spring", "inner"),
    "spring_lwr_seat": ("spring", "outer"),
    "top_mount": ("damper", "inner"),
    "lwr_strut_mount": ("damper", "outer"),
}


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def chrono(here, shared):
    """Makes the working folder a copy of Chrono's data."""
    shutil.copytree(
        shared / "vehicles" / "chrono", ".", dirs_exist_ok=True, copy_function=shutil.copyfile
    )


def imported(*sources, like=None, **options):
    """Through the file that is written."""
    keys, notes = import_vehicle(list(map(Path, sources)), Path(), like, TableOptions(**options))
    Path("out.yaml").write_text(as_yaml(keys, notes))
    assert not notes.problems
    return load_vehicle("out.yaml"), notes


def drives(speed=12):
    run = jounce.simulate(scenario(synthetic("b", 100), speed, "out.yaml"))
    sim = jounce.Simulation(scenario(speed=0, vehicle="out.yaml"))
    turning = sim.step(8000, throttle=0.4, steering=1)
    has_stopped = not run["fault"].any() and abs(run["vehicle.speed"][-1]) < 0.01
    return has_stopped and turning["vehicle.speed"] > 2 and turning["vehicle.yaw_rate"] > 0.02


def edit(path, change):
    data = parse(Path(path)).value
    change(data)
    Path(path).write_text(json.dumps(data))


def replace(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


# Chrono


@pytest.mark.parametrize("table", CORNERS)
def test_imported_kinematics_match_chronos(chrono, shared, table):
    vehicle, _ = imported(HMMWV if "hmmwv" in table else SEDAN)
    metres, degrees = kinematic_errors(shared, table, vehicle)
    assert metres < 1e-6
    assert degrees < 1e-4


@pytest.mark.parametrize("source", [HMMWV, SEDAN])
def test_the_command_gives_a_vehicle_that_checks_and_drives(chrono, source):
    told = json.loads(call(f"vehicle import {source} --out out.yaml --json").stdout)
    comments = " ".join(re.findall(r"^#[ -]*(.*)", Path("out.yaml").read_text(), re.MULTILINE))
    assert any("Rear Connector Location" in line for line in told["not_carried_over"])
    assert all(line in comments for line in told["assumed"] + told["not_carried_over"])
    call("check out.yaml")
    assert drives()
    assert "--force" in call(f"vehicle import {source} --out out.yaml", 2).stderr


def test_the_imported_hmmwv_is_the_preset(chrono):
    (ours, _), known = (
        imported(HMMWV, "hmmwv/steering/HMMWV_RackPinion.json"),
        load_vehicle("hmmwv"),
    )
    assert ours.mass == approx(2576.9, abs=0.05)
    for name in ("front", "rear"):
        for part in ("lower_arm", "upper_arm", "wheel"):
            a, b = (getattr(v.suspensions[name], part).as_mass().tensor for v in (ours, known))
            np.testing.assert_allclose(a, b, atol=1e-4)
    for travel in (-0.125, 0, 0.2):  # on the rebound stop, between, and on the bump stop
        assert Bench(ours, "2l").at(travel).force == approx(
            Bench(known, "2l").at(travel).force, 1e-3
        )
    for key in ("gears", "reverse", "final_drive", "shaft_inertia", "input_inertia"):
        assert getattr(ours.powertrain, key) == approx(getattr(known.powertrain, key))
    np.testing.assert_allclose(
        ours.powertrain.engine.torque, known.powertrain.engine.torque, atol=0.6
    )
    for key in ("friction", "sliding_share", "load_sensitivity", "cornering_stiffness"):
        assert getattr(ours.tyre, key) == approx(getattr(known.tyre, key), rel=1e-3)


@pytest.mark.parametrize(
    ("vehicle", "parts", "gears"),
    [
        (HMMWV, ["HMMWV_AutomaticTransmissionSimpleMap"], 6),
        (HMMWV, ["HMMWV_EngineSimpleMap"], 3),
        (SEDAN, ["Sedan_ManualTransmissionShafts", "Sedan_EngineShafts"], 6),
    ],
)
def test_other_powertrains(chrono, vehicle, parts, gears):
    spec, notes = imported(vehicle, *(f"{vehicle.parts[0]}/powertrain/{p}.json" for p in parts))
    assert {f"{part}.json" for part in parts} <= set(notes.sources)
    assert len(spec.powertrain.gears) == gears
    assert drives()


def rear_suspension(name):
    reference = {"Suspension Input File": f"sedan/suspension/{name}.json"}
    edit(SEDAN, lambda data: data["Axles"][1].update(reference))


def test_a_multi_link_moves_as_its_five_rods(chrono):
    rear_suspension("Sedan_MultiLink")
    vehicle, notes = imported(SEDAN)
    assert "gets a bump_stop" in notes.assumed[-1]
    file, rods = parse(Path("sedan/suspension/Sedan_MultiLink.json")).value, preset("sedan")
    ends = [("Upper Arm", " Front"), ("Upper Arm", " Back"), ("Lateral", ""), ("Trailing Link", "")]
    rear = rods["suspensions"]["rear"]
    *links, rear["tie_rod"] = (
        {"inner": file[part][f"Location Chassis{end}"], "outer": file[part]["Location Upright"]}
        for part, end in [*ends, ("Tierod", "")]
    )
    rear["links"], rear["wheel"]["centre"] = dict(zip("abcd", links, strict=True)), [0, 0.8, 0]
    for travel in (-0.06, 0.08):
        ours, theirs = (Bench(v, "2l").at(travel) for v in (vehicle, load_vehicle(rods)))
        assert ours[:5] == approx(theirs[:5], abs=1e-7)
    assert drives()


def part(mass, centre=(0, 0, 0), **places):
    located = {f"Location {key.replace('_', ' ')}": at for key, at in places.items()}
    return {"Mass": mass, "COM": centre, "Inertia": [mass / 50] * 3, **located}


def strut(end, top, foot, **more):
    return {"Location Chassis": top, f"Location {end}": foot, **more}


SPRING = {"Spring Coefficient": 60e3, "Free Length": 0.4, "Preload": 4000}
ON_BEAM = {
    "Axle Tube": part(60) | {"Inertia": [12, 0.3, 12]},
    "Spring": strut("Axle", [0, 0.55, 0.4], [0, 0.55, 0], **SPRING),
    "Shock": strut("Axle", [0, 0.6, 0.4], [0, 0.6, 0], **{"Damping Coefficient": 4000}),
}
DEGRESSIVE = {"Degressivity Compression": 3, "Degressivity Expansion": 1}
ARM = {"Chassis_Front": [0.2, 0.4, -0.1], "Chassis_Back": [-0.2, 0.4, -0.1]}
OTHERS = {
    "MacPhersonStrut": {
        "Upright": part(9, [0, 0.72, 0]),
        "Control Arm": part(4, [0, 0.55, -0.1], Upright=[0.01, 0.75, -0.12], **ARM),
        "Strut": part(2),
        "Tierod": strut("Upright", [-0.14, 0.36, -0.06], [-0.14, 0.72, -0.07]),
        "Spring": strut("Upright", [-0.04, 0.6, 0.5], [0, 0.67, 0.1], **SPRING),
        "Shock": strut("Upright", [-0.04, 0.6, 0.5], [0, 0.67, 0.1])
        | {"Damping Curve Data": [[-1, -2000], [0, 0], [1, 5000]]},
    },
    "SolidAxle": ON_BEAM
    | {
        "Knuckle": part(9, [0, 0.72, 0], Lower=[0.01, 0.72, -0.08], Upper=[-0.01, 0.7, 0.08]),
        "Upper Link": part(2, [0.3, 0.35, 0.12], Axle=[0, 0.15, 0.12], Chassis=[0.6, 0.5, 0.12]),
        "Lower Link": part(3, [0.3, 0.5, -0.1], Axle=[0, 0.5, -0.1], Chassis=[0.7, 0.5, -0.1]),
        "Tierod": part(2, Knuckle=[-0.15, 0.68, -0.05]),
    },
    "LeafspringAxle": ON_BEAM | {"Shock": ON_BEAM["Shock"] | DEGRESSIVE},
    "DoubleWishboneReduced": {
        "Upright": part(9, [0, 0.72, 0]),
        "Lower Control Arm": part(1, Upright=[0.01, 0.75, -0.1], **ARM),
        "Upper Control Arm": part(
            1, Upright=[0, 0.72, 0.2], Chassis_Front=[0.1, 0.4, 0.2], Chassis_Back=[-0.1, 0.4, 0.2]
        ),
        "Tierod": strut("Upright", [-0.14, 0.4, -0.1], [-0.14, 0.74, -0.1]),
        "Shock": strut("Upright", [0, 0.6, 0.4], [0, 0.7, 0], **SPRING)
        | {"Damping Coefficient": 4000},
    },
}


@pytest.mark.parametrize("template", OTHERS)
def test_other_suspensions(chrono, template):
    common = {"Type": "Suspension", "Spindle": part(5, [0, 0.8, 0]), "Axle": {"Inertia": 0.1}}
    text = json.dumps(common | OTHERS[template] | {"Template": template, "Toe Angle (deg)": 0.1})
    Path("sedan/suspension/other.json").write_text(text)
    rear_suspension("other")
    if template != "LeafspringAxle":
        replace(SEDAN, "Sedan_DoubleWishbone", "other")
    vehicle, _ = imported(SEDAN)
    at_rest, rear = Bench(vehicle, "2l").at(0), vehicle.suspensions["rear"]
    assert at_rest.spring_force == approx(4000 + 60e3 * (0.4 - at_rest.spring_length))
    assert np.degrees(at_rest.toe_in) == approx(0.1)
    bump, rebound = np.interp([1, -1], *np.transpose(rear.damper.viscous()))
    uneven = {"MacPhersonStrut": (2000, -5000), "LeafspringAxle": (1000, -2000)}
    assert (bump, rebound) == uneven[template] if template in uneven else bump == 4000
    assert drives(8)


def tyre_file(template, **keys):
    body = {"Type": "Tire", "Template": template, "Mass": 37.6, "Inertia": [3.84, 6.69, 3.84]}
    Path("hmmwv/tire/own.json").write_text(json.dumps(body | keys))
    return "hmmwv/tire/own.json"


def test_a_fiala_tyre(chrono):
    figures = {"Unloaded Radius": 0.47, "Width": 0.3, "Vertical Damping": 7500, "UMAX": 0.9}
    figures |= {"UMIN": 0.6, "CSLIP": 2e5, "CALPHA": 5e4, "Rolling Resistance": 0.0047}
    figures |= {"Vertical Curve Data": [[n / 1000, 200 * n + n * n] for n in range(80)]}
    tyre = imported(HMMWV, tyre_file("FialaTire", **{"Fiala Parameters": figures}))[0].tyre
    assert tyre.cornering_stiffness * tyre.nominal_load == approx(5e4, rel=1e-5)
    assert (tyre.friction, tyre.sliding_share, tyre.rolling_resistance) == approx(
        (0.9, 2 / 3, 0.01)
    )
    assert np.interp(0.0455, *np.transpose(tyre.load_curve)) == approx(11170.25, abs=5)
    assert drives()


def test_a_tmeasy_tyre_in_full(chrono):
    def curves(axis, slope):
        forces = {"Maximum": [5000, 9000], "Sliding": [4000, 7000]}
        keys = {f"{kind} F{axis} Load [N]": pair for kind, pair in forces.items()}
        return keys | {f"Initial Slopes dF{axis}/ds{axis} [N]": [slope, 1.6 * slope]}

    vertical = {"Nominal Vertical Force [N]": 5000, "Tire Vertical Damping [Ns/m]": 500}
    vertical["Vertical Tire Stiffness [N/m]"] = 3e5
    full = {"Vertical": vertical, "Longitudinal": curves("x", 9e4), "Lateral": curves("y", 5e4)}
    edit("hmmwv/tire/HMMWV_TMeasyTire.json", lambda data: data.update(Parameters=full))
    tyre = imported(HMMWV)[0].tyre
    assert (tyre.slip_stiffness, tyre.cornering_stiffness, tyre.friction) == approx((18, 10, 1))
    assert (tyre.load_sensitivity, tyre.sliding_share) == approx((0.25, 0.8))


def test_a_pac02_tyre_stays_in_its_file(chrono, shared):
    shutil.copyfile(shared / "vehicles" / "335_65R22_5_G275MSA_40psi.tir", "hmmwv/tire/g.tir")
    own = tyre_file("Pac02Tire", **{"TIR Specification File": "hmmwv/tire/g.tir"})
    for source in (own, "hmmwv/tire/g.tir"):
        assert imported(HMMWV, source)[0].tyre.coefficients
        assert "tir: hmmwv/tire/g.tir" in Path("out.yaml").read_text()


def test_a_chassis_of_turned_parts_and_voids(chrono):
    def component(mass, x, turn, **more):
        frame = {"Location": [x, 0, 0], "Orientation": turn}
        return {"Centroidal Frame": frame, "Mass": mass, "Inertia": [mass, mass / 2, mass], **more}

    parts = [component(2000, 0, [1, 0, 0, 1]), component(400, 1, [1, 0, 0, 0], Void=True)]
    edit("sedan/chassis/Sedan_Chassis.json", lambda data: data.update(Components=parts))
    edit(
        "sedan/steering/Sedan_RackPinion.json", lambda data: data["Steering Link"].update(Mass=1e-6)
    )
    chassis = imported(SEDAN)[0].chassis
    assert (chassis.mass, chassis.centre[0]) == approx((1600, -0.25))
    assert chassis.inertia == approx((600, 1800 - 500, 1600 - 500))


def test_a_renamed_copy_takes_its_own_parts(chrono):
    shutil.copytree("hmmwv", "mine")
    replace("mine/brake/HMMWV_BrakeSimple_Rear.json", "4000", '1234, /* "odd" // \n */')
    assert imported(Path("mine", *HMMWV.parts[1:]))[0].axles[1].brake == 1234


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (HMMWV, "chassis/HMMWV_Chassis", "vehicle/HMMWV_Vehicle_4WD", "names a Vehicle file"),
        (HMMWV, "hmmwv/chassis", "https://example.invalid", "only local files"),
        (HMMWV, "HMMWV_Chassis", "gone", "Input File: hmmwv/chassis/gone.json is not in"),
        (HMMWV, "[ 0, 1 ]", "[ 0, 7 ]", "numbered from 0 to 1"),
        (HMMWV, '"Axles":', '"Axles"', r"4WD.json:\d+: is not valid JSON"),
        (HMMWV, '"Axles":', '"Axles": ' + "[" * 100_000, "nested too deeply"),
        (HMMWV, '"Axles":', " " * 1_000_000, "larger than"),
        (FRONT, '"DoubleWishbone"', '"Hendrickson"', "those that can are DoubleWishbone"),
        (FRONT, "23.965", "NaN", "Lower Control Arm > Mass: expected a plain number"),
        (FRONT, '"Tierod"', '"Rod"', '"Tierod" is missing'),
        (FRONT, "-0.223, 0.307", "0.223, 0.307", "Lower Control Arm: its points coincide"),
        (FRONT, "0.821", "821", "would not make a valid vehicle:\n.*front.tie_rod.outer"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_mistake_in_chronos_files_is_named(chrono, file, old, new, message):
    replace(file, old, new)
    with pytest.raises(InputError, match=message):
        imported(HMMWV)


def test_a_missing_part_is_asked_for(chrono):
    shutil.rmtree("hmmwv/tire")
    with pytest.raises(InputError, match=r"names no tire.*TMeasyTire"):
        imported(HMMWV)
    with pytest.raises(InputError, match="is only a part"):
        imported("hmmwv/powertrain/HMMWV_EngineShafts.json")


# Tables


def rows(axle="front", scale=(1000, 1000, 1000), shift=(0, 0, 0), name="{}", vehicle="hmmwv"):
    corner = preset(vehicle)["suspensions"][axle]
    return [
        [name.format(key), *np.round((np.add(corner[part][point], shift)) * scale, 9)]
        for key, (part, point) in ADAMS.items()
    ]


def table(body, header="name,x_mm,y_mm,z_mm", name="points.csv", separator=","):
    lines = [header, *(separator.join(map(str, row)) for row in body)]
    Path(name).write_text("\r\n".join(lines), encoding="utf-8-sig")
    return name


def stands_at_design_pose(count):
    sim = jounce.Simulation(scenario(speed=0, vehicle="out.yaml"))
    return [sim[f"wheel.{n + 1}l.travel"] for n in range(count)] == approx([0] * count, abs=1e-3)


@pytest.mark.parametrize("like", ["sedan", "hmmwv", "truck-6x6"])
def test_a_table_from_adams_gives_the_same_kinematics(here, shared, like):
    turned = {"scale": (-1000, -1000, 1000)}
    front = rows("front", shift=(-0.3, 0, 0.4), name="hpl_{}", **turned)
    rear = rows("rear", shift=(-3.678, 0, 0.4), name="hpl_{}", **turned)
    header = "Units: mm\n,loc_x,loc_y,loc_z"
    files = table([*front, ["hpl_drive_shaft_inr", 0, -200, 300]], header, "front.csv")
    vehicle, notes = imported(files, table(rear, header, "rear.csv"), like=like, x_rearward=True)
    assert np.less(kinematic_errors(shared, "hmmwv_front", vehicle), (1e-6, 1e-4)).all()
    corners, last = list(vehicle.corners()), f"{len(vehicle.axles)}l"
    assert Bench(vehicle, last).at(0.1)[:5] == approx(
        Bench(load_vehicle("hmmwv"), "2l").at(0.1)[:5]
    )
    hubs = [axle.position + suspension.wheel.centre[0] for _, axle, suspension in corners]
    assert hubs[0] - hubs[-1] == approx(3.302)
    assert "drive_shaft_inr" in notes.not_carried_over[0]
    assert stands_at_design_pose(len(vehicle.axles))


FORMS = {
    "metres": lambda: table(rows(scale=1), "name,x,y,z"),
    "bare millimetres": lambda: table(rows(), "Point,X,Y,Z"),
    "no header": lambda: table(rows()[1:], "lca_front,223,307,0"),
    "inches": lambda: table(rows(scale=1 / 0.0254), "Hardpoint,X [in],Y [in],Z [in]"),
    "a row of units": lambda: table(rows(scale=100), "name,x,y,z\n,[cm],[cm],[cm]"),
    "a column of units": lambda: table([[*r, "cm"] for r in rows(scale=100)], "name,x,y,z,unit"),
    "units in cells": lambda: table([[n, *(f"{v} cm" for v in at)] for n, *at in rows(scale=100)]),
    "other order": lambda: table(
        [[1, *row[::-1]] for row in rows()], "No,z (mm),y (mm),x (mm),name"
    ),
    "both sides": lambda: table(
        rows(name="Left {}") + rows(scale=(1000, -1000, 1000), name="Right {}")
    ),
    "decimal commas": lambda: table(
        [[str(cell).replace(".", ",") for cell in row] for row in rows(scale=100)],
        "Front axle;;;\nName;X cm;Y cm;Z cm",
        separator=";",
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_as_people_save_it(here, form):
    vehicle, notes = imported(FORMS[form](), like="hmmwv")
    assert not any("is at the" in note or "keeps its lower" in note for note in notes.assumed)
    corner = vehicle.suspensions["front"]
    for name, (part, point) in ADAMS.items():
        known = preset("hmmwv")["suspensions"]["front"][part][point]
        assert getattr(getattr(corner, part), point) == approx(known, abs=1e-9), name


@pytest.mark.parametrize(
    ("name", "point", "axle"),
    [
        ("UCA outer", "upper_arm.ball", ""),
        ("LCAFront", "lower_arm.front_pivot", ""),
        ("rear_lca_front", "lower_arm.front_pivot", "rear"),
        ("Front lower wishbone rear pivot", "lower_arm.rear_pivot", "front"),
        ("Lower ball joint", "lower_arm.ball", ""),
        ("Outer track rod end", "tie_rod.outer", ""),
        ("wheel_centre_rear", "wheel.centre", "rear"),
        ("upper_arm.front_pivot", "upper_arm.front_pivot", ""),
        ("shock_top", "damper.inner", ""),
        ("RL upper_front_inner", "links.upper_front.inner", "rear"),
    ],
)
def test_names(name, point, axle):
    assert meaning(name, ["links.upper_front.inner"]) == (point, axle)


def test_headings_say_which_axle(here):
    body = [*rows("rear"), ["Front suspension"], ["name", "x", "y", "z"], *rows()]
    vehicle = imported(table(body, "Rear axle\nname,x,y,z"), like="sedan")[0]
    assert [each.tie_rod.inner[1] for each in vehicle.suspensions.values()] == [0.448, 0.416]


@pytest.mark.parametrize("x", [-0.25, 1.95])  # from the axle, and from the vehicle's origin
def test_one_point_changes_only_its_own_axle(here, x):
    source = table([["tierod_inner", x, 0.246, 0.04]], "name,x,y,z")
    ours, truck = imported(source, like="truck-6x6")[0], load_vehicle("truck-6x6")
    assert ours.suspensions[ours.axles[0].suspension].tie_rod.inner == approx((-0.25, 0.246, 0.04))
    assert ours.suspensions[ours.axles[1].suspension] == truck.suspensions["corner"]


def test_a_table_with_no_upper_arm_makes_a_macpherson_strut(here):
    body = [row for row in rows(vehicle="sedan") if not row[0].startswith(("uca", "spring"))]
    body[-2:] = [["top_mount", -40, 600, 400], ["strut_lwr_mount", 0, 690, -50]]
    assert imported(table(body), like="sedan")[0].suspensions["front"].type == "macpherson"
    assert stands_at_design_pose(2)
    assert drives()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (lambda: table(rows(scale=(-1000, 1000, 1000))), "--x-rearward"),
        (lambda: table(rows(scale=(1000, 1000, -1000))), "--z-down"),
        (lambda: table(rows(scale=1 / 0.0254), "name,x,y,z"), "has no unit"),
        (lambda: table(rows(shift=(5, 0, 0))[1:]), "axle 1: lacks lower_arm.front_pivot"),
        (lambda: table(rows() + rows("rear")), r"points.csv:\d+: 'lca_outer' is given at"),
        (lambda: table([["lca_front", 1, "?", 3]]), r"points.csv:2: '\?' is not a number"),
        (lambda: table([["lca_front", 1, 5, 2, 5, 3]]), "more numbers than the header"),
        (lambda: table([["lca_front", 1, 2, 3]], "name,x_kg,y_kg,z_kg"), "'kg' does not fit"),
        (lambda: table([["mirror", 1, 2, 3]]), "none of its names is known"),
        (lambda: table([[9, "lca_front", 1, 2, 3]], "axle,name,x,y,z"), "no axle '9'"),
        (lambda: table([]), "has no points"),
        (lambda: table([], name="points.xlsx"), "hardpoints as .csv"),
    ],
)
def test_a_mistake_in_a_table_is_named(here, source, message):
    with pytest.raises(InputError, match=message):
        imported(source(), like="hmmwv")


def test_a_name_cannot_break_out_of_its_comment(here):
    source = table([*rows(), ["odd\x1b[2J: 1", 0, 0, 0]], name="a\nmass: 1.csv")
    assert imported(source, like="hmmwv")[0].mass == approx(2576.92, abs=0.01)
