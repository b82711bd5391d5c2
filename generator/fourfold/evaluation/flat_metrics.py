"""A report's metrics as one flat mapping, with keys that experiment trackers accept."""

import hashlib
import re
from collections.abc import Iterator, Mapping

from fourfold.evaluation.report import Evaluation, Report
from fourfold.metrics.intervals import Estimate

_MAX_SEGMENT_LENGTH = 32  # MLflow limits a whole key to 250 characters


def flatten_metrics(report: Report, *, detailed: bool) -> dict[str, float]:
    """Return the defined headline metrics; with `detailed`, those of every evaluation and class."""
    metrics = {"passed": float(report.passed)} if report.gates else {}
    for evaluation in report.evaluations if detailed else [report.headline]:
        prefix = _format_prefix(report, evaluation)
        metrics[f"{prefix}n"] = float(evaluation.n)
        if evaluation.threshold is not None:
            metrics[f"{prefix}threshold"] = float(evaluation.threshold)
        metrics.update(_flatten_estimates(prefix, evaluation.metrics))
        if detailed and report.positive is None:
            for label, result in zip(report.labels, evaluation.classes, strict=True):
                class_prefix = f"{prefix}class/{_encode_segment(label)}/"
                metrics.update(_flatten_estimates(class_prefix, result.metrics))
    return metrics


def _format_prefix(report: Report, evaluation: Evaluation) -> str:
    """Return the key segments for whatever distinguishes `evaluation` from the headline."""
    segments: list[str] = []
    if evaluation.model != report.headline.model:
        segments += "model", evaluation.model
    if evaluation.split != report.headline.split:
        segments += "split", evaluation.split or ""
    for column, value in evaluation.group.items():
        segments += "group", column, value
    return "".join(f"{_encode_segment(segment)}/" for segment in segments)


def _encode_segment(name: str) -> str:
    """Return `name` in word characters and hyphens, with a hash suffix if that changed it."""
    segment = re.sub(r"[^\w-]", "_", name)[:_MAX_SEGMENT_LENGTH]
    if segment and segment == name:
        return segment
    return f"{segment}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def _flatten_estimates(
    prefix: str, estimates: Mapping[str, Estimate]
) -> Iterator[tuple[str, float]]:
    """Yield (key, number) for each defined value and interval bound of `estimates`."""
    for key, estimate in estimates.items():
        numbers = {"": estimate.value, ".low": estimate.low, ".high": estimate.high}
        for suffix, number in numbers.items():
            if number is not None:
                yield f"{prefix}{key}{suffix}", float(number)
