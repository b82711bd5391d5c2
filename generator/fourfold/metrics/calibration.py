"""Calibration: how well predicted probabilities match observed frequencies."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from fourfold.arrays import Bools, Floats, Ints
from fourfold.metrics.intervals import (
    Estimate,
    compute_wilson_interval,
    estimate_mean_loss,
    estimate_on_linear_scale,
    invert_logit,
)
from fourfold.metrics.parallel import BLOCK_SIZE, apply_elementwise, map_blocks
from fourfold.metrics.sampling import Sampling
from fourfold.metrics.unseen_cases import widen_for_unseen_cases
from fourfold.metrics.weights import (
    WeightSums,
    compute_prior_weights,
    compute_weighted_interval,
    sum_weights_by_bin,
)

BIN_COUNT = 10
EPSILON = float(np.finfo(np.float64).eps)
_MAX_NEWTON_STEPS = 200


@dataclass(frozen=True)
class CalibrationBin:
    """One non-empty bin of a reliability diagram."""

    cases: int  # unweighted
    stated: float  # the mean predicted probability
    observed: float  # the observed frequency, whose interval is `low` to `high`
    low: float
    high: float
    share: float  # of the total weight


@dataclass(frozen=True)
class Calibration:
    """The calibration metrics and reliability bins of one evaluation."""

    metrics: dict[str, Estimate]
    bins: tuple[CalibrationBin, ...]
    clipped: int  # cases whose probability was within EPSILON of 0 or 1
    top_label: bool = False  # the probabilities are those of the predicted class


def compute_binary_calibration(
    probability: Floats, outcomes: Bools, sampling: Sampling
) -> Calibration:
    """Return the calibration of `probability`, the predicted chance that `outcomes` is true."""

    def compute_squared_error(p: Any, y: Any) -> Any:
        return (np.clip(p, 0, 1, dtype=np.float64) - y) ** 2

    def compute_log_loss(p: Any, y: Any) -> Any:
        return -np.log(np.abs(~y - _clip_probability(p)))

    def estimate_loss(compute_loss: Callable[[Any, Any], Any], max_loss: float) -> Estimate:
        losses = apply_elementwise(compute_loss, probability, outcomes)
        mean, total = (
            estimate_mean_loss(losses, sampling, max_loss),
            sampling.sum_weights(len(losses)),
        )

        def compute_influence(rows: Ints, y: Bools) -> Any:
            return (compute_loss(probability[rows], y) - mean.value) / total

        return widen_for_unseen_cases(mean, outcomes, sampling, compute_influence, (0, max_loss))

    reliability = _compute_reliability(probability, outcomes, sampling)
    losses = {
        "brier": estimate_loss(compute_squared_error, 1),
        "log_loss": estimate_loss(compute_log_loss, math.inf),
    }
    return replace(reliability, metrics=losses | reliability.metrics)


def compute_top_label_calibration(
    confidence: Floats, is_correct: Bools, sampling: Sampling
) -> Calibration:
    """Return the calibration of `confidence`, the probability of the predicted class."""
    return replace(_compute_reliability(confidence, is_correct, sampling), top_label=True)


def compute_multiclass_calibration(
    probabilities: Floats, truth: Ints, predicted: Ints, sampling: Sampling
) -> Calibration:
    """Return the Brier score and log loss over all classes, with the top-label calibration."""
    rows = np.arange(len(truth))
    truth_probability = probabilities[rows, truth].astype(np.float64)
    squared_norms = np.einsum("ij,ij->i", probabilities, probabilities, dtype=np.float64)
    max_brier = 1 if probabilities.shape[1] == 2 else 2  # two classes keep the binary scale
    squared_errors = np.maximum(squared_norms - 2 * truth_probability + 1, 0) * (max_brier / 2)
    losses = {
        "brier": estimate_mean_loss(squared_errors, sampling, max_brier),
        "log_loss": estimate_mean_loss(-np.log(_clip_probability(truth_probability)), sampling),
    }
    top_label = compute_top_label_calibration(
        probabilities[rows, predicted], predicted == truth, sampling
    )
    return replace(
        top_label,
        metrics=losses | top_label.metrics,
        clipped=_count_clipped(truth_probability, sampling),
    )


def _clip_probability(probability: Any) -> Any:
    """Return `probability` as float64 within [EPSILON, 1 - EPSILON], so that logs are finite."""
    return np.clip(probability.astype(np.float64, copy=False), EPSILON, 1 - EPSILON)


def _count_clipped(probability: Floats, sampling: Sampling) -> int:
    """Return the number of cases that `_clip_probability` changes."""
    is_clipped = (probability < EPSILON) | (probability > np.float64(1 - EPSILON))
    return int(sampling.sum_over_cases(is_clipped))


def _compute_bin_index(probability: Any) -> Any:
    """Return each probability's equal-width bin. A bin includes its upper edge."""
    return np.clip(np.ceil(probability * BIN_COUNT) - 1, 0, BIN_COUNT - 1).astype(np.intp)


