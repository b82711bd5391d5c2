"""The options that say how to read the input. The CLI, review files and the API share them."""

import csv
import math
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from fourfold.config.options import OptionSpec, get_option_keys
from fourfold.config.validation import Many, Settings
from fourfold.inputs.limits import MAX_COST


def _format_label(value: object) -> object:
    """Convert a scalar label (True, 1, a NumPy scalar) to the string that a file would hold."""
    return value if isinstance(value, list | tuple | dict) else str(value)


def _format_counts(value: object) -> object:
    """Convert a mapping of cell counts to the string form `NAME:tp=40,fn=10,...`."""
    if isinstance(value, dict):
        cells = ",".join(f"{key}={count}" for key, count in value.items() if key != "name")
        return f"{value['name']}:{cells}" if "name" in value else cells
    return value


def _format_bins(value: object) -> object:
    """Convert a mapping of columns to edges or a count, to the string form `COL=40,65`."""
    if not isinstance(value, dict):
        return value
    # The trailing comma marks a lone number as an edge.
    return [
        f"{name}={','.join(map(str, rule))}{',' * (len(rule) == 1)}"
        if isinstance(rule, list | tuple)
        else f"{name}={rule}"
        for name, rule in value.items()
    ]


def _split_names(value: object) -> object:
    """Parse a string as one CSV row, so that a name in double quotes may contain a comma."""
    if not isinstance(value, str):
        return value
    row = next(csv.reader([" ".join(value.splitlines())], skipinitialspace=True))
    return [name.strip() for name in row or [""]]


def _parse_cost(value: object) -> object:
    """Return `value` as a cost if it is a number, and unchanged if it is a column name or None."""
    if value is None or value == "none":
        return None
    try:
        cost = float(value) if isinstance(value, str | int | float) else math.nan
    except ValueError:
        return value
    except OverflowError:
        cost = math.inf
    if isinstance(value, bool) or not 0 <= cost <= MAX_COST:
        raise ValueError(f"it must be a number from 0 to {MAX_COST:g}, or the name of a column.")
    return cost


Label = Annotated[str, BeforeValidator(_format_label)]
CostOrColumn = Annotated[float | str | None, BeforeValidator(_parse_cost)]
NameList = Annotated[tuple[Label, ...], BeforeValidator(_split_names)]


