"""Conditions of a model's predictions: per class, per group, per split and in calibration."""

from dataclasses import dataclass
from typing import Any, Literal

from fourfold.errors import Option
from fourfold.evaluation.findings.finding import FEW_CASES, Condition, Detections, Prose, Vocabulary
from fourfold.evaluation.report import (
    DISPLAY_CASES,
    SMALL_CLASS_SIZE,
    Gap,
    Model,
    Report,
    format_group,
)
from fourfold.formatting import (
    capitalize_first,
    format_count,
    format_decimal,
    format_integer,
    format_list,
    format_number,
    format_occurrences,
    format_percent,
)
from fourfold.metrics.calibration import CalibrationBin
from fourfold.metrics.definitions import METRICS
from fourfold.metrics.intervals import Estimate
from fourfold.metrics.significance import Proportion, compute_normal_p_value
from fourfold.metrics.thresholds import compute_break_even_ratio

# A smaller gap is not a finding, however significant it is.
MIN_GROUP_GAP, MIN_TRAINING_GAP = 0.03, 0.02
SERIOUS_GROUP_GAP = 0.1


def _format_proportion(proportion: Proportion, vocabulary: Vocabulary) -> str:
    """Return `proportion` as a percentage with any unweighted counts: '75.0% (15 of 20)'."""
    hits, trials = proportion.hits, proportion.trials
    if vocabulary.is_weighted:
        return format_percent(hits / trials)
    return f"{format_percent(hits / trials)} ({format_integer(hits)} of {format_integer(trials)})"


@dataclass(frozen=True)
class NeverPredicted(Condition):
    """Classes occur in the truth and never in the predictions."""

    code = "never-predicted"
    labels: tuple[str, ...]
    support: int  # the unweighted cases of all `labels` together
    remedy: Literal["lower_threshold", "raise_threshold", "check_objective", "check_labels"]

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        results = {
            label: result
            for label, result in zip(report.labels, model.overall.classes, strict=True)
            if result.support and not result.predicted
        }
        if support := sum(result.case_count for result in results.values()):
            weight = sum(result.support for result in results.values())
            remedy: Any = "lower_threshold"
            if model.curves is None and model.point.source == "predictions":
                remedy = "check_labels"
            elif model.point.source == "chosen" and model.point.is_requested:
                remedy = "check_objective"
            elif report.positive is not None and (
                (report.labels[report.positive] in results) == model.point.is_negated
            ):
                remedy = "raise_threshold"
            yield (
                "serious"
                if len(report.labels) == 2 or weight > model.overall.total_weight / 20
                else "caution",
                cls(tuple(results), support, remedy),
            )

    def describe(self, vocabulary: Vocabulary) -> Prose:
        weighting = "or look at how the class was weighted in training."
        actions = {
            "lower_threshold": f"Lower the threshold, {weighting}",
            "raise_threshold": f"Raise the threshold, {weighting}",
            "check_objective": "That answer met the stated aim best, so check the target or the"
            " prices, or improve the model.",
            "check_labels": "Check that both columns spell the classes alike, and how the classes"
            " were weighted in training.",
        }
        return Prose(
            f"The model never predicts {vocabulary.quote_labels(self.labels)}, which is the truth"
            f" for {vocabulary.format_sample_count(self.support)}.",
            actions[self.remedy],
        )


@dataclass(frozen=True)
class NeverActual(Condition):
    """Classes occur in the predictions and never in the truth."""

    code = "never-actual"
    labels: tuple[str, ...]
    prediction_count: int

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        counts = {
            label: int(result.case_cells.fp)
            for label, result in zip(report.labels, model.overall.classes, strict=True)
            if result.predicted and not result.support
        }
        if counts and len(report.labels) > 2:  # with two classes, this is `OneClass`
            yield "caution", cls(tuple(counts), sum(counts.values()))

    def describe(self, vocabulary: Vocabulary) -> Prose:
        is_single = len(self.labels) == 1
        return Prose(
            f"The model answers {vocabulary.quote_labels(self.labels)}"
            f" {format_occurrences(self.prediction_count)}, and no {vocabulary.terms.case} is"
            f" {'that' if is_single else 'any of those'}. Macro precision and F1 count"
            f" {'it' if is_single else 'each'} as a {vocabulary.class_noun} that scores 0.",
            "Check that both columns spell the classes alike, and that the test data lack none.",
        )


