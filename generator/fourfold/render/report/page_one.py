"""The figure and table of page one, and how many gates and findings it lists."""

import math
from collections.abc import Mapping
from statistics import median

from fourfold.evaluation.derived import compute_median_recall
from fourfold.evaluation.report import Report
from fourfold.figures.classes import RecallChart, SpreadChart
from fourfold.metrics.definitions import METRICS
from fourfold.metrics.intervals import Estimate
from fourfold.render.report.blocks import Bar, Cell, Figure, Row, Scale, Table
from fourfold.render.report.estimates import build_estimate_cell, format_metric_name
from fourfold.render.report.grids import build_matrix_grid, fits_half_page, measure_cell_width
from fourfold.render.report.phrases import (
    format_confidence_level,
    format_count_noun,
    format_interval_heading,
)
from fourfold.render.report.references import list_references
from fourfold.render.report.summary import select_key_metrics

MAX_GATES_ON_PAGE_ONE = 4
_MAX_GRID_CLASSES, _MAX_NAMED_CLASSES = 10, 16
_MIN_INTERVAL_FRACTION = 0.12  # of the scale; the marker hides a shorter interval


def count_page_one_findings(report: Report) -> int:
    """Return the number of findings on page one: 3, or 4 if that avoids a one-item section."""
    return len(report.findings) if len(report.findings) <= 4 else 3


def needs_full_width_grid(report: Report) -> bool:
    """Return whether the counts of a 2×2 grid are too long to fit beside the key metrics."""
    matrix = report.headline.matrix
    return matrix is not None and len(matrix) == 2 and measure_cell_width(report.headline) > 11


def build_lead_figure(report: Report) -> Figure:
    """Return Figure 1, in the most detailed form that fits the number of classes.

    The forms are the confusion matrix as counts, the matrix as row percentages, recall by class,
    and the distribution of recall.
    """
    headline, cases = report.headline, report.terms.cases
    if fits_half_page(headline):
        hint = (
            "True positives (TP) are in red."
            if report.positive is not None
            else "Right answers are on the diagonal."
        )
        return Figure(
            f"{format_count_noun(report)} by actual and predicted class. {hint}",
            [build_matrix_grid(report, headline, "counts", narrow=True)],
        )
    if headline.matrix is not None and len(report.labels) <= _MAX_GRID_CLASSES:
        return Figure(
            f"Percent of each actual class’s {cases}, by predicted class. Right answers are on the"
            " diagonal.",
            [build_matrix_grid(report, headline, "rows", narrow=True)],
        )
    class_noun, class_plural = report.class_nouns
    recalls = tuple(
        (name, recall)
        for name, result in zip(report.terms.names, headline.classes, strict=True)
        if (recall := result.metrics["recall"]).value is not None
    )
    if not recalls:
        return Figure(f"No label applies to any of these {cases}.", [])
    if len(recalls) <= _MAX_NAMED_CLASSES:
        return Figure(
            f"Recall for each {class_noun}, with its {format_confidence_level(report)} interval:"
            f" the share of its {cases} that the model found.",
            [RecallChart(recalls)],
        )
    values = tuple(recall.value or 0 for _, recall in recalls)
    return Figure(
        f"How recall is spread over the {class_plural}. Those on the left are the ones that the"
        " model misses.",
        [SpreadChart(values, compute_median_recall(headline), "Recall", class_plural)],
    )


def build_key_table(report: Report) -> Table:
    """Return the key metrics with their interval plot, and the columns of each reference."""
    key_metrics = select_key_metrics(report)
    scale, bars, plot_note = _plot_intervals(key_metrics)
    references = list_references(report, key_metrics)
    subject = report.headline.model if len(report.models) > 1 else "Value"
    head: list[str | Scale] = ["Metric", format_interval_heading(report, subject)]
    head += [scale] if bars else []
    for reference in references:
        head += reference.value_heading, reference.difference_heading
    rows = []
    for key, estimate in key_metrics.items():
        cells: list[Cell] = [format_metric_name(key), build_estimate_cell(key, estimate)]
        cells += [bars.get(key, "")] if bars else []
        for reference in references:
            cells += reference.values[key], reference.differences[key]
        rows.append(Row(cells))
    note = " ".join(filter(None, (plot_note, *(reference.note for reference in references))))
    return Table("", head, rows, style=f"key references-{len(references)}", note=note)


def _plot_intervals(key_metrics: Mapping[str, Estimate]) -> tuple[Scale, dict[str, Bar], str]:
    """Return the scale, the bars by key and a note, for the metrics whose maximum is 1.

    The scale spans their intervals. If those would be too short to see on it, each is centered on
    its own value instead.
    """
    estimates = {
        key: estimate
        for key, estimate in key_metrics.items()
        if METRICS[key].bounds[1] == 1 and estimate.value is not None
    }
    offsets = {
        key: (estimate.low - estimate.value, estimate.high - estimate.value)
        for key, estimate in estimates.items()
        if estimate.value is not None and estimate.low is not None and estimate.high is not None
    }
    scale, note = Scale.from_estimates(estimates.values(), None), ""
    median_width = median([high - low for low, high in offsets.values()] or [0])
    if 0 < median_width < _MIN_INTERVAL_FRACTION * (scale.high - scale.low):
        radius = max(abs(offset) for pair in offsets.values() for offset in pair)
        step = 10 ** math.floor(math.log10(radius))
        radius = math.ceil(radius / step) * step
        scale = Scale(-radius, radius, reference=0)
        estimates = {key: Estimate(0, *pair) for key, pair in offsets.items()}
        note = "Each bar shows how far the interval reaches below and above its value."
    return scale, {key: scale.build_bar(estimate) for key, estimate in estimates.items()}, note
