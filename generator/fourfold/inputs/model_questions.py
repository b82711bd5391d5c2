"""The questions about a model's columns, and the options that answer them."""

from collections.abc import Sequence
from itertools import product

from fourfold.errors import Option, OptionValue
from fourfold.inputs import aliases, cells
from fourfold.inputs.named_columns import NONE, describe_inventory
from fourfold.inputs.profile import MIN_EVIDENCE_ROWS
from fourfold.inputs.questions import MAX_CHOICES, Choice, InputQuestion, offer_names
from fourfold.inputs.quoting import describe_columns, quote_list, quote_text
from fourfold.inputs.rules.agreement import measure_agreement
from fourfold.inputs.rules.candidates import Candidate
from fourfold.inputs.rules.outputs import OutputTable
from fourfold.inputs.rules.predictions import MIN_CLASS_SHARE, copies_truth
from fourfold.inputs.rules.truth import MAX_SUGGESTED_COLUMNS, list_data_columns

_MAX_COMPARED_MODELS = 6
_MAX_NAMED_COLUMNS = 30

type Pair = tuple[Candidate | None, Candidate | None]  # a prediction and a score


def _build_options(*pairs: Pair) -> dict[str, OptionValue]:
    """Return the options that name the columns of `pairs`, other than those already named."""
    options: dict[str, OptionValue] = {}
    for role, side in zip(("prediction", "score"), zip(*pairs, strict=True), strict=True):
        blocks = [c.columns for c in side if c and c.strength != "explicit"]
        if role == "score" and len(blocks) == 1 and len(blocks[0]) > 1:
            options |= {"probabilities": blocks[0]} if len(blocks[0]) <= _MAX_NAMED_COLUMNS else {}
        elif blocks:
            options[role] = tuple(",".join(block) for block in blocks)
    return options


def ask_which_columns(table: OutputTable, pairs: Sequence[Pair]) -> InputQuestion:
    """Return the question of which of `pairs` is the model, or whether each is one."""
    sides = [list(dict.fromkeys(filter(None, side))) for side in zip(*pairs, strict=True)]
    candidates = max(sides, key=len)
    choices = [Choice(_build_options(pair)) for pair in pairs]
    if len(pairs) <= _MAX_COMPARED_MODELS and all(len(side) in (0, len(pairs)) for side in sides):
        choices.insert(0, Choice(_build_options(*pairs), "compare them as models"))
    columns = quote_list(candidate.columns[0] for candidate in candidates)
    return InputQuestion(
        f"{columns} could each be the {candidates[0].role}.", choices, table.profile.file
    )


def ask_about_stem_models(
    table: OutputTable, models: Sequence[Pair], plain: Sequence[Pair]
) -> InputQuestion:
    """Return the question for a `plain` prediction that stands beside several named `models`."""
    columns = [prediction.columns[0] for prediction, _ in (*plain, *models) if prediction]
    choices = [Choice(_build_options(pair)) for pair in plain]
    choices.append(Choice(_build_options(*models), "compare these as models"))
    cause = f"{quote_list(columns)} could each be the prediction."
    return InputQuestion(cause, choices, table.profile.file)


def ask_about_disagreement(
    table: OutputTable, predictions: Sequence[Candidate], scores: Sequence[Candidate]
) -> InputQuestion:
    """Return the question for `predictions` that do not follow from `scores`."""
    choices = []
    for prediction, score in product(predictions, scores):
        if prediction.rule == "label" and table.truth.candidate.strength != "explicit":
            choices.append(Choice({"truth": prediction.columns[0], "prediction": (NONE,)}))
        choices.append(Choice(_build_options((prediction, score)), "both are this model's"))
        classes = cells.list_classes(
            table.profile.count_values(prediction.columns[0]), table.missing
        )
        strays = [label for label in classes if table.truth.finder.find_class(label) is None]
        if table.truth.is_binary and 0 < len(strays) <= 3 and len(classes) > 2:
            choices += offer_names("missing", (*table.missing, *strays), "these mean no answer")
    if scores[0].strength != "explicit":
        for prediction in predictions:
            options = _build_options((prediction, None)) | {"score": (NONE,)}
            choices.append(Choice(options, "leave out the score"))
    if predictions[0].strength != "explicit":
        for score in scores:
            options = _build_options((None, score)) | {"prediction": (NONE,)}
            choices.append(Choice(options, "leave out the predictions"))
    return InputQuestion(
        f"the predictions in {describe_columns([c.columns[0] for c in predictions])} do not follow "
        f"from {describe_columns([name for c in scores for name in c.columns])}, so they may not "
        "be one model's.",
        choices,
        table.profile.file,
    )


