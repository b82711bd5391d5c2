"""Statistics in expressions: functions, random lists, named axes and worked steps."""

import subprocess
import sys
from fractions import Fraction
from random import Random

import numpy as np
import pytest
from scipy import stats
from scipy.stats.contingency import odds_ratio
from sklearn.metrics import cohen_kappa_score

from fourfold.course.expressions.interpreter import evaluate_expression
from fourfold.course.expressions.scope import Scope
from fourfold.course.load import draw_forms
from fourfold.render.fragments import FragmentRenderer
from fourfold.render.paper.printed_text import extract_text
from tests.course.sources import (
    ANIMAL_MATRIX,
    BINARY_MATRIX,
    build_exercise_source,
    get_error_message,
    get_only_error,
    grade_response,
    load_question,
    load_valid_page,
    load_variant,
    render_embed,
    render_expression,
)

COHORT = (
    "m: {rows: [[30, 70], [10, 90]], axes: [Exposure, Outcome], labels: [Smoker, Other], "
    "column_labels: [Ill, Well]}"
)


def evaluate(expression):
    return evaluate_expression(expression, Scope({}))


def assert_close(expression, expected):
    assert float(evaluate(expression)) == pytest.approx(expected, rel=1e-9, abs=0), expression


@pytest.mark.parametrize(
    ("name", "distribution", "parameter_count"),
    [("normal", stats.norm, 2), ("t", stats.t, 1), ("chi2", stats.chi2, 1), ("f", stats.f, 2)],
)
def test_continuous_distributions_agree_with_scipy(name, distribution, parameter_count):
    random = Random(name)
    for _ in range(12):
        parameters = [random.choice([1, 2, 7.5, 30, 400]) for _ in range(parameter_count)]
        frozen, arguments = distribution(*parameters), ", ".join(map(str, parameters))
        for tail in (1e-6, 0.025, 0.3):
            assert_close(f"{name}_quantile({tail}, {arguments})", frozen.ppf(tail))
            assert_close(f"{name}_quantile(1 - {tail}, {arguments})", frozen.isf(tail))
        for x in map(float, (frozen.ppf(random.random()), frozen.isf(1e-14))):
            assert_close(f"{name}_cdf({x}, {arguments})", frozen.cdf(x))
            assert_close(f"1 - {name}_cdf({x}, {arguments})", frozen.sf(x))


def test_the_binomial_distribution_agrees_with_scipy():
    random = Random(1)
    for _ in range(80):
        n, p = random.choice([1, 5, 40, 3000]), random.choice([0, 0.03, 0.5, 0.77, 1])
        k, q = round(n * p) + random.randint(-3, 3), random.random()
        assert_close(f"binomial_cdf({k}, {n}, {p})", stats.binom.cdf(k, n, p))
        assert_close(f"binomial_pmf({k}, {n}, {p})", stats.binom.pmf(k, n, p))
        assert evaluate(f"binomial_quantile({q}, {n}, {p})") == stats.binom.ppf(q, n, p)


