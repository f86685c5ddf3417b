"""The steady-state Magic Formula of PAC2002 and MF-Tyre 5.2, in ISO axes.

B, C, D and E are Pacejka's stiffness, shape, peak and curvature factors. Where he writes the cosine
of an arctangent, or the sine of twice one, this file has the cheaper algebraic form.
"""

import math
from typing import NamedTuple

from jounce.core.kernel import inline
from jounce.core.lanes import clamp, maximum, minimum, sqrt
from jounce.models.vehicle.tyres.coefficients import Coefficients

TINY_SLIP = 1e-9


class Duty(NamedTuple):
    """All that the formula depends on, but for slip."""

    load: float  # within the fit's range
    dfz: float  # its excess over the nominal load, as a share of that
    camber: float  # within the fit's range
    grip: float  # of the road; scales LMUX and LMUY
    direction: float  # 1 forwards, -1 backwards. It fades to 0 at rest, and the shifts with it


class Characteristic(NamedTuple):
    """Force by pure slip, in one direction."""

    stiffness: float  # B C D
    shape: float
    peak: float  # some fits make it negative, and B with it
    curvature: float
    asymmetry: float  # the share of E that positive slip loses, and negative slip gains
    slip_shift: float
    force_shift: float


class Curves(NamedTuple):
    x: Characteristic
    y: Characteristic
    duty: Duty


class Forces(NamedTuple):
    fx: float
    fy: float
    mx: float
    mz: float


@inline
def curves_at(
    c: Coefficients, load: float, camber: float = 0.0, grip: float = 1.0, direction: float = 1.0
) -> Curves:
    load = clamp(load, c.FZMIN, c.FZMAX)
    dfz = load / (c.FNOMIN * c.LFZO) - 1.0
    duty = Duty(load, dfz, clamp(camber, c.CAMMIN, c.CAMMAX), grip, direction)
    return Curves(_longitudinal(c, duty), _lateral(c, duty), duty)


@inline
def _longitudinal(c: Coefficients, duty: Duty) -> Characteristic:
    load, dfz, camber, grip, direction = duty
    gripping = load * c.LMUX * grip
    return Characteristic(
        stiffness=load * (c.PKX1 + c.PKX2 * dfz) * math.exp(c.PKX3 * dfz) * c.LKX,
        shape=c.PCX1 * c.LCX,
        peak=gripping * (c.PDX1 + c.PDX2 * dfz) * (1.0 - c.PDX3 * (camber * c.LGAX) ** 2),
        curvature=(c.PEX1 + (c.PEX2 + c.PEX3 * dfz) * dfz) * c.LEX,
        asymmetry=c.PEX4 * direction,
        slip_shift=(c.PHX1 + c.PHX2 * dfz) * c.LHX * direction,
        force_shift=gripping * (c.PVX1 + c.PVX2 * dfz) * c.LVX * direction,
    )


@inline
def _lateral(c: Coefficients, duty: Duty) -> Characteristic:
    load, dfz, camber = duty.load, duty.dfz, duty.camber * c.LGAY
    gripping, moving = load * c.LMUY * duty.grip, abs(duty.direction)
    most = c.PKY1 * c.FNOMIN * c.LFZO * c.LKY * (1.0 - c.PKY3 * abs(camber))
    offset = (c.PVY1 + c.PVY2 * dfz) * c.LVY + (c.PVY3 + c.PVY4 * dfz) * camber
    return Characteristic(
        stiffness=most * hump((1.0 + dfz) / c.PKY2),
        shape=c.PCY1 * c.LCY,
        peak=gripping * (c.PDY1 + c.PDY2 * dfz) * (1.0 - c.PDY3 * camber**2),
        curvature=(c.PEY1 + c.PEY2 * dfz) * c.LEY,
        asymmetry=c.PEY3 + c.PEY4 * camber,
        slip_shift=((c.PHY1 + c.PHY2 * dfz) * c.LHY + c.PHY3 * camber) * moving,
        force_shift=gripping * offset * moving,
    )


@inline
def steady_forces(c: Coefficients, curves: Curves, kappa: float, tan_alpha: float) -> Forces:
    """Past the fit's ranges the pure curves stay level, but each slip still weakens the other."""
    x, y, duty = curves
    alpha = math.atan(tan_alpha)
    fitted_kappa, fitted_alpha = clamp(kappa, c.KPUMIN, c.KPUMAX), clamp(alpha, c.ALPMIN, c.ALPMAX)
    fx, fy = pure_force(x, fitted_kappa), pure_force(y, fitted_alpha)
    induced = as_angle = 0.0
    if c.FE_METHOD:
        along, across = kappa + x.slip_shift, math.sin(alpha + y.slip_shift)
        fx *= _ellipse(x, fx, along, across / y.peak)
        fy *= _ellipse(y, fy, across, along / x.peak)
    else:
        b = c.RBX1 * _cos_atan(c.RBX2 * kappa) * c.LXAL
        fx *= _weight(b, c.RCX1, c.REX1 + c.REX2 * duty.dfz, c.RHX1, alpha)
        b = c.RBY1 * _cos_atan(c.RBY2 * (alpha - c.RBY3)) * c.LYKA
        fy *= _weight(b, c.RCY1, c.REY1 + c.REY2 * duty.dfz, c.RHY1 + c.RHY2 * duty.dfz, kappa)
        induced = _induced_side_force(c, curves, fitted_kappa, fitted_alpha)
        as_angle = fitted_kappa * x.stiffness / y.stiffness

    aligning = _residual_moment(c, curves, fitted_alpha, as_angle)
    aligning -= _trail(c, duty, fitted_alpha, as_angle) * fy
    fy += induced
    side = fy / (c.FNOMIN * c.LFZO)
    arm = (c.SSZ1 + c.SSZ2 * side + (c.SSZ3 + c.SSZ4 * duty.dfz) * duty.camber) * c.LS
    overturning = (c.QSX1 * c.LVMX - c.QSX2 * duty.camber + c.QSX3 * side) * c.LMX
    mz = aligning * _cos_atan(tan_alpha) * duty.direction + arm * fx
    return Forces(fx, fy, c.UNLOADED_RADIUS * duty.load * overturning, c.UNLOADED_RADIUS * mz)


