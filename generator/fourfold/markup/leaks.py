"""Detection of markup errors that would leave a solution, or part of one, visible."""

import re
from collections.abc import Callable, Iterator, Sequence

from fourfold.markup.nodes import (
    Block,
    Callout,
    CodeBlock,
    Document,
    FootnoteDefinition,
    Heading,
    HtmlBlock,
    LinkDefinition,
    ListItem,
    MathBlock,
    Paragraph,
    Quote,
    Table,
    ThematicBreak,
    walk_blocks,
)
from fourfold.markup.roles import (
    SOLUTION_WORD,
    find_unmarked_labels,
    get_role,
    get_title_role,
    is_solution,
)
from fourfold.markup.syntax import ROLE_MARK, SUMMARY_ELEMENT, remove_code_spans
lazy from fourfold.markup.math.tex import is_math_environment

_BOX_MARKER = r"[\s>]*+(?:\[!(?!\[)|!\[(?=\w+\](?![(\[]))|[!?]{2,}+\+?|:{3,}+|/{3,}+)"
_SOLUTION_MARKER = re.compile(rf"{_BOX_MARKER}[^\n]{{0,30}}?\b{SOLUTION_WORD}\b", re.IGNORECASE)
_UNPARSED_BOX = re.compile(rf"{_BOX_MARKER}[ {{.]*+[^\W\d]")
_MARKER_WITHOUT_BANG = re.compile(rf"\[{SOLUTION_WORD}!?\](?![(\[])", re.IGNORECASE)
_SOLUTION_FENCE = re.compile(rf"(?:ad-|\{{)?{SOLUTION_WORD}\b", re.IGNORECASE)
_ROLE_MARK = re.compile(ROLE_MARK)
_LABEL_PREFIX = r"[\W_]*+(?:(?:worked|model|sample|correct|final|full) )?"
_SOLUTION_IN_PROSE = re.compile(
    rf"[\W\d_]*\[ ?!? ?{SOLUTION_WORD} ?!?\](?![\[(\]])"  # a marker without its > or its !
    rf"|[^`]*?(?:[\[({{]!|<|\\begin\{{){SOLUTION_WORD}\\?[\])}}>]"  # mid-line, or another tool's
    rf"|{_LABEL_PREFIX}solutions?[*_]*(?:[:.]|$)"
    rf"|{_LABEL_PREFIX}(?:{SOLUTION_WORD}|ans)[*_]*(?: ?:| =)[*_: ]*[^\s*_:.…\\]",  # not a blank
    re.IGNORECASE,
)
_BARE_ANSWER_LABEL = re.compile(rf"{_LABEL_PREFIX}{SOLUTION_WORD}[*_:]*", re.IGNORECASE)
_END_OF_SENTENCE = re.compile(r"solutions?\.")
_HTML_CLASS = re.compile(r"""<\w+ [^<>]*class=["']?(?P<classes>[\w -]+)""", re.IGNORECASE)
_INLINE_DETAILS = re.compile(rf"<details\b[^<>]*+>{SUMMARY_ELEMENT}?", re.IGNORECASE)
_ENVIRONMENT = re.compile(r"\\begin\{([^{}]*)\}")
_HTML_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_INDEPENDENT_BLOCKS = (Heading, ThematicBreak, ListItem, FootnoteDefinition)

_UNPARSED_SOLUTION = (
    "this looks like the start of a solution but is not parsed as one, so it would be shown."
    " Write '> [!solution]-' at the start of a line, and close any code or formula above it."
)
_SOLUTION_IN_STATEMENT = (
    "this looks like a solution, but students would see it. Write '> [!solution]-' on a line of"
    " its own, and start each line of the solution with '>'. If it is part of the question,"
    " reword it."
)
_MISPLACED_MARK = (
    "a role mark has no effect here. It follows a callout's title, or a heading or bold label"
    " that stands directly in an exercise."
)


