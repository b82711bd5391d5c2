"""Candidates for a role, and the one function that chooses among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fourfold.inputs.columns import ColumnNames
from fourfold.inputs.named_columns import NONE
from fourfold.inputs.questions import Choice, InputQuestion
from fourfold.inputs.quoting import describe_columns, quote_list
from fourfold.inputs.schema import Role, Rule

type Strength = Literal["explicit", "conventional", "suggestion"]

# For each role: what it is, the meaning of naming a column, and the meaning of `none`.
_ROLE_DESCRIPTIONS: frozendict[Role, tuple[str, str, str]] = frozendict({
    "truth": ("the truth", "", ""),
    "split": ("the data split", "its values are splits", "all rows are judged together"),
    "count": (
        "the number of cases in each row", "a row stands for that many cases", "a row is one case"
    ),
    "model_column": (
        "the model of each row", "its values are models to compare", "all rows are one model's"
    ),
    "sample_weight": (
        "the sampling weight", "weight each case by it", "every case counts the same"
    ),
    "repeat": (
        "repeats over the same cases", "each value holds the cases again", "each row is a new case"
    ),
    "id": ("the id that matches rows", "match rows by it", "match rows by position"),
})  # fmt: skip


@dataclass(frozen=True)
class Candidate:
    """A proposal that `columns` have `role`. Explicit and empty means that no column has it."""

    role: Role
    columns: ColumnNames
    rule: Rule
    strength: Strength = "conventional"
    precedence: int = 0  # a higher one is the likelier; a negative one is less likely than `none`


def create_explicit(role: Role, columns: ColumnNames) -> Candidate:
    return Candidate(role, columns, "option", "explicit")


def select_candidate(candidates: Sequence[Candidate], file: str | None) -> Candidate | None:
    """Return the candidate that an option names, or the only conventional one, or None.

    Raise InputQuestion if several are conventional, or if there are only suggestions.
    """
    for strength in ("explicit", "conventional"):
        found = [candidate for candidate in candidates if candidate.strength == strength]
        if len(found) == 1:
            return found[0] if found[0].columns else None
        if found:
            raise _create_question(found, file)
    if candidates:
        raise _create_question(candidates, file)
    return None


def _create_question(candidates: Sequence[Candidate], file: str | None) -> InputQuestion:
    role = candidates[0].role
    noun, meaning, none_meaning = _ROLE_DESCRIPTIONS[role]
    ranked = [(c.precedence, Choice({role: ",".join(c.columns)}, meaning)) for c in candidates]
    if none_meaning:
        ranked.append((0, Choice({role: NONE}, none_meaning)))
    if len(candidates) == 1:
        cause = f"{describe_columns(candidates[0].columns)} could be {noun}."
    else:
        cause = f"{quote_list(','.join(c.columns) for c in candidates)} could each be {noun}."
    ordered = sorted(ranked, key=lambda pair: -pair[0])
    return InputQuestion(cause, (choice for _, choice in ordered), file)
