from fractions import Fraction as F

import pytest

from tests.course.sources import (
    ANIMAL_MATRIX,
    BINARY_MATRIX,
    build_exercise_source,
    get_only_error,
    grade_response,
    load_question,
    load_source,
    load_valid_page,
)

UNEQUAL = "m: {rows: [[380, 15, 5], [20, 56, 4], [9, 6, 5]]}"
NO_ALARMS = "m: {tp: 0, fn: 5, fp: 0, tn: 95}"


@pytest.mark.parametrize(
    ("answer", "typed", "feedback"),
    [
        ("m.precision", "0.8", "That is recall: you divided by the actual positives."),
        ("m.recall", "0.889", "That is precision: you divided by the predicted positives."),
        ("m.recall", "0.2", "the complement"),
        ("m.recall", "0.4", "You divided by all the cases."),
        ("m.recall", "1.25", "upside down"),
        ("m.specificity", "0.818", "That is NPV"),
        ("m.accuracy", "0.15", "the complement"),
        ("m.f1", "0.844", "That is the plain mean"),
        ("m.f1", "0.421", "half of F1"),
        ("m.precision | round(2)", "0.8", "That is recall"),
        ("m.fn", "5", "Rows and columns are swapped"),
        ("m.tp", "45", "That is TN"),
        ("'cost(m, 7, 2)'", "55", "prices are swapped"),
        ("m.precision", "0.89", "3 decimal places"),
        ("m.precision", "88.9", "percentage"),
    ],
)
def test_a_typical_mistake_is_named(answer, typed, feedback):
    assert feedback in grade_response(load_question(f"answer: {answer}"), F(typed))


def test_averages_are_told_apart():
    assert "micro recall" in grade_response(
        load_question("answer: m.macro_recall", UNEQUAL), F("0.882")
    )
    assert "macro recall" in grade_response(
        load_question("answer: m.micro_recall", UNEQUAL), F("0.633")
    )
    assert "plain accuracy" in grade_response(
        load_question("answer: m.balanced_accuracy", UNEQUAL), F("0.882")
    )
    assert "actual positives" in grade_response(
        load_question("answer: \"m['dog'].precision\"", ANIMAL_MATRIX), F("0.8")
    )


def test_a_rounded_right_answer_is_right_and_an_unexplained_one_is_just_wrong():
    question = load_question("answer: m.precision")
    assert question.display == "40/45 ≈ 0.889"
    assert grade_response(question, F("0.889")) is grade_response(question, F(8, 9)) is True
    assert grade_response(question, F("0.888")) is not True
    assert grade_response(question, F("0.3")) == ""


def test_a_count_must_be_exact():
    question = load_question("answer: m.total")
    assert (question.places, question.tolerance, question.display) == (0, 0, "100")


def test_a_small_rate_is_not_answered_by_zero():
    question = load_question("answer: m.fpr", "m: {tp: 1, fn: 1, fp: 3, tn: 9997}")
    assert grade_response(question, F(0)) is not True
    assert grade_response(question, F("0.0003")) is True


def test_undefined_is_an_answer_and_zero_is_not_it():
    question = load_question("answer: m.precision, allow_undefined: true", NO_ALARMS)
    assert (question.display, question.places, grade_response(question, None)) == (
        "undefined",
        3,
        True,
    )
    assert "dividing by 0" in grade_response(question, F(0))
    assert "It is defined" in grade_response(load_question("answer: m.recall", NO_ALARMS), None)


def test_tolerances():
    assert load_question("answer: 200, tolerance: 5%").tolerance == 10
    assert load_question("answer: 1/3, places: 1").tolerance == F("0.05")
    assert grade_response(load_question("answer: 1/3, tolerance: 0"), F("0.333")) is True


def test_the_authors_own_mistake_comes_first():
    question = load_question(
        "answer: m.precision, mistakes: {answer: m.recall, feedback: 'Not {{ m.fn }}'}"
    )
    assert grade_response(question, F("0.8")) == "Not 10"


def test_an_own_mistake_that_is_right_is_a_warning_and_never_marks_it_wrong():
    loaded = load_source(
        build_exercise_source("ask: {prompt: a, answer: 4, mistakes: {answer: 2*2, feedback: b}}")
    )
    assert [problem.is_error for problem in loaded.problems] == [False]
    assert loaded.exercises[0].variants[0].questions[0].mistakes == ()


