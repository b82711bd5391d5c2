"""A worksheet whose exercises have been selected, and the paths of its files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

from fourfold.build.settings import SETTINGS_FILE
from fourfold.build.targets.selection import ExerciseKey, ExerciseSelection
from fourfold.build.targets.worksheets.pools import Arrangement
from fourfold.build.targets.worksheets.record import Student
from fourfold.build.targets.worksheets.settings import (
    MAX_FORMS,
    RECORD_SUFFIX,
    RESPONSES_SUFFIX,
    WorksheetSettings,
)
from fourfold.diagnostics import Diagnostic, Severity
from fourfold.translation import mark_message

type Edition = Literal["", "-key", "-worked-key"]  # the suffix of its file names

EDITION_TITLES: frozendict[Edition, str] = frozendict(
    {
        "": "{title}",
        "-key": mark_message("{title}: answer key"),
        "-worked-key": mark_message("{title}: worked answer key"),
    }
)


@dataclass(frozen=True)
class Worksheet:
    settings: WorksheetSettings
    selection: ExerciseSelection  # every exercise that a form may have
    arrangement: Arrangement | None = None  # None if each form has the selection, in order
    students: tuple[Student, ...] = ()  # of its roster
    directory: str = ""  # inside the output directory: empty, or ending in /
    line: int = 0  # in fourfold.yaml; 0 if it was given on the command line

    @property
    def record_path(self) -> str:
        return self.get_path() + RECORD_SUFFIX

    @property
    def responses_path(self) -> str:
        """The path of the responses sheet, without its extension."""
        return self.get_path() + RESPONSES_SUFFIX

    def list_form_exercises(self, form_count: int) -> list[tuple[ExerciseKey, ...]]:
        """Return the exercises that the seed gives to each of the first `form_count` forms."""
        if not self.arrangement:
            return [self.selection.exercises] * form_count
        return list(islice(self.arrangement.iterate_forms(self.settings.seed), form_count))

    def assign_students(self, students: Sequence[Student]) -> Worksheet:
        """Return this worksheet with `students`, and enough forms to include each one's."""
        if not students:
            return self
        form_count = max(self.settings.form_count, *(student.form for student in students))
        settings = self.settings.model_copy(update={"forms": form_count})
        return replace(self, settings=settings, students=tuple(students))

    def get_path(self, edition: Edition = "", form_number: int | None = None) -> str:
        """Return a document's path without its extension. forms/ never holds a key."""
        if form_number is None:
            return f"{self.directory}{self.settings.stem}{edition}"
        subdirectory = "keys" if edition else "forms"
        return f"{self.directory}{subdirectory}/{self.settings.stem}-{form_number:02}{edition}"

    def create_diagnostic(self, message: str, severity: Severity = "error") -> Diagnostic:
        """Return a diagnostic at this worksheet's declaration, if it has one."""
        return Diagnostic(SETTINGS_FILE if self.line else "", self.line, message, severity)


def apply_roster_size(settings: WorksheetSettings, student_count: int) -> WorksheetSettings:
    """Return `settings` with a form for each student, unless it gives the number of forms."""
    forms = settings.forms or min(student_count, MAX_FORMS) or None
    return settings.model_copy(update={"forms": forms})


def get_solutions_path(stem: str, form_number: int) -> str:
    """Return the path of a form's typeset solutions, relative to the record's directory."""
    return f"keys/{stem}-{form_number:02}-key-solutions.json"
