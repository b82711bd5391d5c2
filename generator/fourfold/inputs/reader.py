"""The entry points: FILE arguments or a table in, a `Dataset` out."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fourfold.dataset import Dataset
from fourfold.errors import FourfoldError, Option
from fourfold.inputs import paths
from fourfold.inputs.confusion_matrix import is_matrix_file, read_matrix
from fourfold.inputs.counts import read_counts
from fourfold.inputs.load import load_dataset
from fourfold.inputs.named_columns import NONE, NamedColumns, find_column, look_up_options
from fourfold.inputs.options import InputOptions
from fourfold.inputs.profile import TableProfile
from fourfold.inputs.questions import Choice, InputQuestion, read_or_ask
from fourfold.inputs.quoting import describe_columns, quote_list
from fourfold.inputs.readers.table import Table
from fourfold.inputs.resolve import InputTable, resolve_schema
from fourfold.inputs.rules.rows import has_model_name, has_weight_name
from fourfold.inputs.schema import NUMBER_ROLES, InputSchema
from fourfold.inputs.sources import SourceOpener, create_opener


def list_input_paths(files: Sequence[str], options: InputOptions, base: Path) -> list[Path]:
    """Return every file that `read_files` would read."""
    arguments = [a for a in _list_arguments(files, options) if a != paths.STANDARD_INPUT]
    return list(dict.fromkeys(p for a in arguments for p in paths.expand_argument(a, base)))


def read_files(
    files: Sequence[str],
    options: InputOptions,
    base: Path,
    stored_schema: Mapping[str, Any] | None = None,
) -> Dataset:
    """Read `files`, relative to `base`, or the counts or matrix that `options` give.

    With `stored_schema`, the `input_schema` of a report, the numbers follow from it alone.
    """
    with open_inputs(files, options, base) as inputs:
        if stored_schema:
            return inputs.replay_schema(InputSchema.from_record(stored_schema), options)
        return read_or_ask(inputs.read_dataset, options)


@contextmanager
def open_inputs(files: Sequence[str], options: InputOptions, base: Path) -> Iterator[FileInputs]:
    """Yield the inputs `files`, whose temporary copies last until the context ends."""
    files = [file for file in files if file != options.matrix]  # FILE may also be named a matrix
    _check_usage(files, options, base)
    with create_opener(base) as opener:
        yield FileInputs(files, opener, options)


@dataclass(frozen=True)
class Profiles:
    """The tables of predictions, and the table of a separate truth."""

    outputs: Sequence[TableProfile]
    truth: TableProfile | None = None


class FileInputs:
    """FILE arguments that can be read under several sets of options, with each read once."""

    def __init__(self, files: Sequence[str], opener: SourceOpener, options: InputOptions) -> None:
        is_expanded = (
            all(map(paths.is_part_name, files)) and len({Path(f).parent for f in files}) == 1
        )
        # The shell may have expanded a pattern to the parts of one table.
        self._arguments = [files] if is_expanded else [[file] for file in files]
        self._opener, self._given_options = opener, options
        self._profiles: dict[tuple[str | None, int | None], Profiles] = {}

    def get_profiles(self, options: InputOptions) -> Profiles:
        """Return the profile of each table, opened as `options` say."""
        if (key := (options.sheet, options.header_row)) not in self._profiles:
            tables = [self._opener.open_table(files, options) for files in self._arguments]
            names = paths.derive_splits_and_models([files[0] for files in self._arguments])
            keep_order = bool(options.truth_file) or any(model for _, model in names)
            truth = options.truth_file and self._opener.open_table([options.truth_file], options)
            self._profiles[key] = Profiles(
                [create_profile(table, options, keep_order) for table in tables],
                create_profile(truth, options, keep_order) if truth else None,
            )
        return self._profiles[key]

    def read_dataset(self, options: InputOptions) -> Dataset:
        """Return the dataset under `options`, or raise the first InputQuestion."""
        dataset = read_counts(options) if options.counts else self._read_tables(options)
        return replace(dataset, sources=self._opener.list_sources())

    def _read_tables(self, options: InputOptions) -> Dataset:
        if options.matrix:
            return read_matrix(self._opener, options.matrix, options)
        profiles, first = self.get_profiles(options), self._arguments[0]
        is_single_file = len(self._arguments) == len(first) == 1 and not profiles.truth
        may_be_matrix = is_single_file and not options.named_columns
        if may_be_matrix and is_matrix_file(
            self._opener, first[0], profiles.outputs[0].table, options
        ):
            return read_matrix(self._opener, first[0], options)
        if options.transpose:
            raise FourfoldError(t"{Option('transpose')} is for a matrix.", "Leave it out.")
        return read_tables(
            *self._list_input_tables(options), options, options != self._given_options
        )

    def _list_input_tables(
        self, options: InputOptions
    ) -> tuple[list[InputTable], InputTable | None]:
        """Return the tables of predictions and of a separate truth, with the columns named."""
        profiles = self.get_profiles(options)
        truth_table = profiles.truth.table if profiles.truth else None
        names = paths.derive_splits_and_models([files[0] for files in self._arguments])
        outputs = [
            InputTable(p, look_up_options(p.table, options, truth_table, not truth_table), *name)
            for p, name in zip(profiles.outputs, names, strict=True)
        ]
        truth = None
        if profiles.truth:
            named = look_up_options(profiles.truth.table, options, outputs[0].profile.table)
            truth = InputTable(profiles.truth, named)
        return outputs, truth

    def replay_schema(self, schema: InputSchema, options: InputOptions) -> Dataset:
        """Return the dataset that the stored `schema` gives.

        Its `input_schema` is the one that the rules give now, so that an edit to `schema` shows.
        """
        profiles = self.get_profiles(options)
        try:
            dataset = load_dataset(profiles.outputs, profiles.truth, schema, options)
        except FourfoldError:
            raise
        except LookupError, TypeError, ValueError:
            cause = "the report's input_schema does not describe these files."
            raise FourfoldError(cause, "Use the report as it was written.") from None
        resolved = None
        with suppress(FourfoldError):
            resolved = resolve_schema(*self._list_input_tables(options), options).to_record()
        return replace(dataset, sources=self._opener.list_sources(), input_schema=resolved)


def create_profile(
    table: Table, options: InputOptions, keep_order: bool = False, named: NamedColumns | None = None
) -> TableProfile:
    """Return the profile of `table`, whose roles `named` gives if `options` do not.

    Stacked models need their rows in order, to be paired. Weights and costs are never rounded.
    """
    is_stacked = options.model_column != NONE and (
        bool(options.model_column) or any(map(has_model_name, table.columns))
    )
    names = [getattr(options, role) for role in NUMBER_ROLES]
    names += [column for role in NUMBER_ROLES for column in (named.roles[role] if named else ())]
    exact_columns = {
        *filter(None, (find_column(table, name) for name in names if isinstance(name, str))),
        *filter(has_weight_name, table.columns),
    }
    return TableProfile(table, keep_order or is_stacked, options.round_scores, exact_columns)


def read_tables(
    outputs: Sequence[InputTable], truth: InputTable | None, options: InputOptions, is_offered: bool
) -> Dataset:
    """Resolve the schema of the tables and load them. `is_offered` marks the trial of a choice."""
    profiles = [table.profile for table in (*outputs, *filter(None, [truth]))]
    try:
        schema = resolve_schema(outputs, truth, options)
    except FourfoldError:
        # A column that cannot be read looks like no role, so that is the real cause.
        for profile in profiles:
            for error in profile.table.unreadable_columns.values():
                raise error from None
        raise
    dropped = [r.columns for t in schema.tables for r in t.rejected if r.role == "prediction"]
    if is_offered and dropped:  # an offered option never leaves out predictions without saying so
        raise InputQuestion(
            f"the predictions in {describe_columns(dropped[0])} may be another model's.",
            [Choice({"prediction": (NONE,)}, "leave out the predictions")],
        )
    return load_dataset(profiles[: len(outputs)], truth.profile if truth else None, schema, options)


def read_table(table: Table, options: InputOptions, named: NamedColumns | None = None) -> Dataset:
    """Read a `table` that is in memory. `named` gives its roles in place of the column options."""
    if options.truth_file or options.matrix or options.counts:
        raise FourfoldError(
            t"{Option('truth_file')}, {Option('matrix')} and {Option('counts')} cannot be used "
            t"with data that is in memory.",
            "Join the truth to the predictions first.",
        )
    if table.is_empty:
        raise FourfoldError("there are no rows of data.", "Check the step that made them.")
    profile = create_profile(table, options, named=named)

    def read_dataset(trial_options: InputOptions) -> Dataset:
        output = InputTable(profile, named or look_up_options(table, trial_options))
        return read_tables([output], None, trial_options, trial_options != options)

    return replace(read_or_ask(read_dataset, options), memory_table=table)


def _list_arguments(files: Sequence[str], options: InputOptions) -> list[str]:
    return [*files, *filter(None, (options.truth_file, options.matrix))]


def _check_usage(files: Sequence[str], options: InputOptions, base: Path) -> None:
    counts, matrix = Option("counts"), Option("matrix")
    if sum(map(bool, (files, options.counts, options.matrix))) != 1:
        raise FourfoldError(
            t"a file of predictions, {counts} and {matrix} cannot be used together."
            if files or options.counts
            else "there is no input.",
            t"Give a predictions FILE, {Option('counts', 'tp=40,fn=10,fp=5,tn=45')} or {matrix}.",
        )
    if not files and (options.named_columns or options.truth_file):
        columns = quote_list(options.named_columns, "or")
        missing = f"column {columns}" if columns else "rows to match with a truth file"
        raise FourfoldError(
            t"{counts if options.counts else matrix} has no {missing}.",
            t"Leave out options such as {Option('score')}, {Option('by')} and "
            t"{Option('truth_file')}, or give a predictions FILE.",
        )
    for key in () if files else ("bins", "period", "date_order", "score_class"):
        if getattr(options, key):
            raise FourfoldError(t"{Option(key)} needs a file of predictions.", "Leave it out.")
    if options.transpose and options.counts:
        raise FourfoldError(t"{Option('transpose')} is for a matrix.", "Leave it out.")
    seen: set[Path] = set()
    for argument in _list_arguments(files, options):
        is_piped = argument == paths.STANDARD_INPUT
        found = [base / argument] if is_piped else paths.expand_argument(argument, base)
        if seen & (resolved := {path.resolve() for path in found}):
            raise FourfoldError("this is given twice.", "Name each file once.", argument)
        seen |= resolved
