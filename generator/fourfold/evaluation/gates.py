"""Evaluates the `require` rules against a report."""

from collections.abc import Container, Iterator, Mapping, Sequence

from fourfold.dataset import PERIOD_KEY, SMALL_GROUPS
from fourfold.errors import FourfoldError, Message, Option, suggest_closest
from fourfold.evaluation.baseline import BaselineReport
from fourfold.evaluation.model_thresholds import THRESHOLD_FREE_METRICS, are_thresholds_alike
from fourfold.evaluation.report import Evaluation, Gate, Model, Report
from fourfold.evaluation.rules import Rule
from fourfold.evaluation.terms import get_class_index
from fourfold.formatting import format_list, format_percent
from fourfold.metrics.definitions import ORDINAL_METRICS, PARITY_METRICS
from fourfold.metrics.intervals import Estimate
from fourfold.metrics.thresholds import satisfies_bound

WILDCARD = "*"


def evaluate_gates(
    rules: Sequence[Rule], report: Report, baseline: BaselineReport | None
) -> tuple[Gate, ...]:
    """Return a `Gate` for every evaluation and class that each of `rules` selects."""
    coverage_gated_models = {
        _get_model(rule, report).name for rule in rules if rule.metric.key == "coverage"
    }
    return tuple(
        _evaluate_gate(rule, report, evaluation, label, baseline, coverage_gated_models)
        for rule in rules
        for evaluation, label in _expand_scopes(rule, report)
    )


def _build_rule_error(rule: Rule, cause: str, fix: Message) -> FourfoldError:
    return FourfoldError(t"{Option('require', rule.text)}: {cause}", fix)


def _get_model(rule: Rule, report: Report) -> Model:
    """Return the model that `rule` names, or the headline model if it names none."""
    names = [model.name for model in report.models]
    if rule.model is not None and rule.model not in names:
        fix = suggest_closest(rule.model, names) or f"The models are {format_list(names)}."
        raise _build_rule_error(rule, f"there is no model '{rule.model}'.", fix)
    return report.models[names.index(rule.model) if rule.model else 0]


def _expand_scopes(rule: Rule, report: Report) -> Iterator[tuple[Evaluation, int | None]]:
    """Yield each (evaluation, class index) that `rule` selects. None stands for no class."""
    model = _get_model(rule, report)
    breakdowns = report.get_breakdowns(model.name, with_periods=True)
    column_names = {column.casefold(): column for columns in breakdowns for column in columns}
    group_filter: dict[str, str] = {}
    labels: Sequence[int | None] = [None]
    for scope in rule.scopes:
        column, separator, value = (part.strip() for part in scope.partition("="))
        if separator and column.casefold() in column_names:
            group_filter[column_names[column.casefold()]] = value
        elif separator and scope not in report.labels:
            option = Option("time", "COL") if column == PERIOD_KEY else Option("by", column)
            raise _build_rule_error(
                rule, f"the report has no groups by '{column}'.", t"Add {option}."
            )
        elif scope == WILDCARD:
            labels = range(len(report.labels))
        else:
            labels = [get_class_index(scope, report.labels, Option("require", rule.text))]
    if len(rule.scopes) > len(group_filter) + (labels != [None]):
        raise _build_rule_error(
            rule,
            "a rule takes one class, and one value of each column.",
            "Write a rule for each, or use * for every one.",
        )
    evaluations = (
        _filter_groups(rule, group_filter, breakdowns) if group_filter else [model.overall]
    )
    for evaluation in evaluations:
        yield from ((evaluation, label) for label in labels)


def _filter_groups(
    rule: Rule,
    group_filter: Mapping[str, str],
    breakdowns: Mapping[tuple[str, ...], list[Evaluation]],
) -> list[Evaluation]:
    """Return the evaluations that match `group_filter`, which maps columns to a value or `*`."""
    columns = next((key for key in breakdowns if set(key) == set(group_filter)), None)
    if columns is None:
        fix = t"Add {Option('by', ','.join(group_filter))}."
        raise _build_rule_error(rule, "the report has no such breakdown.", fix)
    evaluations = breakdowns[columns]
    for column, value in group_filter.items():
        if value == WILDCARD:
            continue
        levels = list(dict.fromkeys(evaluation.group[column] for evaluation in evaluations))
        matches = [level for level in levels if level.casefold() == value.casefold()]
        if not matches and SMALL_GROUPS in levels:
            raise _build_rule_error(
                rule,
                f"{column} '{value}' has no rows, or too few to be named.",
                t"The groups are {format_list(levels)}. {Option('min_group_size', '1')} names all.",
            )
        if not matches:
            raise _build_rule_error(
                rule, f"no rows have {column} '{value}'.", f"Its values are {format_list(levels)}."
            )
        level = value if value in matches else matches[0]
        evaluations = [
            evaluation for evaluation in evaluations if evaluation.group[column] == level
        ]
    return evaluations


def _get_estimate(
    rule: Rule, report: Report, evaluation: Evaluation, label: int | None
) -> Estimate:
    """Return the metric of `rule` in `evaluation`; raise if the report has no such metric."""
    key = rule.metric.key
    overall = _get_model(rule, report).overall
    if key not in (overall.metrics if label is None else overall.classes[label].metrics):
        raise _build_rule_error(
            rule,
            f"this report has no {rule.metric.name}{'' if label is None else ' for a class'}.",
            _suggest_missing_metric_fix(key, overall, label),
        )
    metrics = evaluation.metrics if label is None else evaluation.classes[label].metrics
    if key not in metrics and evaluation.n:
        return Estimate.undefined("parity ratios are for groups, and PSI is for periods")
    return metrics.get(
        key, Estimate(None, reason=f"the model answered no {report.terms.cases} here")
    )


