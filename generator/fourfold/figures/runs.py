"""The chart of one metric's value in each fold or repeat."""

from dataclasses import dataclass

import numpy as np
lazy from matplotlib.figure import Figure

from fourfold.figures.axes import create_axes, set_axis_ranges, truncate_label
from fourfold.figures.chart import GREY, INK
from fourfold.formatting import format_decimal

_MAX_NAME_LENGTH = 14
_MIN_MARGIN = 0.004  # on the value axis, so that equal values still get distinct tick labels


@dataclass(frozen=True)
class Strip:
    """One model's value in each run, and their mean."""

    name: str
    values: tuple[float, ...]
    mean: float


@dataclass(frozen=True)
class RunsChart:
    """A strip plot with a row for each model."""

    metric_name: str
    run_noun: str  # fold or repeat
    strips: tuple[Strip, ...]

    @property
    def size(self) -> tuple[float, float]:
        return 3.1, 0.7 + 0.36 * len(self.strips)

    @property
    def alt(self) -> str:
        ranges = "; ".join(
            f"{strip.name}, from {format_decimal(min(strip.values))} to"
            f" {format_decimal(max(strip.values))} with a mean of {format_decimal(strip.mean)}"
            for strip in self.strips
        )
        return f"{self.metric_name} in each {self.run_noun}: {ranges}."

    def draw(self, figure: Figure) -> None:
        names = [truncate_label(strip.name, _MAX_NAME_LENGTH) for strip in self.strips]
        names = names if len(names) > 1 else [""]
        left_margin = 0.2 + 0.066 * max(map(len, names))
        axes = create_axes(figure, self.metric_name, "", left_margin=left_margin)
        values = np.concatenate([strip.values for strip in self.strips])
        margin = max(_MIN_MARGIN, 0.08 * float(np.ptp(values)))
        x_range = float(values.min()) - margin, float(values.max()) + margin
        set_axis_ranges(axes, x_range, y_range=(-0.55, len(names) - 0.45))
        y_positions = range(len(names) - 1, -1, -1)
        axes.set_yticks(y_positions, names)
        axes.tick_params(axis="y", length=0)
        for y, strip in zip(y_positions, self.strips, strict=True):
            # Runs are offset in order from top to bottom, so that tied values stay visible.
            offsets = np.linspace(0.28, -0.28, len(strip.values) + 2)[1:-1]
            axes.plot(strip.values, y + offsets, "o", color=GREY, markersize=2.5, markeredgewidth=0)
            axes.plot((strip.mean,) * 2, (y - 0.38, y + 0.38), color=INK, linewidth=1.4)
