"""Adds parity ratios to the evaluations of a binary report that has groups."""

from collections import defaultdict

from fourfold.evaluation.report import Evaluation, Report
from fourfold.metrics.definitions import METRICS, PARITY_METRICS
from fourfold.metrics.intervals import Estimate
from fourfold.metrics.parity import estimate_parity_ratios
from fourfold.metrics.sampling import Sampling


def add_parity_ratios(report: Report, sampling: Sampling) -> Report:
    """Return `report` with each judged group's ratios, and the lowest of them on each model."""
    if report.positive is None:
        return report
    additions: dict[int, dict[str, Estimate]] = defaultdict(dict)
    for model in report.models:
        breakdowns = report.get_breakdowns(model.name).values()
        for key in PARITY_METRICS if breakdowns else ():
            lowest_ratios = []
            for groups in breakdowns:
                ratios, lowest = _compute_ratios(groups, key, sampling)
                lowest_ratios.append(lowest)
                for group, ratio in zip(groups, ratios, strict=True):
                    additions[id(group)][f"{key}_ratio"] = ratio
            # An undefined ratio sorts first, so that a gate on all breakdowns fails on it.
            additions[id(model.overall)][f"{key}_ratio"] = min(
                lowest_ratios, key=lambda ratio: -1 if ratio.value is None else ratio.value
            )
    return report.add_metrics(lambda evaluation: additions.get(id(evaluation), {}))


def _compute_ratios(
    groups: list[Evaluation], key: str, sampling: Sampling
) -> tuple[list[Estimate], Estimate]:
    """Return the parity ratio of metric `key` in each of `groups`, and the lowest of them."""
    rates, name = [group.metrics[key] for group in groups], METRICS[key].name
    defined = [rate for rate in rates if rate.value is not None]
    if len(defined) < 2 or not any(rate.value for rate in defined):
        undefined = Estimate.undefined(
            f"fewer than two groups have a {name}" if len(defined) < 2 else f"every {name} is 0"
        )
        return [undefined] * len(groups), undefined
    ratios, lowest = estimate_parity_ratios(defined, sampling)
    remaining = iter(ratios)
    return [rate if rate.value is None else next(remaining) for rate in rates], lowest
