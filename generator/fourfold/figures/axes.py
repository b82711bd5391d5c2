"""Axes, ticks, lines and legends that all charts share."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal

lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure
lazy from matplotlib.lines import Line2D
lazy from matplotlib.ticker import MaxNLocator

from fourfold.figures.chart import GREY, LINE_STYLES, RULE, Line, LineStyle
from fourfold.formatting import format_number, format_significant, sanitize_line

type LegendEntry = tuple[str, LineStyle]

UNIT_RANGE = (-0.02, 1.02)
LEGEND_ROW_HEIGHT = 0.165  # inches
CHARACTER_WIDTH = 4.3  # points, on average, at the default font size


def create_axes(
    figure: Figure, x_label: str, y_label: str, left_margin: float = 0.5, legend_rows: int = 0
) -> Axes:
    """Add labelled axes to `figure`, with space for `legend_rows` below them.

    Margins are fixed, in inches, because automatic layout would triple the rendering time.
    """
    width, height = figure.get_size_inches()
    left, bottom, right, top = left_margin, 0.42 + legend_rows * LEGEND_ROW_HEIGHT, 0.12, 0.1
    axes = figure.add_axes(
        (left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height)
    )
    plot_width, plot_height = width - left - right, height - bottom - top
    axes.set_xlabel(x_label)
    axes.set_ylabel(y_label)
    axes.xaxis.set_label_coords(0.5, -0.25 / plot_height)
    axes.yaxis.set_label_coords(-(left - 0.15) / plot_width, 0.5)
    axes.set_title("", y=1)  # with a fixed y, matplotlib does not measure every label
    return axes


def set_axis_ranges(
    axes: Axes,
    x_range: tuple[float, float],
    y_range: tuple[float, float],
    format_y_tick: Callable[[float], str] | None = None,
    integer_y: bool = False,
) -> None:
    """Set both axis limits, with round ticks that use no offset or scale factor."""
    axes.set(xlim=x_range, ylim=y_range)
    for axis, (low, high), format_tick, integer in (
        (axes.xaxis, x_range, None, False),
        (axes.yaxis, y_range, format_y_tick, integer_y),
    ):
        candidates = MaxNLocator(6, steps=[1, 2, 5, 10], integer=integer).tick_values(low, high)
        ticks = [float(format_significant(tick, 12)) for tick in candidates if low <= tick <= high]
        labels = [format_tick(tick) if format_tick else format_number(tick, 9) for tick in ticks]
        axis.set_ticks(ticks, labels)


def set_log_scale(axes: Axes, name: Literal["x", "y"], limits: tuple[float, float]) -> None:
    """Make the axis `name` logarithmic between `limits`, with plain numbers for ticks."""
    axes.set(**{f"{name}scale": "log", f"{name}lim": limits})
    low, high = limits
    exponents = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    steps = (1, 3) if high / low < 300 else (1,)
    ticks = [float(f"{step}e{exponent}") for exponent in exponents for step in steps]
    ticks = [tick for tick in ticks if low <= tick <= min(high, 1)]
    ticks = ticks[::-2][::-1] if len(ticks) > 5 else ticks
    axis = axes.xaxis if name == "x" else axes.yaxis
    axis.set_ticks(ticks, [format_number(tick, 9) for tick in ticks])
    axis.set_ticks([], minor=True)


def create_unit_axes(figure: Figure, x_label: str, y_label: str, legend_rows: int = 0) -> Axes:
    """Add axes to `figure` that run from 0 to 1 in both directions."""
    axes = create_axes(figure, x_label, y_label, legend_rows=legend_rows)
    set_axis_ranges(axes, UNIT_RANGE, UNIT_RANGE)
    return axes


def truncate_label(label: str, max_length: int) -> str:
    """Return `label` on one line, with its middle elided if it exceeds `max_length`."""
    label = sanitize_line(label)
    if len(label) <= max_length:
        return label
    return f"{label[: max_length // 2]}…{label[-((max_length - 1) // 2) :]}"


def draw_lines(
    axes: Axes,
    lines: Sequence[Line],
    palette: Sequence[LineStyle] = LINE_STYLES,
    **plot_options: Any,
) -> list[LegendEntry]:
    """Draw `lines` in distinct styles, and return legend entries for the labelled ones."""
    styles = [palette[index % len(palette)] for index in range(len(lines))]
    for line, style in zip(lines, styles, strict=True):
        axes.plot(line.x, line.y, **{**style, **plot_options})
    return [(line.label, style) for line, style in zip(lines, styles, strict=True) if line.label]


def draw_background_lines(axes: Axes, lines: Sequence[Line], **plot_options: Any) -> None:
    """Draw `lines` thin and pale, behind any others."""
    for line in lines:
        axes.plot(line.x, line.y, color=RULE, linewidth=0.4, zorder=1, **plot_options)


def draw_reference_line(
    axes: Axes, x: Sequence[float], y: Sequence[float], **overrides: Any
) -> LineStyle:
    """Draw a thin dashed line, and return its style for the legend."""
    style = {"color": GREY, "linestyle": (0, (4, 3)), "linewidth": 0.7, **overrides}
    axes.plot(x, y, **style)
    return style


def draw_legend(
    figure: Figure,
    entries: Sequence[LegendEntry],
    left_margin: float = 0.5,
    horizontal: bool = False,
) -> None:
    """Draw `entries` below the axes: one per row, or all in one row if `horizontal`."""
    inches = figure.dpi_scale_trans
    entry_width = (figure.get_size_inches()[0] - left_margin) / (len(entries) if horizontal else 1)
    # Horizontal entries leave space for the larger font that narrow screens use.
    max_length = int((entry_width - 0.4) * 72 / CHARACTER_WIDTH * (0.85 if horizontal else 1.05))
    for index, (label, style) in enumerate(entries):
        x = left_margin + index * entry_width * horizontal
        y = (0.45 if horizontal else len(entries) - index - 0.55) * LEGEND_ROW_HEIGHT
        figure.add_artist(Line2D((x, x + 0.28), (y, y), transform=inches, **style))
        text = truncate_label(label, max_length)
        figure.text(x + 0.36, y, text, transform=inches, va="center_baseline")