def test_summaries_agree_with_numpy():
    random = Random(2)
    for length in range(2, 12):
        values = [random.randint(-90, 90) / 10 for _ in range(length)]
        assert_close(f"median({values})", np.median(values))
        assert_close(f"variance({values})", stats.tvar(values))
        assert_close(f"sd({values})", stats.tstd(values))
        assert_close(f"sd({values}, population=true)", np.std(values))
        assert_close(f"product({values})", np.prod(values))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("binomial_cdf(1, 4, 0.5)", Fraction(5, 16)),  # a tie when rounded to three places
        ("binomial_quantile(5 / 16, 4, 0.5)", 1),
        ("binomial_pmf(1.5, 4, 0.5)", 0),
        ("normal_cdf(100, sd=15, mean=100)", Fraction(1, 2)),
        ("normal_cdf(-40) + chi2_cdf(-1, 2) + t_quantile(0.5, 3)", 0),
        ("[normal_quantile(1), f_quantile(1, 2, 3), t_cdf(1 / 0, 3)]", (None,) * 3),
        ("[variance([3]), median([]), sd([1, 1 / 0])]", (None,) * 3),
        ("[factorial(0), factorial(6), product([])]", (1, 720, 1)),
        ("sum([x * w for x, w in zip([1, 2], [10, 100])])", 210),
    ],
)
def test_exact_and_boundary_values(expression, expected):
    assert evaluate(expression) == expected


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("normal_quantile(97.5)", "p must be a probability"),
        ("t_cdf(1, 0)", "df must be above 0"),
        ("t_cdf(1)", "It takes: x, df."),
        ("binomial_cdf(1, 0.5, 1)", "n must be a whole number"),
        ("factorial(200)", "270 digits"),
        ("product([10 ** 200 for i in range(900)])", "270 digits"),
        ("zip([1], [1, 2])", "not 1 and 2"),
        ("[x for x, y in [[1, 2, 3]]]", "cannot take a list of 3"),
        ("medain([1])", "Did you mean 'median'?"),
        ("stdev([1])", "Did you mean 'sd'?"),
        ("pnorm(1)", "Did you mean 'normal_cdf'?"),
        ("m.sensitivty", "Did you mean 'sensitivity'?"),
    ],
)
def test_invalid_calls_say_what_is_wrong(expression, message):
    assert message in get_error_message(expression)


def test_a_suggestion_is_never_a_different_statistic():
    functions = "mode covariance normal_pdf z_cdf t_pdf se sinh asin log1p percentile power mad"
    metrics = "fdr f2 macro_f2 mucro_f1 risk_ratio weighted_kappa log_odds_ratio npa ppa"
    expressions = [f"{name}(1)" for name in functions.split()]
    expressions += [f"m.{name}" for name in metrics.split()]
    assert [item for item in expressions if "Did you mean" in get_error_message(item)] == []
    assert "Did you mean" not in get_error_message("medians", "mean: 3")


def test_scipy_is_imported_only_for_a_distribution():
    script = (
        "import sys; from fourfold.course.load import load_page\n"
        "load_page('a.md', '{{ sd([1, 2]) }}'); assert 'scipy' not in sys.modules\n"
        "load_page('a.md', '{{ normal_cdf(1) }}'); assert 'scipy.special' in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def build_list_source(ranges, given="[3, 4, 2]"):
    settings = (
        f"given: {{y: {given}}}\nvary: {{y: {ranges}}}\nask: {{prompt: a, answer: 2 * sum(y)}}"
    )
    return build_exercise_source(settings, "{% for x in y %}{{ x }} {% endfor %}")


def draw_lists(ranges, given="[3, 4, 2]"):
    graded = draw_forms(load_valid_page(build_list_source(ranges, given)), ["one"], "a", 30)
    variants = graded.variants["one"]
    lists = [list(map(Fraction, variant.statement.markdown.split())) for variant in variants]
    assert [variant.questions[0].value for variant in variants] == [2 * sum(y) for y in lists]
    return lists, graded.problems


def test_lists_are_drawn_with_a_random_length():
    lists, problems = draw_lists("{from: 1, to: 12, length: [4, 7], distinct: true, sorted: true}")
    assert (set(map(len, lists)), problems) == ({4, 5, 6, 7}, ())
    assert all(items == sorted(set(items)) for items in lists)
    assert {item for items in lists for item in items} == set(range(1, 13))


def test_lists_are_drawn_from_a_normal_distribution():
    lists, _ = draw_lists("{mean: 120, sd: 15, length: 20}", "[118.5, 99]")
    items = [item for items in lists for item in items]
    assert all((10 * item).denominator == 1 for item in items)
    assert stats.kstest(list(map(float, items)), stats.norm(120, 15).cdf).pvalue > 0.01


def test_forms_repeat_the_sets_of_the_site_until_the_advice_is_followed():
    lists, (problem,) = draw_lists("{one_of: [[3, 4, 2], [5, 1, 7], [2, 2, 9]]}")
    assert (len(set(map(tuple, lists))), problem.severity) == (3, "warning")
    assert "Widen its ranges to 36 sets." in problem.message
    assert draw_lists(f"{{one_of: {[[3, 4, last] for last in range(2, 38)]}}}")[1] == ()


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        ("{from: 1, to: 3, length: 5, distinct: true}", "fewer than 5 values"),
        ("{from: 1, to: 3, length: 0}", "from 1 to 1,000"),
        ("{from: 1, to: 3, lenght: 2}", "Did you mean 'length'?"),
        ("{mean: 3}", "with sd above 0"),
        ("{one_of: [a, 2], sorted: true}", "numbers if they are sorted"),
    ],
)
def test_invalid_list_ranges_are_errors(ranges, message):
    assert message in get_only_error(build_list_source(ranges)).message


