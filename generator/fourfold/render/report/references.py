"""The other model and the baseline that page one and report.md show beside the key metrics."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from fourfold.evaluation import derived
from fourfold.evaluation.report import Model, Report
from fourfold.metrics.intervals import Estimate
from fourfold.render.report.blocks import Value
from fourfold.render.report.estimates import (
    build_change_cell,
    build_difference_cell,
    build_estimate_cell,
)

_MISSING = Value("–")


@dataclass(frozen=True)
class Reference:
    """Two table columns, by metric key: the reference's values, and the headline minus them."""

    value_heading: str
    difference_heading: str
    values: Mapping[str, Value]
    differences: Mapping[str, Value]
    note: str


def list_references(report: Report, key_metrics: Mapping[str, Estimate]) -> list[Reference]:
    """Return the strongest other model and the baseline, of those that `report` has."""
    references = []
    if rival := derived.find_strongest_rival(report):
        references.append(_build_rival_reference(report, rival, key_metrics))
    if report.baseline:
        values, changes = _build_cells(key_metrics, report.baseline.metrics)
        note = "The change since the baseline is not tested."
        references.append(Reference("Baseline", "Change", values, changes, note))
    return references


def _build_cells(
    key_metrics: Mapping[str, Estimate], other_metrics: Mapping[str, Estimate]
) -> tuple[dict[str, Value], dict[str, Value]]:
    """Return the cells of `other_metrics` and of the differences, both without intervals."""
    values, differences = dict.fromkeys(key_metrics, _MISSING), dict.fromkeys(key_metrics, _MISSING)
    for key, estimate in key_metrics.items():
        if other := other_metrics.get(key):
            values[key] = Value(build_estimate_cell(key, other).text)
            if (change := derived.subtract_estimates(estimate, other)) is not None:
                differences[key] = build_change_cell(change, estimate)
    return values, differences


def _build_rival_reference(
    report: Report, rival: Model, key_metrics: Mapping[str, Estimate]
) -> Reference:
    """Return the columns of `rival`. A tested difference has its interval and its outcome."""
    name = report.headline.model
    values, differences = _build_cells(key_metrics, rival.overall.metrics)
    tests = [
        test
        for test in report.comparisons
        if (test.a, test.b) == (name, rival.name) and test.metric in key_metrics
    ]
    outcomes: dict[str | None, str] = {name: "better", rival.name: "worse"}
    for test in tests:
        cell = build_difference_cell(test.difference)
        differences[test.metric] = replace(cell, note="", outcome=outcomes.get(test.winner, ""))
    sentences = [f"A difference is {name} minus {rival.name}"]
    if len(report.models) > 2:
        sentences[0] += f", the strongest of the {len(report.models) - 1} other models"
    case_counts = report.headline.n, rival.overall.n
    if any(test.n is not None and test.n != max(case_counts) for test in tests):
        sentences.append(f"One with an interval is on the {report.terms.cases} that both answered")
    sentences.append("Those with an interval are tested, and marked if they exceed chance")
    if any(test.unlike_thresholds for test in tests):
        sentences.append("The thresholds were set in different ways, so nothing at them is marked")
    return Reference(rival.name, "Difference", values, differences, f"{'. '.join(sentences)}.")
