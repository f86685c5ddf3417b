"""An invented car tyre in which every coefficient counts, and the formula spelt out in full."""

from math import atan, copysign, cos, exp, pi, sin, sqrt, tan
from pathlib import Path
from types import SimpleNamespace

from jounce.core.files import load
from jounce.models.vehicle.tyre import TyreSpec

_CAR = """
    UNLOADED_RADIUS .32  WIDTH .2  FNOMIN 4000  VERTICAL_STIFFNESS 220000  VERTICAL_DAMPING 100
    LONGVL 20  VXLOW 1  BREFF 8  DREFF .25  FREFF .05  FZMIN 500  FZMAX 9000
    KPUMIN -1.2  KPUMAX 1.2  ALPMIN -.8  ALPMAX .8  CAMMIN -.15  CAMMAX .15
    PCX1 1.6  PDX1 1.1  PDX2 -.1  PDX3 2  PEX1 .3  PEX2 .2  PEX3 .05  PEX4 .1  PKX1 21  PKX2 1.5
    PKX3 .2  PHX1 .001  PHX2 .0005  PVX1 -.01  PVX2 .004  PTX1 1.2
    RBX1 13  RBX2 -11  RCX1 1.05  REX1 .3  REX2 -.1  RHX1 .004
    PCY1 1.35  PDY1 1  PDY2 -.15  PDY3 -2.5  PEY1 -.6  PEY2 -.2  PEY3 .1  PEY4 -4  PKY1 -19
    PKY2 1.8  PKY3 .4  PHY1 .003  PHY2 .001  PHY3 .03  PVY1 .03  PVY2 -.01  PVY3 -.35  PVY4 -.2
    RBY1 8  RBY2 7  RBY3 -.02  RCY1 1.03  REY1 -.2  REY2 .2  RHY1 .006  RHY2 .002  RVY1 -.03
    RVY2 .04  RVY3 -.3  RVY4 11  RVY5 1.9  RVY6 -9  PTY1 2  PTY2 1.9
    QSX1 .002  QSX2 .5  QSX3 .04  QSY1 .011  QSY2 .005  QSY3 .002  QSY4 .0001
    QBZ1 10  QBZ2 -1.5  QBZ3 -.5  QBZ4 .3  QBZ5 -.2  QBZ9 9  QBZ10 .2  QCZ1 1.2  QDZ1 .1  QDZ2 -.01
    QDZ3 .2  QDZ4 -1  QDZ6 -.006  QDZ7 .002  QDZ8 -.15  QDZ9 .02  QEZ1 -1.5  QEZ2 .4  QEZ3 .1
    QEZ4 .25  QEZ5 -2  QHZ1 .004  QHZ2 .002  QHZ3 .12  QHZ4 .08  SSZ1 .03  SSZ2 .01  SSZ3 .5
    SSZ4 -.25
""".split()  # noqa: SIM905
CAR = {name: float(value) for name, value in zip(_CAR[::2], _CAR[1::2], strict=True)}
_FACTORS = "FZO CX MUX EX KX HX VX GAX CY MUY EY KY HY VY GAY TR RES GAZ XAL YKA VYKA S MX VMX MY"
SCALING = {f"L{name}": 0.803 + 0.016 * index for index, name in enumerate(_FACTORS.split())}


def tir_text(entries=CAR, units=None, tail=""):
    lines = ["[MDI_HEADER]", "FILE_TYPE = 'tir'", "! : COMMENT : invented", "[UNITS]"]
    lines += [f"{kind} = '{unit}'" for kind, unit in (units or {"LENGTH": "meter"}).items()]
    lines += ["$-------model", "[MODEL]"]
    lines += [f"{name:20} = {value!r}  $a remark, it's said" for name, value in entries.items()]
    return "\n".join([*lines, tail, ""])


def tyre_of(keys):
    return load(keys, TyreSpec, Path())