def _suggest_missing_metric_fix(key: str, overall: Evaluation, label: int | None) -> Message:
    """Return how to obtain the metric `key`, which `overall` lacks, or the alternatives to it."""
    if label is not None:
        return f"A class has: {', '.join(overall.classes[label].metrics)}."
    if key in overall.classes[0].metrics:
        average = f", or use macro_{key}" if f"macro_{key}" in overall.metrics else ""
        return (
            t"Name a class, as in '{key}[NAME]' or '{key}[*]' for each{average}. Two classes take"
            t" {Option('positive')}."
        )
    if key in ORDINAL_METRICS:
        return t"Add {Option('ordinal')}, if the classes are ordered."
    if key in (f"{rate}_ratio" for rate in PARITY_METRICS):
        return t"It compares the groups of a two-class task: add {Option('by', 'COL')}."
    if key == "psi":
        return t"It compares periods: add {Option('time', 'COL')}."
    if key.startswith("cost"):
        return (
            t"Give costs with {Option('cost_fn')} and {Option('cost_fp')}, or"
            t" {Option('cost_matrix')}."
        )
    return f"It has: {', '.join(overall.metrics)}."


def _get_reference_value(
    rule: Rule,
    report: Report,
    evaluation: Evaluation,
    label: int | None,
    coverage_gated_models: Container[str],
) -> tuple[float | None, str | None]:
    """Return the metric of `rule.reference_model` in the scope of `evaluation`, or why not."""
    key, model, name = rule.metric.key, _get_model(rule, report), rule.reference_model
    if name == model.name:
        fix = f"Start the rule with the model to gate, as in 'MODEL:{key}{rule.comparison}{name}'."
        raise _build_rule_error(rule, f"'{name}' would be compared with itself.", fix)
    reference = next(other for other in report.models if other.name == name)
    if key not in THRESHOLD_FREE_METRICS and not are_thresholds_alike(
        model, reference, report.options
    ):
        return None, f"its threshold and that of {name} were set in different ways"
    coverage = reference.overall.metrics["coverage"].value or 0
    if coverage < 1 and key != "coverage" and name not in coverage_gated_models:
        return None, (
            f"{name} answered only {format_percent(coverage)} of {report.terms.cases}, and no gate"
            " is on its coverage"
        )
    scope = name, evaluation.split, evaluation.group
    other = next((e for e in report.evaluations if (e.model, e.split, e.group) == scope), None)
    if other is None:
        return None, f"{name} has no such group"
    estimate = (other.metrics if label is None else other.classes[label].metrics).get(key)
    if estimate is None or estimate.value is None:
        return None, f"{name} has no such value"
    if key == "cost" and other.n != evaluation.n:
        return None, f"the total of {name} is over another number of cases; use cost_per_case"
    return estimate.value, None


def _evaluate_gate(
    rule: Rule,
    report: Report,
    evaluation: Evaluation,
    label: int | None,
    baseline: BaselineReport | None,
    coverage_gated_models: Container[str],
) -> Gate:
    """Return the result of `rule` on `evaluation`, overall or for the class index `label`."""
    key, label_name = rule.metric.key, None if label is None else report.labels[label]
    estimate = _get_estimate(rule, report, evaluation, label)
    value: float | None = getattr(estimate, rule.bound)
    limit: float | None = rule.limit
    incomparability = None
    if rule.from_baseline:
        if baseline is None:
            fix = t"Add {Option('baseline', 'report.json')}, from an earlier run."
            raise _build_rule_error(rule, "there is no baseline.", fix)
        previous = baseline.get_value(
            evaluation, key, label_name, match_model=rule.model is not None
        )
        incomparability = baseline.get_incomparability_reason(report, key)
        limit = None if previous is None or incomparability else previous + rule.limit
    elif rule.reference_model:
        reference, incomparability = _get_reference_value(
            rule, report, evaluation, label, coverage_gated_models
        )
        limit = None if reference is None else reference + rule.limit
    coverage = _get_model(rule, report).overall.metrics["coverage"].value or 0
    passed, reason = False, None
    if estimate.value is None:
        reason = f"undefined: {estimate.reason}"
    elif value is None:
        reason = estimate.note or f"{rule.metric.name} has no interval"
    elif limit is None:
        reason = incomparability or "the baseline has no such value"
    elif evaluation.optimistic and key not in THRESHOLD_FREE_METRICS:
        reason = "the threshold was chosen on these same rows"
    elif coverage < 1 and evaluation.model not in coverage_gated_models:
        reason = (
            f"the model answered only {format_percent(coverage)} of {report.terms.cases}, and no"
            " gate is on coverage"
        )
    else:
        passed = bool(satisfies_bound(value, rule.comparison, limit))
    return Gate(
        rule=rule.text,
        passed=passed,
        model=evaluation.model,
        split=evaluation.split,
        group=evaluation.group,
        label=label_name,
        metric=key,
        bound=rule.bound,
        value=value,
        limit=limit,
        reason=reason,
        is_relative=rule.from_baseline or rule.reference_model is not None,
        is_undefined=estimate.value is None,
    )
