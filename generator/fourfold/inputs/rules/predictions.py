"""Rules for the column of predicted classes."""

from dataclasses import replace

from fourfold.inputs import aliases
from fourfold.inputs.profile import MIN_EVIDENCE_ROWS
from fourfold.inputs.rules.candidates import Candidate
from fourfold.inputs.rules.outputs import PLAIN, QUALIFIED, SUGGESTED, OutputTable
from fourfold.inputs.rules.truth import is_recoding, list_data_columns
from fourfold.inputs.schema import Rule

MIN_CLASS_SHARE = 0.5  # of the rows of a column that is not plainly named
MAX_ACCURACY_OF_LABEL = 0.95  # above it, a `label` is likelier a copy of the truth than a model


def has_plain_prediction_name(table: OutputTable, column: str) -> bool:
    """Return whether `column` is named `pred`, or `pred_X` where the truth is X."""
    name = aliases.parse_name(column)
    return name.role == "prediction" and name.subject in ("", table.truth.subject)


def propose_predictions(table: OutputTable, free: list[str]) -> list[Candidate]:
    """Return the candidates among `free` that have the highest precedence."""
    return (
        _propose_plain_names(table, free)
        or _propose_labels(table, free)
        or _propose_other_names(table, free, "prediction")
        or _propose_other_names(table, free, "output")
    )


def propose_stem_models(table: OutputTable) -> list[tuple[Candidate, Candidate]]:
    """Return each prediction and score that share a stem, as glm_pred and glm_proba do."""
    names = {column: aliases.parse_name(column) for column in table.free}
    stems = {name.subject for name in names.values() if name.role == "score"} - {""}
    free = [column for column, name in names.items() if name.subject in stems]
    pairs = []
    for prediction in _propose_other_names(table, free, "prediction"):
        stem = names[prediction.columns[0]].subject
        scores = [c for c in free if names[c].role == "score" and names[c].subject == stem]
        if len(scores) == 1 and table.profile.profile_column(scores[0]).is_numeric:
            pairs.append((prediction, Candidate("score", (scores[0],), "stem", precedence=PLAIN)))
    return [(replace(prediction, rule="stem"), score) for prediction, score in pairs]


def _propose_plain_names(table: OutputTable, free: list[str]) -> list[Candidate]:
    profile = table.profile
    named = (column for column in free if has_plain_prediction_name(table, column))
    columns = [column for column in named if not table.holds_scores([column])]
    if len(columns) > 1:  # an empty column, or the classes in another spelling, is no rival
        columns = list(filter(table.compute_class_share, columns)) or columns
        best = max(columns, key=table.compute_class_share)
        columns = [c for c in columns if c == best or not is_recoding(profile, best, c)]
    return [Candidate("prediction", (column,), "name", precedence=PLAIN) for column in columns]


def copies_truth(table: OutputTable, column: str) -> bool:
    """Return whether `column` is the truth once more. A copy in another file may be outdated."""
    min_accuracy = MAX_ACCURACY_OF_LABEL if table.is_joined else 1
    has_evidence = table.profile.row_count >= MIN_EVIDENCE_ROWS
    return has_evidence and table.compute_accuracy(column) >= min_accuracy


def _propose_labels(table: OutputTable, free: list[str]) -> list[Candidate]:
    """Propose a `label` that stands beside a clearer truth, or whose truth is in another file."""
    truth, profile = table.truth.candidate, table.profile
    is_truth_unambiguous = (
        truth.rule == "option" or aliases.parse_name(truth.columns[0]).role == "truth"
    )
    if not (table.is_joined or is_truth_unambiguous):
        return []
    if not table.is_joined and (qualified := _propose_other_names(table, free, "prediction")):
        return qualified
    candidates = []
    for column in free:
        name = aliases.parse_name(column)
        is_label = name.is_truth and name.role != "truth"
        has_truth_name = column == table.truth_named_column and name.role != "truth"
        if not (is_label or has_truth_name) or table.holds_scores([column]):
            continue
        is_only_data_column = table.is_joined and list_data_columns(profile, table.free) == [column]
        if not (is_only_data_column or table.is_joined or table.compute_class_share(column)):
            continue
        is_copy = not is_only_data_column and copies_truth(table, column)
        is_submitted = table.is_joined or aliases.slugify_name(column) in ("label", "labels")
        if is_submitted and not is_copy:
            rule: Rule = "name" if table.is_joined else "label"
            candidates.append(Candidate("prediction", (column,), rule, precedence=PLAIN))
        else:
            candidates.append(Candidate("prediction", (column,), "label", "suggestion", SUGGESTED))
    conventional = [candidate for candidate in candidates if candidate.precedence == PLAIN]
    return conventional or _propose_other_names(table, free, "prediction") or candidates


def _propose_other_names(table: OutputTable, free: list[str], role: str) -> list[Candidate]:
    """Propose columns of classes that are named like xgb_pred, or vaguely like `response`."""
    names = {column: aliases.parse_name(column) for column in table.profile.columns}
    other_subjects = {n.subject for n in names.values() if n.role in ("truth", "label", None)}
    columns = [
        column
        for column in free
        if names[column].role == role
        and (role == "output" or names[column].subject not in other_subjects)
        and not table.holds_scores([column])
        and table.compute_class_share(column) > MIN_CLASS_SHARE
    ]
    if role == "output":
        return [Candidate("prediction", (c,), "name", "suggestion", SUGGESTED) for c in columns]
    return [Candidate("prediction", (c,), "qualified_name", precedence=QUALIFIED) for c in columns]
