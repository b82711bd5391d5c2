from dataclasses import replace

import numpy as np
import pytest

from fourfold import evaluate
from tests import simulated


def get_messages_by_code(*arguments, **options):
    return {finding.code: finding.message for finding in evaluate(*arguments, **options).findings}


@pytest.fixture
def calibrated_model():
    cases = simulated.generate_binary_table(np.random.default_rng(1), 2000, 0.3, 0.88)
    return cases.truth, cases.models[0].score


def test_a_calibrated_model_has_no_findings(calibrated_model):
    assert get_messages_by_code(calibrated_model[0], scores=calibrated_model[1]) == {}


def test_below_majority():
    assert (
        "96.8%, no better than the 98.0%"
        in get_messages_by_code(counts="tp=180,fn=20,fp=300,tn=9500")["below-majority"]
    )


def test_criteria_disagree_gives_the_break_even_ratio():
    counts = ["A:tp=32,fn=8,fp=60,tn=900", "B:tp=39,fn=1,fp=300,tn=660"]
    message = get_messages_by_code(counts=counts, cost_fn=100, cost_fp=1)["criteria-disagree"]
    assert "B is the cheaper once a miss costs more than 34.3 false alarms" in message
    assert "criteria-disagree" not in get_messages_by_code(counts=counts, cost_fn=2, cost_fp=1)


def test_findings_about_scores(calibrated_model):
    truth, score = calibrated_model
    assert "backwards-score" in get_messages_by_code(truth, scores=1 - score)
    assert (
        "too extreme"
        in get_messages_by_code(truth, scores=score**3 / (score**3 + (1 - score) ** 3))[
            "miscalibrated"
        ]
    )
    assert "tuned-on-same-rows" in get_messages_by_code(truth, scores=score, target="f1")
    assert "never-predicted" in get_messages_by_code(truth, scores=score / 3)
    assert "suspiciously-perfect" in get_messages_by_code(truth, scores=0.1 + 0.8 * truth)
    assert "few-positives" in get_messages_by_code(truth[:40], scores=score[:40])
    assert (
        "10 of 2,000 rows"
        in get_messages_by_code(truth, scores=np.where(np.arange(2000) < 10, np.nan, score))[
            "rows-left-out"
        ]
    )


def test_a_subgroup_gap_names_the_worse_group(calibrated_model):
    truth, score = calibrated_model
    site = np.array(list("abcd"))[np.arange(2000) % 4]
    assert (
        "site = c"
        in get_messages_by_code(
            truth, scores=np.where(site == "c", score / 2, score), by={"site": site}
        )["subgroup-gap"]
    )


def test_overfitting(calibrated_model):
    truth, score = calibrated_model
    training = np.arange(2000) < 1000
    assert (
        "100.0% (1,000 of 1,000)"
        in get_messages_by_code(
            truth, scores=np.where(training, truth, score), split=np.where(training, "train", "val")
        )["overfitting"]
    )


def test_a_class_that_is_mostly_missed():
    truth = ["a"] * 200 + ["b"] * 200 + ["c"] * 22
    predicted = ["c"] * 6 + ["a"] * 194 + ["b"] * 200 + ["a"] * 21 + ["c"]
    assert (
        "misses 21 of the 22 cases that are “c”."
        in get_messages_by_code(truth, predicted)["mostly-missed"]
    )
    assert "mostly-missed" not in get_messages_by_code(
        truth[:403], predicted[:403]
    )  # 0 of 3 could be chance


def test_a_predicted_class_that_never_occurs():
    truth = ["a", "b", "c"] * 50
    predicted = ["unsure", "unsure", *truth[2:]]
    assert "unsure" not in get_messages_by_code(truth, predicted)["never-actual"]
    message = get_messages_by_code(truth, predicted, min_group_size=2)["never-actual"]
    assert message.startswith("The model answers “unsure” twice, and no case is that.")
    assert "never-actual" not in get_messages_by_code(truth, truth[1:] + truth[:1])


def test_a_low_recall_is_no_finding_at_a_threshold_given_by_the_user(calibrated_model):
    truth, score = calibrated_model
    assert "mostly-missed" in get_messages_by_code(truth, scores=score**4)
    assert "mostly-missed" not in get_messages_by_code(truth, scores=score**4, threshold=0.5)


def test_an_equal_rival_is_seldom_called_better():
    rng, false_positive_count = np.random.default_rng(0), 0
    for _ in range(40):
        cases = simulated.generate_equal_models_table(rng, 300)
        report = simulated.evaluate_table("binary", 2, cases, threshold=0.3, cost_fn=5, cost_fp=1)
        false_positive_count += any(finding.code == "rival-better" for finding in report.findings)
    assert false_positive_count <= 2


def test_repeated_and_shared_ids():
    frame = {
        "id": list("aabcc"),
        "split": ["test"] * 4 + ["train"],
        "label": [0, 1, 0, 1, 1],
        "prediction": [0, 1, 1, 1, 1],
    }
    assert {"repeated-ids", "shared-ids"} <= set(
        get_messages_by_code(frame, id="id", split="split")
    )


@pytest.mark.parametrize("groups", [3, 30])
def test_statistical_findings_rarely_fire_on_a_calibrated_model(groups):
    rng, false_positive_count = np.random.default_rng(groups), 0
    for _ in range(20):
        cases = replace(
            simulated.generate_binary_table(rng, 900, 0.3, 0.85),
            breakdowns=(
                simulated.build_categorical_column("site", rng.integers(groups, size=900)),
            ),
        )
        false_positive_count += any(
            finding.severity != "note"
            for finding in simulated.evaluate_table("binary", 2, cases).findings
        )
    assert false_positive_count <= 3
