"""What the weights are, and the sample's own figures beside the weighted ones."""

from collections.abc import Iterator

from fourfold.evaluation.report import Report, UnweightedResult
from fourfold.formatting import capitalize_first, format_integer, format_list, format_share
from fourfold.render.report.blocks import Block, Paragraph, Row, Table
from fourfold.render.report.estimates import build_estimate_cell, format_metric_name
from fourfold.render.report.phrases import format_confidence_level, format_model_qualifier

_BINARY_KEYS = (
    "prevalence", "recall", "specificity", "precision", "npv", "accuracy", "f1", "cost_per_case",
)  # fmt: skip
_MULTICLASS_KEYS = ("accuracy", "macro_recall", "macro_precision", "macro_f1", "cost_per_case")
_MULTILABEL_KEYS = ("micro_f1", "macro_f1", "micro_precision", "micro_recall", "exact_match")
_CELL_NAMES = ("True positives", "Misses", "False alarms", "True negatives")


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield a paragraph on any weights, and the table of unweighted figures."""
    if unweighted := report.models[0].unweighted:
        yield Paragraph(_describe_weights(report))
        yield _build_table(report, unweighted)


def _describe_weights(report: Report) -> str:
    """Return sentences on where the weights come from, what they assume and what they cost."""
    headline, terms, prevalence = report.headline, report.terms, report.options.prevalence
    sources = [f"by ‘{report.weight_column}’"] if report.has_sample_weights else []
    if prevalence is not None:
        sources.append(f"so that {format_share(prevalence)} are positive")
    text = (
        f"The {terms.format_case_count(headline.n)} are weighted {format_list(sources)}. Every"
        " figure in this report is weighted, except the first column of the table below."
    )
    if prevalence is not None:
        text += (
            f" This assumes that each class’s {terms.cases} in use are like those here, and that"
            " only the share of the classes differs."
        )
    if report.has_sample_weights:
        text += (
            f" Unequal weights add uncertainty: these are worth about"
            f" {terms.format_case_count(round(headline.effective_n or 0))} of equal weight."
            " The intervals allow for that, and take the weights themselves as correct."
        )
    return text


def _build_table(report: Report, unweighted: UnweightedResult) -> Table:
    """Return the headline model's count metrics without weights and with them."""
    headline, rows = report.headline, []
    keys: tuple[str, ...] = _MULTILABEL_KEYS if report.task == "multilabel" else _MULTICLASS_KEYS
    if report.positive is not None:
        keys, result = _BINARY_KEYS, headline.classes[report.positive]
        rows = [
            Row([name, format_integer(count), f"{headline.format_weight(weight)} per 1,000"])
            for name, count, weight in zip(
                _CELL_NAMES, result.case_cells, result.cells, strict=True
            )
        ]
    rows += [
        Row(
            [
                format_metric_name(key),
                build_estimate_cell(key, unweighted.metrics[key]),
                build_estimate_cell(key, headline.metrics[key]),
            ]
        )
        for key in keys
        if key in unweighted.metrics
    ]
    return Table(
        f"The same decisions{format_model_qualifier(report, headline.model)}, in the sample as it"
        f" was drawn and weighted, with {format_confidence_level(report)} intervals. Only the"
        " weighted figures describe use.",
        ["Measure", capitalize_first(f"{report.terms.cases} as drawn"), "Weighted"],
        rows,
    )
