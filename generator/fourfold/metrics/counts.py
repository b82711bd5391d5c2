"""The metrics of a model's confusion counts, with their intervals."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fourfold.arrays import Floats, Ints, LabelMatrix, find_mismatched_rows
from fourfold.metrics import multiclass
from fourfold.metrics.definitions import (
    AVERAGED_METRICS,
    AVERAGES,
    COUNT_METRICS,
    METRICS,
    Cells,
    compute_total_cost,
)
from fourfold.metrics.intervals import SINGLE_CLUSTER_NOTE, Estimate, estimate_proportion
from fourfold.metrics.multilabel import count_label_cells
from fourfold.metrics.resampling import (
    Draws,
    count_combinations,
    resample_classes,
    resample_labels,
)
from fourfold.metrics.sampling import Sampling
from fourfold.metrics.significance import Proportion
from fourfold.metrics.small_classes import (
    LARGE_CLASS_SIZE,
    ParametricBootstrap,
    run_parametric_bootstrap,
)

CLASS_METRICS = ("precision", "recall", "specificity", "npv", "fpr", "fnr", "f1")
# The averages of per-class rates, as (kind, key). Weighted recall is absent: it equals accuracy.
_PER_CLASS_AVERAGES = frozendict(
    {
        "balanced_accuracy": ("macro", "recall"),
        **{f"macro_{key}": ("macro", key) for key in AVERAGED_METRICS},
        **{f"weighted_{key}": ("weighted", key) for key in ("precision", "f1")},
    }
)


class Statistic(NamedTuple):
    """How to compute one metric. `formula` applies to the observed counts and to their draws."""

    formula: Callable[[Draws], Any]
    undefined_template: str = "there are no {cases}"  # with the fields {cases} and {positive}
    proportion: Proportion | None = None  # set if the metric is a count out of a count


@dataclass(frozen=True)
class ConfusionCounts:
    """One model's confusion counts on one set of cases, as observed and as resampled."""

    cells: Cells  # weighted sums, as arrays with an element per class; integers without weights
    case_cells: Cells  # the same without weights
    case_statistic: float | None  # the total cost, if any; for multilabel the exact matches
    draws: Draws
    sampling: Sampling
    positive: int | None = None
    matrix: Ints | Floats | None = None  # weighted; None for multilabel
    constant_costs: tuple[float, ...] | None = None  # of predicting each class for every case
    label_costs: tuple[float, float] | None = None  # multilabel: of a false negative and positive

    @property
    def is_multilabel(self) -> bool:
        return self.matrix is None

    @property
    def has_costs(self) -> bool:
        return self.case_statistic is not None and not self.is_multilabel

    @property
    def _is_binary(self) -> bool:
        return len(self.cells.tp) == 2 and not self.is_multilabel

    @cached_property
    def case_count(self) -> int:
        return int(sum(cell[0] for cell in self.case_cells))

    @cached_property
    def total_weight(self) -> float:
        """The sum of the cases' weights, which is `case_count` without weights."""
        total: float = sum(cell[0].item() for cell in self.cells)
        return total

    def get_class_cells(self, index: int) -> Cells:
        """Return the one-vs-rest cells of class `index`, as Python numbers."""
        return Cells(*(cell[index].item() for cell in self.cells))

    def get_class_case_cells(self, index: int) -> Cells:
        """Return the unweighted one-vs-rest cells of class `index`."""
        return Cells(*(cell[index].item() for cell in self.case_cells))

    @cached_property
    def statistics(self) -> dict[str, Statistic]:
        """The metrics that these counts support, by key."""
        if self.is_multilabel:
            return self._define_multilabel_statistics()
        statistics = self._define_multiclass_statistics()
        if self.positive is not None:
            for key in COUNT_METRICS:
                statistics[key] = self._define_binary_statistic(key, self.positive)
        if self.has_costs:
            statistics["cost"] = Statistic(
                lambda draws: draws.case_statistic * (self.total_weight / draws.total)
            )
            statistics["cost_per_case"] = Statistic(
                lambda draws: draws.case_statistic / draws.total
            )
        return statistics

    def _define_averages(self) -> dict[str, Statistic]:
        """Return the macro, micro and weighted averages of precision, recall and F1."""

        def define_average(kind: str, key: str) -> Statistic:
            # The mask comes from the observed counts, so that the prior adds no classes.
            mask = multiclass.get_averaged_class_mask(key, self.cells) | (kind != "macro")
            margin = "predicted" if (kind, key) == ("micro", "precision") else "actual"
            return Statistic(
                lambda draws: multiclass.compute_average(
                    kind, key, _select_classes(draws.cells, mask)
                ),
                f"no class has {margin} {{cases}}",
            )

        return {
            f"{kind}_{key}": define_average(kind, key)
            for kind in AVERAGES
            for key in AVERAGED_METRICS
        }

    def _define_multiclass_statistics(self) -> dict[str, Statistic]:
        """Return the metrics of single-label data that need no positive class."""
        averages = self._define_averages()
        accuracy = Statistic(
            lambda draws: multiclass.compute_accuracy(draws.cells),
            proportion=Proportion(self.cells.tp.sum().item(), self.total_weight),
        )
        accuracy_keys = "accuracy", "weighted_recall", *(f"micro_{k}" for k in AVERAGED_METRICS)
        return {
            **averages,
            **dict.fromkeys(accuracy_keys, accuracy),
            "balanced_accuracy": averages["macro_recall"],
            "mcc": Statistic(
                lambda draws: multiclass.compute_mcc(draws.cells),
                "all {cases} are of one class, or were all given one class",
            ),
            "kappa": Statistic(
                lambda draws: multiclass.compute_kappa(draws.cells),
                COUNT_METRICS["kappa"].preconditions[0].reason,
            ),
        }

    def _define_multilabel_statistics(self) -> dict[str, Statistic]:
        """Return the averages, any cost, Hamming loss and exact match."""
        statistics = self._define_averages()
        if costs := self.label_costs:
            statistics["cost_per_case"] = Statistic(
                lambda draws: compute_total_cost(draws.cells, *costs).sum(axis=-1) / draws.total
            )
        return statistics | {
            "hamming_loss": Statistic(
                lambda draws: (draws.cells.fn + draws.cells.fp).mean(axis=-1) / draws.total
            ),
            "exact_match": Statistic(
                lambda draws: draws.case_statistic / draws.total,
                proportion=Proportion(self.case_statistic or 0, self.total_weight),
            ),
        }

    def _define_binary_statistic(self, key: str, index: int) -> Statistic:
        """Return the count metric `key` with class `index` as the positive class."""
        metric, cells = COUNT_METRICS[key], self.get_class_cells(index)
        unmet = metric.find_unmet_precondition(cells)
        return Statistic(
            lambda draws: metric.formula.evaluate(_select_classes(draws.cells, index).to_symbols()),
            unmet.reason if unmet else "",
            get_proportion(key, cells),
        )

    def compute_value(self, key: str) -> float | None:
        """Return the observed value of the metric `key`, or None if it is undefined."""
        if self.positive is not None and key in COUNT_METRICS:
            exact = COUNT_METRICS[key].compute_exact(self.get_class_cells(self.positive))
            return None if exact is None else float(exact)
        observed = replace(
            self.draws,
            cells=Cells(*(cell.astype(np.float64) for cell in self.cells)),
            total=np.array(self.total_weight, np.float64),
            case_statistic=np.array(self.case_statistic or 0, np.float64),
        )
        value = float(self.statistics[key].formula(observed)) if self.case_count else math.nan
        return None if math.isnan(value) else value

    def compute_draws(self, key: str, value: float) -> Any:
        """Return draws of the metric `key` whose quantiles are the interval of its `value`."""
        draws = self.statistics[key].formula(self.draws)
        if self._is_binary:
            return self._inflate_for_few_clusters(draws, value)
        deviations, bias = draws - np.median(draws), 0.0
        if key in _PER_CLASS_AVERAGES and self.small_class_bootstrap:
            errors = self.small_class_bootstrap.compute_errors(*_PER_CLASS_AVERAGES[key])
            deviations *= max(1.0, errors.std() / max(deviations.std(), 1e-12))
            bias = errors.mean()
        return self._inflate_for_few_clusters(value + deviations, value) - bias

    @cached_property
    def small_class_bootstrap(self) -> ParametricBootstrap | None:
        """The samples that correct averages for small classes; None if there is no such class."""
        if self._is_binary:
            return None
        tp, fn, fp, tn = (cell / self.draws.design_effect for cell in self.case_cells)
        is_present = tp + fn + fp > 0
        if (tp + fn).sum() < 0.5 or (tp + np.minimum(fn, fp))[is_present].min() >= LARGE_CLASS_SIZE:
            return None
        return run_parametric_bootstrap(
            Cells(tp, fn, fp, tn), is_multilabel=self.is_multilabel, seed=self.sampling.seed
        )

    def _inflate_for_few_clusters(self, draws: Any, value: Any) -> Any:
        """Return `draws` scaled about `value`, as few clusters underestimate the variance."""
        cluster_count = self.sampling.cluster_count
        if cluster_count is None or cluster_count < 2:
            return draws
        t_ratio = self.sampling.critical_value / self.sampling.z
        scale = t_ratio * math.sqrt((cluster_count + 1) / (cluster_count - 1))
        return value + (draws - value) * scale

    def estimate_metrics(self, cases: str, positive_name: str) -> dict[str, Estimate]:
        """Return all `statistics` with intervals.

        The plural noun `cases` and `positive_name` fill the reasons of undefined metrics.
        """
        estimates, sampling = {}, self.sampling
        for key, statistic in self.statistics.items():
            value, proportion = self.compute_value(key), statistic.proportion
            if value is None:
                reason = statistic.undefined_template.format(cases=cases, positive=positive_name)
                estimates[key] = Estimate.undefined(reason)
            elif key == "prevalence" and sampling.strata is not None:
                estimates[key] = Estimate(sampling.prevalence, note="it was given, not measured")
            elif proportion and sampling.is_simple:
                estimates[key] = estimate_proportion(proportion.hits, proportion.trials, sampling.z)
            else:
                draws = self.compute_draws(key, value)
                estimates[key] = estimate_from_draws(value, draws, sampling, METRICS[key].bounds)
        return estimates

    def estimate_class_metrics(
        self, index: int, cases: str, class_name: str
    ) -> dict[str, Estimate]:
        """Return the `CLASS_METRICS` of class `index` against the rest, with intervals.

        The plural noun `cases` and `class_name` fill the reasons of undefined metrics.
        """
        cells, sampling, estimates = self.get_class_cells(index), self.sampling, {}
        for key in CLASS_METRICS:
            metric, proportion = COUNT_METRICS[key], get_proportion(key, cells)
            if unmet := metric.find_unmet_precondition(cells):
                estimates[key] = Estimate.undefined(unmet.format_reason(cases, class_name))
            elif proportion and sampling.is_simple:
                estimates[key] = estimate_proportion(proportion.hits, proportion.trials, sampling.z)
            else:
                value = metric.formula.evaluate(cells.to_symbols())
                symbols = _select_classes(self._per_class_draws, index).to_symbols()
                draws = self._inflate_for_few_clusters(metric.formula.evaluate(symbols), value)
                estimates[key] = estimate_from_draws(value, draws, sampling)
        return estimates

    @cached_property
    def _per_class_draws(self) -> Cells:
        return self.draws.add_per_class_prior(self.sampling.seed)


