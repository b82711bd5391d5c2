"""Marks the response to one question. docs/grading.md states the rules for partial credit."""

import re
import unicodedata
from collections.abc import Sequence
from fractions import Fraction
from typing import assert_never

from fourfold.build.targets.worksheets.record import (
    ChoiceKey,
    ExerciseRecord,
    GridKey,
    MatchingKey,
    NumberKey,
    QuestionRecord,
    TextKey,
)
from fourfold.course.expressions.display import round_half_up
from fourfold.errors import FourfoldError
from fourfold.formatting import format_letter, format_list
from fourfold.grading.model import RIGHT, Mark, Verdict
from fourfold.grading.number_marking import NumberMarker
from fourfold.translation import gettext

BLANK_CELLS = ("", "-", "–", "—")
_POINTS = re.compile(r"[0-9]{1,6}(?:[.,][0-9]{0,15})?|[.,][0-9]{1,15}")
_BRACKETED = re.compile(r"\[\s*(.*?)\s*\]")
_TRUTH_LETTERS = frozendict(true="A", t="A", false="B", f="B")


def mark_question(
    exercise: ExerciseRecord, index: int, cells: Sequence[str], numbers: NumberMarker
) -> tuple[Mark, str]:
    """Return the mark for `cells` on question `index` of `exercise`, and a warning or "".

    Raise FourfoldError if they are unreadable. Its cause is a predicate: 'is not a number.'
    """
    question = exercise.marked_questions[index]
    key, filled = question.key, [cell for cell in cells if cell not in BLANK_CELLS]
    if len(filled) == 1 and (bracketed := _BRACKETED.fullmatch(filled[0])):
        return _award_points(question, bracketed[1]), ""
    if isinstance(key, TextKey) and not key.accepted:
        if filled or any(cells) or not question.points:
            return _award_points(question, filled[0] if filled else "0"), ""
        raise FourfoldError("is empty, but is marked by hand.", "Enter its points, even if 0.")
    if not filled:
        return Mark(question, (), Fraction(0)), ""
    printed = exercise.printed.questions[index]
    try:
        match key:
            case NumberKey():
                places = exercise.draw.places[index]
                verdict = numbers.mark_number(cells[0], key, places, printed.prompt)
            case ChoiceKey():
                verdict = _mark_choice(cells[0], key, printed.choices)
            case MatchingKey():
                verdict = _mark_matching(cells[0], key)
            case GridKey():
                verdict = _mark_grid(cells, key, numbers)
            case TextKey():
                verdict = _mark_words(cells[0], key, question.points)
            case _:
                assert_never(key)
    except FourfoldError as error:
        fix = f"{error.fix} Or enter points in brackets, from [0] to [{question.points}]."
        raise FourfoldError(error.cause, fix) from None
    points = Fraction(round_half_up(verdict.share * question.points, 2))
    diagnoses = tuple(dict.fromkeys(filter(None, verdict.diagnoses)))
    return Mark(question, tuple(cells), points, diagnoses), verdict.warning


def _award_points(question: QuestionRecord, text: str) -> Mark:
    """Return the mark for the points `text`, which were given by hand."""
    points = Fraction(text.replace(",", ".")) if _POINTS.fullmatch(text) else None
    if points is None or points > question.points:
        cause = f"is not a number of points from 0 to {question.points}."
        raise FourfoldError(cause, "Enter a whole number or a decimal.")
    return Mark(question, (), Fraction(round_half_up(points, 2)), is_manual=True)


def _normalize_words(text: str) -> str:
    """Return `text` as site/answers.js compares words."""
    text = unicodedata.normalize("NFKC", text).lower().translate(str.maketrans("−–’", "--'"))
    text = re.sub(r"(?<=[^\W\d_]{2})-(?=[^\W\d_]{2})", " ", text)
    return " ".join(text.split()).rstrip(". ")


def _mark_words(text: str, key: TextKey, points: int) -> Verdict:
    if _normalize_words(text) in map(_normalize_words, key.accepted):
        return RIGHT
    if _POINTS.fullmatch(text):
        raise FourfoldError("could be an answer or points.", "Enter the student's words.")
    accepted = format_list([f"'{spelling}'" for spelling in key.accepted], "or")
    warning = f"is not {accepted}, so it scores 0. To accept it, enter [{points}]."
    return Verdict(Fraction(0), warning=warning)