def _compute_reliability(probability: Floats, outcomes: Bools, sampling: Sampling) -> Calibration:
    """Return the reliability bins, the calibration error, the slope and the intercept."""

    def sum_block(block: slice) -> tuple[WeightSums, Any]:
        """Return the weights and the probability sums, each indexed by 2 × bin + outcome."""
        p, design = probability[block], sampling.select_rows(block)
        codes = 2 * _compute_bin_index(p) + outcomes[block]
        mass = np.clip(p, 0, 1, dtype=np.float64)
        if design.row_weights is not None:
            mass *= design.row_weights
        return sum_weights_by_bin(codes, 2 * BIN_COUNT, design), np.bincount(
            codes, mass, 2 * BIN_COUNT
        )

    blocks = map_blocks(sum_block, len(probability))
    sums, mass = (reduce(operator.add, parts) for parts in zip(*blocks, strict=True))
    totals, expected = sums.totals.reshape(-1, 2), mass.reshape(-1, 2).sum(axis=1)
    sizes, observed, filled = totals.sum(axis=1), totals[:, 1], np.flatnonzero(sums.cases)
    by_outcome, by_bin = compute_prior_weights(
        sums.select_bins(filled), filled % 2, filled // 2, (2, BIN_COUNT), sampling
    )
    bins = []
    for index in np.flatnonzero(sizes):
        design_effect = float(sampling.repeat_count)
        if sampling.cluster is not None:
            rows = _compute_bin_index(probability) == index
            design_effect = sampling.select_rows(rows).compute_design_effect(outcomes[rows])
        size, hits = float(sizes[index]), float(observed[index])
        bin_sums = sums.select_bins([2 * index, 2 * index + 1])
        if sampling.weights is None:
            interval = compute_wilson_interval(
                hits / design_effect, size / design_effect, sampling.z
            )
        else:
            prior_weights = np.minimum(by_outcome, by_bin[index])
            interval = compute_weighted_interval(bin_sums, prior_weights, sampling.z, design_effect)
        stated, share = float(expected[index] / size), float(size / sizes.sum())
        bins.append(
            CalibrationBin(int(bin_sums.cases.sum()), stated, hits / size, *interval, share)
        )
    slope, intercept = _estimate_slope_and_intercept(probability, outcomes, sampling)
    metrics = {
        "ece": Estimate(float(np.abs(observed - expected).sum() / sizes.sum())),
        "calibration_slope": slope,
        "calibration_intercept": intercept,
    }
    return Calibration(metrics, tuple(bins), _count_clipped(probability, sampling))


def _estimate_slope_and_intercept(
    probability: Floats, outcomes: Bools, sampling: Sampling
) -> tuple[Estimate, Estimate]:
    """Regress `outcomes` on the logit of `probability`; for the intercept, with slope 1."""
    if outcomes.all() or not outcomes.any():
        undefined = Estimate.undefined("every case has the same outcome, so no line can be fitted")
        return undefined, undefined

    def compute_logit(p: Any) -> Any:
        p = _clip_probability(p)
        return np.log(p / (1 - p))

    logit = apply_elementwise(compute_logit, probability)
    if _has_class_overlap(logit, outcomes):
        slope_sampling = sampling.limit_to_rarer_class(outcomes)
        slope = _estimate_coefficient(logit, outcomes, slope_sampling, fit_slope=True)
    else:
        slope = Estimate.undefined(
            "the probabilities of the two outcomes do not overlap, so no slope fits"
        )
    return slope, _estimate_coefficient(logit, outcomes, sampling, fit_slope=False)


