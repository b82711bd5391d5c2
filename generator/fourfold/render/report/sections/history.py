"""The key metrics of earlier reports and of this one, and the tests for a decline."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from fourfold.evaluation.report import History, HistoryRun, Report
from fourfold.figures.timeline import HistoryChart, TimelinePanel
from fourfold.formatting import (
    capitalize_first,
    format_count,
    format_integer,
    format_list,
    format_significant,
)
from fourfold.metrics.definitions import METRICS
from fourfold.metrics.intervals import Estimate
from fourfold.render.report.blocks import Block, Cell, Figure, Paragraph, Row, Table
from fourfold.render.report.estimates import build_estimate_cell, format_metric_name
from fourfold.render.report.phrases import format_confidence_level
from fourfold.render.report.sections.timeline import build_test_table

_MAX_TABLE_RUNS, _MAX_TABLE_METRICS, _MAX_NOTES = 24, 4, 6
_INCOMPARABLE_MARK = "†"


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield the figure, the runs, why any are not comparable, and the tests."""
    if (history := report.history) is None:
        return
    keys = [key for key, estimate in history.runs[-1].metrics.items() if estimate.value is not None]
    if keys:
        yield _build_figure(report, history.runs, keys)
    yield _build_run_table(report, history.runs, keys[:_MAX_TABLE_METRICS])
    if notes := _list_incomparabilities(history):
        yield Paragraph(" ".join(notes), "Not comparable, and left out of the tests.")
    if history.tests:
        yield build_test_table(report, history.tests, "a trend or a lasting drop")


def _build_figure(report: Report, runs: Sequence[HistoryRun], keys: Sequence[str]) -> Figure:
    """Return a panel for each metric of `keys`, with `runs` evenly spaced."""
    panels = tuple(
        TimelinePanel(
            format_metric_name(key),
            tuple(run.metrics.get(key, Estimate(None)) for run in runs),
            runs[-1].metrics[key].value,
            tuple(key in run.incomparable for run in runs),
        )
        for key in keys
    )
    labels = tuple(run.label for run in runs)
    caption = (
        f"This report after {format_count(len(runs) - 1, 'earlier one')}, in order,"
        f" with {format_confidence_level(report)} intervals. A dashed line is this run’s value:"
        " look for earlier intervals that lie wholly on one side of it."
    )
    if any(run.incomparable for run in runs):
        caption += " A cross is not comparable with this run."
    for level in sorted({run.level for run in runs} - {report.options.interval}):
        names = format_list([run.label for run in runs if run.level == level], max_items=4)
        caption += f" The intervals of {names} are at {format_significant(100 * level)}%."
    return Figure(
        caption, [HistoryChart(labels, tuple(range(len(runs))), (False,) * len(runs), panels)]
    )


def _build_run_table(report: Report, runs: Sequence[HistoryRun], keys: Sequence[str]) -> Table:
    """Return the latest of `runs`, with a mark after each value that is not comparable."""
    has_versions = len({run.model_version for run in runs}) > 1

    def build_cell(run: HistoryRun, key: str) -> Cell:
        if key not in run.metrics:
            return "–"
        cell = build_estimate_cell(key, run.metrics[key], compact=True)
        return f"{cell.text} {_INCOMPARABLE_MARK}" if key in run.incomparable else cell

    rows = [
        Row(
            [
                capitalize_first(run.label),
                *[run.model_version or "–"] * has_versions,
                format_integer(run.n),
                *(build_cell(run, key) for key in keys),
            ],
            "total" if run is runs[-1] else "",
        )
        for run in runs[-_MAX_TABLE_RUNS:]
    ]
    caption = (
        f"Each report, by its date. A report holds no rows, so the runs are treated as separate"
        f" samples of {report.terms.cases}."
    )
    if any(run.incomparable for run in runs[-_MAX_TABLE_RUNS:]):
        caption += f" A value marked {_INCOMPARABLE_MARK} is not comparable with this run."
    if len(runs) > len(rows):
        caption += f" These are the last {len(rows)} of {format_integer(len(runs))} in report.json."
    head = ["Report", *["Version"] * has_versions, capitalize_first(report.terms.cases)]
    return Table(caption, [*head, *map(format_metric_name, keys)], rows, style="dense")


def _list_incomparabilities(history: History) -> list[str]:
    """Return a sentence for each reason, with the runs and the metrics that it affects."""
    labels: dict[tuple[str, str], list[str]] = defaultdict(list)
    for run in history.runs:
        for reason in dict.fromkeys(run.incomparable.values()):
            names = [METRICS[key].name for key, text in run.incomparable.items() if text == reason]
            is_partial = len(names) < len(history.runs[-1].metrics)
            labels[reason, f" ({format_list(names)})" if is_partial else ""].append(run.label)
    notes = [
        f"{capitalize_first(format_list(names, max_items=4))}{metrics}: {reason}."
        for (reason, metrics), names in labels.items()
    ]
    if omitted := notes[_MAX_NOTES:]:
        notes[_MAX_NOTES:] = [f"report.json has {format_count(len(omitted), 'more reason')}."]
    return notes
