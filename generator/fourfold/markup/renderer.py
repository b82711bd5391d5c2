"""Typed blocks to HTML."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from html import escape
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement

from fourfold.diagnostics import Diagnostic, sort_diagnostics
from fourfold.markup import callouts, sanitizer
from fourfold.markup.addresses import Destination, get_block_anchor, split_wikilink
from fourfold.markup.block_parser import parse_document
from fourfold.markup.code import render_code
from fourfold.markup.context import RenderContext, Source
from fourfold.markup.elements import (
    BlockElement,
    RawHtml,
    copy_without_links,
    extract_text,
    serialize_html,
    unwrap_paragraphs,
)
from fourfold.markup.footnotes import Footnotes
from fourfold.markup.inline import InlineNode, append_inline
from fourfold.markup.leaks import check_document
from fourfold.markup.math import MathMode
from fourfold.markup.model import (
    MAX_CHARACTERS,
    LimitError,
    LinkResolver,
    OutlineEntry,
    RenderedMarkdown,
    TrustedHtml,
)
from fourfold.markup.nodes import (
    Block,
    Callout,
    CodeBlock,
    EmbedBlock,
    Heading,
    HtmlBlock,
    ListBlock,
    ListItem,
    MathBlock,
    Paragraph,
    Quote,
    Table,
    ThematicBreak,
)
from fourfold.markup.slugs import slugify
from fourfold.markup.spans import SpanParser
from fourfold.markup.syntax import escape_markdown
from fourfold.translation import gettext

MAX_NOTE_DEPTH = 5
MAX_EXPANSION = 1_000_000  # characters of embedded notes, plus table cells
_MIN_NOTE_SIZE = 1000  # so that many empty notes also reach MAX_EXPANSION
_PLAIN_TEXT = re.compile(r"(?:[^\W_]|[ ,.;:?!'’()/+-])*")
_TITLE_MARKUP = re.compile(r"[$`*]|\\\(")
_TASK_MARKER = re.compile(r"\[([ xX])\] +")


def render_markdown(
    text: str,
    *,
    math: MathMode = "mathml",
    resolver: LinkResolver | None = None,
    embeds: Sequence[TrustedHtml] = (),
    id_prefix: str = "",
    inline: bool = False,
    solutions: bool = True,
    first_line: int = 1,
    heading_shift: int = 0,
    unfolded: bool = False,
    with_text: bool = True,
    transform: Callable[[Element], None] | None = None,
) -> RenderedMarkdown:
    """Render `text` as HTML. Errors in it are returned as problems and never raised.

    `embeds` fill its EmbedBlocks in order. `inline` parses no blocks and adds no paragraph.
    Without `solutions`, they are left out. `unfolded` opens every callout and tab, for paper.
    `with_text` also extracts the search text. `transform` edits the tree before it is written.
    """
    if inline and _PLAIN_TEXT.fullmatch(text):
        return RenderedMarkdown(text.strip(), " ".join(text.split()))
    context = RenderContext(math, id_prefix, solutions, heading_shift, unfolded)
    try:
        if len(text) > MAX_CHARACTERS:
            raise LimitError(first_line, f"this text has over {MAX_CHARACTERS:,} characters.")
        source = Source(parse_document(text, first_line, inline=inline), resolver, embeds)
        renderer = _Renderer(context)
        root = renderer.render_source(source, inline)
        headings = tuple(renderer.assign_heading_ids(source))
        search_text = extract_text(root, context.solution_elements) if with_text else ""
        if transform:
            transform(root)
        html = serialize_html(root)
    except LimitError as error:
        return RenderedMarkdown("", problems=(Diagnostic("", error.line, error.message),))
    except RecursionError:
        message = "the markup in this text is nested too deeply."
        return RenderedMarkdown("", problems=(Diagnostic("", first_line, message),))
    problems = sort_diagnostics(source.document.problems) if source.document.problems else ()
    return RenderedMarkdown(html, search_text, headings, frozenset(context.ids), problems)


def render_plain_title(title: str) -> str:
    """Return the words of `title` without math, code or emphasis marks, or `title` on an error."""
    if not _TITLE_MARKUP.search(title):
        return title
    rendered = render_markdown(title, inline=True)
    return title if rendered.problems or not rendered.text else rendered.text


class _Renderer:
    """Builds the element tree of one text. Each `_append_…` adds one kind of block to `parent`."""

    def __init__(self, context: RenderContext) -> None:
        self._context = context
        self._root = Element("div")
        self._footnotes = Footnotes(context)
        self._headings: list[tuple[Element, Heading, bool]] = []  # True if in the page's outline
        self._expansion = 0

    def render_source(self, source: Source, inline: bool) -> Element:
        """Return an element that holds the rendered `source` and its footnotes."""
        if inline:
            self._append_text(self._root, source, 0, "\n".join(source.document.lines))
        else:
            check_document(source.document)
            self._append_blocks(self._root, source, source.document.blocks)
        self._footnotes.append_pending(self._root, self._append_blocks)
        return self._root

    def assign_heading_ids(self, source: Source) -> Iterator[OutlineEntry]:
        """Give each heading an id and yield the outline. Explicit ids win, then the outline's."""
        context = self._context
        for element, heading, _ in sorted(self._headings, key=lambda h: (not h[1].id, not h[2])):
            name = heading.id or slugify(extract_text(element, context.solution_elements))
            element.set("id", context.create_id(name or "section"))
        for element, heading, is_in_outline in self._headings:
            if not is_in_outline:
                continue
            yield OutlineEntry(
                int(element.tag[1]),
                element.attrib["id"],
                extract_text(element, context.solution_elements),
                serialize_html(copy_without_links(element, Element("span"))),
                source.get_page_line(heading.start),
            )
            # A wikilink names a heading by its source text, whatever id it was given.
            alias = "" if "](" in heading.text else slugify(heading.text)
            if alias and context.id_prefix + alias not in context.ids:
                SubElement(element, "span", id=context.create_id(alias))

    def _append_blocks(self, parent: Element, source: Source, blocks: list[Block]) -> None:
        for are_tabs, run in groupby(filter(self._is_visible, blocks), _is_tab):
            if are_tabs and not self._context.unfolded:
                self._append_tabs(parent, source, [tab for tab in run if isinstance(tab, Callout)])
                continue
            for block in run:
                first = len(parent)
                self._append_block(parent, source, block)
                if block.id and not isinstance(block, Heading) and len(parent) > first:
                    parent[first].set("id", self._context.create_id(get_block_anchor(block.id)))

    def _is_visible(self, block: Block) -> bool:
        """Return False for hidden HTML, and for a solution if those are left out."""
        element = block.element if isinstance(block, Callout) else block
        if isinstance(element, HtmlBlock) and sanitizer.is_hidden(element.attributes):
            return False
        return self._context.solutions or not block.is_solution

    def _append_block(self, parent: Element, source: Source, block: Block) -> None:
        match block:
            case Paragraph():
                self._append_paragraph(parent, source, block)
            case EmbedBlock() if block.index < len(source.embeds):
                html, text = source.embeds[block.index]
                parent.append(RawHtml(html, f" {text} "))
            case Heading():
                level = min(max(block.level + self._context.heading_shift, 1), 6)
                element = SubElement(parent, f"h{level}")
                self._append_text(element, source, block.start, block.text)
                self._headings.append((element, block, parent is self._root))
            case MathBlock():
                formula = self._create_parser(source, block.start).render_math(block.tex, True)
                SubElement(parent, "p", {"class": "equation"}).append(formula)
            case Callout():
                self._append_callout(parent, source, block)
            case Quote():
                self._append_blocks(SubElement(parent, "blockquote"), source, block.children)
            case ListBlock():
                self._append_list(parent, source, block)
            case ListItem():  # a closing tag ended its list early
                self._append_list(parent, source, ListBlock(0, 0, False, 1, children=[block]))
            case Table():
                self._append_table(parent, source, block)
            case HtmlBlock():
                self._append_html(parent, source, block)
            case ThematicBreak():
                SubElement(parent, "hr")
            case CodeBlock():
                code = RawHtml(render_code(block.code, block.info), block.code)
                SubElement(parent, "div", {"class": "code"}).append(code)

    def _create_parser(self, source: Source, line_index: int) -> SpanParser:
        return SpanParser(self._context, self._footnotes, source, line_index)

    def _append_text(self, parent: Element, source: Source, line_index: int, text: str) -> None:
        nodes = self._create_parser(source, line_index).parse_text(text.strip())
        append_inline(parent, nodes, source, line_index)

    def _append_paragraph(
        self, parent: Element, source: Source, paragraph: Paragraph, *prefix: InlineNode
    ) -> None:
        """Append `prefix` and `paragraph`, which an embedded note or <hr> splits in two."""
        parser = self._create_parser(source, paragraph.start)
        parser.render_note = self._render_note
        nodes = (*prefix, *parser.parse_text(paragraph.text))
        for are_blocks, group in groupby(nodes, lambda node: isinstance(node, BlockElement)):
            run = list(group)
            if are_blocks:
                append_inline(parent, run, source, paragraph.start)
                continue
            if isinstance(run[0], str):
                run[0] = run[0].lstrip()
            if isinstance(run[-1], str):
                run[-1] = run[-1].rstrip()
            if run != [""]:
                append_inline(SubElement(parent, "p"), run, source, paragraph.start)

    def _append_children(self, element: Element, source: Source, block: Block) -> None:
        """Append the children of `block`. A solution keeps its footnotes inside `element`."""
        outer_footnotes = self._footnotes.pending
        if block.is_solution:
            self._context.solution_elements.add(element)
            self._footnotes.pending = deque()
        if isinstance(block, Callout) and element.get("class") != "tab":
            is_folding = element.tag == "details"
            if is_folding or block.title != " ":
                title = SubElement(element, "summary" if is_folding else "p")
                title.set("class", "callout-title")
                self._append_text(title, source, block.start, _get_title(block))
        self._append_blocks(element, source, block.children)
        if block.is_solution:
            self._footnotes.append_pending(element, self._append_blocks)
            self._footnotes.pending = outer_footnotes

    def _append_callout(self, parent: Element, source: Source, callout: Callout) -> None:
        look = "solution" if callout.is_solution else f"callout-{callouts.get_family(callout.type)}"
        fold = callout.fold or ("-" if callout.is_solution and callout.children else "")
        is_folding = bool(fold) and not self._context.unfolded
        element = SubElement(parent, "details" if is_folding else "div")
        element.set("class", f"callout {look}")
        if is_folding and fold == "+":
            element.set("open", "open")
        if callout.element and "id" in callout.element.attributes:
            element.set("id", self._context.create_id(callout.element.attributes["id"]))
        self._append_children(element, source, callout)

    def _append_tabs(self, parent: Element, source: Source, tabs: list[Callout]) -> None:
        """Append `tabs` with radio buttons, which work by keyboard and without scripts."""
        create_id = self._context.create_id
        for index, tab in enumerate(tabs):
            if index == 0 or "!" in tab.tab_flags:
                group_id, selected = create_id("tabs"), None
                group = SubElement(parent, "div", {"class": "tabs", "id": group_id})
            button = SubElement(group, "input", type="radio", name=group_id, id=create_id("tab"))
            if not tab.is_solution and (selected is None or "+" in tab.tab_flags):
                if selected is not None:
                    del selected.attrib["checked"]
                (selected := button).set("checked", "checked")
            label = SubElement(group, "label", {"for": button.attrib["id"]})
            self._append_text(label, source, tab.start, tab.title)
            self._append_children(SubElement(group, "div", {"class": "tab"}), source, tab)

    def _append_list(self, parent: Element, source: Source, block: ListBlock) -> None:
        element = SubElement(parent, "ol" if block.is_ordered else "ul")
        if block.first_number != 1:
            element.set("start", str(block.first_number))
            # WeasyPrint reads only the style.
            element.set("style", f"counter-reset:list-item {block.first_number - 1}")
        items = block.children
        later_blocks = (*items[1:], *(child for item in items for child in item.children[1:]))
        is_tight = not any(later.follows_blank_line for later in later_blocks)
        for item in items:
            entry, children = SubElement(element, "li"), item.children
            first = children[0] if children else None
            if isinstance(first, Paragraph) and (task := _TASK_MARKER.match(first.text)):
                entry.set("class", "task")
                rest = Paragraph(first.start, first.end, first.text[task.end() :])
                self._append_paragraph(entry, source, rest, _render_checkbox(task[1] != " "))
                if first.id:
                    entry.set("id", self._context.create_id(get_block_anchor(first.id)))
                children = children[1:]
            self._append_blocks(entry, source, children)
            if is_tight:
                unwrap_paragraphs(entry)

    def _append_table(self, parent: Element, source: Source, block: Table) -> None:
        table = SubElement(_append_table_frame(parent), "table")
        column_count = len(block.alignments)
        self._count_expansion(source, block.start, column_count * len(block.rows))
        sections = [("thead", block.start, [block.header]), ("tbody", block.start + 2, block.rows)]
        for tag, first_index, rows in sections[: 2 if block.rows else 1]:
            section = SubElement(table, tag)
            for line_index, cells in enumerate(rows, first_index):
                if any(cells[column_count:]):
                    message = "this row has more cells than the table. Write a bar as \\|."
                    source.report(line_index, message)
                row, padded = SubElement(section, "tr"), cells + [""] * (column_count - len(cells))
                for text, alignment in zip(padded, block.alignments, strict=False):
                    cell = SubElement(row, "th" if text and tag == "thead" else "td")
                    if alignment:
                        cell.set("style", f"text-align:{alignment}")
                    self._append_text(cell, source, line_index, text)

    def _append_html(self, parent: Element, source: Source, block: HtmlBlock) -> None:
        if block.tag == "table":
            parent = _append_table_frame(parent)
        element = SubElement(parent, block.tag)
        self._create_parser(source, block.start).set_attributes(element, block.attributes)
        self._append_children(element, source, block)
        if block.tag == "p" and (len(element) > 1 or any(child.tag != "p" for child in element)):
            element.tag = "div"
        elif block.tag in sanitizer.TEXT_TAGS and len(element) == 1:
            unwrap_paragraphs(element)

    def _count_expansion(self, source: Source, line_index: int, size: int) -> None:
        """Add `size` to the output that has no source text. Raises LimitError past the limit."""
        self._expansion += size
        if self._expansion > MAX_EXPANSION:
            message = "embedded notes and tables make this page too large."
            raise LimitError(source.get_page_line(line_index), message)

    def _render_note(self, destination: Destination) -> Element | None:
        """Return the note or section that `![[destination]]` embeds, or report why not."""
        host, line_index = destination.source, destination.line_index
        name, anchor = split_wikilink(destination.address)
        if not (note := destination.call_resolver(lambda resolver: resolver.load_note(name))):
            return None
        label = f"{note.name}#{anchor}" if anchor else note.name
        self._count_expansion(host, line_index, max(len(note.text), _MIN_NOTE_SIZE))
        if label in host.note_names or len(host.note_names) >= MAX_NOTE_DEPTH:
            reason = "embeds itself" if label in host.note_names else "is embedded too deeply"
            host.report(line_index, f"'{label}' {reason}, so it is left out.")
            return None
        try:
            document = parse_document(note.text)
        except LimitError as error:
            raise LimitError(host.get_page_line(line_index), error.message) from None
        names = (*host.note_names, label)
        source = Source(document, note.resolver, note.embeds, names, (host, line_index))
        check_document(document)
        for problem in document.problems:
            source.report(0, problem.message, problem.severity)
        blocks = _find_section(document.blocks, anchor) if anchor else document.blocks
        if blocks is None:
            section_name = destination.address.rpartition("#")[2]
            host.report(line_index, f"'{note.name}' has no heading or block '{section_name}'.")
            return None
        element = BlockElement("div", {"class": "embed"})
        host_solutions = self._context.solutions
        self._context.solutions = host_solutions and note.solutions
        self._append_blocks(element, source, blocks)
        self._context.solutions = host_solutions
        return element


