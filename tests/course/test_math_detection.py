"""Templates and the renderer agree on what is math, code and a comment."""

import pytest

from fourfold.course.load import load_page
from fourfold.markup import render_markdown

FRACTION = r"\frac{{ a }}{{ b }}"


def load_prose(text):
    page = load_page("page.md", f"```given\na: 40\nb: 50\nn: 12000\n```\n{text}")
    assert page.problems == ()
    rendered = render_markdown(page.blocks[0].markdown)
    assert rendered.problems == ()
    return rendered


@pytest.mark.parametrize(
    "delimited",
    [
        "$TEX$",
        "$ TEX $",
        "$$TEX$$",
        "$$\n\nTEX\n\n$$",
        r"\(TEX\)",
        r"\[ TEX \]",
        "\\[\nTEX\n\\]",
        r"So \[ TEX \], then.",
        "\\begin{align}\nTEX\n\\end{align}",
        "```math\nTEX\n```",
        "| a |\n|-|\n| $TEX$ |",
        "## $TEX$",
    ],
)
@pytest.mark.parametrize("prefix", ["", "> ", "    "])
def test_a_value_is_one_argument_in_every_kind_of_formula(delimited, prefix):
    lines = delimited.replace("TEX", FRACTION).split("\n")
    opening = "!!! note\n" if prefix.isspace() else ""
    assert "40/50" in load_prose(opening + "\n".join(prefix + line for line in lines)).text


@pytest.mark.parametrize(
    "text", ["${{ n }} each (in US$)", "- $x\n- {{ n }}$", r"\[1\] {{ n }} \[2\]", "`$` {{ n }}$"]
)
def test_a_value_outside_math_is_not_written_as_tex(text):
    assert "12,000" in load_prose(text).text


@pytest.mark.parametrize("comment", ["%% X %%", "<!-- X -->", "{# X #}", "{# X\n```\n\n#}"])
def test_a_comment_is_neither_evaluated_nor_published(comment):
    text = f"a {comment} b\n\n```\n{comment.partition('\n')[0]}\n```"
    assert load_prose(text.replace("X", "{{ x }}")).text.count("{{ x }}") == 1
    assert render_markdown(text).text.count("X") == 1
