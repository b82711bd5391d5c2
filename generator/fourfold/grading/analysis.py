"""Statistics of a class: its questions, their mistakes, and whether forms differed."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import correlation, fmean, variance

lazy from scipy.special import fdtrc, stdtr

from fourfold.build.targets.worksheets.record import ExerciseRecord
from fourfold.grading.model import Mark, Script

MIN_CORRELATION_COUNT = 5
_NUMBER = re.compile(r"(?<!\w)(\d+(?:[.,]\d+)*)")


@dataclass(frozen=True)
class QuestionStatistics:
    title: str  # of the exercise
    part: str
    prompt: str
    student_count: int
    difficulty: float  # the mean share of its points
    discrimination: float | None  # the correlation with the share of all other points
    mistakes: tuple[tuple[str, int], ...]  # (diagnosis, student count)


@dataclass(frozen=True)
class ExerciseEffect:
    """How the students who drew an exercise scored on their whole form, against the others."""

    title: str
    student_count: int
    difference: float
    p_value: float | None  # of Welch's test, multiplied by the number of exercises


def analyze_questions(scripts: Sequence[Script]) -> list[QuestionStatistics]:
    """Return the statistics of each question with points, wherever it was printed."""
    samples: dict[tuple[str, str, int], list[tuple[Script, ExerciseRecord, Mark]]] = {}
    for script in scripts:
        for exercise, marks in zip(script.form.exercises, script.marks, strict=True):
            for index, mark in enumerate(marks):
                if mark.question.points:
                    key = exercise.page, exercise.id, index
                    samples.setdefault(key, []).append((script, exercise, mark))
    return [_analyze_question(key[2], sample) for key, sample in sorted(samples.items())]


def _analyze_question(
    index: int, sample: Sequence[tuple[Script, ExerciseRecord, Mark]]
) -> QuestionStatistics:
    shares = [float(mark.points / mark.question.points) for _, _, mark in sample]
    rest_shares = [
        float((script.total - mark.points) / (script.form.points - mark.question.points or 1))
        for script, _, mark in sample
    ]
    varies = len(set(shares)) > 1 and len(set(rest_shares)) > 1
    # The same mistake has other numbers on each form.
    diagnoses: dict[str, list[str]] = defaultdict(list)
    for _, _, mark in sample:
        for pattern, text in {_NUMBER.sub("#", text): text for text in mark.diagnoses}.items():
            diagnoses[pattern].append(text)
    _, exercise, mark = sample[0]
    prompts = [e.printed.questions[index].prompt for _, e, _ in sample if e.questions]
    return QuestionStatistics(
        exercise.title,
        mark.question.label.removeprefix(exercise.number),
        _merge_texts(prompts),
        len(sample),
        fmean(shares),
        correlation(shares, rest_shares)
        if varies and len(sample) >= MIN_CORRELATION_COUNT
        else None,
        tuple((_merge_texts(texts), len(texts)) for texts in diagnoses.values()),
    )


def _merge_texts(texts: Sequence[str]) -> str:
    """Return the first of `texts`, with … for each number that differs between them."""
    columns = zip(*map(_NUMBER.split, dict.fromkeys(texts)), strict=False)
    return "".join(
        "…" if index % 2 and len(set(pieces)) > 1 else pieces[0]
        for index, pieces in enumerate(columns)
    )


def group_shares_by_form(scripts: Sequence[Script]) -> dict[str, list[float]]:
    """Return the students' shares of the points by form id, in the forms' order."""
    shares: dict[str, list[float]] = defaultdict(list)
    for script in sorted(scripts, key=lambda script: script.form.number):
        shares[script.form.id].append(float(script.share))
    return shares


def compute_anova_p_value(groups: Sequence[Sequence[float]]) -> float | None:
    """Return the p-value of a one-way ANOVA, or None if no group varies or there is only one."""
    if len(groups) < 2 or all(len(set(group)) == 1 for group in groups):
        return None
    values = [value for group in groups for value in group]
    mean, between_df, within_df = fmean(values), len(groups) - 1, len(values) - len(groups)
    between = sum(len(group) * (fmean(group) - mean) ** 2 for group in groups)
    within = sum((len(group) - 1) * variance(group) for group in groups if len(group) > 1)
    return float(fdtrc(between_df, within_df, between / between_df / (within / within_df)))


def compare_pooled_exercises(scripts: Sequence[Script]) -> list[ExerciseEffect]:
    """Return the effect of each exercise that some of `scripts` have and others lack."""
    titles = {(e.page, e.id): e.title for script in scripts for e in script.form.exercises}
    rows = [(float(s.share), {(e.page, e.id) for e in s.form.exercises}) for s in scripts]
    pooled = [key for key in titles if not all(key in keys for _, keys in rows)]
    effects = []
    for key in pooled:
        drawn = [share for share, keys in rows if key in keys]
        others = [share for share, keys in rows if key not in keys]
        p_value = _compute_welch_p_value(drawn, others)
        adjusted = None if p_value is None else min(1.0, p_value * len(pooled))
        difference = fmean(drawn) - fmean(others)
        effects.append(ExerciseEffect(titles[key], len(drawn), difference, adjusted))
    return effects


def _compute_welch_p_value(first: Sequence[float], second: Sequence[float]) -> float | None:
    if min(len(first), len(second)) < 2:
        return None
    a, b = (variance(group) / len(group) for group in (first, second))
    if not a + b:
        return None
    degrees = (a + b) ** 2 / (a**2 / (len(first) - 1) + b**2 / (len(second) - 1))
    return float(2 * stdtr(degrees, -abs(fmean(first) - fmean(second)) / sqrt(a + b)))
