"""What the rules for a model's columns know about the table and its truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fourfold.inputs import aliases, cells
from fourfold.inputs.class_names import ClassFinder
from fourfold.inputs.columns import ColumnNames, TextColumn, find_key_rows
from fourfold.inputs.named_columns import find_column
from fourfold.inputs.profile import TableProfile
from fourfold.inputs.readers.table import Batch
from fourfold.inputs.rules.candidates import Candidate

# Precedence of a model's columns. Below QUALIFIED, a column that disagrees is left out unasked.
SUGGESTED, WEAK, QUALIFIED, PLAIN, PER_CLASS = range(5)


@dataclass(frozen=True)
class TruthSummary:
    profile: TableProfile
    candidate: Candidate
    classes: list[str]
    is_indicators: bool
    is_multilabel: bool  # indicators, or lists of labels

    @cached_property
    def finder(self) -> ClassFinder:
        return ClassFinder(self.classes)

    @property
    def subject(self) -> str:
        return "" if self.is_indicators else aliases.parse_name(self.candidate.columns[0]).subject

    @property
    def is_binary(self) -> bool:
        return len(self.classes) <= 2 and not self.is_multilabel


@dataclass(frozen=True)
class OutputTable:
    """A table of model outputs, with its `free` columns and its `truth`."""

    profile: TableProfile
    free: Sequence[str]
    truth: TruthSummary
    missing: Sequence[str]
    truth_key: ColumnNames = ()  # with `key`, the ids that join a separate truth
    key: ColumnNames = ()

    @property
    def is_joined(self) -> bool:
        """Whether the truth is in another table."""
        return self.truth.profile is not self.profile

    @cached_property
    def truth_named_column(self) -> str | None:
        """The column that is named like a separate truth, as a competition's submission is."""
        name = self.truth.candidate.columns[0]
        is_real_name = not (
            name.isdigit() or aliases.is_index_name(name) or name.startswith("column")
        )
        if not (self.is_joined and is_real_name) or self.truth.is_indicators:
            return None
        return find_column(self.profile.table, name)

    def read_with_truth(
        self, text: Sequence[str] = (), numbers: Sequence[str] = ()
    ) -> tuple[Batch, TextColumn | None]:
        """Return the columns and the truth of each row, or None for a truth that cannot be had."""
        if self.truth.is_multilabel:
            return self.profile.read_columns(text, numbers), None
        (name,) = self.truth.candidate.columns
        if not self.is_joined:
            batch = self.profile.read_columns([name, *text], numbers)
            return batch, batch.text[name]
        batch = self.profile.read_columns(text, numbers)
        truth = self.truth.profile.read_columns([name]).text[name]
        if not self.key:
            return batch, truth if len(truth.codes) == batch.row_count else None
        keys = self.profile.read_keys(self.key), self.truth.profile.read_keys(self.truth_key)
        return batch, truth.take_rows(find_key_rows(*keys))

    def compute_accuracy(self, column: str) -> float:
        """Return the share of rows in which `column` spells the truth, or 0 if it is unknown."""
        batch, truth = self.read_with_truth([column])
        if truth is None:
            return 0
        is_equal = compare_classes(truth, batch.text[column])
        return float(np.average(is_equal, weights=batch.counts))

    def compute_class_share(self, column: str) -> float:
        """Return the share of the filled rows of `column` that hold a class of the truth."""
        counts = {v: n for v, n in self.profile.count_values(column).items() if v}
        known = (
            n for value, n in counts.items() if self.truth.finder.find_class(value) is not None
        )
        return sum(known) / max(1, sum(counts.values()))

    def holds_scores(self, columns: Sequence[str]) -> bool:
        """Return whether `columns` hold numbers that cannot be classes of the truth."""
        summaries = list(map(self.profile.profile_column, columns))
        if not self.truth.is_indicators and (len(columns) > 1 or summaries[0].width > 1):
            is_label_list = self.truth.is_multilabel and not summaries[0].has_fractions
            return summaries[0].is_numeric and not is_label_list
        if not any(summary.has_fractions for summary in summaries):
            return False
        # 0,2 may list two labels, and 1.1 may be a code.
        is_list = self.truth.is_multilabel and len(columns) == summaries[0].width == 1
        return not (is_list or cells.has_fractions(self.truth.classes))


def compare_classes(first: TextColumn, second: TextColumn) -> np.ndarray:
    """Return for each row whether the two columns spell the same class."""
    indexes: dict[str, int] = {}
    left, right = (
        np.array(
            [indexes.setdefault(cells.get_class_key(v), len(indexes)) for v in c.values], np.int32
        )[c.codes]
        for c in (first, second)
    )
    return np.asarray(left == right)
