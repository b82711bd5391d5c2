"""Calibration of the probabilities, and decision curve analysis."""

from collections.abc import Iterator, Sequence

from fourfold.evaluation import derived
from fourfold.evaluation.report import Model, Report
from fourfold.figures.calibration import DecisionChart, ReliabilityChart
from fourfold.figures.chart import Chart, Line
from fourfold.formatting import (
    format_exact,
)
from fourfold.metrics.calibration import Calibration
from fourfold.metrics.curves import DecisionCurve
from fourfold.metrics.definitions import METRICS
from fourfold.render.report.blocks import Block, Figure, Row, Table
from fourfold.render.report.curves import MAX_CURVES
from fourfold.render.report.estimates import (
    build_estimate_cell,
    build_metric_cells,
    format_metric_name,
)
from fourfold.render.report.phrases import (
    format_confidence_level,
    format_interval_heading,
    format_model_qualifier,
    format_model_subject,
    format_truncation_note,
)


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield the figure and table for the models that output probabilities."""
    models = [model for model in report.models if model.overall.calibration]
    if models and (calibration := models[0].overall.calibration):
        yield _build_figure(report, models, calibration)
        yield _build_table(report, models, calibration)


def _build_figure(report: Report, models: Sequence[Model], calibration: Calibration) -> Figure:
    """Return the reliability diagram of the first model's `calibration`, and decision curves."""
    assert models[0].calibration_curve
    charts: list[Chart] = [ReliabilityChart(models[0].calibration_curve, calibration.top_label)]
    fault = "model is overconfident" if calibration.top_label else "probabilities run too high"
    caption = (
        f"Reliability{format_model_qualifier(report, models[0].name)}, with"
        f" {format_confidence_level(report)} intervals, over the spread of the scores. Below the"
        f" diagonal, the {fault}."
    )
    if first_curve := models[0].decision_curve:
        lines = tuple(
            Line(format_model_subject(report, model.name), curve.thresholds, curve.model)
            for model in models[:MAX_CURVES]
            if (curve := model.decision_curve)
        )
        treat_all = Line("", first_curve.thresholds, first_curve.treat_all)
        prevalence = models[0].overall.metrics["prevalence"].value or 0
        curves = [model.decision_curve for model in models[:MAX_CURVES] if model.decision_curve]
        x_range = derived.find_decision_range(curves, prevalence)
        charts.append(DecisionChart(lines, treat_all, prevalence, x_range))
        caption += (
            f" Beside it, the decision curve: true positives per {report.terms.case}, less false"
            " alarms weighted by the threshold’s odds."
            f" {_describe_beneficial_range(first_curve, lines[0].label)}"
            f"{format_truncation_note(MAX_CURVES, len(models), 'models')}"
        )
    return Figure(caption, charts)


def _build_table(report: Report, models: Sequence[Model], calibration: Calibration) -> Table:
    """Return the calibration metrics of `models`. `calibration` is that of the first."""
    qualifier = format_model_qualifier(report, models[0].name)
    caption = f"Measures of the probabilities{qualifier}."
    if len(models) > 1:
        caption = (
            "Measures of the probabilities. A slope of 1 and an intercept of 0 are ideal; for the"
            " rest, lower is better."
        )
    if calibration.top_label:
        caption += (
            " Calibration error, slope and intercept are for the confidence in the predicted class."
        )
    if calibration.clipped:
        caption += (
            f" For {report.terms.format_case_count(calibration.clipped)} the probability{qualifier}"
            " was 0 or 1, and was moved by 2.2e-16 to take its logarithm."
        )
    if len(models) > 1:
        keys = list(calibration.metrics)
        rows = [Row([model.name, *build_metric_cells(model.overall, keys)]) for model in models]
        head = ["Model", *map(format_metric_name, keys)]
        return Table(caption, head, rows, text_columns=range(len(head)), style="dense stacked")
    rows = [
        Row([format_metric_name(key), METRICS[key].meaning, build_estimate_cell(key, estimate)])
        for key, estimate in calibration.metrics.items()
    ]
    head = ["Metric", "Meaning", format_interval_heading(report)]
    return Table(caption, head, rows, text_columns=(1,))


def _describe_beneficial_range(curve: DecisionCurve, subject: str) -> str:
    """Return a sentence on the thresholds at which `curve` beats both trivial policies."""
    ranges = derived.find_beneficial_ranges(curve)
    if not ranges:
        return f"{subject} never beats flagging everyone or no one."
    longest = max(ranges, key=len)
    low, high = format_exact(longest[0]), format_exact(longest[-1])
    where = (
        f"at thresholds from {low} to {high}" if len(longest) > 1 else f"at a threshold of {low}"
    )
    elsewhere = ", and at some others" if len(ranges) > 1 else ""
    return f"{subject} beats flagging everyone or no one {where}{elsewhere}."
