"""The settings at the top of a page. A key that may be meant to hide something is never ignored."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from pydantic import ConfigDict, Field

from fourfold.config.validation import Settings, load_yaml, validate_settings
from fourfold.course.spec import ExerciseSpec, Names
from fourfold.diagnostics import DiagnosticCollector, Severity
from fourfold.errors import FourfoldError
from fourfold.markup.roles import SOLUTION_WORD
from fourfold.markup.source import Lines
from fourfold.translation import get_catalog
from fourfold.translation.catalog import is_known_language

_BLOCK = re.compile(r"\s*---[ \t]*\n(?P<yaml>(?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|$)")
_STARTS_WITH_KEY = re.compile(r"(?:\s*#.*\n)*\s*(?:[^\n:]+:|$)")
_HIDING_KEYS = ("exam_only", "draft", "private", "hidden", "publish", "published", "solutions")
# A word in a key that says who may see something, or when.
_ACCESS_WORD = re.compile(
    rf"(?<![^\W_])(?:{SOLUTION_WORD}|hints?|hid(?:e|den)|show|reveal|private|public|publish(?:ed)?"
    r"|release|embargo|(?:in)?visib(?:le|ility)|unlisted|secret|confidential|exam|draft|password"
    r"|protected|restricted|exclude|ignore|(?:un)?lock(?:ed)?|available|expir(?:es|y)|access"
    r"|(?:instructors?|teachers?|staff)[_ -]?only)(?![^\W_])",
    re.IGNORECASE,
)
_HIDING_STATUS = ("draft", "private", "hidden", "unpublished")
_STRAY_SETTING = re.compile(
    r"\s*(?:(?:exam[ _-]?only|draft|private|hidden) ?[:=]+ *(?:true|yes)"
    r"|(?:publish(?:ed)?|solutions) ?[:=]+ *(?:false|no))\s*",
    re.IGNORECASE,
)
_DATE = re.compile(r"\d+[-/.]\d|[A-Za-z]+\.? \d|\d{4}$|\d+ [A-Za-z]")
_BOOLEANS = ("true", "false", "yes", "no", "on", "off")
# Other tools' switches that change only how a page looks.
_APPEARANCE_KEYS = ("toc", "comments", "math", "mathjax", "katex", "mermaid")
_MKDOCS_HIDEABLE = ("navigation", "toc", "footer", "path", "tags", "feedback")
_PROJECT_KEYS = ("seed", "shuffle", "forms")


class FrontMatter(Settings):
    model_config = ConfigDict(extra="ignore")  # notes carry keys meant for other tools

    title: str = ""
    description: str = ""
    language: str = ""
    aliases: Names = ()
    tags: Names = ()
    order: float | None = None
    exam_only: bool = False
    draft: bool = False
    private: bool = False
    hidden: bool = False
    publish: bool = True
    published: bool = True
    solutions: bool = True
    numbers_from: int = Field(default=1, ge=0)

    @property
    def is_unpublished(self) -> bool:
        """Whether any key keeps the page out of every output."""
        return self.draft or self.private or self.hidden or not (self.publish and self.published)


def parse_front_matter(text: str, problems: DiagnosticCollector) -> tuple[FrontMatter, int]:
    """Return the settings of the page `text`, and the offset at which its Markdown starts."""
    block = _BLOCK.match(text)
    if not block or not _STARTS_WITH_KEY.match(block["yaml"]):
        return FrontMatter(), 0  # there is none, or it is text between two rules
    first_line = text.count("\n", 0, block.start("yaml")) + 1
    has_solutions = bool(re.search(rf"exercise|{SOLUTION_WORD}", text, re.IGNORECASE))
    try:
        return _parse_settings(block["yaml"], first_line, has_solutions, problems), block.end()
    except FourfoldError as error:
        # Ignoring the settings is harmless, unless one of them was meant to hide something.
        keys = " ".join(line.partition(":")[0] for line in block["yaml"].split("\n"))
        problems.add_exception(1, error, "error" if _ACCESS_WORD.search(keys) else "warning")
        return FrontMatter(), block.end()


def check_stray_settings(lines: Lines, problems: DiagnosticCollector) -> None:
    """Report each line of Markdown that is a setting meant to hide something."""
    for line in lines:
        if not line.code and _STRAY_SETTING.fullmatch(line.text):
            problems.add(
                line.number,
                "this setting has no effect here. It goes between two lines of --- at the very top"
                " of the page, or in an exercise's block.",
            )


def _parse_settings(
    text: str, first_line: int, has_solutions: bool, problems: DiagnosticCollector
) -> FrontMatter:
    """Validate the YAML `text`, and report each unknown key that looks like a setting."""
    data, lines = load_yaml(text, problems.file, first_line)
    if not isinstance(data, dict):
        raise FourfoldError("the front matter needs lines of the form 'key: value'.")
    settings: dict[str, Any] = {}
    for key, value in data.items():
        name = re.sub(r"[- ]|(?<=[a-z])(?=[A-Z])", "_", key).lower()
        if name == "published" and _DATE.match(str(value)):  # a clipped article's date
            continue
        if name in _HIDING_KEYS and settings.get(name, value) != value:
            problems.add(lines[key,], f"'{key}' contradicts an earlier spelling of '{name}'.")
        if name == "language" and not is_known_language(str(value), get_catalog().overrides):
            # Other tools use this key for a programming language.
            message = f"'{value}' is not a language tag, such as en, en-GB or de, so it is ignored."
            problems.add(lines[key,], message, "warning")
            continue
        if name in FrontMatter.model_fields:
            settings[name] = value
            continue
        if name == "release" and "solutions" in data:  # a note on when to change that setting
            message = (
                "a build ignores 'release'. On that day, set 'solutions: true' and build again."
            )
            problems.add(lines[key,], message, "warning")
            continue
        for message, severity in _check_unknown_key(name, value, has_solutions):
            problems.add(lines[key,], f"unknown key '{key}'. {message}", severity)
    return validate_settings(FrontMatter, settings, problems.file, lines)


def _check_unknown_key(
    name: str, value: Any, has_solutions: bool
) -> Iterator[tuple[str, Severity]]:
    """Yield the advice and severity for the unknown key `name`, if it looks like a setting."""
    words = [str(item).lower() for item in (value if isinstance(value, list) else [value])]
    if name.startswith("x_") or (name == "hide" and set(words) <= set(_MKDOCS_HIDEABLE)):
        return
    remove = f"Remove it, or rename it 'x-{name}' if it is for another tool."
    ignored = f"It would hide nothing. To hide the page, write 'draft: true'. {remove}"
    is_boolean = len(words) == 1 and words[0] in _BOOLEANS
    similar = get_close_matches(name, _HIDING_KEYS, cutoff=0.8)
    # 'publisher' and 'drafted: 2024-05-01' are not misspellings.
    if similar and (is_boolean or similar[0] in ("exam_only", "draft")):
        if not _DATE.match(str(value)):
            yield f"Did you mean '{similar[0]}'?", "error"
    elif re.search(SOLUTION_WORD, name) and _ACCESS_WORD.search(name):
        yield (
            f"It would hide nothing. To hide solutions, write 'solutions: false'. {remove}",
            "error",
        )
    elif _ACCESS_WORD.search(name) or (name == "status" and set(words) & set(_HIDING_STATUS)):
        if not (name.endswith("published") and _DATE.match(str(value))):
            yield ignored, "error"
    elif has_solutions and (name in ExerciseSpec.model_fields or name in _PROJECT_KEYS):
        yield f"It belongs in an exercise's block or in fourfold.yaml. {remove}", "error"
    elif is_boolean and name not in _APPEARANCE_KEYS:
        yield ignored, "error" if has_solutions else "warning"
