"""A student who works from the printed text alone is marked right."""

import re
from fractions import Fraction
from random import Random

import pytest
from babel.numbers import parse_decimal

from fourfold.course.load import draw_forms
from tests.course.sources import (
    build_exercise_source,
    get_only_error,
    grade_response,
    load_valid_page,
    load_variant,
)

SCREENING = "given: {m: {tp: 19, fn: 2, fp: 61, tn: 1418}}"
RATES = "{{ m.prevalence | percent }} {{ m.recall | percent }} {{ m.specificity | percent }}"
# Textbook formulas of prevalence, sensitivity and specificity.
FORMULAS = {
    "m.ppv": lambda p, se, sp: p * se / (p * se + (1 - p) * (1 - sp)),
    "m.npv": lambda p, se, sp: (1 - p) * sp / ((1 - p) * sp + p * (1 - se)),
    "m.accuracy": lambda p, se, sp: p * se + (1 - p) * sp,
    "m.lr_plus": lambda p, se, sp: se / (1 - sp),
    "1000 * m.fn / m.total": lambda p, se, sp: 1000 * p * (1 - se),
}
# Ways to print a rate, and to recover the rate from the printed number.
PRINT_STYLES = [
    ("{{ %s | percent }}", lambda number: number / 100),
    ("{{ %s }}", lambda number: number),
    ("{{ %s | round(4) }}", lambda number: number),
    ("{{ 100 * %s | round(1) }}", lambda number: number / 100),
    ("{{ 1 - %s | percent(1) }}", lambda number: 1 - number / 100),
]


def read_numbers(text, language="en"):
    """Return the numbers in `text`, parsed by Babel."""
    tokens = re.findall(r"\d(?:[\d.,\u202f]*\d)?", text)
    return [Fraction(parse_decimal(token, language, strict=True)) for token in tokens]


def round_response(value, places):
    return Fraction(int(value * 10**places + Fraction(1, 2)), 10**places)


def list_all_variants(page, exercise_id="one", form_count=4):
    graded = draw_forms(page, [exercise_id], "seed", form_count)
    assert graded.problems == ()
    return [*page.exercises[-1].variants, *graded.variants[exercise_id]]


@pytest.mark.parametrize("seed", range(12))
def test_generated_exercises_are_solved_from_their_printed_text(seed):
    random = Random(seed)
    language = random.choice(["en", "de", "fr"])
    answers = random.sample(sorted(FORMULAS), 2)
    styles = random.choices(PRINT_STYLES, k=3)
    names = random.choice([("p", "se", "sp"), ("m.prevalence", "m.sensitivity", "m.specificity")])
    cells = [random.randint(*bounds) for bounds in ((40, 60), (7, 13), (60, 90), (900, 1400))]
    settings = f"""
    given: {{m: {{tp: {cells[0]}, fn: {cells[1]}, fp: {cells[2]}, tn: {cells[3]}}}}}
    let: {{p: m.prevalence, se: m.recall, sp: m.specificity}}
    vary:
      m: {{total: [900, 3000], prevalence: [0.01, 0.2], recall: [0.7, 0.95], tnr: [0.85, 0.97]}}
    ask: [{{prompt: First, answer: {answers[0]}}}, {{prompt: Second, answer: {answers[1]}}}]
    """
    body = " and ".join(tag % name for (tag, _), name in zip(styles, names, strict=True))
    variants = list_all_variants(load_valid_page(build_exercise_source(settings, body), language))
    assert len({variant.statement.markdown for variant in variants}) == 10
    for variant in variants:
        numbers = read_numbers(variant.statement.markdown, language)
        rates = [recover(number) for (_, recover), number in zip(styles, numbers, strict=True)]
        for answer, question in zip(answers, variant.questions, strict=True):
            response = round_response(FORMULAS[answer](*rates), question.places)
            assert grade_response(question, response) is True
            assert response in read_numbers(question.display, language)
            # The range is no wider than that takes.
            assert question.tolerance <= abs(response - question.value) + Fraction(1, 1000)


def test_the_key_gives_both_answers():
    (question,) = load_variant(f"{SCREENING}\nask: {{prompt: a, answer: m.ppv}}", RATES).questions
    assert question.display == "19/80 ≈ 0.238 (0.239 from the rounded values)"
    accepted = [n for n in range(230, 245) if grade_response(question, Fraction(n, 1000)) is True]
    assert accepted == [236, 237, 238, 239]


@pytest.mark.parametrize(
    ("values", "body", "answer", "response"),
    [
        ("given: {p: 1/3}", "{{ p }}", "900 * p", "299.7"),
        ("given: {a: 2, b: 7}\nlet: {p: a / b}", "{{ a }}/{{ b }} = {{ p }}", "50 * p", "14.3"),
        ("given: {p: 1/3}", "{{ p | round(2) }}", "floor(1000 * p)", "330"),
        ("given: {p: 1/7}", "{{ p }}", "98765432 * p", "14123456.776"),
        ("given: {r: 1/30}", "{{ r | percent }}", "(1 + r) ** 30", "2.649"),
        ("given: {y: [1/3, 2/3, 1/7]}", "{{ y | listed }}", "1000 * sum(y)", "1143"),
        (
            "given: {s: {positives: [9, 6, 4], negatives: [7, 2, 1]}}",
            "{{ s.auc | round(2) }}",
            "2 * s.auc - 1",
            "0.56",
        ),
        (
            "given: {m: [[1, 1, 1], [1, 4, 1], [2, 2, 3]]}",
            "{% for c in m.classes %}{{ c.recall | round(1) }} {% endfor %}",
            "m.macro_recall",
            "0.467",
        ),
        (SCREENING, "{{ compare(m, metrics=['recall', 'fpr']) }}", "m.lr_plus", "22.073"),
        (SCREENING, "{{ grid(m, normalise='rows') }}", "m.lr_plus", "22.073"),
        (SCREENING, RATES + " {{ m.accuracy | percent }}", "m.ppv", "0.239"),
        (SCREENING, RATES + " of {{ m.total | counted('case') }}", "m.ppv", "0.239"),
        (
            SCREENING,
            "{{ grid(m) }} {{ m.precision | round(2) }} {{ m.recall | round(2) }}",
            "m.f1",
            "0.379",
        ),
    ],
)
def test_other_ways_to_print_a_rounded_value_are_followed(values, body, answer, response):
    (question,) = load_variant(f"{values}\nask: {{prompt: a, answer: {answer}}}", body).questions
    assert abs(Fraction(response) - question.value) > Fraction(1, 2000)
    assert grade_response(question, Fraction(response)) is True


