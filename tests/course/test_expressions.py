from fractions import Fraction

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

from tests.course.sources import (
    ANIMAL_MATRIX,
    get_error_message,
    get_only_error,
    load_question,
    load_source,
    render_expression,
    render_prose,
)


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("m.precision", "0.889"),
        ("m.sensitivity", "0.800"),
        ("m.TP + m.predicted_positives", "85"),
        ("m.total * 120", "12,000"),
        ("2024 | plain", "2024"),
        ("0.1 + 0.2 == 0.3", "yes"),
        ("1 / 16 | round(3)", "0.063"),
        ("0.1235 | round(3)", "0.124"),
        ("2.5 | round", "3"),
        ("1 / 3000", "0.00033"),
        ("-2 ** 2", "−4"),
        ("m.tp / m.total | percent", "40%"),
        ("m.precision | percent", "88.9%"),
        ("m.precision | fraction", "8/9"),
        ("m.precision.denominator", "45"),
        ("m.precision | equals", "≈ 0.889"),
        ("1 / 0", "undefined"),
        ("sqrt(-1) + 1", "undefined"),
        ("sqrt(0.25) + comb(5, 2)", "10.5"),
        ("mean(x ** 2 for x in range(4) if x)", "4.667"),
        ("[1, 2, 3] | listed", "1, 2 and 3"),
        ("1 | counted('miss', 'misses')", "1 miss"),
        ("(m + m).tn", "90"),
        ("cost(m, 5, 0.5)", "52.5"),
    ],
)
def test_values_are_exact_and_rounded_half_up_only_to_be_shown(expression, text):
    assert render_expression(expression) == text


def test_a_rate_is_never_shown_as_a_0_or_1_that_it_is_not():
    assert (
        render_expression("[m.recall, m.fpr]", "m: {tp: 9999, fn: 1, fp: 1, tn: 9999}")
        == "0.9999, 0.00010"
    )


@pytest.mark.parametrize(
    ("written", "text"),
    [("10,000", "20,000"), ("85%", "1.7"), ("1/3", "0.667"), ("1e-3", "0.002"), (".5", "1")],
)
def test_numbers_are_read_as_people_type_them(written, text):
    assert render_expression("2 * x", f"x: {written}") == text


def expand_to_labels(rows):
    pairs = [(a, p) for a, row in enumerate(rows) for p, n in enumerate(row) for _ in range(n)]
    return zip(*pairs, strict=True)


def build_matrix_strategy(size):
    row = st.lists(st.integers(1, 9), min_size=size, max_size=size)
    return st.lists(row, min_size=size, max_size=size)


@given(st.integers(2, 4).flatmap(build_matrix_strategy))
def test_matrix_metrics_agree_with_scikit_learn(rows):
    truth, predicted = expand_to_labels(rows)
    expected = {
        "m.accuracy": metrics.accuracy_score(truth, predicted),
        "m.mcc": metrics.matthews_corrcoef(truth, predicted),
        "m.kappa": metrics.cohen_kappa_score(truth, predicted),
        "m.macro_f1": metrics.f1_score(truth, predicted, average="macro"),
        "m.weighted_precision": metrics.precision_score(truth, predicted, average="weighted"),
        "m.classes[1].precision": metrics.precision_score(truth, predicted, average=None)[1],
    }
    for expression, value in expected.items():
        question = load_question(f"answer: '{expression}'", f"m: {rows}")
        assert float(question.value) == pytest.approx(value)


SCORES = st.lists(st.integers(0, 10).map(lambda tenths: tenths / 10), min_size=1, max_size=8)


@given(SCORES, SCORES)
def test_scores_agree_with_scikit_learn_and_with_counting(positives, negatives):
    values = f"s: {{positives: {positives}, negatives: {negatives}}}"
    truth = [1] * len(positives) + [0] * len(negatives)
    auc = metrics.roc_auc_score(truth, positives + negatives)
    assert float(load_question("answer: s.auc", values).value) == pytest.approx(auc)
    assert render_expression("s.wins", values) == str(
        sum(p > n for p in positives for n in negatives)
    )
    assert render_expression("s.at(0.7).fp", values) == str(
        sum(score >= 0.7 for score in negatives)
    )


