"""The resolver: from table profiles and options to the `InputSchema`, or to a question."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fourfold.dataset import PERIOD_KEY
from fourfold.errors import FourfoldError, Option
from fourfold.inputs import aliases, cells
from fourfold.inputs.bins import parse_bin_rules
from fourfold.inputs.columns import ColumnNames
from fourfold.inputs.features import resolve_features
from fourfold.inputs.label_lists import count_labels, resolve_list_format
from fourfold.inputs.labels import check_class_count
from fourfold.inputs.limits import MAX_CLASSES
from fourfold.inputs.models import select_models
from fourfold.inputs.multilabel import are_indicators, name_indicators
from fourfold.inputs.named_columns import NamedColumns, describe_inventory, list_breakdowns
from fourfold.inputs.options import InputOptions
from fourfold.inputs.profile import TableProfile
from fourfold.inputs.questions import Choice, InputQuestion
from fourfold.inputs.resolve_classes import ResolvedTable, resolve_classes
from fourfold.inputs.resolve_ids import list_checked_ids, resolve_join, resolve_pairing_ids
from fourfold.inputs.resolve_splits import check_judged_split
from fourfold.inputs.rules import repeats, rows
from fourfold.inputs.rules.candidates import Candidate, create_explicit, select_candidate
from fourfold.inputs.rules.outputs import OutputTable, TruthSummary
from fourfold.inputs.rules.prefetch import prefetch_candidates
from fourfold.inputs.rules.truth import propose_truths, suggest_truths
from fourfold.inputs.schema import Assignment, InputSchema, RowRole, TableSchema

_MAX_SPELLINGS_PER_CLASS = 20


@dataclass(frozen=True)
class InputTable:
    """A table to resolve, with what the options and its file's name say about it."""

    profile: TableProfile
    named: NamedColumns
    file_split: str | None = None
    file_model: str | None = None


class _RoleTracker:
    """The row roles that one table's columns have so far, and the columns that are still free."""

    def __init__(self, table: InputTable) -> None:
        self.table, self.profile, self.named = table, table.profile, table.named
        self.roles: dict[RowRole, Assignment] = {
            role: Assignment(columns, "option") for role, columns in table.named.roles.items()
        }
        self.taken = set(table.named.list_columns())

    def list_free_columns(self) -> list[str]:
        """Return the columns with no role. Grouping by `label` or `pred` leaves it free."""
        names = ((column, aliases.parse_name(column)) for column in self.named.groups.values())
        grouped = {column for column, name in names if not (name.is_truth or name.is_prediction)}
        return [c for c in self.profile.columns if c not in self.taken and c not in grouped]

    def assign_role(self, role: RowRole, candidate: Candidate | None) -> None:
        if candidate:
            self.roles[role] = Assignment(candidate.columns, candidate.rule)
            self.taken.update(candidate.columns)

    def resolve_split(self) -> None:
        if "split" not in self.roles:
            unused = [column for column in self.profile.columns if column not in self.taken]
            free = self.list_free_columns()
            candidates = [
                candidate
                for candidate in rows.propose_splits(self.profile, unused)
                if candidate.strength == "conventional" or candidate.columns[0] in free
            ]
            self.assign_role("split", select_candidate(candidates, self.profile.file))

    def resolve_sample_weight(self) -> None:
        if "sample_weight" not in self.roles:
            candidates = rows.propose_weights(self.profile, self.list_free_columns())
            self.assign_role("sample_weight", select_candidate(candidates, self.profile.file))

    def resolve_count(self, class_columns: ColumnNames) -> None:
        if "count" not in self.roles:
            candidates = rows.propose_counts(self.profile, self.list_free_columns(), class_columns)
            self.assign_role("count", select_candidate(candidates, self.profile.file))

    def resolve_model_column(self, truth: ColumnNames) -> None:
        """Decide whether the table stacks models, and if so which id pairs their rows."""
        free = self.list_free_columns()
        is_named = "model_column" in self.roles
        if not (
            self.get_columns("model_column") if is_named else any(map(rows.has_model_name, free))
        ):
            return
        key = self.get_columns("id") if "id" in self.roles else rows.find_case_id(self.profile)
        if not is_named:
            count = next(iter(self.get_columns("count")), None)
            candidates = rows.propose_model_columns(self.profile, free, truth, key, count)
            self.assign_role("model_column", select_candidate(candidates, self.profile.file))
        if self.get_columns("model_column") and key and "id" not in self.roles:
            self.assign_role("id", Candidate("id", key, "name"))

    def resolve_repeat(self, truth: ColumnNames) -> None:
        """Decide whether the table holds its cases several times. A `by` column may say so too."""
        if "repeat" not in self.roles:
            unused = [column for column in self.profile.columns if column not in self.taken]
            count, key = next(iter(self.get_columns("count")), None), self.get_columns("id")
            candidates = repeats.propose_repeats(self.profile, unused, truth, key, count)
            self.assign_role("repeat", select_candidate(candidates, self.profile.file))

    def get_columns(self, role: RowRole) -> ColumnNames:
        return self.roles[role].columns if role in self.roles else ()

    def build_schema(self) -> TableSchema:
        """Return the table's schema without its truth and models."""
        return TableSchema(
            roles=dict(self.roles),
            groups=dict(self.named.groups),
            checked_ids=list_checked_ids(self.profile, self.roles, self.named),
            file_split=None if self.get_columns("split") else self.table.file_split,
            file_model=self.table.file_model,
        )


