"""The record of a worksheet's graded forms: what each form drew and printed, and its keys.

The fields are those of the JSON file, which docs/worksheets.md describes.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from fourfold.build.targets.selection import ExerciseKey
from fourfold.errors import FourfoldError
from fourfold.render.paper.model import PaperSize, PrintedExercise

RECORD_VERSION = 1


@dataclass(frozen=True)
class ExerciseDraw:
    """Everything that differs between forms in one exercise. Its variant is rebuilt from this."""

    values: dict[str, Any]  # by name under `vary`
    choice_orders: tuple[tuple[int, ...], ...]  # a `ChoiceOrder` for each question
    places: tuple[int, ...]  # printed in each question's box; 0 where none are


@dataclass(frozen=True)
class FormDraw:
    number: int
    exercise_keys: tuple[ExerciseKey, ...]  # in printed order
    exercises: tuple[ExerciseDraw, ...]
    recovered_id: str = ""  # of a form that was read from its HTML, whose id must stay as printed


@dataclass(frozen=True)
class NumberMistake:
    value: str | None
    tolerance: str
    feedback: str


@dataclass(frozen=True)
class NumberKey:
    """`value` and `tolerance` are exact fractions, such as '8/9'. None is 'undefined'."""

    kind: Literal["number"]
    value: str | None
    tolerance: str
    display: str
    mistakes: tuple[NumberMistake, ...]


@dataclass(frozen=True)
class ChoiceKey:
    kind: Literal["choice"]
    correct: tuple[str, ...]  # letters, as printed on this form
    multiple: bool
    feedback: dict[str, str]  # by letter
    true_false: bool = False  # A is True and B is False


@dataclass(frozen=True)
class MatchingKey:
    kind: Literal["matching"]
    correct: tuple[str, ...]  # the letter for each item, as printed on this form
    option_count: int
    feedback: tuple[str, ...]  # for a wrong letter, by item


@dataclass(frozen=True)
class MatrixMistake:
    counts: tuple[tuple[int, ...], ...]
    feedback: str


@dataclass(frozen=True)
class GridKey:
    """The rows of `counts` are actual and its columns predicted, both in the order of `labels`."""

    kind: Literal["grid"]
    labels: tuple[str, ...]
    positive: int | None
    counts: tuple[tuple[int, ...], ...]
    mistakes: tuple[MatrixMistake, ...]
    printed_order: tuple[int, ...]  # indexes into `labels`, from the top row and left column


@dataclass(frozen=True)
class TextKey:
    kind: Literal["text"]
    accepted: tuple[str, ...]  # empty if the answer is graded manually
    model_answer: str


type AnswerKey = NumberKey | ChoiceKey | MatchingKey | GridKey | TextKey


@dataclass(frozen=True)
class QuestionRecord:
    label: str  # as printed: '2b', or '2' for an exercise's only question
    points: int
    key: Annotated[AnswerKey, Field(discriminator="kind")]


@dataclass(frozen=True)
class ExerciseRecord:
    number: str
    page: str
    id: str
    title: str
    points: int
    draw: ExerciseDraw
    printed: PrintedExercise
    questions: tuple[QuestionRecord, ...]
    solution: str

    @property
    def marked_questions(self) -> tuple[QuestionRecord, ...]:
        """Its questions. An exercise that has none is marked by hand as a whole."""
        whole = QuestionRecord(self.number, self.points, TextKey("text", (), self.solution))
        return self.questions or (whole,)


@dataclass(frozen=True)
class FormRecord:
    number: int
    id: str
    recovered: bool
    exercises: tuple[ExerciseRecord, ...]

    @property
    def draw(self) -> FormDraw:
        exercises = tuple(exercise.draw for exercise in self.exercises)
        keys = tuple((exercise.page, exercise.id) for exercise in self.exercises)
        return FormDraw(self.number, keys, exercises, self.id if self.recovered else "")

    @property
    def points(self) -> int:
        return sum(exercise.points for exercise in self.exercises)


@dataclass(frozen=True)
class Student:
    id: str  # the student number, or the name if the roster has no numbers
    name: str
    form: int = 0  # its number; 0 until one is assigned


@dataclass(frozen=True)
class WorksheetRecord:
    version: int
    generator: str
    name: str
    title: str
    seed: str
    language: str
    forms: tuple[FormRecord, ...]
    course: str = ""
    paper: PaperSize = "a4"
    students: tuple[Student, ...] = ()  # of every roster so far


@dataclass(frozen=True)
class _Header:
    version: int


@cache
def _get_adapter[Model](model: type[Model]) -> TypeAdapter[Model]:
    return TypeAdapter(model)


def serialize_record(record: WorksheetRecord) -> bytes:
    """Return `record` as JSON."""
    return _get_adapter(WorksheetRecord).dump_json(record, indent=1) + b"\n"


def read_record(path: Path) -> WorksheetRecord:
    """Return the record in the file `path`. Raise FourfoldError if it is invalid or too new."""
    fix = "Restore it from a backup, or delete it to have the forms recovered from their HTML."
    try:
        content = path.read_bytes()
        if (version := _get_adapter(_Header).validate_json(content).version) > RECORD_VERSION:
            cause = f"this record has version {version}, and this release reads {RECORD_VERSION}."
            raise FourfoldError(cause, "Upgrade Fourfold.", str(path))
        record: WorksheetRecord = _get_adapter(WorksheetRecord).validate_json(content)
        return record
    except OSError as error:
        cause = f"this record of printed forms cannot be read ({error.strerror})."
        raise FourfoldError(cause, "Check its permissions.", str(path)) from None
    except ValidationError as error:
        first = error.errors()[0]
        detail = ": ".join(filter(None, (".".join(map(str, first["loc"])), first["msg"])))
        cause = f"this record of printed forms is invalid ({detail})."
        raise FourfoldError(cause, fix, str(path)) from None
