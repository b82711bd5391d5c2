"""The rules that decide a number, each on a small case with a known answer."""

import numpy as np
import pytest
from pytest import approx

from fourfold import FourfoldError, evaluate

SPLITS = {
    "split": ["val"] * 3 + ["test"] * 4,
    "label": [1, 0, 1, 1, 0, 1, 0],
    "score": [0.42, 0.3, 0.9, 0.35, 0.45, 0.8, 0.1],
}


def test_undefined_is_not_zero():
    metrics = evaluate([1, 0, 1], [0, 0, 0], cases="patients").metrics
    assert (metrics["recall"].value, metrics["f1"].value) == (0, 0)
    assert metrics["precision"].value is metrics["mcc"].value is None
    assert metrics["precision"].reason == "no patients were predicted “1”"
    assert evaluate([0, 0], [0, 0]).metrics["f1"].value is None
    assert evaluate([0, 0], scores=[0.1, 0.8]).metrics["roc_auc"].value is None


def test_which_classes_enter_an_average():
    assert evaluate(list("aabb"), list("acbb")).metrics["macro_recall"].value == 0.75
    assert evaluate(list("aaabc"), list("aaaaa")).metrics["macro_precision"].value == approx(0.2)
    assert evaluate(list("ac"), list("ac"), labels=list("abc")).metrics["macro_f1"].value == 1


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_score_on_the_threshold_is_positive(dtype):
    scores = np.array([0.7, 0.69], dtype)
    assert evaluate([1, 0], scores=scores, threshold=0.7).metrics["accuracy"].value == 1
    assert evaluate([1, 0], scores=scores, target="f1").threshold == 0.7


def test_precedence_of_operating_points():
    truth, predicted, score = [1, 1, 0, 0], [1, 0, 0, 0], [0.9, 0.3, 0.35, 0.1]
    costs = {"cost_fn": 5, "cost_fp": 1}
    assert (
        evaluate(truth, predicted, scores=score, threshold=0.2, target="f1", **costs).threshold
        == 0.2
    )
    assert evaluate(truth, predicted, scores=score, target="precision>=1", **costs).threshold == 0.9
    own = evaluate(truth, predicted, scores=score, **costs)
    assert (own.threshold, own.metrics["cost"].value) == (None, 5)
    assert evaluate(truth, scores=score, **costs).threshold == 0.3
    assert evaluate(truth, scores=score).threshold == 0.5
    assert evaluate(truth, scores=score, score_kind="logit").threshold == 0


def test_raw_scores_get_an_exploratory_point_and_no_calibration():
    report = evaluate([0, 0, 1, 1], scores=[3, 5, 40, 98])
    assert report.threshold == 40
    assert report.to_dict()["models"][0]["operating_point"]["exploratory"]
    assert "brier" not in report.metrics


def test_predicting_no_positives_can_minimize_cost():
    report = evaluate([0, 0, 1], scores=[0.9, 0.8, 0.1], cost_fn=1, cost_fp=1)
    assert (report.threshold, report.matrix.tolist()) == (None, [[2, 0], [1, 0]])


def test_the_positive_class_may_come_first():
    report = evaluate(["ill", "well", "well"], scores=[0.9, 0.6, 0.1], positive="ill")
    assert report.labels == ("ill", "well")
    assert report.matrix.tolist() == [[1, 0], [1, 1]]


def test_a_threshold_is_tuned_on_validation_and_judged_on_test():
    report = evaluate(SPLITS, split="split", cost_fn=5, cost_fp=1, require="recall>=0.5")
    assert (report.threshold, report.metrics["cost"].value, report.passed) == (0.42, 6, True)
    assert [(result.split, result.n, result.optimistic) for result in report.evaluations] == [
        ("test", 4, False),
        ("val", 3, True),
    ]


def test_a_printed_threshold_gives_the_same_decisions():
    report = evaluate([1, 0, 1, 0], scores=[0.5123456, 0.5123301, 0.9, 0.1], target="youden")
    assert report.to_dict()["models"][0]["operating_point"]["shown"] == "0.51234"


def test_a_perfect_auc_has_an_interval_of_nonzero_width():
    auc = evaluate([0, 0, 0, 1, 1, 1], scores=[0.1, 0.2, 0.3, 0.7, 0.8, 0.9]).metrics["roc_auc"]
    assert (auc.value, auc.high) == (1, 1)
    assert auc.low < 0.8 and auc.note


def test_one_cluster_gives_no_interval():
    metrics = evaluate([0, 1, 1, 0], scores=[0.1, 0.9, 0.4, 0.6], cluster=[7] * 4).metrics
    assert metrics["recall"].value == 0.5
    assert all(estimate.low is None for estimate in metrics.values())


def test_metrics_at_another_prevalence():
    report = evaluate(counts="tp=90,fn=10,fp=20,tn=80", prevalence=0.01, cost_fn=10, cost_fp=1)
    deployment = report.to_dict()["models"][0]["deployment"]
    assert deployment["precision"]["value"] == approx(0.009 / (0.009 + 0.198))
    assert deployment["cost_per_case"]["value"] == approx(0.01 + 0.198)


