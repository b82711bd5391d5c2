"""The immutable result of an evaluation: every number that an output shows, and no row data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from fourfold.arrays import Floats, Ints
from fourfold.dataset import PERIOD_KEY, IdOverlap, PeriodUnit, Reading, ScoreKind, SourceFile, Task
from fourfold.evaluation.assets import Asset
from fourfold.evaluation.findings.finding import Finding
from fourfold.evaluation.options import ReviewOptions
from fourfold.evaluation.slices.results import SliceSearch
from fourfold.evaluation.terms import Terms
from fourfold.formatting import format_decimal, format_number
from fourfold.metrics.calibration import Calibration
from fourfold.metrics.calibration_curve import CalibrationCurve
from fourfold.metrics.curves import Curves, DecisionCurve, RankingCurves
from fourfold.metrics.definitions import METRICS, Cells
from fourfold.metrics.gains import Decile
from fourfold.metrics.intervals import Estimate
from fourfold.metrics.significance import Proportion

type Group = Mapping[str, str]  # column name to value; empty for all rows

SMALL_GROUP_SIZE, SMALL_CLASS_SIZE = 30, 10  # cases
DISPLAY_CASES = 1000  # weighted sums are shown per this many cases


@dataclass(frozen=True)
class ClassResult:
    """The one-vs-rest counts and metrics of one class."""

    cells: Cells  # weighted sums; integers without weights
    metrics: Mapping[str, Estimate]
    case_cells: Cells  # unweighted

    @property
    def support(self) -> float:
        """The total weight of the cases whose truth is this class."""
        weight: float = self.cells.tp + self.cells.fn
        return weight

    @property
    def predicted(self) -> float:
        """The total weight of the cases predicted as this class."""
        weight: float = self.cells.tp + self.cells.fp
        return weight

    @property
    def case_count(self) -> int:
        """The unweighted number of cases whose truth is this class."""
        return int(self.case_cells.tp + self.case_cells.fn)


@dataclass(frozen=True)
class Evaluation:
    """One model on one split and one group."""

    model: str
    split: str | None
    group: Group
    n: int  # unweighted
    effective_n: float | None  # Kish's effective number of cases; None without weights
    total_weight: float  # `n` without weights
    labeled_count: int  # cases with a truth, answered or not
    clusters: int | None
    threshold: float | None
    optimistic: bool  # the threshold was chosen on these rows
    matrix: Ints | Floats | None  # weighted; rows actual, columns predicted; None for multilabel
    # The total cost of predicting each class for every case; None without costs.
    constant_costs: tuple[float, ...] | None
    metrics: Mapping[str, Estimate]
    classes: tuple[ClassResult, ...]  # in label order
    calibration: Calibration | None
    small: bool  # under SMALL_GROUP_SIZE cases, or a binary class under SMALL_CLASS_SIZE
    small_classes: bool  # the intervals of averages are corrected for small classes
    repeats: int | None = None  # set if every count and metric is a mean over this many repeats

    @property
    def is_weighted(self) -> bool:
        return self.effective_n is not None

    def scale_for_display(self, total: float) -> float:
        """Return a weighted `total` per 1,000 cases, and an unweighted one unchanged."""
        return total * DISPLAY_CASES / self.total_weight if self.is_weighted else total

    def format_weight(self, total: float) -> str:
        """Return `scale_for_display(total)` as text."""
        if self.repeats and not self.is_weighted and total >= 10:  # so that the cells add up
            return format_decimal(total, 1).removesuffix(".0")
        return format_number(self.scale_for_display(total), 3)

    @property
    def majority(self) -> int:
        """The index of the most frequent actual class."""
        return max(range(len(self.classes)), key=lambda index: self.classes[index].support)

    @property
    def majority_share(self) -> float:
        """The fraction of cases in the most frequent actual class."""
        return self.get_class_share(self.majority)

    @property
    def true_positive_count(self) -> float:
        """The sum of TP over classes: correct predictions, or for multilabel, correct labels."""
        return float(sum(result.cells.tp for result in self.classes))

    @property
    def false_positive_count(self) -> float:
        """The sum of FP over classes."""
        return float(sum(result.cells.fp for result in self.classes))

    @property
    def total_support(self) -> float:
        """The sum of support over classes, which is `total_weight` except for multilabel."""
        return sum(result.support for result in self.classes)

    @property
    def exact_match_count(self) -> float:
        """The total weight of the multilabel cases whose every label is correct."""
        return self.convert_share_to_weight(self.metrics["exact_match"].value or 0)

    def convert_share_to_weight(self, share: float) -> float:
        """Return `share` of the total weight, as an integer if it is a plain count."""
        is_count = not (self.is_weighted or self.repeats)
        return round(share * self.n) if is_count else share * self.total_weight

    def get_class_share(self, class_index: int) -> float:
        """Return the fraction of cases whose actual class is `class_index`."""
        return self.classes[class_index].support / self.total_weight

    def get_cell_share(
        self, actual: int, predicted: int, axis: Literal["rows", "columns"] = "rows"
    ) -> float | None:
        """Return a matrix cell as a fraction of its row or column, or None if that total is 0."""
        assert self.matrix is not None
        total = (
            self.classes[actual].support if axis == "rows" else self.classes[predicted].predicted
        )
        return float(self.matrix[actual, predicted]) / total if total else None

    def get_top_confusions(self, limit: int) -> list[tuple[int, int, float]]:
        """Return the `limit` largest off-diagonal cells as (actual, predicted, weight)."""
        if self.matrix is None:
            return []
        cells = np.argwhere(self.matrix)
        cells = cells[cells[:, 0] != cells[:, 1]]
        counts = self.matrix[cells[:, 0], cells[:, 1]]
        order = np.argsort(-counts, kind="stable")[:limit]
        return [
            (int(cells[index, 0]), int(cells[index, 1]), counts[index].item()) for index in order
        ]


@dataclass(frozen=True)
class LabelThreshold:
    """The threshold of one label of a multilabel model."""

    threshold: float | None  # None never gives the label
    shown: str
    fault: Literal["one_class", "infeasible"] | None = None  # why it is not the optimum


@dataclass(frozen=True)
class OperatingPoint:
    """How a model's scores became decisions."""

    source: Literal["predictions", "given", "default", "chosen"]
    threshold: float | None = None  # None with the file's predictions, or to flag no one
    shown: str = ""  # the threshold as text, in the fewest digits that give the same decisions
    rule: str = ""  # display text of the objective that a chosen threshold maximizes
    tuned_on: str | None = None
    exploratory: bool = False  # the objective is a fallback that no option requested
    highest_score: bool = False  # the predictions are the best-scoring classes, not the file's own
    labels: tuple[LabelThreshold, ...] = ()  # in place of `threshold`, if each label has its own
    # Thresholds are on minus the file's score, so the file's low scores are flagged. `shown` and
    # every output have the file's sign.
    is_negated: bool = False

    def restore_sign(self, score: float) -> float:
        """Return `score`, or a threshold on it, with the sign that it has in the file."""
        return 0.0 - score if self.is_negated else score

    def restore_threshold(self, threshold: float | None) -> float | None:
        """Apply `restore_sign` to a `threshold` that may be None."""
        return None if threshold is None else self.restore_sign(threshold)

    @property
    def is_requested(self) -> bool:
        """Whether the options state the threshold or its objective."""
        return self.source == "given" or (self.source == "chosen" and not self.exploratory)


