"""Gini, KS, the decile table, and the gain and lift charts."""

from collections.abc import Iterator, Sequence

from fourfold.evaluation import derived
from fourfold.evaluation.report import Model, Report
from fourfold.figures.chart import Line, Point
from fourfold.figures.gains import GainChart, LiftChart
from fourfold.formatting import (
    capitalize_first,
    format_decimal,
    format_number,
    format_percent,
)
from fourfold.metrics.gains import DECILE_COUNT, Decile
from fourfold.render.report.blocks import Block, Figure, Paragraph, Row, Table
from fourfold.render.report.curves import MAX_CURVES
from fourfold.render.report.estimates import build_metric_cells, format_estimate, format_metric_name
from fourfold.render.report.phrases import format_model_qualifier, format_truncation_note

_RANKING_KEYS = ("gini", "ks")


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield the section if `deciles` or `score_class` is set, or a rule names its metrics."""
    models = [model for model in report.models if model.deciles]
    named_keys = derived.list_named_metrics(report)
    is_requested = (
        report.options.deciles
        or report.options.score_class
        or not named_keys.isdisjoint((*_RANKING_KEYS, "selection_rate"))
    )
    if not (models and is_requested):
        return
    yield Paragraph(_describe_ranking(report, models[0]))
    if len(models) > 1:
        rows = [
            Row([model.name, *build_metric_cells(model.overall, _RANKING_KEYS)]) for model in models
        ]
        head = ["Model", *map(format_metric_name, _RANKING_KEYS)]
        yield Table("Gini and KS of each model. Higher is better.", head, rows)
    yield _build_decile_table(report, models[0])
    yield _build_figure(report, models)


def _get_flagged_end(model: Model) -> str:
    return "lowest" if model.point.is_negated else "highest"


def _describe_ranking(report: Report, model: Model) -> str:
    """Return sentences on the Gini, the KS and the top decile of `model`."""
    metrics, top = model.overall.metrics, model.deciles[0]
    return (
        f"The Gini coefficient{format_model_qualifier(report, model.name)} is"
        f" {format_estimate('gini', metrics['gini'])}, where 0 is chance and 1 is perfect. KS, the"
        " widest gap between the share of positives and the share of negatives past any score,"
        f" is {format_estimate('ks', metrics['ks'])}. The {format_percent(top.share, 0)} of"
        f" {report.terms.cases} with the {_get_flagged_end(model)} scores hold"
        f" {format_percent(top.gain, 0)} of the positives, a lift of {format_decimal(top.lift, 1)}."
    )


def _format_decile_name(decile: Decile) -> str:
    return str(decile.first) if decile.first == decile.last else f"{decile.first}–{decile.last}"


def _build_decile_table(report: Report, model: Model) -> Table:
    """Return the deciles of `model`, with counts unless they are weighted sums."""
    has_counts = not model.overall.is_weighted
    rows = [
        Row(
            [
                _format_decile_name(decile),
                format_number(model.point.restore_sign(decile.cutoff)),
                *(
                    map(format_number, (decile.cases, decile.positives))
                    if has_counts
                    else [format_percent(decile.share)]
                ),
                format_percent(decile.positive_rate, 1 if decile.positive_rate >= 0.01 else 2),
                format_decimal(decile.lift, 2),
                format_percent(decile.gain),
                format_decimal(decile.cumulative_lift, 2),
            ]
        )
        for decile in model.deciles
    ]
    cases = report.terms.cases
    size_headings = [capitalize_first(cases), "Positives"] if has_counts else [f"Share of {cases}"]
    caption = (
        f"Deciles of the score{format_model_qualifier(report, model.name)},"
        f" {_get_flagged_end(model)} first. Lift is a decile’s positive rate over that of all"
        f" {cases}. Gain is the share of all positives"
        " in that decile and those above it."
    )
    if len(model.deciles) < DECILE_COUNT:
        caption += " Equal scores stay together, so some deciles are merged."
    head = [
        "Decile",
        "Highest score" if model.point.is_negated else "Lowest score",
        *size_headings,
        "Positive rate",
        "Lift",
        "Gain",
    ]
    return Table(caption, [*head, "Cumulative lift"], rows, style="dense")


def _build_figure(report: Report, models: Sequence[Model]) -> Figure:
    """Return the gain and lift charts of `models`."""
    labeled = [
        (model.name if len(report.models) > 1 else "", model) for model in models[:MAX_CURVES]
    ]
    gains = (Line(label, *derived.compute_gain_curve(model)) for label, model in labeled)
    lifts = (
        Line(
            label,
            tuple(decile.cumulative_share for decile in model.deciles),
            tuple(decile.cumulative_lift for decile in model.deciles),
        )
        for label, model in labeled
    )
    flagged, caught = (
        models[0].overall.metrics[key].value or 0 for key in ("selection_rate", "recall")
    )
    return Figure(
        f"Gain and lift as more {report.terms.cases} are flagged. The red diamond is the operating"
        f" point{format_model_qualifier(report, models[0].name)}: it flags"
        f" {format_percent(flagged)} and catches {format_percent(caught)} of the positives."
        f"{format_truncation_note(MAX_CURVES, len(models), 'models')}",
        [GainChart(tuple(gains), Point("", flagged, caught, chosen=True)), LiftChart(tuple(lifts))],
    )
