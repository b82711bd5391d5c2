"""Each finding's advice in both directions: following it removes the finding."""

import numpy as np
import pytest

from fourfold import FourfoldError, evaluate
from fourfold.evaluation.findings.collect import CONDITIONS
from tests import simulated

CASES = simulated.generate_binary_table(np.random.default_rng(1), 1500, 0.3, 0.9, 1, 2, 0.12)
TRUTH, (SCORE, WEAK) = CASES.truth, (model.score for model in CASES.models)
INDEX = np.arange(len(TRUTH))
LOGIT = np.log(SCORE / (1 - SCORE))
NOISE = np.random.default_rng(2).random(len(TRUTH))
HALVES = np.where(INDEX % 2, "val", "test")
RARE = "tp=180,fn=20,fp=300,tn=9500"
LETTERS = np.array(list("abc"))[INDEX % 3]
FRAME = {"id": INDEX // 2, "label": TRUTH, "score": SCORE}
SITES = {"site": np.where(INDEX % 2, "n", "s")}
RIVALS = ["A:tp=32,fn=8,fp=60,tn=900", "B:tp=39,fn=1,fp=300,tn=660"]


def make_args(scores=SCORE, **options):
    return {"y_true": TRUTH, "scores": scores, **options}


def get_findings(arguments):
    return {finding.code: finding for finding in evaluate(**arguments).findings}


TRAINED = np.where(INDEX % 2, "train", "val")
LOWER, HIGHER = make_args(SCORE / 3), make_args(0.6 + SCORE / 3)
PRICED = {"cost_fn": 50, "cost_fp": 1}
# The code, arguments that raise it, words of its advice, and arguments that follow the advice.
ADVICE = [
    ("never-predicted", LOWER, "Lower the threshold", LOWER | {"threshold": 0.15}),
    ("never-predicted", HIGHER, "Raise the threshold", HIGHER | {"threshold": 0.75}),
    (
        "never-predicted",
        make_args(0 * SCORE + 0.5, **PRICED),
        "check the target or the prices",
        make_args(**PRICED),
    ),
    ("mostly-missed", make_args(SCORE**4), "--target", make_args(SCORE**4, target="recall>=0.8")),
    ("mostly-missed", make_args(SCORE**0.1), "--target", make_args(SCORE**0.1, target="fpr<=0.2")),
    ("no-saving", make_args(threshold=0.9, **PRICED), "--target cost", make_args(**PRICED)),
    ("no-saving", make_args(1 - SCORE, **PRICED), "Check the prices", make_args(**PRICED)),
    ("backwards-score", make_args(1 - SCORE), "which class", make_args(1 - SCORE, positive=0)),
    ("below-majority", {"counts": RARE}, "by cost", {"counts": RARE, **PRICED}),
    ("below-majority", make_args(NOISE), "Do not use", make_args()),
    (
        "near-chance",
        {"counts": "tp=6,fn=4,fp=4,tn=6"},
        "more data",
        {"counts": "tp=600,fn=400,fp=400,tn=600"},
    ),
    (
        "rival-better",
        make_args({"a": WEAK, "b": SCORE}),
        "Prefer",
        make_args({"b": SCORE, "a": WEAK}),
    ),
    (
        "tuned-on-same-rows",
        make_args(target="f1"),
        "--tune-on",
        make_args(target="f1", split=HALVES),
    ),
    ("miscalibrated", make_args(SCORE**3), "Recalibrate", make_args()),
    ("suspiciously-perfect", make_args(0.1 + 0.8 * TRUTH), "leak", make_args()),
    ("rows-left-out", make_args(np.where(INDEX < 9, np.nan, SCORE)), "Find out why", make_args()),
    (
        "subgroup-gap",
        make_args(np.where(INDEX % 2, SCORE / 2, SCORE), by=SITES),
        "gate on every group",
        make_args(by=SITES),
    ),
    ("backwards-score", make_args(1 - SCORE), "--score-class", make_args(1 - SCORE, score_class=0)),
    (
        "performance-drift",
        make_args(np.where(INDEX < 750, SCORE, NOISE), time=np.where(INDEX < 750, "2025", "2026")),
        "latest periods",
        make_args(time=np.where(INDEX < 750, "2025", "2026")),
    ),
    (
        "overfitting",
        make_args(np.where(INDEX % 2, TRUTH, SCORE), split=TRAINED),
        "held-out",
        make_args(split=TRAINED),
    ),
    (
        "judged-on-training",
        make_args(split=TRAINED, judge_on="train"),
        "held out",
        make_args(split=TRAINED),
    ),
    (
        "target-missed",
        make_args(np.where(INDEX % 2, SCORE, SCORE / 2), split=HALVES, target="recall>=0.8"),
        "with a margin",
        make_args(np.where(INDEX % 2, SCORE / 2, SCORE), split=HALVES, target="recall>=0.8"),
    ),
    (
        "repeated-ids",
        {"y_true": FRAME, "id": "id"},
        "--cluster id",
        {"y_true": FRAME, "cluster": "id"},
    ),
    (
        "shared-ids",
        {"y_true": FRAME | {"split": TRAINED}, "id": "id"},
        "Split by that column",
        {"y_true": FRAME | {"split": np.repeat(TRAINED, 2)[: len(TRUTH)]}, "id": "id"},
    ),
    ("one-class", {"counts": "tp=40,fn=9,fp=0,tn=0"}, "every class", {"counts": RARE}),
    ("few-positives", {"counts": "tp=8,fn=2,fp=9,tn=90"}, "more of them", {"counts": RARE}),
    ("few-negatives", {"counts": "tp=90,fn=9,fp=2,tn=8"}, "more of them", {"counts": RARE}),
    (
        "small-classes",
        {"y_true": LETTERS[:9], "y_pred": LETTERS[:9]},
        "rough",
        {"y_true": LETTERS, "y_pred": LETTERS},
    ),
    ("rough-intervals", make_args(cluster=INDEX % 9), "margin", make_args(cluster=INDEX % 90)),
    (
        "never-actual",
        {"y_true": LETTERS, "y_pred": np.where(INDEX, LETTERS, "d")},
        "spell the classes alike",
        {"y_true": LETTERS, "y_pred": LETTERS},
    ),
    (
        "criteria-disagree",
        {"counts": RIVALS, "cost_fn": 100, "cost_fp": 1},
        "really cost",
        {"counts": RIVALS, "cost_fn": 2, "cost_fp": 1},
    ),
    (
        "unlike-thresholds",
        make_args({"a": SCORE, "b": 100 * LOGIT}),
        "--target",
        make_args({"a": SCORE, "b": 100 * LOGIT}, target="f1"),
    ),
]


@pytest.mark.parametrize(("code", "before", "words", "after"), ADVICE, ids=[r[0] for r in ADVICE])
def test_following_the_advice_removes_the_finding(code, before, words, after):
    assert code in {condition.code for condition in CONDITIONS}
    assert words in get_findings(before)[code].action
    assert code not in get_findings(after)


@pytest.mark.parametrize(("power", "metric"), [(4, "recall"), (0.1, "specificity")])
def test_mostly_missed_names_the_rate_of_the_missed_class(power, metric):
    assert f"target {metric}" in get_findings(make_args(SCORE**power))[
        "mostly-missed"
    ].format_action(None)


@pytest.mark.parametrize(
    ("transform", "words"),
    [
        (3 * LOGIT, "too extreme"),
        (LOGIT / 3, "too timid"),
        (LOGIT + 1, "too high"),
        (LOGIT - 1, "too low"),
    ],
)
def test_miscalibrated_names_the_direction(transform, words):
    assert words in get_findings(make_args(1 / (1 + np.exp(-transform))))["miscalibrated"].message


def test_baseline_findings_fire_only_for_a_worse_or_unlike_run(tmp_path):
    strong, weak = (
        str(evaluate(**make_args(s)).save(tmp_path / f"{n}.json"))
        for n, s in enumerate((SCORE, WEAK))
    )
    assert "below-baseline" in get_findings(make_args(WEAK, baseline=strong))
    assert "below-baseline" not in get_findings(make_args(baseline=weak))
    split = str(evaluate(**make_args(split=HALVES)).save(tmp_path / "split.json"))
    assert "unlike-baseline" in get_findings(
        make_args(split=HALVES, judge_on="val", baseline=split)
    )
    assert "unlike-baseline" not in get_findings(make_args(split=HALVES, baseline=split))


@pytest.mark.parametrize(
    ("arguments", "is_raised"),
    [
        (make_args(threshold=0.02), False),
        (make_args(target="recall>=0.995"), False),
        (make_args(NOISE, threshold=0.1), True),  # no better than chance
        ({"counts": RARE, "cost_fn": 1, "cost_fp": 1}, True),  # flagging no one is cheaper
    ],
)
def test_below_majority_needs_another_aim_that_the_model_meets(arguments, is_raised):
    report = evaluate(**arguments)
    assert report.metrics["accuracy"].value < 1 - report.metrics["prevalence"].value
    assert ("below-majority" in {finding.code for finding in report.findings}) == is_raised


def test_a_shared_finding_is_said_once():
    scores = {"a": SCORE**3, "b": SCORE**3.1, "c": SCORE**0.3}
    report = evaluate(**make_args(scores, target="f1"))
    entries = report.to_dict()["findings"]
    (tuned,) = (entry for entry in entries if entry["code"] == "tuned-on-same-rows")
    assert tuned["message"].startswith("a, b and c: The threshold")
    too_low, too_high = (entry for entry in entries if entry["code"] == "miscalibrated")
    assert (too_low["model"], list(too_low["other_models"])) == ("a", ["b"])
    assert too_low["message"].endswith("The same goes for b, with other figures.")
    assert (too_high["model"], too_high["other_models"]) == ("c", {})


def get_winners(report):
    return {test.metric: test.winner for test in report.comparisons if test.winner}


@pytest.mark.parametrize("options", [{}, {"threshold": 0.9}])
def test_one_ranking_on_two_scales_has_no_winner(options):
    report = evaluate(**make_args({"a": SCORE, "b": 100 * LOGIT}, **options))
    assert get_winners(report) == {}
    assert any(test.p < 0.001 for test in report.comparisons if test.metric == "recall")
    assert "Beyond chance" not in repr(report) and "No difference" not in repr(report)


def test_a_threshold_for_each_model_allows_a_winner():
    scores = {"a": SCORE, "b": 100 * LOGIT}
    report = evaluate(**make_args(scores, model_threshold=["a=0.5", "b=-100"]))
    assert [evaluation.threshold for evaluation in report.evaluations] == [0.5, -100]
    assert get_winners(report)["recall"] == "b"
    for thresholds, words in [
        ({"c": 1}, "no model 'c'"),
        ({"a": 2}, "outside 0 to 1"),
        ("1", "MODEL=T"),
    ]:
        with pytest.raises(FourfoldError, match=words):
            evaluate(**make_args(scores, model_threshold=thresholds))


def test_own_predictions_at_the_default_are_like_a_default():
    options = make_args({"a": SCORE, "b": WEAK})
    assert "accuracy" in get_winners(evaluate(**options, y_pred={"a": 1 * (SCORE >= 0.5)}))
    assert set(get_winners(evaluate(**options, y_pred={"a": 1 * (SCORE >= 0.3)}))) == {"roc_auc"}


@pytest.mark.parametrize(
    ("rule", "passed"),
    [
        ("roc_auc>=v-2", True),
        ("roc_auc>=v-2+0.2", False),
        ("v-2:roc_auc>=new-0.01", False),
        ("v-2:roc_auc>=new - 20%", True),
        ("recall[site=*]>v-2", True),
    ],
)
def test_a_gate_against_another_model(rule, passed):
    report = evaluate(**make_args({"new": SCORE, "v-2": WEAK}, by=SITES, require=rule))
    assert report.passed == passed
    if "site" in rule:
        others = [e for e in report.evaluations if e.model == "v-2" and e.group]
        assert [g.limit for g in report.gates] == [e.metrics["recall"].value for e in others]


def test_a_gate_against_another_model_needs_like_thresholds_and_cases():
    rules = ["recall>=b-0.9", "roc_auc>=b-0.01"]
    gates = evaluate(**make_args({"a": SCORE, "b": 100 * LOGIT}, require=rules)).gates
    assert [gate.passed for gate in gates] == [False, True]
    assert "set in different ways" in gates[0].reason
    partial = {"a": SCORE, "b": np.where(INDEX < 9, np.nan, WEAK)}
    assert not evaluate(**make_args(partial, require="roc_auc>=b")).passed
    assert evaluate(**make_args(partial, require=["roc_auc>=b", "b:coverage>=0.9"])).passed


@pytest.mark.parametrize(
    ("rule", "words"),
    [("f1>=v", "with itself"), ("f1>=w", "can also name a model"), ("f1>=v-1", "with a margin")],
)
def test_an_unusable_model_in_a_gate_is_an_error(rule, words):
    with pytest.raises(FourfoldError, match=words):
        evaluate(**make_args({"v": SCORE, "v-1": WEAK}, require=rule))
