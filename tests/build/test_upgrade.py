"""A project and an output directory from version 0.1.0 keep working."""

import json
import shutil
from pathlib import Path

import pytest

from tests.build.small_projects import read_tree, write_files

FIXTURE = Path(__file__).parents[1] / "fixtures/v1/build"


@pytest.fixture
def v1_output(tmp_path):
    """Copy the fixture into the working directory, and return the files of its output."""
    shutil.copytree(FIXTURE, tmp_path, dirs_exist_ok=True)
    return read_tree(tmp_path / "output")


def test_a_rebuild_equals_a_clean_build_and_keeps_the_forms(cli, tmp_path, v1_output, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1798761600")  # a later date changes the report
    (tmp_path / "project/lesson.md").rename(tmp_path / "project/index.md")
    settings = tmp_path / "project/fourfold.yaml"
    settings.write_text(settings.read_text().replace("[lesson, ", "["))
    for output_directory in ("output", "clean"):
        run = cli("build", "project", "--out", output_directory, "--strict")
        assert run.status == 0 and "note:" not in run.output, run.output
    forms = {name: content for name, content in v1_output.items() if "quiz" in name}
    assert "quiz-key-seed.txt" in forms and "site/lesson.html" in v1_output
    assert read_tree(tmp_path / "output") == read_tree(tmp_path / "clean") | forms
    report = json.loads((tmp_path / "output/reports/spam/report.json").read_text())
    metrics = report["evaluations"][0]["metrics"]
    assert metrics["recall"]["value"] == pytest.approx(8 / 10)
    assert metrics["precision"]["value"] == pytest.approx(8 / 11)


def test_the_project_passes_check_unchanged(cli, v1_output):
    run = cli("check", "project")
    assert run.status == 0, run.output


def test_a_worksheet_reuses_its_seed_and_prunes_only_its_own_files(cli, tmp_path, v1_output):
    arguments = ("--name", "quiz", "--page", "practice", "--forms", 1, "--out", "output")
    arguments += ("--redraw",)  # the fixture has no HTML to recover the forms from
    run = cli("worksheet", "project", *arguments)
    assert run.status == 0, run.output
    files = read_tree(tmp_path / "output")
    assert files["quiz-key-seed.txt"] == v1_output["quiz-key-seed.txt"]
    removed = v1_output.keys() - files.keys()
    assert removed and all("quiz-02" in name for name in removed)


def test_an_edited_report_is_kept(cli, tmp_path, v1_output):
    edited = {"reports/spam/report.md": v1_output["reports/spam/report.md"] + b"My notes.\n"}
    write_files(tmp_path / "output", edited)
    run = cli("build", "project", "--out", "output")
    assert run.status == 2 and "reports/spam/report.md" in run.output
    assert read_tree(tmp_path / "output") == v1_output | edited
