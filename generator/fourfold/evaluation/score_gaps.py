"""Tests whether a group's ranking or calibration differs from that of the other groups."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fourfold.evaluation.report import Evaluation, Report, ScoreGap
from fourfold.evaluation.strata import select_strata
from fourfold.metrics.contrasts import Strata
from fourfold.metrics.sampling import Sampling
from fourfold.metrics.significance import apply_holm_correction

# The metrics that are tested, with their ideal values.
SCORE_GAP_METRICS = frozendict(roc_auc=1.0, calibration_intercept=0.0, calibration_slope=1.0)
# Gaps in rates are tested at the full level and raise the same finding, so these get a fifth of it.
_SIGNIFICANCE_SHARE = 0.2


def get_significance_level(confidence_level: float) -> float:
    """Return the adjusted p-value under which a `ScoreGap` is beyond chance."""
    return (1 - confidence_level) * _SIGNIFICANCE_SHARE


def compute_score_gaps(report: Report, sampling: Sampling) -> tuple[ScoreGap, ...]:
    """Return the headline model's gaps, as one Holm family. Small groups are left out."""
    family = [
        gap
        for groups in report.get_breakdowns(report.headline.model).values()
        for key in SCORE_GAP_METRICS
        for gap in _compare_groups([g for g in groups if not g.small], key, report, sampling)
    ]
    p_values = apply_holm_correction([gap.p for gap in family])
    return tuple(
        replace(gap, p=p, beyond_chance=p < get_significance_level(sampling.level))
        for gap, p in zip(family, p_values, strict=True)
    )


def _compare_groups(
    groups: Sequence[Evaluation], key: str, report: Report, sampling: Sampling
) -> Iterator[ScoreGap]:
    """Yield the unadjusted gap in `key` between each of `groups` and the mean of the others.

    The mean is used, and not the others' pooled rows, in which opposite faults would cancel.
    """
    groups, items = select_strata(groups, key, report.positive)
    if len(groups) < 2:
        return
    strata = Strata.from_estimates(items, sampling)
    # The intercept's standard error assumes a slope of 1; that of this ratio does not.
    ratio_strata = None
    if key == "calibration_intercept":
        _, ratios = select_strata(groups, "observed_expected_ratio", report.positive)
        ratio_strata = (
            Strata.from_estimates(ratios, sampling) if len(ratios) == len(items) else None
        )
    order = np.argsort(-np.abs(strata.values - SCORE_GAP_METRICS[key]), kind="stable")
    # With two groups, both tests against the other are the same test.
    for index in order[:1] if len(groups) == 2 else order:
        mask = np.arange(len(groups)) == index
        difference, p = strata.compare_means(mask)
        yield ScoreGap(
            model=groups[index].model,
            metric=key,
            group=groups[index].group,
            own=float(strata.values[index]),
            other=strata.compute_mean(~mask),
            difference=difference,
            p=max(p, ratio_strata.compare_means(mask).p) if ratio_strata else p,
        )
