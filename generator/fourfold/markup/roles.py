"""Which blocks are a solution, a hint or part of an exercise's statement.

The word lists decide only what needs no mark. A name that is in none of them has no role, and
inside an exercise that is an error.
"""

import re
from collections.abc import Iterator

from fourfold.markup.nodes import Block, Callout, Heading, Paragraph, Role
from fourfold.markup.syntax import LABEL

ROLES: tuple[Role, ...] = ("solution", "hint", "statement")
SOLUTION_WORD = (
    r"(?:solutions?|answers?|soln|(?:muster)?l(?:ö|oe)sung(?:en)?|antwort|soluci[oó]n|respuesta"
    r"|solução|resposta|soluzione|corrigé|réponse|oplossing|решение|ответ|答案|解答"
    r"|mark(?:ing)? scheme)"
)
_SUCCESS_TYPES = ("success", "check", "done")
_QUESTION_TYPES = ("question", "exercise", "problem", "task", "statement")
# Without a title, these say no more about their content than a plain paragraph does.
_NEUTRAL_TYPES = ("", "note", "info", "warning", "caution", "attention", "quote", "cite")
_SOLUTION_TYPE = re.compile(rf"\b{SOLUTION_WORD}\b|^(?:key|sol|ans|spoiler)$", re.IGNORECASE)
# "Show the answer" and "Solution to 3" are solutions; "Answer in words" is an instruction.
_SOLUTION_TITLE = re.compile(
    r"[\W\d]*+(?:(?:click|tap|here|to|for|show|reveal|see|view|check|the|your|a|worked|model|sample"
    rf"|full|short|final|correct|suggested|hints?|and)\W++)*{SOLUTION_WORD}\b"
    r"(?!\s+(?!(?:key|to|for|of|and|is|using|by|via)\b)[^\W\d]{2})",
    re.IGNORECASE,
)
_HINT_TITLE = re.compile(r"[\W_]*hints?\b", re.IGNORECASE)
_GENERIC_TITLE = re.compile(
    rf"[\W_]*+(?:(?:(?:show|the|worked|model|full) )*{SOLUTION_WORD}|hints?)?[\W\d_]*",
    re.IGNORECASE,
)
_STATEMENT_TITLE = re.compile(
    r"[\W\d_]*+(?:"
    r"(?:question|task|problem|exercise|statement|part|given|data|background|context|scenario"
    r"|instruction|note|table|figure)s?(?: \(?(?:[a-z]|[ivx]+)\b)?"
    r"|(?:[a-z]|[ivx]+)[.)]|q"
    r")?[\W\d_]*",
    re.IGNORECASE,
)
_TAG_OR_UNDERSCORE = re.compile(r"<[^<>]*>|_")
_TEMPLATE_TAG = re.compile(r"\{\{ .*?\}\}|\{% .*?%\}")
_LEADING_CONTROL_TAGS = re.compile(r"(?:\{%.*?%\} *)*")
_LABEL = re.compile(LABEL)
_ANSWER_BLANK = re.compile(r"[\s\\]*+[_.…][\s\\_.…]{2,}+\S*\s*")


def is_solution(name: str, title: str = "", fold: str = "") -> bool:
    """Return whether a container with this type or class, title and fold holds a solution."""
    return bool(
        _SOLUTION_TYPE.search(name.replace("_", " "))
        or (title and _SOLUTION_TITLE.match(_TAG_OR_UNDERSCORE.sub(" ", title[:200])))
        or (fold == "-" and name.partition(" ")[0] in _SUCCESS_TYPES)
    )


def is_generic_title(title: str) -> bool:
    """Return whether `title` says no more than "Solution" or "Hint 2"."""
    return bool(_GENERIC_TITLE.fullmatch(_TAG_OR_UNDERSCORE.sub(" ", title)))


def get_role(block: Block) -> Role | None:
    """Return the role that `block` has inside an exercise by its mark or its name, or None."""
    if block.mark:
        return block.mark
    if isinstance(block, Heading):
        return get_title_role(block.text)
    if not isinstance(block, Callout):
        return None
    title_role, first_type = get_title_role(block.title), block.type.partition(" ")[0]
    if block.is_solution or block.type in _SUCCESS_TYPES:
        return "solution"
    if first_type in ("hint", "hints") or title_role == "hint":
        return "hint"
    if block.fold == "-":  # its author hides the body, which a sheet would print
        return None
    is_neutral = first_type in _NEUTRAL_TYPES and title_role == "statement"
    return "statement" if is_neutral or first_type in _QUESTION_TYPES else None


def get_title_role(title: str) -> Role | None:
    """Return the role that the words of a heading, title or label announce, or None."""
    if is_solution("", title):
        return "solution"
    words = _TAG_OR_UNDERSCORE.sub(" ", _TEMPLATE_TAG.sub("0", title)).strip()
    if _HINT_TITLE.match(words):
        return "hint"
    return "statement" if _STATEMENT_TITLE.fullmatch(words) else None


def find_unmarked_labels(paragraph: Paragraph) -> Iterator[tuple[int, str]]:
    """Yield the line index and text of each run-in label that is not known to be statement."""
    starts_sentence = True
    for index, line in enumerate(paragraph.text.split("\n"), paragraph.start):
        controls = _LEADING_CONTROL_TAGS.match(line)
        line = line[controls.end() if controls else 0 :]
        is_marked = paragraph.mark and index == paragraph.start
        if (match := _LABEL.match(line)) and not is_marked:
            label, rest = match["label"].strip(), line[match.end() :]
            is_italic = match["delimiter"] in ("*", "_", "<i>", "<em>")
            is_prominent = not is_italic or is_solution("", label)
            continues_sentence = rest.lstrip()[:1].islower() or rest[:1] in (",", "-", "’", "'")
            is_label = (
                match["colon"]
                or label.endswith((":", "："))
                or (
                    is_prominent
                    and starts_sentence
                    and (label[-1] == "." or not continues_sentence)
                )
            )
            is_prompt = label.endswith("?") or _ANSWER_BLANK.fullmatch(rest)
            if is_label and not is_prompt and get_title_role(label) != "statement":
                yield index, match[0]
        if line:
            starts_sentence = not (line[-1].isalpha() or line[-1] == ",")
