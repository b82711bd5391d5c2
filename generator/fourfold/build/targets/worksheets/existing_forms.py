"""The forms that are already in an output directory, and the check that a run keeps them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

from fourfold.build.scheduler import Job, Scheduler
from fourfold.build.settings import SETTINGS_FILE
from fourfold.build.targets.worksheets.model import Worksheet
from fourfold.build.targets.worksheets.record import (
    ExerciseRecord,
    FormDraw,
    FormRecord,
    Student,
    read_record,
)
from fourfold.render.paper.model import PrintedExercise
lazy from fourfold.build.targets.worksheets.recovery import recover_draws
lazy from fourfold.render.paper.printed_text import (
    ParsedForm,
    normalize_number_format,
    parse_form_html,
)


class FormConflictError(Exception):
    """A run would replace existing forms with other questions. The argument says what differs."""


@dataclass(frozen=True)
class ExistingForm:
    """A form that may be in print: how to rebuild it, and what the result must print."""

    draw: FormDraw
    exercises: tuple[PrintedExercise, ...]
    has_record: bool


def load_existing_forms(
    output_directory: Path, worksheet: Worksheet, scheduler: Scheduler
) -> tuple[list[ExistingForm], tuple[Student, ...]]:
    """Return the forms of `worksheet` in `output_directory`, and the students who have them.

    They are read from its record, or else from their HTML. Raise FormConflictError if `worksheet`
    cannot be the one that they were drawn for.
    """
    if (record_path := output_directory / worksheet.record_path).exists():
        record = read_record(record_path)
        _check_is_graded(worksheet)
        existing = [_convert_record(worksheet, form) for form in record.forms]
        if record.seed != worksheet.settings.seed:
            raise FormConflictError(f"they have the seed '{record.seed}'")
        return existing, record.students
    if not (forms := _parse_forms(output_directory, worksheet)):
        return [], ()
    _check_is_graded(worksheet)
    for form, keys in zip(forms, worksheet.list_form_exercises(len(forms)), strict=True):
        _check_exercise_count(len(form.exercises), len(keys))
    job = Job(SETTINGS_FILE, recover_draws, (worksheet, forms))
    return [
        ExistingForm(draw, form.exercises, False)
        for result in scheduler.run("Existing forms", [job])
        for draw, form in zip(result.draws, forms, strict=True)
    ], ()


def _convert_record(worksheet: Worksheet, form: FormRecord) -> ExistingForm:
    """Return the recorded `form`. Raise FormConflictError if `worksheet` has other exercises."""
    draw = form.draw
    if not worksheet.arrangement:  # exercises are matched by position, so their ids may change
        _check_exercise_count(len(form.exercises), len(worksheet.selection.exercises))
        draw = replace(draw, exercise_keys=worksheet.selection.exercises)
    elif mismatch := worksheet.arrangement.describe_mismatch(draw.exercise_keys):
        raise FormConflictError(f"form {form.number} {mismatch}")
    return ExistingForm(draw, tuple(exercise.printed for exercise in form.exercises), True)


def _check_is_graded(worksheet: Worksheet) -> None:
    if not worksheet.settings.form_count:
        raise FormConflictError("this run asks for a practice sheet, with no forms or seed")


def _check_exercise_count(printed_count: int, selected_count: int) -> None:
    if printed_count != selected_count:
        raise FormConflictError(f"their exercise count is {printed_count}, not {selected_count}")


def _parse_forms(output_directory: Path, worksheet: Worksheet) -> list[ParsedForm]:
    """Return the forms of `worksheet` as their HTML files have them, or [] if there are none."""
    stem, directory = worksheet.settings.stem, output_directory / worksheet.directory
    file_name = re.compile(rf"{re.escape(stem)}-(\d\d+)(?:(?:-worked)?-key)?\.(?:html|pdf)")
    paths = (*directory.glob("forms/*"), *directory.glob("keys/*"))
    numbers = [int(match[1]) for path in paths if (match := file_name.fullmatch(path.name))]
    has_answer_table = (output_directory / f"{worksheet.get_path('-key')}.csv").exists()
    forms = []
    for number in range(1, max(numbers, default=int(has_answer_table)) + 1):
        path = output_directory / f"{worksheet.get_path('', number)}.html"
        if not (form := path.is_file() and parse_form_html(path.read_text(errors="replace"))):
            raise FormConflictError(f"they have no record, and {path} cannot be read")
        forms.append(form)
    return forms


def check_same_questions(existing: ExistingForm, form: FormRecord) -> None:
    """Raise FormConflictError if the rebuilt `form` does not ask what `existing` printed."""
    rows = zip(existing.exercises, existing.draw.exercises, form.exercises, strict=True)
    for printed, draw, exercise in rows:
        if not existing.has_record:
            exercise = replace(exercise, printed=normalize_number_format(exercise.printed))
        for difference in _describe_differences(printed, draw.places, exercise):
            name = f"exercise {exercise.number} ('{exercise.title}')"
            raise FormConflictError(f"on form {form.number}, {name} {difference}")


def _describe_differences(
    printed: PrintedExercise, printed_places: Sequence[int], exercise: ExerciseRecord
) -> Iterator[str]:
    """Yield a phrase for each way in which `exercise` differs from what was `printed`."""
    if replace(printed, questions=()) != replace(exercise.printed, questions=()):
        yield "would have another statement"
    for index, (old, new) in enumerate(zip_longest(printed.questions, exercise.printed.questions)):
        if old is None or new is None:
            yield "would have another number of questions"
            return
        label = exercise.questions[index].label
        if old != new:
            yield f"would have another prompt, choices or kind of answer in question {label}"
        elif printed_places[index] not in (0, exercise.draw.places[index]):
            yield f"would no longer have 'places: {printed_places[index]}' in question {label}"
