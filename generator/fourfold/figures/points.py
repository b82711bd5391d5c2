"""Point markers, and collision-free placement of their labels.

Positions are in typographic points, and a box is an array of (left, bottom, right, top).
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
lazy from matplotlib.axes import Axes

from fourfold.arrays import Floats
from fourfold.figures.axes import CHARACTER_WIDTH, LegendEntry, truncate_label
from fourfold.figures.chart import INK, LINE_MARKERS, LINE_STYLES, PAPER, RED, Point

_LABEL_HEIGHT = 10.0
_MAX_DISTANCE_WITHOUT_LEADER = 11


def _get_marker(point: Point) -> tuple[str, str]:
    """Return the color and the matplotlib marker of `point`."""
    if point.chosen:
        return RED, "D"
    if point.line_index is None:
        return INK, "o"
    return LINE_STYLES[point.line_index]["color"], LINE_MARKERS[point.line_index]


def add_legend_markers(
    entries: Sequence[LegendEntry], points: Sequence[Point]
) -> list[LegendEntry]:
    """Return `entries`, one for each line, with the marker of the line's point in `points`."""
    markers = {
        point.line_index: {"marker": _get_marker(point)[1], "markevery": [0], "markersize": 4}
        for point in points
    }
    return [
        (label, {**style, **markers.get(index, {})}) for index, (label, style) in enumerate(entries)
    ]


def draw_points(axes: Axes, points: Sequence[Point]) -> None:
    """Draw and label `points`. A chosen point is a red diamond, so color is not the only cue."""
    points_per_pixel = 72 / axes.figure.dpi
    positions = [
        axes.transData.transform((point.x, point.y)) * points_per_pixel for point in points
    ]
    occupied_boxes = [np.array([*(position - 4), *(position + 4)]) for position in positions]
    line_samples = _sample_lines(axes) * points_per_pixel
    bounds = np.array(axes.bbox.extents) * points_per_pixel
    pixels_to_data = axes.transData.inverted().transform
    for point, position in zip(points, positions, strict=True):
        color, marker = _get_marker(point)
        axes.plot(
            point.x, point.y, marker=marker, markersize=5.5, color=color,
            markeredgecolor=PAPER, markeredgewidth=0.6, clip_on=False, zorder=4 + point.chosen,
        )  # fmt: skip
        if not point.label:
            continue
        label = truncate_label(point.label, 28)
        width = len(label) * CHARACTER_WIDTH
        box = _find_label_box(position, width, occupied_boxes, line_samples, bounds)
        occupied_boxes.append(box)
        nearest = np.clip(position, box[:2], box[2:])
        if np.hypot(*(nearest - position)) > _MAX_DISTANCE_WITHOUT_LEADER:
            leader = pixels_to_data(np.array([position, nearest]) / points_per_pixel)
            axes.plot(*leader.T, color=color, linewidth=0.4)
        is_left_of_point = box[2] < position[0]
        anchor = np.array([box[2] if is_left_of_point else box[0], box[1] + 2.5])
        x, y = pixels_to_data(anchor / points_per_pixel)
        axes.text(x, y, label, color=color, ha="right" if is_left_of_point else "left", zorder=6)


def _sample_lines(axes: Axes) -> Floats:
    """Return evenly spaced pixel coordinates along every line of `axes`, with shape (n, 2)."""
    samples = [np.empty((0, 2))]
    for line in axes.lines:
        vertices = axes.transData.transform(line.get_path().vertices)  # includes step corners
        vertices = vertices[np.isfinite(vertices).all(axis=1)]
        if len(vertices) > 1:
            arc_lengths = np.concatenate([[0], np.hypot(*np.diff(vertices, axis=0).T).cumsum()])
            offsets = np.linspace(0, arc_lengths[-1], 150)
            samples.append(
                np.column_stack([np.interp(offsets, arc_lengths, axis) for axis in vertices.T])
            )
    return np.concatenate(samples)


def _find_label_box(
    position: Floats,
    width: float,
    occupied_boxes: Sequence[Floats],
    line_samples: Floats,
    bounds: Floats,
) -> Floats:
    """Return the label box near `position` that best stays in `bounds` and avoids collisions."""
    x_offsets = (6, -6 - width, 20, -20 - width, -width / 2)
    y_offsets = (-13, 3, -5, -24, 14, -35, 25, -46, -57, 36)
    low = position + np.array(list(product(x_offsets, y_offsets)))
    high = low + np.array([width, _LABEL_HEIGHT])
    occupied = np.array(occupied_boxes)
    overlaps = ((low[:, None] < occupied[:, 2:]) & (high[:, None] > occupied[:, :2])).all(axis=2)
    crossings = ((low[:, None] < line_samples) & (high[:, None] > line_samples)).all(axis=2)
    out_of_bounds = (low < bounds[:2]).any(axis=1) | (high > bounds[2:]).any(axis=1)
    distance = np.hypot(*(np.clip(position, low, high) - position).T)
    penalty = (
        900 * out_of_bounds
        + 500 * overlaps.sum(axis=1)
        + 40 * crossings.any(axis=1)
        + crossings.sum(axis=1)
        + distance
    )
    best_index = penalty.argmin()
    return np.array([*low[best_index], *high[best_index]])