@dataclass(frozen=True)
class ThresholdCandidate:
    """A threshold worth comparing, and its counts on the headline rows."""

    why: str  # display text of the reasons for listing it
    threshold: float | None
    shown: str
    cells: Cells
    chosen: bool = False
    given: bool = False
    rounded_threshold: float | None = None  # the number that `shown` spells
    cost: float | None = None  # the total on the headline rows; None without costs


@dataclass(frozen=True)
class UnweightedResult:
    """A weighted model's count metrics at the same threshold, with every case counted once."""

    matrix: Ints | Floats | None
    metrics: Mapping[str, Estimate]


@dataclass(frozen=True)
class Run:
    """A model's metric values in one cross-validation fold or, without folds, in one repeat."""

    repeat: str | None
    fold: str | None
    n: int
    values: Mapping[str, float | None]


@dataclass(frozen=True)
class Model:
    """One model's operating point, curves and headline evaluation."""

    name: str
    score_kind: ScoreKind | None
    point: OperatingPoint
    overall: Evaluation  # on the headline split, all groups
    runs: tuple[Run, ...] = ()  # on the headline split; empty for a single training run
    curves: Curves | None = None
    # By class index, lowest AUC first. Only the headline model of a multiclass task has them.
    class_curves: Mapping[int, RankingCurves] = frozendict()
    decision_curve: DecisionCurve | None = None
    candidates: tuple[ThresholdCandidate, ...] = ()
    calibration_curve: CalibrationCurve | None = None
    label_curves: Mapping[int, Curves] = frozendict()  # of the worst labels, by index
    deciles: tuple[Decile, ...] = ()
    cost_ratios: tuple[float, float] | None = None  # FN/FP cost range in which it is optimal
    # The total cost at each threshold of `curves.threshold_grid`; None without costs.
    grid_costs: tuple[float, ...] | None = None
    unweighted: UnweightedResult | None = None  # None without weights