@given(st.integers(0, 60), st.integers(0, 60))
def test_intervals_agree_with_statsmodels(tp, fn):
    assume(tp + fn)
    question = load_question("answer: m.recall.low", f"m: {{tp: {tp}, fn: {fn}, fp: 1, tn: 1}}")
    low = proportion_confint(tp, tp + fn, method="wilson")[0]
    assert float(question.value) == pytest.approx(low, abs=1e-9)


def test_a_review_gives_its_matrix_with_its_positive_class():
    values = "m: {review: readmission, labels: [Back, Away]}"
    assert (
        render_expression("[m.tp, m.fn, m.fp, m.tn, m.positive]", values) == "15, 5, 10, 90, Back"
    )
    missing = load_source("```given\nm: {review: absent}\n```")
    assert "no review named 'absent'" in missing.problems[0].message


def test_a_two_by_two_list_does_not_guess_its_positive_class():
    assert "positive:" in get_error_message("m.recall", "m: [[45, 5], [10, 40]]")
    assert load_question(
        "answer: m.recall", "m: {rows: [[45, 5], [10, 40]], positive: 1}"
    ).value == Fraction(4, 5)


@pytest.mark.parametrize(
    ("expression", "advice"),
    [
        ("m.precison", "Did you mean 'precision'?"),
        ("recall", "Did you mean 'm.recall'?"),
        ("recall(m)", "m.recall"),
        ("gird(m)", "Did you mean 'grid'?"),
        ("grid(m, hilight='tp')", "Did you mean 'highlight'?"),
        ("grid(m, normalise='row')", "'rows'"),
        ("m", "grid(m)"),
        ("m.cost", "cost(m, "),
        ("2 ^ 3", "**"),
        ("m.tp = 3", "=="),
        ("worked(0.5)", "m.recall"),
        ("1 / 0 > 0", "undefined"),
    ],
)
def test_an_error_is_answered_with_what_to_write(expression, advice):
    assert advice in get_error_message(expression)


def test_a_larger_matrix_says_how_to_get_a_class():
    assert "m['cat'].recall" in get_error_message("m.recall", ANIMAL_MATRIX)
    assert "cat, dog and bird" in get_error_message("m['cow']", ANIMAL_MATRIX)
    assert (
        render_expression("[m['cat', 'dog'], m.most_confused.predicted]", ANIMAL_MATRIX)
        == "15, dog"
    )


@pytest.mark.parametrize(
    "expression",
    [
        "m.__class__",
        "m.counts",
        "''.join",
        "'{0.counts}'.format(m)",
        "__import__('os')",
        "open('notes.txt')",
        "(lambda: 1)()",
        "f'{m}'",
        "grid(**m)",
        "(x := 1)",
    ],
)
def test_python_is_out_of_reach(expression):
    assert get_error_message(expression)


@pytest.mark.parametrize(
    ("expression", "limit"),
    [
        ("9 ** 9 ** 9", "270 digits"),
        ("exp(1000)", "270 digits"),
        ("range(10 ** 9)", "at most 1,000"),
        ("comb(10 ** 9, 10 ** 5)", "1,000"),
        ("'a' * 10 ** 9", "expected a number"),
        ("1 | round(10 ** 9)", "from 0 to 10"),
        ("[[[a for a in range(999)] for b in range(999)] for c in range(999)]", "too many steps"),
        ("1 + " * 400 + "1", "600 characters"),
        ("-" * 590 + "1 +", "cannot read"),
    ],
)
def test_huge_work_is_refused(expression, limit):
    assert limit in get_error_message(expression)


@pytest.mark.parametrize(
    "body",
    [
        "{% for a in range(999) %}{% for b in range(999) %}x{% endfor %}{% endfor %}",
        "{% set x = 'ab' %}{% for a in range(99) %}{% set x = x + x %}{% endfor %}",
        "{% set x = [1] %}{% for a in range(99) %}{% set x = [x, x] %}{% endfor %}",
        "{% for a in range(999) %}" + "word " * 2000 + "{% endfor %}",
    ],
)
def test_loops_are_bounded(body):
    assert load_source(f"```given\nn: 1\n```\n{body}").problems[0].is_error


def test_a_loop_variable_does_not_outlive_its_loop():
    assert render_prose("{% for m in [1, 2] %}{{ m }}{% endfor %} {{ m.tp }}").markdown == "12 40"
    assert (
        "unknown name 'x'"
        in get_only_error("```given\nn: 1\n```\n{{ [x for x in [1]] }}{{ x }}").message
    )
