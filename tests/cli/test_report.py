import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fourfold.render import weasyprint_adapter
from fourfold.resources import CONTENT

PREDICTIONS = "label,score\n1,0.9\n1,0.6\n1,0.3\n0,0.7\n0,0.2\n0,0.1\n"
REVIEW = """\
title: Triage
files: data/p.csv
positive: yes
cost-fn: 5
cost_fp: 1
threshold: [0.5, 0.25]
names: {yes: Urgent, no: Routine}
require:
  - recall>=0.5
sections:
  Intended use: Sorting *messages*.
"""


@pytest.fixture(autouse=True)
def input_files(tmp_path):
    (tmp_path / "p.csv").write_text(PREDICTIONS)
    (tmp_path / "saved/data").mkdir(parents=True)
    (tmp_path / "saved/data/p.csv").write_text(
        PREDICTIONS.replace("\n1", "\nyes").replace("\n0", "\nno")
    )
    (tmp_path / "saved/triage.yaml").write_text(REVIEW)


def load_record(directory):
    return json.loads(Path(directory, "report.json").read_bytes())


def run_in_subprocess(*arguments, **environment):
    program = "from fourfold.cli import main\nmain()"
    return subprocess.run(
        [sys.executable, "-c", program, *map(str, arguments)],
        capture_output=True,
        env=os.environ | environment,
    )


def test_one_command_writes_four_files_and_a_summary(cli):
    run = cli("report", "p.csv")
    assert run.status == 0
    assert sorted(path.name for path in Path("build/reports/p").glob("report.*")) == [
        "report.html",
        "report.json",
        "report.md",
        "report.pdf",
    ]
    assert all(
        expected in run.output
        for expected in ("2 TP", "Recall", "Column 'label'", "build/reports/p/report.pdf")
    )


def test_a_failed_gate_still_writes_the_report(cli):
    assert (
        cli("report", "p.csv", "--require", "recall>=0.9", "--format", "MD", "--out", "o").status
        == 3
    )
    assert "**Fails its gate.**" in Path("o/report.md").read_text()


def test_a_review_file_and_options_beside_it(cli):
    assert cli("report", "saved/triage.yaml", "--format", "json").status == 0
    record = load_record("build/reports/triage")
    assert (record["positive"], record["evaluations"][0]["metrics"]["cost"]["value"]) == ("yes", 6)
    cli("report", "saved/triage.yaml", "--cost-fn", "9", "--format", "json", "--out", "o")
    assert load_record("o")["evaluations"][0]["metrics"]["cost"]["value"] == 10


def test_every_problem_in_a_review_file_is_listed_with_its_line(cli):
    Path("r.yaml").write_text("files: p.csv\ntreshold: 0.5\ninterval: lots\ncells:\n  tpp: A hit\n")
    run = cli("report", "r.yaml")
    assert run.status == 2
    assert all(
        expected in run.output
        for expected in ("line 2", "'threshold'", "line 3", "lots", "line 5", "'tp'")
    )


@settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.integers(0, len(REVIEW)),
    st.integers(0, 12),
    st.sampled_from(
        ["", "\n", ": ", "[", "{a: b}", "- ", "*x", "\t", "\0", "é", "-1", "1e999", '"', "\n  "]
    ),
)
def test_a_mutated_review_file_gives_a_report_or_a_message(cli, index, deleted_count, inserted):
    Path("saved/triage.yaml").write_text(
        REVIEW[:index] + inserted + REVIEW[index + deleted_count :]
    )
    run = cli("report", "saved/triage.yaml", "--format", "md")
    assert run.status in (0, 3) or (run.status == 2 and run.output.startswith("Error: "))


def test_a_cost_matrix_file(cli):
    Path("p.csv").write_text("label,prediction\na,b\nb,c\nc,c\n")
    Path("costs.csv").write_text(",a,b,c\na,0,2.5,1\nb,1,0,10\nc,1,1,0\n")
    cli("report", "p.csv", "--cost-matrix", "costs.csv", "--format", "json", "--out", "o")
    assert load_record("o")["evaluations"][0]["metrics"]["cost"]["value"] == 12.5


def test_a_run_never_overwrites_its_baseline(cli):
    cli("report", "p.csv", "--format", "json", "--out", "o")
    before = Path("o/report.json").read_bytes()
    run = cli("report", "p.csv", "--baseline", "o/report.json", "--threshold", "0.2", "--out", "o")
    assert run.status == 2 and "one of the inputs" in run.output
    assert Path("o/report.json").read_bytes() == before


def test_an_earlier_format_is_removed_when_the_record_changes(cli):
    cli("report", "p.csv", "--format", "md", "--out", "o")
    cli("report", "p.csv", "--format", "json", "--out", "o")
    assert Path("o/report.md").exists()
    assert (
        "Removed"
        in cli("report", "p.csv", "--threshold", "0.2", "--format", "json", "--out", "o").output
    )
    assert not Path("o/report.md").exists()


def test_without_pango_the_other_formats_are_written(cli, monkeypatch):
    class NoPango:
        def find_spec(self, name, *_):
            if name == "weasyprint":
                raise OSError("cannot load library 'libpango-1.0-0'")

    monkeypatch.delitem(sys.modules, "weasyprint", raising=False)
    monkeypatch.setattr(sys, "meta_path", [NoPango(), *sys.meta_path])
    weasyprint_adapter.load_weasyprint.cache_clear()
    run = cli("report", "p.csv", "--out", "o")
    assert run.status == 0 and "Pango" in run.output and "install" in run.output
    assert Path("o/report.html").exists() and not Path("o/report.pdf").exists()


def test_equal_inputs_give_equal_bytes_in_any_locale(tmp_path):
    ascii_only = {"LC_ALL": "POSIX", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    for name, environment in (("1", {}), ("2", ascii_only)):
        run = run_in_subprocess(
            "report",
            tmp_path / "saved/triage.yaml",
            "--out",
            tmp_path / name,
            SOURCE_DATE_EPOCH="86400",
            PYTHONHASHSEED=name,
            **environment,
        )
        assert run.returncode == 0, run.stderr
    for path in (tmp_path / "1").glob("report.*"):
        assert path.read_bytes() == (tmp_path / "2" / path.name).read_bytes(), path.name
    assert load_record(tmp_path / "1")["provenance"]["date"] == "1970-01-02"


def test_help_imports_no_numerical_or_rendering_library():
    run = run_in_subprocess("report", "--help", PYTHONPROFILEIMPORTTIME="1")
    assert b"Examples:" in run.stdout and b"typer" in run.stderr
    assert not any(name in run.stderr for name in (b"numpy", b"matplotlib", b"weasyprint"))


def test_the_bundled_reviews_give_their_expected_results(cli):
    def build_record(name):
        assert cli("report", CONTENT / f"reviews/{name}.yaml", "--format", "json").status == 0
        return load_record(f"build/reports/{name}")

    readmission = build_record("readmission")["evaluations"][0]
    assert readmission["matrix"] == [[90, 10], [5, 15]]
    assert build_record("drug-class")["evaluations"][0]["metrics"]["accuracy"]["value"] == 11 / 15
    fraud = build_record("fraud")
    assert "performance-drift" in [finding["code"] for finding in fraud["findings"]]
    assert len(build_record("digits")["labels"]) == 10
    assert [
        finding["model"]
        for finding in build_record("tumour")["findings"]
        if finding["code"] == "overfitting"
    ] == ["forest"]
