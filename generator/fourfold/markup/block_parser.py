"""Markdown text to a tree of typed blocks with line numbers, on markdown-it-py."""

import re
from collections.abc import Iterator
from functools import cache
from typing import cast

from markdown_it import MarkdownIt, rules_block
from markdown_it.parser_block import ParserBlock
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from mdit_py_plugins.footnote.index import footnote_def

from fourfold.markup import block_rules
from fourfold.markup.block_rules import MARKED_LABEL, BlockState, Rule
from fourfold.markup.comments import strip_comments
from fourfold.markup.model import LimitError
from fourfold.markup.nodes import (
    Block,
    Callout,
    CodeBlock,
    Document,
    FootnoteDefinition,
    Heading,
    HtmlBlock,
    LinkDefinition,
    ListBlock,
    ListItem,
    MathBlock,
    Paragraph,
    Quote,
    Role,
    Table,
    ThematicBreak,
    normalize_label,
    walk_blocks,
)
from fourfold.markup.roles import ROLES, is_solution
from fourfold.markup.syntax import EMBED_CHARACTER, ROLE_MARK, UNPRINTABLE, find_inline_formulas

MAX_LINE_LENGTH = 100_000
MAX_LAZY_LINES = 100_000
_FOOTNOTE = "footnote_reference_open"
_HEADING_ATTRIBUTES = re.compile(r"\{:? *+((?:(?:#|\.(?=[a-zA-Z]))[^\s{}]++ *+)++)\}$")
_TRAILING_BLOCK_ID = re.compile(r"\s\^([A-Za-z0-9-]++)\s*+$")
_ROLE_MARK = re.compile(ROLE_MARK)
_LIST_MARKER_AT_END = re.compile(r"(?:[-*+]|[0-9]+[.)])[ \t]*$")

# Trying only the rules that fit a line's first character is much faster than trying them all.
_RULE_TRIGGERS: tuple[tuple[str, Rule], ...] = (
    (">", rules_block.blockquote),
    ("[", block_rules.parse_callout_marker),
    ("[", footnote_def),
    ("[", rules_block.reference),
    ("!?=", block_rules.parse_admonition),
    ("#", rules_block.heading),
    ("-*_", rules_block.hr),
    ("-*+0123456789", rules_block.list_block),
    ("*_<", block_rules.starts_marked_label),
    ("`~", rules_block.fence),
    ("$\\", block_rules.parse_math_block),
    ("^", block_rules.parse_block_id),
    (EMBED_CHARACTER, block_rules.parse_embed),
)
_RULES_BY_CHARACTER = frozendict(
    {
        character: tuple(rule for triggers, rule in _RULE_TRIGGERS if character in triggers)
        for characters, _ in _RULE_TRIGGERS
        for character in characters
    }
)


def parse_document(text: str, first_line: int = 1, *, inline: bool = False) -> Document:
    """Parse `text`, whose first line has the number `first_line`. Raises LimitError.

    With `inline`, comments are removed but no blocks are parsed.
    """
    text = UNPRINTABLE.sub("", text.replace("\r\n", "\n").replace("\r", "\n")).removesuffix("\n")
    document = strip_comments(text, first_line, lambda lines: _find_fences(lines, first_line))
    if not document.lines:
        document.lines, document.line_numbers = [""], [first_line]
    if not inline:
        _TreeBuilder(document).add_tokens(_tokenize(document))
    return document


def find_formulas(text: str) -> Iterator[str]:
    """Yield the TeX of every formula that rendering the Markdown `text` would typeset."""
    for block in walk_blocks(parse_document(text).blocks):
        match block:
            case MathBlock():
                yield block.tex
            case Paragraph() | Heading():
                yield from find_inline_formulas(block.text)
            case Callout():
                yield from find_inline_formulas(block.title)
            case Table():
                for row in (block.header, *block.rows):
                    for cell in row:
                        yield from find_inline_formulas(cell)