@dataclass(frozen=True)
class Comparison:
    """The difference in one metric between models `a` and `b`, with its test."""

    a: str
    b: str
    metric: str
    method: str
    paired: bool
    n: int | None  # cases that both answered, if paired
    difference: Estimate  # a minus b
    p: float | None  # Holm-adjusted over the pairs of models
    p_unadjusted: float | None
    winner: str | None = None
    # The metric depends on thresholds that were set in different ways, so there is no winner.
    unlike_thresholds: bool = False


@dataclass(frozen=True)
class Gap:
    """A tested difference of proportions: group versus rest, or training versus held-out."""

    model: str
    metric: str
    own: Proportion
    other: Proportion
    difference: Estimate  # own minus other
    p: float  # Holm-adjusted over its family
    beyond_chance: bool
    group: Group
    label: int | None = None

    @property
    def rates(self) -> tuple[float, float]:
        """The values of `own` and `other`."""
        return self.own.hits / self.own.trials, self.other.hits / self.other.trials


@dataclass(frozen=True)
class ScoreGap:
    """A tested difference in ranking or calibration: a group versus the mean of the others."""

    model: str
    metric: str
    group: Group
    own: float
    other: float
    difference: Estimate  # own minus other
    p: float  # Holm-adjusted over all such gaps
    beyond_chance: bool = False


type DriftKind = Literal["trend", "step", "dip"]


@dataclass(frozen=True)
class DriftTest:
    """A tested change in a metric: over, from or in the periods `first_period` to `last_period`."""

    model: str
    metric: str
    kind: DriftKind
    first_period: str
    last_period: str
    before: float  # the start of the fitted line, or the mean of the other periods
    after: float  # its end, or the mean of these periods
    change: Estimate
    p: float  # adjusted for every metric, kind and period that was tried
    beyond_chance: bool = False

    def get_strength(self) -> float:
        """Return the size of the change in standard errors."""
        return abs(self.change.value or 0) / self.change.se if self.change.se else 0


@dataclass(frozen=True)
class Timeline:
    """The periods of a report. Their evaluations are the groups by `PERIOD_KEY`."""

    column: str
    unit: PeriodUnit
    indexes: Mapping[str, int]  # of each dated period; consecutive periods differ by 1
    psi_reference: str = ""  # display text, for the headline model
    psi_subject: str = ""
    tests: tuple[DriftTest, ...] = ()


