"""Exercises with no matrix in them, as for algebra or physics."""

from fractions import Fraction as F

import pytest

from tests.course.sources import (
    build_exercise_source,
    get_error_message,
    get_only_error,
    grade_response,
    load_question,
    load_valid_page,
    render_expression,
    render_prose,
)

GIVEN = "q: 1.6e-19, big: 6.02e23, n: -3, half: 0.5"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{ q }}", "1.6 × 10⁻¹⁹"),
        ("{{ -big / 3 }}", "−2.007 × 10²³"),
        ("{{ 0.00000012345678 }}", "1.2345678 × 10⁻⁷"),
        ("${{ q }}$", r"${1.6 \times 10^{-19}}$"),
        ("${{ q | equals }}$", r"${{}= 1.6 \times 10^{-19}}$"),
        ("${{ q / 3 | equals }}$", r"${{}\approx 5.333 \times 10^{-20}}$"),
        ("${{ n }}^2 + {{ -n }}^2$", "$({-3})^2 + {3}^2$"),
        ("{{ n }}² and {{ half | fraction }}²", "(−3)² and (1/2)²"),
        (r"${{ n }}^\circ$", r"${-3}^\circ$"),
        ("x {{ n | signed }} and $x {{ -n | signed }}$", "x − 3 and $x {{}+3}$"),
        ("{{ sin(pi) }}, {{ cos(pi / 3) }}, {{ tan(pi / 4) }}", "0, 0.5, 1"),
    ],
)
def test_numbers_read_as_they_are_meant(text, expected):
    assert render_prose(text, f"{{{GIVEN}}}").markdown.strip() == expected


@pytest.mark.parametrize(("answer", "advice"), [("q", "smaller unit"), ("big / 7", "tolerance")])
def test_an_answer_that_decimals_cannot_check_is_refused(answer, advice):
    source = build_exercise_source(
        f"given: {{{GIVEN}}}\nask: {{prompt: Find it, answer: {answer}}}"
    )
    assert advice in get_only_error(source).message


def test_a_huge_answer_with_a_tolerance():
    question = load_question("answer: big / 9, tolerance: 1%", GIVEN)
    assert (question.display, question.places) == ("≈ 6.689 × 10²²", 0)
    assert grade_response(question, F("6.7e22")) is True
    assert grade_response(question, F("6.8e22")) == ""


def test_a_tiny_value_can_vary():
    settings = "given: {q: 1.6e-19}\nvary: {q: [1e-19, 9e-19]}\nask: {prompt: A, answer: q * 1e19}"
    values = {
        item.questions[0].value
        for item in load_valid_page(build_exercise_source(settings)).exercises[0].variants
    }
    assert len(values) == 6
    assert all(1 <= value <= 9 for value in values)


def test_a_percentage_is_not_taken_for_a_remainder():
    assert "remainder" in get_error_message("200 * 15% + 4")
    assert render_expression("200 % 15 + 4") == "9"
    assert "decimals with a point" in get_error_message("0,5 * 4")


def test_a_key_keeps_the_places_that_were_asked_for():
    assert load_question("answer: 45.9, places: 2").display == "45.90"


def test_one_metre_has_no_complement():
    assert load_question("answer: 2 * half", GIVEN).mistakes == ()


def test_a_word_is_an_answer():
    question = load_question("accept: [Type II, 'type {{ 1 + 1 }}']")
    assert question.accepted == ("Type II", "type 2")
    assert question.model_answer.markdown == "Type II or type 2"
    assert (
        "'accept'"
        in get_only_error(build_exercise_source("ask: {prompt: A, answer: Type II}")).message
    )
