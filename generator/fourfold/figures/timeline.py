"""Metrics by period: a stack of panels with one time axis."""

import math
from dataclasses import dataclass

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure
lazy from matplotlib.ticker import MaxNLocator

from fourfold.figures.axes import draw_reference_line
from fourfold.figures.chart import GREY, INK, PAPER
from fourfold.formatting import format_number, format_rate
from fourfold.metrics.intervals import Estimate

# In inches.
_WIDTH, _PANEL_HEIGHT, _TITLE_HEIGHT = 6.4, 0.66, 0.27
_LEFT_MARGIN, _RIGHT_MARGIN, _BOTTOM_MARGIN = 0.5, 0.36, 0.25
_MAX_TICKS = 7
_MIN_RANGE_WITHOUT_INTERVALS = 0.1  # so that noise in PSI does not fill its panel


@dataclass(frozen=True)
class TimelinePanel:
    """One metric, with an estimate for each period and the value for all of them."""

    title: str
    estimates: tuple[Estimate, ...]
    overall: float | None
    is_incomparable: tuple[bool, ...] = ()  # by period; such a value is drawn as a cross


@dataclass(frozen=True)
class TimelineChart:
    """`panels` over `periods`, which are at `positions`. A small period has a hollow marker."""

    periods: tuple[str, ...]
    positions: tuple[int, ...]
    is_small: tuple[bool, ...]
    panels: tuple[TimelinePanel, ...]

    @property
    def size(self) -> tuple[float, float]:
        return _WIDTH, _BOTTOM_MARGIN + len(self.panels) * (_PANEL_HEIGHT + _TITLE_HEIGHT)

    @property
    def alt(self) -> str:
        changes = "".join(
            f" {panel.title} goes from {format_rate(values[0])} to {format_rate(values[-1])}."
            for panel in self.panels
            if (values := [e.value for e in panel.estimates if e.value is not None])
        )
        return f"Results from {self.periods[0]} to {self.periods[-1]}, with intervals.{changes}"

    def draw(self, figure: Figure) -> None:
        width, height = self.size
        ticks = self._select_ticks()
        for row, panel in enumerate(reversed(self.panels)):
            bottom = _BOTTOM_MARGIN + row * (_PANEL_HEIGHT + _TITLE_HEIGHT)
            plot_width = width - _LEFT_MARGIN - _RIGHT_MARGIN
            axes = figure.add_axes(
                (_LEFT_MARGIN / width, bottom / height, plot_width / width, _PANEL_HEIGHT / height)
            )
            axes.set_title(panel.title, loc="left", y=1, pad=3, fontsize=8.5)
            axes.set_xticks(list(ticks), [name if row == 0 else "" for name in ticks.values()])
            self._draw_panel(axes, panel)

    def _select_ticks(self) -> dict[int, str]:
        """Return the periods to label, by position, far enough apart not to overlap."""
        spacing = math.ceil((self.positions[-1] - self.positions[0] + 1) / _MAX_TICKS)
        ticks: dict[int, str] = {}
        for position, period in zip(self.positions, self.periods, strict=True):
            if not ticks or position - max(ticks) >= spacing:
                ticks[position] = period
        return ticks

    def _draw_panel(self, axes: Axes, panel: TimelinePanel) -> None:
        x, is_small = np.array(self.positions), np.array(self.is_small)
        values, lows, highs = np.array([(e.value, e.low, e.high) for e in panel.estimates], float).T
        drawn = np.concatenate([values, lows, highs])
        if np.isnan(lows).all():
            drawn = np.append(drawn, [0, _MIN_RANGE_WITHOUT_INTERVALS])
        low, high = float(np.nanmin(drawn)), float(np.nanmax(drawn))
        margin = 0.08 * (high - low)
        x_range = x[0] - 0.5, x[-1] + 0.5
        axes.set(xlim=x_range, ylim=(low - margin, high + margin))
        ticks = MaxNLocator(3, steps=[1, 2, 5, 10]).tick_values(low, high)
        ticks = [
            float(tick) for tick in np.round(ticks, 12) if low - margin <= tick <= high + margin
        ]
        axes.set_yticks(ticks, [format_number(tick, 6) for tick in ticks])
        if panel.overall is not None:
            draw_reference_line(axes, x_range, (panel.overall,) * 2)
        scale = 1 if len(x) <= 60 else 0.5
        ends = np.column_stack([lows, highs, np.full(len(x), np.nan)]).ravel()
        axes.plot(np.repeat(x, 3), ends, color=GREY, linewidth=0.9 * scale)
        is_crossed = np.array(panel.is_incomparable or [False] * len(x))
        if is_crossed.any():
            axes.plot(x[is_crossed], values[is_crossed], "x", color=INK, markersize=5 * scale)
        for mask, fill in ((~is_small & ~is_crossed, INK), (is_small & ~is_crossed, PAPER)):
            axes.plot(
                x[mask], values[mask], "o", color=INK, markerfacecolor=fill,
                markersize=3.5 * scale, markeredgewidth=0.7 * scale,
            )  # fmt: skip


class HistoryChart(TimelineChart):
    """A timeline whose periods are reports. The class gives the figure a name of its own."""
