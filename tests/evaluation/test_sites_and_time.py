"""Scores by group, parity, drift, the reliability curve, and a threshold for each label."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit
from sklearn.metrics import f1_score, roc_auc_score

from fourfold import evaluate
from fourfold.dataset import CaseTable, ModelOutput
from fourfold.figures.canvas import render_svg
from fourfold.render.report.document import compose_document
from tests.simulated import build_categorical_column, build_period_column, evaluate_table

ROW_COUNT = 3000
LOGIT, NOISE, UNIFORM = (
    np.random.default_rng(0).normal(-1, 1.8, ROW_COUNT),
    np.random.default_rng(1).normal(-1, 1.8, ROW_COUNT),
    np.random.default_rng(2).random(ROW_COUNT),
)
SITE, MONTH = np.arange(ROW_COUNT) % 2, np.arange(ROW_COUNT) // 500
TRUTH = (expit(LOGIT) > UNIFORM).astype(np.int8)
BY_SITE, BY_MONTH = (build_categorical_column("site", SITE),), (build_period_column(MONTH),)


def build_table(logit, breakdowns=(), truth=TRUTH, **fields):
    output = ModelOutput("m0", score=expit(logit), score_kind="probability")
    return CaseTable(truth, (output,), breakdowns=breakdowns, **fields)


def evaluate_logit(logit, breakdowns=(), **options):
    return evaluate_table("binary", 2, build_table(logit, breakdowns), **options)


def list_parameters(report, code):
    return [finding.parameters for finding in report.findings if finding.code == code]


def test_a_sound_model_raises_nothing():
    report = evaluate_logit(LOGIT, BY_SITE + BY_MONTH)
    assert len(report.score_gaps) == 3
    assert len(report.timeline.tests) == 9
    assert not report.findings


def test_a_site_where_ranking_fails():
    logit = np.where(SITE, NOISE, LOGIT)
    (gap,) = list_parameters(evaluate_logit(logit, BY_SITE, threshold=1), "subgroup-gap")
    assert (gap["metric"], gap["group"]) == ("roc_auc", {"site": "site1"})
    assert gap["own"] == approx(roc_auc_score(TRUTH[SITE == 1], logit[SITE == 1]))


def test_calibration_that_cancels_between_sites():
    report = evaluate_logit(LOGIT + np.where(SITE, 0.7, -0.7), BY_SITE, threshold=1)
    (finding,) = (finding for finding in report.findings if finding.code == "subgroup-gap")
    assert finding.parameters["metric"] == "calibration_intercept"
    assert "cancel" in finding.message


def test_parity_ratios_and_their_gates():
    logit, rules = LOGIT - SITE, ["selection_rate_ratio>=0.8", "selection_rate_ratio[site=*]>=0.8"]
    report = evaluate_logit(logit, BY_SITE, require=rules)
    expected = (logit[SITE == 1] >= 0).mean() / (logit[SITE == 0] >= 0).mean()
    assert [gate.value for gate in report.gates] == approx([expected, 1, expected])
    assert [gate.passed for gate in report.gates] == [False, True, False]


@pytest.mark.parametrize(
    ("noise_share", "kind", "first_period"),
    [
        (MONTH / 7, "trend", "2026-01"),
        (MONTH >= 4, "step", "2026-05"),
        (MONTH == 2, "dip", "2026-03"),
    ],
)
def test_kinds_of_drift(noise_share, kind, first_period):
    is_noise = np.random.default_rng(3).random(ROW_COUNT) < noise_share
    report = evaluate_logit(np.where(is_noise, NOISE, LOGIT), BY_MONTH)
    (drift,) = list_parameters(report, "performance-drift")
    assert (drift["metric"], drift["kind"], drift["first_period"]) == (
        "roc_auc",
        kind,
        first_period,
    )


def test_an_improvement_is_no_drift():
    report = evaluate_logit(np.where(MONTH < 2, NOISE, LOGIT), BY_MONTH)
    assert not list_parameters(report, "performance-drift")


def test_psi_and_gates_on_periods():
    logit = LOGIT + MONTH / 4
    report = evaluate_logit(logit, BY_MONTH, require=["psi[period=*]<=0.25", "psi<=0.25"])
    edges = [-np.inf, *np.sort(logit[MONTH == 0])[49:-1:50] + 1e-12, np.inf]
    shares = np.histogram(logit[MONTH == 5], edges)[0] / 500
    expected = ((shares - 0.1) * np.log(shares / 0.1)).sum()
    assert [gate.value for gate in report.gates[-2:]] == approx([expected] * 2)
    assert (report.gates[0].value, report.passed) == (0, False)


def test_weights_act_as_repeated_rows():
    counts = 1 + 2 * SITE
    weighted, repeated = (
        evaluate_table("binary", 2, build_table(LOGIT + MONTH / 4, BY_MONTH, **field))
        for field in ({"weights": counts / 8}, {"counts": counts})
    )
    for key in ("psi", "ks", "gini", "observed_expected_ratio"):
        assert weighted.headline.metrics[key].value == approx(repeated.headline.metrics[key].value)
    assert [decile.gain for decile in weighted.models[0].deciles] == approx(
        [decile.gain for decile in repeated.models[0].deciles]
    )


def test_rare_events_get_readable_calibration():
    rng = np.random.default_rng(4)
    logit = rng.normal(-7.5, 2, 200_000)
    truth = (rng.random(len(logit)) < expit(logit + 0.7)).astype(np.int8)
    model = evaluate_table("binary", 2, build_table(logit, truth=truth)).models[0]
    curve = model.calibration_curve
    assert curve.is_logarithmic
    assert max(bin_.cases for bin_ in curve.bins) < len(logit) / 4
    stated = np.array(curve.stated[20:])
    assert curve.observed[20:] == approx(expit(np.log(stated / (1 - stated)) + 0.7), rel=0.3)
    assert model.decision_curve.thresholds[0] < truth.mean() / 2


def test_copies_in_a_cluster_do_not_narrow_the_band():
    table = build_table(LOGIT)
    rows = np.repeat(np.arange(ROW_COUNT), 4)
    single, copied = (
        evaluate_table("binary", 2, rows).models[0].calibration_curve
        for rows in (table, replace(table.select_rows(rows), cluster=rows))
    )
    widths = [curve.high[24] - curve.low[24] for curve in (single, copied)]
    assert widths[1] == approx(widths[0], rel=0.3)


@pytest.mark.parametrize(
    "score",
    [
        np.zeros(60),
        np.ones(60),
        np.arange(60) % 2.0,
        np.linspace(0, 1, 60),
        np.linspace(0, 1e-300, 60),
        np.linspace(0.5, 0.5001, 60).astype(np.float32),
    ],
)
@pytest.mark.parametrize("truth", [np.arange(60) >= 30, np.arange(60) % 3 == 0, np.zeros(60)])
def test_degenerate_scores_are_drawn(score, truth):
    output = ModelOutput("m0", score=score, score_kind="probability")
    table = CaseTable(
        truth.astype(np.int8), (output,), breakdowns=(build_period_column(SITE[:60]),)
    )
    report = evaluate_table("binary", 2, table, deciles=True)
    assert sum(bin_.cases for bin_ in report.models[0].calibration_curve.bins) == 60
    for chart in compose_document(report).charts:
        if type(chart).__name__ in ("ReliabilityChart", "DecisionChart", "TimelineChart"):
            assert " nan" not in render_svg(chart)


LABEL_SCORES = expit(np.random.default_rng(5).normal([-2, 0, 1], 1.5, (150, 3))).round(2)
LABELS = (np.random.default_rng(6).random((150, 3)) < LABEL_SCORES).astype(int)


def test_each_label_gets_its_best_threshold():
    evaluation = evaluate(LABELS, scores=LABEL_SCORES, target="f1").evaluations[0]
    for result, truth, score in zip(evaluation.classes, LABELS.T, LABEL_SCORES.T, strict=True):
        expected = max(f1_score(truth, score >= cutoff) for cutoff in set(score))
        assert result.metrics["f1"].value == approx(expected)


def test_costs_choose_each_label_threshold():
    expected = sum(
        min(4 * (truth & (score < t)).sum() + (1 - truth)[score >= t].sum() for t in (*score, 2))
        for truth, score in zip(LABELS.T, LABEL_SCORES.T, strict=True)
    )
    report = evaluate(LABELS, scores=LABEL_SCORES, cost_fn=4, cost_fp=1)
    assert report.metrics["cost_per_case"].value == approx(expected / 150)


def test_labels_that_cannot_be_tuned_are_named():
    truth, scores = LABELS.copy(), LABEL_SCORES.copy()
    truth[:, 0], scores[:, 1] = 0, 0.5
    report = evaluate(truth, scores=scores, target="precision>=0.9")
    assert list_parameters(report, "untuned-labels") == [{"labels": ["0"]}]
    assert list_parameters(report, "target-missed")[0]["infeasible_labels"] == ["1"]
    labels = report.to_dict()["models"][0]["operating_point"]["labels"]
    assert [labels[name]["threshold"] for name in "01"] == [0.5, None]
