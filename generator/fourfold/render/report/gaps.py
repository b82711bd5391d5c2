"""The table of tested gaps, shared by the sections on splits and on subgroups."""

from collections.abc import Sequence

from fourfold.evaluation.report import Gap, Report
from fourfold.formatting import format_rate
from fourfold.render.report.blocks import Row, Table
from fourfold.render.report.estimates import build_difference_cell, format_p_value_cell
from fourfold.render.report.phrases import format_interval_heading

MAX_GAP_ROWS = 10


def build_gap_table(
    report: Report,
    caption: str,
    rate_headings: tuple[str, str],
    row_labels: Sequence[str],
    gaps: Sequence[Gap],
) -> Table:
    """Return a table with a row for each of `gaps`: its two rates, their difference and test."""
    rows = [
        Row(
            [
                label,
                *map(format_rate, gap.rates),
                build_difference_cell(gap.difference),
                format_p_value_cell(gap.p),
                "Yes" if gap.beyond_chance else "No",
            ]
        )
        for label, gap in zip(row_labels, gaps, strict=True)
    ]
    if len(gaps) > 1:
        caption += (
            " Each p-value allows for all the gaps that were tested; each interval is for that gap"
            " alone."
        )
    head = ["Measure", *rate_headings, format_interval_heading(report, "Gap"), "p", "Beyond chance"]
    return Table(caption, head, rows)
