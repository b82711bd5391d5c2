"""Weak slices: what is found, what is not, and which columns are searched."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fourfold import FourfoldError, evaluate
from fourfold.dataset import NumericColumn
from fourfold.evaluation.slices.binning import bin_feature
from fourfold.evaluation.slices.halves import split_cases
from fourfold.metrics.excess_loss import StratifiedLoss
from fourfold.metrics.sampling import Sampling
from fourfold.metrics.slice_search import compute_mask
from tests.simulated_slices import NULL_DESIGNS, generate_report

PLANTED = [{"column": "region", "value": "North"}, {"column": "age", "low": 75}]


def create_frame(seed=0, n=6000, get_error_rates=None):
    """Return cases that are 10% wrong, and by default 45% in the North at 75 or over."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "label": (rng.random(n) < 0.3).astype(int),
            "region": rng.choice(["North", "South", "East", "West"], n),
            "age": rng.integers(100, size=n),
            "income": rng.lognormal(10, 1, n).round(2),
        }
    )
    rates = np.where((frame.region == "North") & (frame.age >= 75), 0.45, 0.1)
    frame["prediction"] = frame.label ^ (
        rng.random(n) < (get_error_rates(frame) if get_error_rates else rates)
    )
    return frame


def find_slices(data, slice_on="all", **options):
    return evaluate(data, slice_on=slice_on, **options).to_dict()["slices"]


def test_a_planted_slice_is_reported_once_and_in_words():
    frame = create_frame()
    report = evaluate(frame, slice_on="region,age,income")
    (result,) = report.to_dict()["slices"]
    assert result["conditions"] == PLANTED
    assert result["rate"]["low"] < 0.45 < result["rate"]["high"]
    assert result["reference"]["low"] < 0.1 < result["reference"]["high"]
    error_count = result["rate"]["value"] * result["n"]
    other_count = result["reference"]["value"] * (result["confirming_n"] - result["n"])
    assert result["loss_share"] == pytest.approx(error_count / (error_count + other_count))
    interval = stats.binomtest(round(error_count), result["n"]).proportion_ci(method="wilson")
    assert (result["rate"]["low"], result["rate"]["high"]) == pytest.approx(interval)
    assert result["confirming_n"] == pytest.approx(3000, abs=150)
    (finding,) = (finding for finding in report.findings if finding.code == "weak-slice")
    assert finding.message.startswith("Where region is North and age is 75 or more: ")
    assert evaluate(frame).to_dict()["slices"] is None


def test_at_most_one_sound_run_in_twenty_has_a_slice():
    rng = np.random.default_rng(1)
    reports = [generate_report(rng, 3000, design) for design in NULL_DESIGNS * 9]
    assert np.mean([bool(report.slice_search.slices) for report in reports]) <= 0.05


def test_a_weak_value_is_not_narrowed_by_chance_and_two_are_both_found():
    rates = {"North": 0.4, "South": 0.3, "East": 0.05, "West": 0.05}
    frame = create_frame(get_error_rates=lambda frame: frame.region.map(rates))
    assert [result["description"] for result in find_slices(frame)] == [
        "region is North",
        "region is South",
    ]


def test_a_copy_of_a_column_gives_no_near_duplicate():
    frame = create_frame()
    assert len(find_slices(frame.assign(zone=frame.region.str.lower(), years=frame.age + 0.5))) == 1


