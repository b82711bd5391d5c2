"""Conditions in which a model does not beat a reference: a constant, chance or another model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fourfold.errors import Option
from fourfold.evaluation.class_order import find_order_reversal
from fourfold.evaluation.findings.finding import (
    Condition,
    Detections,
    Prose,
    RateEstimate,
    Vocabulary,
)
from fourfold.evaluation.operating_point import LEAST_COST_RULE, parse_target_bound
from fourfold.evaluation.report import Evaluation, Model, Report
from fourfold.evaluation.runs import summarize_runs
from fourfold.formatting import (
    capitalize_first,
    format_count,
    format_list,
    format_number,
    format_percent,
    format_rate,
    format_significant,
)
from fourfold.metrics.definitions import METRICS
from fourfold.metrics.intervals import estimate_difference
from fourfold.metrics.thresholds import satisfies_bound


@dataclass(frozen=True)
class BackwardsScore(Condition):
    """ROC AUC is significantly below 0.5, or at most 0.25."""

    code = "backwards-score"
    roc_auc: RateEstimate
    has_lone_score: bool = False  # so that `score_class` applies

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        auc = model.overall.metrics.get("roc_auc")
        if auc is None or auc.value is None:
            return
        if auc.value <= 0.25 or (auc.value < 0.5 and auc.excludes(0.5)):
            yield "serious", cls(RateEstimate.from_estimate(auc))

    def review(self, report: Report, model: Model) -> Condition:
        return replace(self, has_lone_score=model.curves is not None)

    def describe(self, vocabulary: Vocabulary) -> Prose:
        message = f"The score runs backwards: ROC AUC is {self.roc_auc}, and chance is 0.5."
        if self.has_lone_score:
            return Prose(
                message,
                "Check which class a higher score points to, and say so. It has not been flipped.",
                t"Check which class a higher score points to, and name it with"
                t" {Option('score_class')} or {Option('positive')}. It has not been flipped.",
            )
        return Prose(
            message,
            "Check which class the score is for, and make that the positive class. It has not been"
            " flipped.",
            t"Check which class the score is for, and set {Option('positive')} to match. It has"
            t" not been flipped.",
        )


def _compute_chance_level(evaluation: Evaluation) -> tuple[str, float]:
    """Return a metric key, and its expected value for predictions independent of the truth."""
    classes = evaluation.classes
    if "quadratic_kappa" in evaluation.metrics:
        return "quadratic_kappa", 0
    if evaluation.matrix is not None:
        return "balanced_accuracy", 1 / sum(result.support > 0 for result in classes)
    expected_hits = (
        sum(result.predicted * result.support for result in classes) / evaluation.total_weight
    )
    return "micro_precision", expected_hits / (sum(result.predicted for result in classes) or 1)


def _is_below_majority(evaluation: Evaluation) -> bool:
    """Return whether a single-label `evaluation` is no more accurate than the majority class."""
    majority_support = evaluation.classes[evaluation.majority].support
    return evaluation.matrix is not None and evaluation.true_positive_count <= majority_support


@dataclass(frozen=True)
class BelowMajority(Condition):
    """Accuracy does not exceed that of always predicting the majority class."""

    code = "below-majority"
    accuracy: float
    majority_label: str
    majority_share: float
    beats_chance: bool  # on balanced accuracy

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        overall = model.overall
        if _is_below_majority(overall) and overall.majority_share < 1:
            metric, chance_level = _compute_chance_level(overall)
            beats_chance = bool((overall.metrics[metric].low or 0) > chance_level)
            accuracy = overall.true_positive_count / overall.total_weight
            yield (
                "caution" if beats_chance else "serious",
                cls(
                    accuracy, report.labels[overall.majority], overall.majority_share, beats_chance
                ),
            )

    def review(self, report: Report, model: Model) -> Condition | None:
        """Withdraw it if accuracy is not the aim, and the model beats every constant prediction."""
        if model.overall.constant_costs is not None:
            meets_other_aim = not any(NoSaving.detect(report, model))
        else:
            meets_other_aim = model.point.is_requested or report.options.ordinal
        return None if meets_other_aim and self.beats_chance else self

    def describe(self, vocabulary: Vocabulary) -> Prose:
        return Prose(
            f"Accuracy is {format_percent(self.accuracy)}, no better than the"
            f" {format_percent(self.majority_share)} of always answering"
            f" {vocabulary.quote_label(self.majority_label)}.",
            "The model does beat chance on the classes taken equally, so judge it by recall and"
            " precision or by cost, not by accuracy."
            if self.beats_chance
            else "Do not use the model until it beats that answer on a measure that matters to"
            " you.",
        )


@dataclass(frozen=True)
class NearChance(Condition):
    """The interval of `metric` does not lie above its chance level."""

    code = "near-chance"
    metric: str
    estimate: RateEstimate
    chance_level: float
    auc_beats_chance: bool
    varies_by_repeat: bool  # every run is above `chance_level`, so their spread may be the cause

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        metric, chance_level = _compute_chance_level(model.overall)
        estimate, auc = model.overall.metrics[metric], model.overall.metrics.get("roc_auc")
        if estimate.low is None or estimate.low > chance_level or _is_below_majority(model.overall):
            return
        auc_beats_chance = bool(model.curves and auc and (auc.low or 0) > 0.5)
        rate = RateEstimate.from_estimate(estimate)
        spread = summarize_runs(model.runs, metric) if model.overall.repeats else None
        varies_by_repeat = spread is not None and spread.min > chance_level
        yield "serious", cls(metric, rate, chance_level, auc_beats_chance, varies_by_repeat)

    def describe(self, vocabulary: Vocabulary) -> Prose:
        action = "Improve the model, or test it on more data."
        if self.varies_by_repeat:
            action = "Each repeat is above guessing, so run more repeats, or test on more data."
        elif self.auc_beats_chance:
            action = "The scores do rank better than chance, so try another threshold."
        return Prose(
            f"{capitalize_first(METRICS[self.metric].name)} is {self.estimate}, and guessing gives"
            f" {format_rate(self.chance_level)}, so these {vocabulary.terms.cases} do not show"
            " that the model does better.",
            action,
        )


@dataclass(frozen=True)
class NoSaving(Condition):
    """The total cost is no lower than that of the cheapest constant prediction."""

    code = "no-saving"
    cost: float
    constant_label: str
    constant_cost: float
    can_tune_threshold: bool  # there are scores, and the threshold was not selected by cost
    is_weighted: bool  # both costs are then per 1,000 cases

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        overall = model.overall
        if overall.constant_costs is None or overall.majority_share == 1:
            return
        cost, min_cost = overall.metrics["cost"], min(overall.constant_costs)
        label, scale = (
            report.labels[overall.constant_costs.index(min_cost)],
            overall.scale_for_display,
        )
        if cost.value and satisfies_bound(cost.value, ">=", min_cost):
            yield (
                "serious" if (cost.low or 0) > min_cost else "caution",
                cls(
                    scale(cost.value),
                    label,
                    scale(min_cost),
                    bool(model.curves) and model.point.rule != LEAST_COST_RULE,
                    overall.is_weighted,
                ),
            )

    def describe(self, vocabulary: Vocabulary) -> Prose:
        unit = f" {vocabulary.terms.per_thousand}" if self.is_weighted else ""
        message = (
            f"Its errors cost {format_number(self.cost)}{unit}, no less than the"
            f" {format_number(self.constant_cost)} of always answering"
            f" {vocabulary.quote_label(self.constant_label)}."
        )
        if not self.can_tune_threshold:
            return Prose(message, "Check the prices, or do without the model.")
        return Prose(
            message,
            "Try the threshold that costs least, or do without the model.",
            t"Try {Option('target', 'cost')}, or do without the model.",
        )


def _is_significantly_ahead(report: Report, rival: str) -> bool:
    """Return whether `rival` beats the headline model, Bonferroni-adjusted over the metrics."""
    pair = report.headline.model, rival
    tests = [test for test in report.comparisons if (test.a, test.b) == pair]
    min_p = min((test.p or 0 for test in tests if test.winner == rival), default=1)
    return bool(tests) and min_p * len(tests) < 1 - report.options.interval


@dataclass(frozen=True)
class RivalBetter(Condition):
    """Another model significantly beats the headline model on `metrics`, and loses on none."""

    code, scope = "rival-better", "headline_model"
    model: str
    rival: str
    metrics: tuple[str, ...]
    other_rivals: tuple[str, ...]  # these also beat it, on no more metrics than `rival`

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        if condition := cls._find_among(report, model, report.models[1:]):
            yield "caution", condition

    def review(self, report: Report, model: Model) -> Condition | None:
        """Keep only the rivals that the order of the classes does not reject."""
        rivals = [r for r in report.models[1:] if not find_order_reversal(report, r, model)]
        return self._find_among(report, model, rivals)

    @classmethod
    def _find_among(cls, report: Report, model: Model, rivals: Sequence[Model]) -> Condition | None:
        metrics_by_rival = {
            rival.name: tuple(report.get_winning_metrics(rival.name, model.name))
            for rival in rivals
            if _is_significantly_ahead(report, rival.name)
            and not report.get_winning_metrics(model.name, rival.name)
        }
        if not metrics_by_rival:
            return None
        best = max(metrics_by_rival, key=lambda rival: len(metrics_by_rival[rival]))
        others = tuple(rival for rival in metrics_by_rival if rival != best)
        return cls(model.name, best, metrics_by_rival[best], others)

    def describe(self, vocabulary: Vocabulary) -> Prose:
        message = (
            f"{self.rival} beats {self.model} beyond chance on"
            f" {format_count(len(self.metrics), 'criterion', 'criteria')}, and loses on none."
        )
        if self.other_rivals:
            message += f" Also ahead: {format_list(self.other_rivals, max_items=3)}."
        return Prose(
            message, "Prefer the better model, unless something not measured here outweighs that."
        )


@dataclass(frozen=True)
class TargetMissed(Condition):
    """The headline rows violate the bound for which the threshold was selected."""

    code, scope = "target-missed", "headline_model"
    metric: str
    estimate: RateEstimate
    limit: float
    beyond_chance: bool

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        rule = parse_target_bound(report.options.target)
        if rule is None or report.positive is None:
            return
        if (estimate := report.headline.metrics[rule.metric.key]).value is None:
            return
        if not satisfies_bound(estimate.value, rule.comparison, rule.limit):
            beyond_chance = bool(estimate.excludes(rule.limit))
            rate = RateEstimate.from_estimate(estimate)
            yield (
                "caution" if beyond_chance else "note",
                cls(rule.metric.key, rate, rule.limit, beyond_chance),
            )

    def describe(self, vocabulary: Vocabulary) -> Prose:
        return Prose(
            f"{capitalize_first(METRICS[self.metric].name)} is {self.estimate} here, which misses"
            f" the target of {format_significant(self.limit)}"
            f"{'' if self.beyond_chance else ', though within chance'}.",
            "If that is a requirement, choose the threshold with a margin and gate on it.",
        )


@dataclass(frozen=True)
class UnlikeBaseline(Condition):
    """The baseline report has different labels or a different headline split."""

    code, scope = "unlike-baseline", "data"
    has_other_labels: bool
    other_split: str | None

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        baseline = report.baseline
        if baseline and (baseline.has_other_labels or baseline.other_split):
            yield "caution", cls(baseline.has_other_labels, baseline.other_split)

    def describe(self, vocabulary: Vocabulary) -> Prose:
        differences = [f"had other {vocabulary.class_plural}"] if self.has_other_labels else []
        if self.other_split:
            differences.append(f"was judged on ‘{self.other_split}’")
        return Prose(
            f"The baseline {format_list(differences)}, so a change may not be the model’s.",
            "Make the baseline again from the same kind of data and settings.",
        )


@dataclass(frozen=True)
class MetricChange:
    metric: str
    baseline: float
    current: float


@dataclass(frozen=True)
class BelowBaseline(Condition):
    """AUC, quadratic kappa, F1 or cost per case is significantly worse than the baseline's."""

    code, scope = "below-baseline", "headline_model"
    changes: tuple[MetricChange, ...]

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        if report.baseline is None:
            return
        changes = []
        for key in ("roc_auc", "quadratic_kappa", report.f1_key, "cost_per_case"):
            current, baseline = report.headline.metrics.get(key), report.baseline.metrics.get(key)
            if current and baseline and current.value is not None and baseline.value is not None:
                is_worse = (current.value < baseline.value) == (METRICS[key].better == "higher")
                if is_worse and estimate_difference(current, baseline).excludes(0):
                    changes.append(MetricChange(key, baseline.value, current.value))
        if changes:
            yield "caution", cls(tuple(changes))

    def describe(self, vocabulary: Vocabulary) -> Prose:
        changes = [
            f"{METRICS[change.metric].name} from {format_rate(change.baseline)} to"
            f" {format_rate(change.current)}"
            for change in self.changes
        ]
        return Prose(
            "Results are worse than the baseline’s by more than chance explains:"
            f" {format_list(changes)}.",
            "Find out whether the model or the data changed.",
        )
