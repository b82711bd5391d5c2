"""The cumulative gain chart and the lift chart."""

from dataclasses import dataclass

lazy from matplotlib.figure import Figure

from fourfold.figures.axes import (
    LEGEND_ROW_HEIGHT,
    UNIT_RANGE,
    create_axes,
    create_unit_axes,
    draw_legend,
    draw_lines,
    draw_reference_line,
    set_axis_ranges,
)
from fourfold.figures.chart import Line, Point
from fourfold.figures.points import draw_points
from fourfold.formatting import format_decimal, format_percent

_X_LABEL = "Share of cases flagged"
_HEIGHT = 2.6  # inches, without the legend


def _count_legend_rows(curves: tuple[Line, ...]) -> int:
    return 1 + sum(bool(curve.label) for curve in curves)


@dataclass(frozen=True)
class GainChart:
    """Recall against the selection rate, with the operating point."""

    curves: tuple[Line, ...]
    point: Point

    @property
    def size(self) -> tuple[float, float]:
        return 3.2, _HEIGHT + LEGEND_ROW_HEIGHT * _count_legend_rows(self.curves)

    @property
    def alt(self) -> str:
        return (
            "Share of positives caught against the share of cases flagged. The operating point"
            f" flags {format_percent(self.point.x)} and catches {format_percent(self.point.y)}."
        )

    def draw(self, figure: Figure) -> None:
        legend_rows = _count_legend_rows(self.curves)
        axes = create_unit_axes(figure, _X_LABEL, "Gain: share of positives caught", legend_rows)
        chance_style = draw_reference_line(axes, (0, 1), (0, 1))
        entries = draw_lines(axes, self.curves)
        draw_points(axes, [self.point])
        draw_legend(figure, [*entries, ("Chance", chance_style)])


@dataclass(frozen=True)
class LiftChart:
    """Cumulative lift at each decile."""

    curves: tuple[Line, ...]

    @property
    def size(self) -> tuple[float, float]:
        return 3.2, _HEIGHT + LEGEND_ROW_HEIGHT * _count_legend_rows(self.curves)

    @property
    def alt(self) -> str:
        curve = self.curves[0]
        return (
            f"Cumulative lift against the share of cases flagged: {format_decimal(curve.y[0], 1)}"
            f" in the top {format_percent(curve.x[0], 0)}, and 1 when all are flagged."
        )

    def draw(self, figure: Figure) -> None:
        legend_rows = _count_legend_rows(self.curves)
        axes = create_axes(figure, _X_LABEL, "Cumulative lift", legend_rows=legend_rows)
        set_axis_ranges(axes, UNIT_RANGE, (0, 1.08 * max(max(curve.y) for curve in self.curves)))
        chance_style = draw_reference_line(axes, (0, 1), (1, 1))
        entries = draw_lines(axes, self.curves, marker="o", markersize=2.5)
        draw_legend(figure, [*entries, ("Chance", chance_style)])
