"""Searches one half of the cases for weak slices, and keeps those that the other half confirms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fourfold.arrays import Bools, Floats, Ints, Targets, find_mismatched_rows, select_rows
from fourfold.dataset import CategoricalColumn, Feature, ModelOutput
from fourfold.evaluation.comparison import EvaluatedModel
from fourfold.evaluation.evaluator import Evaluator
from fourfold.evaluation.report import SMALL_CLASS_SIZE, SMALL_GROUP_SIZE
from fourfold.evaluation.sample import ModelSample, build_sample
from fourfold.evaluation.slices.binning import FeatureBins, bin_feature
from fourfold.evaluation.slices.halves import Half, encode_targets, rank_values, split_cases
from fourfold.evaluation.slices.results import Slice, SliceKind, SliceSearch
from fourfold.metrics.excess_loss import StratifiedLoss
from fourfold.metrics.intervals import Estimate
from fourfold.metrics.significance import apply_holm_correction
from fourfold.metrics.slice_search import BinnedFeature, Candidate, compute_mask, find_candidates

MIN_SLICE_SIZE = 10  # cases in each half
# However significant, a slice is dropped unless it reaches this ratio or this difference of rates.
MIN_RATIO, _MIN_DIFFERENCE = 1.2, 0.1


def search_slices(
    models: Sequence[EvaluatedModel], evaluator: Evaluator, min_group_size: int
) -> SliceSearch | None:
    """Return the weak slices of the first of `models`, or None if its table has no features."""
    headline, *rivals = models
    if not headline.table.features:
        return None
    paired = [rival for rival in rivals if rival.table is headline.table]
    kinds: list[SliceKind] = ["errors", "cost"] if headline.counts.has_costs else ["errors"]
    min_size = max(min_group_size, MIN_SLICE_SIZE)
    searches = [_Search(kind, headline, None, evaluator, min_size) for kind in kinds]
    searches += [_Search("regression", headline, rival, evaluator, min_size) for rival in paired]
    tests = [(search, *test) for search in searches for test in search.test_candidates()]
    confirmed: list[tuple[_Search, Candidate]] = []
    slices = []
    p_values = apply_holm_correction([p for *_, p in tests])
    for (search, candidate, _), p in zip(tests, p_values, strict=True):
        # Errors and costs are searched on the same rows, and often concentrate in the same ones.
        is_duplicate = search.kind == "cost" and any(
            search.is_near_duplicate(candidate, other) for _, other in confirmed
        )
        if p >= 1 - headline.sample.sampling.level or is_duplicate:
            continue
        if _is_material(result := search.measure_slice(candidate, p)):
            confirmed.append((search, candidate))
            slices.append(result)
    return SliceSearch(
        tuple(map(_get_feature_name, headline.table.features)),
        tuple(dict.fromkeys(search.kind for search in searches)),
        tuple(rival.model.name for rival in rivals if rival.table is not headline.table),
        headline.table.repeat is not None,
        len(tests),
        tuple(slices),
    )


def _get_feature_name(feature: Feature) -> str:
    return feature.columns[0] if isinstance(feature, CategoricalColumn) else feature.name


def _is_material(result: Slice) -> bool:
    """Return whether the rate of `result` is well above both its reference and its expected one."""
    rate, reference = result.rate.value or 0, max(result.reference.value or 0, result.expected or 0)
    is_far_above = result.kind != "cost" and rate - reference >= _MIN_DIFFERENCE
    return is_far_above or rate > MIN_RATIO * reference


@dataclass(frozen=True)
class _Search:
    """One kind of search, on the cases that `headline` and any `rival` answered."""

    kind: SliceKind
    headline: EvaluatedModel
    rival: EvaluatedModel | None
    evaluator: Evaluator
    min_size: int

    @cached_property
    def _is_used(self) -> Bools:
        """The mask of answered rows. Of several repeats the first is used, so no case recurs."""
        models, repeat = filter(None, (self.headline, self.rival)), self.headline.table.repeat
        masks = [model.table.models[model.index].get_answered_mask() for model in models]
        if repeat:
            masks.append(repeat.codes == repeat.codes[masks[0]].min())
        return np.asarray(np.logical_and.reduce(masks))

    def _build_sample(self, model: EvaluatedModel) -> ModelSample:
        table, sample = model.table, model.sample
        return build_sample(table, model.index, sample.positive, sample.sampling, self._is_used)

    @cached_property
    def _sample(self) -> ModelSample:
        return self._build_sample(self.headline)

    @cached_property
    def _predictions(self) -> list[Targets]:
        """Those of the headline model, and then those of any rival."""
        models = filter(None, (self.headline, self.rival))
        return [
            self._build_sample(model).compute_predictions(model.model.point) for model in models
        ]

    @cached_property
    def _bins(self) -> list[FeatureBins]:
        """The features' bins, categorical first and then by name, as a slice is worded."""
        features = sorted(
            self.headline.table.features,
            key=lambda feature: (
                not isinstance(feature, CategoricalColumn),
                _get_feature_name(feature),
            ),
        )
        counts = self._sample.sampling.counts
        return [bin_feature(f.select_rows(self._is_used), counts) for f in features]

    @cached_property
    def _halves(self) -> tuple[Half, Half]:
        sample = self._sample
        columns = [bins.binned.codes for bins in self._bins]
        columns += map(encode_targets, (sample.truth, *self._predictions))
        if (cost_ranks := rank_values(sample.error_costs)) is not None:
            columns.append(cost_ranks)
        return split_cases(columns, sample.sampling)

    @cached_property
    def _strata(self) -> Ints:
        """The actual class. Multilabel sets with few cases are pooled by their number of labels."""
        truth = self._sample.truth
        if isinstance(truth, np.ndarray):
            return truth.astype(np.intp)
        label_sets = np.unique(encode_targets(truth), return_inverse=True)[1]
        sizes = np.bincount(label_sets, self._sample.sampling.counts)
        pooled = len(sizes) + np.diff(truth.indptr)
        return np.where(sizes[label_sets] >= SMALL_GROUP_SIZE, label_sets, pooled)

    @cached_property
    def _losses(self) -> Floats:
        """Each row's error or cost, less the rival's error. Costs by row act as weights instead."""
        truth, costs = self._sample.truth, self.evaluator.cost_matrix
        if self.kind == "cost" and self._sample.error_costs is None:
            assert costs is not None and isinstance(truth, np.ndarray)
            return np.asarray(costs[truth, np.asarray(self._predictions[0])])
        errors, *rival_errors = (find_mismatched_rows(truth, p) for p in self._predictions)
        return errors.astype(np.float64) - (rival_errors[0] if rival_errors else 0)

    def _select_features(self, half: Half) -> list[BinnedFeature]:
        return [replace(bins.binned, codes=bins.binned.codes[half.rows]) for bins in self._bins]

    def _select_loss(self, half: Half) -> StratifiedLoss:
        sampling = replace(self._sample.sampling.select_rows(half.rows), counts=half.counts)
        if self.kind == "cost" and self._sample.error_costs is not None:
            # So a slice is not found for having high prices, but for errors on what is expensive.
            weights = self._sample.error_costs[half.rows]
            if sampling.weights is not None:
                weights = weights * sampling.weights
            sampling = replace(sampling, weights=weights)
        return StratifiedLoss(self._losses[half.rows], self._strata[half.rows], sampling)

    def _compute_mask(self, candidate: Candidate) -> Bools:
        return compute_mask(candidate, [bins.binned for bins in self._bins])

    def test_candidates(self) -> Iterator[tuple[Candidate, float]]:
        """Yield each candidate of the search half with its p-value in the confirming half.

        A candidate is tested outside the earlier ones, whose excess is thus not counted again.
        """
        if self._sample.sampling.count_cases(self._sample.row_count) < 4 * self.min_size:
            return
        search, confirming = self._halves
        if not (len(search.rows) and len(confirming.rows)):
            return
        features, loss = self._select_features(search), self._select_loss(confirming)
        is_covered = np.zeros(len(confirming.rows), bool)
        for candidate in find_candidates(features, self._select_loss(search), self.min_size):
            mask = self._compute_mask(candidate)[confirming.rows]
            remaining = loss.exclude_rows(is_covered)
            p = remaining.compute_excess_p_value(mask)
            if self.rival:  # it must be worse than the rival there, and by more than elsewhere
                p = max(p, remaining.compute_positive_mean_p_value(mask))
            size = min(confirming.counts[mask].sum(), confirming.counts[~mask].sum())
            yield candidate, p if size >= self.min_size else 1.0
            is_covered |= mask

    def is_near_duplicate(self, candidate: Candidate, other: Candidate) -> bool:
        """Return whether two slices share over half of the cases that are in either."""
        first, second = self._compute_mask(candidate), self._compute_mask(other)
        count_cases = self._sample.sampling.sum_over_cases
        return 2 * count_cases(first & second) > count_cases(first | second)

    def measure_slice(self, candidate: Candidate, p: float) -> Slice:
        """Return the figures of `candidate` in the confirming half."""
        half = self._halves[1]
        mask, loss = self._compute_mask(candidate)[half.rows], self._select_loss(half)
        sampling = replace(self._sample.sampling.select_rows(half.rows), counts=half.counts)
        inside = self._estimate_metrics(mask, 0)
        reference = (
            self._estimate_metrics(mask, 1) if self.rival else self._estimate_metrics(~mask, 0)
        )
        positive_losses = loss.values.clip(min=0)
        # With costs by row, the weights of `loss` include them; this converts back to a case.
        scale = loss.sampling.sum_weighted(mask) / sampling.sum_weighted(mask)

        def get_rates(key: str, is_actual: Bools) -> tuple[float, float] | None:
            sides = (mask,) if self.rival else (mask, ~mask)
            size = min(sampling.sum_over_cases(side & is_actual) for side in sides)
            if self._sample.positive is None or size < max(SMALL_CLASS_SIZE, self.min_size):
                return None
            return inside[key].value or 0.0, reference[key].value or 0.0

        is_positive = self._strata[half.rows] == self._sample.positive
        return Slice(
            conditions=tuple(self._bins[index].conditions[bins] for index, bins in candidate),
            kind=self.kind,
            rival=self.rival.model.name if self.rival else None,
            n=int(half.counts[mask].sum()),
            confirming_n=int(half.counts.sum()),
            case_share=sampling.compute_mean(mask),
            loss_share=loss.sampling.sum_weighted(positive_losses * mask)
            / loss.sampling.sum_weighted(positive_losses),
            rate=self._get_rate(inside),
            reference=self._get_rate(reference),
            expected=None if self.rival else scale * loss.compute_expected_mean(mask),
            recall=get_rates("recall", is_positive),
            fpr=get_rates("fpr", ~is_positive),
            p=p,
        )

    def _estimate_metrics(self, mask: Bools, model_index: int) -> dict[str, Estimate]:
        """Return the count metrics of one of `_predictions` on `mask` of the confirming half."""
        sample, half = self._sample, self._halves[1]
        rows = half.rows[mask]
        subset = replace(
            sample,
            truth=sample.truth[rows],
            output=ModelOutput(sample.output.name),
            sampling=replace(sample.sampling.select_rows(rows), counts=half.counts[mask]),
            error_costs=select_rows(sample.error_costs, rows),
        )
        (counts,) = self.evaluator.count_confusions(subset, [self._predictions[model_index][rows]])
        return counts.estimate_metrics(self.evaluator.terms.cases, "")

    def _get_rate(self, metrics: dict[str, Estimate]) -> Estimate:
        """Return the cost per case or the error rate in `metrics`."""
        if self.kind == "cost":
            return metrics["cost_per_case"]
        correct = metrics["exact_match" if self._sample.is_multilabel else "accuracy"]
        value, low, high = (
            None if share is None else 1 - share
            for share in (correct.value, correct.high, correct.low)
        )
        return replace(correct, value=value, low=low, high=high)
