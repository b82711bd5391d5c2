"""A smooth reliability curve with its band, and bins and a range that follow the data.

For drawing only. The sorted scores are compressed into a few hundred nodes, so that the fit costs
the same for any number of rows.
"""

from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from fourfold.arrays import Bools, Floats, Ints
from fourfold.metrics.calibration import CalibrationBin
from fourfold.metrics.curves import Histogram, Series, build_histogram
from fourfold.metrics.intervals import compute_wilson_interval, invert_logit
from fourfold.metrics.ranking import SortedScores, ThresholdSweep
from fourfold.metrics.sampling import Sampling

_QUANTILES_PER_CLASS = 200
_GRID_SIZE, _HISTOGRAM_BIN_COUNT = 49, 40
_TAIL_SHARE = 0.005  # of the scores at each end, which the curve does not cover
_MIN_CASES_PER_BIN = 10  # of the rarer outcome, on average; also the fewest that a curve needs
_MIN_BINS, _MAX_BINS = 3, 10
# The positions of the spline's knots, by the fewest cases of the rarer outcome that they need.
_KNOT_SHARES = frozendict(
    {1000: (0.05, 0.275, 0.5, 0.725, 0.95), 100: (0.05, 0.35, 0.65, 0.95), 30: (0.1, 0.5, 0.9)}
)
# Axes are logarithmic if the median score is under this, and the range spans this factor.
_MAX_LOG_MEDIAN, _MIN_LOG_RANGE = 0.03, 20
_MAX_LOG_RANGE = 1e5
_MAX_NEWTON_STEPS = 50


@dataclass(frozen=True)
class CalibrationCurve:
    """The observed rate at each of the `stated` probabilities, which are empty if no curve fits."""

    stated: Series
    observed: Series
    low: Series
    high: Series
    bins: tuple[CalibrationBin, ...]
    distribution: Histogram  # its edges span the plotted range
    is_logarithmic: bool


@dataclass(frozen=True)
class _Nodes:
    """Runs of cases with one outcome and nearly one score, with an array element for each."""

    scores: Floats
    outcomes: Bools
    weights: Floats
    squared_weights: Floats
    case_counts: Ints
    codes: Ints  # 2 × the index of the run's interval of scores + its outcome


