"""Threshold-free performance: the ROC and precision-recall curves, and the score histogram."""

from collections.abc import Callable, Iterator

from fourfold.evaluation import derived
from fourfold.evaluation.report import Report
from fourfold.figures.chart import Line, Point
from fourfold.figures.roc import RocChart
from fourfold.figures.scores import DistributionChart, PrecisionRecallChart
from fourfold.formatting import format_percent, format_rate
from fourfold.metrics.curves import Curves, Series
from fourfold.metrics.definitions import Cells
from fourfold.render.report.blocks import Block, Figure, Paragraph
from fourfold.render.report.curves import MAX_CURVES, format_candidate_label, format_curve_label
from fourfold.render.report.estimates import format_estimate
from fourfold.render.report.phrases import (
    format_model_qualifier,
    format_model_subject,
    format_truncation_note,
)


def get_title(report: Report) -> str:
    has_scores = any(model.curves for model in report.models)
    return "How well the scores rank" if has_scores else "Against chance"


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield the ranking figures of a binary task in which both classes occur."""
    positive, model, model_count = report.positive, report.models[0], len(report.models)
    if positive is None or not all(result.support for result in report.headline.classes):
        return
    slope = derived.compute_iso_cost_slope(report)
    roc_chart = RocChart(
        _build_lines(report, "roc_auc", lambda curves: curves.roc),
        _build_points(report, "fpr", "recall"),
        slope,
    )
    notes = " Anything above the line of equal cost would cost less." if slope else ""
    notes += format_truncation_note(MAX_CURVES, model_count, "models")
    if not roc_chart.curves:
        yield Figure(
            f"{'Each' if model_count > 1 else 'The'} model in ROC space. Nearer the top left is"
            " better, and the diagonal is guessing. Without scores there is no curve to"
            f" draw.{notes}",
            [roc_chart],
        )
        return
    prevalence = report.headline.get_class_share(positive)
    if model.curves:
        yield Paragraph(_describe_auc(report, prevalence))
    precision_recall_chart = PrecisionRecallChart(
        _build_lines(report, "average_precision", lambda curves: curves.precision_recall),
        _build_points(report, "recall", "precision"),
        prevalence,
    )
    other_models = ", and each other model has a marker at its own" if model_count > 1 else ""
    yield Figure(
        "The ROC curve, where nearer the top left is better, and the precision-recall curve, where"
        " nearer the top right is. The red diamond is the operating point of page"
        f" one{other_models}. AP is average precision.{notes}",
        [roc_chart, precision_recall_chart],
    )
    if model.curves:
        yield _build_histogram_figure(report, model.curves, positive)


def _describe_auc(report: Report, prevalence: float) -> str:
    """Return sentences that interpret the headline ROC AUC and average precision."""
    metrics, auc = report.headline.metrics, report.headline.metrics["roc_auc"]
    direction = "lower" if report.models[0].point.is_negated else "higher"
    note = f" For the AUC, {auc.note}." if auc.note else ""
    return (
        f"ROC AUC{format_model_qualifier(report, report.headline.model, 'for')} is"
        f" {format_estimate('roc_auc', auc)}: of two {report.terms.cases} drawn at random, one from"
        f" each class, the positive one has the {direction} score"
        f" {format_percent(auc.value or 0)} of the time. Average precision is"
        f" {format_estimate('average_precision', metrics['average_precision'])}, where guessing"
        f" would give {format_rate(prevalence)}.{note}"
    )


def _build_histogram_figure(report: Report, curves: Curves, positive: int) -> Figure:
    """Return the histogram of the headline model's scores by actual class."""
    model, histogram = report.models[0], curves.histogram
    names = report.terms.quote_class(positive), report.terms.quote_class(1 - positive)
    note = "" if model.score_kind == "probability" else " The end bins take in any outliers."
    point, order = model.point, slice(None, None, -1 if model.point.is_negated else 1)
    chart = DistributionChart(
        tuple(map(point.restore_sign, histogram.edges))[order],
        histogram.positives[order],
        histogram.negatives[order],
        names,
        point.restore_threshold(point.threshold),
    )
    return Figure(
        f"Scores{format_model_qualifier(report, model.name)} by actual class, each scaled to its"
        f" own size. Errors come from where the two overlap.{note}",
        [chart],
    )


def _list_operating_points(report: Report) -> list[tuple[str, Cells, bool, int | None]]:
    """Return (label, counts, is highlighted, index of its line) for each point to mark."""
    assert report.positive is not None
    model, *rivals = report.models[:MAX_CURVES]
    line_names = [other.name for other in (model, *rivals) if other.curves]
    points: list[tuple[str, Cells, bool, int | None]] = [
        (format_candidate_label(model, candidate), candidate.cells, candidate.chosen, None)
        for candidate in model.candidates
        if candidate.chosen or candidate.given
    ]
    if not points:
        cells = model.overall.classes[report.positive].cells
        points = [(format_model_subject(report, model.name), cells, True, None)]
    for rival in rivals:
        # The legend identifies a point on its own curve, and a label would cover the curves.
        is_on_curve = rival.curves and rival.point.source != "predictions"
        cells = rival.overall.classes[report.positive].cells
        line_index = line_names.index(rival.name) if rival.curves else None
        points.append(("" if is_on_curve else rival.name, cells, False, line_index))
    return points


def _build_points(report: Report, x_metric: str, y_metric: str) -> tuple[Point, ...]:
    """Return the operating points at which both `x_metric` and `y_metric` are defined."""
    return tuple(
        Point(label, x, y, chosen, line_index)
        for label, cells, chosen, line_index in _list_operating_points(report)
        if (x := derived.compute_count_metric(x_metric, cells)) is not None
        and (y := derived.compute_count_metric(y_metric, cells)) is not None
    )


def _build_lines(
    report: Report, area_key: str, select_curve: Callable[[Curves], tuple[Series, Series]]
) -> tuple[Line, ...]:
    """Return the curve that `select_curve` picks, for each plotted model that has scores."""
    return tuple(
        Line(
            format_curve_label(
                model.name if len(report.models) > 1 else "",
                area_key,
                model.overall.metrics[area_key],
            ),
            *select_curve(model.curves),
        )
        for model in report.models[:MAX_CURVES]
        if model.curves
    )