def _has_class_overlap(logit: Floats, outcomes: Bools) -> bool:
    """Return whether the two outcomes' ranges of `logit` overlap, so that a finite slope exists."""

    def has_overlap(rows: slice) -> bool:
        true, false = logit[rows][outcomes[rows]], logit[rows][~outcomes[rows]]
        return bool(
            len(true) and len(false) and true.min() < false.max() and false.min() < true.max()
        )

    return has_overlap(slice(BLOCK_SIZE)) or has_overlap(slice(None))


def _estimate_coefficient(
    logit: Floats, outcomes: Bools, sampling: Sampling, *, fit_slope: bool
) -> Estimate:
    """Return the logistic slope if `fit_slope`, else the intercept with the slope fixed at 1."""
    initial = np.array([0.0, 0.0 if fit_slope else 1.0])
    if len(logit) > 4 * BLOCK_SIZE:  # a warm start from a subsample saves most full passes
        rows = slice(None, None, len(logit) // (2 * BLOCK_SIZE))
        subsample = logit[rows].copy(), outcomes[rows], sampling.select_rows(rows)
        if fit := _fit_logistic(*subsample, initial, fit_slope):
            initial = fit[0]
    fit = _fit_logistic(logit, outcomes, sampling, initial, fit_slope)
    if fit is None:
        return Estimate.undefined("the probabilities are too extreme for a line to be fitted")
    (intercept, slope), covariance = fit
    variance = covariance[-1, -1]

    def compute_influence(x: Any, y: Any) -> Any:
        leverage = covariance[1, 0] + covariance[1, 1] * x if fit_slope else covariance[0, 0]
        return leverage * (y - invert_logit(intercept + slope * x))

    if not sampling.is_simple:  # the sandwich estimator
        variance = sampling.compute_variance(apply_elementwise(compute_influence, logit, outcomes))
    value = float(slope if fit_slope else intercept)
    estimate = estimate_on_linear_scale(value, math.sqrt(variance), sampling, "wald")
    return widen_for_unseen_cases(
        estimate, outcomes, sampling, lambda rows, y: compute_influence(logit[rows], y)
    )


def _fit_logistic(
    logit: Floats, outcomes: Bools, sampling: Sampling, coefficients: Any, fit_slope: bool
) -> tuple[Any, Any] | None:
    """Fit (intercept, slope) by damped Newton steps, starting from `coefficients`.

    Return them with the covariance of those that are fitted, or None if they do not converge.
    """
    weights = sampling.row_weights
    # The limits below are for weights that average 1.
    mean_weight = sampling.sum_weights(len(logit)) / sampling.count_cases(len(logit))

    def sum_block(block: slice) -> Any:
        """Return the information matrix, with the gradient as its last column."""
        x = logit[block]
        with np.errstate(over="ignore"):
            fitted = 1 / (1 + np.exp(-coefficients[1] * x - coefficients[0]))
        residual, variance = outcomes[block] - fitted, fitted * (1 - fitted)
        if weights is not None:
            residual, variance = residual * weights[block], variance * weights[block]
        if not fit_slope:
            return [[variance.sum(), residual.sum()]]
        moment = variance * x
        return [
            [variance.sum(), moment.sum(), residual.sum()],
            [moment.sum(), np.einsum("i,i", moment, x), np.einsum("i,i", residual, x)],
        ]

    parameter_count, max_step = 1 + fit_slope, 2.0
    applied_step = np.zeros(parameter_count)
    for _ in range(_MAX_NEWTON_STEPS):
        system = np.sum(map_blocks(sum_block, len(logit)), axis=0) / mean_weight
        if not np.linalg.det(system[:, :-1]) > 1e-200:
            return None
        covariance = np.linalg.inv(system[:, :-1])
        step = covariance @ system[:, -1]
        step_size = np.abs(step).max()
        # Far from the optimum a full step overshoots, so the limit halves at each reversal.
        max_step *= 0.5 if step @ applied_step < 0 else 1.2
        applied_step = step * min(1, max_step / max(step_size, 1e-300))
        coefficients = coefficients + np.append(applied_step, [0] * (2 - parameter_count))
        if step_size < 1e-4:  # the remaining error is about the square of the last step
            is_finite = 0 < covariance[-1, -1] < 1e8
            return (coefficients, covariance / mean_weight) if is_finite else None
    return None
