"""Selects the threshold that turns a model's scores into predictions, and lists alternatives."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context, Decimal
from functools import partial

import numpy as np

from fourfold.errors import FourfoldError, Option
from fourfold.evaluation.labels import build_label_sweeps
from fourfold.evaluation.options import ReviewOptions
from fourfold.evaluation.report import (
    Evaluation,
    LabelThreshold,
    OperatingPoint,
    ThresholdCandidate,
)
from fourfold.evaluation.rules import Rule, parse_rule
from fourfold.evaluation.sample import ModelSample
from fourfold.formatting import capitalize_first, format_decimal, format_exact, format_list
from fourfold.metrics import thresholds
from fourfold.metrics.definitions import COUNT_METRICS, compute_total_cost
from fourfold.metrics.ranking import ThresholdSweep

DEFAULT_THRESHOLDS = frozendict(probability=0.5, logit=0.0)  # by score kind

LEAST_COST_RULE = "the least cost"  # the `OperatingPoint.rule` of a threshold selected by cost

# Of a false negative and of a false positive, as factors of the weights in a sample's `cost_sweep`.
type Costs = tuple[float, float]


@dataclass(frozen=True)
class Target:
    """An objective for threshold selection, with its display text."""

    description: str  # such as "best F1"
    objective: thresholds.Objective

    def find_threshold(self, sample: ModelSample) -> float | None:
        """Return `find_best_threshold` for this objective on `sample`."""
        is_cost = isinstance(self.objective, thresholds.CostObjective)
        sweep = sample.cost_sweep if is_cost else sample.sweep
        return thresholds.find_best_threshold(sweep, self.objective)


_YOUDEN_TARGET = Target("best Youden’s J", thresholds.compute_youden_index)
_F1_TARGET = Target("best F1", partial(thresholds.compute_rate, "f1"))


def _build_cost_target(costs: Costs) -> Target:
    return Target(LEAST_COST_RULE.removeprefix("the "), thresholds.CostObjective(*costs))


def parse_target(text: str, costs: Costs | None) -> Target:
    """Return the `Target` for `text`, the value of the `target` option."""
    name = text.strip().casefold()
    if name == "cost":
        if costs is None:
            raise FourfoldError(
                t"{Option('target', 'cost')} needs the cost of each kind of error.",
                t"Add {Option('cost_fn')} and {Option('cost_fp')}.",
            )
        return _build_cost_target(costs)
    if name in ("youden", "f1"):
        return _YOUDEN_TARGET if name == "youden" else _F1_TARGET
    choices = "Use cost, youden, f1, or a bound such as 'recall>=0.9'"
    if name.isalpha() and name not in COUNT_METRICS:
        raise FourfoldError(
            t"{Option('target')}: '{text}' is not a threshold objective.", f"{choices}."
        )
    rule = parse_rule(text, "target")
    is_unqualified = not (rule.model or rule.scopes or rule.from_baseline) and rule.bound == "value"
    bounds_worse_side = rule.comparison.startswith(">") == (rule.metric.better == "higher")
    maximized = thresholds.MAXIMIZED_METRIC.get(rule.metric.key)
    if not (is_unqualified and bounds_worse_side and maximized):
        raise FourfoldError(
            t"{Option('target')}: a threshold cannot be chosen for '{text}'.",
            f"{choices}: a lower bound on recall, precision, specificity or npv, or an upper bound"
            " on fpr, fnr or selection_rate.",
        )
    symbol = rule.comparison.replace(">=", "≥").replace("<=", "≤")
    return Target(
        f"best {maximized} with {rule.metric.name} {symbol} {rule.limit:g}",
        thresholds.ConstrainedObjective(rule.metric.key, rule.comparison, rule.limit),
    )


def parse_target_bound(text: str | None) -> Rule | None:
    """Return the rule in a `target` value such as 'recall>=0.9'; None for a named objective."""
    return parse_rule(text, "target") if text and not text.strip().isalnum() else None


def select_operating_point(
    judged: ModelSample,
    tuning: ModelSample,
    tuning_split: str | None,
    options: ReviewOptions,
    costs: Costs | None,
) -> OperatingPoint:
    """Return how the model of `judged` predicts. A threshold is optimized on `tuning`.

    The precedence is `threshold`, `target`, the model's own predictions, least cost, the default
    for the score kind, and Youden's J.
    """
    output = judged.output
    own_predictions = OperatingPoint(
        "predictions", highest_score=output.highest_score, is_negated=output.is_negated
    )
    if (output.class_scores if judged.is_multilabel else output.score) is None:
        return own_predictions
    target = parse_target(options.target, costs) if options.target else None
    if options.threshold:
        given, is_negated = options.threshold[0], output.is_negated
        return OperatingPoint(
            "given", given, _format_threshold(given, is_negated), is_negated=is_negated
        )
    if target:
        return _optimize_threshold(target, judged, tuning, tuning_split)
    if output.predicted is not None:
        return own_predictions
    if costs:
        return _optimize_threshold(_build_cost_target(costs), judged, tuning, tuning_split)
    if (default := DEFAULT_THRESHOLDS.get(output.score_kind or "")) is not None:
        return OperatingPoint("default", default, _format_threshold(default))
    if judged.is_multilabel:
        raise FourfoldError(
            "these scores are not probabilities, so they have no default threshold.",
            t"Give one with {Option('threshold')}, or declare logits with"
            t" {Option('score_kind', 'logit')}.",
        )
    return _optimize_threshold(_YOUDEN_TARGET, judged, tuning, tuning_split, is_fallback=True)


def _optimize_threshold(
    target: Target,
    judged: ModelSample,
    tuning: ModelSample,
    tuning_split: str | None,
    *,
    is_fallback: bool = False,
) -> OperatingPoint:
    """Return the point that is best for `target` on `tuning`; raise if there is none.

    With `is_fallback`, a `tuning` sample of one class gives no threshold instead of an error.
    """
    if judged.is_multilabel:
        labels = _optimize_label_thresholds(target, judged, tuning)
        rule = f"the {target.description}"
        return OperatingPoint(
            "chosen", shown="by label", rule=rule, tuned_on=tuning_split, labels=labels
        )
    sweep, name, threshold = tuning.sweep, judged.output.name, None
    rows = f"the '{tuning_split}' rows" if tuning_split else "these rows"
    if sweep.has_both_classes:
        threshold = target.find_threshold(tuning)
    elif not is_fallback:
        raise FourfoldError(
            f"a threshold for '{name}' cannot be chosen on {rows}: they do not hold both classes.",
            t"Give one with {Option('threshold')}, or name another split with {Option('tune_on')}.",
        )
    if threshold is not None and math.isnan(threshold):
        assert isinstance(target.objective, thresholds.ConstrainedObjective)
        metric = COUNT_METRICS[target.objective.metric]
        values = thresholds.compute_rate(metric.key, thresholds.get_candidate_cells(sweep))
        best = float(np.nanmax(values) if metric.better == "higher" else np.nanmin(values))
        raise FourfoldError(
            t"no threshold for '{name}' meets {Option('target')} on {rows}: the best"
            t" {metric.name} is {format_decimal(best)}.",
            t"Relax the bound, or give a threshold with {Option('threshold')}.",
        )
    return OperatingPoint(
        source="chosen",
        threshold=threshold,
        shown=_format_threshold(
            _round_threshold(threshold, (sweep, judged.sweep)), judged.output.is_negated
        ),
        is_negated=judged.output.is_negated,
        rule=f"the {target.description}",
        tuned_on=tuning_split,
        exploratory=is_fallback,
    )


def _optimize_label_thresholds(
    target: Target, judged: ModelSample, tuning: ModelSample
) -> tuple[LabelThreshold, ...]:
    """Return the threshold of each label that is best for `target` on `tuning`.

    A label that is constant there keeps any default. One that cannot meet a bound is never given.
    """
    default, indexes = (
        DEFAULT_THRESHOLDS.get(judged.output.score_kind or ""),
        range(judged.truth.shape[1]),
    )
    samples = [tuning] if tuning is judged else [tuning, judged]
    choices = []
    for sweeps in zip(*(build_label_sweeps(sample, indexes) for sample in samples), strict=True):
        if not sweeps[0].has_both_classes:
            choices.append(LabelThreshold(default, _format_threshold(default), "one_class"))
            continue
        best = thresholds.find_best_threshold(sweeps[0], target.objective)
        if best is not None and math.isnan(best):
            choices.append(LabelThreshold(None, _format_threshold(None), "infeasible"))
        else:
            choices.append(LabelThreshold(best, _format_threshold(_round_threshold(best, sweeps))))
    return tuple(choices)


def _format_threshold(threshold: float | None, is_negated: bool = False) -> str:
    """Return the shortest text that round-trips to `threshold`, with the file's sign, or "none"."""
    if threshold is None:
        return "none"
    return format_exact(0.0 - threshold if is_negated else threshold)


