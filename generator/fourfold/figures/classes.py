"""Charts of per-class results and of confusion matrices."""

from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from matplotlib.figure import Figure
lazy from matplotlib.patches import PathPatch, Rectangle
lazy from matplotlib.path import Path

from fourfold.figures.axes import (
    UNIT_RANGE,
    create_axes,
    set_axis_ranges,
    truncate_label,
)
from fourfold.figures.chart import GREY, INK, PAPER, WASH
from fourfold.formatting import format_decimal, format_integer, format_percent
from fourfold.metrics.intervals import Estimate

# Bins are narrow near 0, where the off-diagonal shares of a good model are.
_SHADE_BIN_EDGES = (0, 0.02, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9)
_SHADE_OPACITIES = (0.12, 0.22, 0.33, 0.45, 0.58, 0.72, 0.86, 1)
_LABEL_FONT_SIZE, _MAX_LABEL_LENGTH = 6.5, 24


@dataclass(frozen=True)
class HeatMap:
    """A row-normalized confusion matrix, for more classes than a table can hold."""

    names: tuple[str, ...]
    row_shares: tuple[tuple[float, ...], ...]
    size: tuple[float, float] = (6.5, 6.85)

    @property
    def alt(self) -> str:
        return (
            f"Heat map of the {len(self.names)} classes, actual against predicted, shaded by the"
            " share of each row. The tables give its numbers."
        )

    def draw(self, figure: Figure) -> None:
        class_count, (width, height) = len(self.names), self.size
        names = [truncate_label(name, _MAX_LABEL_LENGTH) for name in self.names]
        margin = 0.28 + max(map(len, names)) * _LABEL_FONT_SIZE * 0.5 / 72
        side = width - margin - 0.05
        axes = figure.add_axes(
            (margin / width, (height - margin - side) / height, side / width, side / height)
        )
        axes.set(xlim=(0, class_count), ylim=(class_count, 0), xticks=(), yticks=())
        axes.spines[:].set_visible(True)
        for offset in range(5, class_count, 5):
            axes.plot(
                (0, class_count, np.nan, offset, offset),
                (offset, offset, np.nan, 0, class_count),
                color=WASH,
                linewidth=0.4,
                zorder=0,
            )
        shades = np.searchsorted(_SHADE_BIN_EDGES, self.row_shares)
        for shade, opacity in enumerate(_SHADE_OPACITIES, 1):
            squares = [
                Path(np.add(Path.unit_rectangle().vertices, (x, y)), closed=True)
                for y, x in np.argwhere(shades == shade)
            ]
            if squares:
                axes.add_artist(
                    PathPatch(
                        Path.make_compound_path(*squares), color=INK, alpha=opacity, linewidth=0
                    )
                )
        for index, name in enumerate(names):
            axes.text(
                -0.4, index + 0.5, name, size=_LABEL_FONT_SIZE, ha="right", va="center_baseline"
            )
            axes.text(
                index + 0.5,
                -0.4,
                name,
                size=_LABEL_FONT_SIZE,
                rotation=90,
                rotation_mode="anchor",
                va="center_baseline",
            )
        inches: Any = {"transform": figure.dpi_scale_trans}
        figure.text(margin + side / 2, height - 0.12, "Predicted", ha="center", **inches)
        figure.text(
            0.12,
            height - margin - side / 2,
            "Actual",
            ha="center",
            rotation=90,
            rotation_mode="anchor",
            **inches,
        )
        figure.text(margin, 0.2, "Share of the row, above", size=7.5, **inches)
        for index, (edge, opacity) in enumerate(
            zip(_SHADE_BIN_EDGES, _SHADE_OPACITIES, strict=True)
        ):
            x = margin + 1.2 + index * 0.48
            figure.add_artist(
                Rectangle((x, 0.18), 0.11, 0.11, color=INK, alpha=opacity, linewidth=0, **inches)
            )
            figure.text(x + 0.15, 0.2, format_percent(edge, 0), size=7.5, **inches)


