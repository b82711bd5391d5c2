"""Splits an exercise into statement, hints and solution. A part of unknown role is an error."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fourfold.diagnostics import DiagnosticCollector
from fourfold.markup.leaks import describe_truncation, find_statement_leaks, find_truncated_blocks
from fourfold.markup.nodes import Block, Callout, Heading, Paragraph, Role, ThematicBreak
from fourfold.markup.roles import get_role, is_generic_title
from fourfold.markup.source import (
    Line,
    LineMap,
    Lines,
    get_callout_body,
    remove_role_mark,
    select_lines,
    trim_blank_lines,
)

_TEXT_AFTER_SOLUTION = (
    "this text follows the solution but is outside it, so students would see it. Start it with"
    " '>', move it above the solution, or end the exercise with a line of ---."
)


@dataclass
class ExerciseParts:
    statement: list[Line] = field(default_factory=list)
    hints: list[list[Line]] = field(default_factory=list)
    solution: list[Line] = field(default_factory=list)


class _RoleSection(NamedTuple):
    """Sibling blocks from one heading or label that sets a role up to the next."""

    role: Role
    blocks: list[Block]


def split_exercise(
    blocks: Sequence[Block], lines: Lines, available: LineMap, problems: DiagnosticCollector
) -> tuple[ExerciseParts, Sequence[Block]]:
    """Return the parts that `blocks` form, and the blocks after a --- that ends the exercise.

    `lines` are all the page's lines, and `available` those that no other part has taken.
    """
    splitter = _Splitter(lines, problems)
    for index, message in find_truncated_blocks(blocks, _is_hidden_callout):
        problems.add(lines[index].number, message)
    splitter.parts.statement, rest = splitter.split_blocks(blocks, available)
    return splitter.parts, rest


def extract_callout_body(callout: Callout, lines: Lines, problems: DiagnosticCollector) -> LineMap:
    """Return the body of `callout`, and report a line of it that lacks the callout's prefix."""
    body, lazy_index = get_callout_body(callout, lines)
    if lazy_index is not None:
        problems.add(lines[lazy_index].number, describe_truncation(callout))
    return body


def _is_hidden_callout(block: Block) -> bool:
    return isinstance(block, Callout) and get_role(block) in ("hint", "solution")


def _group_by_role(blocks: Sequence[Block]) -> Iterator[_RoleSection]:
    """Yield the sections of `blocks`. Only an explicit mark resumes the statement."""
    section = _RoleSection("statement", [])
    for block in blocks:
        role = get_role(block) if isinstance(block, Heading | Paragraph) else None
        if role in ("hint", "solution") or (role and block.mark):
            yield section
            section = _RoleSection(role, [])
        section.blocks.append(block)
    yield section


class _Splitter:
    """Moves hints and the solution into `parts`."""

    def __init__(self, lines: Lines, problems: DiagnosticCollector) -> None:
        self.parts = ExerciseParts()
        self._lines, self._problems = lines, problems
        self._initial_error_count = problems.error_count
        self._is_after_solution = False

    def split_blocks(
        self, blocks: Sequence[Block], available: LineMap
    ) -> tuple[list[Line], Sequence[Block]]:
        """Return the lines of `blocks` that stay visible, and the blocks after a closing ---."""
        visible: list[Line] = []
        for role, section in _group_by_role(blocks):
            if role != "statement":
                self._add_section(role, section, available)
                continue
            self._is_after_solution &= not (section and section[0].mark == "statement")
            for index, block in enumerate(section):
                if self._is_after_solution and isinstance(block, ThematicBreak):
                    visible += select_lines(section[:index], available)
                    return visible, blocks[blocks.index(block) + 1 :]
                self._visit_block(section, index, available)
            visible += select_lines(section, available)
        return visible, []

    def _visit_block(self, siblings: Sequence[Block], index: int, available: LineMap) -> None:
        """Move `siblings[index]` to its part if it is hidden, or else check it and its children."""
        block = siblings[index]
        if isinstance(block, Callout) and (role := get_role(block)) in ("hint", "solution"):
            self._add_callout(role, block, available)
            return
        if self._is_after_solution:
            if self._problems.error_count == self._initial_error_count:
                self._report(block.start, _TEXT_AFTER_SOLUTION)
            return
        following = siblings[index + 1] if index + 1 < len(siblings) else None
        for line_index, message in find_statement_leaks(block, following):
            self._report(line_index, message)
        for child_index in range(len(block.children)):
            self._visit_block(block.children, child_index, available)

    def _add_callout(self, role: Role, callout: Callout, available: LineMap) -> None:
        """Move a hint or solution callout from `available` to its part."""
        if callout.missing_closer:
            self._report(
                callout.start, f"this {role} is never closed with {callout.missing_closer}."
            )
        elif callout.element and not callout.element.fills_lines:
            if not callout.is_solution:  # the renderer leaves a solution out of a sheet
                self._report(callout.start, f"give this {role} lines of its own.")
        else:
            body = extract_callout_body(callout, self._lines, self._problems)
            for index in range(callout.start, callout.end):
                available.pop(index, None)
            self._add_part(role, callout, callout.title, callout.children, body)

    def _add_section(self, role: Role, blocks: list[Block], available: LineMap) -> None:
        """Add the hint or solution that the heading or label `blocks[0]` starts."""
        opener = blocks[0]
        body = {i: available[i] for i in range(opener.start, blocks[-1].end) if i in available}
        if isinstance(opener, Heading):
            for index in range(opener.start, opener.end):
                body.pop(index, None)
            self._add_part(role, opener, opener.text if opener.mark else "", blocks[1:], body)
        else:
            body[opener.start] = remove_role_mark(body[opener.start])
            label = [body.pop(index) for index in range(opener.start, opener.end) if index in body]
            self._add_part(role, opener, "", blocks[1:], body, label)

    def _add_part(
        self,
        role: Role,
        opener: Block,
        title: str,
        blocks: Sequence[Block],
        body: LineMap,
        label: Lines = (),
    ) -> None:
        """Add `body` as a hint or solution. A `title` that is not generic is part of its text."""
        number = self._lines[opener.start].number
        lead = [*label] if is_generic_title(title) else [Line(number, title), Line(number, "")]
        if not trim_blank_lines([*lead, *body.values()]):
            if self._problems.error_count == self._initial_error_count:
                self._report(
                    opener.start, f"this {role} is empty. Start each of its lines with '>'."
                )
        elif role == "solution":
            self.parts.solution += [Line(number, ""), *lead, *body.values()]
        else:  # a hint may hold the next hint, or the solution
            was_after_solution, self._is_after_solution = self._is_after_solution, False
            position = len(self.parts.hints)
            visible, rest = self.split_blocks(blocks, body)
            if hint := trim_blank_lines([*lead, *[Line(number, "")] * bool(label), *visible]):
                self.parts.hints.insert(position, hint)
            self.parts.solution += select_lines(rest, body)
            self._is_after_solution = was_after_solution
        self._is_after_solution |= role == "solution"

    def _report(self, line_index: int, message: str) -> None:
        self._problems.add(self._lines[line_index].number, message)