@pytest.mark.parametrize(
    "values", [BINARY_MATRIX, "m: {rows: [[45, 5], [10, 40]], labels: [n, p], positive: p}"]
)
def test_a_grid_to_fill_in(values):
    question = load_question("answer: m", values)
    assert {cell for row in question.blank.cells for cell in row} == {""}
    feedback = {mistake.counts: mistake.feedback for mistake in question.mistakes}
    assert "Rows and columns are swapped" in feedback[tuple(zip(*question.counts, strict=True))]
    all_negatives = ((40, 10), (5, 50)) if values == BINARY_MATRIX else ((50, 5), (10, 40))
    assert "all the actual negatives" in feedback[all_negatives]


@pytest.mark.parametrize(
    ("ask", "right"),
    [
        ("choices: [FN, FP], answer: fp", [False, True]),
        ("choices: [5, 10], answer: m.fn", [False, True]),
        ("choices: ['Yes', 'No'], answer: m.fn > m.fp", [True, False]),
        ("choices: [a, b, c], answer: [a, c]", [True, False, True]),
        ("choices: [{text: a, correct: m.fn < m.fp}, {text: b, correct: true}]", [False, True]),
    ],
)
def test_choices(ask, right):
    question = load_question(ask)
    assert [option.correct for option in question.options] == right
    assert question.multiple == (sum(right) > 1)


def test_points_are_added_up_or_shared_out():
    asks = (
        "ask: [{prompt: a, answer: 1, points: 2}, {prompt: b, answer: 2}, {prompt: c, answer: 3}]"
    )
    assert load_valid_page(build_exercise_source(asks)).exercises[0].points == 4
    (shared,) = load_valid_page(build_exercise_source(f"points: 7\n{asks}")).exercises
    assert [item.points for item in shared.variants[0].questions] == [2, 3, 2]
    assert "cannot be shared" in get_only_error(build_exercise_source(f"points: 3\n{asks}")).message


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ("levle: 2", "Did you mean 'level'?"),
        ("level: 6", "less than or equal to 5"),
        ("solution: x", "[!solution]"),
        ("given: {m: {tp: 1, fn: 2, fp: 3, tn: 9,500}}", "a comma ends a value"),
        ("given: {m: [[1,000, 2], [3, 4]]}", "comma"),
        ("given: {m: {tp: 1, fn: 2, fp: 3}}", "lacks tn"),
        ("given: {m: {tp: -1, fn: 2, fp: 3, tn: 4}}", "whole number"),
        ("given: {m: {tp: 1.5, fn: 2, fp: 3, tn: 4}}", "whole number"),
        ("given: {m: {rows: [[1, 2], [3]]}}", "square"),
        ("given: {m: {rows: [[1, 2], [3, 4]], labels: [a, a]}}", "2 different names"),
        ("given: {p: '0,5'}", "decimal point"),
        ("given: {a: 1, b: a + 1}", "under 'let'"),
        ("given: {my-name: 1}", "cannot be a name"),
        ("ask: [{prompt: a}]", "needs one 'answer'"),
        ("ask: [{prompt: a, answer: \"'FN'\"}]", "'choices'"),
        ("ask: [{prompt: a, choices: [x, y], answer: z}]", "none of the choices"),
        ("ask: [{prompt: a, choices: [x, x], answer: x}]", "read the same"),
        (
            "ask: [{prompt: a, choices: [{text: x, correct: yes}, {text: y, correct: yes}]}]",
            "multiple",
        ),
        ("ask: [{prompt: {{ 1 }}, answer: 1}]", "Quote"),
        ("require: '20000 > 10,000'", "Leave commas out"),
        ("require: 1 > 2", "do not meet '1 > 2'"),
        ("builds_on: one", "no earlier exercise"),
    ],
)
def test_a_first_time_authors_mistakes_are_explained_at_their_line(settings, advice):
    problem = get_only_error(build_exercise_source(settings))
    assert advice in problem.message
    assert (problem.file, problem.line) == ("page.md", 4)
