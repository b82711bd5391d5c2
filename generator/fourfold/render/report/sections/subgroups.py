"""Error rates by group, and the tests of gaps between groups."""

from collections.abc import Iterator, Sequence

from fourfold.evaluation import derived
from fourfold.evaluation.gaps import get_group_metrics
from fourfold.evaluation.report import (
    SMALL_CLASS_SIZE,
    SMALL_GROUP_SIZE,
    Evaluation,
    Report,
    format_group,
)
from fourfold.formatting import (
    capitalize_first,
    format_integer,
    format_list,
    format_percent,
)
from fourfold.metrics.definitions import METRICS
from fourfold.render.report.blocks import Block, Cell, Row, Scale, Table
from fourfold.render.report.estimates import (
    build_estimate_cell,
    format_metric_name,
)
from fourfold.render.report.gaps import MAX_GAP_ROWS, build_gap_table
from fourfold.render.report.phrases import (
    format_confidence_level,
    format_model_qualifier,
    format_truncation_note,
)
from fourfold.render.report.sections import subgroup_scores

_MAX_GROUPS, _MAX_MODELS, _MIN_GAP_ROWS = 60, 3, 4


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield the tables of each breakdown, and then the most significant gaps."""
    for columns, evaluations in report.get_breakdowns(report.headline.model).items():
        yield _build_forest_table(report, columns, evaluations)
        yield from subgroup_scores.build_group_tables(report, columns, evaluations, _MAX_GROUPS)
        if len(report.models) > 1 and len(evaluations) <= _MAX_GROUPS:
            yield _build_model_table(report, columns)
    if report.group_gaps:
        yield _build_group_gap_table(report)
    yield from subgroup_scores.build_gap_tables(report)


def _get_shown_metrics(report: Report) -> tuple[str, ...]:
    """Return the keys of the metrics whose gaps are tested, after kappa for ordered classes."""
    return (*(["quadratic_kappa"] if report.options.ordinal else []), *get_group_metrics(report))


def _build_group_gap_table(report: Report) -> Table:
    """Return the group gaps with the smallest p-values."""
    gaps = sorted(report.group_gaps, key=lambda gap: (gap.p, -abs(gap.difference.value or 0)))
    significant_count = sum(gap.beyond_chance for gap in gaps)
    caption = "The gap between the two groups."
    if len(gaps) > 1:
        caption = (
            "The clearest gaps between a group and everyone else."
            f" {format_integer(significant_count) if significant_count else 'None'} of"
            f" {format_integer(len(gaps))} gaps"
            f" {'exceed' if significant_count > 1 else 'exceeds'} chance."
        )
    gaps = gaps[: max(min(significant_count, MAX_GAP_ROWS), _MIN_GAP_ROWS)]
    row_labels = [f"{format_metric_name(gap.metric)}, {format_group(gap.group)}" for gap in gaps]
    return build_gap_table(report, caption, ("Group", "Others"), row_labels, gaps)


def _build_forest_table(
    report: Report, columns: Sequence[str], evaluations: Sequence[Evaluation]
) -> Table:
    """Return a forest plot of the group `evaluations`, or of the worst ones if there are many."""
    keys, headline, group_count = _get_shown_metrics(report), report.headline, len(evaluations)
    is_binary = report.positive is not None
    if group_count > _MAX_GROUPS:
        evaluations = derived.sort_by_upper_bound(evaluations, keys[0])[:_MAX_GROUPS]
    scales = {
        key: Scale.from_estimates(
            (evaluation.metrics[key] for evaluation in (*evaluations, headline)),
            headline.metrics[key].value,
        )
        for key in keys
    }

    def build_row(label: str, evaluation: Evaluation, style: str = "") -> Row:
        cells: list[Cell] = [label, format_integer(evaluation.n)]
        if is_binary:
            prevalence = evaluation.metrics["prevalence"].value or 0
            cells.append(format_percent(prevalence) if evaluation.n else "–")
        for key, scale in scales.items():
            estimate = evaluation.metrics[key]
            cells.append(build_estimate_cell(key, estimate, compact=True))
            cells.append(scale.build_bar(estimate, hollow=evaluation.small))
        return Row(cells, style)

    rows = [
        build_row(_format_group_values(group) + (" (small)" if group.small else ""), group)
        for group in evaluations
    ]
    rows.append(build_row("All", headline, "total"))
    caption = (
        f"{capitalize_first(format_list([METRICS[key].name for key in keys]))}"
        f"{format_model_qualifier(report, headline.model)} by {format_list(columns)}, with"
        f" {format_confidence_level(report)} intervals. The upright line is the value for all"
        f" {report.terms.cases}."
    )
    if any(group.small for group in evaluations):
        class_limit = f", or under {SMALL_CLASS_SIZE} in either class" if is_binary else ""
        caption += (
            f" A hollow mark is a small group: under {SMALL_GROUP_SIZE}"
            f" {report.terms.cases}{class_limit}."
        )
    if group_count > _MAX_GROUPS:
        caption += (
            f" Of the {format_integer(group_count)} groups in report.json, these are the"
            f" {_MAX_GROUPS} whose {METRICS[keys[0]].name} is most surely low."
        )
    head: list[str | Scale] = [", ".join(columns), capitalize_first(report.terms.cases)]
    if is_binary:
        head.append("Positive")
    for key, scale in scales.items():
        head += [format_metric_name(key), scale]
    return Table(caption, head, rows, style="dense forest")


def _build_model_table(report: Report, columns: tuple[str, ...]) -> Table:
    """Return each model's rates for the groups of the breakdown by `columns`."""
    keys, models = _get_shown_metrics(report), report.models[:_MAX_MODELS]
    groups_by_model = [
        {
            _format_group_values(evaluation): evaluation
            for evaluation in report.get_breakdowns(model.name).get(columns, ())
        }
        for model in models
    ]
    rows = []
    for name in groups_by_model[0]:
        cells = (
            build_estimate_cell(key, groups[name].metrics[key], compact=True)
            if name in groups
            else "–"
            for key in keys
            for groups in groups_by_model
        )
        rows.append(Row([name, *cells]))
    headings = [f"{format_metric_name(key)}: {model.name}" for key in keys for model in models]
    return Table(
        "The same groups under each model."
        + format_truncation_note(_MAX_MODELS, len(report.models), "models"),
        [", ".join(columns), *headings],
        rows,
        style="dense stacked" if len(headings) > 4 else "dense",
    )


def _format_group_values(evaluation: Evaluation) -> str:
    """Return the values that define the group of `evaluation`, such as 'North, F'."""
    return ", ".join(evaluation.group.values())
