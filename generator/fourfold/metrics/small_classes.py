"""Estimates the bias and variance of averages over small classes, by parametric bootstrap.

Reweighting the observed cases can neither empty a class nor populate one, so it misses two effects:
a class that by chance is never predicted counts as 0, and a class of one case has no variance.
Samples from a smoothed copy of the counts have both.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fourfold.metrics.definitions import Cells
from fourfold.metrics.multiclass import compute_average, divide_safely

LARGE_CLASS_SIZE = 300  # no correction is needed when every class has this many cases
# Pseudo-counts with which a class's recall and false positives shrink to the pooled rates.
_RECALL_PRIOR_SIZE, _FALSE_POSITIVE_PRIOR_SIZE = 4, 10
_MIN_SAMPLES, _MAX_SAMPLES = 100, 2000
_SAMPLE_ELEMENT_BUDGET = 100_000  # samples × classes


@dataclass(frozen=True)
class ParametricBootstrap:
    """Smoothed expected counts, and samples from them with a row per sample. TN is not modeled."""

    expected: Cells
    samples: Cells

    def compute_errors(self, kind: str, key: str) -> Any:
        """Return each sample's `kind` average of `key` minus that of the expected counts."""
        averages = compute_average(kind, key, self.samples)
        return averages[np.isfinite(averages)] - compute_average(kind, key, self.expected)


def run_parametric_bootstrap(
    observed: Cells, *, is_multilabel: bool, seed: int
) -> ParametricBootstrap:
    """Smooth the per-class counts `observed`, and sample new data sets of the same size."""
    expected, class_count = _smooth_cells(observed), len(observed.tp)
    sample_count = min(_MAX_SAMPLES, max(_MIN_SAMPLES, _SAMPLE_ELEMENT_BUDGET // class_count))
    rng, shape = np.random.default_rng([seed, 2]), (sample_count, class_count)
    sizes = expected.tp + expected.fn
    # Sizes far more equal than Poisson sampling gives were fixed by design, as in most benchmarks.
    is_stratified = sizes.min() >= 1 and sizes.var() < sizes.mean() / 4
    actual = np.rint(sizes).astype(np.int64) if is_stratified else rng.poisson(sizes, shape)
    tp = rng.binomial(actual, divide_safely(expected.tp, sizes, 0), shape)
    fn = actual - tp
    if is_multilabel:
        return ParametricBootstrap(expected, Cells(tp, fn, rng.poisson(expected.fp, shape), 0))
    # With one class per case, each false negative is another class's false positive.
    fp_fractions = expected.fp / expected.fp.sum()
    return ParametricBootstrap(
        expected._replace(fp=fp_fractions * expected.fn.sum()),
        Cells(tp, fn, rng.multinomial(fn.sum(axis=1), fp_fractions), 0),
    )


def _smooth_cells(observed: Cells) -> Cells:
    """Return `observed` shrunk to pooled rates, in which small classes weigh the most."""
    actual = observed.tp + observed.fn
    is_unseen = actual == 0
    # Good-Turing: the unseen classes together are about as frequent as those seen once.
    singleton_count = np.count_nonzero(~is_unseen & (actual < 1.5))
    sizes = np.where(is_unseen, min(1, singleton_count / max(1, is_unseen.sum())), actual)
    sizes *= actual.sum() / sizes.sum()

    shrinkage = _RECALL_PRIOR_SIZE / (actual + _RECALL_PRIOR_SIZE)
    pooled_recall = (shrinkage @ observed.tp + 0.4) / (shrinkage @ actual + 0.8)
    recall = (observed.tp + _RECALL_PRIOR_SIZE * pooled_recall) / (actual + _RECALL_PRIOR_SIZE)

    shrinkage = _FALSE_POSITIVE_PRIOR_SIZE / (sizes + _FALSE_POSITIVE_PRIOR_SIZE)
    pooled_fp = sizes * (shrinkage @ observed.fp + 0.5) / (shrinkage @ sizes + 1)
    fp = (1 - shrinkage) * observed.fp + shrinkage * pooled_fp
    return Cells(sizes * recall, sizes * (1 - recall), fp, 0)
