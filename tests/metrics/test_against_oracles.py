"""Checks the metrics against scikit-learn, statsmodels, SciPy and brute force."""

from fractions import Fraction

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import special, stats
from sklearn import metrics as sk
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import (
    confint_proportions_2indep,
    proportion_confint,
    proportions_ztest,
)

from fourfold import evaluate
from fourfold.dataset import CaseTable, ModelOutput
from fourfold.metrics import multiclass, significance, thresholds
from fourfold.metrics.definitions import COUNT_METRICS, METRICS, Cells, find_metric
from fourfold.metrics.intervals import Z_95
from fourfold.metrics.ranking import build_sweep
from tests import simulated

seeds = st.integers(0, 2**32 - 1)
counts = st.integers(1, 300)


def generate_scores(seed, n=None):
    """Return (truth, score) with both classes, overlapping scores and ties."""
    rng = np.random.default_rng(seed)
    n = n or int(rng.integers(12, 300))
    truth = np.concatenate([[0, 0, 1, 1], rng.random(n - 4) < rng.uniform(0.1, 0.9)]).astype(int)
    score = 1 / (1 + np.exp(-rng.normal(truth * 1.5 - 0.7)))
    score[:4] = 0.2, 0.8, 0.3, 0.7
    return truth, score.round(rng.integers(1, 6)).clip(0.01, 0.99)


def compute_placements(truth, score):
    wins = np.sign(score[truth == 1, None] - score[truth == 0]) / 2 + 0.5
    return wins.mean(axis=1), wins.mean(axis=0)


@given(counts, counts, counts, counts)
def test_count_metrics(tp, fn, fp, tn):
    results = evaluate(counts={"tp": tp, "fn": fn, "fp": fp, "tn": tn}).metrics
    pair, weight = ([1, 1, 0, 0], [1, 0, 1, 0]), {"sample_weight": [tp, fn, fp, tn]}
    expected = {
        "accuracy": sk.accuracy_score(*pair, **weight),
        "balanced_accuracy": sk.balanced_accuracy_score(*pair, **weight),
        "precision": sk.precision_score(*pair, **weight),
        "recall": sk.recall_score(*pair, **weight),
        "specificity": sk.recall_score(*pair, pos_label=0, **weight),
        "npv": sk.precision_score(*pair, pos_label=0, **weight),
        "fpr": 1 - sk.recall_score(*pair, pos_label=0, **weight),
        "fnr": 1 - sk.recall_score(*pair, **weight),
        "f1": sk.f1_score(*pair, **weight),
        "mcc": sk.matthews_corrcoef(*pair, **weight),
        "kappa": sk.cohen_kappa_score(*pair, **weight),
        "prevalence": np.average(pair[0], weights=weight["sample_weight"]),
    }
    expected["lr_plus"], expected["lr_minus"] = sk.class_likelihood_ratios(*pair, **weight)
    expected["selection_rate"] = np.average(pair[1], weights=weight["sample_weight"])
    expected["diagnostic_odds_ratio"] = expected["lr_plus"] / expected["lr_minus"]
    assert set(expected) == set(COUNT_METRICS)
    assert {key: results[key].value for key in expected} == approx(expected, rel=1e-12, abs=1e-12)
    assert (results["recall"].low, results["recall"].high) == approx(
        proportion_confint(tp, tp + fn, method="wilson")
    )


@given(st.tuples(*[st.sampled_from([0, 0, 1, 3, 10**12])] * 4).filter(any))
def test_every_value_has_an_interval_in_range_or_a_reason(cells):
    report = evaluate(
        counts=dict(zip(("tp", "fn", "fp", "tn"), cells, strict=True)), cost_fn=3, cost_fp=1
    )
    for key, estimate in report.metrics.items():
        if estimate.value is None:
            assert estimate.reason and "{" not in estimate.reason
        elif estimate.low is not None:
            low, high = METRICS[key].bounds
            assert low <= estimate.low <= estimate.value <= estimate.high <= high, key


def test_f1_interval_is_that_of_its_beta_distribution():
    f1 = evaluate(counts="tp=15,fn=5,fp=10,tn=90").metrics["f1"]
    overlap = stats.beta(15.5, 16).ppf([0.025, 0.975])
    assert (f1.low, f1.high) == approx(2 * overlap / (1 + overlap), abs=0.01)


