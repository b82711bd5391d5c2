"""Results in each cross-validation fold or repeat, and what page one says about retraining."""

from collections.abc import Iterator, Sequence

from fourfold.evaluation.report import Model, Report, Run
from fourfold.evaluation.runs import count_folds_per_repeat, summarize_runs
from fourfold.figures.runs import RunsChart, Strip
from fourfold.formatting import (
    capitalize_first,
    format_count,
    format_decimal,
    format_integer,
    format_number,
)
from fourfold.metrics.definitions import METRICS
from fourfold.render.report.blocks import Block, Figure, Paragraph, Row, Table
from fourfold.render.report.estimates import (
    build_estimate_cell,
    format_metric_name,
    format_metric_value,
)
from fourfold.render.report.phrases import format_model_qualifier, format_truncation_note

_MAX_METRICS, _MAX_MODELS, _MAX_RUN_ROWS = 4, 6, 30
# In order of priority.
_BINARY_KEYS = ("roc_auc", "recall", "precision", "cost_per_case", "f1", "accuracy")
_OTHER_KEYS = (
    "quadratic_kappa", "mean_absolute_error", "micro_f1", "exact_match", "accuracy", "macro_f1",
    "roc_auc", "macro_recall",
)  # fmt: skip


def _get_run_noun(runs: Sequence[Run]) -> str:
    return "fold" if runs and runs[0].fold else "repeat"


def _select_metrics(report: Report, model: Model) -> list[str]:
    """Return the keys of the metrics to show by run, each defined in some run of `model`."""
    keys = _BINARY_KEYS if report.positive is not None else _OTHER_KEYS
    omitted = "micro_f1" if report.task != "multilabel" else None  # it equals accuracy
    available = [key for key in keys if key != omitted and key in report.headline.metrics]
    return [key for key in available if summarize_runs(model.runs, key)][:_MAX_METRICS]


def get_title(report: Report) -> str:
    noun = _get_run_noun(next((model.runs for model in report.models if model.runs), ()))
    return f"{capitalize_first(noun)} by {noun}"


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield the figure and the summary of every model's runs, and the runs of the first."""
    models = [model for model in report.models if model.runs]
    if not models or not (keys := _select_metrics(report, models[0])):
        return
    noun, shown = _get_run_noun(models[0].runs), models[:_MAX_MODELS]
    note = format_truncation_note(_MAX_MODELS, len(models), "models")
    if noun == "fold":
        yield Paragraph(
            "Each fold is taken as held out from training. Page one pools the folds, so its"
            f" values can differ a little from the means here. A fold has few {report.terms.cases},"
            " so much of the spread is the chance of which ones it got."
        )
    if len(models) > 1:
        yield Table(
            f"Mean ± standard deviation over the {noun}s. That is their spread, not an interval"
            f" for the mean.{note}",
            ["Model", *map(format_metric_name, keys)],
            [
                Row([model.name, *(_format_spread(report, model, key) for key in keys)])
                for model in shown
            ],
        )
    yield Figure(
        f"Each dot is one {noun}, and each line is their mean.{note}",
        [_build_chart(shown, key, noun) for key in keys],
    )
    yield _build_run_table(report, models[0], keys)


def _build_chart(models: Sequence[Model], key: str, noun: str) -> RunsChart:
    strips = tuple(
        Strip(
            model.name,
            tuple(value for run in model.runs if (value := run.values.get(key)) is not None),
            spread.mean,
        )
        for model in models
        if (spread := summarize_runs(model.runs, key))
    )
    return RunsChart(format_metric_name(key), noun, strips)


def _format_value(key: str, value: float | None, report: Report) -> str:
    """Return `value` to the decimals of the headline value of `key`, so that columns align."""
    if value is None:
        return "undefined"
    if METRICS[key].bounds[1] == 1:
        return format_metric_value(key, value)
    headline_text = build_estimate_cell(key, report.headline.metrics[key]).text
    return format_decimal(value, len(headline_text.partition(".")[2]))


def _format_spread(report: Report, model: Model, key: str) -> str:
    if (spread := summarize_runs(model.runs, key)) is None:
        return "–"
    return f"{_format_value(key, spread.mean, report)} ± {_format_value(key, spread.sd, report)}"


def _build_run_table(report: Report, model: Model, keys: Sequence[str]) -> Table:
    """Return the metrics `keys` of each run of `model`, with their mean and spread."""
    noun, first = _get_run_noun(model.runs), model.runs[0]
    rows = [
        Row(
            [
                ", ".join(filter(None, (run.repeat, run.fold))),
                format_integer(run.n),
                *(_format_value(key, run.values.get(key), report) for key in keys),
            ]
        )
        for run in model.runs[:_MAX_RUN_ROWS]
    ]
    spreads = {key: spread for key in keys if (spread := summarize_runs(model.runs, key))}
    for label, field in (("Mean", "mean"), ("Standard deviation", "sd")):
        cells = (
            _format_value(key, getattr(spread, field), report) for key, spread in spreads.items()
        )
        rows.append(Row([label, "", *cells], "total" if field == "mean" else ""))
    caption = (
        f"Each {noun}{format_model_qualifier(report, model.name)} on its own."
        f"{format_truncation_note(_MAX_RUN_ROWS, len(model.runs), f'{noun}s')} The last two rows"
        f" cover every {noun} in which the metric is defined."
    )
    heading = "Repeat, fold" if first.repeat and first.fold else capitalize_first(noun)
    head = [heading, capitalize_first(report.terms.cases), *map(format_metric_name, keys)]
    return Table(caption, head, rows, style="dense")


def describe_design(report: Report) -> str:
    """Return a clause such as '6 repeats of 5-fold cross-validation'; '' for a single run."""
    runs, repeat_count = report.models[0].runs, report.headline.repeats
    parts = [format_count(repeat_count, "repeat")] if repeat_count else []
    if runs and runs[0].fold:
        parts.append(f"{format_number(count_folds_per_repeat(runs), 3)}-fold cross-validation")
    return " of ".join(parts)


def describe_averaging(report: Report) -> Iterator[str]:
    """Yield the opening sentence of page one, if its counts are means."""
    if repeat_count := report.headline.repeats:
        yield f"All figures are means over {format_count(repeat_count, 'repeat')}."


def describe_spread(report: Report) -> Iterator[str]:
    """Yield a page-one sentence on the range of the leading metric over the runs."""
    model = report.models[0]
    for key in _select_metrics(report, model)[:1]:
        spread, noun = summarize_runs(model.runs, key), _get_run_noun(model.runs)
        assert spread is not None
        low, high = (format_metric_value(key, value) for value in (spread.min, spread.max))
        yield f"From {noun} to {noun}, {METRICS[key].name} ran from {low} to {high}."


def describe_retraining(report: Report) -> Iterator[str]:
    """Yield a page-one sentence on whether the comparisons allow for training the models again."""
    if not report.comparisons:
        return
    if all(model.runs for model in report.models):
        has_folds = all(model.runs[0].fold for model in report.models)
        source = "retraining" if has_folds else "the spread between repeats"
        yield f"The comparison allows for {source}."
    else:
        models = "these two" if len(report.models) == 2 else "these"
        yield f"The comparison holds for {models} fitted models; retraining could change it."
