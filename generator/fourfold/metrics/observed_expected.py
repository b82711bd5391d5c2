"""The ratio of observed positives to the number that the probabilities predict."""

import math
from typing import Any

import numpy as np

from fourfold.arrays import Bools, Floats
from fourfold.metrics.intervals import SINGLE_CLUSTER_NOTE, Estimate
from fourfold.metrics.parallel import apply_elementwise
from fourfold.metrics.sampling import Sampling
from fourfold.metrics.unseen_cases import widen_for_unseen_cases


def estimate_observed_expected_ratio(
    probability: Floats, outcomes: Bools, sampling: Sampling
) -> Estimate:
    """Return the sum of `outcomes` over the sum of `probability`, with a log-scale interval."""
    observed = sampling.sum_weighted(outcomes)
    expected = sampling.sum_weighted(probability.astype(np.float64, copy=False))
    if expected <= 1e-100 * max(observed, 1):
        return Estimate.undefined("every probability is 0, so no positives are expected")
    ratio = observed / expected
    if not sampling.can_estimate_variance:
        return Estimate(ratio, note=SINGLE_CLUSTER_NOTE)
    if outcomes.all() or not outcomes.any():
        return Estimate(ratio, note="every case has the same outcome, so its spread is unknown")

    def compute_residual(p: Any, y: Any) -> Any:
        return y - ratio * p.astype(np.float64, copy=False)

    residuals = apply_elementwise(compute_residual, probability, outcomes)
    se = math.sqrt(sampling.compute_variance(residuals)) / expected
    factor = math.exp(min(sampling.critical_value * se / ratio, 100))
    return widen_for_unseen_cases(
        Estimate(ratio, ratio / factor, ratio * factor, "log-ratio", se),
        outcomes,
        sampling,
        lambda rows, y: compute_residual(probability[rows], y) / expected,
        (0, math.inf),
    )