@dataclass(frozen=True)
class MostlyMissed(Condition):
    """The recall of predicted classes is significantly below 0.5. `label` is the lowest."""

    code = "mostly-missed"
    label: str
    support: int  # with weights, 1,000
    missed_count: float
    other_labels: tuple[str, ...]
    has_scores: bool
    is_negative: bool  # the recall of `label` is the specificity

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        if model.point.is_requested:
            return  # the user set the threshold, so the trade-off is intended
        classes = model.overall.classes
        upper_bounds = [result.metrics["recall"].high or 1 for result in classes]
        indexes = [
            index
            for index, result in enumerate(classes)
            if result.predicted and upper_bounds[index] < 0.5
        ]
        if indexes:
            indexes.sort(key=lambda index: upper_bounds[index])
            label, *others = (report.labels[index] for index in indexes)
            worst, has_scores = classes[indexes[0]], model.curves is not None
            is_negative = report.positive not in (None, indexes[0])
            support, missed = worst.case_count, worst.cells.fn
            if model.overall.is_weighted:
                support, missed = DISPLAY_CASES, DISPLAY_CASES * (missed / worst.support)
            yield (
                "caution" if len(indexes) > len(classes) / 20 else "note",
                cls(label, support, missed, tuple(others), has_scores, is_negative),
            )

    def describe(self, vocabulary: Vocabulary) -> Prose:
        is_all = self.missed_count == self.support
        determiner = "every" if vocabulary.is_weighted else "the"
        missed = f"{format_number(self.missed_count, 3)} of {determiner}"
        if is_all and not vocabulary.is_weighted:
            missed = "all"
        others = vocabulary.quote_labels(self.other_labels, 3)
        message = (
            f"The model misses {missed} {vocabulary.format_case_count(self.support)} that are"
            f" {vocabulary.quote_label(self.label)}{others and f', and most of {others}'}."
        )
        if not self.has_scores:
            return Prose(
                message,
                "If those matter, add examples or weight in training, and gate on their recall.",
            )
        metric = "specificity" if self.is_negative else "recall"
        return Prose(
            message,
            f"If those matter, choose the threshold for a target {metric} or by cost.",
            t"If those matter, choose the threshold with {Option('target')} or by cost.",
        )


def _get_disadvantage(gap: Gap) -> float:
    """Return the difference of `gap`, signed so that it is positive if the group fares worse."""
    return (gap.difference.value or 0) * (1 if METRICS[gap.metric].better == "lower" else -1)


@dataclass(frozen=True)
class SubgroupGap(Condition):
    """A group's rate differs significantly from that of all other cases."""

    code, scope = "subgroup-gap", "headline_model"
    metric: str
    group: dict[str, str]
    own: Proportion
    other: Proportion
    is_group_worse: bool
    other_gap_count: int

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        gaps = [
            gap
            for gap in report.group_gaps
            if gap.beyond_chance and abs(_get_disadvantage(gap)) >= MIN_GROUP_GAP
        ]
        if gaps:
            gap = max(gaps, key=_get_disadvantage)
            disadvantage = float(_get_disadvantage(gap))
            yield (
                "serious" if disadvantage >= SERIOUS_GROUP_GAP else "caution",
                cls(
                    gap.metric, dict(gap.group), gap.own, gap.other, disadvantage > 0, len(gaps) - 1
                ),
            )

    def describe(self, vocabulary: Vocabulary) -> Prose:
        own, other = (_format_proportion(side, vocabulary) for side in (self.own, self.other))
        message = (
            f"{capitalize_first(METRICS[self.metric].name)} is {own} where"
            f" {format_group(self.group)}, against {other} elsewhere: more than chance explains."
        )
        if self.other_gap_count:
            message += (
                f" {format_count(self.other_gap_count, 'other gap')} also"
                f" {'exceeds' if self.other_gap_count == 1 else 'exceed'} chance."
            )
        affected = "that group" if self.is_group_worse else "the other groups"
        return Prose(
            message,
            f"Find out why before the model is used for {affected}, and gate on every group.",
        )


