"""Reads an input again so that each case can be traced to its row, with all of its columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fourfold.arrays import Ints
from fourfold.dataset import CaseTable
from fourfold.inputs.decode import has_empty_cases
from fourfold.inputs.load import ROWS_PER_TABLE, load_dataset
from fourfold.inputs.options import InputOptions
from fourfold.inputs.profile import TableProfile
from fourfold.inputs.readers.table import Table
from fourfold.inputs.schema import NUMBER_ROLES, InputSchema, TableSchema


@dataclass(frozen=True)
class SourceTables:
    """The open tables of predictions and of a separate truth, and the schema that was resolved."""

    outputs: Sequence[Table]
    truth: Table | None
    schema: InputSchema

    def load_cases(self, options: InputOptions) -> CaseTable:
        """Return the table of the first model, with `source_rows` and no merged rows."""

        def create_profile(table: Table, schema: TableSchema) -> TableProfile:
            exact_columns = [name for role in NUMBER_ROLES for name in schema.get_columns(role)]
            return TableProfile(table, True, options.round_scores, exact_columns)

        profiles = list(map(create_profile, self.outputs, self.schema.tables, strict=True))
        truth_schema = self.schema.truth_table
        truth = create_profile(self.truth, truth_schema) if self.truth and truth_schema else None
        return load_dataset(profiles, truth, self.schema, options, traces_rows=True).tables[0]

    def fetch_records(self, source_rows: Ints) -> tuple[list[str], list[Mapping[str, Any]]]:
        """Return the names of all columns, and the cells of each of `source_rows` by name.

        A column of the truth's table is left out if the predictions have one of that name.
        """
        records: list[dict[str, Any]] = [{} for _ in source_rows]
        names: dict[str, None] = {}
        table_indexes, rows = np.divmod(source_rows[:, 0], ROWS_PER_TABLE)
        sources = [
            (table, has_empty_cases(table, schema, self.schema), table_indexes == index, rows)
            for index, (table, schema) in enumerate(
                zip(self.outputs, self.schema.tables, strict=True)
            )
            if index in table_indexes or not (index or len(rows))
        ]
        if self.truth:
            sources.append((self.truth, False, source_rows[:, 1] >= 0, source_rows[:, 1]))
        for table, keep_empty_rows, mask, indexes in sources:
            names |= dict.fromkeys(table.columns)
            distinct, inverse = np.unique(indexes[mask], return_inverse=True)
            cells = table.fetch_cells(distinct, keep_empty_rows)
            for position, row in zip(np.flatnonzero(mask), inverse, strict=True):
                records[position] = (
                    dict(zip(table.columns, cells[row], strict=False)) | records[position]
                )
        return list(names), list(records)
