"""The schema of an `exercise` block, and the parser of a block's YAML."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import yaml
from pydantic import BeforeValidator, Field, model_validator

from fourfold.config.validation import (
    KeyPath,
    Many,
    Settings,
    load_yaml,
    split_comma_separated,
)
from fourfold.config.yaml_lint import normalize_whitespace
from fourfold.course.expressions.display import MAX_PLACES
from fourfold.course.model import Layout
from fourfold.course.parser import YamlBlock
from fourfold.errors import FourfoldError
from fourfold.formatting import NumberFormat

MAX_MATCH_OPTIONS = 26  # one letter each
Points = Annotated[int, Field(ge=0, le=1000)]


def _expand_choice_shorthand(value: object) -> object:
    """Return the mapping that a choice written as bare text stands for."""
    return {"text": value} if isinstance(value, str) else value


Names = Annotated[tuple[str, ...], BeforeValidator(split_comma_separated)]


class ChoiceSpec(Settings):
    """One entry of `choices`."""

    text: str
    correct: str | None = None  # a condition
    feedback: str = ""


class MatchItemSpec(Settings):
    """One entry of `match`."""

    text: str
    answer: str
    feedback: str = ""


def _expand_match_shorthand(value: object) -> object:
    """Return the list of items that a mapping from text to answer stands for."""
    if isinstance(value, dict):
        return [{"text": text, "answer": answer} for text, answer in value.items()]
    return value


class MistakeSpec(Settings):
    """One entry of `mistakes`: a wrong answer that the author expects."""

    answer: str
    feedback: str


class QuestionSpec(Settings):
    """One entry of `ask`. Its keys decide the answer form."""

    prompt: str
    answer: Many[str] = ()
    choices: tuple[Annotated[ChoiceSpec, BeforeValidator(_expand_choice_shorthand)], ...] = ()
    multiple: bool = False
    match: Annotated[tuple[MatchItemSpec, ...], BeforeValidator(_expand_match_shorthand)] = ()
    feedback: str = ""  # for the wrong answer to a true-or-false question
    accept: Many[Annotated[str, Field(min_length=1)]] = ()
    model_answer: str | None = None
    space: int = Field(4, ge=0, le=40)
    points: Points | None = None
    places: int | None = Field(None, ge=0, le=MAX_PLACES)
    tolerance: str | None = None
    mistakes: Many[MistakeSpec] = ()
    layout: Layout | None = None
    shuffle: bool | None = None
    allow_undefined: bool = False

    def list_shown_texts(self) -> list[str]:
        """Return the unfilled prompt, choices and items, all of which a student sees."""
        texts = [self.prompt, *(item.text for item in self.match)]
        return texts + [choice.text for choice in self.list_choices()]

    def list_choices(self) -> tuple[ChoiceSpec, ...]:
        """Return `choices`, or else the distinct answers of `match`."""
        answers = dict.fromkeys(item.answer for item in self.match)
        return self.choices or tuple(ChoiceSpec(text=answer) for answer in answers)

    def _check_matching_form(self) -> None:
        if self.answer or self.accept or self.mistakes or self.model_answer or self.multiple:
            raise ValueError("a question with 'match' takes no other kind of answer.")
        if any(choice.correct or choice.feedback for choice in self.choices):
            raise ValueError("beside 'match', put 'answer' and 'feedback' on the items.")
        if len(self.match) < 2 or not 2 <= len(self.list_choices()) <= MAX_MATCH_OPTIONS:
            raise ValueError(
                f"'match' needs at least two items, and 2 to {MAX_MATCH_OPTIONS} different answers."
            )

    @model_validator(mode="after")
    def _check_answer_form(self) -> QuestionSpec:
        """Raise unless the keys describe exactly one answer form."""
        if self.feedback and (self.choices or not self.answer):
            raise ValueError("put 'feedback' on a choice, an item of 'match' or a mistake.")
        if self.match:
            self._check_matching_form()
            return self
        if self.accept:
            if self.answer or self.choices or self.mistakes or self.model_answer is not None:
                raise ValueError("a question with 'accept' takes no other kind of answer.")
            return self
        if self.model_answer is not None and (self.answer or self.choices):
            raise ValueError("a question with a 'model_answer' takes no 'answer' or 'choices'.")
        if len(self.choices) == 1:
            raise ValueError("give at least two choices.")
        if self.choices and bool(self.answer) == any(choice.correct for choice in self.choices):
            raise ValueError("name the right choice in 'answer', or give choices a 'correct'.")
        if self.choices and self.mistakes:
            raise ValueError("give each wrong choice a 'feedback' instead of 'mistakes'.")
        if not self.choices and self.model_answer is None and len(self.answer) != 1:
            raise ValueError(
                "a question needs one 'answer', 'choices', 'match', 'accept' or 'model_answer'."
            )
        return self


class ExerciseSpec(Settings):
    """The contents of an `exercise` block."""

    level: int = Field(default=1, ge=1, le=5)
    tags: Names = ()
    points: Points | None = None
    exam_only: bool = False
    solutions: bool | None = None  # None follows the page and the exercise that it builds on
    builds_on: str | None = None
    restates_answers: bool = False
    allow_undefined: bool = False
    given: dict[str, Any] = Field(default_factory=dict)
    let: dict[str, Any] = Field(default_factory=dict)
    vary: dict[str, Any] = Field(default_factory=dict)
    require: Many[str] = ()
    ask: Many[QuestionSpec] = ()


@dataclass(frozen=True)
class KeyLines:
    """The line of each key of a YAML block."""

    lines: Mapping[KeyPath, int]

    def get_line(self, *path: str | int) -> int:
        """Return the line of the key at `path`, or of its closest ancestor that was written."""
        while path not in self.lines:
            path = path[:-1]
        return self.lines[path]


def parse_yaml_block(
    block: YamlBlock, file: str, number_format: NumberFormat
) -> tuple[Any, KeyLines]:
    """Return the data of `block` and the line of each key.

    A key without a value is an error, because that is how YAML reads {tn: 9,500}.
    """
    data, lines = load_yaml(block.text, file, block.line)
    if number_format.decimal_mark == ",":
        _check_decimal_commas(block, file)
    for path, line in lines.items():
        if len(path) > 1 and isinstance(path[-1], str) and not _has_key(data, path):
            fix = "Inside { } a comma ends a value: leave it out of a number, and quote other text."
            if pair := re.fullmatch(r"(\w+) ?[:=] ?(.+)", path[-1]):
                fix = f"Write '{pair[1]}: {pair[2]}', with a colon and a space."
            raise FourfoldError(f"'{path[-1]}' has no value.", fix, file, line)
    return data, KeyLines(lines)


def _check_decimal_commas(block: YamlBlock, file: str) -> None:
    """Raise where YAML ends a value at a comma between two digits, as in [0,5, 0,9]."""
    text = normalize_whitespace(block.text)
    lines = text.split("\n")
    for token in yaml.scan(text, yaml.CBaseLoader):
        if isinstance(token, yaml.FlowEntryToken) and token.start_mark:
            line, column = lines[token.start_mark.line], token.start_mark.column
            before, after = re.search(r"\d+$", line[:column]), re.match(r"\d+", line[column + 1 :])
            if before and after:
                raise FourfoldError(
                    f"'{before[0]},{after[0]}' is ambiguous: it could be one number or two.",
                    "Inside [ ] and { }, write a decimal point, and a space after each comma.",
                    file,
                    block.line + token.start_mark.line,
                )


def _has_key(data: Any, path: KeyPath) -> bool:
    for key in path[:-1]:
        data = data[key]
    return path[-1] in data
