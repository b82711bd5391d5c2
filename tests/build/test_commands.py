"""The build, check and init commands."""

import os
import re
import subprocess
import sys

import pytest

from fourfold.render import weasyprint_adapter
from fourfold.resources import CONTENT
from tests.build.small_projects import create_exercise_source, read_tree, write_files

INVALID_PROJECT = {
    "content/a.md": "Fine.\n\n[[nowhere]]\n\n![x](lost.png)\n\n$\\frac{1}$\n\n[[b#No such]]\n",
    "content/b.md": create_exercise_source("one", "{{ m.presicion }}"),
    "content/c.md": b"Fine\ncaf\xe9",
    "content/reviews/r.yaml": "counts: tp=1,fn=1,fp=1,tn=1\ntitel: x\n",
    "content/reviews/s.yaml": "files: lost.csv\n",
}


def test_a_new_project_builds_at_once_and_is_never_overwritten(cli, tmp_path):
    assert cli("init", "mine").status == 0
    assert cli("check", "mine").output == "Found no problems.\n"
    assert cli("build", "mine", "--strict").status == 0
    files = read_tree(tmp_path / "build")
    assert {"index.html", "site/lesson.html", "reports/camera/report.pdf"} <= set(files)
    assert [name for name in files if name.startswith("site") and name.endswith("pdf")] == [
        "site/worksheets/practice/practice.pdf"
    ]
    write_files(tmp_path, {"mine/lesson.md": "My own"})
    (tmp_path / "mine/exercises.md").unlink()
    before = read_tree(tmp_path / "mine")
    assert cli("init", "mine").status == 2
    assert read_tree(tmp_path / "mine") == before


def test_the_examples_in_the_manual_work(cli, tmp_path):
    def read_example(page, language):
        text = (CONTENT.parent / "docs" / page).read_text()
        return re.search(rf"```{language}\n(.*?)```", text, re.DOTALL)[1]

    init, check, _ = (line.split()[1:] for line in read_example("site.md", "sh").splitlines())
    assert cli(*init).status == 0
    files = {
        "fourfold.yaml": read_example("settings.md", "yaml"),
        "templates/site/footer.html": read_example("site.md", "html"),
    }
    write_files(tmp_path / init[-1], files)
    assert cli(*check).output == "Found no problems.\n"


def test_check_lists_every_problem_with_file_and_line(cli, tmp_path):
    write_files(tmp_path, INVALID_PROJECT)
    run = cli("check")
    for location in ("a.md:3: warning", "a.md:5: warning", "a.md:7: warning", "a.md:9: warning"):
        assert f"content/{location}" in run.output
    for location in ("b.md:13: error", "c.md:2: error", "reviews/r.yaml:2: error", "lost.csv"):
        assert location in run.output
    assert "Found 4 errors and 4 warnings." in run.output
    assert (run.status, (tmp_path / "build").exists()) == (2, False)


def test_a_failed_build_leaves_the_last_good_output(cli, tmp_path):
    write_files(tmp_path, {"content/a.md": "Good"})
    cli("build")
    before = read_tree(tmp_path / "build", with_state=True)
    write_files(tmp_path, INVALID_PROJECT)
    run = cli("build")
    assert run.status == 2 and "b.md:13: error" in run.output
    assert read_tree(tmp_path / "build", with_state=True) == before


def test_a_dead_link_stops_only_a_strict_build(cli, tmp_path):
    write_files(tmp_path, {"fourfold.yaml": "", "recall.md": "[[recal]]"})
    assert (cli("build", "--strict").status, (tmp_path / "build").exists()) == (2, False)
    for _ in ("fresh", "cached"):
        run = cli("build")
        assert run.status == 0 and "Did you mean 'recall'?" in run.output


def test_a_broken_draft_does_not_block_the_build(cli, tmp_path):
    draft = "---\ndraft: true\n---\n" + create_exercise_source("one", "{{ m.nothing }}")
    write_files(tmp_path, {"content/a.md": "A", "content/b.md": draft})
    run = cli("build")
    assert run.status == 0 and "b.md:16: warning" in run.output
    assert not (tmp_path / "build/site/b.html").exists()


