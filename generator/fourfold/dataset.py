"""The validated data that `evaluation` reads, independent of the input format."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from fourfold.arrays import Bools, Floats, Ints, RowSelector, Targets, select_rows

Task = Literal["binary", "multiclass", "multilabel"]
ScoreKind = Literal["probability", "logit", "raw"]

type PeriodUnit = Literal["day", "week", "month", "quarter", "year"]

NO_ANSWER = -1
PERIOD_KEY = "period"  # the name of the breakdown by time, in groups and gates
NO_GROUP = "(none)"
SMALL_GROUPS = "(small groups)"  # the level that pools groups under `min_group_size`

type SplitRole = Literal["train", "validation", "tuning", "test"]

_SPLIT_NAMES: Mapping[SplitRole, tuple[str, ...]] = frozendict(
    {
        "train": ("train", "training"),
        "validation": ("val", "valid", "validation", "validate", "dev", "eval", "evaluation"),
        "tuning": ("tune", "tuning", "calibration", "calib"),
        "test": ("test", "testing", "holdout", "heldout"),
    }
)


def get_split_role(name: str) -> SplitRole | None:
    """Return the role that the split `name` conventionally has, or None.

    Letter case, punctuation and a trailing "set" or "data" are ignored.
    """
    normalized = re.sub(r"[\W_]|set$|data$", "", name.casefold())
    return next((role for role, names in _SPLIT_NAMES.items() if normalized in names), None)


@dataclass(frozen=True)
class ModelOutput:
    """One model's output, with a row per row of its `CaseTable`.

    A row that the model did not answer is NO_ANSWER in `predicted` and NaN in every float array.
    For multilabel data it is False in `answered` instead, whatever the other arrays hold there.
    """

    name: str
    # Class indexes, or for multilabel a `LabelMatrix`. With class scores and no
    # predictions of the file's own it is their arg max. None only beside `score`, or beside
    # multilabel `class_scores`.
    predicted: Targets | None = None
    # Binary only: the score of the positive class. float32 input stays float32.
    score: Floats | None = None
    # (rows, labels) in label order: multiclass, multilabel, or binary with no positive class.
    class_scores: Floats | None = None
    # The kind of `score` or `class_scores`. Percentages and per-class logits are already
    # probabilities; multiclass scores whose rows do not sum to 1 are raw.
    score_kind: ScoreKind | None = None
    # Probability given to the predicted class, when there is no other score.
    confidence: Floats | None = None
    is_negated: bool = False  # `score` is minus a raw score, whose thresholds keep their sign
    highest_score: bool = False  # `predicted` is the arg max, and not a column of the file
    answered: Bools | None = None  # multilabel only; None when every row is answered

    def select_rows(self, rows: RowSelector) -> ModelOutput:
        """Return this output restricted to `rows`."""
        return replace(
            self,
            predicted=select_rows(self.predicted, rows),
            score=select_rows(self.score, rows),
            class_scores=select_rows(self.class_scores, rows),
            confidence=select_rows(self.confidence, rows),
            answered=select_rows(self.answered, rows),
        )

    def get_answered_mask(self) -> Bools:
        """Return the mask of rows that the model answered, for any task."""
        if self.answered is not None:
            return self.answered
        if isinstance(self.predicted, np.ndarray):
            return np.asarray(self.predicted != NO_ANSWER)
        if self.predicted is not None:
            return np.ones(self.predicted.shape[0], bool)
        if self.class_scores is not None:
            return ~np.isnan(self.class_scores[:, 0])
        assert self.score is not None
        return ~np.isnan(self.score)


@dataclass(frozen=True)
class CategoricalColumn:
    """A column that sorts rows into levels, or several columns crossed."""

    columns: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]  # a value per column; every level occurs
    codes: Ints  # each row's index into `levels`

    def select_rows(self, rows: RowSelector) -> CategoricalColumn:
        """Return this column restricted to `rows`. Levels that no longer occur are kept."""
        return replace(self, codes=self.codes[rows])


@dataclass(frozen=True, kw_only=True)
class PeriodColumn(CategoricalColumn):
    """The breakdown by time. Its levels are periods in order, then any that are undated."""

    source: str  # the name of the column of dates
    unit: PeriodUnit
    indexes: Mapping[str, int]  # of each dated level; consecutive periods differ by 1


@dataclass(frozen=True)
class NumericColumn:
    """A measurement of each row; NaN where it is missing."""

    name: str
    values: Floats

    def select_rows(self, rows: RowSelector) -> NumericColumn:
        """Return this column restricted to `rows`."""
        return replace(self, values=self.values[rows])


type Feature = CategoricalColumn | NumericColumn


@dataclass(frozen=True)
class IdOverlap:
    """How often case ids recur. The ids themselves never leave the reader."""

    column: str
    repeated: int  # ids on more than one row of one split
    shared: int  # ids in more than one split


@dataclass(frozen=True)
class CaseTable:
    """Rows that have a truth. The models of one table answered the same cases, so they pair."""

    truth: Targets
    models: tuple[ModelOutput, ...]
    counts: Ints | None = None  # cases per row, each at least 1; None means one each
    split: CategoricalColumn | None = None
    breakdowns: tuple[CategoricalColumn, ...] = ()
    cluster: Ints | None = None  # 0, 1, 2...: the unit that rows share
    ids: tuple[IdOverlap, ...] = ()
    weights: Floats | None = None  # the sampling weight of one case of each row, at least 0
    # Binary only: each row's cost if it is a false negative, and if it is a false positive.
    cost_fn: Floats | None = None
    cost_fp: Floats | None = None
    repeat: CategoricalColumn | None = None  # each level holds the same cases again
    fold: CategoricalColumn | None = None  # the cross-validation fold within a repeat
    features: tuple[Feature, ...] = ()  # the columns to search for weak slices
    # Only if rows are traced: (rows, 2), the first model's row and the row of a separate truth.
    source_rows: Ints | None = None

    @property
    def row_count(self) -> int:
        return int(self.truth.shape[0])

    def select_rows(self, rows: RowSelector) -> CaseTable:
        """Return this table restricted to `rows`. `ids` still describes the whole table."""
        return replace(
            self,
            truth=select_rows(self.truth, rows),
            models=tuple(output.select_rows(rows) for output in self.models),
            counts=select_rows(self.counts, rows),
            split=self.split and self.split.select_rows(rows),
            breakdowns=tuple(column.select_rows(rows) for column in self.breakdowns),
            cluster=select_rows(self.cluster, rows),
            weights=select_rows(self.weights, rows),
            cost_fn=select_rows(self.cost_fn, rows),
            cost_fp=select_rows(self.cost_fp, rows),
            repeat=self.repeat and self.repeat.select_rows(rows),
            fold=self.fold and self.fold.select_rows(rows),
            features=tuple(feature.select_rows(rows) for feature in self.features),
            source_rows=select_rows(self.source_rows, rows),
        )


@dataclass(frozen=True)
class SourceFile:
    name: str  # a file's name with no folder
    sha256: str


@dataclass(frozen=True)
class Reading:
    """How one thing was read, for the terminal and the report: ('Truth', "column 'label'")."""

    role: str
    description: str
    # An inference, not an option, that determines n, the split or the score: shown on page one.
    affects_result: bool = False


@dataclass(frozen=True)
class Dataset:
    task: Task
    labels: tuple[str, ...]
    positive: int | None  # index into `labels`; None unless binary and settled
    tables: tuple[CaseTable, ...]  # more than one only for models whose rows cannot be paired
    rows_read: int
    rows_without_truth: int = 0
    # Rows with truth that some model left unanswered, including truth that no row matched.
    rows_without_output: int = 0
    # True for --counts and --matrix, where "rows" are cases and no file has a row for each.
    counted: bool = False
    sources: tuple[SourceFile, ...] = ()
    readings: tuple[Reading, ...] = ()
    input_schema: Mapping[str, Any] | None = None  # the resolved InputSchema, as JSON data
    weight_column: str | None = None  # the name of the tables' `weights`
    memory_table: Any = None  # the reader's view of a frame or arrays, to list the errors from
