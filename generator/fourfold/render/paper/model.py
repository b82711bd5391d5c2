"""The data that a printed document is rendered from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fourfold.course.model import Exercise, Text, Variant
from fourfold.formatting import format_letter

type PaperSize = Literal["a4", "letter"]


@dataclass(frozen=True)
class PageSettings:
    """The settings that all documents of a project share."""

    course: str
    language: str
    paper: PaperSize
    templates: Path | None = None  # the directory of the project's overrides


@dataclass(frozen=True)
class SheetItem:
    """An exercise with the variant and the number that it has in one document."""

    page_path: str
    exercise: Exercise
    variant: Variant
    number: str
    parent_number: str = ""  # of the exercise that it builds on

    def get_part_letter(self, question_index: int) -> str:
        """Return 'a', 'b' and so on, or "" for an exercise's only question."""
        return format_letter(question_index).lower() if len(self.variant.questions) > 1 else ""


@dataclass(frozen=True)
class Sheet:
    title: str
    instructions: Text
    items: tuple[SheetItem, ...]
    with_hints: bool = False
    form_number: int | None = None  # counted from 1; None on a practice sheet
    seed: str = ""
    form_id: str = ""  # if empty, a form's id is computed from its questions

    @property
    def points(self) -> int:
        return sum(item.exercise.points for item in self.items)


@dataclass(frozen=True)
class PrintedQuestion:
    kind: str  # a `QuestionKind`
    prompt: str
    choices: tuple[str, ...] = ()  # in printed order
    blank_grid: str = ""


@dataclass(frozen=True)
class PrintedExercise:
    """What an exercise asks, as plain text. See `printed_text`."""

    statement: str
    questions: tuple[PrintedQuestion, ...]
    curve_digest: str = ""  # of the data of its ROC curves, which no text describes
