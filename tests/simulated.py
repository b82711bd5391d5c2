"""Generates synthetic model outputs whose true performance is known."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np
from scipy.sparse import csr_array

from fourfold.dataset import (
    PERIOD_KEY,
    CaseTable,
    CategoricalColumn,
    Dataset,
    ModelOutput,
    PeriodColumn,
)
from fourfold.evaluation.assemble import build_report
from fourfold.evaluation.options import ReviewOptions


def build_categorical_column(name, codes, levels=None):
    """Return the column `name` with `codes`. Its `levels` default to numbered names."""
    levels = levels or [f"{name}{index}" for index in range(codes.max() + 1)]
    return CategoricalColumn((name,), tuple((level,) for level in levels), codes)


def build_period_column(codes):
    """Return the consecutive months of 2026 that `codes` index."""
    indexes = {f"2026-{index + 1:02}": index for index in range(codes.max() + 1)}
    levels = tuple((name,) for name in indexes)
    return PeriodColumn((PERIOD_KEY,), levels, codes, source="date", unit="month", indexes=indexes)


def evaluate_table(task, class_count, table, baseline=None, **options):
    """Return the `Report` of the `CaseTable` `table`, with classes named by their indexes."""
    labels = tuple(map(str, range(class_count)))
    positive = 1 if task == "binary" else None
    dataset = Dataset(task, labels, positive, (table,), table.row_count)
    return build_report(dataset, ReviewOptions(**options), "2000-01-01", baseline)


def generate_binary_table(rng, n, prevalence, auc, cluster_size=1, models=1, auc_step=0.04):
    """Return `n` rows of calibrated probabilities; each further model's AUC is `auc_step` lower.

    Rows of a cluster share their truth and half of their noise variance.
    """
    cluster = np.arange(n) // cluster_size
    truth = (rng.random(cluster[-1] + 1) < prevalence)[cluster].astype(np.int8)
    shared_noise = (rng.normal(size=cluster[-1] + 1)[cluster] + rng.normal(size=n)) / np.sqrt(2)
    outputs = []
    for index in range(models):
        separation = np.sqrt(2) * NormalDist().inv_cdf(auc - auc_step * index)
        noise = 0.7 * shared_noise + np.sqrt(0.51) * rng.normal(size=n) if index else shared_noise
        logit = separation * (noise + separation * (truth - 0.5))
        logit += np.log(prevalence / (1 - prevalence))
        outputs.append(
            ModelOutput(f"m{index}", score=1 / (1 + np.exp(-logit)), score_kind="probability")
        )
    return CaseTable(truth, tuple(outputs), cluster=cluster if cluster_size > 1 else None)


def generate_equal_models_table(rng, n):
    """Return `n` binary rows with two models of equal true performance."""
    return generate_binary_table(rng, n, 0.3, 0.85, models=2, auc_step=0)


def generate_multiclass_table(rng, n, class_count, separation):
    """Return `n` rows of calibrated class probabilities. Class frequencies span a factor of 3."""
    priors = np.linspace(1, 3, class_count) / (2 * class_count)
    truth = rng.choice(class_count, n, p=priors)
    features = rng.standard_normal((n, class_count), np.float32)
    features[np.arange(n), truth] += separation
    odds = np.exp(separation * features) * priors.astype(np.float32)
    scores = odds / odds.sum(axis=1, keepdims=True)
    output = ModelOutput("m0", scores.argmax(axis=1), class_scores=scores, score_kind="probability")
    return CaseTable(truth, (output,))


def generate_multilabel_table(rng, n, label_count):
    """Return `n` multilabel rows. The labels of a row share an error rate from 0 to 0.2."""
    truth = (rng.random((n, label_count)) < np.linspace(0.1, 0.5, label_count)).astype(np.int8)
    error_rates = rng.uniform(0, 0.2, (n, 1))
    predicted = truth ^ (rng.random((n, label_count)) < error_rates)
    return CaseTable(csr_array(truth), (ModelOutput("m0", csr_array(predicted)),))


def subsample_table(rng, table, probabilities):
    """Return rows of `table` drawn with `probabilities`, and weighted by their inverses."""
    is_drawn = rng.random(table.row_count) < probabilities
    return replace(table, weights=1 / probabilities).select_rows(is_drawn)
