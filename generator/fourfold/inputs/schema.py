"""The frozen record of how an input is read. Nothing after the resolver changes it."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from fourfold.dataset import NO_ANSWER, ScoreKind, Task
from fourfold.errors import FourfoldError
from fourfold.inputs import cells
from fourfold.inputs.bins import BinRule
from fourfold.inputs.columns import ColumnNames

OTHER_TEXT = "(other text)"  # the class of predictions that are not printed
DEFAULT_MODEL_NAME = "model"

# Roles that describe rows. A new one needs a name here, and a column type in `load`.
type RowRole = Literal[
    "split",
    "count",
    "cluster",
    "id",
    "model_column",
    "repeat",
    "fold",
    "sample_weight",
    "cost_fn",
    "cost_fp",
    "time",
]
NUMBER_ROLES: tuple[RowRole, ...] = ("sample_weight", "cost_fn", "cost_fp")
type Role = RowRole | Literal["truth", "prediction", "score"]
# The evidence for a decision. docs/inputs.md gives the conditions of each.
type Rule = Literal[
    "option", "name", "qualified_name", "stem", "values", "only_column", "label", "predictions",
    "position",
]  # fmt: skip


@dataclass(frozen=True)
class Assignment:
    """The `columns` that have a role, and the `rule` that gave it to them."""

    columns: ColumnNames
    rule: Rule


@dataclass(frozen=True)
class ClassSource(Assignment):
    """Actual or predicted classes: one column of text, or 0/1 indicators."""

    indicator_labels: tuple[str, ...] = ()  # the label of each indicator; empty for text
    translations: Mapping[str, str] = field(default_factory=dict)  # from class key to class key


@dataclass(frozen=True)
class ScoreSource(Assignment):
    """A model's scores."""

    classes: tuple[str, ...]  # the class of each score; empty for confidence in the prediction
    class_rule: Rule
    kind: ScoreKind  # after `transform`
    transform: Literal["percent", "softmax"] | None = None


@dataclass(frozen=True)
class ModelSchema:
    name: str
    prediction: ClassSource | None
    score: ScoreSource | None


@dataclass(frozen=True)
class RejectedColumns:
    """Columns that are named like `role`, and were left out for `reason`."""

    role: Literal["prediction", "score"]
    columns: ColumnNames
    reason: Literal["disagreement", "grade"]


type FeatureKind = Literal["categorical", "numeric"]


@dataclass(frozen=True)
class FeatureSource:
    """A column to search for weak slices. It is not `is_named` if `all` or an array offered it."""

    kind: FeatureKind
    is_named: bool


@dataclass(frozen=True)
class TableSchema:
    """The roles of one table's columns."""

    truth: ClassSource | None = None
    models: tuple[ModelSchema, ...] = ()
    roles: Mapping[RowRole, Assignment] = field(default_factory=dict)
    groups: Mapping[str, str] = field(default_factory=dict)  # by the name that `by` gave
    checked_ids: tuple[ColumnNames, ...] = ()  # counted for repeats within and between splits
    rejected: tuple[RejectedColumns, ...] = ()
    file_split: str | None = None  # the split that the file's name gives
    file_model: str | None = None  # the model that the file's name gives

    def get_columns(self, role: RowRole) -> ColumnNames:
        return self.roles[role].columns if role in self.roles else ()

    def list_used_columns(self) -> list[str]:
        sources = [source for model in self.models for source in (model.prediction, model.score)]
        assignments = filter(None, (self.truth, *sources, *self.roles.values()))
        blocks = (*(assignment.columns for assignment in assignments), *self.checked_ids)
        return [*(column for block in blocks for column in block), *self.groups.values()]


@dataclass(frozen=True)
class LabelSchema:
    """The classes in order, and how a cell spells them."""

    names: tuple[str, ...]
    missing: tuple[str, ...] = ("",)  # case-folded spellings of "no value"
    keep_case: bool = False
    is_declared: bool = False  # `names` came from the `labels` option
    has_brackets: bool = False  # cells are lists such as ['cat', 'dog']
    separator: str | None = None  # cells are lists such as cat|dog

    def get_key(self, label: str) -> str:
        """Return the key that all spellings of the class `label` share."""
        key = cells.get_class_key(label)
        return cells.normalize_value(label) if self.keep_case and key not in ("0", "1") else key

    def is_missing(self, value: str) -> bool:
        return cells.normalize_value(value).casefold() in self.missing

    def index_labels(self, labels: Iterable[str]) -> list[int]:
        """Return the index of each of `labels`, all of which are classes."""
        indexes = {self.get_key(name): index for index, name in enumerate(self.names)}
        return [indexes[self.get_key(label)] for label in labels]

    def encode_values(self, values: Iterable[str], translations: Mapping[str, str]) -> list[int]:
        """Return the class index of each of `values`, or NO_ANSWER for a missing one."""
        indexes = {self.get_key(name): index for index, name in enumerate(self.names)}
        other = indexes.get(OTHER_TEXT, NO_ANSWER)
        keys = (None if self.is_missing(value) else self.get_key(value) for value in values)
        return [
            NO_ANSWER if k is None else indexes.get(translations.get(k, k), other) for k in keys
        ]

    def split_cell(self, text: str) -> list[str] | None:
        """Return the labels in the cell `text`, or None if it is missing."""
        if self.separator:
            return [part for part in map(str.strip, text.split(self.separator)) if part]
        items = cells.parse_list(text) if self.has_brackets else None
        return items if items is not None else None if cells.is_missing(text) else [text]


@dataclass(frozen=True)
class InputSchema:
    task: Task
    labels: LabelSchema
    positive: str | None
    positive_rule: Rule | None
    tables: tuple[TableSchema, ...]  # one for each file of predictions
    truth_table: TableSchema | None = None
    breakdowns: tuple[tuple[str, ...], ...] = ()  # keys of `TableSchema.groups`, crossed
    bins: Mapping[str, BinRule] = field(default_factory=dict)  # by key of `TableSchema.groups`
    date_order: Literal["dmy", "mdy", "ymd"] | None = None  # as the option gave it
    features: Mapping[str, FeatureSource] = field(default_factory=dict)  # by column, in any table

    def to_record(self) -> dict[str, Any]:
        """Return the schema as JSON data."""
        record: dict[str, Any] = json.loads(json.dumps(asdict(self)))
        return record

    @staticmethod
    def from_record(record: Mapping[str, Any]) -> InputSchema:
        """Return the schema that `to_record` wrote as `record`."""
        try:
            return TypeAdapter(InputSchema).validate_python(record)
        except ValidationError:
            cause = "the report's input_schema is not one that Fourfold wrote."
            raise FourfoldError(cause, "Use the report as it was written.") from None
