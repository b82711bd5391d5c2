from pathlib import Path

import pytest

from fourfold.render import weasyprint_adapter
from tests.build.paper_course import read_files, write_project

SETTINGS = "worksheets:\n- {name: final, title: The final, pages: exam, forms: 3}\n"


@pytest.fixture
def course(tmp_path):
    return write_project(tmp_path / "content", SETTINGS)


@pytest.fixture
def no_pango(monkeypatch):
    def missing():
        raise weasyprint_adapter.PdfUnavailableError(
            "No PDF was written, because Pango is not installed."
        )

    monkeypatch.setattr(weasyprint_adapter, "load_weasyprint", missing)
    monkeypatch.setattr("os.process_cpu_count", lambda: 1)


def test_a_page_makes_a_sheet_and_its_keys(cli, course, tmp_path):
    run = cli("worksheet", course / "practice.md", "--level", "1,2")
    assert run.status == 0
    assert "2 exercises, 5 points. Left out: 1 exam-only exercise." in run.output
    assert set(read_files(tmp_path / "build/worksheets/on-request/practice")) == {
        f"practice{edition}.{ending}"
        for edition in ("", "-key", "-worked-key")
        for ending in ("pdf", "html")
    }


def test_without_pango_the_html_and_the_answers_are_still_written(cli, course, tmp_path, no_pango):
    run = cli("worksheet", "--name", "Final", "--forms", 2, "--seed", "May 2")
    assert run.status == 0 and run.output.count("No PDF was written") == 1
    files = read_files(tmp_path / "build/worksheets/on-request/final-may-2")
    assert len(files) == 13 and {"final-key.csv", "keys/final-02-worked-key.html"} <= files.keys()
    assert b"<h1>The final</h1>" in files["forms/final-02.html"]


def test_without_a_seed_forms_are_new_but_never_replace_printed_ones(cli, course, no_pango):
    def write_forms(directory, *options):
        run = cli("worksheet", "--name", "final", "--out", directory, *options)
        files = read_files(Path(directory))
        assert f"from the seed '{files['final-key-seed.txt'].decode()}'" in run.output
        return files

    first = write_forms("spring")
    assert write_forms("autumn")["final-key.csv"] != first["final-key.csv"]
    assert write_forms("spring") == first
    assert write_forms("again", "--seed", first["final-key-seed.txt"].decode()) == first


def test_a_second_run_clears_only_its_own_old_forms(cli, course, tmp_path, no_pango):
    for name, forms in (("final", 3), ("final-2", 1), ("final", 2)):
        cli("worksheet", "--name", name, "--page", "exam", "--forms", forms, "--out", "out")
    forms = set(read_files(tmp_path / "out/forms"))
    assert forms == {"final-01.html", "final-02.html", "final-2-01.html"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--name", "finals"], "Did you mean 'final'?"),
        (["--name", "../up", "--level", "1"], "letters, digits"),
        (["--forms", "0"], "--forms"),
        (["--forms", "501"], "500"),
        (["--pool", "tags=exam"], "'tags=exam' has no value"),
        (["--pool", "tags: exam, draw: 2"], "pool 1 draws 2, but has 1 exercise"),
        (["--roster", "content/exam.md"], "no row has the heading"),
        (["--level", "six"], "--level"),
        (["--paper", "a5"], "'a4' or 'letter'"),
        (["--page", "nowhere"], "no page or directory 'nowhere'"),
        (["--out", "build/site/sheets"], "public site"),
        (["missing.md"], "missing.md"),
    ],
)
def test_bad_requests_write_nothing(cli, course, tmp_path, arguments, message):
    run = cli("worksheet", *arguments)
    assert run.status == 2 and message in run.output
    assert not (tmp_path / "build").exists()


def test_an_error_stops_only_the_sheets_that_could_use_its_page(cli, tmp_path, no_pango):
    broken = "## Oops\n```exercise\nask: {prompt: A, answer: missing}\n```\nText.\n"
    write_project(tmp_path / "content", broken=broken)
    run = cli("worksheet")
    assert run.status == 2 and "broken.md:3" in run.output
    assert cli("worksheet", "--page", "exam").status == 0
