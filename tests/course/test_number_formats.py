"""Numbers are written and read in the project's language."""

from decimal import Decimal
from fractions import Fraction
from random import Random

import pytest
from babel import numbers

from fourfold.course.expressions.literals import list_readings
from fourfold.formatting import ENGLISH, format_decimal, get_number_format
from tests.course.sources import build_exercise_source, get_only_error, load_source, load_valid_page

GIVEN = "given: {n: 1250, p: 0.125, m: {tp: 4000, fn: 1000, fp: 500, tn: 4500}}"


def load_german_variant(settings, body=""):
    return load_valid_page(build_exercise_source(settings, body), "de").exercises[0].variants[0]


@pytest.mark.parametrize("language", ["en-GB", "de", "fr", "hi", "pt-BR", "sv", "tr"])
def test_numbers_are_written_as_babel_writes_them_and_read_back(language):
    random, number_format = Random(language), get_number_format(language)
    for _ in range(50):
        value = Decimal(random.randrange(10 ** random.randint(1, 12)) * 10 + 7) / 100
        text = number_format.localize(format_decimal(Fraction(value), 2))
        assert text == numbers.format_decimal(value, locale=language.replace("-", "_"))
        assert list_readings(text, number_format) == [Fraction(value)]


def test_an_unknown_language_tag_falls_back_to_its_parent():
    assert get_number_format("de-ZZ-private") == get_number_format("de")
    assert get_number_format("qaa") == ENGLISH


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("{{ n }} {{ p }} {{ p | percent }} {{ n | plain }}", "1.250 0,125 12,5\xa0% 1250"),
        ("${{ n + p }} {{ p | percent }}$", r"${1.250{,}125} {12{,}5\,\%}$"),
        ("{{ [p, p, n] }}", "0,125; 0,125; 1.250"),
        ("{{ [p, p, n] | listed }}", "0,125; 0,125 und 1.250"),
        ("{{ n | counted('Fall', 'Fälle') }} {{ 'v1.5' }}", "1.250 Fälle v1.5"),
        ("{{ worked(m.recall) }}", r"\frac{4.000}{5.000} = 0{,}800"),
        ("{{ worked(cost(m, 1.5, 2)) }}", r"1{,}5 \times 1.000"),
        ("{{ compare(m) }}", "| Recall | 0,800 |"),
    ],
)
def test_a_german_statement(body, expected):
    assert expected in load_german_variant(GIVEN, body).statement.markdown


def test_german_keys_and_grids():
    asks = "ask: [{prompt: a, answer: m.precision}, {prompt: b, answer: m}]"
    number, grid = load_german_variant(f"{GIVEN}\n{asks}").questions
    assert number.display == "4.000/4.500 ≈ 0,889"
    assert grid.solved.cells == (("4.000", "1.000"), ("500", "4.500"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [("0,85", "0.85"), ("0.125", "0.125"), ("1.250,5", "1250.5"), ("12,5 %", "0.125")],
)
def test_an_unambiguous_value_is_read(text, expected):
    variant = load_german_variant(f"given:\n  x: {text}\nask: {{prompt: a, answer: x}}")
    assert variant.questions[0].value == Fraction(expected)


@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ("given:\n  x: 1,250", "Write 1.25 or 1250."),
        ("given:\n  x: 10.000", "Write 10000 or 10."),
        ("let:\n  x: 2 * 1.645", "Write 1645 or 1.6450."),
        ("let:\n  x: max(1,5)", "a space after each comma"),
        ("given:\n  x: [1,5, 2,5]", "a space after each comma"),
        ("given: {x: 1}\nvary: {x: [1, 5.000]}", "Write 5000 or 5."),
    ],
)
def test_an_ambiguous_value_is_an_error_at_its_line(settings, fix):
    error = get_only_error(build_exercise_source(settings), "de")
    assert "is ambiguous" in error.message
    assert fix in error.message
    assert error.line == 5


def test_a_typed_german_number_that_should_vary_is_detected():
    settings = "given: {n: 1250, p: 2.5}\nvary: {n: [1000, 2000], p: [1, 9]}"
    source = build_exercise_source(settings, "1.250 zu 2,5")
    messages = [problem.message for problem in load_source(source, "de").problems]
    assert [message.split("'")[1] for message in messages] == ["1.250", "2,5"]


def test_a_german_project_is_published_with_german_figures(cli, tmp_path):
    settings = "given: {n: 1250, s: {positives: [0.9, 0.65], negatives: [0.7, 0.2]}}"
    body = "{{ n }} ml\n\n{{ roc(s, s.at(0.65)) }}\n\n{{ explorer(s, costs=[2.5, 1]) }}"
    (tmp_path / "fourfold.yaml").write_text("language: de\n")
    (tmp_path / "index.md").write_text(build_exercise_source(settings, body))
    assert cli("build", tmp_path, "--out", tmp_path / "build").status == 0
    html = (tmp_path / "build/site/index.html").read_text()
    for text in (
        "1.250 ml",
        "t = 0,65 liegt bei Falsch-Positiv-Rate 0,500",
        "Scores ab 0,65",
        "kostet 2,5,",
    ):
        assert text in html
