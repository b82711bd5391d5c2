"""--counts, --matrix and cost matrices."""

import subprocess
import sys

import numpy as np
import pytest

from fourfold.inputs.confusion_matrix import read_cost_matrix
from fourfold.inputs.options import InputOptions

CELLS = "tp=4,fn=3,fp=0,tn=1"


def test_counts(read_input):
    result = read_input(counts=" TN=1, fp=0 fn=3,tp=4,000")
    assert result.case_counts == {
        ("positive", "positive"): 4000,
        ("positive", "negative"): 3,
        ("negative", "negative"): 1,
    }
    assert (result.positive, result.counted, result.names) == ("positive", True, [["model"]])
    assert read_input(counts=[f"A:{CELLS}", f"v2: b:{CELLS}"]).names == [["A"], ["v2: b"]]


def test_counts_take_their_labels_from_the_options(read_input, get_error_message):
    named = read_input(counts=CELLS, labels="ill,well", positive="ill")
    assert named.case_counts == {("ill", "ill"): 4, ("ill", "well"): 3, ("well", "well"): 1}
    assert read_input(counts=CELLS, positive="spam").labels == ("not spam", "spam")
    assert read_input(counts=CELLS, positive="yes").labels == ("no", "yes")
    assert "--positive ill" in get_error_message(counts=CELLS, labels="ill,well")


@pytest.mark.parametrize(
    ("counts", "words"),
    [
        ("tp=1,fn=2,fp=3", "lacks tn"),
        ("tp=1,tp=2,fp=3,tn=4", "tp twice"),
        ("tp=-1,fn=2,fp=3,tn=4", "tp=-1"),
        ("tp=1.5,fn=2,fp=3,tn=4", "tp=1.5"),
        ("1,2,3,4", "tp=40"),
        ("tp=0,fn=0,fp=0,tn=0", "add up to 0"),
        ("tp=1e20,fn=0,fp=0,tn=0", "add up to over"),
    ],
)
def test_bad_counts(get_error_message, counts, words):
    assert words in get_error_message(counts=counts)


def test_counts_and_small_files_load_no_heavy_library(tmp_path):
    (tmp_path / "p.csv").write_text("label,score\n1,0.5\n")
    (tmp_path / "big.csv").write_text("label,score\n" + "1,0.5\n" * 200_000)
    code = f"""
import pathlib, sys
from fourfold.inputs.reader import InputOptions, read_files
heavy = {{"duckdb", "pandas", "pyarrow", "polars", "narwhals"}}
read_files([], InputOptions(counts="{CELLS}"), pathlib.Path())
read_files(["p.csv"], InputOptions(), pathlib.Path())
print(heavy & set(sys.modules))
read_files(["big.csv"], InputOptions(), pathlib.Path())
print(heavy & set(sys.modules))
"""
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout.split() == ["set()", "{'duckdb'}"], run.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["big.csv", "p.csv"]


PETS = {("cat", "cat"): 5, ("cat", "dog"): 2, ("dog", "cat"): 1, ("dog", "dog"): 7}


@pytest.mark.parametrize(
    ("text", "how"),
    [
        (",cat,dog\ncat,5,2\ndog,1,7\n", "assumed"),
        (",dog,cat\ncat,2,5\ndog,7,1\n", "assumed"),
        ("cat,dog\n5,2\n1,7\n", "assumed"),
        ("     cat  dog\ncat    5    2\ndog    1    7\n", "assumed"),
        ("| |cat|dog|\n|---|--:|--:|\n|cat|5|2|\n|dog|1|7|\n", "assumed"),
        ("cat,dog\ncat,5,2\ndog,1,7\n", "assumed"),
        ("Pets\n\n;cat;dog;Total\ncat;5;2;7\ndog;1;7;8\nTotal;6;9;15\n", "assumed"),
        ("actual,cat,dog,All\ncat,5,2,7\ndog,1,7,8\nAll,6,9,15\n", "headings"),
        ("Predicted,cat,dog\ncat,5,1\ndog,2,7\n", "headings"),
        ("pred \\ true,cat,dog\ncat,5,1\ndog,2,7\n", "headings"),
        (",Predicted cat,Predicted dog\nActual cat,5,2\nActual dog,1,7\n", "headings"),
        (",true:cat,true:dog\npred:cat,5,1\npred:dog,2,7\n", "headings"),
        (",Reference,\nPrediction,cat,dog\ncat,5,1\ndog,2,7\n", "headings"),
        ("predicted,cat,dog\nactual,,\ncat,5,2\ndog,1,7\n", "headings"),
        (",,Actual,\n,,cat,dog\nPredicted,cat,5,1\n,dog,2,7\n", "headings"),
        (",Actual,Actual\n,cat,dog\ncat,5,1\ndog,2,7\n", "headings"),
    ],
)
def test_a_matrix_is_read_by_its_headings(read_input, text, how):
    result = read_input({"m.csv": text}, matrix="m.csv")
    assert (result.case_counts, result.counted) == (PETS, True)
    assert how in result.readings_text


@pytest.mark.parametrize(
    "files",
    [
        {"m.csv": "5,2\n1,7\n"},
        {"m.csv": "0,1\n5,2\n1,7\n"},
        {"m.txt": "5.000000e+00 2.000000e+00\n1.000000e+00 7.000000e+00\n"},
        {"m.txt": "[[5 2]\n [1 7]]\n"},
        {"m.json": "[[5, 2], [1, 7]]"},
        {"m.npy": np.array([[5, 2], [1, 7]])},
    ],
)
def test_a_bare_matrix(read_input, files):
    (name,) = files
    assert read_input(files, matrix=name, labels="cat,dog").case_counts == PETS
    assert read_input(files, matrix=name, transpose=True).case_counts[("0", "1")] == 1


def test_a_matrix_keeps_its_empty_classes(read_input):
    result = read_input({"m.csv": ",a,b\na,3,0\nb,0,0\nc,1,0\n"}, matrix="m.csv")
    assert (result.labels, result.case_counts) == (("a", "b", "c"), {("a", "a"): 3, ("c", "a"): 1})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (",a,b\na,0.9,0.1\nb,0.2,0.8\n", "line 2: '0.9' is not a count"),
        (",a,b\na,5,2\nb,1\n", "line 3"),
        (",a,b\na,5,2\nb,1,7\nTotal,9,9\n", "do not add up"),
        (",a,a\na,5,2\nb,1,7\n", "once each"),
        (",a,b\na,,2\nb,0,7\n", "an empty cell"),
        (",a,b\na,5,2\nbb,1,7\n", "'b' and 'bb'"),
        ("label\n", "no matrix"),
    ],
)
def test_bad_matrices(get_error_message, text, words):
    assert words in get_error_message({"m.csv": text}, matrix="m.csv")


def test_transpose_cannot_contradict_the_headings(get_error_message):
    text = "actual,a,b\na,1,2\nb,3,4\n"
    assert "opposite" in get_error_message({"m.csv": text}, matrix="m.csv", transpose=True)


def test_prices(tmp_path):
    path = tmp_path / "costs.csv"
    path.write_text("predicted;a;b\na;0;2,5\nb;$10;0\n")
    assert read_cost_matrix(path, InputOptions()) == {
        "a": {"a": 0, "b": 10},
        "b": {"a": 2.5, "b": 0},
    }
    path.write_text(",a,b\na,0,-1\nb,1,0\n")
    with pytest.raises(ValueError, match="'-1' is not a cost"):
        read_cost_matrix(path, InputOptions())
