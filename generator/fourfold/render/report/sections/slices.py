"""The slices in which errors or cost concentrate, or in which another model does better."""

from collections.abc import Iterator, Sequence

from fourfold.evaluation.findings.slices import format_rate_comparison
from fourfold.evaluation.report import Report
from fourfold.evaluation.slices.results import Slice, SliceSearch, format_conditions
from fourfold.formatting import (
    capitalize_first,
    format_count,
    format_integer,
    format_list,
    format_number,
    format_percent,
    format_share,
)
from fourfold.metrics.intervals import Estimate
from fourfold.render.report.blocks import Block, Cell, Paragraph, Row, Table, Value
from fourfold.render.report.estimates import build_estimate_cell, format_p_value_cell
from fourfold.render.report.phrases import format_interval_heading, format_model_qualifier

_MAX_LISTED_COLUMNS = 12


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield what was searched, and for each kind of search its slices in words and in a table."""
    if (search := report.slice_search) is None:
        return
    yield Paragraph(_describe_search(report, search))
    for key in dict.fromkeys((result.kind, result.rival) for result in search.slices):
        slices = [result for result in search.slices if (result.kind, result.rival) == key]
        for result in slices:
            lead = f"Where {format_conditions(result.conditions)}:"
            yield Paragraph(_describe_slice(report, result), lead)
        yield _build_table(report, slices)


def _describe_search(report: Report, search: SliceSearch) -> str:
    """Return the columns, the method and the outcome of `search`."""
    cases, model = report.terms.cases, report.headline.model
    columns = format_list([f"‘{name}’" for name in search.columns], max_items=_MAX_LISTED_COLUMNS)
    subject = "errors or their cost" if "cost" in search.kinds else "errors"
    text = (
        f"A random half of the {f'clusters of {cases}' if report.headline.clusters else cases}"
        f"{' of the first repeat' if search.first_repeat_only else ''} was searched by {columns}"
        f"{', alone and in pairs,' if len(search.columns) > 1 else ''} for where the {subject}"
        f"{format_model_qualifier(report, model)} concentrate"
        f"{', and for where another model does better' if 'regression' in search.kinds else ''}."
    )
    candidates = format_count(search.candidate_count, "candidate")
    if not search.candidate_count:
        text += " The search found no candidate to test on the other half."
    elif not search.slices:
        text += f" It found {candidates}, which the other half did not confirm."
    else:
        text += (
            f" It found {candidates}, and the other half confirmed {len(search.slices)}."
            " All figures below are from that other half, which the search never saw."
        )
    if not search.slices:
        text += f" A weakness that affects few {cases}, or lies in other columns, can go unseen."
    if search.unpaired_models:
        text += (
            f" It could not be set against {format_list(search.unpaired_models)}, whose rows are"
            " not paired with these."
        )
    return text


def _describe_slice(report: Report, result: Slice) -> str:
    """Return the rates of `result`, and for a binary task which kind of error rises."""
    terms, rate, reference = report.terms, result.rate.value or 0, result.reference.value or 0
    text = f"{format_rate_comparison(result.kind, rate, reference, result.rival, terms.case)}."
    clauses = []
    if result.recall and report.positive is not None:
        own, other = (format_percent(recall) for recall in result.recall)
        clauses.append(f"catches {own} of {terms.quote_class(report.positive)} (against {other})")
    if result.fpr and report.positive is not None:
        own, other = map(format_share, result.fpr)
        negative = terms.quote_class(1 - report.positive)
        clauses.append(f"wrongly flags {own} of {negative} (against {other})")
    return f"{text} It {' and '.join(clauses)}." if clauses else text


def _build_rate_cell(estimate: Estimate, is_cost: bool) -> Value:
    """Return a cost per case or a percentage, with its interval."""
    if is_cost:
        return build_estimate_cell("cost_per_case", estimate)
    bounds = [format_share(bound) for bound in (estimate.low, estimate.high) if bound is not None]
    note = f"{capitalize_first(estimate.note)}." if estimate.note else ""
    return Value(format_share(estimate.value or 0), "–".join(bounds).replace("%–", "–"), note)


def _build_table(report: Report, slices: Sequence[Slice]) -> Table:
    """Return the figures of `slices`, which come from one search."""
    terms, first = report.terms, slices[0]
    is_cost = first.kind == "cost"

    def build_row(result: Slice) -> Row:
        comparisons = [result.reference.value, result.expected]
        cells: list[Cell] = [format_conditions(result.conditions), format_integer(result.n)]
        cells += [format_percent(result.case_share), _build_rate_cell(result.rate, is_cost)]
        cells += [
            format_number(value, 3) if is_cost else format_share(value)
            for value in comparisons
            if value is not None
        ]
        return Row([*cells, format_percent(result.loss_share), format_p_value_cell(result.p)])

    sample = f"the {terms.format_case_count(first.confirming_n)} that the search did not see"
    if first.rival:
        caption = (
            f"Where {report.headline.model} is worse than {first.rival}, by more than elsewhere, in"
            f" {sample}. A new error is one that {first.rival} does not make."
        )
        head = [first.rival, "Share of new errors"]
    else:
        caption = (
            f"Where {'cost concentrates' if is_cost else 'errors concentrate'}, in {sample}."
            f" “Expected” is what the slice would show if each {report.class_nouns[0]} fared as it"
            " does elsewhere, so the excess over it is not down to the class balance."
        )
        head = ["Elsewhere", "Expected", "Share of cost" if is_cost else "Share of errors"]
    if report.headline.is_weighted:
        caption += f" Rates and shares are weighted; the number of {terms.cases} is not."
    if len(slices) > 1:
        caption += " Slices may overlap in part."
    rate_heading = format_interval_heading(report, f"Cost per {terms.case}" if is_cost else "Wrong")
    return Table(
        f"{caption} Each p-value allows for the number of candidates.",
        ["Slice", capitalize_first(terms.cases), "Share of all", rate_heading, *head, "p"],
        list(map(build_row, slices)),
        style="dense",
    )
