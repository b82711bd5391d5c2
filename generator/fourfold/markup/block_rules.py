"""markdown-it block rules for the syntax that Obsidian, GitHub and MkDocs add to CommonMark.

Each rule has markdown-it's signature. It returns whether its syntax starts at `line`, and unless
`silent` it pushes tokens and advances `state.line`, reading no further than `end`.
"""

import re
from collections.abc import Callable
from html import unescape
from itertools import islice
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

from fourfold.markup import tables
from fourfold.markup.model import LimitError
from fourfold.markup.nodes import (
    Block,
    Callout,
    CodeBlock,
    Document,
    EmbedBlock,
    Heading,
    HtmlBlock,
    MathBlock,
    Paragraph,
    Table,
)
from fourfold.markup.roles import is_solution
from fourfold.markup.sanitizer import BLOCK_TAGS, parse_attributes
from fourfold.markup.syntax import (
    EMBED_CHARACTER,
    HTML_TAG,
    LABEL,
    MATH_BLOCK_OPENER,
    MAX_NESTING,
    OPAQUE_SPAN,
    ROLE_MARK,
    remove_code_spans,
)

type Rule = Callable[[BlockState, int, int, bool], bool]

MARKED_LABEL = re.compile(rf"(?P<labelled>{LABEL}) *{ROLE_MARK}")
_MAX_FORMULA_LINES = 100
_MAX_SPANS_BEFORE_TAG = 1000
_CALLOUT = re.compile(r"\[! *+([^\]|]{1,60})(?:\|[^\]]*+)?\](?!\()([+-]?)[ \t]*+(.*)")
_ADMONITION = re.compile(
    rf"(!!!|\?\?\?\+?) *+([^\W\d][\w -]{{0,60}}+)(?:[\"'“](.*)[\"'”])? *({ROLE_MARK})? *$"
)
_TAB = re.compile(rf'===([+!]{{0,2}}) ++"(.*)" *({ROLE_MARK})? *$')
_MATH_OPENER = re.compile(MATH_BLOCK_OPENER)
_SETEXT_UNDERLINE = re.compile(r"(=++|-++)\s*$")
_BLOCK_ID = re.compile(r"\^([A-Za-z0-9-]++)\s*$")
_TAG_OUTSIDE_SPANS = re.compile(f"{OPAQUE_SPAN}|{HTML_TAG}")
_CLOSING_TAG = re.compile(r"</([a-zA-Z0-9]+)")
_CODE_TAG = re.compile(r"</?code[^<>]*>")
# The open elements that each of these opening tags closes, as in HTML.
_IMPLIED_END_TAGS = frozendict(
    li=("li",), p=("p",), td=("td", "th"), th=("td", "th"), tr=("td", "th", "tr")
)


class _OpenElement(NamedTuple):
    node: HtmlBlock
    depth: int  # the number of Markdown containers around it


