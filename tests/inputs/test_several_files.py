"""Truth kept apart, files as models or splits, and folders of parts."""

import hashlib

import numpy as np
import pandas as pd
import pytest

from fourfold.inputs.options import InputOptions
from fourfold.inputs.reader import list_input_paths

TRUTH = "id,label\na,1\nb,0\nc,0\n"


@pytest.mark.parametrize("header", ["id,prediction", "ID,label", "image_id,guessed"])
def test_rows_join_on_the_id(read_input, header):
    result = read_input({"p.csv": f"{header}\n c,1\nb,0\na,1\n", "t.csv": TRUTH})
    assert (result.truth, result.predicted) == (["1", "0", "0"], ["1", "0", "1"])


def test_unmatched_rows_are_missing(read_input):
    result = read_input({"p.csv": "id,score\nz,0.5\nb,0.2\n,0.1\na,0.9\n", "t.csv": TRUTH})
    assert (result.score, result.rows) == ([0.9, 0.2, None], (5, 2, 1))


def test_ids_match_across_formats(read_input, force_duckdb):
    def arrays(path):
        np.savez(path, id=["é", "7", "007", "12345678901234567890"], label=[0, 1, 2, 3])

    result = read_input(
        {"p.csv": "id,pred\n007,2\n12345678901234567890,3\n7.0,1\n e\u0301,0\n", "t.npz": arrays}
    )
    assert result.predicted == ["0", "1", "2", "3"]


@pytest.mark.parametrize(
    ("predictions", "truth", "words"),
    [
        ("id,pred\nk7,0\nk7,1\n", "id,label\nk7,1\n", "p.csv, line 2: the id 'k7'"),
        ("id,pred\nk7,0\n", "id,label\nk7,1\nk7,1\n", "t.csv, line 2: the id 'k7'"),
        ("id,pred\nx,0\n", TRUTH, "no id in column 'id' occurs"),
        ("pred\n0\n1\n", TRUTH, "2 rows and t.csv has 3"),
        ("who,pred\nx,0\ny,1\n", "who,label\ny,1\nx,0\n", "--id who"),
        (",pred\n0,0\n1,1\n", ",label\n1,1\n0,0\n", "--id column1"),
    ],
)
def test_a_doubtful_join_is_refused(get_error_message, predictions, truth, words):
    assert words in get_error_message({"p.csv": predictions, "t.csv": truth})


def test_row_numbers_from_a_shuffled_split_do_not_join(read_input):
    result = read_input({"p.csv": ",0\n0,1\n1,0\n2,0\n", "t.csv": ",y\n2,1\n17,0\n0,1\n"})
    assert (result.truth, result.predicted) == (["1", "0", "1"], ["1", "0", "0"])
    assert "by position" in result.readings_text


def test_groups_may_come_from_either_file(read_input):
    files = {"p.csv": "id,pred,lab\nb,0,x\na,1,y\n", "t.csv": "id,label,sex\na,1,f\nb,0,m\n"}
    (factor,) = read_input(files, by="sex,lab").cases.breakdowns
    assert [factor.levels[code] for code in factor.codes] == [("f", "y"), ("m", "x")]


def test_two_arrays(read_input):
    scores = np.array([[0.1, 0.2, 0.7], [0.5, 0.3, 0.2]], np.float32)
    result = read_input({"p.npy": scores, "t.npy": np.array([2, 0])})
    assert (result.labels, result.predicted) == (("0", "1", "2"), ["2", "0"])
    assert result.model.class_scores.dtype == np.float32


def test_files_as_models_pair_only_when_they_hold_the_same_cases(read_input):
    def models(second):
        return read_input({"old.csv": "id,label,pred\na,1,1\nb,0,1\n", "new.csv": second})

    shuffled = models("id,label,pred\nb,0,0\na,1,1\n")
    assert shuffled.names == [["old", "new"]]
    assert shuffled.cases.models[1].predicted.tolist() == [1, 0]
    assert models("id,label,pred\nb,0,0\n").rows == (2, 0, 1)
    assert models("label,pred\n1,0\n0,0\n").names == [["old", "new"]]
    for other in (
        "id,label,pred\nx,1,1\ny,0,1\n",
        "id,label,pred\na,0,1\nb,1,1\n",
        "y,pred\n0,0\n1,1\n",
    ):
        assert models(other).names == [["old"], ["new"]]


def test_counted_rows_never_pair(read_input):
    text = "label,pred,n\n1,1,5\n0,1,3\n"
    assert read_input({"a.csv": text, "b.csv": text}, count="n").names == [["a"], ["b"]]


