"""Assigns splits to their uses: headline evaluation, threshold tuning and training."""

from collections.abc import Sequence

from fourfold.dataset import SplitRole, get_split_role
from fourfold.errors import FourfoldError, Option, suggest_closest
from fourfold.evaluation.options import ReviewOptions
from fourfold.evaluation.report import Splits
from fourfold.formatting import format_list


def resolve_splits(names: Sequence[str | None], options: ReviewOptions) -> Splits:
    """Return the use of each split in `names`, from `options` or else from conventional names.

    `names` is `[None]` for data without splits.
    """
    split_names = [name for name in names if name is not None]

    def find_unique_split(role: SplitRole) -> str | None:
        matches = [name for name in split_names if get_split_role(name) == role]
        return matches[0] if len(matches) == 1 else None

    validation = find_unique_split("validation")
    requested_tuning = _match_split_name(options.tune_on, split_names, "tune_on")
    requested_judged = _match_split_name(options.judge_on, split_names, "judge_on")
    judged = requested_judged or find_unique_split("test") or validation
    if judged is None and len(names) > 1:
        raise FourfoldError(
            f"the held-out split cannot be identified among {format_list(split_names)}.",
            t"Name it with {Option('judge_on', 'NAME')}. For cross-validation folds, use"
            t" {Option('by')} instead of {Option('split')}. If the column holds no splits, add"
            t" {Option('split', 'none')}.",
        )
    judged = judged or names[0]
    return Splits(
        names=(judged, *(name for name in names if name != judged)),
        tuning=requested_tuning or find_unique_split("tuning") or validation or judged,
        training=find_unique_split("train"),
        validation=validation or judged,
    )


def _match_split_name(name: str | None, split_names: Sequence[str], option_key: str) -> str | None:
    """Return the item of `split_names` that equals `name`, ignoring case; None for no `name`."""
    if name is None:
        return None
    if not split_names:
        raise FourfoldError(
            t"{Option(option_key)} needs splits, and the input has none.",
            t"Name their column with {Option('split', 'COL')}.",
        )
    matches = [split for split in split_names if split.casefold() == name.strip().casefold()]
    if not matches:
        choices = f"The splits are {format_list(split_names)}."
        raise FourfoldError(
            t"{Option(option_key)}: there is no split '{name}'.",
            f"{suggest_closest(name, split_names)} {choices}".strip(),
        )
    return name if name in matches else matches[0]
