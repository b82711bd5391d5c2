"""Commands that share an output directory lose none of each other's files, nor the user's."""

import os
import subprocess
import sys

import pytest

from tests.build.small_projects import create_exercise_source, read_tree, write_files

PAGE = "# A\n" + create_exercise_source("one", "{{ grid(m) }}", more="vary: {m: {tp: [20, 90]}}")
COUNTS = ("--counts", "tp=8,fn=2,fp=3,tn=7")


@pytest.fixture
def project(tmp_path):
    files = {"a.md": PAGE, "b.md": "# B\n\nSecret words.", "fourfold.yaml": "exports: [moodle]"}
    return write_files(tmp_path / "content", files)


def test_a_build_keeps_the_forms_of_a_worksheet_in_its_directory(cli, project, tmp_path):
    assert cli("worksheet", "--name", "quiz", "--forms", 1, "--out", "build").status == 0
    forms = read_tree(tmp_path / "build")
    assert "quiz-key-seed.txt" in forms
    assert cli("build").status == 0
    assert forms.items() < read_tree(tmp_path / "build").items()


def test_a_build_replaces_a_default_export_but_not_a_seeded_one(cli, project, tmp_path):
    assert cli("export").status == 0
    write_files(project, {"a.md": PAGE.replace("Divide.", "Take the ratio.")})
    assert cli("build").status == 0
    assert cli("export", "--seed", "spring").status == 0
    seeded = read_tree(tmp_path / "build")
    run = cli("build")
    assert run.status == 2 and "exports/moodle.xml, written by `fourfold export`" in run.output
    assert read_tree(tmp_path / "build") == seeded


def test_a_report_with_the_users_notes_is_not_overwritten(cli, tmp_path):
    arguments = ("report", *COUNTS, "--format", "md", "--out", "out")
    assert cli(*arguments).status == 0
    with (tmp_path / "out/report.md").open("a") as file:
        file.write("My notes.\n")
    expected = read_tree(tmp_path / "out")
    run = cli(*arguments, "--title", "Second run")
    assert run.status == 2 and "report.md" in run.output
    assert read_tree(tmp_path / "out") == expected


def test_a_post_processed_page_leaves_the_site_when_it_becomes_exam_only(cli, project, tmp_path):
    cli("build")
    write_files(tmp_path / "build/site", {"a.html": "<p>Minified", "b.html": "<p>Secret words."})
    write_files(project, {"b.md": "---\nexam_only: true\n---\n# B\n\nSecret words."})
    run = cli("build")
    assert run.status == 0 and ".fourfold/edited" in run.output
    assert not any(b"Secret" in content for content in read_tree(tmp_path / "build").values())
    backups = read_tree(tmp_path / "build/.fourfold/edited", with_state=True)
    assert set(backups.values()) == {b"<p>Minified", b"<p>Secret words."}


@pytest.mark.parametrize("name", ["b.html", "b.html.gz"])
def test_an_unrecorded_copy_of_an_exam_only_page_fails_the_build(cli, project, tmp_path, name):
    write_files(project, {"b.md": "---\nexam_only: true\n---\n# B"})
    cli("build")
    write_files(tmp_path / "build/site", {name: "Secret words."})
    run = cli("build")
    assert run.status == 2 and f"site/{name} would stay published" in run.output


@pytest.mark.parametrize(
    "arguments", [("report", *COUNTS, "--format", "pdf"), ("worksheet", "--forms", "2")]
)
def test_a_pdf_run_leaves_no_temporary_files(project, tmp_path, arguments):
    (temporary_directory := tmp_path / "tmp").mkdir()
    environment = os.environ | {"TMPDIR": str(temporary_directory)}
    command = [sys.executable, "-m", "fourfold", *arguments]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True, capture_output=True)
    assert list(tmp_path.glob("build/**/*.pdf"))
    assert not list(temporary_directory.iterdir())