def resolve_schema(
    outputs: Sequence[InputTable], truth_input: InputTable | None, options: InputOptions
) -> InputSchema:
    """Return the schema of the `outputs`, whose truth is in them or in `truth_input`.

    Raise InputQuestion where the data allow several readings that give different numbers.
    """
    trackers = list(map(_RoleTracker, outputs))
    truth_tracker = _RoleTracker(truth_input) if truth_input else None
    every = [*filter(None, [truth_tracker]), *trackers]
    for tracker in every:
        prefetch_candidates(tracker.profile, tracker.named, tracker.list_free_columns())
        tracker.resolve_split()
        tracker.resolve_sample_weight()
    shared_truth = None
    if truth_tracker:
        shared_truth = _resolve_truth(truth_tracker, trackers[0], options)
        _assign_join_ids(truth_tracker, trackers)
    resolved = []
    for tracker in trackers:
        truth = shared_truth or _resolve_truth(tracker, tracker, options)
        truth_key = truth_tracker.get_columns("id") if truth_tracker else ()
        free, key = tracker.list_free_columns(), tracker.get_columns("id")
        table = OutputTable(tracker.profile, free, truth, options.missing, truth_key, key)
        models = select_models(table, tracker.named, options)
        predicted = [name for m in models if m.prediction for name in m.prediction.columns]
        tracker.taken.update(
            predicted, (name for m in models if m.score for name in m.score.columns)
        )
        own_truth = () if truth_tracker else truth.candidate.columns
        tracker.resolve_count((*own_truth, *predicted) if own_truth else ())
        tracker.resolve_model_column(own_truth)
        tracker.resolve_repeat(own_truth)
        resolved.append(ResolvedTable(table, models))
    if truth_tracker:
        truth_tracker.resolve_count(())
    elif len({table.file_model for table in outputs}) > 1:
        unassigned = [tracker for tracker in trackers if "id" not in tracker.roles]
        for tracker, candidate in zip(
            unassigned, resolve_pairing_ids([t.profile for t in unassigned]), strict=True
        ):
            tracker.assign_role("id", candidate)
    classes = resolve_classes(resolved, options)
    tables = [
        replace(
            tracker.build_schema(),
            truth=None if truth_tracker else truth_source,
            models=models,
            rejected=tuple(columns for model in table.models for columns in model.rejected),
        )
        for tracker, table, truth_source, models in zip(
            trackers, resolved, classes.truths, classes.models, strict=True
        )
    ]
    truth_table = None
    if truth_tracker:
        truth_table = replace(truth_tracker.build_schema(), truth=classes.truths[0])
    schemas = [*filter(None, [truth_table]), *tables]
    check_judged_split([tracker.profile for tracker in every], schemas, options)
    breakdowns = list_breakdowns(options, [tracker.profile.table for tracker in every])
    breakdowns = breakdowns or tuple((name,) for name in outputs[0].named.groups)
    _check_time_options(schemas, breakdowns, options)
    scores = [model.score for table in tables for model in table.models if model.score]
    if options.score_class is not None and not any(len(score.classes) == 1 for score in scores):
        raise FourfoldError(
            t"{Option('score_class')} is for a single column of scores for two classes.",
            t"Name that column with {Option('score', 'COL')}, or remove the option.",
        )
    profiles = (tracker.profile for tracker in every)
    features = resolve_features(
        list(zip(profiles, schemas, strict=True)), options, outputs[0].named.features
    )
    return InputSchema(
        classes.task,
        classes.labels,
        classes.positive,
        classes.positive_rule,
        tuple(tables),
        truth_table,
        breakdowns,
        bins=parse_bin_rules(options, [name for names in breakdowns for name in names]),
        date_order=options.date_order,
        features=features,
    )