def _round_threshold(threshold: float | None, sweeps: Sequence[ThresholdSweep]) -> float | None:
    """Round `threshold` down to the fewest digits, at least 3, that keep the cells of `sweeps`."""
    if threshold is None:
        return None
    for digits in range(3, 17):
        rounded = float(Context(digits, ROUND_FLOOR).create_decimal(Decimal(repr(threshold))))
        if all(s.count_cells_at(rounded) == s.count_cells_at(threshold) for s in sweeps):
            return rounded
    return threshold


def compute_threshold_cost(sample: ModelSample, threshold: float | None, costs: Costs) -> float:
    """Return the total cost of the errors in `sample` at `threshold`."""
    return float(compute_total_cost(sample.cost_sweep.count_cells_at(threshold), *costs))


def list_threshold_candidates(
    point: OperatingPoint,
    overall: Evaluation,
    judged: ModelSample,
    tuning: ModelSample,
    options: ReviewOptions,
    costs: Costs | None,
) -> tuple[ThresholdCandidate, ...]:
    """Return `point`, whose result is `overall`, and its alternatives, by descending threshold.

    The alternatives are the given thresholds, the default, and each standard objective's optimum.
    """
    reasons: dict[float | None, list[str]] = {given: ["given"] for given in options.threshold}
    if (default := DEFAULT_THRESHOLDS.get(judged.output.score_kind or "")) is not None:
        reasons.setdefault(default, []).append("the usual default")
    targets = [parse_target(options.target, costs)] if options.target else []
    targets += [*([_build_cost_target(costs)] if costs else []), _YOUDEN_TARGET, _F1_TARGET]
    for target in dict.fromkeys(targets) if tuning.sweep.has_both_classes else ():
        best = target.find_threshold(tuning)
        if best is None or not math.isnan(best):
            reasons.setdefault(best, []).append(target.description)

    uses_predictions = point.source == "predictions"
    candidates = []
    if uses_predictions:
        cells = overall.classes[judged.positive or 0].cells
        cost = overall.metrics["cost"].value if costs else None
        candidates.append(
            ThresholdCandidate("The model’s own predictions", None, "", cells, True, cost=cost)
        )
    for threshold in sorted(reasons, key=lambda value: -math.inf if value is None else -value):
        is_given, sweeps = threshold in options.threshold, (tuning.sweep, judged.sweep)
        rounded = threshold if is_given else _round_threshold(threshold, sweeps)
        candidates.append(
            ThresholdCandidate(
                why=capitalize_first(format_list(reasons[threshold])),
                threshold=threshold,
                shown=_format_threshold(rounded, point.is_negated),
                cells=judged.sweep.count_cells_at(threshold),
                chosen=not uses_predictions and threshold == point.threshold,
                given=is_given,
                rounded_threshold=rounded,
                cost=compute_threshold_cost(judged, threshold, costs) if costs else None,
            )
        )
    return tuple(candidates)
