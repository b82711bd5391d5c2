"""The results of a report as sentences with natural frequencies."""

from collections.abc import Iterator

from fourfold.evaluation.derived import find_lowest_recall_classes
from fourfold.evaluation.report import Report
from fourfold.formatting import (
    format_count,
    format_integer,
    format_list,
    format_number,
    format_occurrences,
    format_percent,
)
from fourfold.metrics.definitions import METRICS
from fourfold.render.report.estimates import (
    build_estimate_cell,
    format_estimate,
    format_metric_name,
)
from fourfold.render.report.phrases import format_costs
from fourfold.render.report.sections.error_sizes import describe_error_sizes
from fourfold.render.report.sections.runs import describe_retraining

_MAX_RIVAL_SENTENCES = 3


def describe_results(report: Report) -> list[str]:
    """Return sentences on the headline model's correct predictions, errors and cost."""
    if report.positive is not None:
        describe = (
            _describe_binary_rates
            if report.headline.is_weighted or report.headline.repeats
            else _describe_binary_counts
        )
        return [*describe(report, report.positive), *_describe_cost(report)]
    return [
        *describe_error_sizes(report),
        *_describe_correct_counts(report),
        *_describe_lowest_recall(report),
        *_describe_top_confusion(report),
    ]


def describe_comparisons(report: Report, baseline_metric: str) -> list[str]:
    """Return sentences on the other models, and on `baseline_metric` against the baseline."""
    return [
        *_describe_rivals(report),
        *describe_retraining(report),
        *_describe_baseline(report, baseline_metric),
    ]


def _format_class_clause(report: Report, class_index: int) -> str:
    """Return an opening such as 'Of the 20 patients who were readmitted'."""
    terms, support = report.terms, report.headline.classes[class_index].case_count
    name = terms.quote_class(class_index)
    if support == 1:
        return f"Of the 1 {terms.case} that is actually {name}"
    phrase = terms.phrases.get(class_index) or f"that are actually {name}"
    return f"Of the {terms.format_case_count(support)} {phrase}"


def _format_subset_size(count: int, total: int) -> str:
    """Return `count` as 'none', 'both', 'all N' or a number, according to `total`."""
    if count == total > 1:
        return "both" if total == 2 else f"all {format_integer(count)}"
    return format_integer(count) if count else "none"


def _describe_binary_counts(report: Report, positive: int) -> Iterator[str]:
    """Yield sentences on the actual positives, the actual negatives and the flagged cases."""
    positives, negatives = report.headline.classes[positive], report.headline.classes[1 - positive]
    tp, fn, fp, _ = positives.case_cells
    if positives.support:
        caught = _format_subset_size(tp, positives.case_count)
        missed = f" and missed {format_integer(fn)}" if tp and fn else ""
        yield f"{_format_class_clause(report, positive)}, the model caught {caught}{missed}."
    if negatives.support:
        subject = "it" if positives.support else "the model"
        flagged = _format_subset_size(fp, negatives.case_count)
        yield f"{_format_class_clause(report, 1 - positive)}, {subject} wrongly flagged {flagged}."
    if positives.predicted > 1:
        yield (
            f"Of the {format_integer(positives.predicted)} that it flagged,"
            f" {_format_subset_size(tp, tp + fp)} {'was' if tp == 1 else 'were'} truly"
            " positive."
        )
    elif not positives.predicted:
        yield f"It flagged no {report.terms.cases} at all."


def _describe_binary_rates(report: Report, positive: int) -> Iterator[str]:
    """Yield the sentences of `_describe_binary_counts` for fractional counts: weighted or mean."""
    headline, terms = report.headline, report.terms
    cells = headline.classes[positive].cells

    def format_weight(weight: float) -> str:
        return headline.format_weight(weight) if weight else "none"

    cases = (
        f"every 1,000 {terms.cases}"
        if headline.is_weighted
        else f"the {terms.format_case_count(headline.n)}"
    )
    text = (
        f"Of {cases}, {format_weight(cells.tp + cells.fn)} are actually"
        f" {terms.quote_class(positive)}"
    )
    if cells.tp + cells.fn:
        text += (
            f": the model catches {format_weight(cells.tp)} and misses {format_weight(cells.fn)}"
        )
    yield f"{text}."
    if cells.fp + cells.tn:
        yield (
            f"Of the other {format_weight(cells.fp + cells.tn)}, the model wrongly flags"
            f" {format_weight(cells.fp)}."
        )
    precision = headline.metrics["precision"].value
    if precision is None:
        yield f"It flags no {terms.cases} at all."
    else:
        yield (
            f"Of the {format_weight(cells.tp + cells.fp)} that it flags,"
            f" {format_percent(precision)} are truly positive."
        )