def check_document(document: Document) -> None:
    """Add a problem to `document` for each unclosed block and each solution that would show."""
    found = list(find_truncated_blocks(document.blocks, lambda block: block.is_solution))
    for block in walk_blocks(document.blocks):
        if block.missing_closer and (block.is_solution or not isinstance(block, HtmlBlock)):
            message = f"this block is never closed with {block.missing_closer}."
            document.report(block.start, message)
        found += _find_unparsed_solutions(block)
    for index, message in found:
        document.report(index, message, "error")


def _find_unparsed_solutions(block: Block) -> Iterator[tuple[int, str]]:
    """Yield the line index and message for each solution marker that `block` would show as text."""
    first_index, text = block.start, ""
    match block:
        case Paragraph() | Heading():
            text = block.text
            if block.mark in ("hint", "solution") or (
                "{" in text and _ROLE_MARK.search(remove_code_spans(text))
            ):
                yield block.start, _MISPLACED_MARK
        case Quote(children=[Paragraph() as first, *_]) if _MARKER_WITHOUT_BANG.match(first.text):
            yield first.start, _UNPARSED_SOLUTION
        case MathBlock():
            text = block.tex
        case CodeBlock():
            if _SOLUTION_FENCE.match(block.info):
                yield block.start, _UNPARSED_SOLUTION
            if block.missing_closer or not block.fence:  # closed fences may show the syntax
                first_index, text = block.start + bool(block.fence), block.code
    for index, line in enumerate(text.split("\n"), first_index):
        if _SOLUTION_MARKER.match(line):
            yield index, _UNPARSED_SOLUTION


def find_truncated_blocks(
    blocks: Sequence[Block], is_hidden: Callable[[Block], bool]
) -> Iterator[tuple[int, str]]:
    """Yield the line index and message for each block that seems to continue a hidden callout.

    `is_hidden` selects the callouts to check, in `blocks` and their descendants.
    """
    blocks = [block for block in blocks if not isinstance(block, LinkDefinition)]
    for index, block in enumerate(blocks):
        if not block.children and not isinstance(block, Callout):
            continue
        yield from find_truncated_blocks(block.children, is_hidden)
        callout, following = _find_trailing_callout(block, is_hidden), blocks[index + 1 : index + 3]
        if callout and following and _continues_callout(callout, following):
            yield following[0].start, describe_truncation(callout, isinstance(following[0], Quote))


def describe_truncation(callout: Callout, is_quote: bool = False) -> str:
    """Return the message for a line that lacks the prefix of `callout`, or is a quote after it."""
    fix = "Indent each of its lines by four spaces"
    if callout.syntax == "quote":
        fix = "Start each of its lines with '>', blank ones too"
        fix += ", or open a real quote with '> [!quote]'" if is_quote else ""
    name = "solution" if callout.is_solution else "folded text"
    return f"the {name} above ends before this line, which would be shown. {fix}."


def _find_trailing_callout(block: Block, is_hidden: Callable[[Block], bool]) -> Callout | None:
    """Return the outermost hidden callout that `block` ends with, unless a closing tag ends it."""
    while not isinstance(block, HtmlBlock):
        if isinstance(block, Callout) and (block.element or is_hidden(block)):
            return None if block.element else block
        if not block.children:
            break
        block = block.children[-1]
    return None


def _continues_callout(callout: Callout, following: Sequence[Block]) -> bool:
    """Return whether `following[0]` was probably meant to be inside `callout`."""
    block, is_quoted = following[0], callout.syntax == "quote"
    if isinstance(block, _INDEPENDENT_BLOCKS) or (isinstance(block, Callout) and not block.element):
        return False
    if not block.follows_blank_line or (is_quoted and isinstance(block, Quote)):
        return True
    if is_quoted and isinstance(following[-1], Quote) and not following[-1].follows_blank_line:
        return True  # the ">" markers resume directly after it
    if callout.children:
        return bool(callout.children[-1].missing_closer)
    # With no body, only a title such as "0.8" can be the whole answer.
    return bool(callout.fold) or not callout.title or is_solution("", callout.title)


