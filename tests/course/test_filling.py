import pytest
from markdown_it import MarkdownIt

from fourfold.course.model import Grid
from fourfold.markup.math import render_formula
from tests.course.sources import (
    ANIMAL_MATRIX,
    BINARY_MATRIX,
    get_error_message,
    get_only_error,
    load_source,
    load_valid_page,
    render_embed,
    render_expression,
    render_prose,
)

BIG = "n: 12000"
SCORES = "s: {positives: [0.9, 0.6, 0.4], negatives: [0.6, 0.2]}"
THRESHOLDS = "t1: {tp: 90, fn: 10, fp: 40, tn: 860}\nt2: {tp: 70, fn: 30, fp: 5, tn: %s}"


@pytest.mark.parametrize(
    "text",
    [
        "`{{ nothing }}` and ``a ` {{ nothing }}``",
        "```\n{{ nothing }}\n```",
        "~~~jinja\n{% if %}\n```\n{{ nothing }}\n~~~",
        "> ```\n> {{ nothing }}\n> ```",
        "Text\n\n    {{ nothing }}",
        "$x^{{2}} + y_{{n}}$ and {{date}}",
        "## Heading {#name}",
    ],
)
def test_code_and_other_braces_are_left_alone(text):
    assert render_prose(text, BIG).markdown == text


def test_indented_text_in_a_list_or_box_is_filled():
    text = render_prose("- item\n\n    {{ n }}\n\n!!! note\n\n    {{ n }}", BIG).markdown
    assert text.count("12,000") == 2


def test_comments_are_dropped_unread():
    text = render_prose(
        "a %%{{ nothing }}%% b\n%%\n```exercise\n%%\n<!-- {{ x }} -->\nc `%%` {{ n }}", BIG
    )
    assert (text.markdown, text.lines) == ("a  b\nc `%%` 12,000", (4, 9))


@pytest.mark.parametrize(
    ("written", "filled"),
    [
        ("$x^{{ n }}$", "$x^{12{,}000}$"),
        (r"$\frac{{{ n }}}{2}$", r"$\frac{{12{,}000}}{2}$"),
        ("${{ 0.5 | percent }}$", r"${50\%}$"),
        ("$$\n{{ -n }}\n$$ {{ -n }}", "$$\n{-12{,}000}\n$$ −12,000"),
        (r"$\text{of {{ n }}}$", r"$\text{of 12,000}$"),
        ("${{ n }} or ${{ n }}, ${{ n }}-${{ n }}", "$12,000 or $12,000, $12,000-$12,000"),
        ("`$` {{ n }} `$`", "`$` 12,000 `$`"),
    ],
)
def test_numbers_suit_the_formula_or_prose_around_them(written, filled):
    assert render_prose(written, BIG).markdown == filled


@pytest.mark.parametrize(
    "label",
    [
        "*a* _b_",
        "<b>x</b>",
        "[[x]]",
        "a|b",
        "$1 to $2",
        "`c`",
        "# h",
        "- i",
        "1. n",
        "a%%b",
        "}\\x{",
        "&amp;",
        "{{ 1 }}",
    ],
)
def test_a_label_stays_text(label):
    values = f"m: {{tp: 1, fn: 2, fp: 3, tn: 4, labels: ['{label}', other]}}"
    text = render_expression("m.positive", values)
    (inline,) = [token for token in MarkdownIt().parse(text) if token.type == "inline"]
    assert [(child.type, child.content) for child in inline.children] == [("text", label)]
    assert not set(text) & set("$|[")
    in_math = render_prose("$x + {{ m.positive }}$", values).markdown
    assert render_formula(in_math[1:-1], "mathml").html.count("<mtext") == 1


def test_a_number_that_starts_a_wrapped_line_does_not_start_a_list():
    assert render_prose("The total is\n{{ 1 }}. So", BIG).markdown == "The total is\n1&#46; So"
    listing = "Steps:\n{% for i in [1, 2] %}\n{{ i }}. Step\n{% endfor %}"
    assert render_prose(listing, BIG).markdown == "Steps:\n1. Step\n2. Step"


def test_branches_and_loops_leave_no_empty_lines_and_keep_source_lines():
    text = render_prose(
        "> {% for x in [1, 2, 3] %}\n> {% if x == 1 %}\n> one\n> {% elif x == 2 %}\n> two\n"
        "> {% else %}\n> many\n> {% endif %}\n> {% endfor %}\nend"
    )
    assert (text.markdown, text.lines) == ("> one\n> two\n> many\nend", (6, 8, 10, 13))


