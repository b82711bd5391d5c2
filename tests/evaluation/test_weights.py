"""Sampling weights, class weights and per-row costs, against scikit-learn and invariances."""

import duckdb
import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from fourfold import FourfoldError, evaluate


def generate_binary_rows(seed, n=300):
    """Return truth, tied scores and log-normal weights."""
    rng = np.random.default_rng(seed)
    truth = (rng.random(n) < 0.3).astype(int)
    scores = np.round(1 / (1 + np.exp(1 - 2 * truth - rng.normal(size=n))), 2).clip(0.01, 0.99)
    return truth, scores, rng.lognormal(size=n)


def get_values(report, keys):
    return {key: report.metrics[key].value for key in keys}


def get_bounds(report):
    """Return the value and interval of every metric but the total cost, as one list."""
    estimates = (estimate for key, estimate in report.metrics.items() if key != "cost")
    numbers = (x for estimate in estimates for x in (estimate.value, estimate.low, estimate.high))
    return [number for number in numbers if number is not None]


@pytest.mark.parametrize("seed", range(3))
def test_binary_values_agree_with_scikit_learn(seed):
    truth, scores, weights = generate_binary_rows(seed)
    weights[:5] = 0
    report, predicted = evaluate(truth, scores=scores, sample_weight=weights), scores >= 0.5
    oracles = {
        "precision": (metrics.precision_score, predicted),
        "recall": (metrics.recall_score, predicted),
        "mcc": (metrics.matthews_corrcoef, predicted),
        "kappa": (metrics.cohen_kappa_score, predicted),
        "roc_auc": (metrics.roc_auc_score, scores),
        "average_precision": (metrics.average_precision_score, scores),
        "brier": (metrics.brier_score_loss, scores),
        "log_loss": (metrics.log_loss, scores),
    }
    expected = {
        key: f(truth, output, sample_weight=weights) for key, (f, output) in oracles.items()
    }
    assert get_values(report, expected) == pytest.approx(expected)
    matrix = metrics.confusion_matrix(truth, predicted, sample_weight=weights)
    assert report.matrix == pytest.approx(matrix)
    assert report.evaluations[0].n == len(truth) - 5
    assert report.evaluations[0].effective_n == pytest.approx(
        weights.sum() ** 2 / (weights @ weights)
    )


def test_multiclass_and_multilabel_values_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    weights, scores = rng.lognormal(size=200), rng.dirichlet(np.ones(4), 200)
    classes, labels = rng.integers(4, size=200), rng.integers(2, size=(2, 200, 4))
    for truth, predicted in ((classes, scores.argmax(axis=1)), labels):
        expected = {
            f"{kind}_f1": metrics.f1_score(truth, predicted, average=kind, sample_weight=weights)
            for kind in ("macro", "micro", "weighted")
        }
        report = evaluate(truth, predicted, sample_weight=weights)
        assert get_values(report, expected) == pytest.approx(expected)
    auc = metrics.roc_auc_score(classes, scores, multi_class="ovr", sample_weight=weights)
    report = evaluate(classes, scores=scores, sample_weight=weights)
    assert report.metrics["roc_auc"].value == pytest.approx(auc)


@pytest.mark.parametrize("options", [{}, {"prevalence": 0.02}, {"cluster": np.arange(300) // 3}])
def test_scaling_the_weights_changes_no_rate_interval_or_threshold(options):
    truth, scores, weights = generate_binary_rows(4)
    first, *others = (
        evaluate(
            truth, scores=scores, sample_weight=weights * scale, cost_fn=5, cost_fp=1, **options
        )
        for scale in (1, 3.7e-9, 1e60)
    )
    for other in others:
        assert other.threshold == first.threshold
        assert get_bounds(other) == pytest.approx(get_bounds(first), rel=1e-6)


def test_prevalence_reaches_the_headline_and_keeps_the_unweighted_figures():
    report = evaluate(counts="tp=90,fn=10,fp=10,tn=90", prevalence=0.01, require="precision>=0.5")
    assert report.metrics["precision"].value == pytest.approx(0.009 / (0.009 + 0.099))
    assert not report.passed
    assert report.to_dict()["models"][0]["unweighted"]["metrics"]["precision"]["value"] == 0.9


def test_the_threshold_minimizes_weighted_costs_by_row():
    truth, scores, weights = generate_binary_rows(5)
    amounts = np.random.default_rng(0).lognormal(2, 1, len(truth))
    report = evaluate(truth, scores=scores, sample_weight=weights, cost_fn=amounts, cost_fp=4)
    row_costs = weights * np.where(truth, amounts, 4)
    costs = {t: row_costs @ ((scores >= t) != truth) for t in np.unique(scores)}
    assert report.metrics["cost"].value == pytest.approx(min(costs.values()))
    assert costs[report.threshold] == pytest.approx(min(costs.values()))


def test_a_heavy_stratum_without_errors_widens_the_intervals():
    # Every flagged case is in the sample, and none of the 1 in 20 others is a positive.
    scores = np.concatenate([np.linspace(0.5, 0.99, 60), np.linspace(0.01, 0.4, 60)])
    truth = (scores >= 0.5) & (np.arange(120) % 4 > 0)
    report = evaluate(truth, scores=scores, sample_weight=np.where(scores >= 0.5, 1, 20))
    assert report.metrics["recall"].value == 1 and report.metrics["recall"].low < 0.6
    assert report.metrics["roc_auc"].value > 0.99 and report.metrics["roc_auc"].low < 0.85


def test_a_lazy_frame_rounds_scores_and_not_weights():
    frame = duckdb.sql(
        "SELECT * FROM (VALUES (1, 0.91, 0.004), (1, 0.92, 0.004), (1, 0.2, 0.002), (0, 0.1, 1.0))"
        " AS cases(label, score, w)"
    )
    report = evaluate(frame, sample_weight="w", round_scores=1)
    assert report.metrics["recall"].value == pytest.approx(0.8)


@pytest.mark.parametrize("cell", ["-2", "", "heavy", "inf"])
def test_an_invalid_weight_names_its_line(tmp_path, cell):
    path = tmp_path / "p.csv"
    path.write_text(f"label,score,w\n1,0.9,1\n,0.3,\n0,0.2,{cell}\n0,0.4,1\n")
    with pytest.raises(FourfoldError, match="line 4"):
        evaluate(path, sample_weight="w")


def test_only_a_varying_column_with_a_weight_name_is_a_question():
    columns = {"label": [1, 0, 1], "score": [0.9, 0.2, 0.4]}
    with pytest.raises(FourfoldError, match="sampling weight"):
        evaluate(columns | {"case_weight": [1, 2, 3]})
    for extra in ({"weight": [1, 2, 3]}, {"sample_weight": [2, 2, 2]}):
        assert evaluate(columns | extra).evaluations[0].effective_n is None


@pytest.mark.parametrize(
    "options", [{"prevalence": 0.1}, {"sample_weight": np.linspace(1, 2, 170)}]
)
def test_three_discordant_positives_do_not_decide_recall(options):
    truth = np.repeat([1, 0], [60, 110])
    first, second = truth.copy(), truth.copy()
    first[:3], first[60:75], second[75:90] = 0, 1, 1
    report = evaluate(truth, {"first": first, "second": second}, **options)
    recall = next(test for test in report.to_dict()["comparisons"] if test["metric"] == "recall")
    assert recall["p"] == pytest.approx(stats.binomtest(0, 3).pvalue)
