"""The multiclass confusion matrix and its largest off-diagonal cells."""

from collections.abc import Iterator, Sequence

from fourfold.evaluation import derived
from fourfold.evaluation.report import Evaluation, Report
from fourfold.figures.classes import HeatMap
from fourfold.formatting import format_integer, format_number, format_percent
from fourfold.render.report.blocks import (
    Block,
    Figure,
    Row,
    Table,
)
from fourfold.render.report.grids import (
    MAX_GRID_CLASSES,
    build_matrix_grid,
    fits_half_page,
    get_row_shares,
    measure_cell_width,
)
from fourfold.render.report.phrases import format_count_noun

_MAX_HEAT_MAP_CLASSES, _MAX_SUBMATRIX_CLASSES = 60, 12
_MAX_PAIRS = 10
_GRID_WIDTH = 120  # characters of counts, over all columns of a full-width grid


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield the matrix in the fullest form that fits, and the most confused pairs of classes."""
    headline, class_count = report.headline, len(report.labels)
    if report.positive is not None or headline.matrix is None:
        return
    cell_width = measure_cell_width(headline) + 3
    max_columns = min(MAX_GRID_CLASSES, _GRID_WIDTH // cell_width)
    if class_count > max_columns:
        yield from _build_large_matrix_figures(report, min(max_columns, _MAX_SUBMATRIX_CLASSES))
    elif fits_half_page(headline):
        yield Figure(
            "The grid of page one as shares. Along a row, the diagonal is the class’s recall; down"
            " a column, it is its precision.",
            [
                build_matrix_grid(report, headline, "rows", "Percent of each row", narrow=True),
                build_matrix_grid(
                    report, headline, "columns", "Percent of each column", narrow=True
                ),
            ],
        )
    else:
        yield Figure(
            f"{format_count_noun(report)} by actual and predicted class. Right answers"
            " are on the diagonal.",
            [build_matrix_grid(report, headline, "counts")],
        )
        yield Figure(
            "Percent of each row, so the diagonal is each class’s recall and a dark cell off it is"
            " a common mistake.",
            [build_matrix_grid(report, headline, "rows")],
        )
    if class_count > 2 and (confusions := headline.get_top_confusions(_MAX_PAIRS)):
        yield _build_pair_table(report, confusions)


def _build_large_matrix_figures(report: Report, max_columns: int) -> Iterator[Figure]:
    """Yield a heat map if it fits, and a grid of up to `max_columns` most confused classes."""
    headline, class_count = report.headline, len(report.labels)
    if class_count <= _MAX_HEAT_MAP_CLASSES:
        yield Figure(
            "All classes, shaded by the share of each row. Right answers are on the diagonal,"
            " and every mark off it is a mistake.",
            [HeatMap(report.terms.names, get_row_shares(headline, range(class_count)))],
        )
    if indexes := _select_confused_classes(headline, max_columns):
        yield Figure(
            f"{format_count_noun(report)} among the {len(indexes)} classes in the"
            " commonest mistakes, shaded by the share of the whole row. report.json has all"
            f" {format_integer(class_count)} classes.",
            [build_matrix_grid(report, headline, "counts", order=indexes)],
        )


def _select_confused_classes(evaluation: Evaluation, limit: int) -> list[int]:
    """Return the indexes of up to `limit` classes that form the largest off-diagonal cells."""
    selected: dict[int, None] = {}
    for actual, predicted, _ in evaluation.get_top_confusions(limit):
        if len(extended := selected | dict.fromkeys((actual, predicted))) <= limit:
            selected = extended
    return list(selected)


def _build_pair_table(report: Report, confusions: Sequence[tuple[int, int, float]]) -> Table:
    """Return a table of (actual, predicted, count) `confusions`, with costs if there are any."""
    names, rows = report.terms.names, []
    for actual, predicted, count in confusions:
        share = report.headline.get_cell_share(actual, predicted) or 0
        cells = [
            names[actual],
            names[predicted],
            report.headline.format_weight(count),
            format_percent(share),
        ]
        if report.prices is not None:
            cells.append(format_number(derived.compute_confusion_cost(report, actual, predicted)))
        rows.append(Row(cells))
    head = [
        "Actual",
        "Predicted",
        format_count_noun(report),
        "Share of the actual class",
    ]
    if report.prices is not None:
        head.append("Cost")
    return Table("The most-confused pairs.", head, rows, text_columns=(1,))
