"""Intervals of averages where most classes have a case or two, against a known population."""

import numpy as np
import pytest
from sklearn import metrics as sk

from fourfold import evaluate
from tests import simulated


@pytest.mark.parametrize("size", [50, 200])
def test_intervals_of_averages_over_small_classes_cover_the_true_value(size):
    rng = np.random.default_rng(size)
    population = simulated.generate_multiclass_table(rng, 20_000, 100, 3)
    pair, scores = (
        (population.truth, population.models[0].predicted),
        population.models[0].class_scores,
    )
    true_values = {
        "macro_precision": sk.precision_score(*pair, average="macro"),
        "macro_recall": sk.recall_score(*pair, average="macro"),
        "macro_f1": sk.f1_score(*pair, average="macro"),
        "roc_auc": np.mean([sk.roc_auc_score(pair[0] == k, scores[:, k]) for k in range(100)]),
    }
    covered_counts = dict.fromkeys(true_values, 0)
    for _ in range(20):
        cases = simulated.generate_multiclass_table(rng, size, 100, 3)
        metrics = simulated.evaluate_table("multiclass", 100, cases).headline.metrics
        for key, true_value in true_values.items():
            covered_counts[key] += metrics[key].low <= true_value <= metrics[key].high
            assert metrics[key].high - metrics[key].low < 0.5
    assert min(covered_counts.values()) >= 16, covered_counts


def test_equal_class_sizes_are_treated_as_fixed():
    rng, truth = np.random.default_rng(0), np.arange(300).repeat(10)
    predicted = np.where(rng.random(3000) < 0.6, truth, rng.integers(300, size=3000))
    metrics = evaluate(truth, predicted).metrics
    macro, weighted = metrics["macro_precision"], metrics["weighted_precision"]
    assert weighted.value == pytest.approx(macro.value)
    assert weighted.low + weighted.high == pytest.approx(macro.low + macro.high, abs=0.008)


def test_an_effective_label_count_under_one_keeps_the_interval_in_range():
    truth = [[1, 0], [0, 0], [0, 0]]
    metrics = evaluate(truth, truth, count=[1, 10**9, 10**9], cluster=[0, 1, 2]).metrics["macro_f1"]
    assert 0 <= metrics.low < metrics.value == metrics.high == 1
