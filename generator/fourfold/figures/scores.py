"""The precision-recall curve, the score histogram and the cost curve."""

from dataclasses import dataclass

import numpy as np
lazy from matplotlib.figure import Figure

from fourfold.figures.axes import (
    LEGEND_ROW_HEIGHT,
    LegendEntry,
    create_axes,
    create_unit_axes,
    draw_background_lines,
    draw_legend,
    draw_lines,
    draw_reference_line,
    set_axis_ranges,
)
from fourfold.figures.chart import GREY, INK, RED, WASH, Line, Point
from fourfold.figures.points import add_legend_markers, draw_points
from fourfold.formatting import format_decimal, format_list, format_number, format_percent


@dataclass(frozen=True)
class PrecisionRecallChart:
    """Precision-recall curves and operating points, with the prevalence for reference."""

    curves: tuple[Line, ...]
    points: tuple[Point, ...] = ()
    prevalence: float | None = None  # None if the curves do not share one
    background: tuple[Line, ...] = ()  # further curves, drawn pale and unnamed

    @property
    def size(self) -> tuple[float, float]:
        return 3.2, 3.1 + LEGEND_ROW_HEIGHT * self._legend_rows

    @property
    def _legend_rows(self) -> int:
        return (self.prevalence is not None) + sum(bool(curve.label) for curve in self.curves)

    @property
    def alt(self) -> str:
        points = (
            f" {point.label or 'A point'} is at recall {format_decimal(point.x)} and precision"
            f" {format_decimal(point.y)}."
            for point in self.points
        )
        text = "Precision against recall"
        if self.prevalence is not None:
            text += f", with a line at the prevalence of {format_percent(self.prevalence)}"
        if names := format_list([curve.label for curve in self.curves if curve.label]):
            text += f". Curves: {names}"
        return f"{text}.{''.join(points)}"

    def draw(self, figure: Figure) -> None:
        axes = create_unit_axes(figure, "Recall", "Precision", self._legend_rows)
        draw_background_lines(axes, self.background, drawstyle="steps-pre")
        entries = draw_lines(axes, self.curves, drawstyle="steps-pre")
        entries = add_legend_markers(entries, self.points)
        if self.prevalence is not None:
            style = draw_reference_line(axes, (0, 1), (self.prevalence,) * 2)
            entries.append((f"Chance: the prevalence, {format_percent(self.prevalence)}", style))
        draw_points(axes, self.points)
        draw_legend(figure, entries)


@dataclass(frozen=True)
class DistributionChart:
    """A histogram of scores for each actual class, with the threshold marked."""

    edges: tuple[float, ...]
    positives: tuple[float, ...]
    negatives: tuple[float, ...]
    names: tuple[str, str]  # positive, negative
    threshold: float | None
    size: tuple[float, float] = (6.4, 1.95)

    @property
    def alt(self) -> str:
        mode_indexes = [int(np.argmax(shares)) for shares in (self.positives, self.negatives)]
        mode_texts = [
            f"those of {name} are commonest from {format_number(self.edges[index], 3)} to"
            f" {format_number(self.edges[index + 1], 3)}"
            for name, index in zip(self.names, mode_indexes, strict=True)
        ]
        return f"Histogram of scores by actual class: {'; '.join(mode_texts)}."

    def draw(self, figure: Figure) -> None:
        axes = create_axes(figure, "Score", "Share of the class", left_margin=0.58, legend_rows=1)
        y_max = max(*self.positives, *self.negatives) * 1.05
        set_axis_ranges(
            axes,
            x_range=(self.edges[0], self.edges[-1]),
            y_range=(0, y_max),
            format_y_tick=lambda share: format_percent(share, 0),
        )
        x = np.repeat(self.edges, 2)
        negatives, positives = (
            np.pad(np.repeat(shares, 2), 1) for shares in (self.negatives, self.positives)
        )
        axes.fill(x, negatives, facecolor=WASH, edgecolor=GREY, linewidth=0.5)
        axes.plot(x, positives, color=INK)
        entries: list[LegendEntry] = [
            (f"Actually {self.names[0]}", {"color": INK}),
            (
                f"Actually {self.names[1]}",
                {"color": WASH, "linewidth": 7, "solid_capstyle": "butt"},
            ),
        ]
        if self.threshold is not None and self.edges[0] <= self.threshold <= self.edges[-1]:
            entries.append(
                (
                    "Threshold",
                    draw_reference_line(
                        axes, (self.threshold,) * 2, (0, y_max), color=RED, linewidth=1.1
                    ),
                )
            )
        draw_legend(figure, entries, left_margin=0.58, horizontal=True)


@dataclass(frozen=True)
class CostChart:
    """Cost per case against threshold, with both trivial policies for reference."""

    curve: Line  # cost per case at each threshold
    points: tuple[Point, ...]
    flag_all_cost: float
    flag_none_cost: float
    size: tuple[float, float] = (6.4, 2.3)

    @property
    def alt(self) -> str:
        return (
            f"Cost per case against threshold. Its lowest is {format_number(min(self.curve.y), 3)};"
            f" flagging everyone costs {format_number(self.flag_all_cost, 3)} and flagging no one"
            f" {format_number(self.flag_none_cost, 3)}."
        )

    def draw(self, figure: Figure) -> None:
        axes = create_axes(figure, "Threshold", "Cost per case", left_margin=0.66, legend_rows=1)
        low, high = min(self.curve.x), max(self.curve.x)
        margin = (high - low) / 50 or 0.5
        y_max = max(*self.curve.y, self.flag_all_cost, self.flag_none_cost) * 1.06 or 1
        set_axis_ranges(axes, x_range=(low - margin, high + margin), y_range=(0, y_max))
        all_style = draw_reference_line(axes, (low, high), (self.flag_all_cost,) * 2)
        none_style = draw_reference_line(
            axes, (low, high), (self.flag_none_cost,) * 2, linestyle=(0, (1, 2)), linewidth=1
        )
        draw_lines(axes, [self.curve], drawstyle="steps-pre")
        draw_points(axes, self.points)
        draw_legend(
            figure,
            [("Flagging everyone", all_style), ("Flagging no one", none_style)],
            left_margin=0.66,
            horizontal=True,
        )
