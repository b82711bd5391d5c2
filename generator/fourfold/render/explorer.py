"""The threshold explorer: a table of operating points, and a slider that displays one row.

A page with explorers includes shared/explorer.css and shared/explorer.js once.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from markupsafe import Markup

from fourfold.formatting import (
    ENGLISH,
    NumberFormat,
    capitalize_first,
    count_distinguishing_digits,
    format_exact,
    format_number,
    format_rate,
    format_significant,
)
from fourfold.metrics.definitions import COUNT_METRICS, Cells
from fourfold.metrics.threshold_table import ThresholdResult, tabulate_thresholds
from fourfold.render.grid import CELL_NAMES, GridCell, Layout, get_display_order, render_grid
from fourfold.render.templating import get_environment
from fourfold.translation import gettext, pgettext

_METRIC_KEYS = ("recall", "fpr", "precision", "f1", "accuracy")
_PLOT_SIZE = 200  # in the user units of the template's SVG


@dataclass(frozen=True)
class _Row:
    """One threshold, as the template reads it."""

    threshold: str
    rule: str
    values: dict[str, str]  # by cell name or metric key
    roc: str | None  # "x,y" in the ROC plot; None if a rate is undefined
    cost: str | None  # "x,y" in the cost plot; None without costs


def render_explorer(
    stops: Sequence[tuple[float | None, Cells]],
    chosen: int,
    *,
    positive: str,
    negative: str,
    costs: tuple[float, float] | None,
    layout: Layout,
    id_prefix: str,
    templates: Path | None = None,
    number_format: NumberFormat = ENGLISH,
    stop_costs: Sequence[float] | None = None,
    note: str = "",
    flags_low_scores: bool = False,
) -> Markup:
    """Return the explorer's HTML, with its slider at index `chosen` of `stops`.

    `stops` are (threshold, counts) pairs in descending order; a threshold of None flags no case.
    `costs` are those of a false negative and a false positive. `stop_costs`, the total cost at each
    of `stops`, replace the totals that follow from them. `note` is shown under the panels.
    """
    results = tabulate_thresholds(stops[::-1], _METRIC_KEYS, costs)  # the slider ascends
    if stop_costs:
        pairs = zip(results, reversed(stop_costs), strict=True)
        results = [replace(result, cost=Fraction(cost)) for result, cost in pairs]
    has_costs = bool(costs or stop_costs)
    last_index = len(results) - 1
    start_index = last_index - chosen
    max_cost = max(result.cost for result in results)
    localize = number_format.localize
    thresholds = [
        text and localize(text)
        for text in _format_thresholds([result.threshold for result in results])
    ]
    rows = [
        _Row(
            threshold=threshold or pgettext("threshold", "None"),
            rule=_describe_rule(threshold, flags_low_scores),
            values={key: localize(text) for key, text in _format_values(result).items()},
            roc=_format_plot_position(result.metrics["fpr"], result.metrics["recall"]),
            cost=_format_plot_position(index / (last_index or 1), result.cost / (max_cost or 1))
            if has_costs
            else None,
        )
        for index, (threshold, result) in enumerate(zip(thresholds, results, strict=True))
    ]
    metric_names = {key: capitalize_first(gettext(COUNT_METRICS[key].name)) for key in _METRIC_KEYS}
    return Markup(
        get_environment(templates)
        .get_template("shared/explorer.html")
        .render(
            id=id_prefix,
            rows=rows,
            start=start_index,
            grid=_render_live_grid(rows[start_index], (positive, negative), layout, templates),
            cells=list(CELL_NAMES.values()),
            measures=metric_names | ({"cost": gettext("Cost")} if has_costs else {}),
            note=note.strip(),
            costs=costs,
            dearest=localize(format_number(float(max_cost))),
            localize=localize,
        )
    )


def _describe_rule(threshold: str | None, flags_low_scores: bool) -> str:
    if not threshold:
        return gettext("Flag no one")
    if flags_low_scores:
        return gettext("Flag scores of {threshold} or less", threshold=threshold)
    return gettext("Flag scores of {threshold} or more", threshold=threshold)


def _format_values(result: ThresholdResult) -> dict[str, str]:
    """Return the counts, metrics and cost of `result` as text, by cell name or metric key."""
    counts = {name: format_number(count, 3) for name, count in result.cells.to_symbols().items()}
    metrics = {
        key: gettext("undefined") if value is None else format_rate(float(value))
        for key, value in result.metrics.items()
    }
    return counts | metrics | {"cost": format_number(float(result.cost))}


def _format_plot_position(x: Fraction | float | None, y: Fraction | float | None) -> str | None:
    """Return a point of the unit square as SVG coordinates, or None if `x` or `y` is None."""
    if x is None or y is None:
        return None
    return f"{float(x) * _PLOT_SIZE:.1f},{(1 - float(y)) * _PLOT_SIZE:.1f}"


def _format_thresholds(thresholds: Sequence[float | None]) -> list[str | None]:
    """Return `thresholds` with enough digits to differ, prefixed with ≈ where rounded."""
    digits = count_distinguishing_digits(
        [float(value) for value in thresholds if value is not None]
    )

    def format_threshold(threshold: float) -> str:
        rounded = float(format_significant(threshold, digits))
        return f"{'' if rounded == threshold else '≈'}{format_exact(rounded)}"

    return [None if value is None else format_threshold(float(value)) for value in thresholds]


def _render_live_grid(
    row: _Row, labels: tuple[str, str], layout: Layout, templates: Path | None
) -> Markup:
    """Return the grid of `row`, whose counts explorer.js updates. `labels` starts with positive."""

    def build_cell(actual: int, predicted: int) -> GridCell:
        name = CELL_NAMES[actual == 0, predicted == 0]
        content = Markup('<span data-shows="{}">{}</span>').format(name, row.values[name])
        return GridCell(content, gettext(name), red=name == "TP")

    return render_grid(labels, get_display_order(2, 0, layout), build_cell, templates=templates)
