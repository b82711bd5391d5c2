"""Frames and arrays from Python."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from fourfold.errors import FourfoldError
from fourfold.inputs.options import InputOptions
from fourfold.inputs.python_data import read_arrays, read_frame
from tests.inputs.dataset_view import DatasetView


def view_arrays(truth, predicted=None, scores=None, options=None, **others):
    return DatasetView(
        read_arrays(
            truth, predicted, scores, InputOptions(min_group_size=1, **options or {}), **others
        )
    )


def view_frame(data, **options):
    return DatasetView(read_frame(data, InputOptions(min_group_size=1, **options)))


@pytest.mark.parametrize(
    "kind", [list, tuple, np.array, pd.Series, pl.Series, pa.array, pd.Categorical]
)
def test_any_kind_of_column(kind):
    result = view_arrays(
        kind(["b", "a", None, "b"]), kind(["b", None, "a", "a"]), by=kind([1, 2, 2, 1])
    )
    assert result.case_counts == {
        ("b", "b", ("1",)): 1,
        ("a", None, ("2",)): 1,
        ("b", "a", ("1",)): 1,
    }
    assert (result.rows, result.names) == ((4, 1, 1), [["model"]])


def test_booleans_floats_and_integers_are_one_set_of_classes():
    result = view_arrays(np.array([True, False]), np.array([[1.0], [np.nan]]), [0.75, None])
    assert (result.labels, result.predicted) == (("False", "True"), ["True", None])


def test_the_callers_arrays_are_left_alone():
    predicted, scores = np.array([1, 0], np.int8), np.array([np.nan, 0.25], np.float32)
    result = view_arrays([1, 0], predicted, scores)
    assert (predicted.tolist(), result.predicted) == ([1, 0], [None, "0"])
    assert result.model.score.dtype == np.float32


@pytest.mark.parametrize("classes", [[10, 2, 33], ["10", "2", "33"], ["b", "C", "a"]])
def test_predict_proba_binds_as_scikit_learn_orders_classes(classes):
    x, truth = np.repeat(np.eye(3), 4, axis=0), np.repeat(classes, 4)
    scores = LogisticRegression().fit(x, truth).predict_proba(x)
    assert view_arrays(truth, scores=scores).predicted == list(map(str, truth))
    assert view_arrays(truth.tolist(), scores=scores.tolist()).predicted == list(map(str, truth))


def test_score_columns_bind_by_labels_or_by_name():
    scores = [[0.75, 0.25], [0.5, 0.5]]
    options = {"labels": ["z", "a"], "positive": "z"}
    assert view_arrays(["z", "a"], scores=scores, options=options).score == [0.75, 0.5]
    named = pd.DataFrame(scores, columns=["z", "a"])
    assert view_arrays(["z", "a"], scores=named, options={"positive": "a"}).score == [0.25, 0.5]


def test_mappings_name_models_and_breakdowns():
    result = view_arrays(
        [1, 0],
        {"old": [0, 0]},
        {"old": [0.25, 0.125], "new": [0.75, 0.5]},
        by={"sex": ["f", "m"], "a,b": [1, 1]},
        split=["val", "test"],
        count=[3, 2],
        cluster=["u", "u"],
    )
    assert result.names == [["old", "new"]]
    assert [factor.columns for factor in result.cases.breakdowns] == [("sex",), ("a,b",)]
    assert (result.splits, result.rows_read) == (["val", "test"], 5)
    assert result.cases.ids[0].shared == 1


def test_confidence():
    assert view_arrays([1, 0], [1, 0], confidence=[0.9, 0.75]).score == [0.9, 0.25]


@pytest.mark.parametrize("kind", [list, np.array, csr_matrix])
def test_two_dimensional_truth_is_multilabel(kind):
    result = view_arrays(kind([[1, 1], [0, 0]]), kind([[0, 1], [1, 0]]), options={"labels": "x,y"})
    assert (result.truth, result.predicted) == ([{"x", "y"}, set()], [{"y"}, {"x"}])


def test_multilabel_frames_and_sets():
    truth = pd.DataFrame({"x": [1, 0], "y": [1, 0]})
    assert view_arrays(truth, pd.DataFrame({"y": [1, 0], "x": [0, 1]})).predicted == [{"y"}, {"x"}]
    assert view_arrays([{"x", "y"}, set()], [["y"], ["x"]]).predicted == [{"y"}, {"x"}]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (([1, 0], [1]), "'truth' has 2, 'predicted' has 1"),
        (([], []), "no rows"),
        (([1, 0],), "no model output"),
        (("label", "pred"), "truth is a str"),
        (([1, 0], None, np.zeros((2, 2, 2))), r"shape \(2, 2, 2\)"),
        (([1, 0], None, [0.5, np.inf]), "finite"),
        (([1, 0], None, [0.5, "high"]), "'high'.* index 1"),
        ((["a", "b"], None, np.eye(3)[:2]), "--labels"),
        (([1, 0], [1, 0], {"a": [1, 0], "b": [1, 0]}), "same models"),
    ],
)
def test_bad_arrays(arguments, words):
    with pytest.raises(FourfoldError, match=words):
        view_arrays(*arguments)


def create_scored_frame(size=2000):
    rng = np.random.default_rng(1)
    score = np.where(rng.random(size) < 0.05, np.nan, rng.random(size))
    site = rng.choice(["a", "b", None], size)
    return pd.DataFrame({"label": rng.integers(2, size=size), "y.score": score, "the site": site})


def check_lazy(lazy, monkeypatch):
    """`lazy` holds `create_scored_frame()`."""
    options = {"by": "the site", "round_scores": 1}
    assert (
        view_frame(lazy, by="the site").summary
        == view_frame(create_scored_frame(), by="the site").summary
    )
    monkeypatch.setattr("fourfold.inputs.limits.MAX_FETCHED_ROWS", 100)
    with pytest.raises(FourfoldError, match="round-scores"):
        view_frame(lazy)
    rounded = view_frame(lazy, **options)
    assert rounded.summary == view_frame(create_scored_frame(), **options).summary
    assert set(rounded.score) == {None, *(tenths / 10 for tenths in range(11))}
    assert len(rounded.truth) <= 2 * 12 * 3
    assert rounded.score == view_frame(lazy, **options).score
    assert "rounded to 1 decimal place" in rounded.readings_text


def test_polars_counts_a_lazy_frame(monkeypatch):
    check_lazy(pl.from_pandas(create_scored_frame()).lazy(), monkeypatch)


def test_duckdb_counts_a_relation(monkeypatch):
    check_lazy(duckdb.from_arrow(pa.Table.from_pandas(create_scored_frame())), monkeypatch)


@pytest.mark.spark
def test_spark_counts_a_frame(monkeypatch):
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    with builder.config("spark.sql.shuffle.partitions", "2").getOrCreate() as spark:
        rows = [
            (a, b, c if isinstance(c, str) else None)
            for a, b, c in create_scored_frame().values.tolist()
        ]
        lazy = spark.createDataFrame(rows, "label int, `y.score` double, `the site` string")
        check_lazy(lazy, monkeypatch)


def test_series_that_pandas_would_align_are_a_question():
    truth, options = pd.Series([1, 0, 0]), InputOptions()
    with pytest.raises(ValueError, match="different order"):
        read_arrays(truth, truth[::-1], None, options)
    from_a_split = read_arrays(truth.set_axis([7, 2, 0]), truth, None, options)
    assert DatasetView(from_a_split).predicted == ["1", "0", "0"]
