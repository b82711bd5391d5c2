import zipfile
from pathlib import Path

import pytest

from fourfold.build.settings import parse_project_settings
from fourfold.course.load import draw_forms, load_page
from fourfold.errors import FourfoldError
from tests.export.graders import extract_text, read_moodle
from tests.export.test_anki import replace_in_file
from tests.export.test_moodle import parse_printed_counts

OUT = Path("build/exports")


def read_outputs(directory=OUT):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.is_file()}


def read_categories():
    found = read_moodle(read_outputs()["moodle.xml"])
    return {path.rpartition("/")[2]: questions for path, questions in found.items()}


def test_equal_sources_give_equal_bytes(cli, course, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    run = cli("export", course)
    assert run.status == 0 and "7 exercises in 13 variants" in run.output
    assert set(read_outputs()) == {"moodle.xml", "canvas.zip", "anki.apkg"}
    cli("export", course.rename("moved"), "--out", "again")
    assert read_outputs(Path("again")) == read_outputs()
    for name in ("canvas.zip", "anki.apkg"):
        assert {entry.date_time[0] for entry in zipfile.ZipFile(OUT / name).infolist()} == {1980}


def test_graded_numbers_are_not_the_sites_and_follow_the_seed(cli, course):
    def drawn(seed):
        cli("export", course, "--format", "Moodle", "--level", 2, "--variants", 20, "--seed", seed)
        return {parse_printed_counts(question) for question in read_categories()["2.1 Screening"]}

    page = load_page("quiz.md", (course / "quiz.md").read_text())
    practice = {sum(variant.questions[0].counts, ()) for variant in page.exercises[0].variants}
    spring = drawn("spring")
    assert len(spring) == 20 and len(practice) > 1 and not spring & practice
    assert spring != drawn("autumn")
    name = page.exercises[0].id
    on_paper = draw_forms(page, [name], "spring", 20).variants[name]
    assert len(spring & {sum(variant.questions[0].counts, ()) for variant in on_paper}) < 5


def test_too_few_variants_are_said_and_not_repeated(cli, tmp_path):
    block = "given: {n: 1}\nvary: {n: [1, 9]}\nask: [{prompt: Twice, answer: 2 * n}]"
    Path("a.md").write_text(f"## A\n```exercise\n{block}\n```\nTake {{{{ n }}}}.")
    run = cli("export", ".")
    assert run.status == 0 and "warning" in run.output and "3 sets" in run.output
    assert len(read_categories()["1.1 A"]) == 3
    assert set(read_outputs()) == {"moodle.xml", "canvas.zip"}


def test_an_exam_only_exercise_is_exported_only_when_named(cli, course):
    assert "Left out: 1 exam-only" in cli("export", course, "--format", "moodle").output
    assert b"EXAM-ONLY" not in read_outputs()["moodle.xml"]
    cli("export", course, "--exercise", "kept")
    assert "EXAM-ONLY" in extract_text(read_categories()["1.6 Kept back"][0].text)


def test_one_format_leaves_the_others_alone(cli, course):
    cli("export", course)
    before = read_outputs()
    cli("export", course, "--format", "moodle", "--variants", 2)
    assert {name for name in before if read_outputs()[name] != before[name]} == {"moodle.xml"}


def test_pages_with_one_title_keep_their_own_categories(cli, course):
    (course / "copy.md").write_bytes((course / "quiz.md").read_bytes())
    cli("export", course, "--format", "moodle")
    assert max(map(len, read_moodle(read_outputs()["moodle.xml"]).values())) == 4


def test_a_card_without_an_id_is_pointed_out(cli, course):
    replace_in_file(course / "cards.md", " {#recall}", "")
    output = cli("export", course, "--format", "anki").output
    assert "cards.md:3: warning" in output and "{#what-does-recal-divide-by}" in output


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--format", "blackboard"), "'moodle', 'canvas' or 'anki'"),
        (("--variants", 0), "--variants"),
        (("--variants", 10**6), "200"),
        (("--page", "quizz"), "Did you mean 'quiz'?"),
        (("--level", 5), "no exercise matches"),
        (("--format", "anki", "--page", "quiz"), "no recap cards"),
        (("--out", "build/site/files"), "public site"),
    ],
)
def test_a_bad_request_is_explained_and_writes_nothing(cli, course, options, message):
    run = cli("export", course, *options)
    assert run.status == 2 and message in run.output
    assert not Path("build").exists()


def test_a_bad_page_stops_the_export(cli, course):
    replace_in_file(course / "quiz.md", "answer: m.precision", "answer: m.precison")
    run = cli("export", course)
    assert run.status == 2 and "quiz.md:14" in run.output and not OUT.exists()


@pytest.mark.parametrize(
    ("text", "formats"),
    [
        ("true", ()),
        ("No", None),
        ("Moodle, anki", ("moodle", "anki")),
        ("[canvas]", ("canvas",)),
        ("{formats: anki}", ("anki",)),
    ],
)
def test_the_setting_has_short_forms(text, formats):
    exports = parse_project_settings(f"exports: {text}")[0].exports
    assert (exports and exports.formats) == formats


def test_a_mistyped_key_is_named():
    with pytest.raises(FourfoldError, match=r"(?s)line 2.*Did you mean 'variants'"):
        parse_project_settings("exports:\n  varients: 3")


def test_a_bad_date_is_explained(cli, course, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "yesterday")
    run = cli("export", course, "--format", "anki")
    assert run.status == 2 and "SOURCE_DATE_EPOCH" in run.output


def test_a_build_makes_exports_beside_the_site_and_only_if_asked(cli, course, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    assert cli("build", course, "--out", "build").status == 0
    cli("export", course, "--out", "alone")
    assert read_outputs() == read_outputs(Path("alone"))
    site = [path for path in Path("build/site").rglob("*") if path.is_file()]
    assert site and not {path.read_bytes() for path in site} & set(read_outputs().values())
    assert not any(b"exports/" in path.read_bytes() for path in site)
    (course / "fourfold.yaml").write_text("exports: anki")
    cli("build", course, "--out", "build")
    assert set(read_outputs()) == {"anki.apkg"}
    (course / "fourfold.yaml").unlink()
    cli("build", course, "--out", "build")
    assert not OUT.exists()