def ask_about_confidence(
    table: OutputTable, score: Candidate, prediction: Candidate | None = None
) -> InputQuestion:
    """Return the question of whether `score` is confidence in the predicted class."""
    (column,) = score.columns
    named = _build_options((prediction, None))
    choices = [Choice(named | {"confidence": column}, "confidence in the predicted class")]
    other = "something else"
    if table.truth.is_binary:
        other = "the probability of the positive class"
        probability = Choice(
            _build_options((prediction, score)) | {"score_kind": "probability"}, other
        )
        choices.insert("confidence" in aliases.parse_name(column).kinds, probability)
    if score.strength != "explicit":
        choices.append(Choice({"score": (NONE,)}, "leave it out"))
    return InputQuestion(
        f"column {quote_text(column)} could be confidence in whichever class was predicted, or "
        f"{other}.",
        choices,
        table.profile.file,
    )


def check_confidence_has_predictions(table: OutputTable, score: Candidate) -> None:
    """Ask about a `score` that is never under a half, where no column gives the predicted class.

    Some tools write the predicted class as `label`, beside its confidence as `score`.
    """
    profile, truth, column = table.profile, table.truth.candidate, score.columns[0]
    summary = profile.profile_column(column)
    is_label = truth.rule != "option" and aliases.slugify_name(truth.columns[0]) == "label"
    is_label = is_label and not table.is_joined
    is_named = "confidence" in aliases.parse_name(column).kinds
    is_lone = len(score.columns) == summary.width == 1 and profile.row_count >= MIN_EVIDENCE_ROWS
    if not (is_lone and (is_label or is_named) and 0.5 <= summary.minimum < summary.maximum <= 1):
        return
    role = "truth" if is_label else "prediction"
    choices = [
        Choice({role: name if is_label else (name,)}, f"{quote_text(column)} is confidence")
        for name in _list_class_columns(table)
    ]
    choices.append(
        Choice({"score_kind": "probability"}, "it is the probability of the positive class")
    )
    raise InputQuestion(
        f"column {quote_text(column)} is never under a half, so it looks like confidence in a "
        "predicted class, "
        + (
            f"which may be {quote_text(truth.columns[0])}."
            if is_label
            else "and no column gives that class."
        ),
        choices,
        profile.file,
        t"{Option('prediction')} names the predicted class, and {Option('truth_file')} a "
        t"separate truth.",
    )


def _list_other_columns(table: OutputTable) -> list[str]:
    columns = list_data_columns(table.profile, table.free)
    columns = [c for c in columns if "derived" not in aliases.parse_name(c).kinds]
    columns.sort(key=lambda column: aliases.parse_name(column).role is None)
    table.profile.prefetch_columns(columns[:MAX_SUGGESTED_COLUMNS])
    return columns[:MAX_SUGGESTED_COLUMNS]


def _list_class_columns(table: OutputTable) -> list[str]:
    """Return the free columns that mostly hold classes of the truth."""
    return [
        column
        for column in _list_other_columns(table)
        if not table.holds_scores([column]) and table.compute_class_share(column) > MIN_CLASS_SHARE
    ]


def ask_for_outputs(table: OutputTable) -> InputQuestion:
    """Return the question for a table in which no column is conventionally a model's output."""
    profile, columns = table.profile, _list_other_columns(table)
    class_columns = _list_class_columns(table)
    copies = [column for column in class_columns if copies_truth(table, column)]
    predictions = [column for column in class_columns if column not in copies]
    scores = [
        column
        for column in columns
        if table.holds_scores([column])
        or (
            aliases.parse_name(column).role == "score" and profile.profile_column(column).is_numeric
        )
    ]
    scores.sort(key=lambda column: not profile.profile_column(column).is_within(1))
    choices = []
    if len(scores) > 1 and profile.sums_to_total(scores):
        choices, scores = offer_names("probabilities", scores), []
    unpaired = list(predictions)
    for score in scores[:MAX_CHOICES]:
        options: dict[str, OptionValue] = {"score": (score,)}
        for column in predictions[:MAX_CHOICES]:
            if measure_agreement(table, column, (score,), True).relation in (
                "determines",
                "confidence",
            ):
                options["prediction"] = (column,)
                unpaired = [name for name in unpaired if name != column]
        choices.append(Choice(options))
    choices += [Choice({"prediction": (column,)}) for column in unpaired]
    # Columns that are named like a model's come first.
    choices.sort(
        key=lambda c: (
            not any(
                aliases.parse_name(v[0]).role for v in c.options.values() if isinstance(v, tuple)
            )
        )
    )
    for role, names in (("score", scores), ("prediction", unpaired)):
        if 1 < len(names) <= 4 and len(names) == len(choices):
            choices.insert(0, Choice({role: tuple(names)}, "compare them as models"))
    choices += [
        Choice({"prediction": (c,)}, "it is the same as the truth, or nearly") for c in copies
    ]
    return InputQuestion(
        f"no column is plainly a model's prediction or score. {describe_inventory(profile.table)}",
        choices,
        profile.file,
        t"{Option('prediction')}, {Option('score')} and {Option('probabilities')} name any "
        t"other column.",
    )
