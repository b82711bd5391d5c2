"""Checks the sparse multilabel path against dense NumPy and scikit-learn results."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.sparse import csr_array
from sklearn import metrics as sk

from fourfold.dataset import CaseTable, ModelOutput
from fourfold.metrics.counts import count_label_confusions
from fourfold.metrics.multilabel import find_distinct_rows
from fourfold.metrics.sampling import Sampling
from tests import simulated

seeds = st.integers(0, 2**32 - 1)


def generate_labels(rng, shape, density=0.3):
    return (rng.random(shape) < density).astype(np.int8)


@given(seeds, st.sampled_from([2, 127, 128, 300]))
def test_distinct_rows_are_ordered_like_dense_rows(seed, label_count):
    rng = np.random.default_rng(seed)
    matrices = [generate_labels(rng, (60, label_count), 1 / label_count) for _ in range(2)]
    rows, groups = find_distinct_rows(list(map(csr_array, matrices)))
    dense = np.hstack(matrices)
    expected_rows, expected_groups = np.unique(dense, axis=0, return_inverse=True)
    assert dense[rows].tolist() == expected_rows.tolist()
    assert groups.tolist() == expected_groups.tolist()


@pytest.mark.parametrize("has_clusters", [False, True])
def test_label_cells_with_counts_and_unanswered_rows(has_clusters):
    rng = np.random.default_rng(0)
    truth, predicted = generate_labels(rng, (400, 5), 0.8), generate_labels(rng, (400, 5), 0.8)
    counts, answered = rng.integers(1, 4, 400).astype(np.int8), rng.random(400) < 0.9
    table = CaseTable(
        csr_array(truth),
        (ModelOutput("model", csr_array(predicted), answered=answered),),
        counts,
        cluster=np.arange(400) // 8 if has_clusters else None,
    )
    headline = simulated.evaluate_table("multilabel", 5, table).headline
    pair, weights = (truth[answered], predicted[answered]), counts[answered].astype(int)
    expected = sk.multilabel_confusion_matrix(*pair, sample_weight=weights)
    assert [list(result.cells) for result in headline.classes] == [
        [tp, fn, fp, tn] for (tn, fp), (fn, tp) in expected.tolist()
    ]
    exact_match = sk.accuracy_score(*pair, sample_weight=weights)
    assert headline.metrics["exact_match"].value == approx(exact_match)
    assert headline.metrics["coverage"].value == approx(weights.sum() / counts.sum())


def test_label_scores_are_thresholded_and_ranked():
    rng = np.random.default_rng(1)
    truth = generate_labels(rng, (200, 20))
    scores = 0.3 * truth + 0.7 * rng.random(truth.shape)
    output = ModelOutput("model", class_scores=scores, score_kind="probability")
    report = simulated.evaluate_table("multilabel", 20, CaseTable(csr_array(truth), (output,)))
    metrics = report.headline.metrics
    assert metrics["macro_f1"].value == approx(sk.f1_score(truth, scores >= 0.5, average="macro"))
    assert metrics["roc_auc"].value == approx(sk.roc_auc_score(truth, scores))


def test_counting_allocates_less_than_one_dense_label_matrix():
    row_count, label_count = 300_000, 1000
    labels = np.arange(row_count) % label_count
    truth, predicted = (
        csr_array((np.ones(row_count, np.int8), columns, np.arange(row_count + 1)))
        for columns in (labels, labels[::-1].copy())
    )
    tracemalloc.start()
    try:
        (counts,) = count_label_confusions(truth, [predicted], Sampling())
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert counts.cells.fn.sum() == row_count
    assert peak_bytes < row_count * label_count / 2
