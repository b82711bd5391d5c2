"""Findings for a model that does not beat chance, a constant, a rival or the baseline."""

import numpy as np
import pytest
from statsmodels.stats.contingency_tables import mcnemar

from fourfold import FourfoldError, evaluate

GOOD, POOR = "tp=450,fn=50,fp=50,tn=450", "tp=350,fn=150,fp=150,tn=350"


def get_findings_by_code(*arguments, **options):
    return {finding.code: finding for finding in evaluate(*arguments, **options).findings}


def simulate_predictions(truth, accuracy, rng):
    return np.where(rng.random(truth.shape) < accuracy, truth, 1 - truth)


def test_random_predictions_are_near_chance():
    assert (
        get_findings_by_code(counts="tp=27,fn=23,fp=24,tn=26")["near-chance"].severity == "serious"
    )
    assert get_findings_by_code(counts="tp=270,fn=130,fp=140,tn=260") == {}
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=(200, 3))
    assert "near-chance" in get_findings_by_code(truth, simulate_predictions(truth, 0.5, rng))
    assert "near-chance" not in get_findings_by_code(truth, simulate_predictions(truth, 0.7, rng))


def test_a_model_that_costs_more_than_a_fixed_answer():
    counts = "tp=60,fn=40,fp=30,tn=370"
    finding = get_findings_by_code(counts=counts, cost_fn=50, cost_fp=1)["no-saving"]
    assert "2,030, no less than the 400 of always answering “positive”" in finding.message
    assert "no-saving" not in get_findings_by_code(counts=counts, cost_fn=2, cost_fp=1)
    priced = get_findings_by_code(list("abc") * 20, list("abb") * 20, cost_matrix={"c": {"b": 50}})
    assert "1,000, no less than the 40" in priced["no-saving"].message


def test_a_better_rival_is_a_finding_and_a_trade_off_is_not():
    assert (
        "B beats A"
        in get_findings_by_code(counts=[f"A:{POOR}", f"B:{GOOD}"])["rival-better"].message
    )
    assert "rival-better" not in get_findings_by_code(counts=[f"A:{GOOD}", f"B:{POOR}"])
    assert "rival-better" not in get_findings_by_code(
        counts=[f"A:{GOOD}", "B:tp=499,fn=1,fp=200,tn=300"]
    )


def test_a_run_worse_than_its_baseline(tmp_path):
    good, poor = (
        evaluate(counts=counts).save(tmp_path / f"{counts}.json") for counts in (GOOD, POOR)
    )
    assert (
        "F1 from 0.900 to 0.700"
        in get_findings_by_code(counts=POOR, baseline=good)["below-baseline"].message
    )
    assert (
        get_findings_by_code(counts=GOOD, baseline=poor)
        == get_findings_by_code(counts=GOOD, baseline=good)
        == {}
    )


def test_a_baseline_of_other_classes_or_another_split(tmp_path):
    three, four = list("abc") * 4, list("abcd") * 3
    baseline = evaluate(three, three, split=["val"] * 12).save(tmp_path / "b.json")
    finding = get_findings_by_code(four, four, split=["test"] * 12, baseline=baseline)[
        "unlike-baseline"
    ]
    assert "had other classes and was judged on ‘val’" in finding.message
    assert "unlike-baseline" not in get_findings_by_code(three, three, baseline=baseline)


@pytest.mark.parametrize(
    ("counts", "cost_fn", "rule", "passed"),
    [
        (GOOD, 10, "cost<=baseline", True),
        (GOOD, 1, "cost_per_case<=baseline", False),
        ("tp=45,fn=5,fp=5,tn=45", 10, "cost<=baseline", False),
        ("tp=45,fn=5,fp=5,tn=45", 10, "cost_per_case<=baseline", True),
    ],
)
def test_costs_pass_only_against_a_baseline_on_their_scale(tmp_path, counts, cost_fn, rule, passed):
    baseline = evaluate(counts=GOOD, cost_fn=10, cost_fp=1).save(tmp_path / "b.json")
    report = evaluate(counts=counts, cost_fn=cost_fn, cost_fp=1, baseline=baseline, require=rule)
    assert report.passed is passed


def test_a_target_that_the_judged_rows_miss():
    truth, split = [1, 0] * 100, ["val"] * 100 + ["test"] * 100
    scores = [0.9, 0.1] * 75 + [0.5, 0.1] * 25
    finding = get_findings_by_code(truth, scores=scores, split=split, target="recall>=0.9")[
        "target-missed"
    ]
    assert finding.severity == "caution" and "Recall is 0.500" in finding.message
    assert "target-missed" not in get_findings_by_code(
        truth, scores=scores, split=split, target="recall>=0.4"
    )


def test_rows_that_only_another_split_lacks_are_not_serious():
    truth, scores = [1, 0] * 100, [np.nan] * 100 + [0.9, 0.1] * 50
    for split, severity in ((["train", "test"], "caution"), (["test", "test"], "serious")):
        findings = get_findings_by_code(truth, scores=scores, split=np.repeat(split, 100))
        assert findings["rows-left-out"].severity == severity


def test_a_few_cases_that_differ_make_no_winner():
    truth = np.repeat([1, 0], 50)
    worse = np.where(np.arange(100) < 4, 0, truth)
    tests = {test.metric: test for test in evaluate(truth, {"a": truth, "b": worse}).comparisons}
    assert tests["recall"].p == pytest.approx(mcnemar([[46, 4], [0, 0]]).pvalue)
    assert tests["specificity"].p == 1
    assert not any(test.winner for test in tests.values())


def test_a_clear_winner_still_wins_among_many_models():
    report = evaluate(counts=[*(f"m{index}:{POOR}" for index in range(19)), f"best:{GOOD}"])
    winners = [test.winner for test in report.comparisons if test.metric == "f1" and test.winner]
    assert winners == ["best"] * 19


def test_models_that_answered_no_case_in_common_are_not_paired():
    first = np.arange(40) < 20
    scores = np.tile([0.9, 0.6, 0.4, 0.1], 10)
    models = {"a": np.where(first, scores, np.nan), "b": np.where(first, np.nan, scores)}
    comparisons = evaluate([1, 0] * 20, scores=models).comparisons
    assert comparisons and not any(test.paired for test in comparisons)


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"require": "recall[0][1]>=0.5"}, "one class"),
        ({"threshold": 50}, "outside 0 to 1"),
        ({"names": {0: "x", 1: "x"}}, "both be shown"),
    ],
)
def test_options_that_apply_only_partly_are_refused(options, expected_message):
    with pytest.raises(FourfoldError, match=expected_message):
        evaluate([1, 0], scores={"a": [0.9, 0.1], "b": [90, 10]}, **options)
