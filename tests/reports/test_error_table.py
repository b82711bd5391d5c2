"""The misclassified rows, from the command line and the API."""

import csv
import io
import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from fourfold import FourfoldError, evaluate

CASES = """\
id,label,score,old,note
1,1,0.9,0.2,fixed
2,1,0.3,0.8,=1+1
3,0,0.95,0.7,"a,@b"
4,0,0.1,0.1,right
5,1,0.02,0.6,-3.5
6,,0.9,0.9,no truth
7,0,0.6,,"two
lines"
"""
MODELS = ("--score", "score", "--score", "old", "--format", "json")


def read_rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def create_frame(n=300):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"id": np.arange(n) + 100, "label": rng.integers(2, size=n)})
    return frame.assign(score=((frame.label + 2 * rng.random(n)) / 3).round(6), tag=frame.id * 3)


def list_expected_ids(frame):
    wrong = frame[(frame.score >= 0.5) != frame.label]
    return wrong.id[(wrong.score - 0.5).abs().sort_values(ascending=False).index].tolist()


def test_rows_are_ordered_marked_escaped_and_kept_out_of_the_report(cli):
    Path("cases.csv").write_text(CASES)
    run = cli("report", "cases.csv", *MODELS, "--errors", "errors.csv")
    assert "Wrote errors.csv" in run.output
    rows = read_rows("errors.csv")
    assert [
        (r["id"], r["fourfold_confidence"], r["fourfold_against_old"], r["note"]) for r in rows
    ] == [
        ("5", "0.98", "broken", "-3.5"),
        ("3", "0.95", "both wrong", "a,'@b"),
        ("2", "0.7", "broken", "'=1+1"),
        ("7", "0.6", "", "two\nlines"),
        ("1", "0.9", "fixed", "fixed"),
    ]
    assert [rows[0][f"fourfold_{key}"] for key in ("index", "actual", "predicted")] == [
        "4",
        "1",
        "0",
    ]
    record = Path("build/reports/cases/report.json").read_text()
    assert "errors.csv" not in record
    assert "1+1" not in record


def test_a_file_of_the_user_an_input_and_the_site_are_refused(cli):
    Path("cases.csv").write_text(CASES)
    Path("mine.csv").write_text("notes")
    for path, cause in [
        ("mine.csv", "Fourfold did not write"),
        ("cases.csv", "one of the inputs"),
        ("build/site/data/errors.csv", "gets published"),
        ("errors.xlsx", "writes CSV"),
    ]:
        run = cli("report", "cases.csv", *MODELS, "--errors", path)
        assert (run.status, cause in run.output) == (2, True), run.output
    assert not Path("build").exists()
    assert Path("mine.csv").read_text() == "notes"
    for threshold in ("0.5", "0.99"):  # its own file is replaced
        assert (
            cli(
                "report", "cases.csv", *MODELS, "--errors", "e.csv", "--threshold", threshold
            ).status
            == 0
        )
    assert {row["fourfold_predicted"] for row in read_rows("e.csv")} == {"0"}


def test_counts_have_no_rows(cli):
    run = cli("report", "--counts", "tp=4,fn=1,fp=1,tn=4", "--errors", "errors.csv")
    assert (run.status, "lists rows" in run.output) == (2, True)


def test_standard_input(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CASES.encode())))
    assert cli("report", "-", *MODELS, "--errors", "errors.csv").status == 0
    assert len(read_rows("errors.csv")) == 5