@pytest.mark.parametrize("options", [{}, {"cluster": "ward"}, {"sample_weight": "w"}])
def test_row_and_column_order_do_not_matter(options):
    frame = create_frame().assign(ward=np.arange(6000) // 4, w=1 + np.arange(6000) % 3)
    expected = find_slices(frame, "region,age,income", **options)
    assert expected
    shuffled = frame.sample(frac=1, random_state=1)
    assert find_slices(shuffled, "income,age,region", **options) == expected


def test_counts_equal_their_rows_and_weights_have_no_scale():
    frame = create_frame().drop(columns="income")
    counted = frame.value_counts().reset_index(name="n")
    assert find_slices(counted, count="n") == find_slices(frame) != []
    weights = np.where(frame.region == "North", 1, 4)
    (small,), (large,) = (
        find_slices(frame.assign(w=weights * scale), sample_weight="w") for scale in (1, 1000)
    )
    assert small["rate"] == pytest.approx(large["rate"])
    assert small["case_share"] == pytest.approx(1 / 52, rel=0.2)  # 1/4 of 1/13


def test_a_slice_under_min_group_size_is_not_named():
    slices = find_slices(create_frame(), min_group_size=400)
    assert slices
    assert min(result["n"] for result in slices) >= 400


def test_cost_concentrates_where_expensive_errors_do():
    frame = create_frame(
        n=12000,
        get_error_rates=lambda frame: np.where(
            frame.region == "East", np.where(frame.label, 0.3, 0.014), 0.1
        ),
    )
    (result,) = find_slices(frame, cost_fn=20, cost_fp=1, prediction="prediction")
    assert (result["kind"], result["description"]) == ("cost", "region is East")
    assert result["rate"]["low"] < 0.3 * 0.3 * 20 + 0.7 * 0.014 < result["rate"]["high"]


def test_a_second_model_shows_where_the_first_is_worse():
    old = create_frame(get_error_rates=lambda frame: np.where(frame.region == "West", 0.05, 0.3))
    new = create_frame(get_error_rates=lambda frame: 0.2)
    (result,) = find_slices(new.assign(old=old.prediction), prediction=["prediction", "old"])
    assert (result["kind"], result["rival"]) == ("regression", "old")
    assert result["description"] == "region is West"
    assert result["reference"]["low"] < 0.05 < result["reference"]["high"]


def test_repeats_count_each_case_once():
    frame = create_frame()
    repeated = pd.concat([frame.assign(repeat=index) for index in range(3)])
    assert find_slices(repeated, repeat="repeat") == find_slices(frame)


def test_multilabel_arrays_and_missing_values():
    frame = create_frame(get_error_rates=lambda frame: np.where(frame.age < 10, 0.5, 0.1))
    extra = np.arange(6000) % 3 == 0
    report = evaluate(
        np.column_stack([frame.label, extra]),
        np.column_stack([frame.prediction, extra]),
        slice_on={"age": frame.age.where(frame.age >= 10), "region": frame.region},
    )
    assert [result["description"] for result in report.to_dict()["slices"]] == ["age is missing"]


def add_unsearchable_columns(frame):
    index = np.arange(len(frame))
    return frame.assign(
        patient_id=index // 30,
        serial=index + 7,
        token=[f"t{row}" for row in index],
        note=[f"seen again by the night team on ward {row % 3}" for row in index],
        is_correct=frame.label == frame.prediction,
    )


def test_all_skips_ids_text_and_outputs():
    record = evaluate(add_unsearchable_columns(create_frame()), slice_on="all").to_dict()
    assert record["slice_search"]["columns"] == ["region", "age", "income"]


@pytest.mark.parametrize(
    ("column", "reason"),
    [
        ("patient_id", "holds ids"),
        ("serial", "holds ids"),
        ("token", "holds ids or free text"),
        ("note", "holds free text"),
        ("label", "another role"),
        ("dose", "mixes finite numbers with other values, such as 'high'"),
        ("regoin", "no column 'regoin'"),
    ],
)
def test_a_named_column_that_cannot_be_searched_is_an_error(column, reason):
    frame = add_unsearchable_columns(create_frame(n=600))
    frame["dose"] = ["high", *map(str, range(599))]
    with pytest.raises(FourfoldError, match=reason):
        evaluate(frame, slice_on=f"region,{column}")


def test_features_follow_a_join_and_are_not_rounded(tmp_path):
    frame = create_frame().drop(columns="income")
    frame = frame.assign(id=np.arange(6000), age=frame.age / 100)
    frame[["id", "label", "age"]].to_csv(tmp_path / "truth.csv", index=False)
    frame[["id", "region", "prediction"]][::-1].to_csv(tmp_path / "model.csv", index=False)
    joined = find_slices(tmp_path / "model.csv", truth_file=tmp_path / "truth.csv", round_scores=0)
    assert joined == find_slices(frame)
    assert joined[0]["conditions"][1] == {"column": "age", "low": 0.75}


@pytest.mark.parametrize("seed", range(12))
def test_a_condition_selects_exactly_the_rows_of_its_bins(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=300).round(seed % 3) * 10.0 ** rng.integers(-9, 9)
    values = np.where(rng.random(300) < 0.1, np.nan, values).astype("f4" if seed % 2 else "f8")
    bins = bin_feature(NumericColumn("x", values), None)
    for bin_range, condition in bins.conditions.items():
        if condition.value is None:
            low, high = condition.low, condition.high
            expected = (values >= (-np.inf if low is None else low)) & (
                values < (np.inf if high is None else high)
            )
        elif condition.value == "(none)":
            expected = np.isnan(values)
        else:
            expected = values == float(condition.value)
        assert np.array_equal(compute_mask(((0, bin_range),), [bins.binned]), expected)


def test_halves_hold_whole_clusters_and_every_case():
    cluster = np.arange(300) // 6
    search, confirming = split_cases([np.arange(300) % 2], Sampling(cluster=cluster))
    assert not set(cluster[search.rows]) & set(cluster[confirming.rows])
    assert search.counts.sum() == confirming.counts.sum() == 150


def test_the_excess_test_is_the_chi_squared_test_in_one_balanced_stratum():
    counts = np.array([60, 40, 40, 60])
    loss = StratifiedLoss(np.array([1.0, 0, 1, 0]), np.zeros(4, int), Sampling(counts=counts))
    mask = np.array([True, True, False, False])
    expected = stats.chi2_contingency(counts.reshape(2, 2), correction=False).pvalue
    assert loss.compute_excess_p_value(mask) == pytest.approx(expected)
    assert loss.compute_excess_p_value(~mask) == 1
    assert replace(loss, strata=mask.astype(int)).compute_excess_p_value(mask) == 1


def test_verify_recomputes_slices(cli, tmp_path):
    create_frame().to_csv("cases.csv", index=False)
    assert cli("report", "cases.csv", "--slice-on", "all", "--format", "html").status == 0
    page, record = (tmp_path / f"build/reports/cases/report.{s}" for s in ("html", "json"))
    assert "Where region is North and age is 75 or more:" in page.read_text()
    assert cli("verify", page, "cases.csv").status == 0
    record.write_text(record.read_text().replace('"low": 75.0', '"low": 85.0'))
    assert "slices[0].conditions[1].low" in cli("verify", record, "cases.csv").output
