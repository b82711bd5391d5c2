"""The values of the expression language: matrices, score lists and the metrics taken from them.

Numbers are ints or Fractions, and None is undefined. Every metric comes from `fourfold.metrics`.
"""

import math
import operator
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, cached_property
from itertools import chain, combinations
from typing import Any, NamedTuple

lazy import numpy as np

from fourfold.course.expressions.metric_text import translate_reason
from fourfold.course.model import Axes, Counts
from fourfold.errors import FourfoldError
from fourfold.formatting import format_list
from fourfold.metrics.definitions import (
    AVERAGED_METRICS,
    AVERAGES,
    COUNT_METRICS,
    METRICS,
    TOTAL,
    Cells,
    find_metric,
)
from fourfold.metrics.formula import FN, FP, TN, TP, Term
from fourfold.metrics.suggestions import suggest_statistic
from fourfold.translation import gettext, mark_message
lazy from fourfold.metrics import multiclass
lazy from fourfold.metrics.ranking import ThresholdSweep, build_sweep

type Number = int | Fraction


class Tally(NamedTuple):
    """A sum of cells of a two-class matrix, and its name inside a sentence."""

    term: Term
    name: str


CELLS = ("tp", "fn", "fp", "tn")
DEFAULT_LABELS = (mark_message("Positive"), mark_message("Negative"))
TALLIES = frozendict(
    tp=Tally(TP, "TP"),
    fn=Tally(FN, "FN"),
    fp=Tally(FP, "FP"),
    tn=Tally(TN, "TN"),
    positives=Tally(TP + FN, mark_message("actual positives")),
    negatives=Tally(FP + TN, mark_message("actual negatives")),
    flagged=Tally(TP + FP, mark_message("predicted positives")),
    cleared=Tally(FN + TN, mark_message("predicted negatives")),
    correct=Tally(TP + TN, mark_message("correct predictions")),
    errors=Tally(FN + FP, mark_message("errors")),
    total=Tally(TOTAL, mark_message("total")),
)
# Each average's kind and the metric that it averages.
AVERAGE_KEYS = frozendict(
    {f"{kind}_{key}": (kind, key) for kind in AVERAGES for key in AVERAGED_METRICS}
)
# The same, with the metrics that are averages when a matrix has no positive class.
MULTICLASS_AVERAGES = AVERAGE_KEYS | {
    "accuracy": ("micro", "recall"),
    "balanced_accuracy": ("macro", "recall"),
}
_AVERAGE_NAMES = frozendict(
    macro=mark_message("macro {metric}"),
    micro=mark_message("micro {metric}"),
    weighted=mark_message("weighted {metric}"),
)
_RATIO_KEYS = frozenset(key for key, metric in COUNT_METRICS.items() if metric.proportion) | {"f1"}
_OVERALL_KEYS = ("balanced_accuracy", "kappa", "mcc")
ODDS_RATIO, EXPECTED_AGREEMENT = "diagnostic_odds_ratio", "expected_agreement"
# The key and name of each measure of a table of two raters, or of exposure and outcome.
_TABLE_MEASURES = frozendict(
    observed_agreement=("accuracy", mark_message("observed agreement")),
    expected_agreement=(EXPECTED_AGREEMENT, mark_message("expected agreement")),
    odds_ratio=(ODDS_RATIO, mark_message("odds ratio")),
)


class UnsuitableValuesError(FourfoldError):
    """An error that depends on the exercise's values, so that another draw may avoid it."""


@cache
def resolve_metric_key(name: str) -> str:
    """Return the key of the metric or tally that `name` spells, or else `name` in lower case.

    >>> resolve_metric_key("PPV"), resolve_metric_key("macro_sensitivity")
    ('precision', 'macro_recall')
    """
    key = name.lower()
    if key in _TABLE_MEASURES:
        return _TABLE_MEASURES[key][0]
    for tally_key, tally in TALLIES.items():
        if key in (tally_key, tally.name.replace(" ", "_")):
            return tally_key
    if metric := find_metric(name):
        return metric.key
    kind, _, averaged_name = key.partition("_")
    if kind in AVERAGES and (metric := find_metric(averaged_name)):
        return f"{kind}_{metric.key}"
    return key