def count_class_confusions(
    truth: Ints,
    predictions: Sequence[Ints],
    class_count: int,
    sampling: Sampling,
    *,
    positive: int | None,
    costs: Floats | None,
) -> list[ConfusionCounts]:
    """Return the counts of each single-label model in `predictions`, with paired draws.

    `costs` is a cost matrix, or a vector with each row's cost of an error.
    """
    error_costs = costs if costs is not None and costs.ndim == 1 else None
    observed = count_combinations(truth, predictions, class_count, sampling, error_costs)
    model_draws = resample_classes(truth, predictions, observed, class_count, sampling, costs)

    def build_matrix(predicted: Ints, values: Any) -> Any:
        matrix = np.zeros((class_count, class_count), values.dtype)
        np.add.at(matrix, (observed.truth, predicted), values)
        return matrix

    results = []
    for predicted, draws in zip(observed.predictions, model_draws, strict=True):
        matrix, cost, constant_costs = build_matrix(predicted, observed.sums.totals), None, None
        cells = case_cells = multiclass.compute_class_cells(matrix)
        if sampling.weights is not None:
            case_cells = multiclass.compute_class_cells(
                build_matrix(predicted, observed.sums.cases)
            )
        if costs is not None:
            priced, prices = matrix, costs
            if observed.error_costs is not None:
                priced = build_matrix(predicted, observed.sums.totals * observed.error_costs)
                prices = 1 - np.eye(class_count)
            cost = float((priced * prices).sum())
            constant_costs = tuple((priced.sum(axis=1) @ prices).tolist())
        results.append(
            ConfusionCounts(
                cells, case_cells, cost, draws, sampling, positive, matrix, constant_costs
            )
        )
    return results


