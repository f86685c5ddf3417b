"""The Magic Formula's coefficients, under the names that tyre property files give them."""

from jounce.core.records import Record


class Coefficients(Record):
    """In SI units and ISO axes."""

    # What the fit is about, and where it holds.
    UNLOADED_RADIUS: float
    FNOMIN: float
    LONGVL: float
    VXLOW: float
    TYRESIDE: float  # on the test rig: 1 left, -1 right, 0 to be made symmetric
    FE_METHOD: float  # 1 to combine slips by a friction ellipse, not by RBX1 and its kin
    FZMIN: float
    FZMAX: float
    KPUMIN: float
    KPUMAX: float
    ALPMIN: float
    ALPMAX: float
    CAMMIN: float
    CAMMAX: float
    # Effective rolling radius.
    BREFF: float
    DREFF: float
    FREFF: float
    # Scaling factors.
    LFZO: float
    LCX: float
    LMUX: float
    LEX: float
    LKX: float
    LHX: float
    LVX: float
    LGAX: float
    LCY: float
    LMUY: float
    LEY: float
    LKY: float
    LHY: float
    LVY: float
    LGAY: float
    LTR: float
    LRES: float
    LGAZ: float
    LXAL: float
    LYKA: float
    LVYKA: float
    LS: float
    LMX: float
    LVMX: float
    LMY: float
    # Longitudinal force, in pure and in combined slip.
    PCX1: float
    PDX1: float
    PDX2: float
    PDX3: float
    PEX1: float
    PEX2: float
    PEX3: float
    PEX4: float
    PKX1: float
    PKX2: float
    PKX3: float
    PHX1: float
    PHX2: float
    PVX1: float
    PVX2: float
    RBX1: float
    RBX2: float
    RCX1: float
    REX1: float
    REX2: float
    RHX1: float
    # Lateral force, likewise.
    PCY1: float
    PDY1: float
    PDY2: float
    PDY3: float
    PEY1: float
    PEY2: float
    PEY3: float
    PEY4: float
    PKY1: float
    PKY2: float
    PKY3: float
    PHY1: float
    PHY2: float
    PHY3: float
    PVY1: float
    PVY2: float
    PVY3: float
    PVY4: float
    RBY1: float
    RBY2: float
    RBY3: float
    RCY1: float
    REY1: float
    REY2: float
    RHY1: float
    RHY2: float
    RVY1: float
    RVY2: float
    RVY3: float
    RVY4: float
    RVY5: float
    RVY6: float
    # Overturning and rolling moments.
    QSX1: float
    QSX2: float
    QSX3: float
    QSY1: float
    QSY2: float
    QSY3: float
    QSY4: float
    # Aligning moment.
    QBZ1: float
    QBZ2: float
    QBZ3: float
    QBZ4: float
    QBZ5: float
    QBZ9: float
    QBZ10: float
    QCZ1: float
    QDZ1: float
    QDZ2: float
    QDZ3: float
    QDZ4: float
    QDZ6: float
    QDZ7: float
    QDZ8: float
    QDZ9: float
    QEZ1: float
    QEZ2: float
    QEZ3: float
    QEZ4: float
    QEZ5: float
    QHZ1: float
    QHZ2: float
    QHZ3: float
    QHZ4: float
    SSZ1: float
    SSZ2: float
    SSZ3: float
    SSZ4: float
    # Relaxation lengths, which become the carcass's stiffness.
    PTX1: float
    PTY1: float
    PTY2: float
    LSGKP: float
    LSGAL: float
    # PAC2002's effects of pressure, which become scaling factors.
    PPX1: float
    PPX2: float
    PPX3: float
    PPX4: float
    PPY1: float
    PPY2: float
    PPY3: float
    PPY4: float
    QPZ1: float
    QSY8: float
    QPFZ1: float


NAMES = tuple(Coefficients.__annotations__)
SCALING_FACTORS = tuple(name for name in NAMES if name.startswith("L") and name != "LONGVL")
