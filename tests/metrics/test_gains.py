"""Gini, KS, the observed/expected ratio, deciles and the alert budget."""

import numpy as np
import pytest
from pytest import approx
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score

from fourfold.dataset import CaseTable, ModelOutput
from fourfold.errors import FourfoldError
from fourfold.render.report.document import compose_document
from tests.simulated import evaluate_table, generate_binary_table


def generate_table(seed, row_count=400, decimals=6, auc=0.8):
    table = generate_binary_table(np.random.default_rng(seed), row_count, 0.25, auc)
    score = table.models[0].score.round(decimals)
    output = ModelOutput("m0", score=1 - score if seed % 2 else score, score_kind="probability")
    return CaseTable(table.truth, (output,)), table.truth, output.score


@pytest.mark.parametrize("decimals", [1, 2, 6])
@pytest.mark.parametrize("seed", range(4))
def test_ranking_summaries_match_oracles(seed, decimals):
    table, truth, score = generate_table(seed, decimals=decimals)
    metrics = evaluate_table("binary", 2, table).headline.metrics
    assert metrics["gini"].value == approx(2 * roc_auc_score(truth, score) - 1)
    assert metrics["gini"].low == approx(2 * metrics["roc_auc"].low - 1)
    assert metrics["ks"].value == approx(ks_2samp(score[truth == 1], score[truth == 0]).statistic)
    assert metrics["observed_expected_ratio"].value == approx(truth.sum() / score.sum())


def test_deciles_match_sorted_rows():
    table, truth, score = generate_table(0, decimals=12)
    deciles = evaluate_table("binary", 2, table).models[0].deciles
    expected = truth[np.argsort(-score)].reshape(10, -1).sum(axis=1)
    assert [(decile.cases, decile.positives) for decile in deciles] == [(40, n) for n in expected]
    assert [decile.gain for decile in deciles] == approx(expected.cumsum() / truth.sum())
    assert [decile.lift for decile in deciles] == approx(expected / 40 / truth.mean())


def test_tied_scores_share_a_decile():
    table, truth, score = generate_table(0, decimals=0)
    high, low = evaluate_table("binary", 2, table).models[0].deciles
    assert (high.cases, high.positives) == ((score == 1).sum(), truth[score == 1].sum())
    assert (high.first, low.first, low.last, low.gain) == (1, high.last + 1, 10, 1)


@pytest.mark.parametrize("decimals", [1, 6])
def test_alert_budget_gives_the_best_recall_within_it(decimals):
    table, truth, score = generate_table(2, decimals=decimals)
    metrics = evaluate_table("binary", 2, table, target="selection_rate<=0.1").headline.metrics
    feasible = [score >= cutoff for cutoff in (*score, 2) if (score >= cutoff).mean() <= 0.1]
    assert metrics["selection_rate"].value <= 0.1
    assert metrics["recall"].value == approx(max(mask[truth == 1].mean() for mask in feasible))


def test_a_lower_bound_is_no_budget():
    with pytest.raises(FourfoldError, match="cannot be chosen"):
        evaluate_table("binary", 2, generate_table(0)[0], target="selection_rate>=0.1")


@pytest.mark.parametrize(
    ("options", "is_shown"),
    [
        ({}, False),
        ({"deciles": True}, True),
        ({"target": "selection_rate<=0.1"}, True),
        ({"require": ["gini>=0.3"]}, True),
    ],
)
def test_decile_section_is_shown_on_request(options, is_shown):
    document = compose_document(evaluate_table("binary", 2, generate_table(0)[0], **options))
    assert (
        "Deciles, lift and gain" in [section.title for section in document.sections]
    ) == is_shown
