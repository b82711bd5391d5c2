"""A part of an exercise reaches its statement only if it is known or marked to belong there."""

import random
import re
from itertools import product

import pytest

from fourfold.course.load import load_page
from fourfold.markup import render_markdown

MARKER = "MARKERTEXT"
NAMES = ["Explanation", "Rubric", "Lösung", "Musterlösung", "Notes for graders", "Решение", "解説"]
# Each takes a name, a role mark and a body.
CONTAINERS = [
    "### {name}{mark}\n\n{body}",
    "{name}{mark}\n---\n\n{body}",
    "> [!note] {name}{mark}\n> {body}",
    "> [!{name}]- {name}{mark}\n> {body}",
    "> [!question]\n> > [!example] {name}{mark}\n> > {body}",
    '!!! note "{name}"{mark}\n    {body}',
    '=== "{name}"{mark}\n    {body}',
    "<details>\n<summary>{name}{mark}</summary>\n\n{body}\n\n</details>",
    "**{name}:**{mark} {body}",
    "**{name}**{mark}\n\n{body}",
    "Touching text.\n__{name}__:{mark} {body}",
    "<b>{name}.</b>{mark} {body}",
]
UNMARKABLE_CONTAINERS = [
    "> ### {name}\n> {body}",
    "- *{name}:* {body}",
    "> [!question]- {name}\n> {body}",
    "### Hint\n\nThink.\n\n### {name}\n\n{body}",
    "> [!hint]-\n> **{name}:** {body}",
    "<h3>{name}</h3>\n\n{body}",
    '<div class="{name}">\n\n{body}\n\n</div>',
    "::: {name}\n{body}\n:::",
    "```ad-{name}\n{body}\n```",
    "| a |\n|-|\n| <details><summary>{name}</summary>{body}</details> |",
]


def load_exercise_page(body):
    """The statement starts on line 7."""
    return load_page("page.md", f"## Title\n\n```exercise\nlevel: 1\n```\n\n{body}\n")


def render_student_text(page):
    """Return the HTML of all that a sheet with hints or a handout could print of `page`."""
    (exercise,) = page.blocks
    (variant,) = exercise.variants
    texts = (variant.statement, *variant.hints)
    return "".join(render_markdown(text.markdown, solutions=False).html for text in texts)


def generate_names(count):
    generator = random.Random(0)
    return ["".join(generator.choices("bcdfgmpzaeiouäç", k=8)).title() for _ in range(count)]


@pytest.mark.parametrize("container", CONTAINERS + UNMARKABLE_CONTAINERS)
def test_no_part_of_unknown_name_reaches_a_sheet(container):
    for name in NAMES + generate_names(5):
        page = load_exercise_page("Asked.\n\n" + container.format(name=name, mark="", body=MARKER))
        has_error = any(problem.is_error for problem in page.problems)
        assert has_error or MARKER not in render_student_text(page), name


@pytest.mark.parametrize(
    ("container", "role"), [*product(CONTAINERS, ["statement", "hint", "solution"])]
)
def test_a_mark_gives_any_part_its_role(container, role):
    body = container.format(name="Rubric", mark=f" {{.{role}}}", body=MARKER)
    page = load_exercise_page(f"Asked.\n\n{body}")
    assert page.problems == ()
    (variant,) = page.exercises[0].variants
    parts = {
        "statement": [variant.statement],
        "hint": variant.hints,
        "solution": filter(None, [variant.solution]),
    }
    for name, texts in parts.items():
        rendered = [render_markdown(text.markdown) for text in texts]
        html = "".join(part.html for part in rendered)
        assert (MARKER in html, "Rubric" in html) == (name == role, name == role)
        assert "{." not in html
        assert not any(part.problems for part in rendered)


def test_an_unknown_role_is_reported_at_its_line_with_the_marks():
    (problem,) = load_exercise_page("Asked.\n\nx = 2.\n**Bewertung:** 4").problems
    assert (problem.line, problem.is_error) == (10, True)
    assert "'**Bewertung:**'" in problem.message
    assert "{.statement}, {.hint} or {.solution}" in problem.message


@pytest.mark.parametrize(
    "body",
    [
        "### Part (a)\n\nOne.\n\n### Question 2\n\nTwo.",
        "**(a)** One.\n\n**b)** Two.\n\n**Given:** three.",
        "**Precision** is the share.\n\nFlag scores of\n**at least 5**.",
        "**What is the recall?**",
        "**Answer:** ______",
        "> [!note]\n> Round up.\n\n> [!question] Any title\n> Why?",
        "```\n### Rubric\n**Rubric:**\n```",
        '<div class="wide statement">\n\nText\n\n</div>',
    ],
)
def test_ordinary_statements_need_no_mark(body):
    page = load_exercise_page(body)
    assert page.problems == ()
    assert page.exercises[0].variants[0].statement.markdown == body


def test_only_a_mark_ends_a_solution_section():
    page = load_exercise_page(
        f"One.\n\n### Solution\n\n### Part b\n\n{MARKER}\n\n### More {{.statement}}\n\nTwo."
    )
    assert page.problems == ()
    assert re.findall(rf"One|Two|{MARKER}", render_student_text(page)) == ["One", "Two"]


@pytest.mark.parametrize(
    "text", ["## Rubric {.solution}", "**Rubric:** {.hint} a", "a {.solution}"]
)
def test_a_mark_that_would_hide_nothing_is_an_error(text):
    assert [problem.is_error for problem in render_markdown(text).problems] == [True]


def test_an_underlined_heading_can_title_an_exercise():
    page = load_page("page.md", "Page\n====\n\nMine\n----\n\n```exercise\nlevel: 1\n```\n")
    assert (page.title, page.exercises[0].title, page.problems) == ("Page", "Mine", ())


def test_text_above_a_rule_does_not_end_an_exam_only_exercise():
    page = load_page("page.md", f"## A\n```exercise\nexam_only: true\n```\nAsked\n---\n{MARKER}")
    assert len(page.blocks) == 1
    assert [(problem.line, problem.is_error) for problem in page.problems] == [(5, True)]