@given(seeds)
def test_score_metrics(seed):
    truth, score = generate_scores(seed)
    report = evaluate(truth, scores=score)
    results = report.metrics
    assert report.matrix.tolist() == sk.confusion_matrix(truth, score >= 0.5).tolist()
    assert results["roc_auc"].value == approx(sk.roc_auc_score(truth, score))
    assert results["average_precision"].value == approx(sk.average_precision_score(truth, score))
    assert results["brier"].value == approx(sk.brier_score_loss(truth, score))
    assert results["log_loss"].value == approx(sk.log_loss(truth, score))
    variance = sum(side.var(ddof=1) / len(side) for side in compute_placements(truth, score))
    assert results["roc_auc"].se == approx(np.sqrt(variance))
    bins = np.searchsorted(np.arange(1, 10) / 10, score)
    gaps = [abs((truth - score)[bins == index].sum()) for index in range(10)]
    assert results["ece"].value == approx(sum(gaps) / len(truth))


@pytest.mark.parametrize(("seed", "n"), [(1, 40), (2, 500), (3, 300_000)])
def test_calibration_fits(seed, n):
    truth, score = generate_scores(seed, n)
    results, logit = evaluate(truth, scores=score).metrics, np.log(score / (1 - score))
    free_slope = sm.GLM(truth, sm.add_constant(logit), sm.families.Binomial()).fit()
    fixed_slope = sm.GLM(truth, np.ones(n), sm.families.Binomial(), offset=logit).fit()
    for key, fit in (("calibration_slope", free_slope), ("calibration_intercept", fixed_slope)):
        assert results[key].value == approx(fit.params[-1], abs=1e-7)
        assert (results[key].low, results[key].high) == approx(fit.conf_int()[-1], abs=1e-4)


def test_clustered_errors_match_a_sandwich_estimator():
    truth, score = generate_scores(5, 400)
    cluster, logit = np.arange(400) // 4, np.log(score / (1 - score))
    results = evaluate(truth, scores=score, cluster=cluster).metrics
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": cluster}}
    fit = sm.GLM(truth, sm.add_constant(logit), sm.families.Binomial()).fit(**robust)
    assert results["calibration_slope"].se == approx(fit.bse[1], rel=0.005)
    assert results["brier"].se == approx(
        sm.OLS((score - truth) ** 2, np.ones(400)).fit(**robust).bse[0], rel=0.005
    )


def test_auc_degrees_of_freedom_come_from_the_positive_clusters():
    rng, cluster = np.random.default_rng(0), np.arange(100).repeat(20)
    truth = (cluster < 4).astype(int)
    score = truth + rng.normal(size=100)[cluster] + rng.normal(size=2000) / 10
    auc = evaluate(truth, scores=score, cluster=cluster).metrics["roc_auc"]
    half_width = special.logit(auc.high) - special.logit(auc.value)
    assert half_width == approx(stats.t.ppf(0.975, 3) * auc.se / (auc.value * (1 - auc.value)))
    single_cluster = evaluate((cluster < 1).astype(int), scores=score, cluster=cluster).metrics[
        "roc_auc"
    ]
    assert single_cluster.low is None and "one cluster" in single_cluster.note


def test_duplicating_rows_within_a_cluster_keeps_interval_widths():
    truth, score = generate_scores(7, 200)
    once = evaluate(truth, scores=score).metrics
    copied = evaluate(
        truth.repeat(9), scores=score.repeat(9), cluster=np.arange(200).repeat(9)
    ).metrics
    for key in ("recall", "f1", "roc_auc", "average_precision", "brier"):
        assert copied[key].high - copied[key].low == approx(
            once[key].high - once[key].low, rel=0.12
        ), key


@given(seeds)
def test_counted_rows_equal_repeated_rows(seed):
    truth, score = generate_scores(seed)
    count = np.random.default_rng(seed).integers(1, 5, len(truth))
    counted = evaluate(truth, scores=score, count=count).metrics
    for key, estimate in evaluate(truth.repeat(count), scores=score.repeat(count)).metrics.items():
        expected = estimate.value, estimate.low, estimate.high
        assert (counted[key].value, counted[key].low, counted[key].high) == approx(
            expected, abs=1e-6
        ), key


