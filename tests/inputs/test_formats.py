"""One table gives the same numbers in every format, and a damaged file gives a clear error."""

import json
import pickle
import random
from collections import Counter

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fourfold.errors import FourfoldError
from fourfold.inputs.options import InputOptions
from fourfold.inputs.python_data import read_frame
from tests.inputs.dataset_view import DatasetView

VOCABULARIES = [(0, 1), (False, True), ("ham", "spam"), ('é, "a"', "b'", "ж"), (3, 10, 200)]


def create_random_table(seed):
    """A frame, its options, and its case_counts worked out with no help from the reader."""
    rng = random.Random(seed)
    classes = VOCABULARIES[seed % len(VOCABULARIES)]
    rows, case_counts = [], {}
    for index in range(rng.randint(20, 60)):
        truth = classes[index] if index < len(classes) else rng.choice([*classes, None])
        score = rng.choice([rng.random(), rng.randint(0, 4) / 4, None]) if index > 3 else index / 3
        score = score and round(score, 12)
        predicted = classes[(score or 0) >= 0.5] if len(classes) == 2 else rng.choice(classes)
        site = rng.choice(["north", "south east"])
        rows.append((f"case {index}", truth, predicted, score, site))
        if truth is not None:
            key = (str(truth), None if score is None else str(predicted), score, (site,))
            case_counts[key] = case_counts.get(key, 0) + 1
    frame = pd.DataFrame(rows, columns=["id", "label", "pred", "score", "site"])
    options = {"by": "site", "min_group_size": 1}
    return frame, options | ({"confidence": "score"} if len(classes) > 2 else {}), case_counts


def save_arrays(frame, path):
    def to_plain_array(column):
        return column.to_numpy() if column.dtype.kind in "bif" else column.fillna("").to_numpy(str)

    np.savez(path, **{name: to_plain_array(frame[name]) for name in frame})


def save_parts(frame, path):
    path.mkdir()
    frame[:9].to_parquet(path / "part-0.parquet")
    frame[9:].to_csv(path / "part-1.csv", index=False)


def create_json_writer(orient):
    return lambda frame, path: frame.to_json(path, orient=orient, double_precision=12)


WRITERS = {
    "p.csv": lambda frame, path: frame.to_csv(path),
    "p.tsv": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "european.csv": lambda frame, path: frame.to_csv(path, sep=";", decimal=",", index=False),
    "p.csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "p.parquet": lambda frame, path: frame.to_parquet(path),
    "p.xlsx": lambda frame, path: frame.to_excel(path, startrow=2, startcol=1),
    "p.jsonl": lambda f, path: f.to_json(path, orient="records", lines=True, double_precision=12),
    **{
        f"{o}.json": create_json_writer(o)
        for o in ("records", "columns", "index", "split", "table")
    },
    "lists.json": lambda frame, path: path.write_text(json.dumps(frame.to_dict("list"))),
    "p.npz": save_arrays,
    "parts": save_parts,
}
FRAMES = {
    "pandas": lambda frame: frame,
    "pandas categories": lambda frame: frame.astype({"label": "category", "site": "category"}),
    "pandas nullable": lambda frame: frame.convert_dtypes(),
    "dict": lambda frame: frame.to_dict("list"),
    "Arrow": pa.Table.from_pandas,
    "Polars": pl.from_pandas,
    "Polars lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "DuckDB": lambda frame: duckdb.from_arrow(pa.Table.from_pandas(frame)),
}


@pytest.mark.parametrize("seed", range(10))
def test_every_format_gives_the_same_cases(read_input, request, seed):
    if seed >= 5:
        request.getfixturevalue("force_duckdb")
    frame, options, case_counts = create_random_table(seed)
    results = {
        name: read_input({name: lambda path, write=write: write(frame, path)}, **options)
        for name, write in WRITERS.items()
    }
    for name, convert in FRAMES.items():
        results[name] = DatasetView(read_frame(convert(frame), InputOptions(**options)))
    assert results["p.csv"].case_counts == case_counts
    assert [name for name, r in results.items() if r.summary != results["p.csv"].summary] == []