def find_spelled_name(spelling: str) -> str:
    """Return the alias that `spelling` is, as it reads in a sentence, or "" if it is no alias.

    >>> [find_spelled_name(spelling) for spelling in ("ppv", "macro_sensitivity", "recall")]
    ['PPV', 'macro sensitivity', '']
    """
    words = spelling.casefold().replace("_", " ")
    if entry := _TABLE_MEASURES.get(spelling.lower()):
        return gettext(entry[1])
    if metric := find_metric(spelling):
        aliases = (alias for alias in metric.aliases if alias.casefold() == words != metric.key)
        return next(map(gettext, aliases), "")
    kind, _, averaged_name = words.partition(" ")
    alias = find_spelled_name(averaged_name) if kind in AVERAGES else ""
    return alias and gettext(_AVERAGE_NAMES[kind], metric=alias)


def translate_labels(labels: tuple[str, ...]) -> tuple[str, ...]:
    """Return `labels` for display. Expressions name Fourfold's own labels in English."""
    if sorted(labels) == sorted(DEFAULT_LABELS):
        return tuple(map(gettext, labels))
    if labels[1:] == (f"Not {labels[0]}",):
        return labels[0], gettext("Not {label}", label=labels[0])
    return labels


@dataclass(frozen=True)
class Measure:
    """The value of the metric or tally `key` on `source`, for worked steps and diagnosis."""

    value: Number | None
    key: str
    source: Matrix | Scores
    prices: tuple[Number, Number] = (1, 1)  # for a cost: of a false negative and a false positive
    spelling: str = field(default="", compare=False)  # of the key, in the author's expression

    @property
    def spelled_name(self) -> str:
        """The name that the author used, which may be an alias of `name`."""
        return find_spelled_name(self.spelling) or self.name

    @property
    def name(self) -> str:
        """The metric's name as it reads inside a sentence."""
        if self.key == EXPECTED_AGREEMENT:
            return find_spelled_name(self.key)
        return gettext(TALLIES[self.key].name if self.key in TALLIES else METRICS[self.key].name)

    @property
    def ratio(self) -> tuple[int, int] | None:
        """The unreduced numerator and denominator, if the metric is a ratio of counts."""
        return self.source.get_ratio(self.key) if isinstance(self.source, Matrix) else None

    @property
    def undefined_reason(self) -> str:
        """Why the value is undefined, or "" if it is defined."""
        matrix = self.source
        if self.value is not None:
            return ""
        if isinstance(matrix, Matrix) and matrix.positive is not None and self.key in COUNT_METRICS:
            label = matrix.labels[matrix.positive]
            if unmet := COUNT_METRICS[self.key].find_unmet_precondition(matrix.cells):
                return translate_reason(unmet, None if label == DEFAULT_LABELS[0] else label)
        return gettext("its denominator is 0")


