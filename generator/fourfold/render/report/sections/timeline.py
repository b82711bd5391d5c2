"""Results by period, the drift of the model's output, and the tests for a decline."""

from collections.abc import Iterator, Sequence

from fourfold.dataset import PERIOD_KEY
from fourfold.evaluation.drift import get_drift_metrics
from fourfold.evaluation.report import DriftTest, Evaluation, Report, Timeline
from fourfold.figures.timeline import TimelineChart, TimelinePanel
from fourfold.formatting import capitalize_first, format_integer, format_percent, format_rate
from fourfold.render.report.blocks import Block, Cell, Figure, Row, Table
from fourfold.render.report.estimates import (
    build_difference_cell,
    build_metric_cells,
    format_metric_name,
    format_p_value_cell,
)
from fourfold.render.report.phrases import (
    format_confidence_level,
    format_interval_heading,
    format_model_qualifier,
)

_MAX_TABLE_PERIODS = 36


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield the headline model's figure and tables, if the report has periods."""
    if (timeline := report.timeline) is None:
        return
    periods = [period for period in report.get_periods(report.headline.model) if period.n]
    dated = [period for period in periods if period.group[PERIOD_KEY] in timeline.indexes]
    if len(dated) > 1:
        yield _build_figure(report, timeline, dated)
    yield _build_period_table(report, timeline, periods)
    if timeline.tests:
        yield build_test_table(report, timeline.tests, "a trend, a lasting drop, or a dip")


def _build_figure(report: Report, timeline: Timeline, periods: Sequence[Evaluation]) -> Figure:
    """Return a panel for each tested metric, for the prevalence and for PSI."""
    keys = [*get_drift_metrics(report), "prevalence", "psi"]
    panels = [
        TimelinePanel(
            format_metric_name(key),
            tuple(period.metrics[key] for period in periods),
            None if key == "psi" else report.headline.metrics[key].value,
        )
        for key in keys
        if all(key in period.metrics for period in periods)
    ]
    names = tuple(period.group[PERIOD_KEY] for period in periods)
    chart = TimelineChart(
        names,
        tuple(timeline.indexes[name] for name in names),
        tuple(period.small for period in periods),
        tuple(panels),
    )
    caption = (
        f"Results{format_model_qualifier(report, report.headline.model)} by {timeline.unit} of"
        f" ‘{timeline.column}’, with {format_confidence_level(report)} intervals. A dashed line is"
        f" the value for all {report.terms.cases}: look for a run of intervals on one side of it."
    )
    if any(period.small for period in periods):
        caption += f" A hollow mark is a {timeline.unit} with few {report.terms.cases} of a class."
    return Figure(caption, [chart])


def _build_period_table(report: Report, timeline: Timeline, periods: Sequence[Evaluation]) -> Table:
    """Return the metrics of the latest `periods`, and of all cases."""
    keys, headline = get_drift_metrics(report), report.headline
    has_psi, is_binary = "psi" in headline.metrics, report.positive is not None

    def build_row(label: str, evaluation: Evaluation, style: str = "") -> Row:
        cells: list[Cell] = [label, format_integer(evaluation.n)]
        if is_binary:
            cells.append(format_percent(evaluation.metrics["prevalence"].value or 0))
        cells += build_metric_cells(evaluation, keys, compact=True)
        if has_psi:
            cells += build_metric_cells(evaluation, ["psi"]) if evaluation.group else [""]
        return Row(cells, style)

    rows = [build_row(period.group[PERIOD_KEY], period) for period in periods[-_MAX_TABLE_PERIODS:]]
    caption = f"Each {timeline.unit}, at the one operating point of page one."
    if has_psi:
        caption += (
            f" PSI measures how far the {timeline.psi_subject} have moved from those of"
            f" {timeline.psi_reference}. By custom, under 0.1 is stable and over 0.25 is a large"
            f" shift, though with under 200 {report.terms.cases} chance alone can give 0.1."
        )
    if len(periods) > len(rows):
        caption += (
            f" These are the last {len(rows)} of {format_integer(len(periods))} in report.json."
        )
    head = [capitalize_first(timeline.unit), capitalize_first(report.terms.cases)]
    head += [*["Positive"] * is_binary, *map(format_metric_name, keys), *["PSI"] * has_psi]
    return Table(caption, head, [*rows, build_row("All", headline, "total")], style="dense")


def build_test_table(report: Report, tests: Sequence[DriftTest], patterns: str) -> Table:
    """Return the clearest of the `tests` of each metric. `patterns` names their kinds."""
    rows = []
    for key in dict.fromkeys(test.metric for test in tests):
        test = max((test for test in tests if test.metric == key), key=DriftTest.get_strength)
        pattern = {
            "trend": "Trend, first to last",
            "step": f"From {test.first_period} on",
            "dip": f"In {test.first_period} alone",
        }[test.kind]
        cells: list[Cell] = [format_metric_name(key), pattern]
        cells += [format_rate(test.before), format_rate(test.after)]
        cells += [build_difference_cell(test.change), format_p_value_cell(test.p)]
        rows.append(Row([*cells, "Yes" if test.beyond_chance else "No"]))
    head = ["Measure", "Pattern", "From", "To", format_interval_heading(report, "Change"), "p"]
    return Table(
        f"The clearest change in each measure: {patterns}. Each p-value"
        " allows for every pattern that was tried. The intervals do not, so go by the p-value.",
        [*head, "Beyond chance"],
        rows,
        text_columns=(1,),
        style="dense",
    )
