"""Selects the probabilities and outcomes that a model's reliability diagram shows."""

from dataclasses import replace

import numpy as np

from fourfold.evaluation.sample import ModelSample
from fourfold.metrics.calibration_curve import CalibrationCurve, build_calibration_curve
from fourfold.metrics.ranking import build_sweep


def compute_calibration_curve(sample: ModelSample, repeat_count: int) -> CalibrationCurve:
    """Return the curve of a `sample` that has a calibration: binary, or of the top label."""
    output, sampling = sample.output, replace(sample.sampling, repeat_count=repeat_count)
    if output.confidence is None and output.score is not None:
        return build_calibration_curve(sample.sweep, output.score, sample.is_positive, sampling)
    confidence = output.confidence
    if confidence is None:
        assert output.class_scores is not None and isinstance(output.predicted, np.ndarray)
        confidence = output.class_scores[np.arange(sample.row_count), output.predicted]
    is_correct = np.asarray(sample.truth == output.predicted)
    sweep = build_sweep(confidence, is_correct, sampling)
    return build_calibration_curve(sweep, confidence, is_correct, sampling)
