"""A search of binned features, alone and in pairs, for the rows in which a loss concentrates."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fourfold.arrays import Bools, Floats, Ints
from fourfold.metrics.excess_loss import StratifiedLoss

MAX_CANDIDATES = 5
MAX_PAIRED_FEATURES = 40  # those with the highest scores alone; the time is quadratic in this
_MAX_ROUNDS = 2 * MAX_CANDIDATES
_MAX_VARIANCE_SHARE = 0.9  # a slice is compared with its complement, which must not be negligible
_INNER_RANGE_PENALTY = 4.0  # on z²: about what a second bound gains by chance
_MIN_OBSERVATION_VARIANCE = 1e-12  # relative to the total; below it a sum is rounding error


@dataclass(frozen=True)
class BinnedFeature:
    """Each row's bin, and the conditions to try, as half-open ranges of bin indexes."""

    codes: Ints
    bin_count: int
    ranges: tuple[range, ...]
    ordered_bin_count: int = 0  # this many leading bins are consecutive numeric intervals

    @cached_property
    def membership(self) -> Floats:
        """The (ranges, bins) indicator matrix."""
        bounds = np.array([(bins.start, bins.stop) for bins in self.ranges]).reshape(-1, 2)
        indexes = np.arange(self.bin_count)
        return ((bounds[:, :1] <= indexes) & (indexes < bounds[:, 1:])).astype(np.float64)

    @cached_property
    def penalties(self) -> Floats:
        """For each range, the z² that the best of this feature's ranges gains by chance."""
        is_inner = [
            len(bins) > 1 and bins.start > 0 and bins.stop < self.ordered_bin_count
            for bins in self.ranges
        ]
        return 2 * math.log(self.bin_count) + _INNER_RANGE_PENALTY * np.array(is_inner)


# A conjunction of one or two (feature index, range of bins) conditions.
type Candidate = tuple[tuple[int, range], ...]


class _Match(NamedTuple):
    score: float
    candidate: Candidate


def compute_mask(candidate: Candidate, features: Sequence[BinnedFeature]) -> Bools:
    """Return the mask of the rows of `features` that satisfy every condition of `candidate`."""
    masks = [
        (features[index].codes >= bins.start) & (features[index].codes < bins.stop)
        for index, bins in candidate
    ]
    return np.asarray(np.logical_and.reduce(masks))


def find_candidates(
    features: Sequence[BinnedFeature], loss: StratifiedLoss, min_size: int
) -> list[Candidate]:
    """Return slices of at least `min_size` cases with an excess of `loss`, strongest first.

    Each round ignores the rows of earlier rounds' slices, so no slice is found for the sake of
    another's rows. The candidates are not tested: that needs rows that this search did not see.
    """
    scanner = _Scanner(features, loss.sampling.counts, min_size)
    candidates: list[Candidate] = []
    is_covered = np.zeros(len(loss.values), bool)
    for _ in range(_MAX_ROUNDS):
        match = scanner.find_best_match(*loss.exclude_rows(is_covered).compute_score_terms())
        # A first candidate is worth a test even if its score is no more than chance gives.
        if match is None or (candidates and match.score < 0):
            break
        mask = compute_mask(match.candidate, features)
        if not loss.is_mostly_within(mask, is_covered):
            candidates.append(match.candidate)
        if match.score < 0 or len(candidates) == MAX_CANDIDATES:
            break
        is_covered |= mask
    return candidates


class _Scanner:
    """Scores every condition and pair of conditions from per-bin sums."""

    def __init__(
        self, features: Sequence[BinnedFeature], counts: Ints | None, min_size: int
    ) -> None:
        self._features, self._min_size = features, min_size
        self._counts = None if counts is None else counts.astype(np.float64)
        self._codes = [feature.codes.astype(np.intp) for feature in features]
        self._size_masks: dict[tuple[int, ...], Bools] = {}

    def find_best_match(self, residuals: Floats, variances: Floats) -> _Match | None:
        """Return the slice with the highest penalized z², or None if no slice has an excess."""
        total_variance = float(variances.sum())
        if not total_variance:
            return None
        variances = variances / total_variance
        residuals = residuals / math.sqrt(total_variance)
        indexes = range(len(self._features))
        singles = list(self._scan_families([(i,) for i in indexes], residuals, variances))
        scores = {match.candidate[0][0]: match.score for match in singles}
        ranked = sorted(indexes, key=lambda index: -scores.get(index, -math.inf))
        pairs = list(combinations(sorted(ranked[:MAX_PAIRED_FEATURES]), 2))
        matches = [*singles, *self._scan_families(pairs, residuals, variances)]
        return max(matches, key=lambda match: match.score, default=None)

    def _scan_families(
        self, families: Sequence[tuple[int, ...]], residuals: Floats, variances: Floats
    ) -> Iterator[_Match]:
        """Yield the best slice of each of `families`, which are tuples of feature indexes."""
        for family in families:
            features = [self._features[index] for index in family]
            codes = self._codes[family[0]]
            if len(family) > 1:
                codes = codes * features[1].bin_count
                codes += self._codes[family[1]]
            if family not in self._size_masks:
                sizes = _sum_by_range(codes, self._counts, features)
                total = len(codes) if self._counts is None else self._counts.sum()
                self._size_masks[family] = np.minimum(sizes, total - sizes) >= self._min_size
            excess, share = (_sum_by_range(codes, x, features) for x in (residuals, variances))
            is_valid = self._size_masks[family] & (excess > 0)
            is_valid &= (share > _MIN_OBSERVATION_VARIANCE) & (share < _MAX_VARIANCE_SHARE)
            if not is_valid.any():
                continue
            with np.errstate(divide="ignore", invalid="ignore"):
                scores = np.where(is_valid, excess**2 / (share * (1 - share)), -np.inf)
            for penalties in np.ix_(*(feature.penalties for feature in features)):
                scores -= penalties
            # Rounded, so that equal slices tie on every processor, and the first is taken.
            best = np.unravel_index(np.round(scores, 5).argmax(), scores.shape)
            ranges = (feature.ranges[index] for feature, index in zip(features, best, strict=True))
            score = round(float(scores[best]) - 2 * math.log(len(families)), 5)
            yield _Match(score, tuple(zip(family, ranges, strict=True)))


def _sum_by_range(codes: Ints, values: Floats | None, features: Sequence[BinnedFeature]) -> Floats:
    """Return the sums of `values` by range, with an axis for each of the one or two `features`."""
    shape = [feature.bin_count for feature in features]
    bin_sums = np.bincount(codes, values, math.prod(shape)).reshape(shape)
    sums: Floats = features[0].membership @ bin_sums
    return sums if len(features) == 1 else sums @ features[1].membership.T
