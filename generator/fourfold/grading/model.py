"""The results of grading."""

from dataclasses import dataclass
from fractions import Fraction

from fourfold.build.targets.worksheets.record import FormRecord, QuestionRecord


@dataclass(frozen=True)
class Verdict:
    share: Fraction  # of the question's points
    diagnoses: tuple[str, ...] = ()  # the mistakes that the response shows
    warning: str = ""  # for the instructor


RIGHT, WRONG = Verdict(Fraction(1)), Verdict(Fraction(0))


@dataclass(frozen=True)
class Mark:
    """One student's result on one question."""

    question: QuestionRecord
    cells: tuple[str, ...]  # the response as entered; empty if it is blank or marked by hand
    points: Fraction  # rounded to hundredths, so that printed points add up to the printed total
    diagnoses: tuple[str, ...] = ()
    is_manual: bool = False


@dataclass(frozen=True)
class Script:
    """One student's marked form."""

    student: str
    name: str
    form: FormRecord
    marks: tuple[tuple[Mark, ...], ...]  # by exercise; empty for an absent student
    total: Fraction

    @property
    def share(self) -> Fraction:
        return self.total / (self.form.points or 1)
