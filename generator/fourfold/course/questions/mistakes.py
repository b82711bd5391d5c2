"""The typical wrong answers to a question, each with feedback that names the mistake."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache, lru_cache
from itertools import chain
from typing import Any

from fourfold.course.expressions.display import get_half_unit, unwrap_number
from fourfold.course.expressions.metric_text import get_cell_symbols
from fourfold.course.expressions.values import (
    AVERAGE_KEYS,
    CELLS,
    ODDS_RATIO,
    TALLIES,
    Matrix,
    Measure,
    Number,
)
from fourfold.course.model import Counts, GridMistake, Mistake, NumberQuestion
from fourfold.formatting import capitalize_first
from fourfold.metrics.definitions import AVERAGES, COUNT_METRICS, METRICS, TOTAL, compute_total_cost
from fourfold.translation import get_catalog, gettext, mark_message, ngettext, pgettext
from fourfold.translation.catalog import Catalog

type WrongAnswer = tuple[Number | None, str]  # a value and its feedback

_RATES = ("precision", "recall", "specificity", "npv", "fpr", "fnr", "accuracy")
_DENOMINATOR_NAMES = frozendict(
    {
        COUNT_METRICS["precision"].denominator: mark_message("the predicted positives"),
        COUNT_METRICS["recall"].denominator: mark_message("the actual positives"),
        COUNT_METRICS["specificity"].denominator: mark_message("the actual negatives"),
        COUNT_METRICS["npv"].denominator: mark_message("the predicted negatives"),
        COUNT_METRICS["accuracy"].denominator: mark_message("all the cases"),
    }
)
_COMPLEMENTS = frozendict(recall="fnr", fnr="recall", specificity="fpr", fpr="specificity")
# What each count turns into when rows are read as columns.
_TRANSPOSED = frozendict(
    fn="fp",
    fp="fn",
    positives="flagged",
    flagged="positives",
    negatives="cleared",
    cleared="negatives",
)
_CELL_FEEDBACK = frozendict(
    tp=mark_message("That is {symbol}: actually positive and predicted positive."),
    fn=mark_message("That is {symbol}: actually positive but predicted negative."),
    fp=mark_message("That is {symbol}: actually negative but predicted positive."),
    tn=mark_message("That is {symbol}: actually negative and predicted negative."),
)


def iterate_wrong_answers(answer: object) -> Iterator[WrongAnswer]:
    """Yield the result and feedback of each typical wrong method for `answer`, likeliest first."""
    value = unwrap_number(answer)
    if isinstance(answer, Measure) and isinstance(answer.source, Matrix):
        yield from _iterate_metric_mistakes(answer, answer.source)
    elif isinstance(answer, Measure) and value is not None:
        yield (
            1 - value,
            gettext("That is the complement: you counted the pairs that are in the wrong order."),
        )
    is_share = isinstance(value, Fraction) and 0 <= value.numerator <= value.denominator
    if is_share and (isinstance(answer, Measure) or value.denominator > 1):
        yield (
            Fraction(value.denominator - value.numerator, value.denominator),
            gettext("That is the complement: 1 minus the answer."),
        )


def find_near_misses(question: NumberQuestion) -> list[Mistake]:
    """Return errors of rounding and of scale, for a system that cannot inspect the typed text."""
    value, places, unit = question.value, question.places, get_half_unit(question.places)
    if value is None or not places or question.tolerance != unit:
        return []
    close = ngettext(
        "Close. Round only at the end, and give {count} decimal place.",
        "Close. Round only at the end, and give {count} decimal places.",
        places,
    )
    misses = [Mistake(value + gap * unit, 5 * unit, close) for gap in (-6, 6)]
    if 0 < value <= 1:
        feedback = gettext("That is the percentage. Give it as a decimal.")
        misses.append(Mistake(value * 100, 100 * unit, feedback))
    return misses


def _iterate_metric_mistakes(measure: Measure, matrix: Matrix) -> Iterator[WrongAnswer]:
    """Yield the wrong answers for `measure`, a metric, tally or cost of `matrix`."""
    key = measure.key
    if measure.value is None:
        for number in (0, 1):
            yield (
                number,
                gettext(
                    "Look at the denominator: dividing by 0 does not give {number}.", number=number
                ),
            )
    elif key == "cost":
        miss, false_alarm = measure.prices
        yield (
            compute_total_cost(matrix.cells, false_alarm, miss),
            gettext("The two prices are swapped."),
        )
        yield (
            matrix.get_value("errors"),
            gettext("That is the number of errors. Multiply each by its price."),
        )
        yield (
            compute_total_cost(matrix.cells, miss, 0),
            gettext("That is the misses alone. Add the false alarms."),
        )
        yield (
            compute_total_cost(matrix.cells, 0, false_alarm),
            gettext("That is the false alarms alone."),
        )
    elif key in AVERAGE_KEYS:
        yield from _iterate_average_mistakes(matrix, *AVERAGE_KEYS[key])
    elif key == ODDS_RATIO:
        yield from _iterate_odds_ratio_mistakes(matrix)
    elif key == "balanced_accuracy":
        yield (
            matrix.get_value("accuracy"),
            gettext("That is plain accuracy. Average the classes’ recalls."),
        )
    elif matrix.positive is None:
        if key == "accuracy" and not matrix.axes:
            yield matrix.get_value("macro_recall"), _describe_wrong_average("macro", "recall")
    elif key in TALLIES:
        yield from _iterate_count_mistakes(matrix, key)
    elif key == "f1":
        yield from _iterate_f1_mistakes(matrix, measure.value)
    elif measure.ratio:
        yield from _iterate_rate_mistakes(matrix, key, *measure.ratio)


def _iterate_odds_ratio_mistakes(matrix: Matrix) -> Iterator[WrongAnswer]:
    """Yield the wrong answers for the odds ratio of `matrix`, which is defined."""
    a, b, c, d = chain(*matrix.counts) if matrix.positive is None else matrix.cells
    if a * d:
        yield Fraction(b * c, a * d), gettext("The fraction is upside down.")
    yield (
        Fraction(a * (c + d), c * (a + b)),
        gettext("That is a ratio of risks. Odds divide by the other cell, not by the row’s total."),
    )


def _iterate_count_mistakes(matrix: Matrix, key: str) -> Iterator[WrongAnswer]:
    """Yield the other counts that can be read in place of the tally `key`."""
    if key in _TRANSPOSED:
        yield matrix.get_value(_TRANSPOSED[key]), _describe_transposed(matrix)
    if key in CELLS:
        for other in CELLS:
            if other != key:
                feedback = gettext(_CELL_FEEDBACK[other], symbol=gettext(other.upper()))
                yield matrix.get_value(other), feedback


def _iterate_rate_mistakes(
    matrix: Matrix, key: str, numerator: int, denominator: int
) -> Iterator[WrongAnswer]:
    """Yield the wrong answers for the rate `key`, which is `numerator / denominator`."""
    for other in _list_confusable_rates(key):
        if (value := matrix.get_value(other)) is not None:
            yield value, _describe_wrong_rate(other, key, get_catalog())
    if COUNT_METRICS[key].denominator != TOTAL:
        feedback = gettext(
            "You divided by all the cases. Divide by {total} only.",
            total=_describe_denominator(key),
        )
        yield Fraction(numerator, matrix.total), feedback
    if numerator:
        yield Fraction(denominator, numerator), gettext("The fraction is upside down.")


def _describe_denominator(key: str) -> str:
    """Return the denominator of the rate `key` in words, such as 'the actual positives'."""
    return gettext(_DENOMINATOR_NAMES[COUNT_METRICS[key].denominator])


@cache
def _list_confusable_rates(key: str) -> list[str]:
    """Return the rates other than `key`, those with its numerator or denominator first."""
    metric = COUNT_METRICS[key]
    return sorted(
        (other for other in _RATES if other != key),
        key=lambda other: (
            COUNT_METRICS[other].numerator != metric.numerator,
            COUNT_METRICS[other].denominator != metric.denominator,
        ),
    )


@lru_cache(maxsize=512)
def _describe_wrong_rate(given: str, asked: str, catalog: Catalog) -> str:
    """Return the feedback for giving the rate `given` for `asked`, in the active `catalog`."""
    wrong, right = COUNT_METRICS[given], COUNT_METRICS[asked]
    given_name, asked_name = _describe_rate(given), _describe_rate(asked)
    values = {
        "given": given_name,
        "given_total": _describe_denominator(given),
        "formula": wrong.formula.to_text(get_cell_symbols()),
        "asked": capitalize_first(asked_name),
        "asked_total": _describe_denominator(asked),
    }
    if _COMPLEMENTS.get(asked) == given:
        return gettext(
            "That is {given}, the complement: {asked} is 1 minus it.",
            given=given_name,
            asked=asked_name,
        )
    if wrong.numerator == right.numerator:
        return gettext(
            "That is {given}: you divided by {given_total}. {asked} divides by {asked_total}.",
            **values,
        )
    if wrong.denominator != right.denominator:
        return gettext("That is {given}, {formula}. {asked} is a share of {asked_total}.", **values)
    return gettext("That is {given}, {formula}: the numerator is the wrong one.", **values)


def _describe_rate(key: str) -> str:
    """Return the name of the rate `key` as a sentence's subject, with its article if it has one."""
    return {
        "precision": pgettext("with article", "precision"),
        "recall": pgettext("with article", "recall"),
        "specificity": pgettext("with article", "specificity"),
        "npv": pgettext("with article", "NPV"),
        "fpr": pgettext("with article", "the false positive rate"),
        "fnr": pgettext("with article", "the false negative rate"),
        "accuracy": pgettext("with article", "accuracy"),
        "prevalence": pgettext("with article", "prevalence"),
        "selection_rate": pgettext("with article", "the selection rate"),
    }[key]


