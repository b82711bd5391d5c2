"""A threshold for each model, and whether two models' operating points can be compared."""

from fourfold.dataset import Dataset, ModelOutput
from fourfold.errors import FourfoldError, Option, suggest_closest
from fourfold.evaluation.operating_point import DEFAULT_THRESHOLDS
from fourfold.evaluation.options import ReviewOptions
from fourfold.evaluation.report import Model
from fourfold.formatting import format_list
from fourfold.metrics.definitions import SCORE_METRICS

THRESHOLD_FREE_METRICS = frozenset({*SCORE_METRICS, "coverage", "prevalence", "psi"})


def check_model_thresholds(dataset: Dataset, options: ReviewOptions) -> None:
    """Reject a `model_threshold` for an unknown model, one without scores, or out of range."""
    outputs = {output.name: output for table in dataset.tables for output in table.models}
    for name, threshold in options.model_threshold.items():
        option, output = Option("model_threshold"), outputs.get(name)
        if output is None:
            raise FourfoldError(
                t"{option}: there is no model '{name}'.",
                suggest_closest(name, outputs) or f"The models are {format_list(list(outputs))}.",
            )
        if (output.class_scores if dataset.task == "multilabel" else output.score) is None:
            raise FourfoldError(
                t"{option}: '{name}' has no score that a threshold applies to.", "Remove it."
            )
        if output.score_kind == "probability" and not 0 <= threshold <= 1:
            raise FourfoldError(
                t"{option}: {threshold:g} is outside 0 to 1, and the scores of '{name}' are"
                t" probabilities.",
                "Give a fraction, such as 0.5.",
            )


def apply_model_threshold(options: ReviewOptions, output: ModelOutput) -> ReviewOptions:
    """Return `options` with the `threshold` for `output`: its own, with the sign of its score."""
    thresholds = options.threshold
    if output.name in options.model_threshold:
        thresholds = (options.model_threshold[output.name],)
    if output.is_negated:
        thresholds = tuple(-threshold for threshold in thresholds)
    return options.model_copy(update={"threshold": thresholds})


def are_thresholds_alike(a: Model, b: Model, options: ReviewOptions) -> bool:
    """Return whether the operating points of `a` and `b` follow one rule, or were both stated.

    Otherwise a difference in a count metric may come from the rules and not from the models.
    """
    sources = {a.point.source, b.point.source}
    if sources == {"given"} and not {a.name, b.name} & options.model_threshold.keys():
        return a.score_kind == b.score_kind  # one number means different things on two scales
    if sources == {"predictions", "default"}:
        return _predicts_at_default(a if a.point.source == "predictions" else b)
    return sources <= {"predictions", "given"} or (
        len(sources) == 1 and a.point.rule == b.point.rule
    )


def _predicts_at_default(model: Model) -> bool:
    """Return whether the own predictions of `model` have the counts of its default threshold."""
    default = DEFAULT_THRESHOLDS.get(model.score_kind or "")
    counts = [c.cells for c in model.candidates if c.chosen or c.threshold == default]
    return default is not None and len(counts) == 2 and counts[0] == counts[1]
