"""Ordered classes: their metrics, and the choice between models."""

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, mean_absolute_error

from fourfold import FourfoldError, evaluate


def generate_ratings(seed, row_count=400):
    """Return a 1-to-5 truth, a model with many small errors, and one with few large ones."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(1, 6, row_count)
    near = np.clip(truth + rng.choice([-1, 0, 1], row_count, p=[0.27, 0.46, 0.27]), 1, 5)
    wild = np.where(rng.random(row_count) < 0.7, truth, rng.integers(1, 6, row_count))
    return truth, near, wild


def get_findings(report):
    return {finding.code: finding for finding in report.findings}


@pytest.mark.parametrize("seed", range(4))
def test_metrics_match_scikit_learn(seed):
    truth, _, predicted = generate_ratings(seed, 120)
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, 4, len(truth))
    cluster = rng.integers(30, size=len(truth)) if seed % 2 else None
    metrics = evaluate(truth, predicted, ordinal=True, count=counts, cluster=cluster).metrics
    expected = {
        f"{kind}_kappa": cohen_kappa_score(truth, predicted, weights=kind, sample_weight=counts)
        for kind in ("linear", "quadratic")
    }
    expected["mean_absolute_error"] = mean_absolute_error(truth, predicted, sample_weight=counts)
    expected["within_one_accuracy"] = np.average(abs(truth - predicted) <= 1, weights=counts)
    for key, value in expected.items():
        assert metrics[key].value == pytest.approx(value)
        assert metrics[key].low < value < metrics[key].high


def test_weighted_metrics_match_scikit_learn_in_each_group(tmp_path):
    truth, _, predicted = generate_ratings(0)
    weights, site = np.random.default_rng(0).lognormal(size=400), np.arange(400) % 2
    report = evaluate(truth, predicted, ordinal=True, sample_weight=weights, by={"site": site})
    for evaluation, rows in zip(report.evaluations, (site >= 0, site == 0, site == 1), strict=True):
        expected = cohen_kappa_score(
            truth[rows], predicted[rows], weights="quadratic", sample_weight=weights[rows]
        )
        assert evaluation.metrics["quadratic_kappa"].value == pytest.approx(expected)
    assert "Quadratic kappa and accuracy by site" in report.save(tmp_path / "r.html").read_text()


def test_named_classes_need_and_follow_the_order_of_labels():
    truth, predicted = ["low", "mid", "high", "high"], ["high", "mid", "mid", "high"]
    with pytest.raises(FourfoldError, match="needs the order of the classes"):
        evaluate(truth, predicted, ordinal=True)
    report = evaluate(truth, predicted, ordinal=True, labels=["low", "mid", "high"])
    assert report.metrics["mean_absolute_error"].value == pytest.approx(3 / 4)


def test_numbers_are_ordered_by_value_and_a_gap_in_them_is_an_error():
    report = evaluate([9, 10, 11], [11, 10, 11], ordinal=True)
    assert report.metrics["mean_absolute_error"].value == pytest.approx(2 / 3)
    with pytest.raises(FourfoldError, match="not evenly spaced"):
        evaluate([1, 2, 4], [1, 4, 4], ordinal=True)
    report = evaluate([1, 2, 4], [1, 4, 4], ordinal=True, labels=[1, 2, 3, 4])
    assert report.metrics["mean_absolute_error"].value == pytest.approx(2 / 3)


def test_two_classes_are_rejected():
    with pytest.raises(FourfoldError, match="three or more classes"):
        evaluate([0, 1], [0, 1], ordinal=True)


def test_kappa_of_one_class_is_undefined():
    report = evaluate([2, 2], [2, 2], ordinal=True, labels=[1, 2, 3])
    assert report.metrics["quadratic_kappa"].value is None


def test_ordinal_metrics_lead_the_comparison_and_page_one(tmp_path):
    truth, near, wild = generate_ratings(0)
    report = evaluate(truth, {"near": near, "wild": wild}, ordinal=True, require="qwk.low>=0.8")
    assert (report.comparisons[0].metric, report.comparisons[0].winner) == (
        "quadratic_kappa",
        "near",
    )
    assert report.passed
    assert not {"rival-better", "order-disagrees"} & set(get_findings(report))
    text = report.save(tmp_path / "r.md").read_text()
    assert text.index("Quadratic kappa") < text.index("| Accuracy")
    assert f"{np.mean(near > truth):.1%} are too high" in text
    assert "1 too low" in report.save(tmp_path / "r.html").read_text()


@pytest.mark.parametrize("order", [("near", "wild"), ("wild", "near")])
def test_numbered_classes_get_no_advice_that_their_order_rejects(order):
    truth, near, wild = generate_ratings(0)
    predictions = {name: {"near": near, "wild": wild}[name] for name in order}
    findings = get_findings(evaluate(truth, predictions))
    assert "rival-better" not in findings
    assert findings["order-disagrees"].message.startswith("wild beats near on accuracy")
    assert "--ordinal" in findings["order-disagrees"].action


def test_a_rival_is_recommended_if_classes_are_names_or_their_order_agrees():
    truth, near, wild = generate_ratings(0)
    names = np.array(list("-vwxyz"))
    named = evaluate(names[truth], {"near": names[near], "wild": names[wild]})
    better = np.where(np.arange(len(truth)) % 2, truth, near)
    for report in (named, evaluate(truth, {"near": near, "better": better})):
        assert "rival-better" in get_findings(report)
        assert "order-disagrees" not in get_findings(report)