class BlockState(StateBlock):
    """markdown-it's parser state, plus the open containers and HTML elements."""

    def __init__(self, document: Document, parser: MarkdownIt) -> None:
        super().__init__("\n".join(document.lines) + "\n", parser, {}, [])
        self.document = document
        self.containers: list[str] = []  # the type of each one's opening token
        self.open_elements: list[_OpenElement] = []
        self.lazy_line_count = 0
        self.embed_count = self.embeds_counted_to = 0  # EMBED_CHARACTERs before that offset
        self.closing_tags = set(_CLOSING_TAG.findall(self.src.lower()) if "</" in self.src else ())

    @property
    def parent_element(self) -> HtmlBlock | None:
        """The HTML element that directly contains the current line, if any."""
        is_direct = self.open_elements and self.open_elements[-1].depth == len(self.containers)
        return self.open_elements[-1].node if is_direct else None

    def is_code_block(self, line: int) -> bool:
        """Return whether `line` is indented code. Indentation inside HTML is only layout."""
        return self.sCount[line] - self.blkIndent >= 4 and not self.parent_element

    def get_text(self, line: int) -> str:
        """Return `line` without container markers and indentation."""
        return self.src[self.bMarks[line] + self.tShift[line] : self.eMarks[line]]

    def push_node(self, node: Block, token_type: str = "node", nesting: int = 0) -> None:
        """Push a token that carries `node`. A `nesting` of 1 opens a container."""
        self.push(token_type, "", 1 if nesting else 0).meta["node"] = node

    def resume_at(self, line: int, rest: str) -> None:
        """Continue parsing at `rest`, a suffix of `line`, or on the next line if it is blank."""
        if rest := rest.lstrip():
            self.line = line
            self.tShift[line] = self.eMarks[line] - len(rest) - self.bMarks[line]
        else:
            self.line = line + 1

    def is_interrupted(self, line: int, end: int) -> bool:
        """Return whether `line` starts a block that can interrupt a paragraph."""
        return self.md.block.ruler.getRules("paragraph")[0](self, line, end, True)

    def find_minimum_indent(self, line: int, end: int, margin: int, default: int) -> int:
        """Return the least indent, up to `default`, of the run of lines indented by `margin`."""
        for index in range(line, end):
            if not self.isEmpty(index):
                if self.sCount[index] < margin:
                    break
                default = min(default, self.sCount[index])
        return default

    def check_depth(self, line: int) -> None:
        """Raise LimitError if more than MAX_NESTING containers and elements are open."""
        if len(self.containers) + len(self.open_elements) > MAX_NESTING:
            message = f"blocks are nested more than {MAX_NESTING} deep here."
            raise LimitError(self.document.get_line_number(line), message)


def parse_paragraph(state: BlockState, line: int, end: int, silent: bool) -> bool:
    """Parse a paragraph, or the setext heading or table that a later line turns it into."""
    texts: list[str] = []
    index, formula_end = line, -1
    outer_type, state.parentType = state.parentType, "paragraph"
    while index < end and not state.isEmpty(index):
        text, is_inside = state.get_text(index), state.sCount[index] >= state.blkIndent
        if texts and not (index <= formula_end and is_inside):
            if is_inside and text[0] in "=-|:" and not state.is_code_block(index):
                if _SETEXT_UNDERLINE.match(text):
                    level = 1 if text[0] == "=" else 2
                    state.push_node(Heading(line, index + 1, level, "\n".join(texts), True))
                    state.line, state.parentType = index + 1, outer_type
                    return True
                if alignments := _match_delimiter_row(state, index, texts[-1]):
                    if len(texts) > 1:
                        state.push_node(Paragraph(line, index - 1, "\n".join(texts[:-1])))
                    state.parentType = outer_type
                    _parse_table(state, index - 1, end, texts[-1], alignments)
                    return True
            if state.sCount[index] >= 0 and state.is_interrupted(index, end):
                break
        if index > formula_end and "$$" in text and remove_code_spans(text).count("$$") % 2:
            formula_end = _find_line_with(state, index, "$$", stop_at_blank=True)
        texts.append(text)
        index += 1
    state.push_node(Paragraph(line, index, "\n".join(texts)))
    state.line, state.parentType = index, outer_type
    return True


def starts_marked_label(state: BlockState, line: int, end: int, silent: bool) -> bool:
    """Interrupt a paragraph at a label with a role mark, such as `**Rubric:** {.solution}`."""
    return silent and bool(MARKED_LABEL.match(state.get_text(line)))


def _match_delimiter_row(state: BlockState, line: int, header: str) -> list[str]:
    """Return the column alignments if `line` is a table's delimiter row that fits `header`."""
    alignments = tables.parse_alignments(state.get_text(line))
    if alignments and len(tables.split_cells(header, len(alignments))) != len(alignments):
        state.document.report(
            line, "this delimiter row and the table's header differ in their columns."
        )
        return []
    return alignments


def _parse_table(
    state: BlockState, line: int, end: int, header: str, alignments: list[str]
) -> None:
    """Push the table whose header row is `line`."""
    rows, index = [], line + 2
    while index < end and state.sCount[index] >= state.blkIndent:
        text = state.get_text(index)
        if "|" not in text or state.is_code_block(index) or state.is_interrupted(index, end):
            break
        rows.append(tables.split_cells(text, len(alignments)))
        index += 1
    header_cells = tables.split_cells(header, len(alignments))
    state.push_node(Table(line, index, alignments, header_cells, rows))
    state.line = index


