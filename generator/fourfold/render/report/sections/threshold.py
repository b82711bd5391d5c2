"""The operating point: candidate thresholds and costs."""

import math
from collections.abc import Iterator
from functools import partial

from fourfold.evaluation import derived
from fourfold.evaluation.report import Model, Report
from fourfold.figures.chart import Line, Point
from fourfold.figures.scores import CostChart
from fourfold.formatting import format_number
from fourfold.metrics.definitions import COUNT_METRICS, Cells
from fourfold.render.explorer import render_explorer
from fourfold.render.report.blocks import (
    Block,
    Cell,
    DeferredMarkup,
    Explorer,
    Figure,
    Paragraph,
    Row,
    Table,
    Value,
)
from fourfold.render.report.curves import format_candidate_label
from fourfold.render.report.estimates import (
    build_metric_cells,
    format_metric_name,
    format_metric_value,
)
from fourfold.render.report.phrases import (
    format_costs,
    format_model_qualifier,
    format_model_subject,
    format_weighting_note,
)

_CANDIDATE_METRICS = ("recall", "precision", "specificity", "f1")


def get_title(report: Report) -> str:
    if report.models[0].curves:
        return "Threshold and cost" if report.has_binary_costs else "Threshold"
    return "Cost"


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield the blocks that the scores and costs of a binary task allow."""
    model = report.models[0]
    if report.positive is None:
        return
    if model.curves:
        yield _build_candidate_table(report, model)
        if model.cost_ratios:
            yield Paragraph(_describe_cost_ratios(report, model, *model.cost_ratios))
    if report.has_binary_costs:
        yield _build_cost_table(report)
    if report.has_binary_costs and model.curves:
        yield _build_cost_figure(report, model)
    if model.curves:
        yield _build_explorer(report, model, report.positive)


def _build_rate_cell(report: Report, key: str, cells: Cells) -> Value:
    """Return the cell for count metric `key` of `cells`, with a note if it is undefined."""
    positive_name = report.terms.quote_class(report.positive or 0)
    if reason := COUNT_METRICS[key].get_undefined_reason(cells, report.terms.cases, positive_name):
        return Value("undefined", note=f"{format_metric_name(key)} is undefined where {reason}.")
    return Value(format_metric_value(key, derived.compute_count_metric(key, cells) or 0))


def _build_candidate_table(report: Report, model: Model) -> Table:
    """Return the errors, rates and any cost at each candidate threshold of `model`."""
    splits, rows = report.splits, []
    for candidate in model.candidates:
        cells: list[Cell] = [
            f"{candidate.why} (in use)" if candidate.chosen else candidate.why,
            candidate.shown or "–",
            model.overall.format_weight(candidate.cells.fn),
            model.overall.format_weight(candidate.cells.fp),
            *(_build_rate_cell(report, key, candidate.cells) for key in _CANDIDATE_METRICS),
        ]
        if candidate.cost is not None:
            cells.append(format_number(model.overall.scale_for_display(candidate.cost)))
        rows.append(Row(cells, "chosen" if candidate.chosen else ""))
    head = ["Rule", "Threshold", "Misses", "False alarms"]
    head += map(format_metric_name, _CANDIDATE_METRICS)
    if report.has_binary_costs:
        head.append("Cost")
    tuning_note = (
        f"were chosen on ‘{splits.tuning}’ and are judged here on ‘{splits.judged}’"
        if splits.tuning != splits.judged and report.find_evaluation(model.name, splits.tuning)
        else "were chosen on these same rows, so their results are optimistic"
    )
    qualifier = format_model_qualifier(report, model.name, "for")
    note = format_weighting_note(
        report, "Errors and costs" if report.has_binary_costs else "Errors"
    )
    return Table(
        f"Candidate thresholds{qualifier}. Those picked as best {tuning_note}.{note}", head, rows
    )


def _describe_cost_ratios(report: Report, model: Model, low: float, high: float) -> str:
    """Return a sentence on the cost ratios, `low` to `high`, at which the threshold is optimal."""
    rows = f"On the ‘{model.point.tuned_on}’ rows" if model.point.tuned_on else "On these rows"
    claim = f"{rows}, no threshold costs less than the operating point"
    if not low and math.isinf(high):
        return f"{claim}, whatever a miss and a false alarm cost."
    if math.isinf(high):
        ratios = f"at least {format_number(low, 3)}"
    elif low == high:
        ratios = f"exactly {format_number(low, 3)}"
    elif low:
        ratios = f"between {format_number(low, 3)} and {format_number(high, 3)}"
    else:
        ratios = f"at most {format_number(high, 3)}"
    text = f"{claim} as long as a miss costs {ratios} times as much as a false alarm."
    if (stated_ratio := derived.compute_cost_ratio(report)) is not None:
        text += f" The stated ratio is {format_number(stated_ratio, 3)}."
    return text


def _build_cost_table(report: Report) -> Table:
    """Return the total cost and cost per case of each model and of both trivial policies.

    A weighted total depends on the weights' scale, so it is omitted.
    """
    headline = report.headline
    columns = slice(headline.is_weighted, None)
    keys = ("cost", "cost_per_case")[columns]
    rows = [
        Row([format_model_subject(report, model.name), *build_metric_cells(model.overall, keys)])
        for model in report.models
    ]
    for policy, *policy_costs in zip(
        ("Flagging everyone", "Flagging no one"),
        report.compute_trivial_costs(headline),
        derived.compute_trivial_costs_per_case(report),
        strict=True,
    ):
        cells = (Value(format_metric_value("cost", cost)) for cost in policy_costs[columns])
        rows.append(Row([policy, *cells]))
    caption = f"What errors cost, at {format_costs(report)}."
    if any(model.overall.n != headline.n for model in report.models):
        caption += (
            f" The models answered different numbers of {report.terms.cases}, so their totals do"
            f" not compare. The last two rows are for those of {headline.model}."
        )
    return Table(
        caption, ["Policy", *("Total cost", f"Cost per {report.terms.case}")[columns]], rows
    )


def _build_cost_figure(report: Report, model: Model) -> Figure:
    """Return the cost curve of the headline `model`, with its chosen and given thresholds."""
    curve = derived.compute_cost_curve(report)
    points = tuple(
        Point(
            format_candidate_label(model, candidate),
            model.point.restore_sign(candidate.threshold),
            derived.compute_cost_per_case(report, candidate.cost or 0),
            candidate.chosen,
        )
        for candidate in model.candidates
        if candidate.threshold is not None and (candidate.chosen or candidate.given)
    )
    line = Line("", curve.thresholds, curve.costs)
    return Figure(
        f"Cost against threshold{format_model_qualifier(report, model.name, 'for')}. Where the"
        " bottom is flat, the exact choice matters little.",
        [CostChart(line, points, *derived.compute_trivial_costs_per_case(report))],
    )


def _build_explorer(report: Report, model: Model, positive: int) -> Explorer:
    """Return the threshold explorer of `model`, starting at its operating point."""
    note = (
        f"Costs are {format_costs(report)}." if report.has_binary_costs and not report.costs else ""
    )
    note += format_weighting_note(
        report, "Counts and costs" if report.has_binary_costs else "Counts"
    )
    render = partial(
        render_explorer,
        *derived.list_threshold_counts(model, positive),
        positive=report.terms.names[positive],
        negative=report.terms.names[1 - positive],
        costs=report.costs,
        stop_costs=derived.list_threshold_costs(report) if report.has_binary_costs else None,
        note=note,
        layout=report.options.layout,
        flags_low_scores=model.point.is_negated,
        id_prefix="explorer",
    )
    return Explorer(DeferredMarkup(render))