def find_statement_leaks(block: Block, following: Block | None) -> Iterator[tuple[int, str]]:
    """Yield the line index and message for whatever in `block` may not belong in a statement.

    The children of `block` are not checked. `following` is its next sibling.
    """
    match block:
        case Heading() if get_role(block) is None:
            yield block.start, _describe_unknown_role(f"heading '{block.text}'", "End it with")
        case Heading() | Paragraph() if get_role(block) in ("hint", "solution"):
            yield block.start, _SOLUTION_IN_STATEMENT  # nested, so it cannot start a section
        case Callout() if get_role(block) is None:
            name = f"callout '{block.title.strip() or block.type or 'details'}'"
            yield block.start, _describe_unknown_role(name, "End its title with")
        case HtmlBlock() if block.is_solution or block.mark == "hint":
            yield block.start, _SOLUTION_IN_STATEMENT
        case HtmlBlock() if not block.mark and (
            block.tag in _HTML_HEADINGS
            or (block.tag in ("div", "section") and "class" in block.attributes)
        ):
            fix = 'If it is part of the question, add the class "statement". Otherwise move it'
            yield block.start, f"this <{block.tag}> has no known role. {fix} into a callout."
        case CodeBlock() if block.info.startswith("ad-"):  # Obsidian's Admonition plugin
            yield block.start, f"a '{block.info}' block would be printed as code. Use a callout."
        case MathBlock() if (match := _ENVIRONMENT.match(block.tex)) and not is_math_environment(
            match[1]
        ):
            yield block.start, _SOLUTION_IN_STATEMENT  # such as \begin{solution}, printed as typed
        case Table():
            for index, row in enumerate((block.header, [], *block.rows), block.start):
                if any(_has_hidden_element(remove_code_spans(cell)) for cell in row):
                    yield index, _SOLUTION_IN_STATEMENT
        case Paragraph():
            yield from _find_paragraph_leaks(block, following)


def _describe_unknown_role(name: str, instruction: str) -> str:
    return (
        f"the {name} has no role mark, so students would see it even if it is a solution."
        f" {instruction} {{.statement}}, {{.hint}} or {{.solution}}."
    )


def _find_paragraph_leaks(
    paragraph: Paragraph, following: Block | None
) -> Iterator[tuple[int, str]]:
    """Yield the line index and message for each unmarked label or solution-like line."""
    labels = dict(find_unmarked_labels(paragraph))
    lines = remove_code_spans(paragraph.text).split("\n")
    for offset, line in enumerate(lines):
        index, line = paragraph.start + offset, line[:400].rstrip()
        if _BARE_ANSWER_LABEL.fullmatch(line):  # it labels what follows, unless that is hidden
            if offset + 1 < len(lines):
                line += f": {lines[offset + 1]}"
            elif following and not isinstance(following, Callout | Heading):
                line += f": {following.text if isinstance(following, Paragraph) else 'text'}"
            if not _SOLUTION_IN_PROSE.match(line):
                continue
        is_wrapped = offset and _END_OF_SENTENCE.match(line) and lines[offset - 1][-1:].isalpha()
        if index in labels:
            yield index, _describe_unknown_role(f"label '{labels[index]}'", "Follow it with")
        elif (paragraph.mark and not offset) or is_wrapped:
            continue
        elif _SOLUTION_IN_PROSE.match(line) or _has_hidden_element(line):
            yield index, _SOLUTION_IN_STATEMENT
        elif _UNPARSED_BOX.match(line):
            yield index, "this looks like a callout but is not parsed as one. Write '> [!type]'."


def _has_hidden_element(text: str) -> bool:
    """Return whether `text` has a tag with a solution's class, or <details> of unknown role."""
    return "<" in text and (
        any(is_solution(match["classes"]) for match in _HTML_CLASS.finditer(text))
        or any(
            get_title_role(match["summary"] or "") != "solution"
            for match in _INLINE_DETAILS.finditer(text)
        )
    )