def textbook(entries, fz, kappa, alpha, gamma, speed):
    """Fx, Fy, Mx, My and Mz of MF-Tyre 5.2."""
    p = SimpleNamespace(**dict.fromkeys(SCALING, 1) | entries)
    r0, fz0 = p.UNLOADED_RADIUS, p.FNOMIN * p.LFZO
    dfz = (fz - fz0) / fz0

    def inner(b, c, e, x):
        return c * atan(b * x - min(e, 1) * (b * x - atan(b * x)))

    kappa_x = kappa + (p.PHX1 + p.PHX2 * dfz) * p.LHX
    cx = p.PCX1 * p.LCX
    dx = (p.PDX1 + p.PDX2 * dfz) * (1 - p.PDX3 * (gamma * p.LGAX) ** 2) * p.LMUX * fz
    ex = (p.PEX1 + p.PEX2 * dfz + p.PEX3 * dfz**2) * (1 - p.PEX4 * copysign(1, kappa_x)) * p.LEX
    kx = fz * (p.PKX1 + p.PKX2 * dfz) * exp(p.PKX3 * dfz) * p.LKX
    svx = fz * (p.PVX1 + p.PVX2 * dfz) * p.LVX * p.LMUX
    fx0 = dx * sin(inner(kx / (cx * dx), cx, ex, kappa_x)) + svx

    gy = gamma * p.LGAY
    shy = (p.PHY1 + p.PHY2 * dfz) * p.LHY + p.PHY3 * gy
    svy = fz * ((p.PVY1 + p.PVY2 * dfz) * p.LVY + (p.PVY3 + p.PVY4 * dfz) * gy) * p.LMUY
    cy = p.PCY1 * p.LCY
    dy = (p.PDY1 + p.PDY2 * dfz) * (1 - p.PDY3 * gy**2) * p.LMUY * fz
    ey = (p.PEY1 + p.PEY2 * dfz) * (1 - (p.PEY3 + p.PEY4 * gy) * copysign(1, alpha + shy)) * p.LEY
    ky = p.PKY1 * fz0 * sin(2 * atan(fz / (p.PKY2 * fz0))) * (1 - p.PKY3 * abs(gy)) * p.LKY
    by = ky / (cy * dy)
    fy0 = dy * sin(inner(by, cy, ey, alpha + shy)) + svy

    b, e = p.RBX1 * cos(atan(p.RBX2 * kappa)) * p.LXAL, p.REX1 + p.REX2 * dfz
    fx = fx0 * cos(inner(b, p.RCX1, e, alpha + p.RHX1)) / cos(inner(b, p.RCX1, e, p.RHX1))
    b, e = p.RBY1 * cos(atan(p.RBY2 * (alpha - p.RBY3))) * p.LYKA, p.REY1 + p.REY2 * dfz
    shift = p.RHY1 + p.RHY2 * dfz
    svyk = dy * (p.RVY1 + p.RVY2 * dfz + p.RVY3 * gamma) * cos(atan(p.RVY4 * alpha))
    svyk *= sin(p.RVY5 * atan(p.RVY6 * kappa)) * p.LVYKA
    fy = fy0 * cos(inner(b, p.RCY1, e, kappa + shift)) / cos(inner(b, p.RCY1, e, shift)) + svyk

    gz = gamma * p.LGAZ
    alpha_t = alpha + p.QHZ1 + p.QHZ2 * dfz + (p.QHZ3 + p.QHZ4 * dfz) * gz
    alpha_r = alpha + shy + svy / ky
    bt = (p.QBZ1 + p.QBZ2 * dfz + p.QBZ3 * dfz**2) * (1 + p.QBZ4 * gz + p.QBZ5 * abs(gz))
    bt *= p.LKY / p.LMUY
    dt = fz * (p.QDZ1 + p.QDZ2 * dfz) * (1 + p.QDZ3 * gz + p.QDZ4 * gz**2) * r0 / fz0 * p.LTR
    et = p.QEZ1 + p.QEZ2 * dfz + p.QEZ3 * dfz**2
    et *= 1 + (p.QEZ4 + p.QEZ5 * gz) * 2 / pi * atan(bt * p.QCZ1 * alpha_t)
    br = p.QBZ9 * p.LKY / p.LMUY + p.QBZ10 * by * cy
    dr = fz * ((p.QDZ6 + p.QDZ7 * dfz) * p.LRES + (p.QDZ8 + p.QDZ9 * dfz) * gz) * r0 * p.LMUY
    t_eq, r_eq = (
        copysign(atan(sqrt(tan(a) ** 2 + (kx / ky * kappa) ** 2)), a) for a in (alpha_t, alpha_r)
    )
    trail = dt * cos(inner(bt, p.QCZ1, et, t_eq)) * cos(alpha)
    s = (p.SSZ1 + p.SSZ2 * fy / fz0 + (p.SSZ3 + p.SSZ4 * dfz) * gamma) * r0 * p.LS
    mz = -trail * (fy - svyk) + dr * cos(atan(br * r_eq)) * cos(alpha) + s * fx

    mx = r0 * fz * (p.QSX1 * p.LVMX - p.QSX2 * gamma + p.QSX3 * fy / fz0) * p.LMX
    pace = speed / p.LONGVL
    my = -r0 * fz * (p.QSY1 + p.QSY2 * fx / p.FNOMIN + p.QSY3 * pace + p.QSY4 * pace**4) * p.LMY
    return fx, fy, mx, my, mz
