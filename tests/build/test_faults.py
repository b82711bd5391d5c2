"""Builds after damage to the output directory, and from sources with several errors."""

import shutil

import pytest

from fourfold.build.pipeline import build_project, check_project
from fourfold.errors import FourfoldError
from tests.build.small_projects import build_site, create_exercise_source, read_tree, write_files

PAGES = {"a.md": "# A\n\nFirst words.", "b.md": "# B\n" + create_exercise_source("one")}


@pytest.fixture
def project(tmp_path):
    """A project that was built once, after which its manifest was truncated."""
    directory = write_files(tmp_path / "project", PAGES)
    build_project(directory, tmp_path / "out")
    (tmp_path / "out/.fourfold/manifest.json").write_text('{"site/a.ht')
    return directory


def test_a_site_is_rebuilt_without_its_manifest(project, tmp_path):
    write_files(project, {"a.md": "# A\n\nOther words.", "fourfold.yaml": "accent: '#114488'"})
    build_project(project, tmp_path / "out")
    build_project(project, tmp_path / "clean")
    assert read_tree(tmp_path / "out") == read_tree(tmp_path / "clean")


def test_a_withdrawn_page_is_not_left_on_the_site_when_the_manifest_is_lost(project, tmp_path):
    write_files(project, {"b.md": "---\nexam_only: true\n---\n" + PAGES["b.md"]})
    with pytest.raises(FourfoldError, match="no longer part of the site"):
        build_project(project, tmp_path / "out")
    shutil.rmtree(tmp_path / "out/site")
    build_project(project, tmp_path / "out")
    assert "b.html" not in read_tree(tmp_path / "out/site")


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("fourfold.yaml", "titel: A\n\npaper: a5\nhandbook: maybe\n"),
        ("reviews/r.yaml", "titel: A\n\nthreshold: much\nlayout: sideways\n"),
    ],
)
def test_each_error_of_a_settings_file_has_its_own_line(tmp_path, file, text):
    problems = check_project(write_files(tmp_path, {"a.md": "# A", file: text}))
    assert [(problem.file, problem.line) for problem in problems] == [
        (file, 1),
        (file, 3),
        (file, 4),
    ]
    assert not any(", line" in problem.message for problem in problems)


def test_a_title_keeps_its_words_and_not_its_markup(tmp_path):
    page = "# The $F_1$ of `a_b`\n" + create_exercise_source("one").replace(
        "## One", "## **Costs** $5 * 2"
    )
    site, _ = build_site(tmp_path, {"a.md": page, "b.md": r"# Bad $\frac{a}$"})
    assert r"<h1>Bad $\frac{a}$</h1>" in site["b.html"]
    assert "<h1>The F1 of a_b</h1>" in site["a.html"]
    assert "</span> Costs $5 * 2</h2>" in site["a.html"]


def test_a_grid_template_reaches_paper_and_exports(tmp_path):
    files = {
        "a.md": create_exercise_source("one", "{{ grid(m) }}"),
        "templates/shared/grid.html": "<p>Our own grid</p>",
        "fourfold.yaml": "worksheets: [{name: w}]\nexports: [moodle]",
    }
    build_site(tmp_path, files)
    for name in ("worksheets/w/w.html", "exports/moodle.xml"):
        assert b"Our own grid" in read_tree(tmp_path / "out")[name]


def test_an_export_shows_a_repeated_grid_once(tmp_path):
    second = "## Two\n\n```exercise\nbuilds_on: one\nask: {prompt: Recall, answer: m.recall}\n```\n"
    page = (
        create_exercise_source("one", "Results:\n\n{{ grid(m) }}")
        + f"\n{second}\n{{{{ grid(m) }}}}\n"
    )
    build_site(tmp_path, {"a.md": page, "fourfold.yaml": "exports: [moodle]"})
    question = (
        read_tree(tmp_path / "out")["exports/moodle.xml"].decode().rpartition("<question ")[2]
    )
    assert "Results:" in question
    assert question.partition("</questiontext>")[0].count("&lt;table") == 1


@pytest.mark.parametrize("name", ["fourfold.yml", "Fourfold.YAML", "fourfold.yaml.txt"])
def test_settings_under_nearly_the_right_name_are_not_ignored(tmp_path, name):
    with pytest.raises(FourfoldError, match=r"Rename it to fourfold\.yaml"):
        check_project(write_files(tmp_path, {"a.md": "# A", name: "title: Mine"}))


def test_reviews_are_found_in_any_letter_case(tmp_path):
    (problem,) = check_project(write_files(tmp_path, {"a.md": "# A", "Reviews/R.YML": "titel: A"}))
    assert problem.file == "Reviews/R.YML"


def test_a_broken_exercise_is_not_reported_again_for_its_worksheet(tmp_path):
    files = {
        "a.md": create_exercise_source("one", "{{ m.totl }}"),
        "fourfold.yaml": "worksheets: {name: w}",
    }
    assert [problem.file for problem in check_project(write_files(tmp_path, files))] == ["a.md"]


def test_a_page_past_the_limit_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr("fourfold.course.load.load_page", None)
    (problem,) = check_project(write_files(tmp_path, {"a.md": "Words.\n\n" * 130_000}))
    assert "over 1,000,000 characters" in problem.message
