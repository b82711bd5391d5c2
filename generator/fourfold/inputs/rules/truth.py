"""Rules for the columns that hold the truth."""

from collections.abc import Sequence

import numpy as np

from fourfold.inputs import aliases, cells
from fourfold.inputs.class_names import ClassFinder, list_variable_parts
from fourfold.inputs.columns import combine_keys
from fourfold.inputs.named_columns import find_column
from fourfold.inputs.profile import MIN_EVIDENCE_ROWS, TableProfile
from fourfold.inputs.rules.candidates import Candidate

# Precedence of names: y_true; true_X beside pred_X; label; class; X beside pred_X.
PLAIN_TRUTH, MARKED_SUBJECT, LABEL, GENERIC_LABEL, BARE_SUBJECT = 5, 4, 3, 2, 1
_PRECEDENCE_BY_ROLE = frozendict(truth=PLAIN_TRUTH, label=LABEL, generic_label=GENERIC_LABEL)
MAX_SUGGESTED_COLUMNS = 200


def list_subjects(outputs: Sequence[str]) -> set[str]:
    """Return what the model columns among `outputs` are about: "late" for P_Late1."""
    names = (name for column in outputs for name in (column, *aliases.get_class_patterns(column)))
    parsed = map(aliases.parse_name, names)
    return {name.subject for name in parsed if name.role in ("prediction", "score")} - {""}


def rank_truth_name(column: str, subjects: set[str]) -> int | None:
    """Return the precedence of `column` as a name of the truth, or None if it is no such name."""
    name = aliases.parse_name(column)
    if name.is_truth:
        return _PRECEDENCE_BY_ROLE[name.role or ""]
    if name.subject not in subjects or name.subject.isdigit():
        return None
    if name.role in ("truth", "label"):
        return MARKED_SUBJECT
    return BARE_SUBJECT if name.role is None and not aliases.is_id_name(column) else None


def list_data_columns(profile: TableProfile, free: Sequence[str]) -> list[str]:
    """Return the `free` columns other than ids and row numbers."""

    def is_row_name(column: str) -> bool:
        is_first = column == profile.columns[0] and profile.row_count >= MIN_EVIDENCE_ROWS
        return (
            (is_first or aliases.is_index_name(column))
            and profile.is_unique((column,))
            and not profile.profile_column(column).has_fractions
        )

    columns = [column for column in free if not aliases.is_id_name(column)]
    return columns if len(columns) == 1 else [c for c in columns if not is_row_name(c)]


def propose_truths(
    profile: TableProfile, free: Sequence[str], output: TableProfile, outputs: Sequence[str]
) -> list[Candidate]:
    """Propose the truth among `free`. The model's columns are among `outputs`, in `output`."""
    subjects = list_subjects(outputs)
    ranked = {c: rank for c in free if (rank := rank_truth_name(c, subjects)) is not None}
    if len(ranked) > 1:
        ranked = {c: rank for c, rank in ranked.items() if _holds_classes(profile, c)} or ranked
    has_plain_name = any(aliases.parse_name(column).is_truth for column in ranked)
    if not has_plain_name and (family := _find_indicator_family(profile, free)):
        return [Candidate("truth", family, "stem")]
    is_unnamed_file = output is not profile and not has_plain_name
    if is_unnamed_file and (columns := _find_only_columns(profile, free, output, outputs)):
        return [Candidate("truth", columns, "only_column")]
    if len(ranked) < 2:
        return [_create_candidate(column, rank) for column, rank in ranked.items()]
    predictions = _list_predicted_classes(output, outputs)
    best, *others = sorted(ranked, key=lambda column: -ranked[column])
    recodings = [column for column in others if is_recoding(profile, best, column)]
    has_prediction = any(
        aliases.parse_name(column).role == "prediction"
        and not output.profile_column(column).has_fractions
        for column in outputs
    )
    if output is profile and ranked[best] >= MARKED_SUBJECT and not has_prediction:
        classes = _list_class_keys(profile, best)
        # A `label` with the same classes is then the prediction.
        others = [
            c for c in others if ranked[c] != LABEL or not _has_classes_of(profile, c, classes)
        ]
    fits = {c: _rate_fit(profile, c, outputs, predictions) for c in ranked}
    rivals = [
        column
        for column in others
        if column not in recodings
        and (ranked[column] == ranked[best] or fits[column] >= fits[best])
    ]
    if recodings:
        best = max(
            [best, *recodings],
            key=lambda c: _rate_spelling(profile, c, ranked[c], output, outputs, predictions),
        )
    return [_create_candidate(column, ranked[column]) for column in (best, *rivals)]


