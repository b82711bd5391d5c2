"""Every metric, defined once. Reports, gates, worked solutions and the glossary read this."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from fourfold.metrics.formula import FN, FP, TN, TP, Term, sqrt


class Cells(NamedTuple):
    """The four cells of a binary confusion matrix, as scalars or as arrays of equal shape."""

    tp: Any
    fn: Any
    fp: Any
    tn: Any

    def to_symbols(self) -> dict[str, Any]:
        """Return the cells keyed by the symbols that formulas use."""
        return {"TP": self.tp, "FN": self.fn, "FP": self.fp, "TN": self.tn}

    def to_fractions(self) -> Cells:
        """Return scalar cells as exact Fractions."""
        return Cells(*map(_convert_to_fraction, self))


class Precondition(NamedTuple):
    """A `quantity` that must be non-zero for a metric to be defined."""

    quantity: Term
    reason: str  # a template with the fields {cases} and {positive}

    def format_reason(self, cases: str, positive: str) -> str:
        """Return `reason` with the plural noun `cases` and the class name `positive`."""
        return self.reason.format(cases=cases, positive=positive)


@dataclass(frozen=True)
class Metric:
    """The names, description, direction and range of a metric."""

    key: str
    name: str  # as it reads inside a sentence
    meaning: str
    aliases: tuple[str, ...] = ()
    better: Literal["higher", "lower"] | None = "higher"
    bounds: tuple[float, float] = (0.0, 1.0)


@dataclass(frozen=True, kw_only=True)
class CountMetric(Metric):
    """A metric that is a ratio of two expressions in TP, FN, FP and TN."""

    numerator: Term
    denominator: Term
    preconditions: tuple[Precondition, ...]
    proportion: bool = False  # a count out of a count, so Wilson's interval applies

    @property
    def formula(self) -> Term:
        return self.numerator / self.denominator

    def find_unmet_precondition(self, cells: Cells) -> Precondition | None:
        """Return the first precondition that `cells` violate, or None if the metric is defined."""
        symbols = cells.to_symbols()
        for precondition in self.preconditions:
            if precondition.quantity.evaluate(symbols) == 0:
                return precondition
        return None

    def get_undefined_reason(
        self, cells: Cells, cases: str = "cases", positive: str = "positive"
    ) -> str | None:
        """Return display text that says why the metric is undefined on `cells`, or None."""
        unmet = self.find_unmet_precondition(cells)
        return unmet.format_reason(cases, positive) if unmet else None

    def compute_exact(self, cells: Cells) -> Fraction | float | None:
        """Return the value as a Fraction (a float for MCC, with its root), or None if undefined."""
        if self.find_unmet_precondition(cells):
            return None
        symbols = cells.to_fractions().to_symbols()
        value: Fraction | float = self.formula.evaluate(symbols)
        return value


def _convert_to_fraction(count: Any) -> Fraction:
    # NumPy integers would overflow inside a Fraction's products.
    return Fraction(count if isinstance(count, Fraction | float) else int(count))


TOTAL = TP + FN + FP + TN
TWO = Term(2)
_HAS_CASES = Precondition(TOTAL, "there are no {cases}")
_HAS_POSITIVES = Precondition(TP + FN, "no {cases} are actually {positive}")
_HAS_NEGATIVES = Precondition(TN + FP, "all {cases} are actually {positive}")
_HAS_PREDICTED_POSITIVES = Precondition(TP + FP, "no {cases} were predicted {positive}")
_HAS_PREDICTED_NEGATIVES = Precondition(TN + FN, "all {cases} were predicted {positive}")
_CHANCE_DISAGREEMENT = (TP + FP) * (FP + TN) + (TP + FN) * (FN + TN)
_UNBOUNDED = (-math.inf, math.inf)
_NON_NEGATIVE = (0.0, math.inf)


def _define_proportion(
    key: str, name: str, meaning: str, numerator: Term, denominator: Precondition, **fields: Any
) -> CountMetric:
    """Return a metric that is the count `numerator` out of the count `denominator.quantity`."""
    return CountMetric(
        key,
        name,
        meaning,
        numerator=numerator,
        denominator=denominator.quantity,
        preconditions=(denominator,),
        proportion=True,
        **fields,
    )


_COUNT_METRICS = (
    _define_proportion(
        "accuracy",
        "accuracy",
        "The share of all cases that were classed rightly.",
        TP + TN,
        _HAS_CASES,
    ),
    CountMetric(
        "balanced_accuracy",
        "balanced accuracy",
        "The mean of each class's recall, so that a rare class counts as much as a common one.",
        numerator=TP / (TP + FN) + TN / (TN + FP),
        denominator=TWO,
        preconditions=(_HAS_POSITIVES, _HAS_NEGATIVES),
    ),
    _define_proportion(
        "precision",
        "precision",
        "Of the cases predicted positive, the share that really are.",
        TP,
        _HAS_PREDICTED_POSITIVES,
        aliases=("PPV", "positive predictive value"),
    ),
    _define_proportion(
        "recall",
        "recall",
        "Of the actual positives, the share that were caught.",
        TP,
        _HAS_POSITIVES,
        aliases=("sensitivity", "TPR", "true positive rate", "hit rate"),
    ),
    _define_proportion(
        "specificity",
        "specificity",
        "Of the actual negatives, the share that were cleared.",
        TN,
        _HAS_NEGATIVES,
        aliases=("TNR", "true negative rate"),
    ),
    _define_proportion(
        "npv",
        "NPV",
        "Of the cases predicted negative, the share that really are.",
        TN,
        _HAS_PREDICTED_NEGATIVES,
        aliases=("negative predictive value",),
    ),
    _define_proportion(
        "fpr",
        "false positive rate",
        "Of the actual negatives, the share that raised a false alarm.",
        FP,
        _HAS_NEGATIVES,
        aliases=("FPR", "fall-out"),
        better="lower",
    ),
    _define_proportion(
        "fnr",
        "false negative rate",
        "Of the actual positives, the share that were missed.",
        FN,
        _HAS_POSITIVES,
        aliases=("FNR", "miss rate"),
        better="lower",
    ),
    CountMetric(
        "f1",
        "F1",
        "The harmonic mean of precision and recall. It ignores true negatives.",
        aliases=("F1 score", "F-measure"),
        numerator=TWO * TP,
        denominator=TWO * TP + FP + FN,
        preconditions=(
            Precondition(TP + FP + FN, "no {cases} are {positive}, actually or by prediction"),
        ),
    ),
    CountMetric(
        "mcc",
        "MCC",
        "The correlation between prediction and truth: 1 is perfect and 0 is chance.",
        aliases=("Matthews correlation coefficient", "phi"),
        bounds=(-1.0, 1.0),
        numerator=TP * TN - FP * FN,
        denominator=sqrt((TP + FP) * (TP + FN) * (TN + FP) * (TN + FN)),
        preconditions=(
            _HAS_POSITIVES,
            _HAS_NEGATIVES,
            _HAS_PREDICTED_POSITIVES,
            _HAS_PREDICTED_NEGATIVES,
        ),
    ),
    CountMetric(
        "kappa",
        "Cohen’s kappa",
        "Agreement with the truth beyond what chance would give: 1 is perfect and 0 is chance.",
        bounds=(-1.0, 1.0),
        numerator=TWO * (TP * TN - FN * FP),
        denominator=_CHANCE_DISAGREEMENT,
        preconditions=(
            Precondition(
                _CHANCE_DISAGREEMENT, "all {cases} are of one class and were predicted so"
            ),
        ),
    ),
    _define_proportion(
        "prevalence",
        "prevalence",
        "The share of all cases that are actually positive.",
        TP + FN,
        _HAS_CASES,
        aliases=("base rate",),
        better=None,
    ),
    CountMetric(
        "lr_plus",
        "positive likelihood ratio",
        "How many times a positive prediction multiplies the odds of being positive.",
        aliases=("LR+",),
        bounds=_NON_NEGATIVE,
        numerator=TP / (TP + FN),
        denominator=FP / (FP + TN),
        preconditions=(
            _HAS_POSITIVES,
            _HAS_NEGATIVES,
            Precondition(FP, "there were no false alarms to divide by"),
        ),
    ),
    CountMetric(
        "lr_minus",
        "negative likelihood ratio",
        "How many times a negative prediction multiplies the odds of being positive.",
        aliases=("LR-",),
        better="lower",
        bounds=_NON_NEGATIVE,
        numerator=FN / (TP + FN),
        denominator=TN / (FP + TN),
        preconditions=(
            _HAS_POSITIVES,
            _HAS_NEGATIVES,
            Precondition(TN, "there were no true negatives to divide by"),
        ),
    ),
    _define_proportion(
        "selection_rate",
        "selection rate",
        "The share of all cases that were predicted positive.",
        TP + FP,
        _HAS_CASES,
        aliases=("alert rate", "flag rate"),
        better=None,
    ),
    CountMetric(
        "diagnostic_odds_ratio",
        "diagnostic odds ratio",
        "The odds of being flagged for a positive, over those for a negative: 1 is chance.",
        aliases=("DOR",),
        bounds=_NON_NEGATIVE,
        numerator=TP * TN,
        denominator=FP * FN,
        preconditions=(
            _HAS_POSITIVES,
            _HAS_NEGATIVES,
            Precondition(FP, "there were no false alarms to divide by"),
            Precondition(FN, "there were no misses to divide by"),
        ),
    ),
)
COUNT_METRICS: Mapping[str, CountMetric] = frozendict(
    {metric.key: metric for metric in _COUNT_METRICS}
)

# The total cost, given the cost of one false negative and of one false positive.
COST = Term("c_FN") * FN + Term("c_FP") * FP


def compute_total_cost(cells: Cells, cost_fn: Any, cost_fp: Any) -> Any:
    """Return FN × `cost_fn` + FP × `cost_fp`."""
    return COST.evaluate(cells.to_symbols() | {"c_FN": cost_fn, "c_FP": cost_fp})


AVERAGED_METRICS = ("precision", "recall", "f1")
AVERAGES = frozendict(
    macro="The plain mean of each class's {}.",
    micro="The {} of all classes' counts added together.",
    weighted="The mean of each class's {}, weighted by its actual cases.",
)

# The rates that have a parity ratio, `<key>_ratio`, with that ratio's aliases.
PARITY_METRICS = frozendict(
    selection_rate=("demographic parity ratio", "disparate impact", "impact ratio"),
    recall=("equal opportunity ratio",),
    fpr=("predictive equality ratio",),
    precision=("predictive parity ratio",),
)
# Metrics that a document lists only where a gate or a target names them, or in a section of theirs.
SPECIALIST_METRICS = frozenset(
    {"selection_rate", "diagnostic_odds_ratio", "gini", "ks", "observed_expected_ratio"}
)

_OTHER_METRICS = (
    *(
        Metric(f"{kind}_{key}", f"{kind} {name}", meaning.format(name))
        for kind, meaning in AVERAGES.items()
        for key, name in ((key, COUNT_METRICS[key].name) for key in AVERAGED_METRICS)
    ),
    Metric(
        "cost",
        "cost",
        "The price of all errors, added up.",
        ("total cost",),
        "lower",
        _NON_NEGATIVE,
    ),
    Metric(
        "cost_per_case",
        "cost per case",
        "The cost divided by the number of cases.",
        (),
        "lower",
        _NON_NEGATIVE,
    ),
    Metric("coverage", "coverage", "Of the cases with a truth, the share that the model answered."),
    Metric(
        "roc_auc",
        "ROC AUC",
        "The chance that a random positive scores above a random negative, ties counting half.",
        ("AUC", "AUROC", "c-statistic"),
    ),
    Metric(
        "average_precision",
        "average precision",
        "Precision averaged over every step in recall: the area under the precision-recall curve.",
        ("AP", "PR AUC", "AUPRC"),
    ),
    Metric(
        "gini",
        "Gini",
        "Twice the ROC AUC, less 1: 1 is perfect and 0 is chance.",
        ("Gini coefficient", "accuracy ratio"),
        bounds=(-1.0, 1.0),
    ),
    Metric(
        "ks",
        "KS",
        "The widest gap between the shares of positives and of negatives above any one score.",
        ("Kolmogorov-Smirnov statistic",),
    ),
    Metric(
        "top5_accuracy",
        "top-5 accuracy",
        "The share of cases whose actual class is among the five with the highest scores.",
        ("top5", "top-5"),
    ),
    Metric(
        "brier",
        "Brier score",
        "The mean squared gap between probability and outcome.",
        (),
        "lower",
        (0.0, 2.0),
    ),
    Metric(
        "log_loss",
        "log loss",
        "The mean of −ln(the probability given to what happened). It punishes confident errors.",
        ("cross-entropy",),
        "lower",
        _NON_NEGATIVE,
    ),
    Metric(
        "ece",
        "calibration error",
        "The mean gap between stated probability and observed rate, over ten equal bins.",
        ("ECE", "expected calibration error"),
        "lower",
    ),
    Metric(
        "calibration_slope",
        "calibration slope",
        "1 is ideal. Under 1 the probabilities are too extreme; over 1, too timid.",
        better=None,
        bounds=_UNBOUNDED,
    ),
    Metric(
        "calibration_intercept",
        "calibration intercept",
        "0 is ideal. Under 0 the probabilities run too high; over 0, too low.",
        better=None,
        bounds=_UNBOUNDED,
    ),
    Metric(
        "observed_expected_ratio",
        "observed/expected ratio",
        "Actual positives over the number that the probabilities predict. 1 is ideal.",
        ("O/E", "O/E ratio"),
        better=None,
        bounds=_NON_NEGATIVE,
    ),
    *(
        Metric(
            f"{key}_ratio",
            f"{COUNT_METRICS[key].name} ratio",
            f"A group's {COUNT_METRICS[key].name} over the highest of any group. 1 is parity.",
            aliases,
        )
        for key, aliases in PARITY_METRICS.items()
    ),
    Metric(
        "psi",
        "PSI",
        "How far the distribution of a model's output has moved from a reference. 0 is no change.",
        ("population stability index",),
        "lower",
        _NON_NEGATIVE,
    ),
    Metric(
        "quadratic_kappa",
        "quadratic kappa",
        "Agreement beyond chance (1 is perfect, 0 is chance), counting each error’s steps squared.",
        ("QWK", "quadratic weighted kappa"),
        bounds=(-1.0, 1.0),
    ),
    Metric(
        "linear_kappa",
        "linear kappa",
        "Agreement beyond chance, counting each error’s steps.",
        ("linear weighted kappa",),
        bounds=(-1.0, 1.0),
    ),
    Metric(
        "mean_absolute_error",
        "mean absolute error",
        "The mean number of steps between the predicted and the actual class.",
        ("MAE",),
        "lower",
        _NON_NEGATIVE,
    ),
    Metric(
        "within_one_accuracy",
        "within-one accuracy",
        "The share of cases predicted at most one step from their actual class.",
    ),
    Metric(
        "hamming_loss",
        "Hamming loss",
        "The share of all label decisions that were wrong.",
        better="lower",
    ),
    Metric(
        "exact_match",
        "exact match",
        "The share of cases with every label right.",
        ("subset accuracy",),
    ),
)
ORDINAL_METRICS = ("quadratic_kappa", "linear_kappa", "mean_absolute_error", "within_one_accuracy")
# The metrics that do not depend on a threshold.
SCORE_METRICS = (
    "roc_auc",
    "average_precision",
    "top5_accuracy",
    "brier",
    "log_loss",
    "ece",
    "calibration_slope",
    "calibration_intercept",
    "observed_expected_ratio",
    "gini",
    "ks",
)
METRICS: Mapping[str, Metric] = frozendict(
    {metric.key: metric for metric in (*_COUNT_METRICS, *_OTHER_METRICS)}
)


def _normalize_name(name: str) -> str:
    return "_".join(name.casefold().replace("’", "'").split())


_METRICS_BY_NAME = frozendict(
    {
        _normalize_name(name): metric
        for metric in METRICS.values()
        for name in (metric.key, metric.name, *metric.aliases)
    }
)


def find_metric(name: str) -> Metric | None:
    """Return the metric whose key, name or alias is `name`, ignoring case; None if unknown."""
    return _METRICS_BY_NAME.get(_normalize_name(name))
