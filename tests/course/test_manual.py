"""The examples of docs/exercises.md run, and show what it says they show."""

import re
from pathlib import Path

import pytest

from fourfold.course.expressions.functions import FUNCTIONS
from tests.course.sources import (
    BINARY_MATRIX,
    build_exercise_source,
    load_valid_page,
    render_expression,
)

MANUAL = (Path(__file__).parents[2] / "docs/exercises.md").read_text()
EXAMPLES = re.findall(r"(?ms)^(`{3,})(markdown|yaml)\n(.*?)^\1$", MANUAL)
EXPRESSION_TABLE = re.findall(
    r"(?m)^\| `(.+)` \| ([^|]+) \|$", MANUAL.partition("| Shows |")[2].split("\n\n")[0]
)


@pytest.mark.parametrize(("language", "text"), [example[1:] for example in EXAMPLES])
def test_examples_load(language, text):
    if language == "yaml":
        text = build_exercise_source(
            text if text.startswith("given") else f"given: {{{BINARY_MATRIX}}}\n{text}"
        )
    elif "{.statement}" in text:  # an excerpt from the body of an exercise
        text = build_exercise_source(body=text)
    loaded = load_valid_page(text)
    assert loaded.exercises or loaded.cards


def test_the_table_of_expressions_is_true():
    assert len(EXPRESSION_TABLE) > 5
    assert [
        render_expression(source.replace("\\|", "|")).replace("&#61;", "=")
        for source, _ in EXPRESSION_TABLE
    ] == [text for _, text in EXPRESSION_TABLE]


def test_every_function_is_described():
    assert [name for name in FUNCTIONS if not re.search(rf"[`| .]{name}[`(]", MANUAL)] == []
