"""Sentence fragments that the captions of several sections share."""

from fourfold.evaluation.report import Report
from fourfold.formatting import capitalize_first, format_integer, format_number, format_significant


def format_confidence_level(report: Report) -> str:
    """Return the confidence level of the report's intervals, such as '95%'."""
    return f"{format_significant(report.options.interval * 100)}%"


def format_interval_heading(report: Report, subject: str = "Value") -> str:
    """Return the heading of a column of estimates, such as 'Value (95% interval)'."""
    return f"{subject} ({format_confidence_level(report)} interval)"


def format_count_noun(report: Report) -> str:
    """Return the capitalized noun for what a matrix cell holds: 'Cases' or 'Cases per 1,000'."""
    noun = capitalize_first(report.terms.cases)
    return f"{noun} per 1,000" if report.headline.is_weighted else noun


def format_weighting_note(report: Report, subject: str = "Counts") -> str:
    """Return a sentence for a caption on the unit of `subject`; '' for plain counts."""
    if not report.headline.is_weighted:
        return f" {subject} are means over the repeats." if report.headline.repeats else ""
    return f" {subject} are weighted, and {report.terms.per_thousand}."


def format_costs(report: Report) -> str:
    """Return the costs of a binary `report`, such as '5 for a miss and 1 for a false alarm'."""
    fn_cost, fp_cost = (
        f"each {report.terms.case}’s ‘{cost}’"
        if isinstance(cost, str)
        else format_number(cost or 0)
        for cost in report.costs or (report.options.cost_fn, report.options.cost_fp)
    )
    return f"{fn_cost} for a miss and {fp_cost} for a false alarm"


def format_model_qualifier(report: Report, name: str, preposition: str = "of") -> str:
    """Return ' of NAME' if `report` has several models, and '' if it has one."""
    return f" {preposition} {name}" if len(report.models) > 1 else ""


def format_model_subject(report: Report, name: str) -> str:
    """Return `name` if `report` has several models, and 'The model' if it has one."""
    return name if len(report.models) > 1 else "The model"


def format_truncation_note(limit: int, count: int, plural: str) -> str:
    """Return a sentence to append to a caption if `count` items exceed `limit`, else ''."""
    if count <= limit:
        return ""
    return f" Only the first {limit} of {format_integer(count)} {plural} are shown."