def _summarize_runs(side: SortedScores, edges: Floats, outcome: bool) -> list[Any]:
    """Return the fields of `_Nodes` for the non-empty runs of `side` that start at `edges`."""
    bounds = np.append(side.scores.searchsorted(edges), len(side.scores))
    used = np.flatnonzero(np.diff(bounds))
    weights, squares = (
        -np.diff(s.count_above(edges), append=0) for s in (side, side.square_weights())
    )
    if not side.is_weighted:
        counts = weights
    else:
        counts = np.diff(
            bounds if side.counts is None else np.append(0, side.counts.cumsum())[bounds]
        )
    middle = (side.scores[(bounds[used] + bounds[used + 1] - shift) // 2] for shift in (0, 1))
    scores = np.clip(np.mean([*middle], axis=0, dtype=np.float64), 0, 1)
    # A difference of cumulative sums can lose a tiny square, which is at least this.
    squares = np.maximum(squares[used], weights[used].astype(float) ** 2 / counts[used])
    return [
        scores,
        np.full(len(used), outcome),
        weights[used],
        squares,
        counts[used],
        2 * used + outcome,
    ]


class _CurveFitter:
    """The nodes of one sweep, and variances of sums over them under its sampling design."""

    def __init__(
        self, sweep: ThresholdSweep, scores: Floats, outcomes: Bools, sampling: Sampling
    ) -> None:
        shares = np.linspace(0, 1, _QUANTILES_PER_CLASS + 1)
        sides = (sweep.negatives, False), (sweep.positives, True)
        edges = np.unique(np.concatenate([side.get_quantiles(shares) for side, _ in sides]))
        runs = [_summarize_runs(side, edges, outcome) for side, outcome in sides if side.total]
        fields = [np.concatenate(parts) for parts in zip(*runs, strict=True)]
        order = np.argsort(fields[-1])
        self.nodes = nodes = _Nodes(*(field[order] for field in fields))
        self.rare_count = min(side.case_count for side, _ in sides) // sampling.repeat_count
        self.is_simple = sampling.is_simple and sampling.repeat_count == 1
        self.node_indexes: Ints | slice = slice(None)
        if sampling.cluster is None:  # a node acts as its effective number of equal cases
            self.sampling = replace(
                sampling,
                counts=nodes.weights.astype(float) ** 2 / nodes.squared_weights,
                weights=nodes.squared_weights / nodes.weights,
                strata=None if sampling.strata is None else nodes.outcomes,
            )
        else:
            self.sampling = sampling.limit_to_rarer_class(outcomes)
            row_codes = 2 * (edges.searchsorted(scores, "right") - 1) + outcomes
            self.node_indexes = nodes.codes.searchsorted(row_codes)
        # Half by cases and half by information, which for rare events lies in the highest scores.
        information = nodes.weights * (nodes.scores * (1 - nodes.scores) + 1e-300)
        mass = (nodes.weights / nodes.weights.sum() + information / information.sum()) / 2
        intervals = np.unique(nodes.codes // 2, return_inverse=True)[1]
        interval_mass = np.bincount(intervals, mass)
        self.positions = (interval_mass.cumsum() - interval_mass / 2)[intervals]

    def get_quantiles(self, shares: Any) -> Floats:
        """Return the scores at `shares` of the distribution that bins and knots follow."""
        indexes = self.positions.searchsorted(shares).clip(max=len(self.positions) - 1)
        scores: Floats = np.sort(self.nodes.scores[indexes])
        return scores

    def compute_variance(self, influence: Floats) -> float:
        """Return the variance of a statistic, given each node's `influence` per unit of weight."""
        return self.sampling.compute_variance(influence[self.node_indexes])

    def build_bins(self) -> tuple[CalibrationBin, ...]:
        """Return bins that hold about equal shares of `positions`."""
        nodes, bins = self.nodes, []
        bin_count = int(np.clip(self.rare_count // _MIN_CASES_PER_BIN, _MIN_BINS, _MAX_BINS))
        indexes = np.minimum(self.positions * bin_count, bin_count - 1).astype(int)
        for mask in (indexes == index for index in np.unique(indexes)):
            weights = nodes.weights * mask
            total = float(weights.sum())
            rate = float(weights[nodes.outcomes].sum() / total)
            size = total**2 / nodes.squared_weights[mask].sum() / self.sampling.repeat_count
            cases = max(1, round(nodes.case_counts[mask].sum() / self.sampling.repeat_count))
            variance = (
                0
                if self.is_simple
                else self.compute_variance(mask * (nodes.outcomes - rate) / total)
            )
            if variance > 0 and 0 < rate < 1:
                implied_size = rate * (1 - rate) / variance
                size = implied_size if self.sampling.cluster is None else min(implied_size, cases)
            interval = compute_wilson_interval(
                rate * size, float(size), self.sampling.critical_value
            )
            stated, share = (
                float(weights @ nodes.scores / total),
                total / float(nodes.weights.sum()),
            )
            low, high = map(float, interval)
            bins.append(CalibrationBin(cases, stated, rate, low, high, share))
        return tuple(bins)

    def fit_curve(self, grid: Floats) -> list[Floats] | None:
        """Return the rate and its two bounds at `grid`, from a logistic fit of a natural spline."""
        nodes = self.nodes
        inner = nodes.scores[(nodes.scores > 0) & (nodes.scores < 1)]
        if self.rare_count < _MIN_CASES_PER_BIN or len(np.unique(inner)) < _MAX_BINS:
            return None

        def compute_logit(p: Floats) -> Floats:
            """Return the logit of `p`, with 0 and 1 just beyond the other scores."""
            low, high = float(inner.min()) / 2, (1 + float(inner.max())) / 2
            p = np.clip(p, max(low, 1e-15), min(high, 1 - 1e-15))
            return np.asarray(np.log(p / (1 - p)))

        shares = next(
            (s for count, s in _KNOT_SHARES.items() if self.rare_count >= count), (0.1, 0.9)
        )
        knots = np.unique(compute_logit(self.get_quantiles(shares)))
        design, grid_design = (
            _build_spline_basis(compute_logit(p), knots) for p in (nodes.scores, grid)
        )
        fit = _fit_logistic(design, nodes.outcomes, nodes.weights)
        if fit is None or not self.sampling.can_estimate_variance:
            return None
        coefficients, covariance = fit
        if not self.is_simple:  # the sandwich estimator
            residuals = nodes.outcomes - invert_logit(design @ coefficients)
            covariance = self._compute_covariance(design @ covariance * residuals[:, None])
        variances = np.einsum("ij,jk,ik->i", grid_design, covariance, grid_design)
        half_width = self.sampling.critical_value * np.sqrt(np.maximum(variances, 0))
        logits = grid_design @ coefficients
        return [
            np.exp(-np.logaddexp(0, -logits - offset)) for offset in (0, -half_width, half_width)
        ]

    def _compute_covariance(self, influence: Floats) -> Floats:
        """Return the covariance of the statistics whose influences are the columns given."""
        size = influence.shape[1]
        of_sums = np.empty((size, size))
        for row, column in combinations_with_replacement(range(size), 2):
            variance = self.compute_variance(influence[:, row] + influence[:, column])
            of_sums[row, column] = of_sums[column, row] = variance
        variances = of_sums.diagonal() / 4
        return np.asarray((of_sums - variances - variances[:, None]) / 2)


def _build_spline_basis(x: Floats, knots: Floats) -> Floats:
    """Return the natural cubic spline basis at `x`, which is a line for under three `knots`."""
    scale = np.ptp(knots) or 1.0
    x, knots = (x - knots[0]) / scale, (knots - knots[0]) / scale
    cubes = np.maximum(x[:, None] - knots, 0) ** 3
    differences = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.column_stack([np.ones(len(x)), x, differences[:, :-1] - differences[:, -1:]])


def _fit_logistic(design: Floats, outcomes: Bools, weights: Floats) -> tuple[Floats, Floats] | None:
    """Return the coefficients and the inverse information, or None if they do not converge."""

    def compute_loss(coefficients: Floats) -> float:
        return float(weights @ np.logaddexp(0, np.where(outcomes, -1, 1) * (design @ coefficients)))

    coefficients = np.zeros(design.shape[1])
    coefficients[0] = np.log(weights[outcomes].sum() / weights[~outcomes].sum())
    for _ in range(_MAX_NEWTON_STEPS):
        fitted = invert_logit(design @ coefficients)
        information = design.T * (weights * fitted * (1 - fitted)) @ design
        if not np.linalg.cond(information) < 1e12:
            return None
        covariance = np.linalg.inv(information)
        step = covariance @ (design.T @ (weights * (outcomes - fitted)))
        if np.abs(step).max() < 1e-5:  # the remaining error is about the square of this step
            return coefficients + step, covariance
        loss = compute_loss(coefficients)
        while compute_loss(coefficients + step) > loss and np.abs(step).max() > 1e-5:
            step /= 2
        coefficients = coefficients + step
    return None


def _round_outwards(low: float, high: float, *, is_logarithmic: bool) -> tuple[float, float]:
    """Return a round range within 0 to 1 that contains `low` to `high`, and shows no score."""
    if is_logarithmic:
        low_step, high_step = 10 ** np.floor(np.log10([low, high]))
    else:
        low_step = high_step = 10 ** np.floor(np.log10(max(high - low, 0.01) / 2))
    low, high = np.floor(low / low_step) * low_step, (np.floor(high / high_step) + 1) * high_step
    return float(f"{min(low, 1 - low_step):.9g}"), float(f"{min(high, 1):.9g}")


def build_calibration_curve(
    sweep: ThresholdSweep, scores: Floats, outcomes: Bools, sampling: Sampling
) -> CalibrationCurve:
    """Return the reliability of the probabilities `scores`, from which `sweep` was built."""
    fitter = _CurveFitter(sweep, scores, outcomes, sampling)
    nodes, bins = fitter.nodes, fitter.build_bins()
    low, high = fitter.get_quantiles([_TAIL_SHARE, 1 - _TAIL_SHARE]).tolist()
    median = nodes.scores[nodes.weights.cumsum().searchsorted(nodes.weights.sum() / 2)]
    lowest = max(low, float(nodes.scores[nodes.scores > 0].min(initial=1)), high / _MAX_LOG_RANGE)
    is_logarithmic = bool(0 < median < _MAX_LOG_MEDIAN and high >= _MIN_LOG_RANGE * lowest)
    low = lowest if is_logarithmic else low

    def build_range(start: float, stop: float, size: int) -> Floats:
        return np.geomspace(start, stop, size) if is_logarithmic else np.linspace(start, stop, size)

    grid = build_range(float(f"{low:.3g}"), float(f"{high:.3g}"), _GRID_SIZE)
    curve = fitter.fit_curve(grid)
    stated, observed, lows, highs = (
        (tuple(values.tolist()) for values in (grid, *curve)) if curve else [()] * 4
    )
    limits = _round_outwards(low, high, is_logarithmic=is_logarithmic)
    distribution = build_histogram(sweep, build_range(*limits, _HISTOGRAM_BIN_COUNT + 1))
    return CalibrationCurve(stated, observed, lows, highs, bins, distribution, is_logarithmic)
