"""Errors of a first-time author that would otherwise be published as they stand."""

from fractions import Fraction

import pytest

from tests.course.sources import (
    BINARY_MATRIX,
    build_exercise_source,
    get_only_error,
    grade_response,
    load_question,
    load_source,
    load_valid_page,
    load_variant,
)

PRODUCT = """
given: {a: 3, b: 4}
let: {twice: 2 * b}
vary: {a: [2, 30], b: [2, 30]}
ask: [{prompt: Find it, answer: a * twice}]
"""


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("Of {m.total} cases", "{{ m.total }}"),
        ("Of {{- m.total }} cases", "{{ m.total }}"),
        ("{%if m.tp%}Some{%endif%}", "needs a space"),
        ("It costs {{ m.tp * 1,000 }}", "Leave commas out"),
        ("{{ m.recall:.2f }}", "round(2)"),
        ("{{ grid(m, highlight=‘fn’) }}", "straight quotation"),
        ("> **Answer**\n> It is 40.", "students would see it"),
    ],
)
def test_a_typo_in_the_statement_is_an_error_at_its_line(body, advice):
    problem = get_only_error(build_exercise_source(f"given: {{{BINARY_MATRIX}}}", body))
    assert advice in problem.message
    assert problem.line == 7


def test_other_single_braces_and_a_pasted_space_are_accepted():
    body = r"{{" + "\xa0m.tp\xa0" + r"}} in {a.b} and $\text{m.p}_{m.q}$"
    markdown = load_variant(f"given: {{{BINARY_MATRIX}}}", body).statement.markdown
    assert markdown == r"40 in {a.b} and $\text{m.p}_{m.q}$"


def test_an_answer_cannot_rest_on_a_varying_value_that_is_never_shown():
    hint = "Multiply {{ a }} by eight.\n\n> [!solution]-\n> That is {{ b }} twice."
    assert "changes with 'b'" in get_only_error(build_exercise_source(PRODUCT, hint)).message
    shown = build_exercise_source(PRODUCT, "Multiply {{ a }} by {{ twice }}.")
    load_valid_page(
        shown + build_exercise_source("builds_on: one\nask: [{prompt: B, answer: b}]", "So?", "two")
    )


def test_a_rounded_answer_asks_for_the_places_it_was_rounded_to():
    question = load_question("answer: m.precision | round(2)")
    assert (question.places, question.display) == (2, "0.89")
    assert grade_response(question, Fraction(8, 9)) is True


def test_an_answer_shown_as_a_percentage_is_refused():
    settings = (
        f"given: {{{BINARY_MATRIX}}}\nask: [{{prompt: In per cent, answer: m.recall | percent}}]"
    )
    assert "multiply the answer by 100" in get_only_error(build_exercise_source(settings)).message


def test_feedback_gives_a_rate_its_article():
    feedback = grade_response(load_question("answer: m.specificity"), Fraction(1, 10))
    assert feedback.startswith("That is the false positive rate, the complement: specificity")


def build_varying_source(ask, more=""):
    settings = (
        f"given: {{a: 3, b: 4, c: 7}}\nvary: {{a: [1, 9], b: [1, 9]}}\nask: {{{ask}}}\n{more}"
    )
    return build_exercise_source(settings, "Take {{ a }} and {{ b }}.")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("prompt: Sum, answer: 3 + 4", "prompt: Sum, answer: (3 + 4)"),
        ("prompt: Sum, answer: (3) + (4)", "prompt: Sum, answer: a + b"),
        ("prompt: Sum, answer: c", "prompt: Sum, answer: (c)"),
        ("prompt: Sum, accept: 7", "prompt: Sum, accept: '{{ a + b }}'"),
        ("prompt: Sum, choices: [7, 8], answer: 7", "prompt: Sum, choices: [7, 8], answer: (7)"),
        (
            "prompt: Is a < b, choices: [Yes, No], answer: Yes",
            "prompt: Is a < b, choices: [Yes, No], answer: a < b",
        ),
        (
            "prompt: The larger, choices: [First, {text: Second, correct: true}]",
            "prompt: The larger, choices: [First, {text: Second, correct: (true)}]",
        ),
    ],
)
def test_an_answer_that_would_not_follow_the_numbers_is_an_error(typed, meant):
    assert "the numbers vary" in get_only_error(build_varying_source(typed)).message
    load_valid_page(build_varying_source(meant))


@pytest.mark.parametrize(
    ("prompt", "is_of_principle"),
    [
        ("Which statement best describes a false positive?", True),
        ("Which metric matters most when a miss is dangerous?", True),
        ("Which metric is best when classes are rare?", True),
        ("If the threshold is made lower, what happens to recall?", True),
        ("In general, which is larger?", True),
        ("Which statement best describes this model?", False),
        ("Which error matters most here?", False),
        ("If a is made 5 larger, what happens to the sign?", False),
        ("In general, is {{ a }} larger?", False),
    ],
)
def test_a_fixed_choice_may_answer_a_question_of_principle(prompt, is_of_principle):
    source = build_varying_source(f"prompt: '{prompt}', choices: [This, That], answer: This")
    assert bool(load_source(source).problems) != is_of_principle


def test_the_fix_for_a_typed_word_works_with_an_apostrophe():
    message = get_only_error(build_varying_source("prompt: The best, accept: Bayes' rule")).message
    fix = message.rpartition("write ")[2].removesuffix(".")
    (exercise,) = load_valid_page(
        build_varying_source(f"prompt: The best, accept: {fix}")
    ).exercises
    assert exercise.variants[0].questions[0].accepted == ("Bayes' rule",)


def test_a_fixed_choice_is_fine_on_a_principle_or_under_a_condition():
    load_valid_page(
        build_varying_source(
            "prompt: Which sign is used above, choices: [Plus, None], answer: None"
        )
    )
    load_valid_page(build_varying_source("prompt: 'Product {% set y = a * b %}', answer: y"))
    load_valid_page(
        build_varying_source("prompt: Does order matter, choices: [Yes, No], answer: No")
    )
    load_valid_page(
        build_varying_source("prompt: Is a < b, choices: [Yes, No], answer: Yes", "require: a < b")
    )


def test_false_is_false_however_it_is_given_and_text_is_no_condition():
    settings = """
    given: {up: False, k: 2}
    vary: {up: {one_of: [true, false]}, k: [2, 9]}
    ask: {prompt: A, answer: k if up else -k}
    """
    (exercise,) = load_valid_page(build_exercise_source(settings, "{{ up }} {{ k }}")).exercises
    seen = {
        (item.statement.markdown[:2], item.questions[0].value > 0) for item in exercise.variants
    }
    assert seen == {("ye", True), ("no", False)}
    text = build_exercise_source("given: {up: no}", "{% if up %}Up{% endif %}")
    assert "not a condition" in get_only_error(text).message


@pytest.mark.parametrize("labels", ["[0, 1]", "[No, Yes]", "[Negative, Positive]"])
def test_labels_in_scikit_learns_order_do_not_swap_the_classes(labels):
    source = build_exercise_source(
        f"given: {{m: {{tp: 4, fn: 1, fp: 2, tn: 9, labels: {labels}}}}}"
    )
    assert "positive class goes first" in get_only_error(source).message


def test_a_range_of_counts_is_bounded():
    settings = "given: {m: [[1, 2], [3, 4]]}\nvary: {m: {support: [20, 1e99]}}"
    assert "must lie between" in get_only_error(build_exercise_source(settings)).message
