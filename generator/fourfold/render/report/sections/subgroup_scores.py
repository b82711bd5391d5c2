"""Ranking, calibration and selection by group, and the tests of gaps in the first two."""

from collections.abc import Iterator, Sequence

from fourfold.evaluation import derived
from fourfold.evaluation.report import Evaluation, Report, format_group
from fourfold.evaluation.score_gaps import get_significance_level
from fourfold.formatting import format_decimal, format_integer, format_list, format_significant
from fourfold.metrics.definitions import METRICS, PARITY_METRICS
from fourfold.render.report.blocks import Block, Row, Table
from fourfold.render.report.estimates import (
    build_difference_cell,
    build_metric_cells,
    format_metric_name,
    format_p_value_cell,
)
from fourfold.render.report.gaps import MAX_GAP_ROWS
from fourfold.render.report.phrases import format_interval_heading, format_model_qualifier

_SCORE_HEADINGS = frozendict(
    roc_auc="ROC AUC",
    calibration_intercept="Calibration intercept",
    calibration_slope="Calibration slope",
    observed_expected_ratio="Observed / expected",
    selection_rate="Selection rate",
)


def build_group_tables(
    report: Report, columns: Sequence[str], groups: Sequence[Evaluation], max_groups: int
) -> Iterator[Block]:
    """Yield the table of scores and selection for the `groups` of one breakdown, if it has any."""
    headline = report.headline
    keys = [key for key in _SCORE_HEADINGS if key in headline.metrics]
    if not keys:
        return
    # Other parity ratios are listed where a gate is on them.
    named_keys = derived.list_named_metrics(report) | {"selection_rate_ratio"}
    ratios = [f"{key}_ratio" for key in PARITY_METRICS if f"{key}_ratio" in named_keys]
    ratios = [key for key in ratios if key in headline.metrics]
    group_count = len(groups)
    if group_count > max_groups:
        groups = derived.sort_by_upper_bound(groups, keys[0])[:max_groups]
    rows = [
        Row([", ".join(group.group.values()), *build_metric_cells(group, keys + ratios, True)])
        for group in groups
    ]
    totals = build_metric_cells(headline, keys, compact=True)
    rows.append(Row(["All", *totals, *[""] * len(ratios)], "total"))
    subject = "Scores" if "roc_auc" in keys or headline.calibration else "Selection"
    caption = (
        f"{subject}{format_model_qualifier(report, headline.model)} by {format_list(columns)}."
    )
    if headline.calibration:
        caption += " An intercept over 0 means that the probabilities run too low in that group."
    if ratios:
        caption += (
            " A ratio is the group’s rate over that of the highest group; the four-fifths rule"
            " asks for 0.8 or more."
        )
    if group_count > max_groups:
        caption += (
            f" Of the {format_integer(group_count)} groups in report.json, these are the"
            f" {max_groups} whose {METRICS[keys[0]].name} is most surely low."
        )
    head = [", ".join(columns), *map(_SCORE_HEADINGS.__getitem__, keys)]
    head += map(format_metric_name, ratios)
    style = "dense stacked" if len(head) > 4 else "dense"
    yield Table(caption, head, rows, text_columns=range(len(head)), style=style)


def build_gap_tables(report: Report) -> Iterator[Block]:
    """Yield the significant gaps in ranking and calibration, and the clearest of each metric."""
    gaps = sorted(report.score_gaps, key=lambda gap: (gap.p, -abs(gap.own - gap.other)))
    clearest = {gap.metric: gap for gap in reversed(gaps)}
    listed = [gap for gap in gaps if gap.beyond_chance or gap is clearest[gap.metric]]
    if not listed:
        return
    rows = [
        Row(
            [
                f"{format_metric_name(gap.metric)}, {format_group(gap.group)}",
                *map(format_decimal, (gap.own, gap.other)),
                build_difference_cell(gap.difference),
                format_p_value_cell(gap.p),
                "Yes" if gap.beyond_chance else "No",
            ]
        )
        for gap in listed[:MAX_GAP_ROWS]
    ]
    level = format_significant(get_significance_level(report.options.interval), 3)
    yield Table(
        "The clearest gaps in the scores, between a group and the mean of the other groups. Small"
        " groups are left out. Each p-value allows for all of these gaps, and must be under"
        f" {level} because the rates are tested as well.",
        [
            "Measure",
            "Group",
            "Others",
            format_interval_heading(report, "Gap"),
            "p",
            "Beyond chance",
        ],
        rows,
    )