def _iterate_f1_mistakes(matrix: Matrix, f1: Any) -> Iterator[WrongAnswer]:
    """Yield the wrong answers for the F1 of `matrix`, whose value is `f1`."""
    precision, recall = matrix.get_value("precision"), matrix.get_value("recall")
    if precision is not None and recall is not None:
        plain_mean = Fraction(precision + recall, 2)
        yield (
            plain_mean,
            gettext("That is the plain mean of precision and recall. F1 is the harmonic mean."),
        )
        yield precision, gettext("That is precision alone. F1 combines it with recall.")
        yield recall, gettext("That is recall alone. F1 combines it with precision.")
    yield f1 / 2, gettext("That is half of F1: the numerator has a factor of 2.")
    yield (
        f1 / (2 - f1),
        gettext("You counted TP once. F1 counts it twice, above and below the line."),
    )
    yield (
        matrix.get_value("accuracy"),
        gettext("That is accuracy. F1 leaves the true negatives out."),
    )


def _describe_wrong_average(kind: str, key: str) -> str:
    """Return the feedback for giving the `kind` average of the metric `key`."""
    metric = METRICS[f"{kind}_{key}"]
    name, meaning = gettext(metric.name), gettext(metric.meaning)
    return gettext(
        "That is {metric}: {meaning}", metric=name, meaning=meaning[0].lower() + meaning[1:]
    )


