"""The reliability diagram and the decision curve."""

import math
from dataclasses import dataclass

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from fourfold.figures.axes import (
    LEGEND_ROW_HEIGHT,
    create_axes,
    draw_legend,
    draw_lines,
    draw_reference_line,
    set_axis_ranges,
    set_log_scale,
)
from fourfold.figures.chart import GREY, INK, RULE, WASH, Line, LineStyle
from fourfold.formatting import format_exact, format_number
from fourfold.metrics.calibration_curve import CalibrationCurve

_STRIP_SHARE = 0.16  # of the axes' height, for the distribution of the scores
_LEFT_MARGIN = 0.62  # inches


@dataclass(frozen=True)
class ReliabilityChart:
    """The observed rate against the predicted probability, over the scores' distribution."""

    curve: CalibrationCurve
    top_label: bool
    size: tuple[float, float] = (3.2, 3.1 + 3 * LEGEND_ROW_HEIGHT)

    @property
    def alt(self) -> str:
        bin_texts = "; ".join(
            f"{format_number(bin_.stated, 2)} stated, {format_number(bin_.observed, 2)} observed"
            for bin_ in self.curve.bins
        )
        return f"Observed rate against stated probability, with intervals: {bin_texts}."

    def _get_ranges(self) -> tuple[tuple[float, float], tuple[float, float]]:
        """Return the range of the scores, and one that also holds the observed rates."""
        curve, edges = self.curve, self.curve.distribution.edges
        rates = [rate for bin_ in curve.bins for rate in (bin_.observed, bin_.high)]
        rates += [edges[0], edges[-1], *curve.observed]
        if curve.is_logarithmic:
            rates = [max(rate, edges[0] / 10) for rate in rates]
            return (edges[0] / 1.1, edges[-1] * 1.1), (min(rates) / 1.3, max(rates) * 1.3)
        rates += [bin_.low for bin_ in curve.bins]
        x_margin, y_margin = (edges[-1] - edges[0]) / 50, (max(rates) - min(rates)) / 50
        x_range = edges[0] - x_margin, edges[-1] + x_margin
        return x_range, (min(rates) - y_margin, max(rates) + y_margin)

    def draw(self, figure: Figure) -> None:
        curve, (x_range, y_range) = self.curve, self._get_ranges()
        x_label, y_label, *names = (
            ("Confidence in the predicted class", "Share that were right", "Right", "Wrong")
            if self.top_label
            else ("Predicted probability", "Share actually positive", "Pos.", "Neg.")
        )
        scale = " (log scale)" if curve.is_logarithmic else ""
        axes = create_axes(figure, x_label + scale, y_label + scale, _LEFT_MARGIN, legend_rows=3)
        left, bottom, width, height = axes.get_position().bounds
        strip = figure.add_axes((left, bottom, width, height * _STRIP_SHARE))
        offset = height * (_STRIP_SHARE + 0.02)
        axes.set_position((left, bottom + offset, width, height - offset))
        axes.xaxis.set_label_coords(0.5, bottom - 0.25 / self.size[1], figure.transFigure)
        for target in (axes, strip):
            set_axis_ranges(target, x_range, y_range)
            if curve.is_logarithmic:
                set_log_scale(target, "x", x_range)
        if curve.is_logarithmic:
            set_log_scale(axes, "y", y_range)
        axes.set_xticks([])
        self._draw_distribution(strip, names)

        band = np.clip([*curve.low, *curve.high[::-1]], *y_range)
        axes.fill([*curve.stated, *curve.stated[::-1]], band, color=WASH, linewidth=0)
        entries = [("Perfect calibration", draw_reference_line(axes, x_range, x_range))]
        if curve.stated:
            entries += draw_lines(
                axes, [Line("Smooth fit, with its band", curve.stated, curve.observed)]
            )
        # On a log scale, a rate of 0 is drawn at the foot of the axis.
        stated = np.clip([bin_.stated for bin_ in curve.bins], *x_range)
        observed = np.clip([bin_.observed for bin_ in curve.bins], *y_range)
        ends = np.clip([(bin_.low, bin_.high, np.nan) for bin_ in curve.bins], *y_range).ravel()
        axes.plot(np.repeat(stated, 3), ends, color=GREY, linewidth=0.9)
        style: LineStyle = {"color": INK, "marker": "o", "markersize": 3.2, "linestyle": "none"}
        axes.plot(stated, observed, clip_on=False, **style)
        draw_legend(figure, [*entries, ("Bins, with intervals", style)], _LEFT_MARGIN)

    def _draw_distribution(self, strip: Axes, names: list[str]) -> None:
        """Draw the two outcomes' histograms back to back, each scaled to its own peak."""
        distribution = self.curve.distribution
        x = np.repeat(distribution.edges, 2)
        for shares, sign, color in (
            (distribution.positives, 1, GREY),
            (distribution.negatives, -1, RULE),
        ):
            heights = np.pad(np.repeat(shares, 2), 1) / (max(shares) or 1)
            strip.fill(x, sign * heights, color=color, linewidth=0)
        strip.set_ylim(-1.1, 1.1)
        strip.set_yticks([0.55, -0.55], names)
        strip.tick_params(axis="y", length=0)


@dataclass(frozen=True)
class DecisionChart:
    """Net benefit against threshold probability, with both trivial policies for reference."""

    curves: tuple[Line, ...]
    treat_all: Line
    prevalence: float
    x_range: tuple[float, float]  # logarithmic if it starts above 0

    @property
    def size(self) -> tuple[float, float]:
        return 3.2, 3.1 + LEGEND_ROW_HEIGHT * (2 + len(self.curves))

    @property
    def alt(self) -> str:
        curve = self.curves[0]
        points = [(x, y) for x, y in zip(curve.x, curve.y, strict=True) if x <= self.x_range[1]]
        samples = ", ".join(
            f"{format_number(y, 3)} at {format_exact(x)}"
            for x, y in points[:: math.ceil(len(points) / 4)]
        )
        return (
            "Net benefit against threshold probability, beside flagging everyone and no one."
            f" {curve.label}: {samples}."
        )

    def draw(self, figure: Figure) -> None:
        (low, high), is_logarithmic = self.x_range, self.x_range[0] > 0
        # Small benefits are shown per 1,000 cases or more, so that tick labels stay short.
        unit = 10 ** math.ceil(-math.log10(self.prevalence)) if self.prevalence < 0.01 else 1
        axes = create_axes(
            figure,
            "Threshold probability" + " (log scale)" * is_logarithmic,
            "Net benefit" if unit == 1 else f"Net benefit per {unit:,}",
            left_margin=_LEFT_MARGIN,
            legend_rows=2 + len(self.curves),
        )
        set_axis_ranges(
            axes,
            x_range=(low - high / 50, high * 1.02),
            y_range=(-0.2 * self.prevalence, 1.08 * self.prevalence),
            format_y_tick=lambda benefit: format_number(round(benefit * unit, 9), 9),
        )
        if is_logarithmic:
            set_log_scale(axes, "x", self.x_range)
        all_style = draw_reference_line(axes, self.treat_all.x, self.treat_all.y)
        none_style = draw_reference_line(axes, self.x_range, (0, 0), linestyle="-", linewidth=0.5)
        entries = draw_lines(axes, self.curves)
        draw_legend(
            figure,
            [*entries, ("Flagging everyone", all_style), ("Flagging no one", none_style)],
            left_margin=_LEFT_MARGIN,
        )
