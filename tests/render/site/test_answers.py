"""Parsing and grading a learner's answers, in a browser."""

import random
from fractions import Fraction
from pathlib import Path

import pytest
import yaml
from babel.numbers import format_decimal

from fourfold.build.pipeline import build_project
from fourfold.render.site.number_syntax import build_number_syntax
from tests.build.small_projects import write_files
from tests.render.site.page_helpers import (
    CORE_PAGE,
    for_each_origin,
    get_exercise,
    get_precision_question,
    submit_answer,
)

TYPED_NUMBERS = yaml.safe_load(
    (Path(__file__).parents[2] / "fixtures/typed_numbers.yaml").read_text()
)
GRADE_SCRIPT = """([kind, key, texts]) => texts.map((value) => {
  const form = document.createElement("form");
  Object.assign(form.dataset, { kind, key: JSON.stringify(key) });
  form.append(Object.assign(document.createElement("input"), { name: "answer", value }));
  return fourfold.judge(form).verdict;
})"""
PARSE_SCRIPT = """([texts, syntax]) => texts.map((text) => {
  const { error, value } = fourfold.parseNumber(text, syntax);
  return error ?? value ?? "undefined";
})"""


def parse_texts(page, texts, language):
    """Return the value or error name that the site's parser gives for each of `texts`."""
    outcomes = page.evaluate(PARSE_SCRIPT, [list(texts), build_number_syntax(language)])
    return {
        text: outcome if isinstance(outcome, str) else float(outcome)
        for text, outcome in zip(texts, outcomes, strict=True)
    }


def grade_numbers(page, texts, expected, tolerance, places):
    key = {"right": [expected, tolerance], "places": places, "mistakes": []}
    return page.evaluate(GRADE_SCRIPT, ["number", key, texts])


@pytest.mark.parametrize("language", TYPED_NUMBERS)
def test_typed_numbers_are_parsed_as_the_table_says(open_page, language):
    expected = {
        text: outcome if outcome.isalpha() else float(Fraction(outcome))
        for outcome, texts in TYPED_NUMBERS[language].items()
        for text in texts
    }
    assert parse_texts(open_page("index.html"), expected, language) == expected


def test_numbers_that_babel_formats_are_parsed_back(open_page):
    page, generator = open_page("index.html"), random.Random(1)
    values = [
        generator.randrange(-(10**digits), 10**digits) / 10**places
        for digits in range(1, 11)
        for places in (0, 0, 1, 2, 3, 3)
    ]
    for language in ("en", "de", "de-AT", "fr", "es", "pt-BR", "sv", "pl", "hi", "ja"):
        locale = language.replace("-", "_")
        expected = {format_decimal(value, locale=locale): value for value in values}
        assert parse_texts(page, expected, language) == expected


def test_the_language_setting_decides_how_answers_are_read(open_page, tmp_path):
    source = (
        "## Kosten\n```exercise\ngiven: {n: 625}\nask:\n  - {prompt: Summe, answer: 2 * n}\n"
        "  - {prompt: Anteil, answer: n / 703}\n```\n{{ n }}\n"
    )
    project = write_files(
        tmp_path / "project", {"fourfold.yaml": "language: de", "index.md": source}
    )
    build_project(project, tmp_path / "out")
    page = open_page("index.html", f"{(tmp_path / 'out/site').as_uri()}/")
    total, share = page.locator(".question").all()
    assert "Richtig" in submit_answer(total, "1.250")
    assert "ist das Dezimalzeichen ein Komma" in submit_answer(total, "1,250")
    assert "Richtig" in submit_answer(share, "0,889")
    assert "Geben Sie 3 Nachkommastellen" in submit_answer(share, "0,89")
    assert "durchaus einen Wert" in submit_answer(share, "Nicht definiert")
    assert "0,75" in submit_answer(share, "?")


def test_an_english_decimal_is_not_read_as_thousands(open_page):
    page = open_page("index.html")
    assert grade_numbers(page, ["1.066", "1,066"], 1066, 0, 0) == ["wrong", "right"]
    assert grade_numbers(page, ["1.066", "1,066"], 1.066, 0.0005, 3) == ["right", "wrong"]
    assert grade_numbers(page, ["5,000", "5.000"], 5, 0, 0) == ["wrong", "right"]


def test_zero_undefined_and_percentages_are_distinct(open_page):
    page = open_page("index.html")
    assert grade_numbers(page, ["0/0", "0", "0%"], None, 0.0005, 3) == ["right", "wrong", "wrong"]
    assert grade_numbers(page, ["0", "undefined"], 0, 0.0005, 3) == ["right", "wrong"]
    assert grade_numbers(page, ["88.9", "88.9%"], 88.9, 0.0005, 3) == ["right", "unread"]


def test_a_tolerance_holds_at_any_magnitude(open_page):
    page = open_page("index.html")
    for expected, tolerance, texts in [
        (2.5e-9, 5e-11, ["0.00000000255", "0.000000003"]),
        (123456789.0625, 0.0005, ["123456789.063", "123456789.064"]),
        (0.0625, 0.0005, ["0.063", "0.0630001"]),
    ]:
        assert grade_numbers(page, texts, expected, tolerance, 3) == ["right", "wrong"]


