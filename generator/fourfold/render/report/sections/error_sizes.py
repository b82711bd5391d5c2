"""How far the predictions of ordered classes are from the truth."""

from collections.abc import Iterator

from fourfold.evaluation.class_order import compute_offset_shares
from fourfold.evaluation.report import Report
from fourfold.formatting import format_decimal, format_percent
from fourfold.render.report.blocks import Block, Paragraph, Row, Table

_MAX_OFFSET = 3


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield each model's share of errors of each size, if the classes are ordered."""
    if not report.options.ordinal:
        return
    terms, last_index = report.terms, len(report.labels) - 1
    yield Paragraph(
        f"The classes run in order from {terms.quote_class(0)} to {terms.quote_class(last_index)},"
        " and each is one step from the next."
    )
    max_offset = min(_MAX_OFFSET, last_index)
    rows = [
        Row(
            [
                model.name,
                *map(format_percent, compute_offset_shares(model.overall, max_offset).values()),
            ]
        )
        for model in report.models
    ]
    headings = [
        _format_offset(offset, is_clipped=abs(offset) == max_offset < last_index)
        for offset in range(-max_offset, max_offset + 1)
    ]
    yield Table(
        f"Share of all {terms.cases} by the number of steps from the truth to the answer. A model"
        " with more on the right than on the left rates too high.",
        ["Model", *headings],
        rows,
    )


def _format_offset(offset: int, *, is_clipped: bool) -> str:
    """Return a column heading such as '2 too high'."""
    if not offset:
        return "Exact"
    return f"{abs(offset)}{'+' if is_clipped else ''} too {'high' if offset > 0 else 'low'}"


def describe_error_sizes(report: Report) -> Iterator[str]:
    """Yield a page-one sentence on the size and direction of errors, if the classes are ordered."""
    if report.options.ordinal:
        metrics, shares = report.headline.metrics, compute_offset_shares(report.headline, 1)
        mean_error = format_decimal(metrics["mean_absolute_error"].value or 0, 2)
        within_one = format_percent(metrics["within_one_accuracy"].value or 0)
        yield (
            f"The answers are {mean_error} steps from the truth on average, and {within_one} are"
            f" within one step; {format_percent(shares[1])} are too high and"
            f" {format_percent(shares[-1])} too low."
        )