def parse_callout_marker(state: BlockState, line: int, end: int, silent: bool) -> bool:
    """Parse `[!type]- Title` in a quote. The callout runs to the next marker or the quote's end."""
    containers = state.containers if silent else state.containers[-1:]
    if "blockquote_open" not in containers or not (match := _CALLOUT.match(state.get_text(line))):
        return False
    if not silent:
        kind, fold, title = match.groups()
        callout = Callout(line, line + 1, "quote", kind.strip().lower(), title.strip(), fold)
        state.push_node(callout, "callout_marker")
        state.line = line + 1
        is_lazy = line + 1 < end and state.sCount[line + 1] < 0  # text touches the title
        if is_lazy and not is_solution(callout.type, title, fold):
            parse_paragraph(state, line + 1, end, False)
    return True


def parse_admonition(state: BlockState, line: int, end: int, silent: bool) -> bool:
    """Parse `!!! type "Title"`, `??? type` or the tab `=== "Title"`, and its indented body."""
    text = state.get_text(line)
    if match := _TAB.match(text):
        title = match[2] + (match[3] or "")
        callout = Callout(line, line, "tab", "", title, tab_flags=match[1])
    elif match := _ADMONITION.match(text):
        title = (" " if match[3] == "" else match[3] or "") + (match[4] or "")
        fold = {"???": "-", "???+": "+"}.get(match[1], "")
        callout = Callout(line, line, "admonition", match[2].strip().lower(), title, fold)
    else:
        return False
    if not silent:
        outer_indent, indent = state.blkIndent, state.sCount[line]
        state.push_node(callout, "admonition_open", 1)
        state.blkIndent = state.find_minimum_indent(line + 1, end, indent + 2, indent + 4)
        state.md.block.tokenize(state, line + 1, end)
        state.blkIndent, callout.end = outer_indent, state.line
        state.push("admonition_close", "", -1)
    return True


def parse_math_block(state: BlockState, line: int, end: int, silent: bool) -> bool:
    """Parse a formula that starts a line with `$$`, `\\[` or `\\begin{…}`."""
    text = state.get_text(line)
    if not (match := _MATH_OPENER.match(text)):
        return False
    environment = match["environment"]
    closer = f"\\end{{{environment}}}" if environment else "$$" if text[0] == "$" else "\\]"
    body = text if environment else text[2:]
    _, found_closer, rest = body.partition(closer)
    if rest.strip() and closer == "$$":
        return False  # a formula within a sentence
    if not found_closer and _find_line_with(state, line, closer, stop_at_blank=False) < 0:
        state.document.report(line, f"this formula is never closed with {closer}.")
        return False
    if not silent:
        tex, block_end, missing_closer = _read_until(state, line, end, body, closer)
        tex += closer if environment and not missing_closer else ""
        state.push_node(MathBlock(line, block_end, tex, missing_closer=missing_closer))
    return True


def _find_line_with(state: BlockState, line: int, closer: str, stop_at_blank: bool) -> int:
    """Return the index of the next line after `line` that holds `closer`, or -1."""
    following = state.document.lines[line + 1 : line + _MAX_FORMULA_LINES]
    for index, text in enumerate(following, line + 1):
        if closer in text:
            return index
        if stop_at_blank and not text.strip(" >"):
            break
    return -1


def _read_until(
    state: BlockState, line: int, end: int, text: str, closer: str
) -> tuple[str, int, str]:
    """Consume `text`, the rest of `line`, and later lines up to `closer` or the container's end.

    Return the content, the index after its last line, and `closer` if it was not found.
    """
    texts = []
    while closer not in text:
        texts.append(text)
        line += 1
        if line >= end or (state.sCount[line] < state.blkIndent and not state.isEmpty(line)):
            state.line = line
            return "\n".join(texts), line, closer
        text = state.getLines(line, line + 1, state.blkIndent, False)
    content, _, rest = text.partition(closer)
    state.resume_at(line, rest)
    return "\n".join((*texts, content)), line + 1, ""