@pytest.mark.parametrize(
    "layout", ["parquet", "parts", "jsonl", "join", "splits", "models", "stacked"]
)
def test_each_layout_traces_its_rows(layout, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame, options = create_frame(), {}
    other = create_frame(400).assign(score=0.25, tag=-1)
    other.loc[:299, "label"] = frame.label
    if layout == "parquet":
        frame.to_parquet(source := "cases.parquet")
    elif layout == "jsonl":
        frame.to_json(source := "cases.jsonl", orient="records", lines=True)
    elif layout == "parts":
        Path(source := "parts").mkdir()
        frame[:120].to_csv("parts/part-0.csv", index=False)
        frame[120:].iloc[:, ::-1].to_csv("parts/part-1.csv", index=False)
    elif layout == "join":
        frame[["id", "score"]].to_csv(source := "model.csv", index=False)
        frame.drop(columns="score")[::-1].to_csv("truth.csv", index=False)
        options = {"truth_file": "truth.csv"}
    elif layout == "stacked":
        stacked = pd.concat([other.assign(model="b"), frame.assign(model="a")])
        stacked.to_csv(source := "cases.csv", index=False)
        options = {"model_column": "model"}
    else:
        source = ["test.csv", "train.csv"] if layout == "splits" else ["new.csv", "old.csv"]
        frame.to_csv(source[0], index=False)
        other[::-1].to_csv(source[1], index=False)
    rows = evaluate(source, **options).errors()
    rows = [row for row in rows if row["fourfold_actual"] != row["fourfold_predicted"]]
    assert [(int(row["id"]), int(row["tag"])) for row in rows] == [
        (case_id, 3 * case_id) for case_id in list_expected_ids(frame)
    ]


def test_a_frame_keeps_its_types_and_stays_out_of_a_pickle(tmp_path):
    frame = create_frame()
    report = evaluate(frame, errors=tmp_path / "errors.csv")
    errors = pd.DataFrame(report.errors())
    assert (
        errors.id.tolist()
        == list_expected_ids(frame)
        == frame.id.iloc[errors.fourfold_index].tolist()
    )
    assert len(read_rows(tmp_path / "errors.csv")) == len(errors)
    with pytest.raises(FourfoldError, match="holds no rows"):
        pickle.loads(pickle.dumps(report)).errors()
    with pytest.raises(FourfoldError, match="lazy frame"):
        evaluate(pl.from_pandas(frame).lazy()).errors()


def test_changed_data_are_refused(tmp_path):
    truth, predicted = np.array([0, 1, 1, 0]), np.array([0, 1, 0, 0])
    report = evaluate(truth, predicted)
    assert [row["fourfold_index"] for row in report.errors()] == [2]
    predicted[0] = 1
    (path := tmp_path / "cases.csv").write_text(CASES)
    from_file = evaluate(path, score="score")
    path.write_text(CASES.replace("right", "edited"))
    for stale in (report, from_file):
        with pytest.raises(FourfoldError, match="have changed"):
            stale.errors()


def test_confidence_of_class_scores_label_scores_and_margins():
    def list_confidences(*arguments, **options):
        rows = evaluate(*arguments, **options).errors()
        return [(row["fourfold_predicted"], row["fourfold_confidence"]) for row in rows]

    scores = np.array([[0.5, 0.3, 0.2], [0.1, 0.2, 0.7], [0.1, 0.1, 0.8]])
    assert list_confidences([1, 0, 2], scores=scores) == [("2", 0.7), ("0", 0.5)]
    label_scores = np.array([[0.9, 0.6], [0.2, 0.95], [0.7, 0.1]])
    truth = np.array([[1, 0], [1, 1], [1, 0]])
    assert list_confidences(truth, scores=label_scores) == [("1", 0.8), ("0|1", 0.6)]
    assert list_confidences([0, 1, 1], scores=[13, 2, 40], threshold=10) == [("0", 8), ("1", 3)]


def test_no_errors_give_a_header(tmp_path):
    path = evaluate({"label": [0, 1], "prediction": [0, 1]}).save_errors(tmp_path / "errors.csv")
    assert path.read_text("utf-8-sig").split(",")[-2:] == ["label", "prediction\n"]


def test_a_build_writes_them_beside_the_report_and_does_not_publish_them(cli):
    Path("content/reviews").mkdir(parents=True)
    Path("content/index.md").write_text("# Home\n")
    Path("content/reviews/cases.csv").write_text(CASES)
    review = {"files": "cases.csv", "score": "score", "errors": "wrong.csv", "publish": True}
    Path("content/reviews/model.yaml").write_text(json.dumps(review | {"format": "html"}))
    run = cli("build")
    assert run.status == 0, run.output
    assert list(Path("build").rglob("wrong.csv")) == [Path("build/reports/model/wrong.csv")]
