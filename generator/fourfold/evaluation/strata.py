"""Collects one metric of several groups or periods for the tests in `metrics.contrasts`."""

from collections.abc import Sequence

from fourfold.evaluation.report import Evaluation
from fourfold.metrics.contrasts import Stratum

_CALIBRATION_KEYS = ("calibration_intercept", "calibration_slope")


def compute_stratum_size(key: str, case_count: int, positive_count: int | None) -> float:
    """Return the number of cases to which the variance of metric `key` is about inverse."""
    if positive_count is None or not case_count:
        return case_count
    negative_count = case_count - positive_count
    sizes = {"recall": positive_count, "fpr": negative_count}
    return sizes.get(key, positive_count * negative_count / case_count)


def get_stratum(evaluation: Evaluation, key: str, positive: int | None) -> Stratum | None:
    """Return the metric `key` of `evaluation`, or None if it has no interval to test with."""
    estimate = evaluation.metrics.get(key)
    if estimate is None or estimate.low is None:
        return None
    # With many probabilities of exactly 0 or 1, a fit reflects only the clipping.
    calibration = evaluation.calibration
    if key in _CALIBRATION_KEYS and calibration and calibration.clipped > evaluation.n / 10:
        return None
    positive_count = None if positive is None else evaluation.classes[positive].case_count
    size = compute_stratum_size(key, evaluation.n, positive_count)
    return Stratum(estimate, size, evaluation.clusters) if size else None


def select_strata(
    evaluations: Sequence[Evaluation], key: str, positive: int | None
) -> tuple[list[Evaluation], list[Stratum]]:
    """Return those of `evaluations` in which the metric `key` can be tested, and their strata."""
    pairs = [(e, stratum) for e in evaluations if (stratum := get_stratum(e, key, positive))]
    return [evaluation for evaluation, _ in pairs], [stratum for _, stratum in pairs]
