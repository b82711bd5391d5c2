"""The options that determine a report's content. The CLI, review files and the API share them."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from fourfold.config.accent import HexColor
from fourfold.config.options import OptionSpec
from fourfold.config.validation import Many, Settings, convert_to_lower_case, split_comma_separated
from fourfold.errors import FourfoldError, Option
from fourfold.inputs.limits import MAX_COST
from fourfold.inputs.options import InputOptions, Label
from fourfold.metrics.definitions import METRICS
lazy from fourfold.metrics.suggestions import suggest_statistic

MAX_KEY_METRICS = 8

Price = Annotated[float, Field(ge=0, le=MAX_COST)]
Proportion = Annotated[float, Field(gt=0, lt=1)]
ShortText = Annotated[str, Field(min_length=1, max_length=200)]


def _expand_sign_off_flag(value: object) -> object:
    """Convert true to the default role and false to no roles; return other values unchanged."""
    return {"true": ("Reviewer",), "yes": ("Reviewer",), "false": (), "no": ()}.get(
        str(value).lower(), value
    )


def _parse_assignments(value: object) -> object:
    """Convert a string or strings of the form NAME=VALUE to a mapping; return others unchanged."""
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple):
        return value
    parts = [str(item).rpartition("=") for item in items]
    assignments = {name.strip(): text for name, _, text in parts}
    if "" in assignments or len(assignments) < len(parts):
        raise ValueError("write MODEL=T, once for each model.")
    return assignments


def _validate_metric_keys(keys: tuple[str, ...]) -> tuple[str, ...]:
    """Return `keys` without repeats, if each is the key of a metric."""
    for key in keys:
        if key not in METRICS:
            raise ValueError(f"'{key}' is not a metric. {suggest_statistic(key, METRICS)}".strip())
    return tuple(dict.fromkeys(keys))


class CellMeanings(Settings):
    """The author's description of each cell of a binary confusion matrix."""

    tp: str | None = None
    fn: str | None = None
    fp: str | None = None
    tn: str | None = None