def _create_candidate(column: str, precedence: int) -> Candidate:
    is_plain = aliases.parse_name(column).is_truth
    return Candidate("truth", (column,), "name" if is_plain else "stem", precedence=precedence)


def suggest_truths(
    profile: TableProfile, free: Sequence[str], output: TableProfile, outputs: Sequence[str]
) -> list[str]:
    """Return the columns that could be the truth by their values, likeliest first."""
    columns = [
        column
        for column in list_data_columns(profile, free)[-MAX_SUGGESTED_COLUMNS:]
        if aliases.parse_name(column).role not in ("prediction", "score")
        and "derived" not in aliases.parse_name(column).kinds
        and aliases.parse_name(column).alias not in ("count", "split", "vague_split", "model")
    ]
    profile.prefetch_columns(columns)
    columns = [column for column in columns if not profile.profile_column(column).has_fractions]
    varied = [c for c in columns if profile.count_distinct(c) > 1 and _holds_classes(profile, c)]
    predictions = _list_predicted_classes(output, outputs)
    matching = [c for c in varied if predictions and predictions <= _list_class_keys(profile, c)]
    return sorted(
        matching or varied or columns,
        key=lambda c: (
            not aliases.parse_name(c).kinds & {"truth", "label", "filler"},
            profile.count_distinct(c),
            -columns.index(c),
        ),
    )


def _list_class_keys(profile: TableProfile, column: str) -> set[str]:
    return set(map(cells.get_class_key, cells.list_classes(profile.count_values(column))))


def _has_classes_of(profile: TableProfile, column: str, classes: set[str]) -> bool:
    """Return whether `column` holds at least half of the class keys `classes`."""
    return 2 * len(_list_class_keys(profile, column) & classes) >= len(classes)


def _list_predicted_classes(output: TableProfile, outputs: Sequence[str]) -> set[str] | None:
    """Return the class keys in the plainly named prediction columns, or None if there is none."""
    named = (column for column in outputs if aliases.parse_name(column).is_prediction)
    columns = [column for column in named if not output.profile_column(column).has_fractions]
    return set().union(*(_list_class_keys(output, c) for c in columns)) if columns else None


def _holds_classes(profile: TableProfile, column: str) -> bool:
    """Return False for a measurement, an id or free text: most of its values are different."""
    summary = profile.profile_column(column)
    if summary.kind == "empty" or summary.width > 1:
        return summary.is_indicator
    if profile.row_count < MIN_EVIDENCE_ROWS:
        return not summary.has_fractions
    return not summary.has_fractions and 2 * profile.count_distinct(column) <= profile.row_count


def is_recoding(profile: TableProfile, first: str, second: str) -> bool:
    """Return whether two columns are the same classes in different spellings, or copies."""
    summaries = profile.profile_column(first), profile.profile_column(second)
    if any(summary.width > 1 or summary.has_fractions for summary in summaries):
        return False
    batch = profile.read_columns(text=[first, second])
    (left, left_codes), (right, right_codes) = (
        batch.text[column].compute_class_codes() for column in (first, second)
    )
    if len(left) != len(right) or len(left) < 2:
        return False
    pairs = combine_keys([left_codes.astype(np.int64), right_codes.astype(np.int64)])
    if len(np.unique(pairs)) != len(np.unique(left_codes)):
        return False
    if summaries[0].is_numeric != summaries[1].is_numeric:
        return True
    is_copy = np.array_equal(left_codes, right_codes) or set(left).isdisjoint(right)
    return is_copy and profile.row_count >= MIN_EVIDENCE_ROWS