def test_an_ascii_locale_changes_nothing(cli, tmp_path):
    write_files(tmp_path, {"content/café.md": "# Señal\n\n[[café]] [[größe]]"})
    cli("build")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [sys.executable, "-m", "fourfold", "build", "--out", "ascii"]
    subprocess.run(command, env=ascii_only, check=True)
    assert read_tree(tmp_path / "ascii") == read_tree(tmp_path / "build")


def test_a_failed_gate_gives_status_3_after_writing(cli, tmp_path):
    review = "counts: tp=1,fn=9,fp=1,tn=9\nformat: json\nrequire: recall>=0.5\n"
    write_files(tmp_path, {"content/reviews/r.yaml": review})
    assert [cli("build").status, cli("build").status] == [3, 3]
    assert "A gate failed" in (tmp_path / "build/index.html").read_text()


@pytest.mark.parametrize("out", [".", "content", "content/lessons", "content/lessons/..", "alias"])
def test_an_output_directory_that_contains_sources_is_refused(cli, tmp_path, out):
    before = read_tree(write_files(tmp_path, {"content/lessons/a.md": "A"}) / "content")
    (tmp_path / "alias").symlink_to(tmp_path / "content")
    run = cli("build", "--out", out)
    assert run.status == 2 and "contains the project's sources" in run.output
    assert read_tree(tmp_path / "content", with_state=True) == before


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("title: A\ntitel: B", "fourfold.yaml:2: error: unknown key 'titel'"),
        ("accent: #123456", "start of a comment"),
        ("accent: red; }", "not a hex colour"),
        ("\nlogo: ../logo.svg", "fourfold.yaml:2: error: '../logo.svg' is not in the project"),
        ("css: a.md", "never published"),
        ("worksheets:\n  - {name: w, pages: lost}", "fourfold.yaml:2: error"),
    ],
)
def test_bad_settings_are_explained(cli, tmp_path, settings, expected):
    write_files(tmp_path, {"content/fourfold.yaml": settings, "content/a.md": "A"})
    for command in ("build", "check"):
        run = cli(command)
        assert run.status == 2 and expected in run.output


@pytest.mark.parametrize(
    "arguments", [["build"], ["build", "lost"], ["check", "."], ["serve", "x"]]
)
def test_a_missing_project_says_how_to_start_one(cli, arguments):
    run = cli(*arguments)
    assert run.status == 2 and "fourfold init" in run.output


def test_without_pango_everything_else_is_written_and_pdfs_follow_later(cli, tmp_path, monkeypatch):
    def raise_pdf_unavailable():
        raise weasyprint_adapter.PdfUnavailableError("No PDF was written.", "Install Pango.")

    review = "counts: tp=1,fn=2,fp=3,tn=4\npublish: true\n"
    write_files(tmp_path, {"content/a.md": "A", "content/reviews/r.yaml": review})
    with monkeypatch.context() as patch:
        patch.setattr(weasyprint_adapter, "load_weasyprint", raise_pdf_unavailable)
        run = cli("build")
    assert run.status == 0 and "Install Pango." in run.output
    downloads = (tmp_path / "build/site/all-downloads.html").read_text()
    assert "report.html" in downloads and "report.pdf" not in downloads
    cli("build")
    assert (tmp_path / "build/site/reports/r/report.pdf").exists()


def test_workers_give_the_same_bytes_as_one_process(cli, tmp_path, monkeypatch):
    write_files(
        tmp_path,
        {
            f"content/{number}.md": create_exercise_source("one", f"[[{number // 2}]]", tp=number)
            for number in range(1, 6)
        },
    )
    for cpu_count in (1, 3):
        monkeypatch.setattr("os.process_cpu_count", lambda cpu_count=cpu_count: cpu_count)
        cli("build", "--out", str(cpu_count))
    assert (
        read_tree(tmp_path / "1", with_state=True)
        == read_tree(tmp_path / "3", with_state=True)
        != {}
    )