@given(seeds, st.integers(3, 12))
def test_multiclass_metrics(seed, classes):
    rng = np.random.default_rng(seed)
    truth = np.concatenate([np.arange(classes).repeat(2), rng.integers(classes, size=60)])
    scores = rng.dirichlet(np.ones(classes), len(truth)) + 0.2 * np.eye(classes)[truth]
    scores /= scores.sum(axis=1, keepdims=True)
    results, predicted = evaluate(truth, scores=scores).metrics, scores.argmax(axis=1)
    expected = {
        "accuracy": sk.accuracy_score(truth, predicted),
        "balanced_accuracy": sk.balanced_accuracy_score(truth, predicted),
        "mcc": sk.matthews_corrcoef(truth, predicted),
        "kappa": sk.cohen_kappa_score(truth, predicted),
        "roc_auc": sk.roc_auc_score(truth, scores, multi_class="ovr"),
        "average_precision": sk.average_precision_score(np.eye(classes)[truth], scores),
        "log_loss": sk.log_loss(truth, scores),
        "brier": sk.brier_score_loss(truth, scores),
    }
    for kind in ("macro", "micro", "weighted"):
        averages = sk.precision_recall_fscore_support(
            truth, predicted, average=kind, zero_division=0
        )
        expected |= {
            f"{kind}_{key}": value
            for key, value in zip(("precision", "recall", "f1"), averages, strict=False)
        }
    assert {key: results[key].value for key in expected} == approx(expected)


@given(seeds)
def test_multilabel_metrics(seed):
    rng = np.random.default_rng(seed)
    truth = np.vstack([np.eye(4, dtype=int), rng.random((40, 4)) < 0.4])
    predicted = truth ^ (rng.random(truth.shape) < 0.2)
    results = evaluate(truth, predicted).metrics
    assert results["hamming_loss"].value == approx(sk.hamming_loss(truth, predicted))
    assert results["exact_match"].value == approx(sk.accuracy_score(truth, predicted))
    for kind in ("macro", "micro", "weighted"):
        assert results[f"{kind}_f1"].value == approx(sk.f1_score(truth, predicted, average=kind))


def test_averages_of_fractions_are_exact():
    cells = multiclass.compute_exact_cells([[30, 15, 5], [10, 40, 0], [5, 5, 40]])
    assert multiclass.compute_average("macro", "recall", cells) == Fraction(11, 15)
    assert build_sweep(
        np.array([0.1, 0.4, 0.4, 0.8]), np.array([False, True, False, True])
    ).compute_exact_auc() == Fraction(7, 8)


@given(seeds)
def test_paired_tests(seed):
    truth, first = generate_scores(seed, 80)
    second = (first + np.random.default_rng(seed).normal(0, 0.2, 80)).clip(0, 1).round(2)
    results = {
        comparison.metric: comparison
        for comparison in evaluate(truth, scores={"a": first, "b": second}).comparisons
    }
    is_correct = [(score >= 0.5) == truth for score in (first, second)]
    table = sk.confusion_matrix(*is_correct, labels=[True, False])
    assert results["accuracy"].p == approx(mcnemar(table, exact=True).pvalue)
    gaps = [
        a - b
        for a, b in zip(
            compute_placements(truth, first), compute_placements(truth, second), strict=True
        )
    ]
    se = np.sqrt(sum(gap.var(ddof=1) / len(gap) for gap in gaps))
    assert results["roc_auc"].difference.value == approx(gaps[0].mean())
    assert results["roc_auc"].p == approx(2 * stats.norm.sf(abs(gaps[0].mean()) / se))


@given(counts, counts, counts, counts, st.sampled_from([1, 1000]))
def test_difference_of_proportions(a, b, c, d, scale):
    a, b, c, d = (count * scale - 1 for count in (a, b + 1, c, d + 1))
    gap, p = significance.compare_proportions(
        significance.Proportion(a, a + b), significance.Proportion(c, c + d), Z_95
    )
    tails = [stats.fisher_exact([[a, b], [c, d]], side).pvalue for side in ("less", "greater")]
    assert p == approx(min(1, 2 * min(tails)), rel=1e-6, abs=1e-200)
    assert (gap.low, gap.high) == approx(
        confint_proportions_2indep(a, a + b, c, c + d, method="newcomb")
    )


def test_fisher_test_on_huge_counts_matches_the_z_test():
    hits, trials = [5 * 10**13, 5 * 10**13 + 10**7], [10**14, 10**14]
    expected = proportions_ztest(np.array(hits, float), np.array(trials, float))[1]
    assert significance.compute_fisher_p_value(
        *map(significance.Proportion, hits, trials, strict=True)
    ) == approx(expected, rel=1e-4)


def test_holm_correction():
    p_values = np.random.default_rng(0).random(12) ** 4
    assert significance.apply_holm_correction(list(p_values)) == approx(
        multipletests(p_values, method="holm")[1]
    )