def _find_fences(lines: list[str], first_line: int) -> list[tuple[int, int]]:
    """Return the start and end index of each fenced block in `lines`."""
    tokens = _tokenize(Document(lines, [*range(first_line, first_line + len(lines))]))
    return [(token.map[0], token.map[1]) for token in tokens if token.type == "fence" and token.map]


def _tokenize(document: Document) -> list[Token]:
    """Return markdown-it's block tokens for `document.lines`."""
    if len(longest := max(document.lines, key=len)) > MAX_LINE_LENGTH:
        number = document.get_line_number(document.lines.index(longest))
        raise LimitError(number, f"this line has over {MAX_LINE_LENGTH:,} characters.")
    state = BlockState(document, _get_parser())
    state.md.block.tokenize(state, 0, state.lineMax)
    return state.tokens


class _Parser(MarkdownIt):
    """Leaves link addresses as written: addresses.py checks them and reports the unsafe ones."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url


@cache
def _get_parser() -> MarkdownIt:
    """Return the shared parser, which holds no state between documents."""
    parser = _Parser("zero", {"inline_definitions": True})
    parser.block = _Tokenizer()
    interrupted = ["paragraph", "reference", "blockquote"]
    parser.block.ruler.push("dialect", _interrupts_paragraph, {"alt": interrupted})
    parser.block.ruler.enableOnly(["hr", "dialect"])  # a thematic break also ends a list
    parser.block.ruler.at("hr", rules_block.hr, {"alt": ["list"]})
    return parser


def _interrupts_paragraph(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Return whether `line` starts a block even though no blank line precedes it."""
    assert isinstance(state, BlockState)
    if state.parentType == "blockquote":
        # markdown-it rescans every later line without ">" for each quote, in quadratic time.
        state.lazy_line_count += 1
        if state.lazy_line_count > MAX_LAZY_LINES:
            message = "too many lines touch a quote without its '>'. Separate them by blank lines."
            raise LimitError(state.document.get_line_number(line), message)
    return not state.is_code_block(line) and _apply_rules(state, line, end, True)


def _apply_rules(state: BlockState, line: int, end: int, silent: bool) -> bool:
    """Apply the first rule that matches `line`, and return whether there was one."""
    text = state.get_text(line)
    for rule in _RULES_BY_CHARACTER.get(text[0], ()):
        if silent and rule is rules_block.reference and state.containers[-1] != _FOOTNOTE:
            continue  # a link definition interrupts no paragraph but a footnote's
        if rule(state, line, end, silent):
            return True
    return "<" in text and block_rules.parse_html_tags(state, line, end, silent)


class _Tokenizer(ParserBlock):
    """markdown-it's block loop, in which a rule may also stop in the middle of a line."""

    def tokenize(self, state: StateBlock, startLine: int, endLine: int) -> None:
        """Push the tokens of the container whose opening token was pushed last."""
        assert isinstance(state, BlockState)
        state.containers.append(state.tokens[-1].type if state.tokens else "document")
        state.check_depth(startLine)
        if state.containers[-1] in ("list_item_open", _FOOTNOTE):
            state.tokens[-1].meta["blank"] = startLine > 0 and state.isEmpty(startLine - 1)
            _relax_indent(state, startLine, endLine)
        state.line = startLine
        while (line := state.skipEmptyLines(state.line)) < endLine:
            if state.sCount[line] < state.blkIndent:
                break
            first_token, follows_blank = len(state.tokens), line > 0 and state.isEmpty(line - 1)
            if state.is_code_block(line):
                if not block_rules.parse_embed(state, line, endLine, False):
                    rules_block.code(state, line, endLine, False)
            elif not _apply_rules(state, line, endLine, False):
                block_rules.parse_paragraph(state, line, endLine, False)
            state.tokens[first_token].meta["blank"] = follows_blank
        state.line = max(state.line, min(line, endLine))
        while state.parent_element:
            state.open_elements.pop()
        state.containers.pop()


