"""The options `time`, `period`, `date_order`, `bins` and `score_class`."""

import datetime

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

from fourfold import FourfoldError, evaluate

DAYS = [datetime.datetime(2026, month, day, 23, 30) for month, day in ((1, 31), (2, 1), (3, 15))]
MONTHS = {"2026-01": 6, "2026-02": 6, "2026-03": 6}
OUTPUTS = {"label": [0] * 9 + [1] * 9, "score": np.linspace(0.1, 0.9, 18)}


def count_groups(data, **options):
    evaluations = evaluate(data, **options).evaluations[1:]
    return {", ".join(result.group.values()): result.n for result in evaluations}


def count_periods(dates, **options):
    return count_groups(OUTPUTS | {"date": dates * 6}, time="date", **options)


@pytest.mark.parametrize(
    "pattern",
    [
        *("%Y-%m-%d", "%Y/%m/%d %H:%M", "%Y%m%d", "%Y-%m-%dT%H:%M:%S-08:00", "%Y%m%dT%H%M%SZ"),
        *("%d/%m/%Y", "%m/%d/%Y %I:%M %p", "%d.%m.%Y", "%d-%b-%y", "%d%b%Y:%H:%M:%S"),
        *("%B %d, %Y", "%a, %d %b %Y %H:%M:%S GMT", "%Y-%m", "%Y%m", "%b %Y", "%m/%Y"),
    ],
)
def test_date_spellings(pattern):
    assert count_periods([day.strftime(pattern) for day in DAYS], period="month") == MONTHS


@pytest.mark.parametrize("scale", [1, 10**3, 10**9])
def test_unix_time(scale):
    seconds = [int(day.replace(tzinfo=datetime.UTC).timestamp()) for day in DAYS]
    assert count_periods([value * scale for value in seconds], period="month") == MONTHS


def test_spreadsheet_day_numbers():
    assert count_periods([46053.9, 46054, 46096], period="month") == MONTHS


@pytest.mark.parametrize("source", ["pandas", "zoned", "lazy", "numpy", "csv", "parquet", "xlsx"])
def test_typed_timestamps(source, tmp_path):
    frame = pd.DataFrame(OUTPUTS | {"date": DAYS * 6})
    path = tmp_path / f"rows.{source}"
    data = {
        "pandas": lambda: frame,
        "zoned": lambda: frame.assign(date=frame["date"].dt.tz_localize("-08:00")),
        "lazy": lambda: pl.LazyFrame(OUTPUTS | {"date": DAYS * 6}),
        "numpy": lambda: OUTPUTS | {"date": np.array(DAYS * 6, "M8[ns]")},
        "csv": lambda: frame.to_csv(path, index=False) or path,
        "parquet": lambda: duckdb.from_df(frame).write_parquet(str(path)) or path,
        "xlsx": lambda: frame.to_excel(path, index=False) or path,
    }[source]()
    assert count_groups(data, time="date", period="month") == MONTHS


def test_an_ambiguous_order_is_a_question():
    dates = ["01/02/2026", "01/03/2026", "02/03/2026"]
    with pytest.raises(FourfoldError, match="more than one order") as error:
        count_periods(dates, period="month")
    assert "01/02/2026 is 2026-02-01" in error.value.fix
    assert count_periods(dates, period="month", date_order="dmy") == {"2026-02": 6, "2026-03": 12}
    assert count_periods(dates, period="month", date_order="mdy") == {"2026-01": 12, "2026-02": 6}


@pytest.mark.parametrize("cell", ["2026-02-30", "soon", "7", "13/13/2026"])
def test_an_invalid_date_names_its_line(cell, tmp_path):
    (path := tmp_path / "rows.csv").write_text(
        f"label,score,date\n1,0.9,2026-01-05\n0,0.2,{cell}\n"
    )
    with pytest.raises(FourfoldError, match="not a date") as error:
        evaluate(path, time="date")
    assert error.value.line == 3


def test_period_units():
    dates = ["2025-12-28", "2025-12-29", ""]
    assert count_periods(dates, period="week") == {"2025-W52": 6, "2026-W01": 6, "(none)": 6}
    assert count_periods(dates, period="quarter") == {"2025-Q4": 12, "(none)": 6}
    assert count_periods(["2026-01", "2026-02", "2026-03"]) == MONTHS
    with pytest.raises(FourfoldError, match="whole months"):
        count_periods(["2026-01", "2026-02", "2026-03"], period="week")
    with pytest.raises(FourfoldError, match="needs a column of dates"):
        evaluate(OUTPUTS, period="month")


@pytest.mark.parametrize(
    ("bins", "expected"),
    [
        ("age=36,42", {"under 36": 6, "36 to under 42": 6, "42 and over": 6}),
        ({"age": [36, 42]}, {"under 36": 6, "36 to under 42": 6, "42 and over": 6}),
        ("age=2", {"under 39": 9, "39 and over": 9}),
        ("age=40", {"under 40": 10, "40 and over": 8}),
        ("age=4,", {"4 and over": 18}),
    ],
)
def test_bins(bins, expected):
    assert count_groups(OUTPUTS | {"age": range(30, 48)}, by="age", bins=bins) == expected


@pytest.mark.parametrize(
    ("age", "bins", "message"),
    [
        (30, "age=65,40", "rising order"),
        (30, "size=3", "column of groups"),
        ("old", "age=2", "old"),
    ],
)
def test_invalid_bins(age, bins, message):
    with pytest.raises(FourfoldError, match=message):
        evaluate(OUTPUTS | {"age": [age] * 18}, by="age", bins=bins)


def test_a_scorecard_keeps_its_scale():
    frame = {"label": ["bad"] * 9 + ["good"] * 9, "score": range(500, 680, 10)}
    given = evaluate(frame, positive="bad", score_class="good", threshold=550)
    assert (given.threshold, given.metrics["roc_auc"].value) == (550, 1)
    assert given.metrics["recall"].value == pytest.approx(6 / 9)
    chosen = evaluate(frame, positive="bad", score_class="good", target="f1")
    assert chosen.threshold == chosen.to_dict()["models"][0]["operating_point"]["threshold"] == 580
    with pytest.raises(FourfoldError, match="which class is positive"):
        evaluate(frame, score_class="good")


def test_score_class_complements_a_probability():
    report = evaluate(OUTPUTS | {"score": 1 - OUTPUTS["score"]}, score_class=0)
    assert report.metrics["brier"].value == pytest.approx(evaluate(OUTPUTS).metrics["brier"].value)
