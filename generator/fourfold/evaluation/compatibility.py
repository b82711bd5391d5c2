"""Rejects options that do not apply to a dataset, so that none is silently ignored."""

from fourfold.dataset import Dataset
from fourfold.errors import FourfoldError, Message, Option
from fourfold.evaluation.class_order import check_class_order
from fourfold.evaluation.model_thresholds import check_model_thresholds
from fourfold.evaluation.options import ReviewOptions

MAX_MODELS = 30
MAX_CLASS_RESULTS = 200_000  # evaluations × classes
MAX_MATRIX_CELLS = 100_000_000  # evaluations × classes²


def check_compatibility(dataset: Dataset, options: ReviewOptions) -> None:
    """Raise FourfoldError if the report would be too large or an option cannot take effect."""
    _check_report_size(dataset)
    _check_task_options(dataset, options)
    _check_threshold_options(dataset, options)
    check_model_thresholds(dataset, options)
    check_class_order(dataset, options)


def _check_task_options(dataset: Dataset, options: ReviewOptions) -> None:
    """Reject options that need a binary task, a positive class or single-label data."""
    is_multilabel = dataset.task == "multilabel"
    binary_options = {
        "target": None if is_multilabel else options.target,
        "cost_fn": None if is_multilabel else options.cost_fn,
        "prevalence": options.prevalence,
        "deciles": options.deciles or None,
        "cells": options.cells.model_fields_set or None,
        "threshold": None if is_multilabel else options.threshold or None,
    }
    for key in (key for key, value in binary_options.items() if value is not None):
        option = key if key == "cells" else Option(key)  # `cells` has no command-line flag
        if dataset.task != "binary":
            fix: Message = "Remove it."
            if key == "cost_fn":
                fix = t"Give the cost of each kind of error with {Option('cost_matrix')}."
            raise FourfoldError(
                t"{option} is for two classes, and this task is {dataset.task}.", fix
            )
        if dataset.positive is None:
            first, second = (Option("positive", label) for label in dataset.labels)
            raise FourfoldError(
                t"{option} needs to know which class is positive.", t"Add {first} or {second}."
            )
    for key in ("cost_fn", "cost_fp") if is_multilabel else ():
        if isinstance(getattr(options, key), str):
            raise FourfoldError(
                t"a column for {Option(key)} is for two classes, and this task is multilabel.",
                "Give one number, which applies to every label.",
            )
    if is_multilabel and options.cost_matrix:
        raise FourfoldError(
            t"{Option('cost_matrix')} is for one class per case, and this task is multilabel.",
            "Remove it.",
        )


def _check_threshold_options(dataset: Dataset, options: ReviewOptions) -> None:
    """Reject `threshold` or `target` without scores, and a threshold outside their range."""
    outputs = [output for table in dataset.tables for output in table.models]
    has_scores = any(
        (output.class_scores if dataset.task == "multilabel" else output.score) is not None
        for output in outputs
    )
    key = next((key for key in ("threshold", "target", "deciles") if getattr(options, key)), None)
    if key and not has_scores:
        option = Option(key)
        raise FourfoldError(
            t"{option} needs scores, and the input has only predictions.",
            t"Name the column of scores with {Option('score', 'COL')}.",
        )
    has_probabilities = any(
        output.score_kind == "probability" and output.name not in options.model_threshold
        for output in outputs
    )
    for threshold in options.threshold if has_probabilities and options.score_kind is None else ():
        if not 0 <= threshold <= 1:
            raise FourfoldError(
                t"{Option('threshold')} {threshold:g} is outside 0 to 1, and the scores are"
                t" probabilities.",
                t"Give a fraction, such as 0.5, or add {Option('score_kind', 'raw')}.",
            )


def _check_report_size(dataset: Dataset) -> None:
    """Reject a dataset whose report would exceed the limits above."""
    model_count = sum(len(table.models) for table in dataset.tables)
    if model_count > MAX_MODELS:
        raise FourfoldError(
            f"there are {model_count} models, and a report compares at most {MAX_MODELS}.",
            "Give fewer models.",
        )
    evaluation_count = sum(
        len(table.models)
        * (len(table.split.levels) if table.split else 1)
        * (1 + sum(len(column.levels) for column in table.breakdowns))
        for table in dataset.tables
    )
    class_count = len(dataset.labels)
    cell_count = 0 if dataset.task == "multilabel" else evaluation_count * class_count**2
    if evaluation_count * class_count > MAX_CLASS_RESULTS or cell_count > MAX_MATRIX_CELLS:
        raise FourfoldError(
            f"{evaluation_count:,} evaluations of {class_count:,} classes are more than a report"
            f" holds ({MAX_CLASS_RESULTS:,} class results and {MAX_MATRIX_CELLS:,} matrix cells).",
            "Use fewer groups, splits or models in one run.",
        )