@given(seeds, st.sampled_from(["cost", "youden", "f1", "recall>=0.8", "fpr<=0.2"]))
def test_the_selected_threshold_is_the_highest_optimum(seed, target):
    truth, score = generate_scores(seed)

    def compute_objective(threshold):
        (tn, fp), (fn, tp) = sk.confusion_matrix(truth, score >= threshold).tolist()
        recall, fpr = Fraction(tp, tp + fn), Fraction(fp, fp + tn)
        return {
            "cost": -(3 * fn + fp),
            "youden": recall - fpr,
            "f1": Fraction(2 * tp, 2 * tp + fp + fn),
            "recall>=0.8": Fraction(tp, tp + fp) if recall >= Fraction(4, 5) else -1,
            "fpr<=0.2": recall if fpr <= Fraction(1, 5) else -1,
        }[target]

    score = score.round(1)
    best = max([np.inf, *np.unique(score)[::-1]], key=compute_objective)
    report = evaluate(truth, scores=score, target=target, cost_fn=0.3, cost_fp=0.1)
    assert report.threshold == (None if best == np.inf else best)


@given(seeds)
def test_a_threshold_is_optimal_exactly_within_its_cost_ratios(seed):
    truth, score = generate_scores(seed)
    sweep = build_sweep(score, truth == 1)

    def select_threshold(ratio):
        return thresholds.find_best_threshold(sweep, thresholds.CostObjective(ratio, 1))

    threshold = select_threshold(np.e)
    low, high = thresholds.find_optimal_cost_ratios(sweep, sweep.count_cells_at(threshold))
    assert select_threshold(low + 1e-6) == select_threshold(min(high, 1e4) - 1e-6) == threshold
    assert low == 0 or select_threshold(low - 1e-6) != threshold
    assert high == np.inf or select_threshold(high + 1e-6) != threshold


def test_formula_text_evaluates_to_the_metric():
    cells = Cells(15, 5, 10, 90)
    for metric in COUNT_METRICS.values():
        python = metric.formula.to_text(cells.to_symbols()).translate(
            {ord("×"): "*", ord("−"): "-", ord("√"): "sqrt"}
        )
        assert eval(python, {"sqrt": np.sqrt}) == approx(float(metric.compute_exact(cells)))
    assert COUNT_METRICS["recall"].formula.to_tex(cells.to_symbols()) == r"\frac{15}{15 + 5}"
    assert find_metric("Sensitivity") is METRICS["recall"]


def test_average_precision_variance_matches_the_jackknife():
    truth, score = generate_scores(11, 400)
    sweep = build_sweep(score, truth == 1)
    leave_one_out = [
        sk.average_precision_score(np.delete(truth, i), np.delete(score, i)) for i in range(400)
    ]
    assert sweep.compute_average_precision_variance() == approx(
        399 * np.var(leave_one_out), rel=0.1
    )
    assert sweep.compute_average_precision_variance() == approx(
        (sweep.compute_average_precision_influence(score, truth == 1) ** 2).sum()
    )


@given(seeds)
def test_top_five_accuracy(seed):
    rng = np.random.default_rng(seed)
    truth, scores = rng.integers(12, size=60), rng.dirichlet(np.ones(12), 60)
    results = evaluate(truth, scores=scores, labels=range(12)).metrics["top5_accuracy"]
    hits = sk.top_k_accuracy_score(truth, scores, k=5, labels=range(12), normalize=False)
    assert (results.value, results.low, results.high) == approx(
        (hits / 60, *proportion_confint(hits, 60, method="wilson"))
    )


def test_a_tie_at_zero_is_not_among_the_top_five():
    truth = np.arange(12)
    assert evaluate(truth, scores=np.eye(12)[truth // 2 * 2]).metrics["top5_accuracy"].value == 0.5


@given(seeds, st.booleans())
def test_top_five_accuracy_ranks_the_predicted_class_first(seed, has_own_predictions):
    rng = np.random.default_rng(seed)
    truth, scores = rng.integers(12, size=60), rng.integers(1, 3, (60, 12)).astype(float)
    scores /= scores.sum(axis=1, keepdims=True)
    predicted = rng.integers(12, size=60) if has_own_predictions else scores.argmax(axis=1)

    def is_hit(row):
        def get_sort_key(index):
            return index != predicted[row], -scores[row, index], index == truth[row]

        return truth[row] in sorted(range(12), key=get_sort_key)[:5]

    output = ModelOutput("model", predicted, class_scores=scores, score_kind="probability")
    metrics = simulated.evaluate_table(
        "multiclass", 12, CaseTable(truth, (output,))
    ).headline.metrics
    assert metrics["top5_accuracy"].value == approx(np.mean([is_hit(row) for row in range(60)]))
    assert metrics["top5_accuracy"].value >= metrics["accuracy"].value