@dataclass(frozen=True)
class SuspiciouslyPerfect(Condition):
    """There is no error, or ROC AUC is 1, on at least `FEW_CASES` cases of several classes."""

    code = "suspiciously-perfect"
    case_count: int
    has_errors: bool

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        overall, auc = model.overall, model.overall.metrics.get("roc_auc")
        has_errors = any(result.cells.fn or result.cells.fp for result in overall.classes)
        is_perfect = not has_errors or (auc is not None and auc.value == 1)
        class_count = sum(result.support > 0 for result in overall.classes)
        if is_perfect and overall.n >= FEW_CASES and class_count > 1:
            yield "caution", cls(overall.n, has_errors)

    def describe(self, vocabulary: Vocabulary) -> Prose:
        cases = vocabulary.format_case_count(self.case_count)
        return Prose(
            f"The scores separate the classes perfectly on {cases}."
            if self.has_errors
            else f"The model makes no error on {cases}.",
            "Rule out a leak: the truth among the features, test rows in training, or one column"
            " read twice.",
        )


@dataclass(frozen=True)
class Overfitting(Condition):
    """`metric` is significantly higher on the training split than on the validation split."""

    code = "overfitting"
    metric: str
    label: str | None  # None for an overall metric
    training_split: str
    training: Proportion
    validation_split: str
    validation: Proportion

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        gaps = [
            gap
            for gap in report.training_gaps
            if gap.model == model.name
            and gap.beyond_chance
            and (gap.difference.value or 0) >= MIN_TRAINING_GAP
        ]
        if gaps:
            gap = max(gaps, key=lambda gap: (gap.label is None, gap.difference.value or 0))
            label = None if gap.label is None else report.labels[gap.label]
            training, validation = str(report.splits.training), str(report.splits.validation)
            yield "caution", cls(gap.metric, label, training, gap.own, validation, gap.other)

    def describe(self, vocabulary: Vocabulary) -> Prose:
        subject = capitalize_first(METRICS[self.metric].name)
        if self.label is not None:
            subject += f" of {vocabulary.quote_label(self.label)}"
        training, validation = (
            _format_proportion(side, vocabulary) for side in (self.training, self.validation)
        )
        return Prose(
            f"{subject} falls from {training} on ‘{self.training_split}’ to {validation} on"
            f" ‘{self.validation_split}’: more than chance explains.",
            "Trust only the held-out figures. A simpler model or more data may do better.",
        )


@dataclass(frozen=True)
class BreakEven:
    """`model` has the lower cost when a miss costs more than `cost_ratio` false alarms."""

    model: str
    cost_ratio: float


def _find_break_even(first: Model, second: Model, positive: int) -> BreakEven | None:
    """Return where the two models' costs cross, or None if one is never the more costly."""
    a, b = (model.overall.classes[positive].cells for model in (first, second))
    if ratio := compute_break_even_ratio(a, b):
        return BreakEven((first if a.fn / sum(a) < b.fn / sum(b) else second).name, ratio)
    return None


