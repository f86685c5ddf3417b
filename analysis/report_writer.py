"""The one report writer: sections, text, tables, verdicts and plots in a single HTML file.

    report = Report("Suspension rig", "hmmwv, corner 1l")
    report.section("Kinematics")
    report.table(["Travel, m", "Camber, deg"], zip(travel, camber))
    with report.plot("Camber against travel.") as (axes,):
        axes.plot(travel, camber)
    report.verdict("Reaches full bump", True, "0.12 m of 0.10 m")
    report.save(Path("rig.html"), force=False)

Every string is shown as the text that it is, in the page and in its plots.
"""

import math
import warnings
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import BytesIO
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

import jounce
from jounce.core.whole_file import whole_file

DIGITS = 4  # significant, of a number in a table
MISSING = "\N{EN DASH}"
# Okabe and Ito's, which readers with any colour vision tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444")

# Inches. Fixed margins line up the axes of all plots, and draw in half the time of fitted ones.
_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM, _ACROSS = 10.0, 0.8, 0.2, 0.32, 0.48, 0.8
_MANY_DECADES = 1.5  # over these, minor ticks would take most of a plot's time to draw
_STYLE: dict[Any, Any] = {
    "axes.edgecolor": "0.55",
    "axes.formatter.limits": (-5, 7),
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "axes.titley": 1.0,
    "axes.xmargin": 0,
    "font.size": 9,
    "grid.color": "0.9",
    "legend.frameon": False,
    "lines.linewidth": 1.0,
    "svg.fonttype": "none",  # a third of the size of outlines, and any script can be shown
    "svg.hashsalt": "jounce",  # the same input gives the same file
    "text.parse_math": False,
}


class Cell(NamedTuple):
    text: str
    is_number: bool


class Section(NamedTuple):
    heading: str
    blocks: list[dict[str, Any]]


class Report:
    """Blocks appear in the order of the calls, under the latest section."""

    def __init__(self, title: str, subtitle: str = "") -> None:
        self._title, self._subtitle = title, subtitle
        self._sections = [Section("", [])]
        self._verdicts: list[bool] = []

    @property
    def passed(self) -> bool:
        return all(self._verdicts)

    def section(self, heading: str) -> None:
        self._sections.append(Section(heading, []))

    def text(self, paragraph: str) -> None:
        self._add("text", text=paragraph)

    def warning(self, paragraph: str) -> None:
        """Something that the reader must know before trusting the rest."""
        self._add("warning", text=paragraph)

    def highlights(self, figures: Mapping[str, object]) -> None:
        """A row of the few figures that matter most, by their names."""
        self._add("highlights", pairs=_pairs(figures))

    def facts(self, values: Mapping[str, object]) -> None:
        self._add("facts", pairs=_pairs(values))

    def table(
        self, header: Sequence[str], rows: Iterable[Iterable[object]], caption: str = ""
    ) -> None:
        """Numbers are rounded and set to the right. None and NaN show as a dash."""
        cells = [[_cell(value) for value in row] for row in rows]
        numeric = [any(row[place].is_number for row in cells) for place in range(len(header))]
        self._add("table", header=header, rows=cells, numeric=numeric, caption=caption)

    def verdict(self, name: str, passed: bool, detail: str = "") -> None:
        """A check and its outcome. The top of the page counts them."""
        self._verdicts.append(bool(passed))
        self._add("verdict", name=name, passed=passed, detail=detail)

    @contextmanager
    def plot(
        self, caption: str, rows: int = 1, columns: int = 1, height: float = 2.4, **options: Any
    ) -> Iterator[list[Axes]]:
        """Yield axes to draw on, row by row, each `height` inches high. Labelled lines get a key.

        The options are those of `Figure.subplots`, such as `sharex`.
        """
        between = _TOP + (0.1 if options.get("sharex") else _BOTTOM)
        total = _TOP + rows * height + (rows - 1) * between + _BOTTOM
        width = (_WIDTH - _LEFT - _RIGHT - (columns - 1) * _ACROSS) / columns
        with mpl.rc_context(_STYLE):
            figure = Figure(figsize=(_WIDTH, total))
            figure.subplots_adjust(_LEFT / _WIDTH, _BOTTOM / total, 1 - _RIGHT / _WIDTH)
            figure.subplots_adjust(
                top=1 - _TOP / total, wspace=_ACROSS / width, hspace=between / height
            )
            grid = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
            yield grid
            for axes in grid:
                _finish(axes, width)
            self.figure(figure, caption)

    def figure(self, figure: Figure, caption: str) -> None:
        """Add a figure that was laid out elsewhere."""
        image = BytesIO()
        with mpl.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw it
            figure.savefig(image, format="svg", metadata={"Date": None})
        self._add("figure", image=b64encode(image.getvalue()).decode(), caption=caption)

    def html(self) -> str:
        environment = jinja2.Environment(
            autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        template = Path(__file__).with_name("report.html.jinja").read_text("utf-8")
        return environment.from_string(template).render(
            title=self._title,
            subtitle=self._subtitle,
            sections=[section for section in self._sections if section.blocks],
            checks=len(self._verdicts),
            failures=self._verdicts.count(False),
            version=jounce.__version__,
        )

    def save(self, path: Path, force: bool) -> None:
        with whole_file(path, force) as draft:
            draft.write_text(self.html(), "utf-8", errors="replace")

    def _add(self, kind: str, **content: Any) -> None:
        self._sections[-1].blocks.append({"kind": kind, **content})


def rounded(value: float, digits: int = DIGITS) -> str:
    """To significant digits, with an exponent only where it would be long without."""
    if not math.isfinite(value):
        return MISSING
    if value == 0:
        return "0"
    if not 1e-4 <= abs(value) < 1e9:
        return f"{value:.{digits - 1}e}"
    return f"{value:.{max(digits - 1 - math.floor(math.log10(abs(value))), 0)}f}"


def _cell(value: object) -> Cell:
    if isinstance(value, bool):
        return Cell("yes" if value else "no", False)
    if isinstance(value, Integral):
        return Cell(str(value), True)
    if isinstance(value, Real):
        return Cell(rounded(float(value)), True)
    return Cell(MISSING if value is None else str(value), False)


def _pairs(values: Mapping[str, object]) -> list[tuple[str, str]]:
    return [(name, _cell(value).text) for name, value in values.items()]


def _finish(axes: Axes, width: float) -> None:
    """Put the key above the axes if it fits beside the title, where it hides nothing."""
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "log":  # matplotlib's own labels are mathematics, which is off
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter("")
            if np.ptp(np.log10(axis.get_view_interval())) > _MANY_DECADES:
                axis.set_minor_locator(NullLocator())
    labels = axes.get_legend_handles_labels()[1]
    if not labels or axes.get_legend():
        return
    letters = len(axes.get_title("left")) + sum(len(label) + 5 for label in labels)
    if letters > 13 * width:
        axes.legend(loc="best", frameon=True, edgecolor="none", ncols=1 + len(labels) // 6)
        return
    spacing: dict[str, Any] = {"columnspacing": 1.0, "handlelength": 1.2, "handletextpad": 0.4}
    axes.legend(
        loc="lower right", bbox_to_anchor=(1, 1), ncols=len(labels), borderaxespad=0, **spacing
    )