def test_values_printed_by_the_parent_exercise_are_followed():
    child = build_exercise_source("builds_on: one\nask: {prompt: a, answer: m.ppv}", "So?", "two")
    page = load_valid_page(build_exercise_source(SCREENING, RATES) + child)
    assert grade_response(page.exercises[1].variants[0].questions[0], Fraction("0.239")) is True


@pytest.mark.parametrize("answer", ["m.specificity", "m.ppv", "m.fn", "m.total"])
def test_a_rate_beside_exact_counts_widens_nothing_else(answer):
    settings = f"{SCREENING}\nask: {{prompt: a, answer: {answer}}}"
    questions = load_variant(settings, "{{ grid(m) }} {{ m.recall | percent(0) }}").questions
    assert questions == load_variant(settings, "{{ grid(m) }}").questions


@pytest.mark.parametrize(
    ("ask", "body", "message"),
    [
        ("answer: m.ppv", RATES.replace("percent", "percent(0)"), "give 0.185, but the key"),
        ("answer: m.ppv", RATES.replace("percent", "round(1)"), "cannot be computed"),
        ("answer: m", RATES.replace("percent", "percent(0)") + " {{ m.total }}", "another answer"),
        ("choices: [Yes, No], answer: m.recall > 0.9", "{{ m.recall | round(2) }}", "another"),
    ],
)
def test_rounding_that_changes_the_answer_too_much_is_refused(ask, body, message):
    source = build_exercise_source(f"{SCREENING}\nask: {{prompt: a, {ask}}}", body)
    error = get_only_error(source)
    assert message in error.message
    assert "Print more digits" in error.message
    assert error.line == 5


def test_a_division_by_the_difference_of_equal_printed_values_is_refused():
    settings = "given: {a: 1/3, b: 0.3}\nask: {prompt: a, answer: 1 / (a - b)}"
    source = build_exercise_source(settings, "{{ a | round(1) }} {{ b }}")
    assert "cannot be computed" in get_only_error(source).message


def test_counts_that_are_typed_in_the_statement_are_known_exactly():
    settings = f"{SCREENING}\nask: [{{prompt: a, answer: m}}, {{prompt: b, answer: m.ppv}}]"
    body = "Of 1,500, 21 are ill. It finds 19 and 61 others: {{ m.specificity | percent(0) }}."
    assert load_variant(settings, body).questions[1].tolerance == Fraction(1, 2000)


def test_an_authors_tolerance_can_cover_coarse_rounding():
    settings = f"{SCREENING}\nask: {{prompt: a, answer: m.ppv, tolerance: 0.06}}"
    (question,) = load_variant(settings, RATES.replace("percent", "percent(0)")).questions
    assert question.tolerance == Fraction("0.06")


def test_a_grid_is_drawn_so_that_the_printed_rates_determine_it():
    settings = """
    given: {m: {tp: 90, fn: 10, fp: 195, tn: 3705}}
    vary: {m: {total: [3000, 6000], prevalence: [0.02, 0.1], recall: [0.7, 0.9], tnr: [0.9, 0.97]}}
    ask: {prompt: a, answer: m}
    """
    page = load_valid_page(build_exercise_source(settings, "{{ m.total }} " + RATES))
    for variant in list_all_variants(page, form_count=2):
        total, *percentages = read_numbers(variant.statement.markdown)
        p, se, sp = (percentage / 100 for percentage in percentages)
        shares = ((p * se, p * (1 - se)), ((1 - p) * (1 - sp), (1 - p) * sp))
        expected = tuple(tuple(round_response(total * share, 0) for share in row) for row in shares)
        assert variant.questions[0].counts == expected


def test_the_rules_for_keys_leave_the_draws_of_version_1_unchanged():
    settings = """
    given: {m: {tp: 19, fn: 2, fp: 61, tn: 1418}, n: 6}
    vary:
      m: {total: [1000, 3000], prevalence: [0.01, 0.02], recall: [0.8, 0.95], fpr: [0.01, 0.05]}
      n: [3, 14]
    ask: [{prompt: a, answer: m.ppv}, {prompt: b, answer: 0.5 ** n}]
    """
    page = load_valid_page(build_exercise_source(settings, RATES + " {{ n }}"))
    variants = draw_forms(page, ["one"], "seed", 4).variants["one"]
    assert [variant.statement.markdown for variant in variants] == [
        "1.4% 94.3% 95.5% 10",
        "1.8% 86.7% 95.1% 13",
        "1.3% 92.3% 98.5% 9",
        "2% 90% 97.3% 5",
    ]
