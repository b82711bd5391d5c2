"""Input that is already counted: the four cells of the `counts` option."""

import re

import numpy as np

from fourfold.dataset import CaseTable, Dataset, ModelOutput, Reading
from fourfold.errors import FourfoldError, Option
from fourfold.inputs import cells
from fourfold.inputs.decode import check_case_count
from fourfold.inputs.labels import add_classes, ask_for_positive, find_positive, resolve_labels
from fourfold.inputs.options import InputOptions
from fourfold.inputs.quoting import quote_text
from fourfold.inputs.schema import DEFAULT_MODEL_NAME

# Whether each cell is actually positive, and whether it is predicted so.
_CELLS = frozendict(tn=(0, 0), fp=(0, 1), fn=(1, 0), tp=(1, 1))
_COUNTS = Option("counts")
_EXAMPLE = t"Write all four cells, such as {Option('counts', 'tp=40,fn=10,fp=5,tn=45')}."


def read_counts(options: InputOptions) -> Dataset:
    """Return a dataset with one unpaired table for each value of `options.counts`."""
    labels, positive = _resolve_count_labels(options)
    tables, total = {}, 0
    for number, text in enumerate(options.counts, 1):
        name, _, listing = text.rpartition(":")
        default = DEFAULT_MODEL_NAME + (f" {number}" if len(options.counts) > 1 else "")
        name, counts = cells.clean_text(name) or default, _parse_cells(listing)
        tables[name] = _build_table(name, counts, positive)
        total += sum(counts.values())
    if len(tables) < len(options.counts):
        raise FourfoldError(t"two {_COUNTS} have the same name.", "Start each with its own NAME:")
    readings = (Reading("Counts", "given as TP, FN, FP and TN"),)
    return Dataset(
        "binary", labels, positive, tuple(tables.values()), total, counted=True, readings=readings
    )


def _resolve_count_labels(options: InputOptions) -> tuple[tuple[str, ...], int]:
    """Return the two classes, and the index of the positive one."""
    schema, _ = resolve_labels([], options)
    if not options.labels:
        name = cells.normalize_value(options.positive or "positive")
        names = add_classes(schema, [name]).names
        return (names, names.index(name)) if len(names) == 2 else ((f"not {name}", name), 1)
    if len(schema.names) != 2:
        fix = t"Give {Option('labels')} two, or use {Option('matrix')}."
        raise FourfoldError(t"{_COUNTS} is for two classes.", fix)
    if (positive := find_positive(schema, options)) is None:
        raise ask_for_positive("nothing says which of the labels TP and FN count.", schema.names)
    return schema.names, schema.names.index(positive)


def _parse_cells(listing: str) -> dict[str, int]:
    """Return the four counts in a text such as "tp=40,fn=10,fp=5,tn=45"."""
    counts: dict[str, int] = {}
    for part in re.split(r"[,; ]+(?=[^\W\d_]+\s*=)", listing.strip().rstrip(",;")):
        cell, _, text = map(str.strip, part.partition("="))
        cell, count = cell.casefold(), cells.parse_count(text)
        if cell not in _CELLS:
            raise FourfoldError(t"{_COUNTS} has no cell {quote_text(cell)}.", _EXAMPLE)
        if cell in counts:
            raise FourfoldError(t"{_COUNTS} gives {cell} twice.", _EXAMPLE)
        if count is None:
            cause = t"{cell}={text[:40]} in {_COUNTS} is not a whole number, 0 or more."
            raise FourfoldError(cause, _EXAMPLE)
        counts[cell] = count
    if absent := [cell for cell in _CELLS if cell not in counts]:
        raise FourfoldError(t"{_COUNTS} lacks {' and '.join(absent)}.", _EXAMPLE)
    check_case_count(sum(counts.values()), None)
    return counts


def _build_table(name: str, counts: dict[str, int], positive: int) -> CaseTable:
    filled = [cell for cell in _CELLS if counts[cell]]
    sides = np.array([_CELLS[cell] for cell in filled], np.int8)
    truth, predicted = (sides if positive == 1 else 1 - sides).T.copy()
    row_counts = np.array([counts[cell] for cell in filled], np.int64)
    return CaseTable(truth, (ModelOutput(name, predicted),), row_counts)
