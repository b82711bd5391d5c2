"""Earlier reports: their order, what is comparable, drift, and verification."""

import json
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fourfold import FourfoldError, evaluate
from tests.simulated import generate_binary_table

V1_REPORTS = Path(__file__).parents[1] / "fixtures/v1/reports"


@pytest.fixture
def run_month(tmp_path, monkeypatch):
    """Return a function that evaluates fresh data dated `month`, and saves its report.json."""
    monkeypatch.chdir(tmp_path)

    def run(month, auc=0.9, **options):
        epoch = datetime(2026, month, 28, tzinfo=UTC).timestamp()
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(int(epoch)))
        table = generate_binary_table(np.random.default_rng(month), 2000, 0.3, auc)
        frame = pd.DataFrame({"label": table.truth, "score": table.models[0].score})
        frame.to_csv(f"{month}.csv", index=False)
        report = evaluate(f"{month}.csv", **options)
        report.save(f"runs/{13 - month}/report.json")  # so that names run against the dates
        return report.to_dict()

    return run


def list_drift_messages(record):
    return [f["message"] for f in record["findings"] if f["code"] == "performance-drift"]


def test_runs_are_ordered_by_date_and_a_steady_model_has_no_finding(run_month):
    earlier = [run_month(month) for month in (1, 2, 3)]
    record = run_month(4, history=["runs", "runs/12/report.json"])
    runs = record["history"]["runs"]
    assert [run["label"] for run in runs] == ["2026-01-28", "2026-02-28", "2026-03-28", "this run"]
    for run, stored in zip(runs, [*earlier, record], strict=True):
        for bound in ("value", "low", "high"):
            expected = stored["evaluations"][0]["metrics"]["recall"][bound]
            assert run["metrics"]["recall"][bound] == expected
    assert record["history"]["tests"]
    assert list_drift_messages(record) == []


@pytest.mark.parametrize(
    ("aucs", "expected"),
    [
        ((0.9, 0.9, 0.9, 0.8), "in this run, from an average of"),
        ((0.93, 0.9, 0.87, 0.84, 0.81), "from report to report"),
        ((0.8, 0.8, 0.9), None),
        ((0.9, 0.9, 0.7, 0.7, 0.7, 0.9), None),
    ],
)
def test_a_decline_that_lasts_until_this_run_is_a_finding(run_month, aucs, expected):
    for month, auc in enumerate(aucs[:-1], 1):
        run_month(month, auc)
    messages = list_drift_messages(run_month(len(aucs), aucs[-1], history="runs/*/report.json"))
    assert [expected in message for message in messages] == ([True] if expected else [])


def test_runs_that_are_not_comparable_are_marked_and_not_tested(run_month):
    run_month(1, 0.99, positive=0, score_class=1)
    run_month(2, 0.99, model_name="Other")
    run_month(3, threshold=0.02)
    run_month(4, prevalence=0.9)
    run_month(9, 0.99)
    record = run_month(5, history="runs", model_name="Ours")
    reasons = [run["incomparable"] for run in record["history"]["runs"]]
    every = {"roc_auc", "recall", "fpr", "precision"}
    assert list(map(set, reasons)) == [
        every,
        every,
        every - {"roc_auc"},
        {"precision"},
        every,
        set(),
    ]
    assert "positive class" in reasons[0]["recall"]
    assert record["history"]["runs"][0]["metrics"] == {}
    assert list_drift_messages(record) == []


def test_the_same_data_count_once(run_month):
    run_month(1)
    evaluate("1.csv", title="Again").save("runs/again/report.json")
    runs = run_month(2, history="runs")["history"]["runs"]
    assert [run["label"] for run in runs] == ["2026-01-28 #1", "2026-01-28 #2", "this run"]
    assert [bool(run["incomparable"]) for run in runs] == [True, False, False]


def test_reports_of_0_1_0(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1800000000")
    paths = [V1_REPORTS / "counts.json", V1_REPORTS / "multiclass.json"]
    report = evaluate(counts="tp=20,fn=80,fp=10,tn=90", history=paths)
    runs = {run["source"]["name"]: run for run in report.to_dict()["history"]["runs"][:-1]}
    assert runs["counts.json"]["metrics"]["recall"]["value"] == 0.8
    assert runs["multiclass.json"]["incomparable"]
    (message,) = list_drift_messages(report.to_dict())
    assert message.startswith("Recall falls to 0.200 in this run, from an average of 0.800")
    assert "history" in report.figures()


def test_bad_files_are_named(run_month):
    with pytest.raises(FourfoldError, match="matches no report"):
        run_month(1, history="runs/*/report.json")
    Path("other.json").write_text("[]")
    with pytest.raises(FourfoldError, match=r"other\.json.*not a report\.json"):
        run_month(1, history="*.json")


def test_a_second_baseline_is_an_error(cli):
    run = cli("report", "p.csv", "--baseline", "a.json", "--baseline", "b.json")
    assert (run.status, "--history" in run.output) == (2, True)


def test_verify_matches_history_by_hash_and_a_rerun_leaves_itself_out(run_month, cli):
    for month in (1, 2, 3):
        run_month(month)
    options = "--history", "runs/*/report.json", "--baseline", "runs/11/report.json"
    assert cli("report", "3.csv", *options, "--out", "runs/10", "--format", "html").status == 2
    Path("runs/10/report.json").unlink()  # the API wrote it, so the command may not replace it
    for _ in range(2):
        assert cli("report", "3.csv", *options, "--out", "runs/10", "--format", "html").status == 0
    record = json.loads(Path("runs/10/report.json").read_text())
    assert len(record["provenance"]["history"]) == 2
    assert cli("verify", "runs/10/report.html", "runs/1[12]/report.json", "3.csv").status == 0
    Path("runs/12/report.json").rename("january.json")
    inputs = "january.json", "3.csv", "runs/11/report.json"
    assert cli("verify", "runs/10/report.json", *inputs).status == 0
    run = cli("verify", "runs/10/report.json", *inputs[1:])
    assert (run.status, "number 1 in the history" in run.output) == (3, True)
    record["history"]["runs"][0]["metrics"]["recall"]["value"] = 0.5
    Path("edited.json").write_text(json.dumps(record))
    assert "history.runs[0].metrics.recall.value" in cli("verify", "edited.json", *inputs).output