@pytest.mark.parametrize(
    ("expression", "title"),
    [
        ("worked(m.sensitivity)", "Sensitivity"),
        ("worked(m.ppv)", "PPV"),
        ("worked(m.fpr)", "False positive rate"),
        ("worked(m.macro_sensitivity)", "Macro sensitivity"),
        ("worked(m.odds_ratio)", "Odds ratio"),
        ("formula('true positive rate')", "True positive rate"),
    ],
)
def test_worked_steps_use_the_name_that_the_author_wrote(expression, title):
    assert rf"\text{{{title}}} =" in render_expression(expression)


@pytest.mark.parametrize(
    ("given", "counts", "expected_steps"),
    [
        (BINARY_MATRIX, [40, 10, 5, 45], r"\frac{50 \times 45 + 50 \times 55}{{100}^2}"),
        (ANIMAL_MATRIX, [30, 15, 5, 10, 40, 0, 5, 5, 40], r"50 \times 60 + 50 \times 45}{{150}^2}"),
    ],
)
def test_kappa_is_worked_from_its_agreements(given, counts, expected_steps):
    observed, expected, kappa = render_expression("worked(m.kappa)", given).split("\n\n")
    assert "Observed agreement" in observed and expected_steps in expected
    rows, columns = np.indices([round(len(counts) ** 0.5)] * 2).reshape(2, -1)
    oracle = f"{cohen_kappa_score(rows, columns, sample_weight=counts):.3f}"
    assert kappa.endswith(f"{oracle}$") and r"\frac{p_o - p_e}{1 - p_e}" in kappa
    formula = "(m.observed_agreement - m.expected_agreement) / (1 - m.expected_agreement)"
    assert render_expression(f"{formula} | round(3)", given) == oracle


def test_a_table_of_exposure_and_outcome_has_an_odds_ratio():
    question = load_question("answer: m.odds_ratio", COHORT)
    expected = odds_ratio([[30, 70], [10, 90]], kind="sample").statistic
    assert float(question.value) == pytest.approx(expected)
    assert "ratio of risks" in grade_response(question, 3)
    assert r"\frac{30 \times 90}{70 \times 10}" in render_expression("worked(m.odds_ratio)", COHORT)
    assert render_expression("m['Other', 'Ill']", COHORT) == "10"


def test_named_axes_replace_actual_and_predicted():
    grid = render_embed("grid(m, column='Well')", COHORT)
    html = FragmentRenderer("page.md", None, "web", "positive-first").render_grid(grid)
    assert extract_text(html).startswith("Exposure | Outcome | Ill | Well | Smoker | 30 | 70")
    assert grid.marked == ((0, 1), (1, 1))
    question = load_question("answer: m", COHORT)
    assert question.blank.describe_cell(1, 0) == "Exposure: Other, Outcome: Ill"
    assert "the rows are “Exposure”" in question.mistakes[0].feedback


def test_a_test_result_cannot_be_the_rows_of_a_matrix_with_a_positive_class():
    given = "m: {rows: [[1, 2], [3, 4]], positive: 0, axes: [Test result, Disease]}"
    assert "true condition first" in get_only_error(f"```given\n{given}\n```\n").message


def test_a_rounded_metric_at_a_threshold_is_solved_from_its_printed_value():
    settings = """
        given:
          s: {positives: [0.9, 0.6, 0.4], negatives: [0.7, 0.2, 0.1]}
        ask: {prompt: a, answer: 1000 * s.at(0.5).fnr, places: 1}
    """
    question = load_variant(settings, "Recall is {{ s.at(0.5).recall | round(2) }}.").questions[0]
    assert grade_response(question, 330) is True
    assert "330.0 from the rounded values" in question.display