def _describe_correct_counts(report: Report) -> Iterator[str]:
    """Yield sentences on how many cases of a multiclass or multilabel task are correct."""
    headline, terms = report.headline, report.terms
    format_weight = headline.format_weight
    correct, cases = (
        format_weight(headline.true_positive_count),
        terms.format_case_count(headline.n),
    )
    if headline.is_weighted:
        cases = f"every 1,000 {terms.cases}"
    if report.task == "multilabel":
        exact, labels = (
            format_weight(headline.exact_match_count),
            format_weight(headline.total_support),
        )
        yield f"The model got every label right for {exact} of {cases}."
        yield (
            f"{'In those 1,000 it' if headline.is_weighted else 'It'} found {correct} of the"
            f" {labels} {'label' if labels == '1' else 'labels'} that should be there, and added"
            f" {format_weight(headline.false_positive_count)} that should not."
        )
    else:
        yield (
            f"The model was right for {correct} of {cases}; always answering"
            f" {terms.quote_class(headline.majority)} would be right for"
            f" {format_weight(headline.classes[headline.majority].support)}."
        )


def _describe_lowest_recall(report: Report) -> Iterator[str]:
    """Yield a sentence on the class with the lowest recall, unless no case is missed."""
    if indexes := find_lowest_recall_classes(report.headline):
        index, *tied = indexes
        result, name = report.headline.classes[index], report.terms.quote_class(index)
        tie = f", and as low for {format_count(len(tied), 'other')}" if tied else ""
        format_weight = report.headline.format_weight
        found = f"{format_weight(result.cells.tp)} of {format_weight(result.support)}"
        if report.headline.is_weighted:
            found = format_percent(result.metrics["recall"].value or 0)
        yield f"Recall is lowest for {name}, where it found {found}{tie}."


def _describe_top_confusion(report: Report) -> Iterator[str]:
    """Yield a sentence on the largest off-diagonal cell, if there is one."""
    if confusions := report.headline.get_top_confusions(2):
        actual, predicted, count = confusions[0]
        is_tied = len(confusions) > 1 and confusions[1][2] == count
        subject = "One of its commonest mistakes" if is_tied else "Its commonest mistake"
        frequency = format_occurrences(int(count))
        if report.headline.is_weighted:
            frequency = f"{report.headline.format_weight(count)} times {report.terms.per_thousand}"
        elif report.headline.repeats:
            frequency = f"{report.headline.format_weight(count)} times on average"
        yield (
            f"{subject} was to take {report.terms.quote_class(actual)} for"
            f" {report.terms.quote_class(predicted)}, {frequency}."
        )


def _describe_cost(report: Report) -> Iterator[str]:
    """Yield a sentence on the total cost and that of both trivial policies, if costs are set."""
    if report.has_binary_costs:
        headline = report.headline
        costs = headline.metrics["cost"].value or 0, *report.compute_trivial_costs(headline)
        total_cost, all_cost, none_cost = (
            format_number(headline.scale_for_display(cost)) for cost in costs
        )
        unit = f" {report.terms.per_thousand}" if headline.is_weighted else ""
        yield (
            f"At {format_costs(report)}, its errors cost {total_cost}{unit}, against {all_cost} for"
            f" flagging everyone and {none_cost} for no one."
        )


def _describe_rivals(report: Report) -> Iterator[str]:
    """Yield a sentence for each set of other models with the same outcome, strongest first."""
    name = report.headline.model
    rivals_by_outcome: dict[tuple[tuple[str, ...], tuple[str, ...]], list[str]] = {}
    unlike_rivals = report.list_unlike_rivals()
    for rival in report.models[1:]:
        won = tuple(report.get_winning_metrics(name, rival.name))
        lost = tuple(report.get_winning_metrics(rival.name, name))
        if won or lost or rival.name not in unlike_rivals:  # a finding describes the others
            rivals_by_outcome.setdefault((won, lost), []).append(rival.name)
    outcomes = sorted(rivals_by_outcome, key=lambda outcome: (-len(outcome[1]), len(outcome[0])))
    for won, lost in outcomes[:_MAX_RIVAL_SENTENCES]:
        conjunction = "and" if won or lost else "or"
        rivals = format_list(rivals_by_outcome[won, lost], conjunction, max_items=3)
        clauses = [
            f"{direction} than {rivals} on {format_list([METRICS[key].name for key in keys])}"
            for direction, keys in (("better", won), ("worse", lost))
            if keys
        ]
        if clauses:
            yield f"Beyond chance, {name} is {', and '.join(clauses)}."
        else:
            yield f"No difference between {name} and {rivals} exceeds chance."
    omitted = outcomes[_MAX_RIVAL_SENTENCES:]
    if omitted_count := sum(len(rivals_by_outcome[outcome]) for outcome in omitted):
        yield f"The full report compares it with {format_count(omitted_count, 'more model')}."


def _describe_baseline(report: Report, key: str) -> Iterator[str]:
    """Yield a sentence on metric `key` in the baseline and now, if the baseline has it."""
    if report.baseline and (baseline := report.baseline.metrics.get(key)):
        yield (
            f"{format_metric_name(key)} was {format_estimate(key, baseline)} in the baseline, and"
            f" is now {build_estimate_cell(key, report.headline.metrics[key]).text}."
        )