@for_each_origin
def test_answers_are_graded_and_mistakes_diagnosed(open_page, origin):
    page = open_page(CORE_PAGE, origin)
    for text, expected in {
        "40/(40+5)": "Correct",
        "8/9 = 0.889": "Correct",
        "1/2 = 0.889": "not equal",
        "0.8": "recall",
        "undefined": "It is defined here",
        "0.888": "check the last digit",
        "88.9": "% sign",
    }.items():
        assert expected in submit_answer(get_precision_question(page), text)
    cost = get_exercise(page, "5.1").locator(".question", has_text="Total cost of test A")
    assert "Correct" in submit_answer(cost, "860 units")
    grid = get_exercise(page, "3.1").locator("[data-kind=grid]")
    assert "swapped" in submit_answer(grid, 180, 300, 20, 9500)
    assert "cell is wrong" in submit_answer(grid, 180, 20, 300, 9501)
    assert grid.locator("[aria-invalid=true]").input_value() == "9501"
    assert "whole number" in submit_answer(grid, 180, 20, 300, "9.500")
    assert "Correct" in submit_answer(grid, 180, 20, 300, "9,500")
    choice = get_exercise(page, "1.1").locator(".question").first
    for option, verdict in (("False positive", "wrong"), ("False negative", "right")):
        choice.get_by_label(option).check()
        choice.locator("button").click()
        assert choice.get_attribute("data-verdict") == verdict


def test_too_few_places_is_reported_before_a_coinciding_mistake(open_page):
    page = open_page(CORE_PAGE)
    question = get_exercise(page, "3.2").locator(".question").nth(2)
    for text in ("0.88", "88%"):
        assert "close: give 3 decimal places" in submit_answer(question, text)
    assert "That is accuracy" in submit_answer(question, "0.880")


def test_words_match_regardless_of_case_and_spacing(open_page):
    page = open_page("index.html")
    page.set_content('<script type="application/json" id="ff-feedback">["Type II", "x-1"]</script>')
    texts = [" type  ii.", "Type-II", "X−1", "Type I", "Type III", "x 1", " "]
    verdicts = page.evaluate(GRADE_SCRIPT, ["words", {"accepted": [0, 1]}, texts])
    assert verdicts == ["right"] * 3 + ["wrong"] * 3 + ["unread"]


def test_every_answer_that_a_solution_shows_is_graded_right(open_page, course_site):
    script = Path(__file__).with_name("submit_all_solutions.js").read_text()
    results = []
    for path in sorted(course_site.glob("exercises/*.html")):
        results += open_page(f"exercises/{path.name}").evaluate(script)
    assert len(results) > 200
    assert set(results) == {True}


def test_every_wrong_option_of_the_course_has_feedback(open_page, course_site):
    script = """() => {
      const texts = JSON.parse(document.getElementById("ff-feedback").textContent);
      const roots = [document, ...[...document.querySelectorAll("template")].map((t) => t.content)];
      return roots
        .flatMap((root) => [...root.querySelectorAll("[data-kind=radio], [data-kind=checkbox]")])
        .flatMap((form) => JSON.parse(form.dataset.key).options
          .filter(([, correct]) => !correct)
          .map(([index]) => [form.querySelector("legend").textContent, texts[index]]));
    }"""
    wrong_options = []
    for path in sorted(course_site.glob("exercises/*.html")):
        wrong_options += open_page(f"exercises/{path.name}").evaluate(script)
    assert len(wrong_options) > 100
    assert {prompt for prompt, feedback in wrong_options if not feedback} == set()


def test_the_roc_drawing_is_a_question_with_points(open_page):
    exercise = get_exercise(open_page("exercises/level-4.html"), "4.4")
    assert "7 points" in exercise.locator(".about").inner_text()
    drawing = exercise.locator(".question", has_text="Draw the ROC curve")
    drawing.get_by_text("Model answer").click()
    # In descending order of score the cases start with positive, positive, negative, positive.
    assert "(0.0, 0.2), (0.0, 0.4), (0.2, 0.4), (0.2, 0.6)" in drawing.inner_text()


QUESTION_TYPES = """## Types
```exercise
ask:
  - prompt: Match them.
    choices: [odd, even, neither]
    match: [{text: one, answer: odd}, {text: two, answer: even, feedback: Halve it.}]
```

## Homework
```exercise
solutions: false
ask: {prompt: Withheld, answer: 2}
```
"""


def test_matching_is_graded_and_a_withheld_question_is_not(browser, tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/index.md").write_text(QUESTION_TYPES)
    build_project(tmp_path / "project", tmp_path / "output")
    errors = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto((tmp_path / "output/site/index.html").as_uri())
        matching, withheld = page.locator(".question").all()
        for letters, verdict in (("A", "every item"), ("AC", "1 of 2 right. Halve"), ("AB", "✓")):
            for field, letter in zip(matching.locator("select").all(), letters, strict=False):
                field.select_option(label=letter)
            matching.locator("button").click()
            assert verdict in matching.locator(".verdict").inner_text()
        withheld.locator("input").fill("2")
        withheld.locator("input").press("Enter")
        page.reload()
        assert "✓" in matching.locator(".verdict").inner_text()
        assert (withheld.locator("input").input_value(), errors) == ("2", [])