class InputOptions(Settings):
    """The options that the reader takes."""

    truth: Annotated[
        str | None, OptionSpec("Columns", "COL", "Column of actual classes.", kind="column")
    ] = None
    prediction: Annotated[
        Many[str],
        OptionSpec(
            "Columns",
            "COL",
            "Column of predicted classes, for each model.",
            kind="column",
            repeatable=True,
        ),
    ] = ()
    score: Annotated[
        Many[str],
        OptionSpec(
            "Columns",
            "COL",
            "Column of scores for the positive class, for each model.",
            kind="column",
            repeatable=True,
        ),
    ] = ()
    score_kind: Annotated[
        Literal["probability", "logit", "raw"] | None,
        OptionSpec("Columns", "KIND", "probability, logit or raw."),
    ] = None
    score_class: Annotated[
        Label | None,
        OptionSpec("Columns", "LABEL", "The class that a higher score points to, if not positive."),
    ] = None
    probabilities: Annotated[
        NameList,
        OptionSpec(
            "Columns", "A,B,C", "A column for each class, or one column of lists.", kind="column"
        ),
    ] = ()
    confidence: Annotated[
        str | None,
        OptionSpec(
            "Columns", "COL", "Column of confidence in the predicted class.", kind="column_or_array"
        ),
    ] = None
    model_column: Annotated[
        str | None,
        OptionSpec(
            "Columns", "COL", "Column whose values are stacked models, or none.", kind="column"
        ),
    ] = None
    count: Annotated[
        str | None, OptionSpec("Columns", "COL", "Column of cases per row.", kind="column_or_array")
    ] = None
    sample_weight: Annotated[
        str | None,
        OptionSpec(
            "Columns", "COL", "Column of sampling weights, or none.", kind="column_or_array"
        ),
    ] = None
    id: Annotated[
        str | None,
        OptionSpec(
            "Columns",
            "COL",
            "Column of case ids; A,B for several, none to match by position.",
            kind="column",
        ),
    ] = None
    round_scores: Annotated[
        int | None,
        Field(ge=0, le=15),
        OptionSpec("Columns", "N", "Round scores to N decimals. The report says so."),
    ] = None

    positive: Annotated[Label | None, OptionSpec("Classes", "LABEL", "The positive class.")] = None
    labels: Annotated[NameList, OptionSpec("Classes", "A,B,C", "All classes, in order.")] = ()
    missing: Annotated[
        NameList, OptionSpec("Classes", "A,B", "Labels that mean no value, such as NA.")
    ] = ()
    letter_case: Annotated[
        Literal["ignore", "keep"] | None,
        OptionSpec("Classes", "HOW", "ignore or keep, where a column has both Spam and spam."),
    ] = None
    label_separator: Annotated[
        str | None,
        Field(min_length=1),
        OptionSpec("Classes", "SEP", "What separates a case's labels, or none."),
    ] = None

    truth_file: Annotated[
        str | None,
        OptionSpec("Files", "FILE", "The truth, if it is in a separate file.", kind="path"),
    ] = None
    counts: Annotated[
        Many[Annotated[str, BeforeValidator(_format_counts)]],
        OptionSpec(
            "Files", "CELLS", "Counted input: [NAME:]tp=40,fn=10,fp=5,tn=45.", repeatable=True
        ),
    ] = ()
    matrix: Annotated[
        str | None, OptionSpec("Files", "FILE", "A confusion matrix of counts.", kind="path")
    ] = None
    transpose: Annotated[
        bool, OptionSpec("Files", None, "The matrix has predicted classes in rows.")
    ] = False
    sheet: Annotated[str | None, OptionSpec("Files", "NAME", "The sheet of a workbook.")] = None
    header_row: Annotated[
        int | None,
        Field(ge=0),
        OptionSpec("Files", "N", "The line of the header; 0 if there is none."),
    ] = None
    encoding: Annotated[str, OptionSpec("Files", "NAME", "The text encoding.")] = "utf-8"

    split: Annotated[
        str | None,
        OptionSpec(
            "Splits and groups", "COL", "Column of data splits, or none.", kind="column_or_array"
        ),
    ] = None
    tune_on: Annotated[
        str | None, OptionSpec("Splits and groups", "NAME", "The split that chooses the threshold.")
    ] = None
    judge_on: Annotated[
        str | None, OptionSpec("Splits and groups", "NAME", "The split that leads the report.")
    ] = None
    by: Annotated[
        Many[str],
        OptionSpec(
            "Splits and groups",
            "COL",
            "Column of subgroups; A,B crosses two.",
            kind="column_or_array",
            repeatable=True,
        ),
    ] = ()
    bins: Annotated[
        Many[str],
        BeforeValidator(_format_bins),
        OptionSpec(
            "Splits and groups",
            "COL=EDGES",
            "Cut a column of groups: age=40,65 at those edges, age=4 into quartiles.",
            repeatable=True,
        ),
    ] = ()
    time: Annotated[
        str | None,
        OptionSpec(
            "Splits and groups",
            "COL",
            "Column of dates, for results by period.",
            kind="column_or_array",
        ),
    ] = None
    period: Annotated[
        Literal["day", "week", "month", "quarter", "year"] | None,
        OptionSpec("Splits and groups", "UNIT", "day, week, month, quarter or year."),
    ] = None
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None,
        OptionSpec("Splits and groups", "ORDER", "dmy, mdy or ymd, for dates such as 03/04/26."),
    ] = None
    slice_on: Annotated[
        Many[str],
        OptionSpec(
            "Splits and groups",
            "A,B,C",
            "Columns to search for weak slices, or all.",
            kind="column_or_array",
            repeatable=True,
        ),
    ] = ()
    min_group_size: Annotated[
        int,
        Field(ge=1),
        OptionSpec("Splits and groups", "N", "Groups under N cases are pooled and not named."),
    ] = 5
    cluster: Annotated[
        str | None,
        OptionSpec(
            "Splits and groups",
            "COL",
            "Column of the unit that rows share, such as a patient.",
            kind="column_or_array",
        ),
    ] = None

    cost_fn: Annotated[
        CostOrColumn,
        OptionSpec(
            "Threshold and cost",
            "X",
            "Cost of a miss: a number or a column.",
            kind="number_or_column",
        ),
    ] = None
    cost_fp: Annotated[
        CostOrColumn,
        OptionSpec(
            "Threshold and cost",
            "Y",
            "Cost of a false alarm: a number or a column.",
            kind="number_or_column",
        ),
    ] = None
    repeat: Annotated[
        str | None,
        OptionSpec(
            "Splits and groups",
            "COL",
            "Column of repeats or seeds over the same cases, or none.",
            kind="column_or_array",
        ),
    ] = None
    fold: Annotated[
        str | None,
        OptionSpec(
            "Splits and groups", "COL", "Column of cross-validation folds.", kind="column_or_array"
        ),
    ] = None

    @property
    def named_columns(self) -> tuple[str, ...]:
        """The values of all options that name columns."""
        names: list[str] = []
        for key in get_option_keys(InputOptions, "column", "column_or_array", "number_or_column"):
            value = getattr(self, key)
            values = value if isinstance(value, tuple) else [value]
            names += (name for name in values if isinstance(name, str) and name)
        return tuple(names)