def test_a_table_or_figure_stays_inside_its_callout():
    text = render_prose("> [!note]\n> Look: {{ compare(m, metrics='tp') }}\n> {{ grid(m) }}\n\nOut")
    *inside, _, last = text.markdown.split("\n")
    assert all(line.startswith(">") for line in inside)
    assert "> | TP | 40 |" in inside
    assert "> \n> \ufffc\n> " in text.markdown
    assert (last, text.source_line(len(inside) + 2)) == ("Out", 8)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("{{m.tp}}", "{{ m.tp }}"),
        ("{{ m.tp", "not closed"),
        ("{% if m.tp %}", "never ended"),
        ("{% endfor %}", "has no {% for %}"),
        ("{% include 'x' %}", "There are: if"),
        ("| {{ grid(m) }} |", "line of their own"),
    ],
)
def test_broken_tags_are_fatal_at_their_line(text, advice):
    problem = get_only_error(f"```given\n{BINARY_MATRIX}\n```\nFine.\n{text}")
    assert advice in problem.message
    assert problem.line == 5


def test_a_plain_note_keeps_another_tools_tags():
    loaded = load_source("Dear {{ name }}, {% raw %}")
    assert loaded.blocks[0].markdown == "Dear {{ name }}, {% raw %}"
    assert [problem.is_error for problem in loaded.problems] == [False]


def test_grids():
    assert render_embed("grid(m, highlight='fn')").marked == ((0, 1),)
    assert render_embed("grid(m, highlight=['cat', 'dog'])", ANIMAL_MATRIX).marked == ((0, 1),)
    assert render_embed("grid(m, column='dog')", ANIMAL_MATRIX).marked == ((0, 1), (1, 1), (2, 1))
    assert render_embed("grid(m, normalise='rows')").cells == (
        ("0.800", "0.200"),
        ("0.100", "0.900"),
    )
    assert render_embed("grid(m, normalise='columns')").cells[0] == ("0.889", "0.182")
    assert render_embed("grid(m, blank='tn')").cells == (("40", "10"), ("5", ""))
    assert render_embed("grid(m, layout='negative-first')").layout == "negative-first"
    assert render_embed("grid(m, blank=true)") == Grid(
        ("Positive", "Negative"), (("", ""), ("", "")), 0
    )
    empty_column = "m: {tp: 0, fn: 1, fp: 0, tn: 1}"
    assert render_embed("grid(m, normalise='columns')", empty_column).cells[0][0] == "undefined"


def test_a_curve_takes_ties_as_one_slanting_step():
    (curve,) = render_embed("roc(s)", SCORES).curves
    steps = [(0, 0), (0, 1 / 3), (0.5, 2 / 3), (0.5, 1), (1, 1)]
    assert list(zip(curve.x, curve.y, strict=True)) == steps


def test_the_explorer_runs_from_nobody_to_everybody():
    table = render_embed("explorer(s, costs=[5, 1])", SCORES)
    assert table.thresholds == (None, 0.9, 0.6, 0.4, 0.2)
    assert table.cells == ((0, 3, 0, 2), (1, 2, 0, 2), (2, 1, 1, 1), (3, 0, 1, 1), (3, 0, 2, 0))
    assert (table.start, table.costs) == (2, (5, 1))


@pytest.mark.parametrize(
    "expression",
    [
        "compare(t1, t2)",
        "roc(t1, t2)",
        "t1.f1 > t2.f1",
        "cost(t1, 5, 1) - cost(t2, 5, 1)",
        "max(t1.recall, t2.recall)",
    ],
)
def test_compared_matrices_must_share_their_row_totals(expression):
    assert "100 + 900 against 100 + 1000" in get_error_message(expression, THRESHOLDS % "995")
    assert render_expression(expression, THRESHOLDS % "895")
    assert render_expression(expression, THRESHOLDS % "995, data: another")


def test_matrices_that_name_their_data_must_agree_without_being_compared():
    values = (THRESHOLDS % "995").replace("}", ", data: test}")
    assert get_only_error(f"```given\n{values}\n```").line == 3
    load_valid_page(f"```given\n{THRESHOLDS % 995}\n```")


def test_points_that_no_one_model_could_give_are_not_joined():
    values = "a: {tp: 9, fn: 1, fp: 1, tn: 9}\nb: {tp: 5, fn: 5, fp: 5, tn: 5}"
    assert "one model" in get_error_message("roc(a, b, join=true)", values)


def test_a_worked_metric_has_formula_substitution_fraction_and_decimal():
    steps = (
        render_expression("worked(m.precision)").replace(r"$\displaystyle ", "").replace("$", "")
    )
    assert steps == (
        r"\text{Precision} = \frac{\mathrm{TP}}{\mathrm{TP} + \mathrm{FP}} "
        r"{}= \frac{40}{40 + 5} {}= \frac{40}{45} \approx 0.889"
    )
    assert "{50} = 0.800" in render_expression("worked(m.recall)")
    assert r"\frac{30}{50} + \frac{40}{50} + \frac{40}{50}" in render_expression(
        "worked(m.macro_recall)", ANIMAL_MATRIX
    )
    assert r"4 + \frac{1}{2} \times 1" in render_expression("worked(s.auc)", SCORES)


def test_a_worked_metric_says_why_it_is_undefined():
    text = render_expression(
        "worked(m.precision)", "m: {tp: 0, fn: 5, fp: 0, tn: 5, labels: [spam, good]}"
    )
    assert text.endswith("is undefined: no cases were predicted ‘spam’.")
