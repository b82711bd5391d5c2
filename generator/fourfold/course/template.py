"""Markdown with {{ expressions }}, {% if %}, {% for %} and {% set %}, parsed once, filled often.

The delimiters are Jinja's plus a space, which leaves TeX's x^{{2}} and a heading's {#id} alone.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from fourfold.course.expressions.display import OutputMode
from fourfold.errors import FourfoldError
from fourfold.markup.block_parser import find_formulas, parse_document
from fourfold.markup.model import LimitError
from fourfold.markup.source import Line, Lines, get_lines
from fourfold.markup.syntax import CODE_SPAN, find_inline_formulas, get_line_prefix

MAX_CONTROL_NESTING = 20
_TAG_CONTENT = r"""(?:[^"'}%-]++|"[^"]*+"|'[^']*+'|[}%-])*?"""
_TAG = re.compile(
    rf"(?=[`{{\\])(?:(?P<skipped>\\[\\`]|{CODE_SPAN})|\{{\{{[ \xa0](?P<value>{_TAG_CONTENT})\}}\}}"
    rf"|\{{%-? (?P<control>{_TAG_CONTENT})-?%\}}"
    r"|(?P<unclosed>\{\{ |\{% ).*"
    r"|(?P<unspaced_control>\{%-?(?:if|elif|else|endif|for|endfor|set)\b)"
    r"|(?<![\^_])\{\{(?:- ?)?(?P<unspaced>[A-Za-z_]\w*)(?:[.(\[| ][^{}]*)?\}\}"
    r"|(?<![\w{}\\^])\{ ?(?P<single_brace>[A-Za-z_]\w*)\.\w+ ?\})"
)
_OPEN_TEXT_COMMAND = re.compile(r"\\text\w*\{[^{}]*$")
_WRAPPED_NUMBER = re.compile(r"^([ \t>]*\{\{ [^{}]*\}\})\.(?= |$)")
_POWER = re.compile(r" ?\^(?! ?\{?\\circ|\[)|[²³]|<sup>\d")
_FOR = re.compile(r"for\s+(?P<name>.+?)\s+in\s+(?P<source>.+)")
_SET = re.compile(r"set\s+(?P<name>[^\W\d]\w*)\s*=(?P<source>.+)")
# To find the expressions in formulas, each is replaced by its index in mathematical bold digits.
# The parser takes those for a number, as it will the value, and authors do not type them.
_TO_BOLD_DIGITS = str.maketrans("0123456789", "𝟎𝟏𝟐𝟑𝟒𝟓𝟔𝟕𝟖𝟗")
_BOLD_INDEX = re.compile("[𝟎-𝟗]{6}")


class TextNode(NamedTuple):
    """Literal text. If it starts with a newline, `line_index` is the line that this begins."""

    text: str
    line_index: int | None = None


@dataclass
class OutputNode:
    """An {{ expression }}."""

    source: str
    tag: str  # as written, with its delimiters
    line_index: int
    continuation_prefix: str  # keeps a further line in the same callout or list item
    starts_list_item: bool
    is_in_table: bool
    has_exponent: bool
    malformed_name: str  # of {{name}} or {name.part}, which is not an expression
    mode: OutputMode = "markdown"


@dataclass
class ControlNode:
    """A {% control tag %}, with the nodes that it governs."""

    keyword: str
    source: str
    line_index: int
    name: str = ""
    body: list[Node] = field(default_factory=list)
    else_body: list[Node] = field(default_factory=list)


type Node = TextNode | OutputNode | ControlNode


class Template(NamedTuple):
    nodes: Sequence[Node]
    numbers: tuple[int, ...]  # the source line number of each line index


class _OpenControl(NamedTuple):
    opener: ControlNode  # the if or for
    branch: ControlNode  # the opener, or its latest elif
    nodes: list[Node]  # the body that is being filled


def parse_template(lines: Lines, *, inline: bool = False) -> Template:
    """Parse `lines`, which have no comments. Raises FourfoldError at a malformed tag."""
    numbers, texts, code_flags = zip(*lines, strict=True) if lines else ((),) * 3
    try:
        return Template(_parse_nodes(texts, code_flags, inline), numbers)
    except FourfoldError as error:
        raise FourfoldError(error.cause, error.fix, line=numbers[error.line or 0]) from None
    except LimitError as error:
        raise FourfoldError(error.message, line=numbers[0]) from None


def parse_verbatim_template(lines: Lines) -> Template:
    """Parse `lines` as if all were code, so that the template evaluates none of their tags."""
    return parse_template([line._replace(code=True) for line in lines])


@lru_cache(maxsize=1024)
def parse_inline_template(text: str, line: int) -> Template:
    """Parse a prompt, choice or feedback from the YAML at line number `line`."""
    text = " ".join(text.split("\n")).strip()
    if "{" in text and not (document := parse_document(text, inline=True)).comment_problems:
        text = document.lines[0].strip()
    return parse_template([Line(line, text)], inline=True)


@lru_cache(maxsize=256)
def parse_block_template(text: str, line: int) -> Template:
    """Parse multi-line Markdown, such as a model answer, from the YAML at line number `line`."""
    try:
        lines = get_lines(parse_document(text))
    except LimitError as error:
        raise FourfoldError(error.message, line=line) from None
    return parse_template([source_line._replace(number=line) for source_line in lines])


@lru_cache(maxsize=1024)
def _parse_nodes(texts: tuple[str, ...], code_flags: tuple[bool, ...], inline: bool) -> list[Node]:
    """Return the node tree of `texts`. The `line` of an error raised here is a line index."""
    tokens: list[Node] = []
    is_in_sentence = False
    for index, (text, is_code) in enumerate(zip(texts, code_flags, strict=True)):
        if is_in_sentence and not is_code:  # a number that wraps must not start a list
            text = _WRAPPED_NUMBER.sub(r"\1&#46;", text)
        is_literal = is_code or "{" not in text
        tokens += [TextNode(f"\n{text}", index)] if is_literal else _tokenize_line(text, index)
        is_in_sentence = text.rstrip()[-1:].isalpha() and not _WRAPPED_NUMBER.match(texts[index])
    if any("$" in text or "\\" in text or "math" in text for text in texts):
        _set_math_modes(tokens, inline)
    return _nest_controls(tokens)


def _tokenize_line(text: str, index: int) -> list[Node]:
    """Return the literal text and tags of the line `text`, not yet nested."""
    prefix = get_line_prefix(text)
    continuation_prefix = re.sub(r"[^\s>]", " ", prefix)
    tokens: list[Node] = []
    end = 0
    for tag in _TAG.finditer(text):
        if tag["skipped"]:
            continue
        if tag["unclosed"]:
            fix = "Close it on the same line, and check its quotation marks."
            raise FourfoldError(f"'{tag['unclosed'].strip()}' is not closed.", fix, line=index)
        if tag["unspaced_control"]:
            cause = f"'{tag['unspaced_control']}' needs a space after the '{{%'."
            raise FourfoldError(cause, line=index)
        tokens.append(TextNode(text[end : tag.start()]))
        end = tag.end()
        if tag["control"]:
            tokens.append(_parse_control(tag["control"].strip(), index))
            continue
        tokens.append(
            OutputNode(
                source=(tag["value"] or "").strip(),
                tag=tag[0],
                line_index=index,
                continuation_prefix=continuation_prefix,
                starts_list_item=tag.start() == len(prefix) and continuation_prefix != prefix,
                is_in_table=text.startswith("|", len(prefix)),
                has_exponent=bool(_POWER.match(text, end)),
                malformed_name=tag["unspaced"] or tag["single_brace"] or "",
            )
        )
    tokens.append(TextNode(text[end:]))
    has_output = any(
        token.text.strip("> \t") if isinstance(token, TextNode) else isinstance(token, OutputNode)
        for token in tokens
    )
    if not has_output:  # a line of control tags alone leaves no blank line behind
        return [token for token in tokens if isinstance(token, ControlNode)]
    return [TextNode("\n", index), *tokens]


def _parse_control(text: str, line_index: int) -> ControlNode:
    """Return the node for `text`, the content of a control tag."""
    keyword, _, source = text.partition(" ")
    if match := _FOR.match(text) or _SET.match(text):
        return ControlNode(keyword, match["source"], line_index, match["name"])
    if (keyword in ("if", "elif") and source) or text in ("else", "endif", "endfor"):
        return ControlNode(keyword, source, line_index)
    fix = "There are: if, elif, else, endif, 'for x in …', endfor and 'set x = …'."
    raise FourfoldError(f"cannot parse '{{% {text} %}}'.", fix, line=line_index)


def _set_math_modes(tokens: Sequence[Node], inline: bool) -> None:
    """Set the `mode` of each expression that the Markdown parser finds inside a formula."""
    parts: list[str] = []
    outputs: dict[str, OutputNode] = {}
    for token in tokens:
        if isinstance(token, OutputNode):
            parts.append(f"{len(outputs):06}".translate(_TO_BOLD_DIGITS))
            outputs[parts[-1]] = token
        elif isinstance(token, TextNode):
            parts.append(token.text)
    if not outputs:
        return
    for tex in (find_inline_formulas if inline else find_formulas)("".join(parts)):
        for match in _BOLD_INDEX.finditer(tex):
            if output := outputs.get(match[0]):
                start = match.start()
                is_in_text = _OPEN_TEXT_COMMAND.search(tex, max(0, start - 200), start)
                output.mode = "math-text" if is_in_text else "math"


def _nest_controls(tokens: Sequence[Node]) -> list[Node]:
    """Return `tokens` with the body of each if and for moved into its node."""
    top_level: list[Node] = []
    stack: list[_OpenControl] = []
    for token in tokens:
        nodes = stack[-1].nodes if stack else top_level
        if not isinstance(token, ControlNode) or token.keyword == "set":
            nodes.append(token)
        elif token.keyword in ("if", "for"):
            nodes.append(token)
            stack.append(_OpenControl(token, token, token.body))
            if len(stack) > MAX_CONTROL_NESTING:
                cause = f"blocks are nested over {MAX_CONTROL_NESTING} deep."
                raise FourfoldError(cause, line=token.line_index)
        else:
            stack[-1:] = _advance_control(stack, token)
    if stack:
        opener = stack[-1].opener
        fix = f"End it with {{% end{opener.keyword} %}} in the same statement, hint or solution."
        cause = f"this {{% {opener.keyword} %}} is never ended."
        raise FourfoldError(cause, fix, line=opener.line_index)
    return top_level


def _advance_control(stack: list[_OpenControl], token: ControlNode) -> Iterator[_OpenControl]:
    """Yield the state of the innermost open control after `token`; nothing if `token` ends it."""
    expected = "for" if token.keyword == "endfor" else "if"
    if not stack or stack[-1].opener.keyword != expected:
        cause = f"this {{% {token.keyword} %}} has no {{% {expected} %}} before it."
        raise FourfoldError(cause, line=token.line_index)
    opener, branch, _ = stack[-1]
    if token.keyword == "elif":
        branch.else_body.append(token)
        yield _OpenControl(opener, token, token.body)
    elif token.keyword == "else":
        yield _OpenControl(opener, branch, branch.else_body)
