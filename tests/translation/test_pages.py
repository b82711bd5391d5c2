"""Exercises and documents in the language of their project or page."""

import json

import pytest

from fourfold.build.pipeline import build_project, check_project
from fourfold.course.load import draw_forms
from fourfold.course.questions.choice_order import draw_choice_orders
from tests.build.small_projects import build_site, create_exercise_source, write_files
from tests.course.sources import build_exercise_source, load_source

GERMAN = "---\nlanguage: de\n---\n"
VARYING = create_exercise_source("one", "{{ grid(m) }}", "vary: {m: {tp: [20, 90]}}")
EXAM = "worksheets: [{name: exam, forms: 1, seed: a}]"


def test_a_page_has_its_own_words_and_numbers(tmp_path):
    site, warnings = build_site(tmp_path, {"a.md": VARYING, "b.md": GERMAN + VARYING})
    assert not warnings
    for text in ('lang="en"', ">Predicted<", "40/45 ≈ 0.889", ">Menu<", "you divided by"):
        assert text in site["a.html"]
        assert text not in site["b.html"]
    for text in ('lang="de"', ">Vorhergesagt<", "40/45 ≈ 0,889", ">Menü<", "Sie haben durch"):
        assert text in site["b.html"]
        assert text not in site["a.html"]


def test_forms_are_drawn_in_the_language_of_the_page():
    [variant] = draw_forms(load_source(GERMAN + VARYING), ["one"], "a", 1).variants["one"]
    assert variant.questions[0].mistakes[0].feedback.startswith("Das ist der Recall")


def test_a_sheet_takes_the_language_that_its_pages_share(tmp_path):
    files = {"fourfold.yaml": EXAM, "a.md": GERMAN + VARYING}
    build_project(write_files(tmp_path / "project", files), tmp_path / "out")
    directory = tmp_path / "out/worksheets/exam"
    sheet = (directory / "forms/exam-01.html").read_text()
    assert 'lang="de"' in sheet
    assert "3 Dezimalstellen" in sheet
    assert json.loads((directory / "exam-key-record.json").read_text())["language"] == "de"


def test_a_graded_form_cannot_mix_decimal_marks(tmp_path):
    files = {"fourfold.yaml": EXAM, "a.md": GERMAN + VARYING, "b.md": VARYING}
    [problem] = check_project(write_files(tmp_path, files))
    assert problem.is_error
    assert "write numbers differently" in problem.message


@pytest.mark.parametrize("value", ["python", "sql", "[a, b]"])
def test_a_value_that_is_no_language_is_ignored_with_a_warning(value):
    page = load_source(f"---\nlanguage: {value}\ntitle: T\n---\nA", "fr")
    assert (page.language, page.title) == ("fr", "T")
    assert [(problem.line, problem.is_error) for problem in page.problems] == [(2, False)]


@pytest.mark.parametrize("choices", ["Ja, Nein", "Wahr, Falsch", "'Yes', 'No'"])
def test_a_condition_selects_a_choice_in_either_language(choices):
    settings = f"given: {{x: 3}}\nask: [{{prompt: P, choices: [{choices}], answer: x > 5}}]"
    page = load_source(build_exercise_source(settings), "de")
    assert not page.problems
    assert [o.correct for o in page.exercises[0].variants[0].questions[0].options] == [False, True]


def test_expressions_name_the_default_classes_in_english():
    body = "{{ grid(m, row='Positive') }}\n\n{{ m['Negative'].recall }}"
    page = load_source(
        build_exercise_source("given: {m: {tp: 4, fn: 1, fp: 2, tn: 3}}", body), "es"
    )
    assert not page.problems
    assert page.exercises[0].variants[0].statement.embeds[0].labels == ("Positivo", "Negativo")


@pytest.mark.parametrize(
    ("choices", "movable_count"),
    [
        ("Ja, Nein, Vielleicht", 0),
        ("Sí, 'No', Depende", 0),
        ("Oui, Non, Cela dépend", 0),
        ("Sie steigt, Sie sinkt, Sie bleibt gleich", 0),
        ("Größer, Kleiner, Gleich", 0),
        ("Aumenta, Disminuye, No cambia", 0),
        ("Elle augmente, Elle diminue, Elle ne change pas", 0),
        ("Hund, Katze, Maus, A und B", 0),
        ("Hund, Katze, Maus, Keine davon", 3),
        ("Perro, Gato, Ratón, Ninguna de las anteriores", 3),
        ("Chien, Chat, Souris, Aucune de ces réponses", 3),
    ],
)
def test_ordered_choices_keep_their_order(choices, movable_count):
    settings = f"ask: [{{prompt: P, choices: [{choices}], answer: {choices.split(',')[0]}}}]"
    [exercise] = load_source(build_exercise_source(settings)).exercises
    orders = [draw_choice_orders(exercise, str(seed))[0] for seed in range(20)]
    moved = {index for order in orders for index, source in enumerate(order) if index != source}
    assert moved == set(range(movable_count))