def test_counted_rows_do_not_depend_on_row_order(read_input, monkeypatch):
    monkeypatch.setattr("fourfold.inputs.readers.sql_table.MIN_ROWS_TO_MERGE", 0)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"label": rng.integers(2, size=5000), "score": rng.random(5000).round(2)})
    first, second = (
        read_input({"p.parquet": f.to_parquet}) for f in (frame, frame[::-1].reset_index(drop=True))
    )
    assert first.case_counts == {(str(a), b): n for (a, b), n in frame.value_counts().items()}
    assert len(first.truth) == 202
    assert (first.truth, first.score) == (second.truth, second.score)


def create_parquet(**columns):
    return {"p.parquet": lambda path: pq.write_table(pa.table(columns), path)}


def test_parquet_types(read_input, get_error_message):
    single = read_input(
        create_parquet(label=[True, False], score=pa.array([0.7, None], pa.float32()))
    )
    assert (single.model.score.dtype, single.score) == (np.float32, [0.7, None])
    lists = read_input(
        create_parquet(label=[0, 1, 2], probs=[[0.5, 0.25, 0.25], None, [0, 0.5, 0.5]])
    )
    assert lists.predicted == ["0", None, "1"]
    nested = read_input(create_parquet(label=["a", "b"], prob=[{"a": 0.25, "b": 0.75}] * 2))
    assert nested.predicted == ["b", "b"]
    tags = read_input(create_parquet(labels=[["a", 'b"'], []], pred=[["a"], None]))
    assert (tags.truth, tags.predicted) == ([{"a", 'b"'}, set()], [{"a"}, None])
    assert read_input(create_parquet(label=[1, 0], score=["75%", "NA"])).score == [0.75, None]
    assert "finite" in get_error_message(create_parquet(label=[1], score=[np.inf]))
    assert "one length" in get_error_message(
        create_parquet(label=[0, 1], probs=[[0.5, 0.5], [1.0]])
    )


def test_json_shapes(read_input, get_error_message):
    wrapped = '{"run": 3, "results": [{"label": "a", "probs": {"a": 0.2, "b": 0.8}}]}'
    assert read_input({"p.json": wrapped}).predicted == ["b"]
    keyed = read_input({"p.json": '{"y.png": 1, "x.png": 0}', "t.json": '{"x.png": 0, "y.png": 0}'})
    assert keyed.predicted == ["0", "1"]
    assert read_input({"p.json": "[0.25, null]", "t.json": "[true, false]"}).score == [0.25, None]
    assert "line 2" in get_error_message({"p.jsonl": '{"label": 1, "pred": 1}\n{"label": 0, "pr'})
    assert "differ in length" in get_error_message({"p.json": '{"label": [1, 0], "pred": [1]}'})


def create_workbook(**sheets):
    def save(path):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(path)

    return {"p.xlsx": save}


def test_the_choice_of_sheet(read_input, get_error_message):
    one, two = [["label", "pred"], [1, 1]], [["label", "pred"], [0, 1]]
    assert (
        "sheet 'data'"
        in read_input(create_workbook(notes=[["Made on Monday"]], data=one)).readings_text
    )
    assert "--sheet old\n  --sheet new" in get_error_message(create_workbook(old=one, new=two))
    assert read_input(create_workbook(old=one, new=two), sheet="NEW").truth == ["0"]
    assert "'old' and 'new'" in get_error_message(create_workbook(old=one, new=two), sheet="latest")
    assert "line 3" in get_error_message(
        create_workbook(data=[["label", "score"], [1, 0.5], [0, "low"]])
    )


def test_spreadsheet_error_cells_are_missing_values(read_input):
    rows = [["label", "pred"], ["a", "a"], ["b", "#DIV/0!"], ["#N/A", "b"], ["b", "b"]]
    result = read_input(create_workbook(data=rows))
    assert (result.labels, result.rows) == (("a", "b"), (4, 1, 1))


