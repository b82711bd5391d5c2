"""Withholds the solutions of a page or exercise that has `solutions: false`."""

from dataclasses import fields, is_dataclass, replace
from typing import Any

from fourfold.course.model import Block, Card, Exercise, Page, Text, TextQuestion, Variant
from fourfold.diagnostics import DiagnosticCollector
from fourfold.markup.block_parser import parse_document
from fourfold.markup.nodes import Heading, Paragraph
from fourfold.markup.roles import get_role
from fourfold.markup.syntax import escape_markdown
from fourfold.translation import gettext


def is_withheld(block: Block, page: Page) -> bool:
    """Return whether the solutions in `block` of `page` are withheld."""
    return not (block.solutions if isinstance(block, Exercise) else page.solutions)


def withhold_solutions(page: Page) -> Page:
    """Return `page` without the texts of its withheld solutions, for the site and the handbook.

    Questions keep their keys, which a renderer must omit unless `Exercise.solutions`.
    """
    blocks = (_withhold_block(b) if is_withheld(b, page) else b for b in page.blocks)
    return replace(page, blocks=tuple(blocks))


def check_prose_solutions(text: Text, problems: DiagnosticCollector) -> None:
    """Report a heading or label that starts a solution in the prose `text`, where it has no end."""
    for block in parse_document(text.markdown).blocks:
        if isinstance(block, Heading | Paragraph) and get_role(block) == "solution":
            problems.add(
                text.source_line(block.start + 1),
                "this solution is outside any exercise, so 'solutions: false' would not hide it. "
                "Put it in a '> [!solution]-' callout.",
            )


def _withhold_block(block: Block) -> Block:
    if isinstance(block, Card):
        notice = escape_markdown(gettext("The answer has not been released yet."))
        block = replace(block, back=Text(notice))
    elif isinstance(block, Exercise):
        block = replace(block, variants=tuple(map(_remove_solution, block.variants)))
    withheld: Block = _hide_solution_callouts(block)
    return withheld


def _remove_solution(variant: Variant) -> Variant:
    questions = (
        replace(question, model_answer=Text("")) if isinstance(question, TextQuestion) else question
        for question in variant.questions
    )
    return replace(variant, questions=tuple(questions), solution=None)


def _hide_solution_callouts(value: Any) -> Any:
    """Return `value` with `solutions` unset on every `Text` in it, at any depth."""
    if isinstance(value, Text):
        return replace(value, solutions=False)
    if type(value) is tuple:
        return tuple(map(_hide_solution_callouts, value))
    if is_dataclass(value) and not isinstance(value, type):
        parts = {field.name: getattr(value, field.name) for field in fields(value) if field.init}
        return replace(value, **{name: _hide_solution_callouts(v) for name, v in parts.items()})
    return value
