"""The comparison with the baseline report."""

from collections.abc import Iterator

from fourfold.evaluation import derived
from fourfold.evaluation.report import Report
from fourfold.formatting import (
    format_signed,
)
from fourfold.render.report.blocks import (
    Block,
    Row,
    Table,
)
from fourfold.render.report.estimates import (
    build_estimate_cell,
    format_metric_name,
)
from fourfold.render.report.summary import select_key_metrics


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield the table of key metrics in the baseline and now, if there is a baseline."""
    baseline = report.baseline
    if baseline is None:
        return
    rows = [
        Row(
            [
                format_metric_name(key),
                build_estimate_cell(key, baseline.metrics[key]),
                build_estimate_cell(key, estimate),
                format_signed(change),
            ]
        )
        for key, estimate in select_key_metrics(report).items()
        if (change := derived.compute_baseline_change(report, key)) is not None
    ]
    date = f" of {baseline.date}" if baseline.date else ""
    yield Table(
        f"This run beside the baseline{date}, which had"
        f" {report.terms.format_case_count(baseline.n)}. A baseline holds no rows, so its cases"
        " cannot be paired with these.",
        ["Metric", "Baseline", "Now", "Change"],
        rows,
    )
