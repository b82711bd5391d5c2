"""Results on each split, and the gap between training and validation."""

from collections.abc import Iterator, Sequence

from fourfold.evaluation import derived
from fourfold.evaluation.gaps import get_overall_metric
from fourfold.evaluation.report import (
    Evaluation,
    Gap,
    Report,
)
from fourfold.formatting import (
    capitalize_first,
    format_integer,
    format_signed,
)
from fourfold.render.grid import GridCell
from fourfold.render.report.blocks import Block, DeferredMarkup, Figure, Paragraph, Row, Table
from fourfold.render.report.estimates import (
    build_metric_cells,
    format_metric_name,
)
from fourfold.render.report.gaps import MAX_GAP_ROWS, build_gap_table
from fourfold.render.report.grids import build_grid, build_matrix_grid
from fourfold.render.report.phrases import (
    format_model_qualifier,
    format_truncation_note,
)

_MAX_SPLITS, _MAX_MODELS, _MAX_GRID_CLASSES = 10, 4, 10


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield the table of splits, and the training gaps of the headline or an overfitted model."""
    if len(report.splits.names) < 2:
        return
    yield _build_split_table(report)
    for model in report.models[:_MAX_MODELS]:
        gaps = [gap for gap in report.training_gaps if gap.model == model.name]
        if any(gap.beyond_chance or model is report.models[0] for gap in gaps):
            yield from _build_training_gap_blocks(report, model.name, gaps)


def _build_split_table(report: Report) -> Table:
    """Return the size and main metrics of each split, for each model."""
    preferred_keys = get_overall_metric(report), report.f1_key, "roc_auc"
    if report.options.ordinal:
        preferred_keys = "quadratic_kappa", "mean_absolute_error", "accuracy"
    keys = [key for key in preferred_keys if key in report.headline.metrics]
    has_several_models = len(report.models) > 1
    rows = [
        Row(
            [
                f"{model.name}, {split}" if has_several_models else str(split),
                format_integer(evaluation.n),
                *build_metric_cells(evaluation, keys),
            ]
        )
        for model in report.models[:_MAX_MODELS]
        for split in report.splits.names[:_MAX_SPLITS]
        if (evaluation := report.find_evaluation(model.name, split))
    ]
    caption = (
        f"Each split on its own. Page one reports ‘{report.splits.judged}’."
        + format_truncation_note(_MAX_MODELS, len(report.models), "models")
        + format_truncation_note(_MAX_SPLITS, len(report.splits.names), "splits")
    )
    head = [
        "Model and split" if has_several_models else "Split",
        capitalize_first(report.terms.cases),
    ]
    return Table(caption, [*head, *map(format_metric_name, keys)], rows)


def _build_training_gap_blocks(report: Report, model: str, gaps: Sequence[Gap]) -> Iterator[Block]:
    """Yield the training and validation matrices of `model`, and `gaps` if one is significant."""
    splits = str(report.splits.training), str(report.splits.validation)
    training, validation = (report.find_evaluation(model, split) for split in splits)
    assert training and validation
    qualifier = format_model_qualifier(report, model, "for")
    significant_classes = [gap.label for gap in gaps if gap.beyond_chance and gap.label is not None]
    conclusion = (
        f"The gap in recall exceeds chance for {report.terms.quote_classes(significant_classes)}."
        if significant_classes
        else f"No {report.class_nouns[0]}’s gap in recall exceeds chance."
    )
    if training.matrix is not None and len(report.labels) <= _MAX_GRID_CLASSES:
        yield Figure(
            f"Percent of each row{qualifier}, and the difference in points. {conclusion}",
            [
                build_matrix_grid(report, training, "rows", splits[0], narrow=True),
                build_matrix_grid(report, validation, "rows", splits[1], narrow=True),
                _build_difference_grid(report, training, validation, significant_classes),
            ],
        )
    else:
        yield Paragraph(conclusion, f"{model}." if qualifier else "")
    if any(gap.beyond_chance for gap in gaps):
        gaps = sorted(gaps, key=lambda gap: (gap.label is not None, gap.p))[:MAX_GAP_ROWS]
        row_labels = [
            format_metric_name(gap.metric)
            + ("" if gap.label is None else f" of {report.terms.quote_class(gap.label)}")
            for gap in gaps
        ]
        caption = f"‘{splits[0]}’ minus ‘{splits[1]}’{qualifier}."
        yield build_gap_table(report, caption, splits, row_labels, gaps)


def _build_difference_grid(
    report: Report, training: Evaluation, validation: Evaluation, marked_classes: Sequence[int]
) -> DeferredMarkup:
    """Return the grid of differences in row shares, with `marked_classes` outlined."""
    places = 1 if len(report.labels) < 5 else 0

    def build_cell(actual: int, predicted: int) -> GridCell:
        gap = derived.compute_row_share_gap(training, validation, actual, predicted)
        text = "–" if gap is None else format_signed(gap, places)
        return GridCell(text, marked=actual == predicted and actual in marked_classes)

    return build_grid(report, build_cell, f"{training.split} minus {validation.split}", narrow=True)