def _find_section(blocks: list[Block], anchor: str) -> list[Block] | None:
    """Return the heading's section or the block that `anchor` names, unless it is in a solution."""
    for index, block in enumerate(blocks):
        if isinstance(block, Heading) and anchor in (slugify(block.id), slugify(block.text)):
            ends = (
                end
                for end, later in enumerate(blocks[index + 1 :], index + 1)
                if isinstance(later, Heading) and later.level <= block.level
            )
            return blocks[index : next(ends, None)]
        if block.id and get_block_anchor(block.id) == anchor:
            return [block]
        if not block.is_solution and (section := _find_section(block.children, anchor)):
            return section
    return None


def _is_tab(block: Block) -> bool:
    return isinstance(block, Callout) and block.syntax == "tab"


def _get_title(callout: Callout) -> str:
    """Return the title of `callout`, or else the default one for its type."""
    callout_type = "solution" if callout.element and callout.is_solution else callout.type
    return callout.title.strip() or escape_markdown(
        callouts.get_default_title(callout_type or "details")
    )


def _append_table_frame(parent: Element) -> Element:
    """Append and return the container in which a wide table scrolls."""
    return SubElement(parent, "div", {"class": "table-frame", "tabindex": "0"})


def _render_checkbox(is_checked: bool) -> RawHtml:
    """Return a task's checkbox. It is no <input>, which WeasyPrint cannot set within a line."""
    label, tick = (gettext("Done"), "✓") if is_checked else (gettext("To do"), "\xa0")
    return RawHtml(f'<span class="checkbox" role="img" aria-label="{escape(label)}">{tick}</span> ')
