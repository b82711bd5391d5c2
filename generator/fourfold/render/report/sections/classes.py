"""Per-class metrics, their averages and the overall metrics of a non-binary task."""

from collections.abc import Iterator

from fourfold.evaluation.report import (
    Report,
)
from fourfold.formatting import (
    capitalize_first,
    format_integer,
)
from fourfold.metrics.definitions import AVERAGED_METRICS, AVERAGES, METRICS, ORDINAL_METRICS
from fourfold.render.report.blocks import Block, Paragraph, Row, Table
from fourfold.render.report.estimates import (
    build_estimate_cell,
    build_metric_cells,
    format_metric_name,
)
from fourfold.render.report.phrases import (
    format_confidence_level,
    format_interval_heading,
    format_weighting_note,
)

_MAX_CLASSES_IN_FULL, _WORST_CLASS_COUNT = 60, 25
_OVERALL_KEYS = (
    *ORDINAL_METRICS,
    "accuracy", "top5_accuracy", "balanced_accuracy", "mcc", "kappa", "exact_match",
    "hamming_loss", "roc_auc", "average_precision", "cost", "cost_per_case",
)  # fmt: skip
# By whether a class occurs in the truth, and in the predictions.
_AVERAGING_NOTES = frozendict(
    {
        (False, False): "Neither actual nor predicted, and so left out of every average",
        (False, True): "Predicted but never actual, and so left out of the recall and AUC averages",
        (True, False): "Never predicted, and so counted as 0 in the precision averages",
    }
)


def get_title(report: Report) -> str:
    return "Label by label" if report.task == "multilabel" else "Class by class"


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield the per-class, average and overall tables, unless there is a positive class."""
    if report.positive is None:
        yield _build_class_table(report)
        yield _build_average_table(report)
        yield from _build_averaging_notes(report)
        yield _build_overall_table(report)


def _build_class_table(report: Report) -> Table:
    """Return the one-vs-rest metrics of each class, or of those with the lowest F1 if many."""
    classes, is_multilabel = report.headline.classes, report.task == "multilabel"
    class_noun, class_plural = report.class_nouns
    keys = [key for key in (*AVERAGED_METRICS, "roc_auc") if key in classes[0].metrics]
    indexes, subject = list(range(len(classes))), f"Each {class_noun} against the rest"
    if len(classes) > _MAX_CLASSES_IN_FULL:
        f1_by_index = {
            index: f1 for index in indexes if (f1 := classes[index].metrics["f1"].value) is not None
        }
        indexes = sorted(f1_by_index, key=f1_by_index.__getitem__)[:_WORST_CLASS_COUNT]
        subject = (
            f"The {len(indexes)} {class_plural} with the lowest F1, of"
            f" {format_integer(len(classes))} in report.json"
        )
    rows = []
    for index in indexes:
        result = classes[index]
        counts = result.cells if is_multilabel else (result.support,)
        estimates = (build_estimate_cell(key, result.metrics[key], compact=True) for key in keys)
        rows.append(
            Row(
                [report.terms.names[index], *map(report.headline.format_weight, counts), *estimates]
            )
        )
    count_headings = ["TP", "FN", "FP", "TN"] if is_multilabel else ["Support"]
    count_note = (
        "The four counts are its own 2×2."
        if is_multilabel
        else f"Support is the number of actual {report.terms.cases}."
    )
    return Table(
        f"{subject}, with {format_confidence_level(report)} intervals. {count_note}"
        f"{format_weighting_note(report)}",
        [capitalize_first(class_noun), *count_headings, *map(format_metric_name, keys)],
        rows,
        style="dense",
    )


def _build_average_table(report: Report) -> Table:
    """Return the macro, weighted and micro averages of the per-class metrics."""
    rows = []
    for average in AVERAGES:
        keys = [f"{average}_{key}" for key in AVERAGED_METRICS]
        rows.append(Row([capitalize_first(average), *build_metric_cells(report.headline, keys)]))
    return Table(
        f"Averages. Macro counts each {report.class_nouns[0]} alike, weighted counts it by its"
        " support, and micro pools all the counts.",
        ["Average", *map(format_metric_name, AVERAGED_METRICS)],
        rows,
    )


def _build_averaging_notes(report: Report) -> Iterator[Block]:
    """Yield how the averages treat classes that are missing from the truth or the predictions."""
    for occurrence, note in _AVERAGING_NOTES.items():
        indexes = [
            index
            for index, result in enumerate(report.headline.classes)
            if (bool(result.support), bool(result.predicted)) == occurrence
        ]
        if indexes:
            yield Paragraph(f"{note}: {report.terms.quote_classes(indexes, 12)}.")


def _build_overall_table(report: Report) -> Table:
    """Return the metrics of all classes together, each with its meaning."""
    metrics, (class_noun, class_plural) = report.headline.metrics, report.class_nouns
    meanings = {
        "roc_auc": f"The plain mean of each {class_noun}’s AUC against the rest.",
        "average_precision": f"The plain mean of each {class_noun}’s average precision (mAP).",
    }
    rows = [
        Row(
            [
                format_metric_name(key),
                meanings.get(key, METRICS[key].meaning),
                build_estimate_cell(key, metrics[key]),
            ]
        )
        for key in _OVERALL_KEYS
        if key in metrics and not (key == "cost" and report.headline.is_weighted)
    ]
    head = ["Metric", "Meaning", format_interval_heading(report)]
    return Table(f"Measures of all {class_plural} together.", head, rows, text_columns=(1,))