@inline
def pure_force(curve: Characteristic, slip: float) -> float:
    slip += curve.slip_shift
    e = curve.curvature * (1.0 - curve.asymmetry * math.copysign(1.0, slip))
    angle = _angle(curve.stiffness / (curve.shape * curve.peak) * slip, curve.shape, e)
    return curve.peak * math.sin(angle) + curve.force_shift


@inline
def _ellipse(curve: Characteristic, force: float, slip: float, other_slip_per_peak: float) -> float:
    """The share of a pure force that is left. In a full slide the two forces oppose the motion."""
    secant = (force - curve.force_shift) / slip if abs(slip) > TINY_SLIP else curve.stiffness
    return _cos_atan(secant * other_slip_per_peak)


@inline
def _weight(b: float, c: float, e: float, shift: float, other_slip: float) -> float:
    """The share of a pure force that is left. Far from its data, a fit may go below zero."""
    weight = math.cos(_angle(b * (other_slip + shift), c, e)) / math.cos(_angle(b * shift, c, e))
    return maximum(0.0, weight)


@inline
def _induced_side_force(c: Coefficients, curves: Curves, kappa: float, alpha: float) -> float:
    duty = curves.duty
    peak = curves.y.peak * (c.RVY1 + c.RVY2 * duty.dfz + c.RVY3 * duty.camber) * c.LVYKA
    peak *= _cos_atan(c.RVY4 * alpha) * abs(duty.direction)
    return peak * math.sin(c.RVY5 * math.atan(c.RVY6 * kappa))


@inline
def _trail(c: Coefficients, duty: Duty, alpha: float, kappa_as_angle: float) -> float:
    """In radii."""
    dfz, camber = duty.dfz, duty.camber * c.LGAZ
    alpha += c.QHZ1 + c.QHZ2 * dfz + (c.QHZ3 + c.QHZ4 * dfz) * camber
    b = (c.QBZ1 + (c.QBZ2 + c.QBZ3 * dfz) * dfz) * (1.0 + c.QBZ4 * camber + c.QBZ5 * abs(camber))
    b *= c.LKY / (c.LMUY * duty.grip)
    d = (1.0 + dfz) * (c.QDZ1 + c.QDZ2 * dfz) * (1.0 + (c.QDZ3 + c.QDZ4 * camber) * camber) * c.LTR
    e = c.QEZ1 + (c.QEZ2 + c.QEZ3 * dfz) * dfz
    e *= 1.0 + (c.QEZ4 + c.QEZ5 * camber) * (2 / math.pi) * math.atan(b * c.QCZ1 * alpha)
    return d * math.cos(_angle(b * _equivalent(alpha, kappa_as_angle), c.QCZ1, e))


@inline
def _residual_moment(c: Coefficients, curves: Curves, alpha: float, kappa_as_angle: float) -> float:
    """Over the radius."""
    y, duty = curves.y, curves.duty
    alpha += y.slip_shift + y.force_shift / y.stiffness
    b = c.QBZ9 * c.LKY / (c.LMUY * duty.grip) + c.QBZ10 * y.stiffness / y.peak
    d = (c.QDZ6 + c.QDZ7 * duty.dfz) * c.LRES + (c.QDZ8 + c.QDZ9 * duty.dfz) * duty.camber * c.LGAZ
    return duty.load * c.LMUY * duty.grip * d * _cos_atan(b * _equivalent(alpha, kappa_as_angle))


@inline
def _equivalent(alpha: float, kappa_as_angle: float) -> float:
    """The size of the slip angle that stands for both slips."""
    return math.atan(sqrt(math.tan(alpha) ** 2 + kappa_as_angle**2))


@inline
def _angle(b_slip: float, c: float, e: float) -> float:
    return c * math.atan(b_slip - minimum(1.0, e) * (b_slip - math.atan(b_slip)))


@inline
def _cos_atan(x: float) -> float:
    return 1.0 / sqrt(1.0 + x * x)


@inline
def hump(x: float) -> float:
    """sin(2 atan x)"""
    return 2.0 * x / (1.0 + x * x)
