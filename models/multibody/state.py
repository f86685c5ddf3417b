"""The engine's records.

A branch is a set of bodies that touches the rest of the vehicle only through the chassis, such as
one suspension corner. Branches of the same topology form a group and run together, one per lane.
Everything in a group is in chassis axes, with twists and wrenches about the chassis origin.

Velocities are staggered as in leapfrog: a stored rate is the mean over the last step, and adding
half of its last change gives the rate now.
"""

from typing import Annotated

from jounce.core.curve import Curve
from jounce.core.records import Array, Record, Wide
from jounce.core.spatial import Inertia, Spatial, Symmetric6
from jounce.core.vectors import Mat, Quat, Vec
from jounce.models.multibody.description import Signal

MAX_GROUPS = 6
MAX_BODIES = 16  # in a branch, as are the limits below
MAX_COORDINATES = 32
MAX_EQUATIONS = 56
MAX_CONNECTIONS = 16
MAX_JOINT_SPRINGS = 8


class Body(Record):
    """Its frame sits at its joint, and lies along the chassis axes at the design pose."""

    parent: int  # an earlier body; body 0 stands for the chassis
    first_coordinate: int
    end_coordinate: int
    mass: Wide[float]
    centre: Wide[Vec]  # of mass, in the body's frame
    tensor: Wide[Mat]  # of inertia, about the centre
    # Relative to the parent.
    offset: Wide[Vec]
    turn: Wide[Quat]
    # Relative to the chassis.
    position: Wide[Vec]
    attitude: Wide[Quat]
    axes: Wide[Mat]
    # Relative to an inertial frame that moves with the chassis origin at this instant.
    twist: Wide[Spatial]
    bias: Wide[Spatial]  # acceleration if no coordinate accelerated, gravity included
    load: Wide[Spatial]  # applied from outside for the next step
    subtree: Wide[Inertia]  # of this body and all that it carries


class Coordinate(Record):
    carried_by: Annotated[Array[bool], MAX_COORDINATES]  # which coordinates move this one's body
    turn: Wide[Vec]  # see description.Freedom
    slide: Wide[Vec]
    twist: Wide[Spatial]  # of the child, per unit rate
    position: Wide[float]  # from the design pose; the rate's integral
    rate: Wide[float]
    change: Wide[float]  # of the rate, in the last step
    effort: Wide[float]  # torque or force applied across the joint for the next step


class Connection(Record):
    """Two points on two bodies, joined by a cut joint or a strut."""

    first_body: int
    second_body: int
    first_equation: int  # for a cut joint
    is_ball: bool
    # +1 for a coordinate that moves only the first body, -1 only the second, else 0.
    sides: Annotated[Array[float], MAX_COORDINATES]
    first_point: Wide[Vec]  # in its body's frame
    second_point: Wide[Vec]
    rack: Wide[Vec]  # travel of the first point per metre of rack
    design_length: Wide[float]
    position: Wide[Vec]  # of the first point
    direction: Wide[Vec]  # from the second point to the first
    length: Wide[float]


class Strut(Record):
    connection: Connection
    is_steered: bool
    signal: int  # that its actuator follows, or -1
    force: Wide[float]  # in the last step
    spring: Curve
    damper: Curve
    actuator: Curve


class JointSpring(Record):
    coordinate: int
    spring: Curve
    damper: Curve


class Equation(Record):
    """A row of the augmented mass matrix: first the coordinates, then the constraints."""

    coupling: Wide[Spatial]  # its entries in the chassis columns
    pivot: Wide[float]  # the inverse of its diagonal entry, once factored
    value: Wide[float]  # right-hand side going in, solution coming out
    # Constraints only.
    gap: Wide[float]  # m
    opening: Wide[float]  # the linearised rate of opening that kept the gap shut last step, m/s
    tension: Wide[float]  # N


class Group(Record):
    body_count: int
    coordinate_count: int
    equation_count: int
    cut_count: int
    strut_count: int
    spring_count: int
    weight: Wide[float]  # 1 in a real lane; 0 in a spare one, which shadows the first
    bodies: Annotated[Array[Body], MAX_BODIES + 1]
    coordinates: Annotated[Array[Coordinate], MAX_COORDINATES]
    equations: Annotated[Array[Equation], MAX_EQUATIONS]
    matrix: Annotated[Array[Wide[float]], MAX_EQUATIONS * (MAX_EQUATIONS + 1) // 2]  # lower half
    scratch: Annotated[Array[Wide[float]], MAX_EQUATIONS]
    cuts: Annotated[Array[Connection], MAX_CONNECTIONS]
    struts: Annotated[Array[Strut], MAX_CONNECTIONS]
    springs: Annotated[Array[JointSpring], MAX_JOINT_SPRINGS]


class Chassis(Record):
    inertia: Inertia
    position: Vec  # world
    attitude: Quat
    axes: Mat
    velocity: Vec  # of the origin, world axes
    spin: Vec  # chassis axes
    change: Spatial  # of spin and velocity in the last step, chassis axes
    load: Spatial  # applied from outside for the next step, chassis axes
    compliance: Symmetric6  # inverse of its inertia with every branch folded in


class Mechanism(Record):
    step: float  # s
    gravity: Vec  # world
    rack: float  # where the steering rack will be after the next step, m
    rack_speed: float
    signals: Annotated[Array[float], len(Signal)]
    loop_error: float  # the widest cut-joint gap, m
    group_count: int
    chassis: Chassis
    groups: Annotated[Array[Group], MAX_GROUPS]


class Handle(Record):
    """Where to find one body."""

    group: int
    body: int
    lane: int
    lanes: Wide[float]  # 1 in its lane and in those that shadow it
