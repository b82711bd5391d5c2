"""Tests gaps in error rates: a group against the rest, and training against held-out rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from fourfold.evaluation.report import Evaluation, Gap, Report
from fourfold.metrics.counts import get_proportion
from fourfold.metrics.intervals import invert_wilson_width
from fourfold.metrics.sampling import Sampling
from fourfold.metrics.significance import Proportion, apply_holm_correction, compare_proportions


class _Rate(NamedTuple):
    proportion: Proportion
    design_effect: float  # the trials, or their weight, that one independent case is worth


def get_group_metrics(report: Report) -> tuple[str, ...]:
    """Return the keys of the metrics on which groups are compared."""
    return (get_overall_metric(report),) if report.positive is None else ("recall", "fpr")


def get_overall_metric(report: Report) -> str:
    """Return the key of the metric that is the fraction of fully correct cases."""
    return "exact_match" if report.task == "multilabel" else "accuracy"


def compute_group_gaps(report: Report, sampling: Sampling) -> tuple[Gap, ...]:
    """Return the headline model's gaps between each group and the rest, as one Holm family."""
    family = [
        gap
        for groups in report.get_breakdowns(report.headline.model).values()
        for metric in get_group_metrics(report)
        for gap in _compare_groups(report, groups, metric, sampling.z)
    ]
    return _adjust_p_values(family, sampling.level)


def _compare_groups(
    report: Report, groups: Sequence[Evaluation], metric: str, z: float
) -> Iterator[Gap]:
    """Yield the unadjusted gap in `metric` between each of `groups` and the rest, worst first."""
    total, total_design_effect = _get_rate(report.headline, metric, report.positive, z)
    # A group that some repeats lack is averaged over fewer, so the total does not contain it.
    groups = [group for group in groups if group.repeats == report.headline.repeats]
    rates = [(group, _get_rate(group, metric, report.positive, z)) for group in groups]
    rates = [(group, rate) for group, rate in rates if 0 < rate.proportion.trials < total.trials]
    rates.sort(
        key=lambda item: item[1].proportion.hits / item[1].proportion.trials,
        reverse=metric == "fpr",
    )
    # With two groups, both tests against the rest are the same test.
    for group, rate in rates[:1] if len(rates) == 2 else rates:
        rest = Proportion(total.hits - rate.proportion.hits, total.trials - rate.proportion.trials)
        rest_effect = total_design_effect
        if group.is_weighted:  # design effect × trials is a sum of squared weights, so it subtracts
            squares = (
                total_design_effect * total.trials - rate.design_effect * rate.proportion.trials
            )
            rest_effect = min(max(rest_effect, squares / rest.trials), rest.trials)
        yield _build_gap(group, metric, report.positive, rate, _Rate(rest, rest_effect), z)


def compute_training_gaps(report: Report, sampling: Sampling) -> tuple[Gap, ...]:
    """Return the gaps between training and validation rows, overall and in each class's recall.

    Each model's gaps are one Holm family.
    """
    splits = report.splits
    if splits.training in (None, splits.validation):
        return ()
    measures = [
        (get_overall_metric(report), None),
        *(("recall", index) for index in range(len(report.labels))),
    ]
    gaps: list[Gap] = []
    for model in report.models:
        training = report.find_evaluation(model.name, splits.training)
        held_out = report.find_evaluation(model.name, splits.validation)
        if training is None or held_out is None:
            continue
        family = []
        for metric, label in measures:
            own, other = (
                _get_rate(side, metric, label, sampling.z) for side in (training, held_out)
            )
            if own.proportion.trials and other.proportion.trials:
                family.append(_build_gap(training, metric, label, own, other, sampling.z))
        gaps += _adjust_p_values(family, sampling.level)
    return tuple(gaps)


def _get_rate(evaluation: Evaluation, metric: str, label: int | None, z: float) -> _Rate:
    """Return the counts and design effect of `metric`, overall or for the class index `label`."""
    if label is None:
        estimate = evaluation.metrics[metric]
        proportion = Proportion(
            evaluation.convert_share_to_weight(estimate.value or 0), evaluation.total_weight
        )
    else:
        estimate = evaluation.classes[label].metrics[metric]
        proportion = get_proportion(metric, evaluation.classes[label].cells) or Proportion(0, 0)
    if not proportion.trials:
        return _Rate(proportion, 1)
    if estimate.low is None or estimate.high is None:  # no variance estimate: count it as one case
        return _Rate(proportion, proportion.trials)
    if evaluation.is_weighted:
        size = invert_wilson_width(estimate.value or 0, estimate.high - estimate.low, z)
        return _Rate(proportion, proportion.trials / max(size, 1))
    return _Rate(proportion, proportion.compute_design_effect(estimate))


def _build_gap(
    evaluation: Evaluation, metric: str, label: int | None, own: _Rate, other: _Rate, z: float
) -> Gap:
    """Return the unadjusted gap between `own`, which is from `evaluation`, and `other`."""
    effects = own.design_effect, other.design_effect
    if not evaluation.is_weighted:  # clusters alone: each side's estimate is too noisy to trust
        effects = max(effects), max(effects)
    difference, p = compare_proportions(own.proportion, other.proportion, z, effects)
    return Gap(
        model=evaluation.model,
        metric=metric,
        own=own.proportion,
        other=other.proportion,
        difference=difference,
        p=p,
        beyond_chance=False,
        group=evaluation.group,
        label=label,
    )


def _adjust_p_values(family: Sequence[Gap], level: float) -> tuple[Gap, ...]:
    """Return `family` with Holm-adjusted p-values, and significance at the confidence `level`."""
    p_values = apply_holm_correction([gap.p for gap in family])
    return tuple(
        replace(gap, p=p, beyond_chance=p < 1 - level)
        for gap, p in zip(family, p_values, strict=True)
    )
