"""The columns that options name, looked up in one table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from fourfold.errors import FourfoldError, Option, suggest_closest
from fourfold.inputs import aliases, cells
from fourfold.inputs.columns import ColumnNames
from fourfold.inputs.options import InputOptions
from fourfold.inputs.quoting import quote_list, quote_text
from fourfold.inputs.readers.table import Table, get_default_name, normalize_name
from fourfold.inputs.schema import RowRole

NONE = "none"  # as the value of a column option: no column has this role
ROW_ROLES: tuple[RowRole, ...] = get_args(RowRole.__value__)


@dataclass(frozen=True)
class NamedColumns:
    """In each field, None leaves the role to the rules and an empty tuple means `none`."""

    truth: ColumnNames | None = None
    predictions: tuple[ColumnNames, ...] | None = None  # one for each model
    scores: tuple[ColumnNames, ...] | None = None
    confidence: ColumnNames | None = None
    roles: Mapping[RowRole, ColumnNames] = frozendict()
    groups: Mapping[str, str] = frozendict()
    model_names: tuple[str, ...] | None = None  # given with arrays
    features: ColumnNames = ()  # given as arrays for `slice_on`

    def list_columns(self) -> list[str]:
        """Return the columns that have a role. Grouping by a column leaves it free."""
        outputs = (*(self.predictions or ()), *(self.scores or ()))
        blocks = (self.truth, self.confidence, *outputs, *self.roles.values())
        return [column for block in blocks for column in block or ()]


def describe_inventory(table: Table) -> str:
    return f"The columns are {quote_list(table.columns, max_items=20)}."


def find_column(table: Table, name: str) -> str | None:
    """Return the column that `name` gives in any case or spacing, or by position, or None."""
    name = normalize_name(name)
    if name in table.columns:
        return name
    slug = aliases.slugify_name(name)
    matches = [column for column in table.columns if slug and aliases.slugify_name(column) == slug]
    if len(matches) == 1:
        return matches[0]
    unnamed = get_default_name((cells.parse_integer(name) or 0) - 1)
    return unnamed if unnamed in table.columns else None


def split_names(text: str, tables: Sequence[Table]) -> list[str]:
    """Return the names in "A,B", unless a column of `tables` has that very name."""
    is_one_name = any("," in (find_column(table, text) or "") for table in tables)
    return [text] if is_one_name else text.split(",")


def require_columns(table: Table, names: Sequence[str], key: str) -> ColumnNames:
    """Return the columns `names`, or raise an error about the option `key`."""
    columns = []
    for name in names:
        if (column := find_column(table, name)) is None:
            suggestion = suggest_closest(name, table.columns[:2000])
            raise FourfoldError(
                t"there is no column {quote_text(name)} for {Option(key)}.",
                f"{suggestion} {describe_inventory(table)}".strip(),
                table.file,
            )
        columns.append(column)
    return tuple(columns)


def _require_option(table: Table, text: str, key: str) -> ColumnNames:
    """Return the columns that the option `key` names with `text`."""
    if text == NONE and key != "truth":
        return ()
    columns = require_columns(table, split_names(text, [table]), key)
    if len(columns) > 1 and key not in ("truth", "prediction", "score", "id"):
        fix = t"Write {Option(key, columns[0])}."
        raise FourfoldError(t"{Option(key)} takes one column.", fix, table.file)
    return columns


def list_breakdowns(options: InputOptions, tables: Sequence[Table]) -> tuple[tuple[str, ...], ...]:
    """Return the names that each value of the `by` option crosses."""
    texts = dict.fromkeys(text for text in options.by if text != NONE)
    return tuple(tuple(dict.fromkeys(split_names(text, tables))) for text in texts)


def look_up_options(
    table: Table, options: InputOptions, partner: Table | None = None, has_truth: bool = True
) -> NamedColumns:
    """Return the columns of `table` that `options` name.

    `partner` is the other table of a join, and `has_truth` says which of the two `table` is.
    A column that only `partner` has is left to it.
    """

    def is_only_in_partner(text: str) -> bool:
        names = split_names(text, [table])
        is_in_table = text == NONE or all(find_column(table, name) for name in names)
        return not is_in_table and partner is not None and bool(find_column(partner, text))

    roles: dict[RowRole, ColumnNames] = {}
    for role in ROW_ROLES:
        if not isinstance(text := getattr(options, role), str):  # unset, or a constant cost
            continue
        if not is_only_in_partner(text):
            roles[role] = _require_option(table, text, role)
        elif role != "id":  # the id may have another name in this table
            roles[role] = ()
    breakdowns = list_breakdowns(options, [table, *filter(None, [partner])])
    names = [name for names in breakdowns for name in names if not is_only_in_partner(name)]
    groups = dict(zip(names, require_columns(table, names, "by"), strict=True))
    truth = _require_option(table, options.truth, "truth") if options.truth and has_truth else None
    if partner is not None and has_truth:
        return NamedColumns(truth, (), (), (), roles, groups)
    if options.probabilities and set(options.score) - {NONE}:
        raise FourfoldError(
            t"{Option('score')} and {Option('probabilities')} both give scores.", "Keep one."
        )
    predictions = _require_blocks(table, options.prediction, "prediction")
    scores = _require_blocks(table, options.score, "score")
    if options.probabilities == (NONE,):
        scores = scores or ()
    elif options.probabilities:
        scores = (require_columns(table, options.probabilities, "probabilities"),)
    confidence = options.confidence and _require_option(table, options.confidence, "confidence")
    return NamedColumns(
        truth, predictions, scores, confidence if confidence != "" else None, roles, groups
    )


def _require_blocks(table: Table, texts: Sequence[str], key: str) -> tuple[ColumnNames, ...] | None:
    """Return the columns of each value of the repeatable option `key`, or None if it is unset."""
    if not texts:
        return None
    return tuple(block for text in texts if (block := _require_option(table, text, key)))