class ReviewOptions(InputOptions):
    """The reader's options, and those of the evaluation and its text."""

    ordinal: Annotated[
        bool, OptionSpec("Classes", None, "The classes are ordered: by number, or as listed.")
    ] = False

    threshold: Annotated[
        Many[float],
        Field(max_length=20),
        OptionSpec(
            "Threshold and cost",
            "T",
            "Positive means score >= T. Further values are marked on the curves.",
            repeatable=True,
        ),
    ] = ()
    model_threshold: Annotated[
        dict[Label, float],
        BeforeValidator(_parse_assignments),
        OptionSpec("Threshold and cost", "MODEL=T", "The threshold of one model.", repeatable=True),
    ] = Field(default_factory=dict)
    target: Annotated[
        str | None,
        OptionSpec(
            "Threshold and cost",
            "RULE",
            "Choose the threshold: cost, youden, f1, or a bound: 'recall>=0.9'.",
        ),
    ] = None
    cost_matrix: Annotated[
        dict[Label, dict[Label, Price]] | None,
        OptionSpec(
            "Threshold and cost", "FILE", "Cost of each error, actual classes in rows.", kind="path"
        ),
    ] = None
    prevalence: Annotated[
        Proportion | None,
        OptionSpec(
            "Threshold and cost", "P", "Weight the classes to this share of positives, as in use."
        ),
    ] = None

    require: Annotated[
        Many[str],
        OptionSpec(
            "Gates",
            "RULE",
            "A gate, such as 'recall>=0.8' or 'recall.low[site=*]>=0.7'.",
            repeatable=True,
        ),
    ] = ()
    baseline: Annotated[
        str | None,
        OptionSpec(
            "Gates",
            "FILE",
            "An earlier report.json, for gates such as 'f1>=baseline-0.01'.",
            kind="path",
            rejects_repeats=True,
        ),
    ] = None
    history: Annotated[
        Many[str],
        OptionSpec(
            "Gates",
            "GLOB",
            "Earlier report.json files of this model.",
            kind="path",
            repeatable=True,
        ),
    ] = ()

    interval: Annotated[
        float, Field(ge=0.5, le=0.99), OptionSpec("Statistics", "P", "Level of the intervals.")
    ] = 0.95
    seed: Annotated[
        int, Field(ge=0), OptionSpec("Statistics", "N", "Seed of the intervals that are simulated.")
    ] = 0

    title: Annotated[ShortText | None, OptionSpec("Text", "TEXT", "The report's title.")] = None
    model_name: Annotated[
        ShortText | None, OptionSpec("Text", "TEXT", "The model's name.", on_command_line=False)
    ] = None
    model_version: Annotated[
        ShortText | None, OptionSpec("Text", "TEXT", "The model's version.", on_command_line=False)
    ] = None
    cases: Annotated[
        ShortText, OptionSpec("Text", "NOUN", "The plural noun for cases.", on_command_line=False)
    ] = "cases"
    case: Annotated[
        ShortText | None,
        OptionSpec("Text", "NOUN", "Its singular, if irregular.", on_command_line=False),
    ] = None
    names: Annotated[
        dict[Label, ShortText],
        OptionSpec("Text", "MAPPING", "Each class's display name.", on_command_line=False),
    ] = Field(default_factory=dict)
    phrases: Annotated[
        dict[Label, ShortText],
        OptionSpec(
            "Text",
            "MAPPING",
            "Each class's words in 'Of the 20 patients ...'.",
            on_command_line=False,
        ),
    ] = Field(default_factory=dict)
    cells: Annotated[
        CellMeanings,
        OptionSpec(
            "Text", "MAPPING", "What tp, fn, fp and tn mean in the field.", on_command_line=False
        ),
    ] = CellMeanings()
    sections: Annotated[
        dict[ShortText, str],
        OptionSpec("Text", "MAPPING", "Section titles and their Markdown.", on_command_line=False),
    ] = Field(default_factory=dict)
    sign_off: Annotated[
        Many[ShortText],
        BeforeValidator(_expand_sign_off_flag),
        OptionSpec("Text", "ROLES", "The roles that sign, or true.", on_command_line=False),
    ] = ()

    logo: Annotated[
        str | None, OptionSpec("Output", "FILE", "An image for the top of page one.", kind="asset")
    ] = None
    accent: Annotated[
        HexColor | None, OptionSpec("Output", "HEX", "The colour of headings and rules.")
    ] = None
    css: Annotated[
        Many[str],
        OptionSpec("Output", "FILE", "A style sheet of your own.", kind="asset", repeatable=True),
    ] = ()
    footer: Annotated[
        ShortText | None, OptionSpec("Output", "TEXT", "A line at the foot of each page.")
    ] = None
    templates: Annotated[
        str | None,
        OptionSpec("Output", "DIR", "Templates that replace Fourfold's.", kind="asset"),
    ] = None
    key_metrics: Annotated[
        tuple[str, ...],
        BeforeValidator(split_comma_separated),
        AfterValidator(_validate_metric_keys),
        Field(max_length=MAX_KEY_METRICS),
        OptionSpec("Output", "LIST", "The metrics on page one, such as recall,npv,roc_auc."),
    ] = ()
    section_order: Annotated[
        tuple[str, ...],
        BeforeValidator(split_comma_separated),
        OptionSpec("Output", "LIST", "Sections to put first, such as subgroups,calibration."),
    ] = ()
    omit_sections: Annotated[
        tuple[str, ...],
        BeforeValidator(split_comma_separated),
        OptionSpec("Output", "LIST", "Sections to leave out, such as cells,formulas."),
    ] = ()
    deciles: Annotated[
        bool, OptionSpec("Output", None, "Show Gini, KS, a decile table, and lift and gain.")
    ] = False
    layout: Annotated[
        Literal["positive-first", "negative-first"],
        OptionSpec("Output", "ORDER", "positive-first or negative-first."),
    ] = "positive-first"
    paper: Annotated[
        Literal["a4", "letter"],
        BeforeValidator(convert_to_lower_case),
        OptionSpec("Output", "SIZE", "a4 or letter."),
    ] = "a4"

    @model_validator(mode="before")
    @classmethod
    def _normalize_keys(cls, data: Any) -> Any:
        """Replace hyphens in the keys of `data` with underscores."""
        if not isinstance(data, Mapping):
            return data
        normalized = {key.replace("-", "_"): value for key, value in data.items()}
        if len(normalized) < len(data):
            raise ValueError(
                "a key is given twice, once with a hyphen and once with an underscore."
            )
        return normalized

    @model_validator(mode="after")
    def _validate_costs(self) -> Self:
        """Require `cost_fn` and `cost_fp` together, not both 0, and without `cost_matrix`."""
        cost_fn, cost_fp, cost_matrix = map(Option, ("cost_fn", "cost_fp", "cost_matrix"))
        if (self.cost_fn is None) != (self.cost_fp is None):
            raise FourfoldError(t"only one cost is set: give both {cost_fn} and {cost_fp}.")
        if self.cost_fn == self.cost_fp == 0:
            raise FourfoldError(t"{cost_fn} and {cost_fp} are both 0: set at least one above 0.")
        if self.cost_fn is not None and self.cost_matrix is not None:
            raise FourfoldError(t"give {cost_fn} and {cost_fp}, or {cost_matrix}, but not both.")
        return self