@dataclass(frozen=True)
class CriteriaDisagree(Condition):
    """No model has the best value of both leading metrics and of cost per case."""

    code, scope = "criteria-disagree", "data"
    metrics_by_leader: dict[str, list[str]]
    break_even: BreakEven | None

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        keys = "accuracy", report.f1_key
        if report.options.ordinal:
            keys = "quadratic_kappa", "mean_absolute_error"
        leaders_by_metric = {
            key: leaders
            for key in (*keys, "cost_per_case")
            if (leaders := report.find_leaders(key))
        }
        if not leaders_by_metric or set.intersection(*map(set, leaders_by_metric.values())):
            return
        metrics_by_leader: dict[str, list[str]] = {}
        for key, leaders in leaders_by_metric.items():
            metrics_by_leader.setdefault(leaders[0], []).append(key)
        break_even = None
        if report.positive is not None and (report.costs or not report.has_binary_costs):
            models = {model.name: model for model in report.models}
            leading = [models[name] for name in metrics_by_leader]
            break_even = _find_break_even(leading[0], leading[-1], report.positive)
        yield "caution", cls(metrics_by_leader, break_even)

    def review(self, report: Report, model: Model) -> Condition | None:
        """Withdraw it if the leads may come from thresholds that were set in different ways."""
        return None if report.list_unlike_rivals() else self

    def describe(self, vocabulary: Vocabulary) -> Prose:
        leads = "; ".join(
            f"{name} leads on {format_list([METRICS[key].name for key in keys])}"
            for name, keys in self.metrics_by_leader.items()
        )
        message = f"The criteria disagree: {leads}."
        if self.break_even:
            ratio = format_number(self.break_even.cost_ratio, 3)
            message += (
                f" {self.break_even.model} is the cheaper once a miss costs more than {ratio} false"
                f" alarm{'' if ratio == '1' else 's'}."
            )
        return Prose(
            message,
            "Choose by what errors really cost, and check whether each lead exceeds chance.",
        )


type Coefficient = Literal["slope", "intercept"]

# The ideal value, and the wording for a fitted value below it and above it.
_COEFFICIENTS: frozendict[Coefficient, tuple[int, str, str]] = frozendict(
    {
        "slope": (1, "are too extreme", "are too timid"),
        "intercept": (0, "run too high", "run too low"),
    }
)


def _is_coefficient_miscalibrated(fit: Estimate, ideal: float) -> bool:
    """Return whether `fit` differs from `ideal` by at least 0.15, with p < 0.01."""
    if fit.value is None or not fit.se:
        return False
    error = fit.value - ideal
    return abs(error) >= 0.15 and compute_normal_p_value(error / fit.se) < 0.01


def _is_bin_miscalibrated(bin_: CalibrationBin) -> bool:
    """Return whether the mean probability is outside the bin's interval, widened for ten bins."""
    error = bin_.stated - bin_.observed
    half_width = bin_.high - bin_.observed if error > 0 else bin_.observed - bin_.low
    return bin_.cases >= SMALL_CLASS_SIZE and abs(error) > max(0.05, 1.8 * half_width)


@dataclass(frozen=True)
class Miscalibrated(Condition):
    """The calibration slope, the intercept or a reliability bin is far from ideal."""

    code = "miscalibrated"
    top_label: bool  # the probabilities are confidences in the predicted class
    coefficients: dict[Coefficient, float]  # only the miscalibrated ones
    worst_bin: CalibrationBin | None

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        calibration = model.overall.calibration
        if calibration is None:
            return
        coefficients = {}
        # With many probabilities of exactly 0 or 1, the fit reflects only the clipping.
        if calibration.clipped <= model.overall.n / 10:
            for name, (ideal, _, _) in _COEFFICIENTS.items():
                fit = calibration.metrics[f"calibration_{name}"]
                if _is_coefficient_miscalibrated(fit, ideal):
                    coefficients[name] = fit.value or 0
        worst_bin = max(
            filter(_is_bin_miscalibrated, calibration.bins),
            key=lambda bin_: bin_.share * abs(bin_.stated - bin_.observed),
            default=None,
        )
        if coefficients or worst_bin:
            yield "caution", cls(calibration.top_label, coefficients, worst_bin)

    def describe(self, vocabulary: Vocabulary) -> Prose:
        faults = []
        for name, value in self.coefficients.items():
            ideal, if_below, if_above = _COEFFICIENTS[name]
            fault = if_below if value < ideal else if_above
            faults.append(f"{fault} ({name} {format_decimal(value, 2)}, ideally {ideal})")
        subject = "confidences" if self.top_label else "probabilities"
        message = f"The {subject} {format_list(faults) or 'are off'}."
        if self.worst_bin:
            message += (
                f" Where they average {format_percent(self.worst_bin.stated, 0)}, the observed rate"
                f" is {format_percent(self.worst_bin.observed, 0)}."
            )
        return Prose(message, "Recalibrate on held-out data before anyone reads them as chances.")
