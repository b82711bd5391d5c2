"""The ROC chart."""

from dataclasses import dataclass

import numpy as np
lazy from matplotlib.figure import Figure

from fourfold.figures.axes import (
    LEGEND_ROW_HEIGHT,
    create_unit_axes,
    draw_background_lines,
    draw_legend,
    draw_lines,
    draw_reference_line,
)
from fourfold.figures.chart import LINE_STYLES, MONOCHROME_LINE_STYLES, RED, WASH, Line, Point
from fourfold.figures.points import add_legend_markers, draw_points
from fourfold.formatting import (
    ENGLISH,
    NumberFormat,
    format_decimal,
    format_number,
)
from fourfold.translation import gettext, join_items


@dataclass(frozen=True)
class RocChart:
    """ROC curves and operating points. With neither, it is a blank grid to draw on."""

    curves: tuple[Line, ...] = ()
    points: tuple[Point, ...] = ()
    iso_cost_slope: float | None = None  # of an iso-cost line through the chosen point
    number_format: NumberFormat = ENGLISH
    background: tuple[Line, ...] = ()  # further curves, drawn pale and unnamed
    is_monochrome: bool = False

    @property
    def size(self) -> tuple[float, float]:
        return 3.2, 3.1 + LEGEND_ROW_HEIGHT * self._legend_rows

    @property
    def alt(self) -> str:
        parts = [
            gettext("ROC space: recall against false positive rate, with the chance diagonal.")
        ]
        if self.curves:
            names = join_items([curve.label for curve in self.curves if curve.label])
            parts.append(
                gettext("Curves: {names}.", names=names)
                if names
                else gettext("One curve is drawn.")
            )
        parts += map(self._describe_point, self.points)
        if self._iso_cost_point:
            parts.append(gettext("A line of equal cost runs through the chosen point."))
        return " ".join(parts)

    def _describe_point(self, point: Point) -> str:
        label = point.label or gettext("A point")
        x, y = (self.number_format.localize(format_decimal(rate)) for rate in (point.x, point.y))
        if point.chosen:
            return gettext(
                "{label}, the chosen point, is at false positive rate {x} and recall {y}.",
                label=label,
                x=x,
                y=y,
            )
        return gettext(
            "{label} is at false positive rate {x} and recall {y}.", label=label, x=x, y=y
        )

    @property
    def _iso_cost_point(self) -> Point | None:
        """The point that the iso-cost line passes through, or None if there is no such line."""
        return next((point for point in self.points if point.chosen and self.iso_cost_slope), None)

    @property
    def _legend_rows(self) -> int:
        return 1 + sum(bool(curve.label) for curve in self.curves) + bool(self._iso_cost_point)

    def draw(self, figure: Figure) -> None:
        axes = create_unit_axes(
            figure,
            gettext("False positive rate"),
            gettext("Recall (true positive rate)"),
            self._legend_rows,
        )
        if self.number_format != ENGLISH:
            for axis in (axes.xaxis, axes.yaxis):
                labels = [
                    self.number_format.localize(text.get_text()) for text in axis.get_ticklabels()
                ]
                axis.set_ticks(axis.get_ticklocs(), labels)
        if not self.curves and not self.points:
            axes.set_xticks(np.arange(0.1, 1, 0.2), minor=True)
            axes.set_yticks(np.arange(0.1, 1, 0.2), minor=True)
            axes.grid(color=WASH, linewidth=0.6, which="both")
        chance_style = draw_reference_line(axes, (0, 1), (0, 1))
        draw_background_lines(axes, self.background)
        palette = MONOCHROME_LINE_STYLES if self.is_monochrome else LINE_STYLES
        entries = add_legend_markers(draw_lines(axes, self.curves, palette), self.points)
        entries.append((gettext("Chance"), chance_style))
        if (point := self._iso_cost_point) and (slope := self.iso_cost_slope):
            x = np.clip(point.x + (np.array([0, 1]) - point.y) / slope, 0, 1)
            y = point.y + slope * (x - point.x)
            style = draw_reference_line(
                axes, list(x), list(y), color=RED, linestyle=(0, (1, 1.6)), linewidth=1
            )
            slope_text = self.number_format.localize(format_number(slope, 3))
            entries.append((gettext("Equal cost (slope {slope})", slope=slope_text), style))
        draw_points(axes, self.points)
        draw_legend(figure, entries)
