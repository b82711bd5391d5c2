import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from fourfold import FourfoldError, evaluate

DATA = {"label": [1, 0, 1, 0, 1], "score": [0.9, 0.2, 0.4, 0.6, 0.8], "site": list("aabba")}


@pytest.mark.parametrize("column", [list, np.array, pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_arrays_frames_and_the_command_line_agree(cli, tmp_path, column, frame):
    pd.DataFrame(DATA).to_csv("p.csv", index=False)
    cli("report", "p.csv", "--by", "site", "--format", "json", "--out", "o")
    expected = json.loads((tmp_path / "o/report.json").read_bytes())["evaluations"]
    arrays = evaluate(
        column(DATA["label"]),
        scores={"score": column(DATA["score"])},
        by={"site": column(DATA["site"])},
    )
    for report in (
        arrays,
        evaluate(frame(DATA), by="site"),
        evaluate(tmp_path / "p.csv", by="site"),
    ):
        assert report.to_dict()["evaluations"] == expected


def test_figures_and_the_notebook_display():
    report = evaluate(DATA)
    figures = report.figures()
    assert set(figures) == {
        "matrix",
        "roc",
        "precision_recall",
        "distribution",
        "reliability",
        "decision",
    }
    assert [text.get_text() for text in figures["matrix"].axes[0].texts] == ["2", "1", "1", "1"]
    assert report._repr_html_().startswith("<iframe") and "<svg" not in report._repr_html_()
    assert "2 TP" in repr(report)


def test_saving_refuses_an_unknown_format_and_its_own_input(tmp_path):
    baseline = evaluate(DATA).save(tmp_path / "report.json")
    with pytest.raises(FourfoldError, match=r"\.pdf"):
        evaluate(DATA).save(tmp_path / "report.docx")
    with pytest.raises(FourfoldError, match="one of the inputs"):
        evaluate(DATA, baseline=baseline).save(baseline)


@pytest.mark.parametrize(
    ("arguments", "options", "expected"),
    [
        ([DATA["label"]], {"score": DATA["score"]}, "scores="),
        ([DATA["label"]], {"y_score": DATA["score"]}, "scores="),
        ([DATA["label"], DATA["label"]], {"score": "risk"}, "names a column"),
        ([DATA], {"by": np.arange(5)}, "name of a column"),
        ([DATA], {"out": "reports"}, r"\.save"),
    ],
)
def test_a_keyword_that_cannot_apply_is_rejected(arguments, options, expected):
    with pytest.raises(FourfoldError, match=expected):
        evaluate(*arguments, **options)


def test_scores_may_name_several_columns():
    report = evaluate(DATA | {"old": DATA["score"]}, scores=["score", "old"])
    assert [evaluation.model for evaluation in report.evaluations] == ["score", "old"]


def test_figures_and_metrics_show_in_a_notebook():
    report = evaluate(np.eye(3, dtype=int)[[0, 1, 2, 2]] | [1, 0, 0], np.ones((4, 3), int))
    assert report.figures()["recall"]._repr_png_().startswith(b"\x89PNG")
    assert "micro_recall        1.000 (" in repr(report.metrics)
