"""Precision, undefined answers, and what can vary."""

import json
from fractions import Fraction

import pytest
from scipy.stats import entropy

from fourfold.course.load import draw_forms, load_generators
from fourfold.diagnostics import DiagnosticCollector
from tests.course.sources import (
    ANIMAL_MATRIX,
    BINARY_MATRIX,
    build_exercise_source,
    get_error_message,
    get_only_error,
    load_question,
    load_valid_page,
    load_variant,
    render_expression,
)

NO_POSITIVE_PREDICTIONS = "given: {m: {tp: 0, fn: 5, fp: 0, tn: 95}}"
SCORES = "s: {positives: [0.9, 0.6, 0.4], negatives: [0.7, 0.2, 0.1]}"


def load_practice_variants(settings, body=""):
    return load_valid_page(build_exercise_source(settings, body)).exercises[0].variants


@pytest.mark.parametrize("exam_only", ["true", "false"])
def test_a_question_has_one_precision_on_every_variant_and_seed(exam_only):
    settings = "given: {n: 6}\nvary: {n: [3, 14]}\nask: {prompt: p, answer: 0.5 ** n}"
    page = load_valid_page(build_exercise_source(f"{settings}\nexam_only: {exam_only}"))
    variants = list(page.exercises[0].variants)
    for seed, form_count in (("a", 1), ("b", 6)):
        variants += draw_forms(page, ["one"], seed, form_count).variants["one"]
    # 0.5 ** 14 is 0.000061.
    assert {variant.questions[0].places for variant in variants} == {6}
    assert {len(variant.questions[0].display.rpartition(".")[2]) for variant in variants} == {6}


def test_a_whole_answer_does_not_reveal_itself_by_its_precision():
    settings = "given: {n: 4}\nvary: {n: [-9, 9]}\nask: {prompt: p, answer: 'max(0, n / 7)'}"
    questions = [variant.questions[0] for variant in load_practice_variants(settings)]
    assert {question.places for question in questions} == {3}
    assert "0.000" in [question.display for question in questions]


@pytest.mark.parametrize(
    ("ask", "key"),
    [("answer: 1 / 2", "0.500"), ("answer: 12, places: 2", "12.00"), ("answer: 1200", "1,200")],
)
def test_a_key_shows_the_places_that_are_asked_for(ask, key):
    assert load_question(ask).display == key


@pytest.mark.parametrize(
    "ask",
    [
        "answer: m.precision",
        "answer: 0 * log2(m.tp)",
        "accept: '{{ m.precision }}'",
        "choices: ['{{ m.precision }}', {text: b, correct: true}]",
    ],
)
def test_an_undefined_answer_must_be_declared(ask):
    settings = f"{NO_POSITIVE_PREDICTIONS}\nask: {{prompt: a, {ask}}}"
    error = get_only_error(build_exercise_source(settings))
    assert ("allow_undefined: true" in error.message, error.line) == (True, 5)
    load_variant(f"{settings[:-1]}, allow_undefined: true}}")
    load_variant(f"{settings}\nallow_undefined: true")


def test_a_literal_undefined_declares_itself():
    assert load_question("answer: undefined").value is None


@pytest.mark.parametrize(
    "body",
    [
        "{{ m.precision | percent }}",
        "${{ m.precision }}$",
        "{{ [1, 1 / 0] | listed }}",
        "{{ compare(m) }}",
        "{{ worked(m.precision) }}",
        "{{ grid(m, normalise='columns') }}",
    ],
)
def test_a_statement_that_prints_undefined_must_be_declared(body):
    error = get_only_error(build_exercise_source(NO_POSITIVE_PREDICTIONS, body))
    assert "prints 'undefined'" in error.message
    load_variant(f"{NO_POSITIVE_PREDICTIONS}\nallow_undefined: true", body)
    load_variant(NO_POSITIVE_PREDICTIONS, f"Why?\n\n> [!solution]-\n> {body}")


def test_no_draw_prints_undefined():
    variants = load_practice_variants("given: {n: 2}\nvary: {n: [0, 5]}", "{{ 60 / n }}")
    assert sorted(int(variant.statement.markdown) for variant in variants) == [12, 15, 20, 30, 60]


@pytest.mark.parametrize("weights", [[4, 0], [3, 3], [9, 5], [0.2, 0, 0.3, 0.5]])
def test_entropy_agrees_with_scipy(weights):
    value = load_question(f"answer: 'entropy({weights})'").value
    assert value == pytest.approx(entropy(weights, base=2), abs=1e-14)


def test_entropy_outside_its_domain():
    assert render_expression("entropy([0, 0])") == "undefined"
    assert "from 0 up" in get_error_message("entropy([-1, 2])")


