"""Removal of `%%comments%%`, `<!-- comments -->` and `{# comments #}`."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import NamedTuple

from fourfold.diagnostics import Diagnostic
from fourfold.markup.model import LimitError
from fourfold.markup.nodes import Document
from fourfold.markup.syntax import CODE_SPAN, COMMENT_CLOSERS, COMMENT_OPENER

# Returns the start and end line index of each fenced block in these lines.
type FenceFinder = Callable[[list[str]], list[tuple[int, int]]]

_MAX_REPARSES = 20
_OPENER_OUTSIDE_CODE = re.compile(rf"\\[\\`%<]|{CODE_SPAN}|(?P<opener>{COMMENT_OPENER})")


class _Comment(NamedTuple):
    start: int
    end: int
    missing_closer: str


def strip_comments(text: str, first_line: int, find_fences: FenceFinder) -> Document:
    """Return a document, not yet parsed, with the lines of `text` that remain without comments.

    A line that held only a comment is dropped, because a blank line would end a callout.
    """
    if "%%" not in text and "<!--" not in text and "{# " not in text:
        lines = text.split("\n")
        return Document(lines, [*range(first_line, first_line + len(lines))])
    lines, numbers, number, position = [""], [first_line], first_line, 0
    problems, edited_indexes = [], set()
    for comment in (*_find_comments(text, first_line, find_fences), None):
        first, *others = text[position : comment.start if comment else None].split("\n")
        lines[-1] += first
        lines += others
        numbers += range(number + 1, number + 1 + len(others))
        number += len(others)
        if comment:
            edited_indexes.add(len(lines) - 1)
            if closer := comment.missing_closer:
                message = f"this comment is never closed, so it hides the rest. Add {closer}."
                problems.append(Diagnostic("", number, message, "warning"))
            number += text.count("\n", comment.start, comment.end)
            position = comment.end
    kept = [i for i, line in enumerate(lines) if i not in edited_indexes or line.strip(" \t>")]
    lines, numbers = [lines[i] for i in kept], [numbers[i] for i in kept]
    return Document(lines, numbers, comment_problems=problems, problems=[*problems])


def _find_comments(text: str, first_line: int, find_fences: FenceFinder) -> Iterator[_Comment]:
    """Yield each comment that opens outside fenced code and code spans."""
    fences, position, reparse_count = _find_fence_offsets(text, find_fences), 0, 0
    while match := _OPENER_OUTSIDE_CODE.search(text, position):
        start, position = match.span()
        while fences and fences[0][1] <= start:
            fences.popleft()
        if fences and fences[0][0] <= start:
            position = fences[0][1]
        elif match["code"] and "\n" in match["code"]:  # its backticks may be in different blocks
            position = match.end("ticks")
        elif match["opener"]:
            closer = COMMENT_CLOSERS[match["opener"]]
            closer_start = text.find(closer, position)
            position = len(text) if closer_start < 0 else closer_start + len(closer)
            yield _Comment(start, position, closer if closer_start < 0 else "")
            while fences and fences[0][1] <= position:
                fences.popleft()
            if fences and fences[0][0] < position:
                # A fence opened inside the comment, so the parser misread all later fences.
                if (reparse_count := reparse_count + 1) > _MAX_REPARSES:
                    message = f"over {_MAX_REPARSES} comments hold a code fence that is not closed."
                    raise LimitError(first_line + text.count("\n", 0, start), message)
                masked = text[start:position].replace("`", "x").replace("~", "x")
                text = text[:start] + masked + text[position:]
                fences = _find_fence_offsets(text, find_fences)


def _find_fence_offsets(text: str, find_fences: FenceFinder) -> deque[tuple[int, int]]:
    """Return the start and end offset in `text` of each fenced block."""
    if "```" not in text and "~~~" not in text:
        return deque()
    lines = text.split("\n")
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    return deque((offsets[start], offsets[end]) for start, end in find_fences(lines))