def _iterate_average_mistakes(matrix: Matrix, kind: str, key: str) -> Iterator[WrongAnswer]:
    """Yield the wrong answers for the `kind` average of the metric `key`."""
    for other in AVERAGES:
        # Weighted recall and micro recall are one number by definition.
        if other != kind and not (key == "recall" and "macro" not in (kind, other)):
            yield matrix.get_value(f"{other}_{key}"), _describe_wrong_average(other, key)
    if kind == "micro":
        return
    if key != "f1":
        other = "recall" if key == "precision" else "precision"
        name = gettext(METRICS[f"{kind}_{other}"].name)
        feedback = gettext("That is {metric}.", metric=name)
        yield matrix.get_value(f"{kind}_{other}"), f"{feedback} {_describe_transposed(matrix)}"
    elif (precision := matrix.get_value(f"{kind}_precision")) and (
        recall := matrix.get_value(f"{kind}_recall")
    ):
        yield (
            Fraction(2 * precision * recall, precision + recall),
            gettext(
                "That is the F1 of the two averages. "
                "Find each class’s F1 first, then average those."
            ),
        )


def _describe_transposed(matrix: Matrix) -> str:
    """Return the feedback for reading the rows of `matrix` as its columns."""
    if not (axes := matrix.axes):
        return gettext(
            "Rows and columns are swapped: rows are the actual classes and columns the predicted."
        )
    return gettext(
        "Rows and columns are swapped: the rows are “{rows}” and the columns “{columns}”.",
        rows=axes.rows,
        columns=axes.columns,
    )


def iterate_grid_mistakes(matrix: Matrix) -> Iterator[GridMistake]:
    """Yield the grids that typical wrong methods give in place of `matrix`."""
    counts: Counts = matrix.counts
    yield GridMistake(tuple(zip(*counts, strict=True)), _describe_transposed(matrix))
    if matrix.positive is None:
        return
    yield GridMistake(
        tuple(row[::-1] for row in counts[::-1]),
        gettext("The two classes are swapped: check which row and column hold the positives."),
    )
    yield GridMistake(
        tuple(row[::-1] for row in counts),
        gettext("The columns are swapped: read their headings again."),
    )
    tp, fn, fp, tn = matrix.cells
    wrong_cells = {
        (tp, fn, fp, tn + fp): gettext(
            "That TN is all the actual negatives. Take the false alarms off."
        ),
        (tp, fn, fp, tn + tp + fn): gettext(
            "That TN still includes the actual positives. Take them off."
        ),
        (tp, fn + tp, fp, tn): gettext(
            "That FN is all the actual positives. Take off the ones caught."
        ),
    }
    for cells, feedback in wrong_cells.items():
        rows = cells[:2], cells[2:]
        flipped = rows[1][::-1], rows[0][::-1]
        yield GridMistake(flipped if matrix.positive else rows, feedback)