@pytest.mark.parametrize("header", ["label,score,note", "label,pred,note", "pred,label,note"])
def test_a_formula_with_no_saved_value_is_named_as_the_cause(read_input, get_error_message, header):
    names = header.split(",")
    message = get_error_message(create_workbook(data=[names, [1, "=A2", 1], [0, "=A3", 2]]))
    assert f"line 2: column '{names[1]}' holds formulas with no saved value" in message
    assert read_input(create_workbook(data=[names, [1, 1, "=A2"], [0, 0, "=A3"]])).rows == (2, 0, 0)


def test_an_archive_may_name_its_classes(read_input):
    def save(path):
        np.savez(
            path, y_true=["z", "a"], probs=[[0.9, 0.1], [0.6, 0.4]], classes=["z", "a"], seed=1
        )

    assert read_input({"p.npz": save}).predicted == ["z", "z"]


def test_pickles_are_never_loaded(get_error_message):
    objects = np.array([{"label": 1}], dtype=object)
    assert "pickled" in get_error_message({"p.npy": objects})
    assert "pickled" in get_error_message({"p.npz": lambda path: np.savez(path, label=objects)})
    assert "pickled" in get_error_message({"p.pkl": pickle.dumps([1])})


def mutate_bytes(data, rng):
    for _ in range(rng.randint(1, 3)):
        at, length = rng.randrange(len(data) + 1), rng.choice([0, 1, 1, 5, 40, len(data)])
        pieces = [b"", b'"', b",", b"\n", b"\0", b"[", b"{", b"-", b"NA", b"1e999", b"\xff"]
        data = (
            data[:at]
            + rng.choice([*pieces, rng.randbytes(2), data[:at][-20:]])
            + data[at + length :]
        )
    return data


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "parts"])
def test_a_mutated_file_gives_a_result_or_a_clear_error(read_input, tmp_path, name):
    rng, refused = random.Random(name), 0
    for seed in range(2):
        frame, options, _ = create_random_table(seed * 3)
        WRITERS[name](frame, tmp_path / name)
        data = (tmp_path / name).read_bytes()
        for _ in range(15):
            try:
                result = read_input({name: mutate_bytes(data, rng)}, **options)
                assert (
                    sum(result.case_counts.values()) == result.rows_read - result.rows_without_truth
                )
            except FourfoldError as error:
                refused += 1
                assert error.cause.endswith(".")
    assert refused


@pytest.mark.parametrize("name", ["p.parquet", "p.xlsx", "p.npz", "p.csv.gz", "records.json"])
def test_a_truncated_file_is_refused(get_error_message, tmp_path, name):
    WRITERS[name](create_random_table(0)[0], tmp_path / name)
    assert "cut short" in get_error_message({name: (tmp_path / name).read_bytes()[:-30]})


def test_parquet_parts_may_differ_in_type(read_input):
    parts = {
        f"d/{i}.parquet": create_parquet(label=[1], score=[s])["p.parquet"]
        for i, s in enumerate([1, 0.25])
    }
    assert read_input(parts, "d").score == [1, 0.25]


@pytest.mark.parametrize("classes", [3, 40, 300])
def test_big_files_code_any_number_of_classes(read_input, force_duckdb, classes):
    truth = [*(index % classes for index in range(600)), None]
    columns = {"label": truth, "pred": [str((label or 0) // 2 * 2) for label in truth]}
    expected = Counter((str(a), b) for a, b in zip(*columns.values(), strict=True) if a is not None)
    assert read_input(create_parquet(**columns)).case_counts == expected


def test_merged_cells_and_a_summary_beside_the_table(read_input):
    frame = pd.DataFrame({"label": list("aabb"), "id": range(4), "pred": list("abbb")})
    merged = read_input(
        {"p.xlsx": lambda path: frame.set_index(["label", "id"]).to_excel(path, startrow=1)}
    )
    assert merged.truth == list("aabb")
    rows = [["label", "pred", None, "Accuracy", 0.5], [1, 1], [0, 1]]
    assert read_input(create_workbook(data=rows)).truth == ["1", "0"]