@dataclass(frozen=True)
class SpreadChart:
    """A histogram of one metric over many classes."""

    values: tuple[float, ...]
    median: float
    metric_name: str
    class_plural: str  # classes or labels
    size: tuple[float, float] = (3.0, 2.2)

    @property
    def alt(self) -> str:
        low, high = (format_decimal(select(self.values)) for select in (min, max))
        return (
            f"Histogram of {self.metric_name} over {format_integer(len(self.values))}"
            f" {self.class_plural}: from {low} to {high}, with a median of"
            f" {format_decimal(self.median)}."
        )

    def draw(self, figure: Figure) -> None:
        counts, edges = np.histogram(self.values, np.arange(21) / 20)
        axes = create_axes(figure, self.metric_name, f"Number of {self.class_plural}")
        set_axis_ranges(
            axes, x_range=UNIT_RANGE, y_range=(0, max(4, counts.max() * 1.05)), integer_y=True
        )
        axes.bar(edges[:-1], counts, 0.05, align="edge", color=GREY, edgecolor=PAPER, linewidth=0.5)


@dataclass(frozen=True)
class RecallChart:
    """A forest plot of the recall of each named class."""

    recalls: tuple[tuple[str, Estimate], ...]

    @property
    def size(self) -> tuple[float, float]:
        return 3.0, min(2.9, 0.9 + 0.22 * len(self.recalls))

    @property
    def alt(self) -> str:
        values = "; ".join(
            f"{name}, {format_decimal(recall.value or 0)}" for name, recall in self.recalls
        )
        return f"Recall with its interval: {values}."

    def draw(self, figure: Figure) -> None:
        names = [truncate_label(name, 20) for name, _ in self.recalls]
        axes = create_axes(figure, "Recall", "", left_margin=0.2 + 0.066 * max(map(len, names)))
        set_axis_ranges(axes, x_range=UNIT_RANGE, y_range=(-0.5, len(names) - 0.5))
        y_positions = range(len(names) - 1, -1, -1)
        axes.set_yticks(y_positions, names)
        for y, (_, recall) in zip(y_positions, self.recalls, strict=True):
            if recall.low is not None and recall.high is not None:
                axes.plot((recall.low, recall.high), (y, y), color=GREY, linewidth=0.9)
        values = [recall.value or 0 for _, recall in self.recalls]
        axes.plot(values, y_positions, "s", color=INK, markersize=3.5)


@dataclass(frozen=True)
class MatrixChart:
    """A confusion matrix of counts, for the Python API. Documents use an HTML table."""

    names: tuple[str, ...]
    counts: tuple[tuple[str, ...], ...]  # formatted
    row_shares: tuple[tuple[float, ...], ...]
    title: str = ""

    @property
    def size(self) -> tuple[float, float]:
        side = 2.2 + len(self.names) * 0.075 * (
            2 + max(len(count) for row in self.counts for count in row)
        )
        return side, side

    @property
    def alt(self) -> str:
        return f"Confusion matrix of {len(self.names)} classes, actual against predicted."

    def draw(self, figure: Figure) -> None:
        figure.set_layout_engine("constrained")
        axes, counts = figure.add_subplot(), np.array(self.counts)
        shares = np.array(self.row_shares)
        axes.imshow(shares, cmap="Greys", vmin=0, vmax=1.15)
        names = [truncate_label(name, _MAX_LABEL_LENGTH) for name in self.names]
        axes.set_xticks(range(len(names)), names, rotation=90 if len("".join(names)) > 24 else 0)
        axes.set_yticks(range(len(names)), names)
        axes.set(xlabel="Predicted", ylabel="Actual", title=self.title)
        for (row, column), count in np.ndenumerate(counts):
            color = PAPER if shares[row, column] > 0.6 else INK
            axes.text(column, row, str(count), ha="center", va="center", color=color)
