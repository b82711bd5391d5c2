"""The one-vs-rest ROC and precision-recall curves of a multiclass task."""

from collections.abc import Iterator

from fourfold.evaluation.report import Report
from fourfold.figures.chart import Line
from fourfold.figures.roc import RocChart
from fourfold.figures.scores import PrecisionRecallChart
from fourfold.formatting import format_integer
from fourfold.render.report.blocks import Block, Figure
from fourfold.render.report.curves import MAX_CURVES, format_curve_label
from fourfold.render.report.phrases import format_model_qualifier


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield the curves of the headline model's classes. Those with the lowest AUC are named."""
    model = report.models[0]
    if not (curves := model.class_curves):
        return
    named, unnamed = sorted(list(curves)[:MAX_CURVES]), list(curves)[MAX_CURVES:]

    def format_label(index: int, key: str) -> str:
        estimate = model.overall.classes[index].metrics[key]
        return format_curve_label(report.terms.names[index], key, estimate)

    roc_chart = RocChart(
        tuple(Line(format_label(index, "roc_auc"), *curves[index].roc) for index in named),
        background=tuple(Line("", *curves[index].roc) for index in unnamed),
    )
    precision_recall_chart = PrecisionRecallChart(
        tuple(
            Line(format_label(index, "average_precision"), *curves[index].precision_recall)
            for index in named
        ),
        background=tuple(Line("", *curves[index].precision_recall) for index in unnamed),
    )
    caption = (
        f"Each class against the rest{format_model_qualifier(report, model.name, 'for')}:"
        " the ROC curve, where nearer the top left is better, and the precision-recall curve,"
        " where nearer the top right is. AP is average precision."
    )
    if unnamed:
        caption += (
            f" The {len(named)} classes with the lowest AUC, of"
            f" {format_integer(len(report.labels))}, are named. The pale lines are the next"
            f" {len(unnamed)}."
        )
    yield Figure(caption, [roc_chart, precision_recall_chart])
