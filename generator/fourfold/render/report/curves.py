"""Limits and labels shared by the sections that plot curves."""

from fourfold.evaluation.report import Model, ThresholdCandidate
from fourfold.metrics.intervals import Estimate
from fourfold.render.report.estimates import build_estimate_cell

MAX_CURVES = 6
_AREA_NAMES = frozendict(roc_auc="AUC", average_precision="AP")


def format_candidate_label(model: Model, candidate: ThresholdCandidate) -> str:
    """Return the label of the point that marks `candidate` of `model` in a chart."""
    if candidate.chosen and model.point.source == "predictions":
        return "Predictions"
    symbol = "≤" if model.point.is_negated else "≥"
    return "No one flagged" if candidate.threshold is None else f"{symbol} {candidate.shown}"


def format_curve_label(name: str, key: str, estimate: Estimate) -> str:
    """Return a legend entry with `estimate` of the area metric `key`, as in 'old (AUC 0.912)'."""
    area = f"{_AREA_NAMES[key]} {build_estimate_cell(key, estimate).text}"
    return f"{name} ({area})" if name else area