@dataclass(frozen=True)
class Matrix:
    """A confusion matrix whose rows are actual classes. `positive` indexes `labels`."""

    counts: Counts
    labels: tuple[str, ...] = DEFAULT_LABELS
    positive: int | None = 0
    title: str = field(default="", compare=False)
    data: str = field(default="", compare=False)  # names the data set that was counted
    axes: Axes | None = field(default=None, compare=False)
    _value_cache: dict[str, Number | None] = field(
        default_factory=dict, init=False, compare=False, repr=False
    )
    _ratio_cache: dict[str, tuple[int, int]] = field(
        default_factory=dict, init=False, compare=False, repr=False
    )

    @classmethod
    def from_cells(
        cls, cells: Iterable[Any], labels: tuple[str, ...], title: str = "", data: str = ""
    ) -> Matrix:
        """Return the two-class matrix of `cells` (TP, FN, FP, TN), positive label first."""
        tp, fn, fp, tn = (cell if cell % 1 else int(cell) for cell in cells)
        return cls(((tp, fn), (fp, tn)), labels, 0, title, data)

    @property
    def supports(self) -> tuple[int, ...]:
        """The row totals, in the order of `labels`."""
        return tuple(map(sum, self.counts))

    @property
    def total(self) -> int:
        return sum(map(sum, self.counts))

    @property
    def column_labels(self) -> tuple[str, ...]:
        return (self.axes and self.axes.column_labels) or self.labels

    @property
    def column_totals(self) -> tuple[int, ...]:
        return tuple(map(sum, zip(*self.counts, strict=True)))

    @property
    def correct_count(self) -> int:
        return sum(row[index] for index, row in enumerate(self.counts))

    @property
    def cell_positions(self) -> dict[str, tuple[int, int]]:
        """The row and column of each of `CELLS`. Raises if there is no positive class."""
        if self.positive is None:
            fix = f"Take one class against the rest, as in m['{self.labels[0]}'].recall, or an "
            fix += "average, as in m.macro_recall."
            if len(self.labels) == 2:
                fix = f"Add 'positive: {self.labels[1]}' or 'positive: {self.labels[0]}' to it."
            raise FourfoldError(f"the matrix '{self.title}' has no positive class.", fix)
        positive, negative = self.positive, 1 - self.positive
        return {
            "tp": (positive, positive),
            "fn": (positive, negative),
            "fp": (negative, positive),
            "tn": (negative, negative),
        }

    @property
    def cells(self) -> Cells:
        return Cells(*(self.counts[row][column] for row, column in self.cell_positions.values()))

    @cached_property
    def symbols(self) -> dict[str, int]:
        """The four cells by their names in a formula."""
        return self.cells.to_symbols()

    @cached_property
    def class_cells(self) -> Cells:
        """The one-vs-rest cells of every class, as arrays."""
        return multiclass.compute_exact_cells(self.counts)

    @cached_property
    def classes(self) -> tuple[Matrix, ...]:
        """The one-vs-rest matrix of each class."""
        return tuple(
            Matrix.from_cells(cells, (label, f"Not {label}"), label, f"{self.data}/{label}")
            for label, *cells in zip(self.labels, *self.class_cells, strict=True)
        )

    def get_class_index(self, label: object) -> int:
        """Return the index of `label` in `labels`. Raises if it is not a class."""
        if str(label) not in self.labels:
            fix = f"Its classes are {format_list(self.labels)}."
            raise FourfoldError(f"the matrix '{self.title}' has no class '{label}'.", fix)
        return self.labels.index(str(label))

    def get_column_index(self, label: object) -> int:
        """Return the index of the column `label`. Raises if there is none."""
        if (labels := self.column_labels) == self.labels:
            return self.get_class_index(label)
        if str(label) not in labels:
            fix = f"Its columns are {format_list(labels)}."
            raise FourfoldError(f"the matrix '{self.title}' has no column '{label}'.", fix)
        return labels.index(str(label))

    def get_measure(self, name: str) -> Measure:
        """Return the metric or tally with the key, name or alias `name`."""
        key = resolve_metric_key(name)
        return Measure(self.get_value(key), key, self, spelling=name)

    def get_value(self, key: str) -> Number | None:
        """Return the value of the metric or tally `key`, or None if it is undefined."""
        if key not in self._value_cache:
            self._value_cache[key] = self._compute_value(key)
        return self._value_cache[key]

    def get_ratio(self, key: str) -> tuple[int, int] | None:
        """Return the unreduced numerator and denominator of `key`, if it is a ratio of counts."""
        if key in ("accuracy", "micro_precision", "micro_recall"):
            return self.correct_count, self.total
        if key not in _RATIO_KEYS or self.positive is None:
            return None
        if key not in self._ratio_cache:
            metric = COUNT_METRICS[key]
            self._ratio_cache[key] = (
                metric.numerator.evaluate(self.symbols),
                metric.denominator.evaluate(self.symbols),
            )
        return self._ratio_cache[key]

    def _compute_value(self, key: str) -> Number | None:
        if ratio := self.get_ratio(key):
            return Fraction(*ratio) if ratio[1] else None
        if key in ("total", "correct"):
            return self.total if key == "total" else self.correct_count
        if key == "errors":
            return self.total - self.correct_count
        if key == EXPECTED_AGREEMENT:
            chance_count = sum(map(operator.mul, self.supports, self.column_totals, strict=True))
            return Fraction(chance_count, self.total**2) if self.total else None
        if key == ODDS_RATIO and len(self.labels) == 2:  # the same for either positive class
            return _to_fraction(COUNT_METRICS[key].compute_exact(Cells(*chain(*self.counts))))
        if key in TALLIES:
            count: int = TALLIES[key].term.evaluate(self.symbols)
            return count
        if key in AVERAGE_KEYS or (key in _OVERALL_KEYS and self.positive is None):
            return _to_fraction(_compute_multiclass_metric(key, self.class_cells))
        if key in COUNT_METRICS:
            return _to_fraction(COUNT_METRICS[key].compute_exact(self.cells))
        known_keys = [*TALLIES, *COUNT_METRICS, *_TABLE_MEASURES, *AVERAGE_KEYS]
        fix = (
            suggest_statistic(key, known_keys)
            or f"It has {format_list(known_keys, max_items=len(known_keys))}."
        )
        if key == "cost":
            fix = "Write cost(m, price of a miss, price of a false alarm)."
        raise FourfoldError(f"a matrix has no '{key}'.", fix)


