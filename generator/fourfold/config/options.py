"""Option declarations, from which the command line and the API's keywords are generated.

An option is a field of a settings model, declared once:

    cluster: Annotated[str | None, OptionSpec("Groups", "COL", "Column of ...")] = None
"""

from dataclasses import KW_ONLY, dataclass
from typing import Literal, get_args

from pydantic import BaseModel

# The headings of --help, in order.
Topic = Literal[
    "Columns",
    "Classes",
    "Files",
    "Threshold and cost",
    "Splits and groups",
    "Gates",
    "Statistics",
    "Text",
    "Output",
]
TOPICS: tuple[Topic, ...] = get_args(Topic)

# "column": a column name. "column_or_array": the API also takes an array in its place.
# "number_or_column": a number, or else what "column_or_array" takes.
# "path": an input or output, relative to the review file that sets it. "asset": the same, for a
# file or directory that only changes how the documents look.
type ValueKind = Literal["column", "column_or_array", "number_or_column", "path", "asset"]


@dataclass(frozen=True)
class OptionSpec:
    """Field metadata that says how each interface presents an option."""

    topic: Topic
    metavar: str | None  # None for a flag, which takes no value
    help: str
    _: KW_ONLY
    kind: ValueKind | None = None
    repeatable: bool = False
    rejects_repeats: bool = False  # a second value is an error, and does not replace the first
    on_command_line: bool = True


def get_option_specs(model: type[BaseModel]) -> dict[str, OptionSpec]:
    """Return the `OptionSpec` of each field of `model` that has one, by key, in field order."""
    return {
        key: metadata
        for key, field in model.model_fields.items()
        for metadata in field.metadata
        if isinstance(metadata, OptionSpec)
    }


def get_option_keys(model: type[BaseModel], *kinds: ValueKind) -> list[str]:
    """Return the keys of the options of `model` whose value is of one of `kinds`."""
    return [key for key, spec in get_option_specs(model).items() if spec.kind in kinds]