def test_a_cost_matrix_sets_the_cost_of_each_error():
    report = evaluate(list("aabbc"), list("bcabc"), cost_matrix={"a": {"b": 10}, "b": {"a": 0.5}})
    assert report.metrics["cost"].value == 11.5


def test_net_benefit():
    curve = evaluate([1, 1, 0, 0], scores=[0.9, 0.1, 0.3, 0.1]).to_dict()["models"][0][
        "decision_curve"
    ]
    index = curve["thresholds"].index(0.25)
    assert (curve["model"][index], curve["treat_all"][index]) == approx(
        (1 / 4 - 1 / 12, 1 / 2 - 1 / 6)
    )


def test_every_group_is_evaluated_even_when_unanswered():
    frame = {"label": [0, 1, 0, 1, 1], "score": [0.1, 0.9, 0.8, 0.4, None], "site": list("aabbc")}
    report = evaluate(frame, by="site", min_group_size=1)
    groups = {result.group["site"]: result for result in report.evaluations[1:]}
    assert {name: result.metrics["accuracy"].value for name, result in groups.items()} == {
        "a": 1,
        "b": 0,
        "c": None,
    }
    assert groups["c"].metrics["coverage"].value == 0


def test_models_are_paired_only_on_rows_that_both_answered():
    scores = {"a": [0.9, 0.1, 0.8, np.nan, 0.3], "b": [0.9, 0.7, np.nan, 0.2, 0.6]}
    report = evaluate([1, 0, 1, 0, 1], scores=scores)
    assert [result.n for result in report.evaluations] == [4, 4]
    assert {(comparison.paired, comparison.n) for comparison in report.comparisons} == {(True, 3)}


def test_counted_models_are_unpaired_and_win_only_when_significant():
    def get_winner(scale):
        counts = [
            f"{name}:tp={tp * scale},fn={(10 - tp) * scale},fp={scale},tn={9 * scale}"
            for name, tp in (("A", 9), ("B", 7))
        ]
        recall = next(
            comparison
            for comparison in evaluate(counts=counts).comparisons
            if comparison.metric == "recall"
        )
        assert not recall.paired
        return recall.winner

    assert (get_winner(1), get_winner(50)) == (None, "A")


def test_equal_counted_models_are_resampled_independently():
    gap = (
        evaluate(counts=["A:tp=40,fn=10,fp=5,tn=45", "B:tp=40,fn=10,fp=5,tn=45"])
        .comparisons[0]
        .difference
    )
    assert gap.high - gap.low == approx(2 * 1.96 * np.sqrt(2 * 0.85 * 0.15 / 100), rel=0.1)


def test_three_models_are_holm_adjusted():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=300)
    scores = {
        name: rng.normal(truth * gap) for name, gap in zip("abc", (1.5, 1.2, 1.0), strict=True)
    }
    tests = [
        comparison
        for comparison in evaluate(truth, scores=scores).comparisons
        if comparison.metric == "roc_auc"
    ]
    smallest = min(tests, key=lambda comparison: comparison.p_unadjusted)
    assert len(tests) == 3 and smallest.p == approx(3 * smallest.p_unadjusted)


@pytest.mark.parametrize(
    ("data", "options", "expected_message"),
    [
        (SPLITS, {"cost_fn": 5}, "cost_fn and cost_fp"),
        (SPLITS, {"target": "cost"}, "needs the cost"),
        (SPLITS, {"target": "best"}, "youden"),
        (SPLITS, {"target": "recall<=0.5"}, "a lower bound on recall"),
        (SPLITS, {"threshold": 50}, "outside 0 to 1"),
        (SPLITS, {"split": "split", "tune_on": "vall"}, "Did you mean 'val'"),
        (SPLITS, {"names": {"2": "Two"}}, "no class '2'"),
        (SPLITS, {"treshold": 0.5}, "Did you mean 'threshold'"),
        (SPLITS | {"split": list("aaabbbb")}, {"split": "split"}, "judge_on"),
        (
            {"label": [0, 1], "score": [0.9, 0.1]},
            {"target": "precision>=0.9"},
            "the best precision is 0.500",
        ),
        ({"label": [0, 1], "prediction": [0, 1]}, {"threshold": 0.5}, "needs scores"),
        (
            {"label": ["a", "b"], "prediction": ["a", "a"]},
            {"cost_fn": 1, "cost_fp": 2},
            "positive='a'",
        ),
        (
            {"label": list("abc"), "prediction": list("abb")},
            {"cost_fn": 1, "cost_fp": 2},
            "cost_matrix",
        ),
    ],
)
def test_an_incompatible_option_is_rejected(data, options, expected_message):
    with pytest.raises(FourfoldError) as error:
        evaluate(data, **options)
    assert expected_message in str(error.value)
