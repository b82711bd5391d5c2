"""Repeats and folds: each case counts once, and comparisons allow for retraining."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from sklearn import metrics as sk

from fourfold import FourfoldError, evaluate
from fourfold.reports.verify import verify_report

CASE_COUNT, REPEAT_COUNT, FOLD_COUNT = 120, 3, 4


@pytest.fixture
def frame():
    """Out-of-fold scores of two models, in shuffled rows."""
    rng = np.random.default_rng(0)
    ids, label = np.arange(CASE_COUNT), 1 * (np.arange(CASE_COUNT) % 3 == 0)
    signal, weight = 1.8 * label - 1.2 + rng.normal(size=CASE_COUNT), rng.uniform(1, 4, CASE_COUNT)
    parts = [
        pd.DataFrame(
            {"id": ids, "repeat": repeat, "fold": rng.permutation(ids) % FOLD_COUNT}
            | {"label": label, "site": np.where(ids % 2, "n", "s"), "w": weight}
            | {
                name: 1 / (1 + np.exp(-signal - rng.normal(0, noise, CASE_COUNT)))
                for name, noise in (("score", 0.4), ("old_score", 1.5))
            }
        )
        for repeat in range(REPEAT_COUNT)
    ]
    return pd.concat(parts).sample(frac=1, random_state=0).reset_index(drop=True)


def compute_by_run(frame, columns, metric, score="score", weight=None):
    return np.array(
        [
            metric(rows.label, rows[score], sample_weight=weight and rows[weight])
            for _, rows in frame.groupby(columns)
        ]
    )


def compute_f1(truth, score, **options):
    return sk.f1_score(truth, score >= 0.5, **options)


def get_codes(report):
    return {finding.code for finding in report.findings}


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("cluster", [None, "id"])
def test_a_value_is_the_mean_over_repeats_and_a_case_counts_once(frame, weight, cluster):
    report = evaluate(frame, score="score", by="site", sample_weight=weight, cluster=cluster)
    for evaluation, rows in zip(
        report.evaluations, (frame, frame[frame.site == "n"], frame[frame.site == "s"]), strict=True
    ):
        assert (evaluation.n, evaluation.repeats) == (len(rows) / REPEAT_COUNT, REPEAT_COUNT)
        for key, metric in (("roc_auc", sk.roc_auc_score), ("f1", compute_f1)):
            expected = compute_by_run(rows, "repeat", metric, weight=weight).mean()
            assert evaluation.metrics[key].value == pytest.approx(expected)
    assert "repeated-ids" not in get_codes(report)


def test_copies_of_one_run_give_its_own_results(frame):
    single = frame[frame.repeat == 0]
    copies = pd.concat([single.assign(repeat=repeat) for repeat in range(5)])
    options = {"score": ["score", "old_score"], "cost_fn": 3, "cost_fp": 1, "by": "site"}
    expected, actual = (evaluate(data, **options).to_dict() for data in (single, copies))
    actual_eval, expected_eval = actual["evaluations"][0], expected["evaluations"][0]
    assert (actual_eval["n"], actual_eval["matrix"]) == (
        expected_eval["n"],
        expected_eval["matrix"],
    )
    for key in ("recall", "f1", "roc_auc", "cost", "calibration_slope"):
        assert actual_eval["metrics"][key] == pytest.approx(expected_eval["metrics"][key])
    assert actual_eval["calibration"]["bins"] == list(
        map(pytest.approx, expected_eval["calibration"]["bins"])
    )
    for key in ("candidates", "deciles"):
        assert actual["models"][0][key] == list(map(pytest.approx, expected["models"][0][key]))
    for key in ("comparisons", "group_gaps"):
        for mean, one in zip(actual[key], expected[key], strict=True):
            assert mean["difference"] == pytest.approx(one["difference"])
            assert mean["p"] >= one["p"] - 1e-9


def test_copies_of_one_run_give_its_score_drift(frame):
    single = frame[frame.repeat == 0].assign(
        day=lambda rows: [f"2026-0{1 + i % 4}-15" for i in rows.id]
    )
    copies = pd.concat([single.assign(repeat=repeat) for repeat in range(5)])
    expected, actual = (
        [
            e.metrics["psi"].value
            for e in evaluate(data, score="score", time="day", period="month").evaluations[1:]
        ]
        for data in (single, copies)
    )
    assert actual == pytest.approx(expected, rel=0.05)


def test_the_spread_between_repeats_widens_the_interval(frame):
    unstable = frame.assign(score=np.where(frame.repeat == 0, 1 - frame.score, frame.score))
    narrow, wide = (evaluate(data, score="score").metrics["accuracy"] for data in (frame, unstable))
    assert wide.high - wide.low > 3 * (narrow.high - narrow.low)


def test_near_chance_from_few_unsteady_repeats_asks_for_more():
    truth, index = np.arange(400) % 2, np.arange(400)

    def evaluate_repeats(error_rates):
        predicted = np.concatenate([truth ^ (index < rate * 400) for rate in error_rates])
        repeat = np.arange(len(error_rates)).repeat(400)
        return evaluate(np.tile(truth, len(error_rates)), predicted, repeat=repeat)

    (finding,) = (f for f in evaluate_repeats([0.05, 0.4]).findings if f.code == "near-chance")
    assert "run more repeats" in finding.action
    assert "near-chance" not in get_codes(evaluate_repeats([0.05, 0.4] * 4))


def test_a_metric_that_is_undefined_in_one_repeat_says_so(frame):
    frame["score"] = np.where(frame.repeat == 0, frame.score / 3, frame.score)
    assert "undefined in 1 of 3" in evaluate(frame, score="score").metrics["precision"].note


@pytest.mark.parametrize("unanswered_count", [0, 20])
def test_the_corrected_t_test_matches_its_formula(frame, unanswered_count):
    frame.loc[frame.id < unanswered_count, "old_score"] = np.nan
    report = evaluate(frame, score=["score", "old_score"], fold="fold")
    new_aucs, old_aucs = (
        compute_by_run(frame.dropna(), ["repeat", "fold"], sk.roc_auc_score, score)
        for score in ("score", "old_score")
    )
    differences = new_aucs - old_aucs
    se = np.sqrt(differences.var(ddof=1) * (1 / len(differences) + 1 / (FOLD_COUNT - 1)))
    distribution = stats.t(len(differences) - 1, differences.mean(), se)
    (test,) = (test for test in report.comparisons if test.metric == "roc_auc")
    assert (test.method, test.n) == ("corrected-t", CASE_COUNT - unanswered_count)
    assert test.p == pytest.approx(2 * distribution.cdf(0))
    assert (test.difference.low, test.difference.high) == pytest.approx(distribution.interval(0.95))


def test_the_record_has_each_fold_with_their_mean_and_spread(frame):
    model = evaluate(frame, score="score", fold="fold").to_dict()["models"][0]
    expected = compute_by_run(frame, ["repeat", "fold"], compute_f1)
    assert [run["values"]["f1"] for run in model["runs"]] == pytest.approx(expected)
    summary = model["run_summary"]["f1"]
    assert (summary["mean"], summary["sd"]) == pytest.approx(
        (expected.mean(), expected.std(ddof=1))
    )


def test_page_one_says_whether_a_comparison_allows_for_retraining(frame, tmp_path):
    def render_page_one(data, **options):
        report = evaluate(data, score=["score", "old_score"], **options)
        return report.save(tmp_path / "r.md").read_text()

    assert "holds for these two fitted models" in render_page_one(frame[frame.repeat == 0])
    text = render_page_one(frame, fold="fold")
    assert "fitted models" not in text
    assert "120 cases (3 repeats of 4-fold cross-validation)" in text


def test_a_repeat_column_with_other_cases_in_each_value_is_a_question(frame):
    uneven = frame.iloc[7:]
    with pytest.raises(FourfoldError, match="could be repeats"):
        evaluate(uneven, score="score")
    assert evaluate(uneven, score="score", repeat="none").evaluations[0].n == len(uneven)
    assert evaluate(uneven, score="score", repeat="repeat").evaluations[0].repeats == REPEAT_COUNT


def test_a_missing_or_single_fold_is_an_error(frame):
    with pytest.raises(FourfoldError, match="only one fold"):
        evaluate(frame.assign(fold=1), score="score", fold="fold")
    with pytest.raises(FourfoldError, match="fold is unknown"):
        evaluate(frame.assign(fold=frame.fold.where(frame.id > 0)), score="score", fold="fold")


def test_a_group_is_small_by_its_cases_and_not_its_rows(frame):
    frame["site"] = np.where(frame.id < 3, "tiny", frame.site)
    groups = [e.group["site"] for e in evaluate(frame, score="score", by="site").evaluations[1:]]
    assert "tiny" not in groups


def test_grouping_by_the_repeat_column_keeps_the_case_count(frame):
    report = evaluate(frame, score="score", by="repeat")
    assert [evaluation.n for evaluation in report.evaluations] == [CASE_COUNT] * 4
    assert report.to_dict()["group_gaps"] == []


def test_training_rows_of_each_fold_are_no_leak_and_count_once(frame):
    test = frame[frame.repeat == 0].assign(split="test")
    train = [test[test.fold != f].assign(fold=f, split="train") for f in range(FOLD_COUNT)]
    report = evaluate(pd.concat([test, *train]), score="score", fold="fold")
    assert [evaluation.n for evaluation in report.evaluations] == [120, 90]
    assert not {"shared-ids", "repeated-ids"} & get_codes(report)
    leaky = pd.concat([test, *train, test.head(2).assign(split="train")])
    assert "shared-ids" in get_codes(evaluate(leaky, score="score", fold="fold"))


def test_every_source_gives_the_same_result(frame, tmp_path):
    def write_csv(name, data):
        data.to_csv(path := tmp_path / f"{name}.csv", index=False)
        return str(path)

    def get_difference(source, **options):
        report = evaluate(source, fold="fold", **options)
        assert report.evaluations[0].n == CASE_COUNT
        return report.comparisons[-1].difference.value, report.comparisons[-1].p

    scores = {"score": ["score", "old_score"]}
    expected = pytest.approx(get_difference(frame, **scores))
    assert get_difference(pl.DataFrame(frame.to_dict("list")).lazy(), **scores) == expected
    truth = write_csv("truth", frame[["id", "label"]].drop_duplicates())
    outputs = write_csv("outputs", frame.drop(columns="label"))
    assert get_difference(outputs, truth_file=truth, **scores) == expected
    first = frame.drop(columns="old_score")
    second = first.assign(score=frame.old_score).sample(frac=1, random_state=1)
    assert get_difference([write_csv("a", first), write_csv("b", second)]) == expected
    stacked = pd.concat([first.assign(model="a"), second.assign(model="b")])
    assert get_difference(stacked, model_column="model") == expected


@pytest.mark.parametrize(("fold", "method"), [(None, "mean-of-repeats"), ("fold", "corrected-t")])
def test_models_on_other_cases_are_compared_unpaired(frame, fold, method):
    stacked = frame.assign(model=np.where(frame.id < 60, "a", "b"))
    report = evaluate(stacked, score="score", model_column="model", fold=fold)
    assert {test.method for test in report.comparisons} == {f"unpaired-{method}"}
    assert not any(test.winner for test in report.comparisons)


def test_a_report_with_folds_is_rendered_and_verified(frame, tmp_path):
    frame.to_csv(path := tmp_path / "cv.csv", index=False)
    options = {"score": ["score", "old_score"], "fold": "fold", "by": "site", "target": "f1"}
    html = evaluate(str(path), **options).save(tmp_path / "report.html")
    assert "Fold by fold" in html.read_text()
    assert not any(result.differences for result in verify_report(html, [str(path)]).results)


@pytest.mark.parametrize("task", ["ordinal", "multilabel"])
def test_other_tasks_are_averaged_and_rendered(task, tmp_path):
    rng, repeat = np.random.default_rng(0), np.arange(3).repeat(50)
    high, shape = (4, (50,)) if task == "ordinal" else (2, (50, 3))
    truth = np.concatenate([rng.integers(high, size=shape)] * 3)
    predicted = np.where(rng.random(truth.shape) < 0.7, truth, rng.integers(high, size=truth.shape))
    report = evaluate(truth, predicted, repeat=repeat, ordinal=task == "ordinal")
    expected = [
        sk.f1_score(truth[repeat == r], predicted[repeat == r], average="macro") for r in range(3)
    ]
    assert report.metrics["macro_f1"].value == pytest.approx(np.mean(expected))
    assert "Repeat by repeat" in report.save(tmp_path / "r.html").read_text()