@dataclass(frozen=True)
class Gate:
    """The result of one `require` rule on one evaluation and, optionally, one class."""

    rule: str
    passed: bool
    model: str
    split: str | None
    group: Group
    label: str | None
    metric: str
    bound: str  # value, low or high
    value: float | None
    limit: float | None
    reason: str | None  # display text of a failure that `value` and `limit` do not explain
    is_relative: bool  # `limit` is relative to the value of the baseline or of another model
    is_undefined: bool  # the metric itself has no value


@dataclass(frozen=True)
class BaselineSummary:
    """The headline of an earlier report, and how its setup differs from this one's."""

    source: SourceFile
    date: str | None
    n: int
    metrics: Mapping[str, Estimate]  # those that can be compared
    has_other_labels: bool
    other_split: str | None  # its headline split, if that differs


@dataclass(frozen=True)
class HistoryRun:
    """The headline of an earlier report, or with no `source` of this one."""

    label: str
    source: SourceFile | None
    model_version: str | None
    n: int
    positive_count: int | None
    clusters: int | None
    level: float  # of the intervals
    metrics: Mapping[str, Estimate]
    incomparable: Mapping[str, str]  # display text of the reason, by metric key


@dataclass(frozen=True)
class History:
    """Earlier runs by date and then this one, with the tests for a decline over them."""

    runs: tuple[HistoryRun, ...]
    tests: tuple[DriftTest, ...]

    @property
    def sources(self) -> list[SourceFile]:
        return [run.source for run in self.runs if run.source]


@dataclass(frozen=True)
class RowCounts:
    read: int
    used: int
    without_truth: int
    without_output: int
    without_weight: int  # their weight is 0

    @property
    def left_out(self) -> int:
        return self.read - self.used


@dataclass(frozen=True)
class Splits:
    """The split that serves each use. The name None stands for data without splits."""

    names: tuple[str | None, ...]  # the judged one first
    tuning: str | None
    training: str | None
    validation: str | None  # the split that training is compared with

    @property
    def judged(self) -> str | None:
        return self.names[0]


