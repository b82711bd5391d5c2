"""Tests for a decline in metrics over a sequence of periods or of reports."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fourfold.evaluation.gaps import get_group_metrics
from fourfold.evaluation.report import SMALL_CLASS_SIZE, DriftKind, DriftTest, Report
from fourfold.metrics.contrasts import Contrast, Strata, Stratum
from fourfold.metrics.definitions import METRICS
from fourfold.metrics.sampling import Sampling
from fourfold.metrics.significance import apply_holm_correction

_MIN_TREND_PERIODS = 3


class MetricSeries(NamedTuple):
    """One metric in independent samples, which have `names` and ascending `positions` in time."""

    names: Sequence[str]
    positions: Sequence[int]
    strata: Sequence[Stratum]


def get_drift_metrics(report: Report) -> tuple[str, ...]:
    """Return the keys of the metrics that are tested for a decline, most general first."""
    keys = ("roc_auc", *get_group_metrics(report))
    return tuple(key for key in keys if key in report.headline.metrics)


def run_drift_tests(
    model: str, series: Mapping[str, MetricSeries], sampling: Sampling, has_dips: bool = True
) -> tuple[DriftTest, ...]:
    """Return each metric's trend, its clearest step and, if `has_dips`, its clearest dip.

    The tests of all kinds and metrics are one Holm family.
    """
    family = [
        test for key in series for test in _test_metric(model, key, series[key], sampling, has_dips)
    ]
    p_values = apply_holm_correction([test.p for test in family])
    return tuple(
        replace(test, p=p, beyond_chance=p < 1 - sampling.level)
        for test, p in zip(family, p_values, strict=True)
    )


def _test_metric(
    model: str, key: str, series: MetricSeries, sampling: Sampling, has_dips: bool
) -> Iterator[DriftTest]:
    """Yield the tests of `key`. Each p-value allows for the periods that were searched."""
    if len(periods := series.names) < 2:
        return
    strata = Strata.from_estimates(series.strata, sampling)
    sign = 1 if METRICS[key].better == "higher" else -1
    if len(periods) >= _MIN_TREND_PERIODS and strata.sizes.sum() >= 2 * SMALL_CLASS_SIZE:
        positions = np.array(series.positions, np.float64)
        change, p = strata.fit_trend(positions)
        assert change.value is not None
        center = np.average(positions, weights=strata.sizes)
        start = strata.compute_mean(np.ones(len(periods), bool))
        start -= float(change.value * (center - positions[0]) / np.ptp(positions))
        start, end = np.clip([start, start + change.value], 0, 1).tolist()
        yield DriftTest(model, key, "trend", periods[0], periods[-1], start, end, change, p)
    rows = np.arange(len(periods))
    kinds: tuple[DriftKind, ...] = ("step", "dip") if has_dips else ("step",)
    masks_by_kind = {
        "step": [rows >= row for row in rows[1:]],
        "dip": [rows == row for row in rows[1:-1]],
    }
    for kind in kinds:
        masks = [
            mask
            for mask in masks_by_kind[kind]
            if min(strata.sizes[mask].sum(), strata.sizes[~mask].sum()) >= SMALL_CLASS_SIZE
        ]
        if masks:
            contrasts = map(strata.compare_means, masks)
            mask, (change, p) = min(
                zip(masks, contrasts, strict=True),
                key=lambda item: sign * _compute_z_score(item[1]),
            )
            first, last = (periods[row] for row in rows[mask][[0, -1]])
            before, after = strata.compute_mean(~mask), strata.compute_mean(mask)
            yield DriftTest(
                model, key, kind, first, last, before, after, change, min(1, p * len(masks))
            )


def _compute_z_score(contrast: Contrast) -> float:
    """Return the estimate of `contrast` divided by its standard error, or 0 without one."""
    estimate = contrast.estimate
    return (estimate.value or 0) / estimate.se if estimate.se else 0