@pytest.mark.parametrize(
    ("given", "keys", "aliases"),
    [
        (
            BINARY_MATRIX,
            "m: {positives: [40, 90], recall: [0.6, 0.9], precision: [0.6, 0.9]}",
            "m: {actual_positives: [40, 90], Sensitivity: [0.6, 0.9], PPV: [0.6, 0.9]}",
        ),
        (ANIMAL_MATRIX, "m: {macro_recall: [0.6, 0.9]}", "m: {macro_tpr: [0.6, 0.9]}"),
        (ANIMAL_MATRIX, "m: {recall: [0.6, 0.9]}", "m: {hit rate: [0.6, 0.9]}"),
        (SCORES, "s: {auc: [0.6, 0.9]}", "s: {roc_auc: [0.6, 0.9]}"),
    ],
)
def test_an_alias_draws_the_same_values_as_its_metric(given, keys, aliases):
    expected, actual = (
        [variant.drawn_values for variant in load_practice_variants(settings)]
        for settings in (f"given: {{{given}}}\nvary: {{{ranges}}}" for ranges in (keys, aliases))
    )
    assert len(expected) == 6
    assert actual == expected


def test_aliases_work_in_averages_and_on_scores():
    assert render_expression("m.macro_sensitivity", ANIMAL_MATRIX) == "0.733"
    assert render_expression("s.ROC_AUC", SCORES) == "0.778"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (f"given: {{{BINARY_MATRIX}}}\nvary: {{m: {{recall: 0.5, tpr: 0.6}}}}", "the same metric"),
        ("given: {n: 1}\nvary: {n: {one_of: [[1], [2]]}}", "single items"),
        ("given: {y: [1]}\nvary: {y: {one_of: [[1], 2]}}", "all lists"),
        ("given: {y: [a, b]}\nvary: {y: [1, 9]}", "{one_of: [[a, b], [c, d]]}"),
    ],
)
def test_an_invalid_variation_is_explained(settings, message):
    assert message in get_only_error(build_exercise_source(settings)).message


def test_a_list_varies_as_a_whole_or_item_by_item():
    settings = "given: {y: [3, 4, 2]}\nask: {prompt: a, answer: mean(y)}\nvary:\n  y: "
    whole = load_practice_variants(settings + "{one_of: [[5, 1], [2, 2, 9]]}", "{{ y }}")
    assert {variant.statement.markdown: variant.questions[0].value for variant in whole} == {
        "3, 4, 2": 3,
        "5, 1": 3,
        "2, 2, 9": Fraction(13, 3),
    }
    by_item = load_practice_variants(settings + "[1, 9]", "{{ y }}")
    lists = {tuple(map(int, variant.statement.markdown.split(", "))) for variant in by_item}
    assert len(lists) == 6
    assert all(len(items) == 3 and set(items) <= set(range(1, 10)) for items in lists)


def test_stored_values_restore_the_same_variant():
    settings = f"""
    given: {{{BINARY_MATRIX}, {SCORES}, p: 0.25, y: [1, 2], name: Ann}}
    vary:
      m: {{recall: [0.5, 0.9]}}
      s: {{auc: [0.5, 1]}}
      p: [0.1, 0.9]
      y: [1, 9]
      name: {{one_of: [Ann, Bo]}}
    ask: {{prompt: a, answer: m.recall * p}}
    """
    body = "{{ grid(m) }} {{ ranking(s) }} {{ [p, y, name] }}"
    page = load_valid_page(build_exercise_source(settings, body))
    (generator,) = load_generators(page)
    diagnostics = DiagnosticCollector("page.md")
    for variant in draw_forms(page, ["one"], "seed", 3).variants["one"]:
        stored = {"one": json.loads(json.dumps(variant.drawn_values))}
        assert generator.restore(stored, diagnostics)["one"].variant == variant
    assert generator.restore({"one": {"m": {"rows": [[1]]}}}, diagnostics) is None
    assert "does not fit" in diagnostics.diagnostics[0].message


@pytest.mark.parametrize(
    ("prompt", "body"),
    [
        ("Precision", "Give each metric, or write *undefined* if it has no value."),
        ("Precision, or _Undefined_", "Nothing is flagged."),
        ("Precision", "Nothing is flagged.\n\n> [!solution]-\n> Precision is not\n> defined."),
    ],
)
def test_an_exercise_that_mentions_undefined_needs_no_setting(prompt, body):
    settings = f"{NO_POSITIVE_PREDICTIONS}\nask: {{prompt: '{prompt}', answer: m.precision}}"
    assert load_variant(settings, body).questions[0].value is None
