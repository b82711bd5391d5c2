"""The labels of a multilabel sample, each as a binary problem of its own."""

from collections.abc import Iterable, Iterator

import numpy as np

from fourfold.evaluation.report import Evaluation
from fourfold.evaluation.sample import ModelSample
from fourfold.metrics.curves import Curves, build_curves
from fourfold.metrics.one_vs_rest import create_class_mask_getter
from fourfold.metrics.ranking import ThresholdSweep, build_sweep

WORST_LABEL_COUNT = 4


def build_label_sweeps(sample: ModelSample, indexes: Iterable[int]) -> Iterator[ThresholdSweep]:
    """Yield the sweep of each label in `indexes`, so that only one is in memory at a time."""
    scores, get_mask = sample.output.class_scores, create_class_mask_getter(sample.truth)
    assert scores is not None
    for index in indexes:
        yield build_sweep(np.ascontiguousarray(scores[:, index]), get_mask(index), sample.sampling)


def build_worst_label_curves(sample: ModelSample, overall: Evaluation) -> dict[int, Curves]:
    """Return the curves of the labels with the lowest F1, by index: worst, then largest first."""
    classes = overall.classes
    rankable = (index for index, result in enumerate(classes) if 0 < result.case_count < overall.n)
    worst = sorted(
        rankable, key=lambda index: (classes[index].metrics["f1"].value, -classes[index].case_count)
    )[:WORST_LABEL_COUNT]
    is_probability = sample.output.score_kind == "probability"
    return {
        index: build_curves(sweep, is_probability=is_probability)
        for index, sweep in zip(worst, build_label_sweeps(sample, worst), strict=True)
    }
