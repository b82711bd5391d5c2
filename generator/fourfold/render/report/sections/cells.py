"""The four cells of a binary confusion matrix."""

from collections.abc import Iterator

from fourfold.evaluation.report import (
    Report,
)
from fourfold.render.report.blocks import (
    Block,
    Figure,
    Row,
    Table,
)
from fourfold.render.report.grids import build_matrix_grid
from fourfold.render.report.phrases import format_count_noun

# The name of each cell, and whether its actual class and its predicted class are positive.
_CELLS = frozendict(
    tp=("True positive", True, True),
    fn=("False negative: a miss, or Type II error", True, False),
    fp=("False positive: a false alarm, or Type I error", False, True),
    tn=("True negative", False, False),
)


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield the meaning of each cell and the normalized matrices, for a binary task."""
    positive, headline, terms = report.positive, report.headline, report.terms
    if positive is None:
        return
    class_names = {True: terms.quote_class(positive), False: terms.quote_class(1 - positive)}
    rows = []
    for key, (name, actual, predicted) in _CELLS.items():
        meaning = getattr(report.options.cells, key) or (
            f"Actually {class_names[actual]}, and predicted {class_names[predicted]}."
        )
        count = getattr(headline.classes[positive].cells, key)
        rows.append(Row([key.upper(), name, meaning, headline.format_weight(count)]))
    yield Table(
        "What each cell of the grid means.",
        ["Cell", "Name", "Meaning", format_count_noun(report)],
        rows,
        text_columns=(1, 2),
        style="cells",
    )
    yield Figure(
        "The same grid as shares. Along a row, the diagonal gives recall and specificity; down a"
        " column, it gives precision and NPV.",
        [
            build_matrix_grid(report, headline, "rows", "Share of each row"),
            build_matrix_grid(report, headline, "columns", "Share of each column"),
        ],
    )
