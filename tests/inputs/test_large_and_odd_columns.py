"""Unused columns of any type, and checks that hold at any size. The data is made up."""

import json
import tracemalloc

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fourfold.dataset import IdOverlap
from fourfold.inputs.options import InputOptions
from fourfold.inputs.python_data import read_frame
from tests.inputs.dataset_view import DatasetView
from tests.inputs.sample_data import ROW_COUNT, P, Y, format_csv


def test_binary_and_struct_columns_in_parquet(read_input):
    images = [{"bytes": b"\x89PNG\xff\xfe", "path": None}] * ROW_COUNT
    table = pa.table({"image": images, "blob": [b"\xff"] * ROW_COUNT, "label": Y, "score": P})
    assert read_input({"p.parquet": lambda path: pq.write_table(table, path)}).score == P.tolist()


def test_partitions_beside_columns_named_like_duckdbs_own(read_input):
    frame = pd.DataFrame({"label": Y, "score": P, "file_index": 7, "filename": "x"})
    files = {f"d/site={site}/part-0.parquet": frame.to_parquet for site in "ab"}
    groups = read_input(files, "d", by="site").cases.breakdowns[0]
    assert np.bincount(groups.codes).tolist() == [ROW_COUNT, ROW_COUNT]


@pytest.mark.parametrize("length", [200_000, 3_000_000])
def test_a_very_long_cell(read_input, length):
    notes = ["word " * (length // 5), *["short"] * (ROW_COUNT - 1)]
    assert read_input(format_csv(label=Y, score=P, text=notes)).score == P.tolist()


def test_arrow_string_views():
    columns = {"label": ["a", "b", None], "pred": ["a", "a", "b"], "id": list("xyz")}
    table = pa.table({name: pa.array(values, pa.string_view()) for name, values in columns.items()})
    assert DatasetView(read_frame(table, InputOptions())).case_counts == {
        ("a", "a"): 1,
        ("b", "a"): 1,
    }


@pytest.mark.parametrize("uses_duckdb", [False, True])
def test_a_json_key_that_first_appears_late(read_input, request, uses_duckdb):
    if uses_duckdb:
        request.getfixturevalue("force_duckdb")
    records = [{"label": 1, "pred": 1}] * 1200 + [{"label": 0, "pred": 1, "split": "test"}]
    result = read_input({"p.jsonl": "\n".join(map(json.dumps, records))})
    assert result.splits.count("test") == 1


IDS = pd.DataFrame(
    {
        "patient_id": ["a", "a", "b", "b", "c", "d", None, None],
        "split": ["train", "train", "train", "Test", "test", "test", "test", "train"],
        "label": [0, 1] * 4,
        "pred": 1,
    }
)
OVERLAP = (IdOverlap("patient_id", repeated=1, shared=1),)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_files_engine_counts_shared_ids(read_input, force_duckdb, monkeypatch, suffix):
    monkeypatch.setattr("fourfold.inputs.readers.table.Table.count_ids", None)
    files = {f"p.{suffix}": lambda path: getattr(IDS, f"to_{suffix}")(path, index=False)}
    assert read_input(files).cases.ids == OVERLAP


@pytest.mark.parametrize(
    "convert",
    [lambda frame: frame, lambda frame: pl.from_pandas(frame).lazy(), duckdb.from_df],
    ids=["pandas", "Polars lazy", "DuckDB"],
)
def test_a_frames_engine_counts_shared_ids(convert):
    assert read_frame(convert(IDS), InputOptions()).tables[0].ids == OVERLAP


def test_patients_are_checked_beside_a_unique_row_id(read_input):
    overlaps = read_input(IDS.assign(image_id=range(8)).to_csv(index=False)).cases.ids
    assert overlaps == (*OVERLAP, IdOverlap("image_id", 0, 0))


@pytest.mark.parametrize("options", [{}, {"cluster": "patient_id"}])
def test_sorted_files_of_two_models_pair_by_id(read_input, options):
    frame = pd.DataFrame({"patient_id": range(ROW_COUNT), "label": Y, "a": P, "b": P[::-1]})
    files = {
        f"{name}.csv": frame.sort_values(["label", name])[["patient_id", "label", name]]
        .rename(columns={name: "score"})
        .to_csv(index=False)
        for name in "ab"
    }
    first, second = read_input(files, **options).cases.models
    assert sorted(zip(first.score, second.score, strict=True)) == sorted(
        zip(P, P[::-1], strict=True)
    )


def test_files_sorted_by_class_pair_by_position_only_on_request(read_input):
    files = dict.fromkeys(("a.csv", "b.csv"), format_csv(label=np.sort(Y), score=P))
    assert read_input(files).names == [["a"], ["b"]]
    assert read_input(files, id="none").names == [["a", "b"]]


def test_a_group_is_pooled_in_the_split_where_it_is_small(read_input):
    table = format_csv(split=["train"] * 5 + ["test"], site="north", label=1, pred=1)
    groups = read_input(table, by="site", min_group_size=5).cases.breakdowns[0]
    assert [groups.levels[code][0] for code in groups.codes] == ["north"] * 5 + ["(small groups)"]


def test_stray_answers_are_in_neither_the_classes_nor_the_schema(read_input):
    strays = ["a@example.org", "REC-998877", "Flat 9 Oak Lane", "Jo Example"]
    result = read_input(
        format_csv(label=["cat", "dog"] * 50, pred=["cat", "dog"] * 48 + strays), min_group_size=5
    )
    assert result.predicted[-4:] == ["(other text)"] * 4
    assert not any(text in f"{result.input_schema} {result.readings_text}" for text in strays)


def test_label_lists_are_never_expanded_to_rows_by_labels(read_input):
    rng, row_count, label_count = np.random.default_rng(0), 8_000, 4_000
    tags = rng.integers(label_count, size=(2, row_count, 3))
    truth, predicted = ([str([f"t{tag}" for tag in set(row)]) for row in side] for side in tags)
    table = format_csv(labels=truth, pred=predicted)
    read_input("labels,pred\na|b,a\nb,b\n")  # imports SciPy
    tracemalloc.start()
    try:
        result = read_input(table)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert result.cases.truth.nnz == sum(len(set(row)) for row in tags[0])
    assert peak < row_count * label_count


@pytest.mark.parametrize(
    ("table", "role"),
    [
        ("label,pred,n\n1,1,5\n0,1,3\n", "Count"),
        ("label,pred,data\n1,1,train\n0,1,test\n", "Split"),
        ("label,pred,score\n1,1,0.7\n0,0,0.9\n1,0,0.6\n0,1,0.8\n", "Confidence"),
        ("label,prob_0\n1,0.1\n0,0.7\n", "Score"),
        ("model,label,pred\nrf,1,1\nrf,0,1\nlr,1,0\nlr,0,0\n", "Models"),
    ],
)
def test_an_inference_that_changes_a_number_reaches_page_one(cli, tmp_path, table, role):
    (tmp_path / "p.csv").write_text(table)
    assert cli("report", "p.csv", "--format", "md", "--out", "out").status == 0
    readings = json.loads((tmp_path / "out/report.json").read_text())["provenance"]["readings"]
    (description,) = (reading["description"] for reading in readings if reading["role"] == role)
    markdown = (tmp_path / "out/report.md").read_text().replace("\\", "")
    assert description[1:] in markdown