def _count_class_scores(classes: Sequence[str], outputs: Sequence[str]) -> int:
    """Return how many of the columns `outputs` are named after one of `classes`."""
    finder = ClassFinder(classes)
    names = (name for name in outputs if aliases.parse_name(name).role not in _PRECEDENCE_BY_ROLE)
    return sum(finder.find_scored_class(name) is not None for name in names)


def _rate_fit(
    profile: TableProfile, column: str, outputs: Sequence[str], predictions: set[str] | None
) -> tuple[int, ...]:
    """Return a sort key for how well the classes in `column` suit the model's output."""
    keys = _list_class_keys(profile, column)
    if predictions:
        return bool(keys & predictions), -len(keys ^ predictions)
    score_count = _count_class_scores(sorted(keys), outputs)
    if score_count > 1:
        return score_count, -len(keys)
    scores = [name for name in outputs if aliases.parse_name(name).role == "score"]
    return 0, len(scores) == 1 and len(keys) == 2


def _rate_spelling(
    profile: TableProfile,
    column: str,
    precedence: int,
    output: TableProfile,
    outputs: Sequence[str],
    predictions: set[str] | None,
) -> tuple[bool, bool, int, bool]:
    """Return a sort key for recodings of one truth: the best is spelled as the model's output."""
    classes = cells.list_classes(profile.count_values(column))
    is_numeric = profile.profile_column(column).is_numeric
    names_scores = _count_class_scores(classes, outputs) > 1
    lists = (name for name in outputs if aliases.parse_name(name).is_score)
    orders_scores = is_numeric and any(output.profile_column(name).width > 1 for name in lists)
    is_predicted = bool(predictions and predictions & _list_class_keys(profile, column))
    return names_scores or orders_scores, is_predicted, precedence, is_numeric != is_predicted


def list_indicator_families(free: Sequence[str]) -> list[list[str]]:
    """Return the sets of columns named like true_cat and true_dog, or like cat beside pred_cat."""
    marked: dict[str, list[str]] = {}
    names = [c for c in free if aliases.parse_name(c).role not in ("prediction", "score")]
    for column in (column for column in names if aliases.parse_name(column).alias != "no_role"):
        for pattern in dict(aliases.iter_affixes(column)):
            if aliases.parse_name(pattern).is_truth:
                marked.setdefault(pattern, []).append(column)
    patterns = (item for column in free for item in aliases.get_class_patterns(column).items())
    predicted = {part for pattern, part in patterns if pattern != "*"}
    families = [*marked.values(), [column for column in names if column in predicted]]
    return [family for family in families if len(family) > 1]


def _find_indicator_family(profile: TableProfile, free: Sequence[str]) -> tuple[str, ...]:
    families = [
        family
        for family in list_indicator_families(free)
        if all(profile.profile_column(column).is_indicator for column in family)
    ]
    return tuple(min(families, key=lambda f: len(list_variable_parts(f)[-1][0]), default=()))


def _find_only_columns(
    profile: TableProfile, free: Sequence[str], output: TableProfile, outputs: Sequence[str]
) -> tuple[str, ...]:
    """Return all that a truth file holds besides ids, or else what a submission is named after."""
    columns, submitted = list_data_columns(profile, free), list_data_columns(output, outputs)
    shared = [column for column in columns if find_column(output.table, column) in submitted]
    # A submission holds nothing else, whereas a full table shares its features too.
    for found in (columns, shared if len(shared) == len(submitted) else []):
        if len(found) > 1:
            profile.prefetch_columns(found)
        if len(found) == 1 or (
            found and all(profile.profile_column(c).is_indicator for c in found)
        ):
            return tuple(found)
    return ()
