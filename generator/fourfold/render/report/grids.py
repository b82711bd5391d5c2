"""A confusion matrix as a grid of counts, or of shares of each row or column."""

from collections.abc import Callable, Sequence
from functools import partial
from string import ascii_uppercase
from typing import Literal

from markupsafe import Markup

from fourfold.evaluation.report import Evaluation, Report
from fourfold.figures.classes import MatrixChart
from fourfold.formatting import capitalize_first, format_percent
from fourfold.render.grid import CELL_NAMES, GridCell, get_display_order, render_grid
from fourfold.render.report.blocks import DeferredMarkup, allow_word_breaks

MAX_GRID_CLASSES = 16
_HEADER_WIDTH = 66  # characters, over all columns of a full-width grid
_HALF_PAGE_WIDTH, _MAX_HALF_PAGE_CLASSES = 44, 12  # the width is in characters


def get_class_order(report: Report) -> list[int]:
    """Return the class indexes of `report` in display order."""
    return get_display_order(len(report.labels), report.positive, report.options.layout)


def build_grid(
    report: Report,
    build_cell: Callable[[int, int], GridCell],
    caption: str,
    order: Sequence[int] | None = None,
    narrow: bool = False,
) -> DeferredMarkup:
    """Return a grid of `build_cell(actual, predicted)` for the class indexes in `order`.

    If the class names are too wide for column headers, letters replace them there.
    """
    order = get_class_order(report) if order is None else order
    names = [allow_word_breaks(name) for name in report.terms.names]
    max_word_length = max(
        len(word) for index in order for word in report.terms.names[index].split() or [""]
    )
    header_width = _HEADER_WIDTH / 1.6 if narrow else _HEADER_WIDTH
    if len(order) == 2 or (max_word_length + 1) * len(order) <= header_width:
        return DeferredMarkup(partial(render_grid, names, order, build_cell, caption))
    letters = [""] * len(names)
    for position, index in enumerate(order):
        letters[index] = ascii_uppercase[position]
        names[index] = Markup("{} <b>{}</b>").format(names[index], letters[index])
    return DeferredMarkup(partial(render_grid, names, order, build_cell, caption, letters))


def build_matrix_grid(
    report: Report,
    evaluation: Evaluation,
    view: Literal["counts", "rows", "columns"],
    caption: str = "",
    order: Sequence[int] | None = None,
    narrow: bool = False,
) -> DeferredMarkup:
    """Return the matrix of `evaluation` as counts, or as percentages of its rows or columns."""
    matrix, positive = evaluation.matrix, report.positive
    assert matrix is not None
    class_count = len(order or evaluation.classes)

    def build_cell(actual: int, predicted: int) -> GridCell:
        count = float(matrix[actual, predicted])
        share = evaluation.get_cell_share(actual, predicted, "rows" if view == "counts" else view)
        if view == "counts":
            text = evaluation.format_weight(count)
        elif share is None:
            text = "undefined" if class_count == 2 else "–"
        else:
            text = format_percent(share, 1 if class_count < 5 else 0)
            text = text.removesuffix("%") if class_count > 6 else text
        if positive is None:
            shade = 1 + round(8 * share**0.7) if share else 0
            return GridCell(text if count or class_count < 7 else "·", shade=shade)
        name = CELL_NAMES[actual == positive, predicted == positive]
        return GridCell(text, name, red=name == "TP")

    return build_grid(report, build_cell, caption, order, narrow)


def measure_cell_width(evaluation: Evaluation) -> int:
    """Return the length of the longest displayed count in the matrix of `evaluation`."""
    matrix = evaluation.matrix
    assert matrix is not None
    highest = matrix.max()
    lowest = matrix.min(where=matrix > 0, initial=highest)  # a weighted one has the most decimals
    return max(len(evaluation.format_weight(float(count))) for count in (lowest, highest))


def fits_half_page(evaluation: Evaluation) -> bool:
    """Return whether `evaluation` has a matrix whose counts fit in half the page width."""
    if evaluation.matrix is None:
        return False
    class_count = len(evaluation.classes)
    width = class_count * (measure_cell_width(evaluation) + 1)
    return width <= _HALF_PAGE_WIDTH and class_count <= _MAX_HALF_PAGE_CLASSES


def get_row_shares(evaluation: Evaluation, order: Sequence[int]) -> tuple[tuple[float, ...], ...]:
    """Return the row-normalized matrix for the class indexes in `order`, with 0 in empty rows."""
    return tuple(
        tuple(evaluation.get_cell_share(actual, predicted) or 0 for predicted in order)
        for actual in order
    )


def build_matrix_chart(report: Report) -> MatrixChart | None:
    """Return the headline matrix as a chart, or None if there is none or it is too large."""
    matrix, order = report.headline.matrix, get_class_order(report)
    if matrix is None or len(order) > MAX_GRID_CLASSES:
        return None
    return MatrixChart(
        tuple(report.terms.names[index] for index in order),
        tuple(
            tuple(report.headline.format_weight(matrix[actual, predicted]) for predicted in order)
            for actual in order
        ),
        get_row_shares(report.headline, order),
        capitalize_first(report.terms.per_thousand) if report.headline.is_weighted else "",
    )