@dataclass(frozen=True)
class Report:
    """All results of one run, with the options and inputs that produced them."""

    task: Task
    labels: tuple[str, ...]
    positive: int | None
    rows: RowCounts
    counted: bool
    splits: Splits
    models: tuple[Model, ...]
    evaluations: tuple[Evaluation, ...]
    comparisons: tuple[Comparison, ...]
    group_gaps: tuple[Gap, ...]
    training_gaps: tuple[Gap, ...]
    prices: Floats | None  # of each cell of the matrix; None if costs differ by row
    ids: tuple[IdOverlap, ...]
    terms: Terms
    options: ReviewOptions
    sources: tuple[SourceFile, ...]
    readings: tuple[Reading, ...]
    date: str
    input_schema: Mapping[str, Any] | None = None
    weight_column: str | None = None
    score_gaps: tuple[ScoreGap, ...] = ()
    timeline: Timeline | None = None
    baseline: BaselineSummary | None = None
    slice_search: SliceSearch | None = None
    history: History | None = None
    gates: tuple[Gate, ...] = ()
    findings: tuple[Finding, ...] = ()
    assets: tuple[Asset, ...] = ()

    @property
    def headline(self) -> Evaluation:
        """The first model's evaluation on the judged split."""
        return self.evaluations[0]

    @property
    def passed(self) -> bool:
        return all(gate.passed for gate in self.gates)

    @property
    def title(self) -> str:
        name = self.options.model_name
        return self.options.title or (f"Evaluation of {name}" if name else "Model evaluation")

    @property
    def costs(self) -> tuple[float, float] | None:
        """The costs of a false negative and a false positive, if both are constants."""
        return get_error_costs(self.prices, self.positive)

    @property
    def has_binary_costs(self) -> bool:
        """Whether misses and false alarms have costs, constant or by row."""
        return self.positive is not None and self.headline.constant_costs is not None

    @property
    def has_sample_weights(self) -> bool:
        """Whether there are weights other than the class weights of `options.prevalence`."""
        return self.weight_column is not None

    @property
    def f1_key(self) -> str:
        return "macro_f1" if self.positive is None else "f1"

    @property
    def class_nouns(self) -> tuple[str, str]:
        return ("label", "labels") if self.task == "multilabel" else ("class", "classes")

    def get_winning_metrics(self, model: str, rival: str) -> list[str]:
        """Return the keys of the metrics on which `model` is significantly better than `rival`."""
        return [
            comparison.metric
            for comparison in self.comparisons
            if comparison.winner == model and rival in (comparison.a, comparison.b)
        ]

    def list_unlike_rivals(self) -> list[str]:
        """Return the models whose threshold was not set in the same way as the headline model's."""
        tests = (test for test in self.comparisons if test.a == self.headline.model)
        return list(dict.fromkeys(test.b for test in tests if test.unlike_thresholds))

    def find_leaders(self, metric: str) -> list[str]:
        """Return the names of the models with the best point estimate of `metric`."""
        values = {
            model.name: estimate.value
            for model in self.models
            if (estimate := model.overall.metrics.get(metric)) and estimate.value is not None
        }
        best = (max if METRICS[metric].better == "higher" else min)(values.values(), default=None)
        return [name for name, value in values.items() if value == best]

    def compute_trivial_costs(self, evaluation: Evaluation) -> tuple[float, float]:
        """Return the total costs of predicting all of `evaluation` positive, and all negative."""
        assert evaluation.constant_costs and self.positive is not None
        costs = evaluation.constant_costs
        return costs[self.positive], costs[1 - self.positive]

    def find_evaluation(self, model: str, split: str | None) -> Evaluation | None:
        """Return the evaluation of `model` on all rows of `split`, or None."""
        for evaluation in self.evaluations:
            if (evaluation.model, evaluation.split) == (model, split) and not evaluation.group:
                return evaluation
        return None

    def add_metrics(self, get_metrics: Callable[[Evaluation], Mapping[str, Estimate]]) -> Report:
        """Return this report with the result of `get_metrics` added to each evaluation."""
        evaluations = tuple(
            replace(evaluation, metrics={**evaluation.metrics, **added})
            if (added := get_metrics(evaluation))
            else evaluation
            for evaluation in self.evaluations
        )
        pairs = zip(self.models, evaluations, strict=False)  # the first are the models' own
        models = tuple(replace(model, overall=overall) for model, overall in pairs)
        return replace(self, models=models, evaluations=evaluations)

    def get_period(self, evaluation: Evaluation) -> str | None:
        """Return the period that `evaluation` is of, or None."""
        return evaluation.group.get(PERIOD_KEY) if self.timeline else None

    def get_periods(self, model: str) -> list[Evaluation]:
        """Return the evaluations of `model` in each period of the judged split, in order."""
        return self.get_breakdowns(model, with_periods=True).get((PERIOD_KEY,), [])

    def get_breakdowns(
        self, model: str, *, with_periods: bool = False
    ) -> dict[tuple[str, ...], list[Evaluation]]:
        """Return the group evaluations of `model` on the judged split, keyed by group columns."""
        breakdowns: dict[tuple[str, ...], list[Evaluation]] = {}
        for evaluation in self.evaluations:
            is_judged = evaluation.split == self.splits.judged
            is_included = with_periods or not self.get_period(evaluation)
            if evaluation.group and evaluation.model == model and is_judged and is_included:
                breakdowns.setdefault(tuple(evaluation.group), []).append(evaluation)
        return breakdowns


def get_error_costs(prices: Floats | None, positive: int | None) -> tuple[float, float] | None:
    """Return the (false negative, false positive) costs in the matrix `prices`, or None."""
    if prices is None or positive is None:
        return None
    return float(prices[positive, 1 - positive]), float(prices[1 - positive, positive])


def format_group(group: Group) -> str:
    """Return `group` as text, such as "site = North, sex = F"."""
    return ", ".join(f"{column} = {value}" for column, value in group.items())
