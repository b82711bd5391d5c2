"""The functions that describe a figure: a grid, a ROC plot or the threshold explorer."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise, product
from typing import Any, get_args

from fourfold.course.expressions.arguments import (
    require_defined,
    require_one_of,
    require_prices,
    require_type,
    wrap_in_list,
)
from fourfold.course.expressions.arithmetic import compute_iso_cost_slope
from fourfold.course.expressions.display import FormattedNumber, describe_value
from fourfold.course.expressions.filters import round_number
from fourfold.course.expressions.scope import Scope
from fourfold.course.expressions.values import (
    CELLS,
    DEFAULT_LABELS,
    Matrix,
    Scores,
    UnsuitableValuesError,
    check_same_cases,
    translate_labels,
)
from fourfold.course.model import Explorer, Grid, Layout, RocCurve, RocFigure, RocPoint
from fourfold.errors import FourfoldError
from fourfold.metrics.definitions import compute_total_cost


def build_grid(
    scope: Scope,
    matrix: object = None,
    highlight: object = (),
    row: object = (),
    column: object = (),
    blank: object = False,
    normalise: object = None,
    layout: Any = None,
    names: object = None,
    caption: object = "",
) -> Grid:
    """Return the grid of `matrix`, or the empty diagram. docs/exercises.md lists the options."""
    if matrix is None:
        source = Matrix(((0, 0), (0, 0)), DEFAULT_LABELS)
    else:
        source = require_type(Matrix, matrix)
    indices = range(len(source.labels))
    blank_cells = _find_cell_positions(source, blank) if isinstance(blank, str | tuple) else []
    if matrix is None or blank is True:
        blank_cells = list(product(indices, indices))
    marked_cells = {
        *_find_cell_positions(source, highlight),
        *product(map(source.get_class_index, wrap_in_list(row)), indices),
        *product(indices, map(source.get_column_index, wrap_in_list(column))),
    }

    def format_cell(actual: int, predicted: int) -> str:
        if (actual, predicted) in blank_cells:
            return ""
        return scope.formatter.to_text(_compute_cell(source, actual, predicted, normalise))

    show_names = source.positive is not None and bool(blank is not True if names is None else names)
    return Grid(
        translate_labels(source.labels),
        tuple(tuple(format_cell(actual, predicted) for predicted in indices) for actual in indices),
        source.positive,
        layout and require_one_of("layout", layout, get_args(Layout)),
        names=show_names,
        red=show_names,
        marked=tuple(sorted(marked_cells)),
        caption=scope.formatter.to_text(caption),
        axes=source.axes,
    )


def _find_cell_positions(matrix: Matrix, cells: object) -> list[tuple[int, int]]:
    """Return the row and column of `cells`, each 'fn', 'diagonal' or [actual, predicted]."""
    names = wrap_in_list(cells)
    if len(names) == 2 and names[0] in matrix.labels and names[1] in matrix.column_labels:
        names = (names,)
    positions = []
    for name in names:
        if isinstance(name, tuple) and len(name) == 2:
            positions.append((matrix.get_class_index(name[0]), matrix.get_column_index(name[1])))
            continue
        key = require_one_of("a cell", describe_value(name).lower(), (*CELLS, "diagonal"))
        if key == "diagonal":
            positions += [(index, index) for index in range(len(matrix.labels))]
        else:
            positions.append(matrix.cell_positions[key])
    return positions


def _compute_cell(
    matrix: Matrix, row: int, column: int, normalise: object
) -> int | FormattedNumber | None:
    """Return a cell's count, or its share of the total that `normalise` names."""
    count = matrix.counts[row][column]
    if normalise is None:
        return count
    totals = {
        "rows": sum(matrix.counts[row]),
        "columns": sum(counts[column] for counts in matrix.counts),
        "all": matrix.total,
    }
    total = totals[require_one_of("normalise", normalise, list(totals))]
    return round_number(Fraction(count, total), 3) if total else None


def build_roc_figure(
    scope: Scope,
    *models: object,
    chosen: object = None,
    costs: object = None,
    join: object = False,
    caption: object = "",
) -> RocFigure:
    """Return a ROC plot with a curve for each score list and a point for each matrix of `models`.

    `join` adds a curve through the points, and `costs` the line of equal cost through `chosen`,
    which is by default the cheapest point.
    """
    score_lists = [model for model in models if isinstance(model, Scores)]
    matrices = [require_type(Matrix, model) for model in models if not isinstance(model, Scores)]
    check_same_cases([*score_lists, *matrices])
    curves = [
        _build_curve(
            scores.title if len(score_lists) > 1 else "",
            map(scores.apply_threshold, scores.thresholds),
        )
        for scores in score_lists
    ]
    if join:
        curves.append(_build_curve("", matrices))
    if chosen is not None and chosen not in matrices:
        raise FourfoldError("the chosen point must be one of the matrices drawn.")
    slope = None
    if costs is not None and matrices:
        prices = require_prices(costs)
        chosen = chosen or min(matrices, key=lambda item: compute_total_cost(item.cells, *prices))
        slope = float(require_defined(compute_iso_cost_slope(chosen, *prices)))
    points = [
        RocPoint(matrix.title, *_get_roc_coordinates(matrix), chosen=matrix == chosen)
        for matrix in matrices
    ]
    formatter = scope.formatter
    return RocFigure(
        tuple(curves), tuple(points), slope, formatter.to_text(caption), formatter.number_format
    )


def _get_roc_coordinates(matrix: Matrix) -> tuple[float, float]:
    fpr, recall = (require_defined(matrix.get_value(key)) for key in ("fpr", "recall"))
    return float(fpr), float(recall)


def _build_curve(label: str, matrices: Iterable[Matrix]) -> RocCurve:
    """Return the curve from (0, 0) to (1, 1) through `matrices`. Raises if it ever falls."""
    points = sorted({(0.0, 0.0), *map(_get_roc_coordinates, matrices), (1.0, 1.0)})
    x, y = zip(*points, strict=True)
    if any(later < earlier for earlier, later in pairwise(y)):
        raise UnsuitableValuesError(
            "these cannot be thresholds of one model: more false alarms come with less recall.",
            "Correct the counts, or leave out 'join'.",
        )
    return RocCurve(label, x, y)


def build_explorer(
    scope: Scope,
    scores: object,
    costs: object = None,
    threshold: object = Fraction(1, 2),
    caption: object = "",
) -> Explorer:
    """Return the threshold explorer of `scores`, which starts at `threshold`."""
    source = require_type(Scores, scores)
    all_negative_cells = (0, len(source.positives), 0, len(source.negatives))
    cells = ((*source.apply_threshold(score).cells,) for score in source.thresholds)
    prices = None if costs is None else require_prices(costs)
    positive_label, negative_label = translate_labels(source.labels)
    return Explorer(
        (positive_label, negative_label),
        (None, *map(float, source.thresholds)),
        (all_negative_cells, *cells),
        start=sum(score >= require_defined(threshold) for score in source.thresholds),
        costs=prices and (float(prices[0]), float(prices[1])),
        caption=scope.formatter.to_text(caption),
        number_format=scope.formatter.number_format,
    )
