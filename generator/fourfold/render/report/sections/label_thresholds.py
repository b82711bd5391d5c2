"""Each label's own threshold, and the curves of the worst labels of a multilabel model."""

from collections.abc import Iterator

from fourfold.evaluation import derived
from fourfold.evaluation.report import Model, Report
from fourfold.figures.chart import Line, Point
from fourfold.figures.roc import RocChart
from fourfold.figures.scores import PrecisionRecallChart
from fourfold.formatting import format_integer
from fourfold.render.report.blocks import Block, Cell, Figure, Row, Table, Value
from fourfold.render.report.curves import format_curve_label
from fourfold.render.report.estimates import build_estimate_cell, format_metric_name
from fourfold.render.report.phrases import format_model_qualifier, format_truncation_note

_MAX_LABELS = 60
_RATE_KEYS = ("recall", "precision", "specificity")
_FAULT_NOTES = frozendict(
    one_class="The rows that choose thresholds all have this label or all lack it, so it keeps the"
    " default.",
    infeasible="No threshold meets the target, so this label is never given.",
)


def get_title(report: Report) -> str:
    return "Thresholds and curves by label" if report.models[0].point.labels else "The worst labels"


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield the table of thresholds and the figure of curves that the headline model has."""
    model = report.models[0]
    if model.point.labels:
        yield _build_threshold_table(report, model)
    if model.label_curves:
        yield _build_curve_figure(report, model)


def _build_threshold_table(report: Report, model: Model) -> Table:
    """Return each label's threshold, with its rates on the judged rows."""
    point = model.point
    rows: list[Row] = []
    for name, choice, result in zip(
        report.terms.names, point.labels, model.overall.classes, strict=True
    ):
        if len(rows) == _MAX_LABELS:
            break
        text = f"{choice.shown}*" if choice.fault else choice.shown
        cells: list[Cell] = [
            name,
            Value(text, note=f"* {_FAULT_NOTES[choice.fault]}" if choice.fault else ""),
        ]
        cells.append(format_integer(result.case_count))
        cells += (build_estimate_cell(key, result.metrics[key], compact=True) for key in _RATE_KEYS)
        rows.append(Row(cells))
    source = (
        "these same rows, so the results are optimistic"
        if model.overall.optimistic
        else f"‘{point.tuned_on}’ and judged here on ‘{report.splits.judged}’"
    )
    return Table(
        f"Each label’s threshold{format_model_qualifier(report, model.name, 'for')}, chosen for"
        f" {point.rule} on {source}. A label is given at that score or more."
        f"{format_truncation_note(_MAX_LABELS, len(report.labels), 'labels')}",
        [
            "Label",
            "Threshold",
            f"Actual {report.terms.cases}",
            *map(format_metric_name, _RATE_KEYS),
        ],
        rows,
        style="dense",
    )


def _build_curve_figure(report: Report, model: Model) -> Figure:
    """Return the ROC and precision-recall curves of the labels with the lowest F1."""
    names, curves = report.terms.names, model.label_curves

    def build_points(x_key: str, y_key: str) -> tuple[Point, ...]:
        return tuple(
            Point("", x, y, line_index=line_index)
            for line_index, cells in enumerate(model.overall.classes[i].cells for i in curves)
            if (x := derived.compute_count_metric(x_key, cells)) is not None
            and (y := derived.compute_count_metric(y_key, cells)) is not None
        )

    def format_label(index: int, key: str) -> str:
        return format_curve_label(names[index], key, model.overall.classes[index].metrics[key])

    roc_lines = tuple(
        Line(format_label(index, "roc_auc"), *label.roc) for index, label in curves.items()
    )
    lines = tuple(
        Line(format_label(index, "average_precision"), *label.precision_recall)
        for index, label in curves.items()
    )
    subject = (
        "each label"
        if len(curves) == len(names)
        else f"the labels with the lowest F1, {len(curves)} of {format_integer(len(names))}"
    )
    return Figure(
        f"ROC and precision-recall curves of {subject}"
        f"{format_model_qualifier(report, model.name, 'under')}."
        " A marker is a label’s operating point. One in a poor spot on a good curve needs another"
        " threshold; a poor curve needs a better model.",
        [
            RocChart(roc_lines, build_points("fpr", "recall")),
            PrecisionRecallChart(lines, build_points("recall", "precision"), None),
        ],
    )