@dataclass(frozen=True)
class Scores:
    """A model's scores for the actual positives and for the actual negatives."""

    positives: tuple[Number, ...]
    negatives: tuple[Number, ...]
    labels: tuple[str, ...] = DEFAULT_LABELS
    title: str = field(default="", compare=False)
    data: str = field(default="", compare=False)
    # Added to the AUC, which no small change of a score can move. See `variants.printed_values`.
    auc_offset: Number = 0

    @property
    def supports(self) -> tuple[int, ...]:
        """The numbers of positives and of negatives."""
        return len(self.positives), len(self.negatives)

    @cached_property
    def thresholds(self) -> tuple[Number, ...]:
        """The distinct scores, in descending order."""
        return tuple(sorted({*self.positives, *self.negatives}, reverse=True))

    @cached_property
    def _sweep(self) -> ThresholdSweep:
        scores = np.array([float(score) for score in (*self.positives, *self.negatives)])
        return build_sweep(scores, np.arange(len(scores)) < len(self.positives))

    @cached_property
    def auc(self) -> Measure:
        value = self._sweep.compute_exact_auc()
        return Measure(None if value is None else value + self.auc_offset, "roc_auc", self)

    @property
    def pair_count(self) -> int:
        """The number of pairs of one positive and one negative."""
        return len(self.positives) * len(self.negatives)

    @cached_property
    def tie_count(self) -> int:
        """The number of pairs whose scores are equal."""
        negative_counts = Counter(self.negatives)
        return sum(negative_counts[score] for score in self.positives)

    @property
    def win_count(self) -> int:
        """The number of pairs in which the positive has the higher score."""
        auc = self._sweep.compute_exact_auc() or 0
        return int(auc * self.pair_count - Fraction(self.tie_count, 2))

    def apply_threshold(self, threshold: Number, title: str = "") -> Matrix:
        """Return the matrix that predicts positive for scores of at least `threshold`."""
        cells = self._sweep.count_cells_at(float(threshold))
        return Matrix.from_cells(cells, self.labels, title, self.data)


def _compute_multiclass_metric(key: str, class_cells: Cells) -> Any:
    if key == "kappa":
        return multiclass.compute_kappa(class_cells)
    if key == "mcc":
        return multiclass.compute_mcc(class_cells)
    kind, averaged_key = MULTICLASS_AVERAGES[key]
    return multiclass.compute_average(kind, averaged_key, class_cells)


def _to_fraction(value: Any) -> Fraction | None:
    """Return `value` as a Fraction, a float by its shortest decimal. NaN becomes None."""
    if isinstance(value, float):
        return None if math.isnan(value) else Fraction(repr(float(value)))
    return None if value is None else Fraction(value)


def get_row_totals(source: Matrix | Scores) -> tuple[int, ...]:
    """Return the class sizes in an order that ignores layout: positives first, or by label."""
    if isinstance(source, Scores) or source.positive == 0:
        return source.supports
    if source.positive == 1:
        return source.supports[::-1]
    return tuple(total for _, total in sorted(zip(source.labels, source.supports, strict=True)))


def check_same_cases(sources: Iterable[Matrix | Scores]) -> None:
    """Raise if two of `sources` name the same `data` but differ in their row totals."""
    for first, second in combinations(sources, 2):
        if first.data != second.data:
            continue
        # `variants.printed_values` moves counts by fractions of a case.
        totals = [get_row_totals(first), get_row_totals(second)]
        if totals[0] != totals[1] and all(type(count) is int for row in totals for count in row):
            first_sum, second_sum = (" + ".join(map(str, row)) for row in totals)
            raise UnsuitableValuesError(
                f"'{first.title}' and '{second.title}' are taken to share their cases, but their "
                f"row totals differ: {first_sum} against {second_sum}.",
                "Correct the counts. If the cases do differ, give each its own 'data: NAME'.",
            )