def _parse_letters(text: str, option_count: int) -> list[str]:
    """Return the letters in `text`, such as 'A, c' or 'AC', with '-' for each blank."""
    valid = [format_letter(index) for index in range(option_count)]
    letters = re.findall(r"[^\s,;.()+&/|]" + "+" * (option_count > 26), text.upper())
    if not letters or not set(letters) <= {*valid, *BLANK_CELLS}:
        raise FourfoldError(f"is not made of the letters A to {valid[-1]}.", "Correct it.")
    return letters


def _parse_choices(text: str, key: ChoiceKey, choices: dict[str, str]) -> set[str]:
    """Return the ticked letters. `text` has letters, or the words of one of `choices`."""
    words = _normalize_words(text)
    if words.upper() not in choices:
        if key.true_false:
            initials = {choice[:1].lower(): letter for letter, choice in choices.items()}
            if letter := {**_TRUTH_LETTERS, **(initials if len(initials) > 1 else {})}.get(words):
                return {letter}
        named = {letter for letter, choice in choices.items() if _normalize_words(choice) == words}
        if len(named) == 1:
            return named
    return set(_parse_letters(text, len(choices))).difference(BLANK_CELLS)


def _mark_choice(text: str, key: ChoiceKey, choice_texts: Sequence[str]) -> Verdict:
    choices = {format_letter(index): choice for index, choice in enumerate(choice_texts)}
    ticked, correct = _parse_choices(text, key, choices), set(key.correct)
    if len(ticked) > 1 and not key.multiple:
        return Verdict(Fraction(0), (gettext("Only one choice may be ticked."),))
    diagnoses = [
        key.feedback.get(letter) or gettext("“{choice}” is not right.", choice=choices[letter])
        for letter in sorted(ticked - correct)
    ]
    diagnoses += [
        gettext("“{choice}” is right too.", choice=choices[letter])
        for letter in sorted(correct - ticked)
        if key.multiple
    ]
    credit = Fraction(len(ticked & correct), len(correct))
    penalty = Fraction(len(ticked - correct), len(choices) - len(correct) or 1)
    return Verdict(max(credit - penalty, Fraction(0)), tuple(diagnoses))


def _mark_matching(text: str, key: MatchingKey) -> Verdict:
    letters = _parse_letters(text, key.option_count)
    if len(letters) != len(key.correct):
        cause = f"does not have {len(key.correct)} letters."
        raise FourfoldError(cause, "Enter one for each item in order, with - for a blank.")
    rows = list(zip(letters, key.correct, key.feedback, strict=True))
    right_count = sum(letter == expected for letter, expected, _ in rows)
    diagnoses = (note for letter, right, note in rows if letter not in (right, *BLANK_CELLS))
    return Verdict(Fraction(right_count, len(rows)), tuple(diagnoses))


def split_grid_cells(cells: Sequence[str]) -> Sequence[str]:
    """Return a grid's cells in printed order. A large grid has all of them in `cells[0]`."""
    return re.findall(r"[^\s;|]+", re.sub(r",\s", " ", cells[0])) if len(cells) == 1 else cells


def _mark_grid(cells: Sequence[str], key: GridKey, numbers: NumberMarker) -> Verdict:
    positions = [(row, column) for row in key.printed_order for column in key.printed_order]
    if len(texts := split_grid_cells(cells)) != len(positions):
        cause = f"does not have {len(positions)} counts."
        raise FourfoldError(cause, "Enter them row by row with spaces, and - for a blank.")
    values = [None if text in BLANK_CELLS else numbers.parse_count(text) for text in texts]

    def count_equal_cells(counts: Sequence[Sequence[int]]) -> int:
        pairs = zip(values, positions, strict=True)
        return sum(value == counts[row][column] for value, (row, column) in pairs)

    mistakes = [m.feedback for m in key.mistakes if count_equal_cells(m.counts) == len(positions)]
    return Verdict(Fraction(count_equal_cells(key.counts), len(positions)), tuple(mistakes[:1]))