def _relax_indent(state: BlockState, line: int, end: int) -> None:
    """Let two spaces continue the list item or footnote at `line`, however wide its marker."""
    start = state.bMarks[line]
    marker = _LIST_MARKER_AT_END.search(state.src, start, start + state.tShift[line])
    margin = state.sCount[line] - len(marker[0]) + 2 if marker else state.blkIndent - 2
    if margin < state.blkIndent and not state.is_code_block(line):
        margin = max(margin, state.listIndent + 2)
        state.blkIndent = state.find_minimum_indent(line + 1, end, margin, state.blkIndent)
        state.sCount[line] = state.blkIndent


class _TreeBuilder:
    """Nests a flat token stream into `document.blocks`."""

    def __init__(self, document: Document) -> None:
        self._document = document
        # Each open node, and the level of its Markdown token; None for an HTML element.
        self._stack: list[tuple[Block, int | None]] = [(Block(0, 0, children=document.blocks), -1)]

    def add_tokens(self, tokens: list[Token]) -> None:
        """Add a node for each block in `tokens`."""
        for index, token in enumerate(tokens):
            if token.nesting < 0:
                if token.type != "heading_close":
                    self._close_container(token.level)
            elif token.type == "html_close":
                self._close_element(token.meta["node"])
            elif token.type == "callout_marker":
                self._start_callout(token.meta["node"], token.level - 1)
            elif token.type == "block_id" and self._stack[-1][0].children:
                self._stack[-1][0].children[-1].id = token.meta["node"].id
            elif token.type != "inline":
                node = token.meta.get("node") or self._create_node(tokens, index)
                node.follows_blank_line = token.meta.get("blank", False)
                self._add_node(node)
                if token.type == "html_open":
                    self._stack.append((node, None))
                elif token.nesting and token.type != "heading_open":
                    self._stack.append((node, token.level))
        self._pop_to(1)

    def _create_node(self, tokens: list[Token], index: int) -> Block:
        """Return the node for `tokens[index]`, which one of markdown-it's own rules pushed."""
        token = tokens[index]
        start, end = token.map or (0, 0)
        match token.type:
            case "blockquote_open":
                return Quote(start, end)
            case "heading_open":
                return Heading(start, end, len(token.markup), tokens[index + 1].content)
            case "bullet_list_open" | "ordered_list_open":
                return ListBlock(start, end, token.tag == "ol", int(token.attrs.get("start", 1)))
            case "list_item_open":
                return ListItem(start, end)
            case "hr":
                return ThematicBreak(start, end)
            case "code_block":
                return CodeBlock(start, end, token.content)
            case "fence":
                info = token.info.strip()
                closer = "" if token.content.count("\n") == end - start - 2 else token.markup
                if info == "math":
                    return MathBlock(start, end, token.content, missing_closer=closer)
                return CodeBlock(
                    start, end, token.content, info, token.markup, missing_closer=closer
                )
            case "footnote_reference_open":
                footnote = FootnoteDefinition(start, end, normalize_label(token.meta["label"]))
                self._document.footnotes.setdefault(footnote.label, footnote)
                return footnote
            case "definition":
                label = normalize_label(token.meta["label"])
                link = LinkDefinition(start, end, label, token.meta["url"], token.meta["title"])
                self._document.link_definitions.setdefault(label, link)
                return link
        raise AssertionError(f"unexpected token type '{token.type}'")

    def _add_node(self, node: Block) -> None:
        """Append `node` to the innermost open container, and read its id and role mark."""
        if isinstance(node, Paragraph):
            _extract_paragraph_marks(node)
        elif isinstance(node, Heading):
            node.text, node.id, node.mark = split_attributes(node.text)
        elif isinstance(node, Callout):
            self._classify_callout(node)
        self._stack[-1][0].children.append(node)

    def _classify_callout(self, callout: Callout) -> None:
        """Set the `mark`, `is_solution` and `quote_depth` of `callout`, which is not yet open."""
        if mark := _ROLE_MARK.search(callout.title):
            callout.mark = cast(Role, mark["role"])
            title = callout.title[: mark.start()] + callout.title[mark.end() :]
            callout.title = title.strip() or title
        callout.is_solution = (
            callout.mark == "solution"
            if callout.mark
            else is_solution(callout.type, callout.title, callout.fold)
        )
        callout.quote_depth = sum(
            isinstance(node, Quote) or (isinstance(node, Callout) and node.syntax == "quote")
            for node in (*(node for node, _ in self._stack), callout)
        )

    def _start_callout(self, callout: Callout, quote_level: int) -> None:
        """End the quote at `quote_level` before the marker line, and continue it as `callout`."""
        quote = self._close_container(quote_level)
        if quote:
            callout.end, quote.end = quote.end, callout.start
            if isinstance(quote, Quote) and not quote.children:
                callout.follows_blank_line = quote.follows_blank_line
                self._stack[-1][0].children.pop()
        self._add_node(callout)
        self._stack.append((callout, quote_level))

    def _close_container(self, level: int) -> Block | None:
        """Close and return the Markdown container at `level`, unless a closing tag already has."""
        for depth in range(len(self._stack) - 1, 0, -1):
            node, node_level = self._stack[depth]
            if node_level == level:
                self._pop_to(depth)
                return node
        return None

    def _close_element(self, element: HtmlBlock) -> None:
        """Close `element` and every container that is open inside it."""
        for depth, (node, _) in enumerate(self._stack):
            if node is element:
                self._pop_to(depth)
                return

    def _pop_to(self, depth: int) -> None:
        """Close containers until `depth` remain open."""
        while len(self._stack) > depth:
            node, _ = self._stack.pop()
            if isinstance(node, HtmlBlock):
                if node.missing_closer and node.children:
                    node.end = node.children[-1].end
                self._stack[-1][0].children[-1] = self._classify_element(node)

    def _classify_element(self, element: HtmlBlock) -> Block:
        """Return a callout for <details> or a container with a solution's class, or `element`."""
        classes = element.attributes.get("class", "").lower()
        element.mark = next((role for role in ROLES if role in classes.split()), None)
        element.is_solution = is_solution(classes)
        if element.tag != "details" and not (
            element.is_solution and element.tag in ("div", "section", "p")
        ):
            return element
        callout = Callout(
            element.start,
            element.end,
            "html",
            classes,
            element=element,
            children=element.children,
            mark=element.mark,
            follows_blank_line=element.follows_blank_line,
            missing_closer=element.missing_closer,
        )
        if element.tag == "details":
            callout.fold = "+" if "open" in element.attributes else "-"
            for index, child in enumerate(element.children):
                if isinstance(child, HtmlBlock) and child.tag == "summary":
                    parts = walk_blocks([element.children.pop(index)])
                    texts = (part.text for part in parts if isinstance(part, Paragraph | Heading))
                    callout.title = " ".join(texts).replace("\n", " ")
                    if index == 0 and not child.missing_closer:
                        element.content_start = child.outer_end
                    break
        self._classify_callout(callout)
        return callout


def split_attributes(title: str) -> tuple[str, str, Role | None]:
    """Return the text, id and role mark of a title such as `Rubric {#rubric .solution}`."""
    title = title.rstrip()
    element_id, mark = "", None
    for _ in range(2):  # the id and the mark may each have braces of their own
        if title.endswith("}") and (match := _HEADING_ATTRIBUTES.search(title)):
            names, title = match[1].split(), title[: match.start()].rstrip()
            element_id = next((name[1:] for name in names if name[0] == "#"), element_id)
            mark = next((role for role in ROLES if f".{role}" in names), mark)
    return title, element_id, mark


def _extract_paragraph_marks(paragraph: Paragraph) -> None:
    """Move a label's role mark and a trailing `^id` from the text of `paragraph` to its fields."""
    text = paragraph.text
    if "{" in text and (match := MARKED_LABEL.match(text)):
        paragraph.mark, text = cast(Role, match["role"]), match["labelled"] + text[match.end() :]
    if "^" in text and (match := _TRAILING_BLOCK_ID.search(text)):
        paragraph.id, text = match[1], text[: match.start()]
    paragraph.text = text
