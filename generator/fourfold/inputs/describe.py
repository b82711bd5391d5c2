"""An `InputSchema` in words, for the terminal and the report."""

from collections.abc import Iterator, Sequence

from fourfold.dataset import Reading
from fourfold.formatting import format_count
from fourfold.inputs import aliases
from fourfold.inputs.join import Pairing
from fourfold.inputs.options import InputOptions
from fourfold.inputs.profile import TableProfile
from fourfold.inputs.quoting import describe_columns, quote_list, quote_text
from fourfold.inputs.schema import (
    OTHER_TEXT,
    ClassSource,
    InputSchema,
    RowRole,
    ScoreSource,
    TableSchema,
)

# For each role: its title, and what follows from it.
_ROW_ROLES: frozendict[RowRole, tuple[str, str]] = frozendict({
    "split": ("Split", ""),
    "count": ("Count", ": cases in each row"),
    "model_column": ("Models", ": each value is a model"),
    "sample_weight": ("Weights", ""),
    "cost_fn": ("Cost of a miss", ""),
    "cost_fp": ("Cost of a false alarm", ""),
    "repeat": ("Repeats", ": each value holds the same cases again"),
    "fold": ("Folds", ""),
    "cluster": ("Cluster", ""),
    "time": ("Time", ""),
    "id": ("Id", ""),
})  # fmt: skip
_PAIRINGS: frozendict[Pairing, str] = frozendict({
    "id": "by id",
    "position": "by position: the truth runs alike for every model",
    "sorted": "none: the rows have no id and are sorted by class, so their order proves nothing",
    "different": "none: the models' rows are not the same cases",
})  # fmt: skip
_REJECTIONS = frozendict({
    ("score", "disagreement"): "not these predictions' scores",
    ("score", "grade"): "it says whether each prediction was right",
    ("prediction", "disagreement"): "not this score's classes",
})  # fmt: skip
_POSITIVE_RULES = frozendict({
    "values": ", by its name",
    "name": ", which the score is named after",
    "predictions": ", which the score rises with predictions of",
})  # fmt: skip


def describe_schema(
    schema: InputSchema,
    profiles: Sequence[TableProfile],
    truth_profile: TableProfile | None,
    pairing: Pairing | None,
    options: InputOptions,
) -> tuple[Reading, ...]:
    """Return how each role was read, marking inferences that change n, the split or a score."""
    tables = [*filter(None, [schema.truth_table]), *schema.tables]
    sources = [*filter(None, [truth_profile]), *profiles]
    readings = [
        reading for table in tables for reading in _describe_classes(table, schema, options)
    ]
    if OTHER_TEXT in schema.labels.names:
        description = (
            f"predictions that are no class are the one wrong class {quote_text(OTHER_TEXT)}"
        )
        readings.append(Reading("Labels", description, affects_result=True))
    if schema.positive is not None:
        reason = _POSITIVE_RULES.get(schema.positive_rule or "", "")
        readings.append(Reading("Positive class", quote_text(schema.positive) + reason))
    readings += [reading for table in tables for reading in _describe_rows(table)]
    groups = {name: column for table in tables for name, column in table.groups.items()}
    for names in schema.breakdowns:
        crossed = " crossed with ".join(quote_text(groups[name]) for name in names)
        readings.append(Reading("Groups", f"column {crossed}"))
    if schema.features:
        readings.append(Reading("Slices", f"searched in {describe_columns(list(schema.features))}"))
    if schema.truth_table:
        key = ",".join(schema.truth_table.get_columns("id"))
        how = f"on {quote_text(key)}" if key else "by position"
        is_assumed = "id" not in schema.truth_table.roles
        readings.append(Reading("Truth file", f"matched to the predictions {how}", is_assumed))
    if pairing:
        readings.append(Reading("Pairing", _PAIRINGS[pairing], pairing != "id"))
    readings += [note for source in sources for note in source.table.notes]
    unused: dict[str, None] = {}
    for table, source in zip(tables, sources, strict=True):
        used = {*table.list_used_columns(), *(c for r in table.rejected for c in r.columns)}
        used.update(schema.features)
        unused |= {c: None for c in source.columns if not (c in used or aliases.is_index_name(c))}
    if unused:
        readings.append(Reading("Not used", describe_columns(list(unused))))
    if options.round_scores is not None:
        places = format_count(options.round_scores, "decimal place")
        readings.append(Reading("Rounding", f"scores rounded to {places} before anything else"))
    return tuple(dict.fromkeys(readings))


