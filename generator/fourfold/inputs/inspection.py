"""What `fourfold inspect` reports: the columns, and the schema or its open questions."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fourfold.dataset import Dataset
from fourfold.errors import FourfoldError, OptionValue
from fourfold.formatting import format_count, format_number
from fourfold.inputs.named_columns import NONE, ROW_ROLES
from fourfold.inputs.options import InputOptions
from fourfold.inputs.profile import TableProfile
from fourfold.inputs.questions import InputQuestion, read_or_ask
from fourfold.inputs.quoting import quote_list
from fourfold.inputs.reader import open_inputs
from fourfold.inputs.schema import InputSchema, ScoreSource, TableSchema

MAX_LISTED_COLUMNS = 60
_MAX_LISTED_VALUES = 6


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    role: str  # "" if it has none, or if a question is open
    content: str


@dataclass(frozen=True)
class TableSummary:
    file: str
    row_count: int
    column_count: int
    columns: Sequence[ColumnSummary]  # at most MAX_LISTED_COLUMNS


@dataclass(frozen=True)
class Inspection:
    """Exactly one of `dataset` and `question` is set. Counted input has no `schema`."""

    tables: Sequence[TableSummary]
    dataset: Dataset | None
    schema: InputSchema | None
    question: InputQuestion | None


def inspect_files(files: Sequence[str], options: InputOptions, base: Path) -> Inspection:
    """Read `files` as a report would, and return what was found."""
    dataset = question = schema = None
    with open_inputs(files, options, base) as inputs:
        try:
            dataset = read_or_ask(inputs.read_dataset, options)
        except InputQuestion as error:
            question = error
        if dataset and dataset.input_schema:
            schema = InputSchema.from_record(dataset.input_schema)
        summaries = []
        if files and (question or schema):
            with suppress(InputQuestion):  # which sheet holds the table
                profiles = inputs.get_profiles(options)
                sources = [*profiles.outputs, *filter(None, [profiles.truth])]
                tables = _list_tables(schema) if schema else [TableSchema()] * len(sources)
                summaries = list(map(_summarize_table, sources, tables, strict=True))
    return Inspection(summaries, dataset, schema, question)


def _list_tables(schema: InputSchema) -> list[TableSchema]:
    return [*schema.tables, *filter(None, [schema.truth_table])]


def _summarize_table(profile: TableProfile, table: TableSchema) -> TableSummary:
    """Summarise the columns of `profile`. In a wide table, those with a role come first."""
    roles: dict[str, str] = {}
    for role, columns in _iter_roles(table):
        roles |= {column: role for column in columns if column not in roles}
    listed = set(sorted(profile.columns, key=lambda c: c not in roles)[:MAX_LISTED_COLUMNS])
    names = [column for column in profile.columns if column in listed]
    with suppress(FourfoldError):  # a column with too many values is described below
        profile.prefetch_columns(names)
    summaries = [ColumnSummary(n, roles.get(n, ""), _describe_content(profile, n)) for n in names]
    return TableSummary(profile.file or "", profile.row_count, len(profile.columns), summaries)


def _iter_roles(table: TableSchema) -> Iterator[tuple[str, Sequence[str]]]:
    if table.truth:
        yield "truth", table.truth.columns
    for model in table.models:
        if model.prediction:
            yield "prediction", model.prediction.columns
        if model.score:
            yield "score" if model.score.classes else "confidence", model.score.columns
    for role, assignment in table.roles.items():
        yield role.replace("_", " "), assignment.columns
    yield "group", list(table.groups.values())
    yield "id", [column for block in table.checked_ids for column in block]


def _describe_content(profile: TableProfile, column: str) -> str:
    """Return the kind, range or values, and missing cells of `column`, in words."""
    try:
        summary = profile.profile_column(column)
        is_categorical = not summary.has_fractions and summary.width == 1
        distinct_count = profile.count_distinct(column) if is_categorical else None
    except FourfoldError:
        return "too many different values to read"
    if summary.kind == "empty":
        return "empty"
    if distinct_count is not None and distinct_count <= _MAX_LISTED_VALUES:
        content = quote_list(filter(None, profile.count_values(column)))
    elif summary.kind == "text":
        content = f"text, {format_count(distinct_count or 0, 'different value')}"
    else:
        noun = "numbers" if summary.has_fractions else "whole numbers"
        noun = f"lists of {summary.width:,} {noun}" if summary.width > 1 else noun
        content = (
            f"{noun} from {format_number(summary.minimum)} to {format_number(summary.maximum)}"
        )
    return f"{content}; {summary.null_count:,} missing" if summary.null_count else content


def convert_to_options(schema: InputSchema) -> dict[str, OptionValue]:
    """Return options that state `schema`, without those on which its tables differ."""
    per_table = list(map(_convert_table, schema.tables))
    options = {k: v for k, v in per_table[0].items() if all(t.get(k) == v for t in per_table)}
    if truth_table := schema.truth_table:
        for key, value in _convert_roles(truth_table).items():
            if options.get(key, NONE) == NONE:
                options[key] = value
        options["id"] = ",".join(truth_table.get_columns("id")) or NONE
    if schema.positive is not None:
        options["positive"] = schema.positive
    if schema.labels.separator:
        options["label_separator"] = schema.labels.separator
    return options


def _convert_roles(table: TableSchema) -> dict[str, OptionValue]:
    options: dict[str, OptionValue] = (
        {"truth": ",".join(table.truth.columns)} if table.truth else {}
    )
    for role in ROW_ROLES:
        if (columns := table.get_columns(role)) or role not in ("id", "fold", "time", "cluster"):
            options[role] = ",".join(columns) or NONE
    return options


def _convert_table(table: TableSchema) -> dict[str, OptionValue]:
    predictions = [model.prediction for model in table.models if model.prediction]
    scores = [model.score for model in table.models if model.score]
    if {len(predictions), len(scores)} - {0, len(table.models)}:  # options cannot pair them up
        return _convert_roles(table)
    options: dict[str, OptionValue] = {
        "prediction": tuple(",".join(source.columns) for source in predictions) or NONE
    }
    if len(scores) == 1 and not scores[0].classes:
        options["confidence"] = scores[0].columns[0]
    elif len(scores) == 1 and len(scores[0].classes) > 1:
        options["probabilities"] = scores[0].columns
    else:
        options["score"] = tuple(",".join(source.columns) for source in scores) or NONE
    if len(kinds := set(map(_get_given_kind, scores))) == 1 and None not in kinds:
        options["score_kind"] = kinds.pop()
    return {**_convert_roles(table), **options}


def _get_given_kind(score: ScoreSource) -> str | None:
    """Return the `score_kind` option under which `score` is read as it is, or None."""
    if not score.classes:
        return None
    return "logit" if score.transform == "softmax" else score.kind
