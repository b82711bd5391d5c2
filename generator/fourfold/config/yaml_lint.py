"""Detection of text that YAML silently parses differently from what its author meant."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import yaml

_POSSIBLE_PITFALL = re.compile(r"\\|#(?:\d| of)|\d,\d{3}")
_PASTED_SPACE = re.compile(r"^([\t\xa0 ]*(?:-|(?:- )?[\w-]+:))\xa0", re.M)
_INDENT = re.compile(r"^[\t\xa0 ]+(?=\S)", re.M)
_NUMBER_SIGN = re.compile(r" +#(?:\d| of\b)")
# The start of a TeX command or a Windows directory. \n before a word is usually a newline.
_ESCAPE = re.compile(r"(?<!\\)(?:\\\\)*(\\(?:[abefrtvLNP][A-Za-z]+|n[a-z]+(?=[^$]*\$)))")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}(?:\.\d+)?")
_SINGLE_QUOTES = "Use single quotes, inside which a backslash is just a backslash."
_FIXES = (
    (r"^ *\t", "This line is indented with a tab and others with spaces. Use one or the other."),
    (r'"[^"]*\\', _SINGLE_QUOTES),
    (r"[:-] +\{\{", "Put quotes round a value that starts with {{."),
)


def normalize_whitespace(text: str) -> str:
    """Replace structural no-break spaces with spaces, and tabs too if no line is space-indented."""
    if "\t" not in text and "\xa0" not in text:
        return text
    tab = "\t" if re.search(r"^ +\S", text, re.M) else "  "
    text = _PASTED_SPACE.sub(r"\1 ", text)
    return _INDENT.sub(lambda indent: indent[0].replace("\xa0", " ").replace("\t", tab), text)


def suggest_syntax_fix(line: str) -> str:
    """Return the fix to print for `line`, which YAML cannot parse."""
    default = "Check the indentation, and quote text that holds a colon or starts with a symbol."
    return next((fix for pattern, fix in _FIXES if re.search(pattern, line)), default)


def find_yaml_pitfalls(text: str) -> Iterator[tuple[str, str, int]]:
    """Yield the cause, fix and zero-based line of each misparsed scalar in the YAML `text`."""
    if not _POSSIBLE_PITFALL.search(text):
        return
    lines = text.splitlines()
    for previous, event in pairwise(yaml.parse(text, yaml.CBaseLoader)):
        if isinstance(event, yaml.ScalarEvent) and (
            pitfall := _check_scalar(previous, event, lines)
        ):
            yield pitfall


def _check_scalar(previous: Any, scalar: Any, lines: Sequence[str]) -> tuple[str, str, int] | None:
    """Return the cause, fix and line if YAML misparses the event `scalar`, and otherwise None."""
    start, end = scalar.start_mark, scalar.end_mark
    if not scalar.value:
        return None
    line = lines[min(end.line, len(lines) - 1)]
    if scalar.style == '"':
        source = "\n".join([*lines[start.line : end.line], line[: end.column]])[start.column :]
        if match := _ESCAPE.search(source):
            cause = f"inside double quotes, {match[1]} would lose its first letter."
            return cause, _SINGLE_QUOTES, start.line
    elif not scalar.style and scalar.value[-1].isalpha() and _NUMBER_SIGN.match(line, end.column):
        cause = f"the text would stop after '{scalar.value}', as YAML reads # as a comment."
        return cause, "Put quotes round all of it.", end.line
    elif hasattr(previous, "value") and previous.start_mark.line == end.line:
        pair = line[previous.start_mark.column : end.column]
        # Only where the writer puts a space between other numbers: [30,150,5] is three.
        if _THOUSANDS.fullmatch(pair) and re.search(r"\d, +\d", line):
            fix = "Leave the comma out of one number, or put a space after it between two."
            return f"inside [ ], '{pair}' would be two numbers.", fix, end.line
    return None