def _describe_rows(table: TableSchema) -> Iterator[Reading]:
    for role, (title, meaning) in _ROW_ROLES.items():
        if columns := table.get_columns(role):
            is_inferred = table.roles[role].rule != "option" and role != "id"
            yield Reading(title, describe_columns(columns) + meaning, is_inferred)
    for columns in table.checked_ids:
        yield Reading("Id", describe_columns(columns))
    if table.file_split:
        yield Reading("Split", "named by each file", affects_result=True)
    if table.file_model:
        yield Reading("Models", "one for each file, named after it")


def _describe_classes(
    table: TableSchema, schema: InputSchema, options: InputOptions
) -> Iterator[Reading]:
    if table.truth:
        yield from _describe_source("Truth", table.truth, schema)
    for model in table.models:
        if model.prediction:
            yield from _describe_source("Prediction", model.prediction, schema)
        if model.score:
            yield _describe_score(model.score, schema, options)
    for rejected in table.rejected:
        reason = _REJECTIONS[rejected.role, rejected.reason]
        yield Reading(
            "Not used", f"{describe_columns(rejected.columns)}: {reason}", affects_result=True
        )


def _describe_source(title: str, source: ClassSource, schema: InputSchema) -> Iterator[Reading]:
    description = describe_columns(source.columns)
    if schema.task == "multilabel":
        description += (
            ", with 0 or 1 for each label"
            if source.indicator_labels
            else ", taken for lists of labels"
        )
    elif source.indicator_labels:
        description += ", one-hot rows taken for one class each"
    yield Reading(title, description, source.rule in ("qualified_name", "label"))
    if source.translations:
        names = {schema.labels.get_key(name): name for name in schema.labels.names}
        pairs = [f"{key} as {names.get(to, to)}" for key, to in sorted(source.translations.items())]
        more = " and so on" if len(pairs) > 3 else ""
        yield Reading(
            "Labels", f"in {quote_text(source.columns[0])}, read {', '.join(pairs[:3])}{more}"
        )


def _describe_score(source: ScoreSource, schema: InputSchema, options: InputOptions) -> Reading:
    columns, positive = describe_columns(source.columns), quote_text(schema.positive or "")
    if not source.classes:
        description = f"{columns}, taken for confidence in the predicted class"
        if schema.positive is not None:
            description += f" and turned into the probability of {positive}"
        return Reading("Confidence", description, source.class_rule != "option")
    is_per_class = len(source.classes) > 1
    kind = {
        "percent": "taken for percentages",
        "softmax": "taken for logits and put through softmax",
        "probability": "taken for probabilities",
        "logit": "taken for logits",
        "raw": "taken for raw scores, not probabilities",
    }[source.transform or source.kind]
    is_inferred = source.rule == "qualified_name" or bool(
        source.transform and not options.score_kind
    )
    if is_per_class:
        binding = "bound to classes by name"
        if source.class_rule == "position":
            order = "the given order" if schema.labels.is_declared else "sorted order"
            binding = f"taken in {order}: {quote_list(source.classes, max_items=4)}"
            is_inferred |= not schema.labels.is_declared
        return Reading("Scores", f"{columns}, {binding}, {kind}", is_inferred)
    if source.classes[0] == schema.positive:
        return Reading("Score", f"{columns}, {kind}, higher for {positive}", is_inferred)
    if source.class_rule == "option":
        effect = (
            "so a low one is flagged"
            if source.kind == "raw"
            else f"so it is turned round, and thresholds are on the {source.kind} of {positive}"
        )
        description = f"{columns}, {kind}, higher for {quote_text(source.classes[0])}, {effect}"
        return Reading("Score", description, affects_result=source.kind != "raw")
    evidence = "its name" if source.class_rule == "name" else "the predictions"
    description = (
        f"{columns}, {kind}; by {evidence} it scores {quote_text(source.classes[0])}, so it is "
        f"turned round to score {positive}"
    )
    return Reading("Score", description, affects_result=True)