def parse_block_id(state: BlockState, line: int, end: int, silent: bool) -> bool:
    """Parse a line such as `^name`, which names the block above it."""
    has_sibling = silent or (state.tokens and state.tokens[-1].nesting <= 0)
    if not (has_sibling and (match := _BLOCK_ID.match(state.get_text(line)))):
        return False
    if not silent:
        state.push_node(Paragraph(line, line + 1, match[0], id=match[1]), "block_id")
        state.line = line + 1
    return True


def parse_embed(state: BlockState, line: int, end: int, silent: bool) -> bool:
    """Parse a line that holds only EMBED_CHARACTER."""
    if state.get_text(line).rstrip() != EMBED_CHARACTER:
        return False
    if not silent:
        offset = state.bMarks[line]
        state.embed_count += state.src.count(EMBED_CHARACTER, state.embeds_counted_to, offset)
        state.push_node(EmbedBlock(line, line + 1, state.embed_count))
        state.line, state.embeds_counted_to = line + 1, offset
    return True


def parse_html_tags(state: BlockState, line: int, end: int, silent: bool) -> bool:
    """Parse the block-level tags of a line. They open and close containers of Markdown."""
    text = state.get_text(line)
    if text[0] == "|" or not (found := _find_block_tag(state, text)):
        return False
    if silent:
        return True
    line_length, is_first = len(state.document.lines[line]), True
    while found:
        tag, attributes = found
        name, before, rest = tag["tag"].lower(), text[: tag.start()].strip(), text[tag.end() :]
        if before:
            _push_text(state, line, before)
        if tag["slash"]:
            element = _close_element(state, name, line, line_length - len(text) + tag.start())
            element.outer_end, element.end = (line, line_length - len(rest)), line + 1
            element.fills_lines &= not rest.strip()
        elif name == "pre":
            code, block_end, closer = _read_until(state, line, end, rest, "</pre>")
            code = unescape(_CODE_TAG.sub("", code)).strip("\n") + "\n"
            state.push_node(CodeBlock(line, block_end, code, missing_closer=closer))
            return True
        else:
            while (parent := state.parent_element) and parent.tag in _IMPLIED_END_TAGS.get(
                name, ()
            ):
                _close_element(state, parent.tag, line, line_length - len(text) + tag.start())
            element = HtmlBlock(line, line + 1, name, attributes, (line, line_length - len(rest)))
            element.missing_closer, element.fills_lines = f"</{name}>", is_first and not before
            state.push_node(element, "html_open")
            state.open_elements.append(_OpenElement(element, len(state.containers)))
            state.check_depth(line)
        text, is_first = rest, False
        found = _find_block_tag(state, text)
    state.resume_at(line, text)
    return True


def _push_text(state: BlockState, line: int, text: str) -> None:
    """Add `text`, which precedes a tag on `line`, to the paragraph above or to a new one."""
    previous = state.tokens[-1].meta.get("node") if state.tokens else None
    if isinstance(previous, Paragraph) and previous.end == line and not previous.id:
        previous.text, previous.end = f"{previous.text}\n{text}", line + 1
    else:
        state.push_node(Paragraph(line, line + 1, text))


def _close_element(state: BlockState, tag: str, line: int, column: int) -> HtmlBlock:
    """Close and return the innermost open `tag`, whose content ends at `line` and `column`."""
    while (element := state.open_elements.pop().node).tag != tag:
        pass
    element.missing_closer, element.end = "", line + 1
    element.content_end = element.outer_end = line, column
    state.push_node(element, "html_close")
    return element


def _find_block_tag(state: BlockState, text: str) -> tuple[re.Match[str], dict[str, str]] | None:
    """Return the first block-level tag in `text` that has a partner, with its attributes.

    A tag without one is prose, as in "the <table> element".
    """
    for tag in islice(_TAG_OUTSIDE_SPANS.finditer(text), _MAX_SPANS_BEFORE_TAG):
        name = (tag["tag"] or "").lower()
        if name not in BLOCK_TAGS or (attributes := parse_attributes(tag["attributes"])) is None:
            continue
        if tag["slash"]:
            has_partner = any(element.node.tag == name for element in state.open_elements)
        else:
            has_partner = (
                name in state.closing_tags
                or (name == "details" and tag.start() == 0)
                or (name in _IMPLIED_END_TAGS and state.parent_element is not None)
            )
        if has_partner:
            return tag, attributes
    return None
