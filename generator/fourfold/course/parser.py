"""Cuts a page's Markdown into prose, `given` blocks, exercises and recap cards."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import TypeGuard

from fourfold.course.exercise_parts import ExerciseParts, extract_callout_body, split_exercise
from fourfold.course.references import Definitions, extract_definitions
from fourfold.diagnostics import DiagnosticCollector
from fourfold.markup.block_parser import parse_document, split_attributes
from fourfold.markup.leaks import find_truncated_blocks
from fourfold.markup.model import LimitError
from fourfold.markup.nodes import Block, Callout, CodeBlock, Heading, ThematicBreak, walk_blocks
from fourfold.markup.roles import get_role
from fourfold.markup.slugs import slugify
from fourfold.markup.source import Line, get_lines, select_lines, trim_blank_lines

_CARD_TYPES = ("recap", "card", "flashcard")
_VALID_ID = re.compile(r"[\w.-]+")


@dataclass(frozen=True)
class YamlBlock:
    """The YAML of an `exercise` or `given` block."""

    line: int  # of its first line of YAML
    text: str


@dataclass(frozen=True)
class ProseSource:
    lines: list[Line]
    break_level: int | None  # of its opening heading; 0 for a thematic break; else None


@dataclass(frozen=True)
class ExerciseSource:
    id: str
    title: str
    heading: Line
    depth: int
    settings: YamlBlock
    parts: ExerciseParts


@dataclass(frozen=True)
class CardSource:
    id: str
    front: Line
    back: list[Line]


type Section = ProseSource | YamlBlock | ExerciseSource | CardSource


@dataclass(frozen=True)
class PageSource:
    title: str  # of an opening level-1 heading, which is in no section
    sections: list[Section]
    definitions: Definitions
    lines: list[Line]  # all of them, without comments


def parse_page(text: str, first_line: int, problems: DiagnosticCollector) -> PageSource:
    """Parse the Markdown `text` of a page, whose first line has the number `first_line`."""
    try:
        document = parse_document(text, first_line)
    except LimitError as error:
        problems.add(error.line, error.message)
        return PageSource("", [], Definitions({}), [])
    for problem in document.comment_problems:  # the renderer reports the others
        problems.add(problem.line, problem.message, problem.severity)
    return _PageParser(document.blocks, get_lines(document), problems).parse_sections()


def _get_fence_type(block: Block) -> str:
    """Return the language of a fenced block in lower case, or "" for any other block."""
    return block.info.strip("{. }").lower() if isinstance(block, CodeBlock) else ""


def _is_card(block: Block) -> TypeGuard[Callout]:
    return isinstance(block, Callout) and block.syntax == "quote" and block.type in _CARD_TYPES


class _PageParser:
    def __init__(self, blocks: list[Block], lines: list[Line], problems: DiagnosticCollector):
        self._blocks, self._lines, self._problems = blocks, lines, problems
        self._available = dict(enumerate(lines))  # the lines that no part has taken
        self._fences: dict[Block, CodeBlock] = {}  # each exercise's heading, with its YAML
        self._ids: set[str] = set()

    def parse_sections(self) -> PageSource:
        """Return the page's title, sections and definitions."""
        self._check_fences()
        self._pair_headings_with_fences()
        definitions = Definitions({})
        if self._fences or any(_is_card(b) or _get_fence_type(b) == "given" for b in self._blocks):
            definitions, self._blocks = extract_definitions(
                self._blocks, self._available, self._problems
            )
        for index, message in find_truncated_blocks(self._blocks, _is_card):
            self._report(index, message)
        title = self._extract_title()
        return PageSource(title, [*self._split_sections()], definitions, self._lines)

    def _check_fences(self) -> None:
        """Report each `exercise` or `given` block that would be published as code."""
        top_level = set(self._blocks)
        for block in walk_blocks(self._blocks):
            if not (isinstance(block, CodeBlock) and block.fence):
                continue
            fence_type = _get_fence_type(block)
            is_yaml = fence_type in ("exercise", "given")
            is_at_margin = self._lines[block.start].text.startswith(block.fence)
            if (is_yaml and block.missing_closer) or (
                block.fence == "```" and "```exercise" in map(str.rstrip, block.code.split("\n"))
            ):
                self._report(block.start, "this block is never closed. End it with a line of ```.")
            elif is_yaml and not (block in top_level and is_at_margin):
                message = f"start the ```{fence_type} block at the left margin, outside any box."
                self._report(block.start, message)
            elif (
                len(fence_type) > 5
                and not is_yaml
                and (
                    "exercise" in fence_type.split()
                    or get_close_matches(fence_type, ["exercise"], cutoff=0.8)
                )
            ):
                fix = "Open it with ```exercise."
                self._report(
                    block.start, f"a '{block.info}' block would be published as code. {fix}"
                )

    def _pair_headings_with_fences(self) -> None:
        """Find the heading of each `exercise` block: the last one above it."""
        headings: list[Heading] = []
        for block in self._blocks:
            if isinstance(block, Heading):
                headings.append(block)
            elif isinstance(block, CodeBlock) and _get_fence_type(block) == "exercise":
                if not headings:
                    message = "this exercise needs a heading of its own, such as '## A title'."
                    self._report(block.start, message)
                    continue
                heading = headings.pop()
                if heading.is_setext and headings and headings[-1].level >= heading.level:
                    # More likely a lead-in above a rule, which would end up outside the exercise.
                    fix = "Write it with ##, or put a blank line above the underline."
                    self._report(heading.start, f"this underlined text is a heading. {fix}")
                self._fences[heading], headings = block, []

    def _extract_title(self) -> str:
        """Remove an opening level-1 heading from the page, and return its text."""
        first = next((block for block in self._blocks if _get_fence_type(block) != "given"), None)
        if not (isinstance(first, Heading) and first.level == 1) or first in self._fences:
            return ""
        self._blocks = [block for block in self._blocks if block is not first]
        return self._get_title(first)

    def _get_title(self, heading: Heading) -> str:
        if "{{ " in heading.text:
            message = "a title is plain text, and cannot hold an expression."
            self._problems.add(self._lines[heading.start].number, message, "warning")
        return heading.text.replace("\n", " ")

    def _split_sections(self) -> Iterator[Section]:
        prose: list[Block] = []
        index = 0
        while index < len(self._blocks):
            block, index = self._blocks[index], index + 1
            section: Section
            following: Sequence[Block] = []
            if isinstance(block, Heading) and block in self._fences:
                end = self._find_exercise_end(block, index)
                section, following = self._parse_exercise(block, self._blocks[index:end])
                index = end
            elif isinstance(block, CodeBlock) and _get_fence_type(block) == "given":
                section = self._extract_yaml(block)
            elif _is_card(block):
                section = self._parse_card(block)
            else:
                prose.append(block)
                continue
            yield from self._create_prose(prose)
            yield section
            prose = list(following)
        yield from self._create_prose(prose)

    def _create_prose(self, blocks: list[Block]) -> Iterator[ProseSource]:
        """Yield the section that `blocks` form, if there are any."""
        if lines := trim_blank_lines(select_lines(blocks, self._available)):
            first = blocks[0]
            rule_level = 0 if isinstance(first, ThematicBreak) else None
            yield ProseSource(lines, first.level if isinstance(first, Heading) else rule_level)

    def _find_exercise_end(self, heading: Heading, start: int) -> int:
        """Return the index of the first block from `start` that is not in `heading`'s exercise."""
        for index in range(start, len(self._blocks)):
            block, previous = self._blocks[index], self._blocks[index - 1]
            if block.start <= self._fences[heading].start:
                continue
            if block in self._fences or _is_card(block) or _get_fence_type(block) == "given":
                return index
            if isinstance(block, Heading) and block.level <= heading.level:
                # Text above a rule is often a heading by accident. Only a solution rules that out.
                is_intended = not block.is_setext or previous.is_solution
                if is_intended and not block.mark and get_role(block) not in ("hint", "solution"):
                    return index
        return len(self._blocks)

    def _parse_exercise(
        self, heading: Heading, blocks: list[Block]
    ) -> tuple[ExerciseSource, Sequence[Block]]:
        """Return the exercise that `heading` and `blocks` form, and any prose after its end."""
        fence, title = self._fences[heading], self._get_title(heading)
        settings = self._extract_yaml(fence)
        blocks = [block for block in blocks if block is not fence]
        parts, following = split_exercise(blocks, self._lines, self._available, self._problems)
        exercise_id = self._register_id(heading.id or slugify(title), heading.start)
        line, depth = self._lines[heading.start], max(heading.level, 2)
        return ExerciseSource(exercise_id, title, line, depth, settings, parts), following

    def _extract_yaml(self, fence: CodeBlock) -> YamlBlock:
        """Remove the lines of `fence` from the page, and return its content."""
        for index in range(fence.start, fence.end):
            self._available.pop(index, None)
        text = "" if fence.missing_closer else fence.code.removesuffix("\n")
        return YamlBlock(self._lines[fence.start].number + 1, text)

    def _parse_card(self, callout: Callout) -> CardSource:
        back = [*extract_callout_body(callout, self._lines, self._problems).values()]
        front, card_id, _ = split_attributes(callout.title)
        if not front or not trim_blank_lines(back):
            message = "a recap card needs a question after [!recap]- and an answer below it."
            self._report(callout.start, message)
        card_id = self._register_id(card_id or slugify(front), callout.start)
        return CardSource(card_id, Line(self._lines[callout.start].number, front), back)

    def _register_id(self, section_id: str, line_index: int) -> str:
        """Return `section_id`, after reporting it if it is invalid or already in use."""
        if section_id in self._ids or not _VALID_ID.fullmatch(section_id):
            reason = "is used twice on this page" if section_id in self._ids else "cannot be used"
            fix = "End the line with an id of letters, digits and hyphens: {#my-id}."
            self._report(line_index, f"the id '{section_id}' {reason}. {fix}")
        self._ids.add(section_id)
        return section_id

    def _report(self, line_index: int, message: str) -> None:
        self._problems.add(self._lines[line_index].number, message)
