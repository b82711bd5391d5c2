"""The chart protocol, its data types and the palette.

A chart holds no matplotlib object, so it can be hashed, cached and pickled without importing
matplotlib. `figures.canvas` renders it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

lazy from matplotlib.figure import Figure

type LineStyle = Mapping[str, Any]  # keyword arguments of matplotlib's Line2D

# In HTML, each color becomes the CSS variable of the same name, for dark mode.
INK, GREY, RULE, WASH, PAPER, RED = "#1a1a1a", "#666666", "#b8b8b8", "#e4e4e4", "#ffffff", "#b3201b"
PALETTE = frozendict(ink=INK, grey=GREY, rule=RULE, wash=WASH, paper=PAPER, red=RED)

# Hues that stay distinct under color-vision deficiency. Dash patterns and widths differ as well,
# so that lines are distinguishable in grayscale. Red is reserved for the operating point.
LINE_STYLES: tuple[LineStyle, ...] = (
    frozendict(color=INK, linestyle="-"),
    frozendict(color="#0072b2", linestyle=(0, (5, 1.5))),
    frozendict(color="#c77700", linestyle=(0, (1, 1)), linewidth=1.8),
    frozendict(color="#008a63", linestyle=(0, (7, 1.5, 1, 1.5))),
    frozendict(color="#7cc4ee", linestyle="-", linewidth=2.2, zorder=1.9),
    frozendict(color="#aa4499", linestyle=(0, (2.2, 2.2))),
)
# For exercises: worksheets are photocopied, and a printed form is recognized by its chart's image.
MONOCHROME_LINE_STYLES: tuple[LineStyle, ...] = (
    frozendict(color=INK, linestyle="-"),
    frozendict(color=GREY, linestyle=(0, (5, 1.5))),
    frozendict(color=INK, linestyle=(0, (1, 1.2))),
    frozendict(color=GREY, linestyle=(0, (6, 1.5, 1, 1.5))),
    frozendict(color=RULE, linestyle="-"),
    frozendict(color=INK, linestyle=(0, (3, 3))),
)
LINE_MARKERS = "Xos^vP"  # of the operating point of each line


class Chart(Protocol):
    @property
    def size(self) -> tuple[float, float]:
        """The printed width and height, in inches."""

    @property
    def alt(self) -> str:
        """The alternative text."""

    def draw(self, figure: Figure) -> None:
        """Draw the chart on the empty `figure`."""


@dataclass(frozen=True)
class Line:
    """A data series. An empty `label` omits it from the legend."""

    label: str
    x: tuple[float, ...]
    y: tuple[float, ...]


@dataclass(frozen=True)
class Point:
    """A marker with an optional label. `chosen` highlights it as the operating point."""

    label: str
    x: float
    y: float
    chosen: bool = False
    line_index: int | None = None  # of the chart's line whose color and marker it takes