def test_models_share_a_truth_file(read_input):
    result = read_input(
        {"a.csv": "id,pred\nc,1\na,1\n", "b.csv": "id,score\nb,0.3\n", "t.csv": TRUTH}
    )
    assert result.names == [["a", "b"]]
    assert result.case_counts == {("1", "1", None): 1, ("0", None, 0.3): 1, ("0", "1", None): 1}


def test_files_as_splits(read_input):
    one, two = "label,pred\n1,1\n", "label,pred\n0,1\n0,0\n"
    assert read_input({"train.csv": one, "val.csv": two}).splits == ["train", "val", "val"]
    assert read_input({"train/p.csv": one, "test/p.csv": two}).splits == ["train", "test", "test"]
    assert read_input({"d/train.csv": one, "d/test.csv": two}, "d").splits == [
        "test",
        "test",
        "train",
    ]
    grid = read_input({"a_val.csv": one, "a_test.csv": two, "b_val.csv": one, "b_test.csv": two})
    assert (grid.names, grid.splits) == ([["a", "b"]], ["val", "test", "test"])
    assert read_input({"a_test.csv": one, "b_test.csv": one}).names == [["a_test", "b_test"]]
    assert read_input({"x/run1/p.csv": one, "x/run2/p.csv": one}).names == [["run1", "run2"]]


PARTS = {
    "out/part-10.csv": "pred,label\n0,1\n",
    "out/part-2.csv": "label,pred\n0,0\n",
    "out/part-3.csv": "label,pred\n",
    "out/_SUCCESS": "",
    "out/.part-2.csv.crc": "x",
}


@pytest.mark.parametrize("argument", ["out", "out/*", "**/part-*.csv"])
def test_a_folder_or_pattern_is_one_table(read_input, tmp_path, argument):
    assert read_input(PARTS, argument).case_counts == {("0", "0"): 1, ("1", "0"): 1}
    found = list_input_paths([argument, "-"], InputOptions(), tmp_path)
    assert [path.name for path in found] == ["part-2.csv", "part-3.csv", "part-10.csv"]


def test_folder_names_give_columns(read_input):
    files = {f"d/site={site}/p.csv": "label,pred\n1,1\n" for site in ("a%20b", "c")}
    assert read_input(files, "d", by="site").cases.breakdowns[0].levels == (("a b",), ("c",))


def test_unlike_parts_and_repeated_files_are_refused(get_error_message):
    assert "not parts of one table" in get_error_message(
        {"d/a.csv": TRUTH, "d/b.csv": "id,pred\na,1\n"}, "d"
    )
    assert "given twice" in get_error_message("label,pred\n1,1\n", "p.csv", "./p.csv")


def test_sources_have_a_hash_and_no_folder(read_input, tmp_path):
    text = "label,pred\n1,1\n"
    result = read_input({"private/p.csv": text}, str(tmp_path / "private/p.csv"))
    assert [(s.name, s.sha256) for s in result.sources] == [
        ("p.csv", hashlib.sha256(text.encode()).hexdigest())
    ]
    assert "private" not in result.readings_text


def test_parts_that_the_shell_listed_are_one_table(read_input):
    assert read_input(PARTS, "out/part-10.csv", "out/part-2.csv").names == [["pred"]]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_folder_of_models_is_not_pooled(read_input, get_error_message, suffix):
    def create_model_files(*names):
        frames = (pd.DataFrame({"label": [0, 1] * 10, "pred": pred}) for pred in (0, 1))
        pairs = zip(names, frames, strict=True)
        return {f"d/{name}.{suffix}": getattr(frame, f"to_{suffix}") for name, frame in pairs}

    assert read_input(create_model_files("fold1", "fold2"), "d/fold*").rows_read == 40
    assert f"d/lr.{suffix} d/rf.{suffix}" in get_error_message(
        create_model_files("lr", "rf"), "d/??.*"
    )


def test_a_delta_table_is_refused(get_error_message):
    assert "Delta" in get_error_message({"d/part-0.csv": TRUTH, "d/_delta_log/0.json": "{}"}, "d")


def test_parquet_parts_keep_their_folders_and_precision(read_input, force_duckdb):
    def part(kind):
        return pd.DataFrame({"label": [1], "score": np.array([0.7], kind)}).to_parquet

    files = {f"d/site={s}/p.parquet": part(k) for s, k in zip("abc", "ffd", strict=True)}
    result = read_input(files, "d", by="site")
    assert result.case_counts == {("1", 0.7, (site,)): 1 for site in "abc"}
    assert (result.model.score >= 0.7).all()


def test_splits_may_order_their_columns_differently(read_input):
    files = {"val.csv": "label,p_a,p_b\na,.9,.1\n", "test.csv": "label,p_b,p_a\nb,.8,.2\n"}
    assert read_input(files).model.class_scores.tolist() == [[0.9, 0.1], [0.2, 0.8]]
