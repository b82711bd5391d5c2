"""Slices of a parsed document as numbered lines, for callers that cut a page into parts."""

import re
from collections.abc import Iterable, Sequence
from textwrap import dedent
from typing import NamedTuple

from fourfold.markup.nodes import Block, Callout, CodeBlock, Document, normalize_label, walk_blocks
from fourfold.markup.syntax import ROLE_MARK

_BRACKETED_LABEL = re.compile(r"\[([^\[\]]+)\]")
_ROLE_MARK = re.compile(f" *{ROLE_MARK}")


class Line(NamedTuple):
    number: int
    text: str
    code: bool = False  # it is part of a code block


type Lines = Sequence[Line]
type LineMap = dict[int, Line]  # by line index


def get_lines(document: Document) -> list[Line]:
    """Return `document.lines` with their source numbers and code flags."""
    is_code = [False] * len(document.lines)
    for block in walk_blocks(document.blocks):
        if isinstance(block, CodeBlock):
            is_code[block.start : block.end] = [True] * (block.end - block.start)
    return list(map(Line, document.line_numbers, document.lines, is_code, strict=True))


def trim_blank_lines(lines: Lines) -> list[Line]:
    """Return `lines` without the lines at either end that hold at most quote markers."""
    start, end = 0, len(lines)
    while start < end and not lines[start].text.strip(" \t>"):
        start += 1
    while start < end and not lines[end - 1].text.strip(" \t>"):
        end -= 1
    return list(lines[start:end])


def get_callout_body(callout: Callout, lines: Lines) -> tuple[LineMap, int | None]:
    """Return the body of `callout` by line index, without the container's markers and indent.

    Also return the index of the first line that lacks them (a lazy continuation), or None.
    """
    first, last = callout.start + 1, callout.end - 1
    if element := callout.element:
        (first, first_column), (last, last_column) = element.content_start, element.content_end
    texts = [line.text for line in lines[first : last + 1]]
    if element:
        texts[-1] = texts[-1][:last_column]
        texts[0] = texts[0][first_column:].lstrip()
    markers = re.compile(rf"(?:[ \t]*>){{{callout.quote_depth}}}[ \t]?")
    lazy_indexes = []
    for offset in range(bool(element), len(texts) if callout.quote_depth else 0):
        if match := markers.match(texts[offset]):
            texts[offset] = texts[offset][match.end() :]
        elif texts[offset].strip(" \t>"):
            lazy_indexes.append(first + offset)
    if callout.syntax != "quote" and (indented := texts[bool(element) :]):
        indented = [text.expandtabs(4) for text in indented]
        if not element:
            lazy_indexes += (i for i, text in enumerate(indented, first) if text[:2].strip())
        texts[bool(element) :] = dedent("\n".join(indented)).split("\n")
    body = {index: lines[index]._replace(text=text) for index, text in enumerate(texts, first)}
    return body, min(lazy_indexes, default=None)


def remove_role_mark(line: Line) -> Line:
    """Return `line` without its first role mark."""
    return line._replace(text=_ROLE_MARK.sub("", line.text, count=1))


def find_labels(text: str) -> Iterable[str]:
    """Return the normalized labels by which `text` may use a link definition or ^footnote."""
    return map(normalize_label, _BRACKETED_LABEL.findall(text))


def select_lines(blocks: Sequence[Block], available: LineMap) -> list[Line]:
    """Return the `available` lines from the start of `blocks`, which are siblings, to their end."""
    indexes = range(blocks[0].start, blocks[-1].end) if blocks else ()
    lines = [available[index] for index in indexes if index in available]
    return [*lines, Line(lines[-1].number, "")] if lines else []