def _check_time_options(
    tables: Sequence[TableSchema], breakdowns: Sequence[tuple[str, ...]], options: InputOptions
) -> None:
    """Raise for an option on dates without `time`, or for groups that are named like periods."""
    if not any(table.get_columns("time") for table in tables):
        if key := next((key for key in ("period", "date_order") if getattr(options, key)), None):
            raise FourfoldError(
                t"{Option(key)} needs a column of dates.", t"Name it with {Option('time', 'COL')}."
            )
    elif any(name.casefold() == PERIOD_KEY for names in breakdowns for name in names):
        raise FourfoldError(
            t"{Option('by', PERIOD_KEY)} has the name that results by {Option('time')} go by.",
            "Rename that column, or leave out one of the two.",
        )


def _assign_join_ids(truth: _RoleTracker, outputs: Sequence[_RoleTracker]) -> None:
    """Give the id role to the columns that join each of `outputs` to `truth`."""
    pairs = [
        resolve_join(
            (truth.profile, output.profile),
            (truth.list_free_columns(), output.list_free_columns()),
            (truth.named.roles.get("id"), output.named.roles.get("id")),
        )
        for output in outputs
    ]
    if len({left and left.columns for left, _ in pairs}) > 1:
        raise FourfoldError(
            f"the files of predictions do not share one id with {truth.profile.file}.",
            t"Give each of them the same id column, and name it with {Option('id')}.",
        )
    for output, (left, right) in zip(outputs, pairs, strict=True):
        truth.assign_role("id", left)
        output.assign_role("id", right)


def _resolve_truth(
    tracker: _RoleTracker, output: _RoleTracker, options: InputOptions
) -> TruthSummary:
    """Return the truth in `tracker`'s table, which the columns of `output` predict."""
    profile, free = tracker.profile, tracker.list_free_columns()
    named_outputs = (*(output.named.predictions or ()), *(output.named.scores or ()))
    outputs = [*output.list_free_columns(), *(name for block in named_outputs for name in block)]
    if tracker.named.truth:
        candidates = [create_explicit("truth", tracker.named.truth)]
    else:
        candidates = propose_truths(profile, free, output.profile, outputs)
    candidate = select_candidate(candidates, profile.file)
    if candidate is None:
        advice = t"{Option('truth')} names the column of actual classes"
        raise InputQuestion(
            f"no column is named like the truth. {describe_inventory(profile.table)}",
            (Choice({"truth": c}) for c in suggest_truths(profile, free, output.profile, outputs)),
            profile.file,
            advice
            + (
                t"."
                if output is not tracker
                else t", and {Option('truth_file')} a file that holds it."
            ),
        )
    tracker.taken.update(candidate.columns)
    if are_indicators(profile, candidate.columns):
        labels = name_indicators(profile, candidate.columns, options)
        return TruthSummary(profile, candidate, labels, is_indicators=True, is_multilabel=True)
    (column,) = candidate.columns
    values = profile.read_columns([column]).text[column].values
    is_huge = len(values) > _MAX_SPELLINGS_PER_CLASS * MAX_CLASSES and not options.label_separator
    if is_huge and not any(mark in "".join(values) for mark in "[{|;, "):
        check_class_count(len(values), column, profile.file)  # before each value is parsed
    explicit = [block[0] for block in output.named.predictions or () if len(block) == 1]
    predictions = explicit or [c for c in outputs if aliases.parse_name(c).is_prediction]
    texts = [*profile.count_values(column)]
    for name in predictions:
        summary = output.profile.profile_column(name)
        if not (summary.has_fractions or summary.width > 1):
            texts += output.profile.count_values(name)
    list_format = resolve_list_format(texts, options, column, profile.file)
    counts, lengths = count_labels(profile.count_values(column), list_format, column, profile.file)
    classes = cells.list_classes([*counts, *options.labels], options.missing)
    if options.labels and set(map(cells.get_class_key, options.labels)).isdisjoint(
        map(cells.get_class_key, counts)
    ):
        classes = list(options.labels)  # the truth numbers them
    is_multilabel = bool(list_format.separator) or set(lengths) != {1}
    return TruthSummary(
        profile, candidate, classes, is_indicators=False, is_multilabel=is_multilabel
    )