def count_label_confusions(
    truth: LabelMatrix, predictions: Sequence[LabelMatrix], sampling: Sampling
) -> list[ConfusionCounts]:
    """Return the counts of each multilabel model in `predictions`, with paired draws."""
    results = []
    for predicted, draws in zip(
        predictions, resample_labels(truth, predictions, sampling), strict=True
    ):
        cells = case_cells = count_label_cells(truth, predicted, sampling)
        if sampling.weights is not None:
            case_cells = count_label_cells(truth, predicted, sampling.remove_weights())
        exact_matches = sampling.sum_weighted(~find_mismatched_rows(truth, predicted))
        results.append(ConfusionCounts(cells, case_cells, exact_matches, draws, sampling))
    return results


def get_proportion(key: str, cells: Cells) -> Proportion | None:
    """Return the numerator and denominator of the metric `key`; None if it is no proportion."""
    metric, symbols = COUNT_METRICS[key], cells.to_symbols()
    if not metric.proportion:
        return None
    return Proportion(metric.numerator.evaluate(symbols), metric.denominator.evaluate(symbols))


def _select_classes(cells: Cells, selector: Any) -> Cells:
    """Index the class axis of `cells` with `selector`, an index or a mask."""
    selects_all = isinstance(selector, np.ndarray) and selector.all()
    return cells if selects_all else Cells(*(cell[..., selector] for cell in cells))


def estimate_from_draws(
    value: float, draws: Floats, sampling: Sampling, bounds: tuple[float, float] = (0, 1)
) -> Estimate:
    """Return `value` with the central interval of `draws`, clipped to `bounds`.

    The interval is extended to contain `value`.
    """
    if not sampling.can_estimate_variance:
        return Estimate(value, note=SINGLE_CLUSTER_NOTE)
    ordered = np.sort(draws[np.isfinite(draws)])
    if len(ordered) < len(draws) / 2 or ordered[-1] - ordered[0] < 1e-13:
        return Estimate(value, note="these cases show no variation to base an interval on")
    tail_size = int(len(ordered) * (1 - sampling.level) / 2)
    low = min(value, max(bounds[0], ordered[tail_size]))
    high = max(value, min(bounds[1], ordered[-1 - tail_size]))
    estimate = Estimate(value, float(low), float(high), "dirichlet")
    if sampling.cluster is None:
        return estimate
    return replace(estimate, method="cluster-bootstrap", se=float(ordered.std()))
