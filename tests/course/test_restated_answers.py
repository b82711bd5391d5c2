import pytest

from fourfold.course.lint.restated_answers import find_restated_answers
from fourfold.course.load import load_page
from fourfold.translation import use_language

VARY = "vary: {m: {total: [2000, 9000], recall: [60%, 90%], precision: [30%, 50%]}}"
SOURCE = """## First {#first}
```exercise
given: {m: {tp: 40, fn: 12, fp: 5, tn: 1943}}
VARY
ask: [{prompt: Fill it in, answer: m}, {prompt: Precision, answer: m.precision}]
```
Of {{ m.total }}, {{ m.positives }} are ill. The test finds {{ m.tp }} and wrongly flags {{ m.fp }}.

## Second {#second}
```exercise
builds_on: first
let: {p: m.tp / (m.tp + m.fp)}
ask: {prompt: Recall, answer: m.recall}
SETTING
```
STATEMENT
"""


def find_severities(statement, vary=VARY, setting="", with_hints=False, language="en"):
    source = (
        SOURCE.replace("VARY", vary).replace("SETTING", setting).replace("STATEMENT", statement)
    )
    with use_language(language):
        page = load_page("a.md", source)
    assert not [problem for problem in page.problems if problem.is_error]
    return {item.severity for item in find_restated_answers(page, ["first", "second"], with_hints)}


@pytest.mark.parametrize("language", ["en", "de"])
@pytest.mark.parametrize("vary", [VARY, ""], ids=["varying", "fixed"])
@pytest.mark.parametrize(
    "statement",
    [
        "The precision is {{ m.precision }}.",
        "It is {{ m.ppv | percent }}.",
        "It is $p = {{ p | round(2) }}$.",
        r"It is $\frac{ {{ m.tp }} }{ {{ m.flagged }} }$.",
        "It clears $n = {{ m.tn }}$ healthy people.",
    ],
)
def test_a_restated_answer_is_an_error(statement, vary, language):
    assert find_severities(statement, vary, language=language) == {"error"}


@pytest.mark.parametrize(
    "statement", ["The same test.", "It finds {{ m.tp }} of {{ m.positives }}.", "{{ grid(m) }}"]
)
def test_given_numbers_and_a_hidden_grid_are_not_restated_answers(statement):
    assert not find_severities(statement)


def test_a_typed_answer_is_found_and_a_small_count_is_only_a_warning():
    assert find_severities("The precision is 0.889.", vary="") == {"error"}
    assert find_severities("It ran for 12 days.", vary="") == {"warning"}
    assert not find_severities("It ran for 13 days.", vary="")


def test_a_hint_counts_only_where_hints_are_printed():
    statement = "Text.\n\n> [!hint]-\n> Start from {{ m.precision }}."
    assert not find_severities(statement)
    assert find_severities(statement, with_hints=True) == {"error"}


def test_the_author_can_allow_it():
    assert not find_severities("It is {{ m.precision }}.", setting="restates_answers: true")


def test_a_worksheet_with_a_restated_answer_is_refused(cli, tmp_path):
    source = SOURCE.replace("VARY", VARY).replace("SETTING", "")
    (tmp_path / "a.md").write_text(source.replace("STATEMENT", "It is {{ m.precision }}."))
    run = cli("worksheet", "a.md", "--exercise", "second")
    assert run.status == 2 and "'Second' prints an answer to part (b) of 'First'" in run.output
