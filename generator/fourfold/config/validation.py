"""Parsing of YAML settings, and their validation against pydantic models."""

from collections.abc import Callable, Iterator, Mapping
from itertools import takewhile
from typing import Annotated, Any, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
lazy import yaml

from fourfold.errors import FourfoldError, Message, Option, suggest_closest
lazy from fourfold.config.yaml_lint import (
    find_yaml_pitfalls,
    normalize_whitespace,
    suggest_syntax_fix,
)

MAX_YAML_DEPTH = 40
type KeyPath = tuple[str | int, ...]


class Settings(BaseModel):
    """Base of every settings model: frozen, and strict about unknown keys."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )


def _wrap_scalar(value: object) -> object:
    """Return `value` if it is a list or tuple, and otherwise a tuple of that one item."""
    return value if isinstance(value, list | tuple) else (value,)


def split_comma_separated(value: object) -> object:
    """Split a string at commas and strip each part; return other values unchanged."""
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


def convert_to_lower_case(value: object) -> object:
    """Return a string in lower case, and other values unchanged."""
    return value.lower() if isinstance(value, str) else value


# A setting that takes one value or a list of them.
type Many[Item] = Annotated[tuple[Item, ...], BeforeValidator(_wrap_scalar)]


def load_yaml(text: str, file: str, first_line: int = 1) -> tuple[Any, dict[KeyPath, int]]:
    """Parse the YAML `text` and return its data, and the line number of each key and list item.

    Every scalar stays a string, so `positive: no` and `01` keep their spelling; the settings
    model converts strings to numbers and booleans. A key with no value is omitted. `first_line`
    is the line of `file` at which `text` starts.
    """
    lines: dict[KeyPath, int] = {(): first_line}
    text = normalize_whitespace(text)
    events: Iterator[Any] = iter(yaml.CBaseLoader(text).get_event, None)

    def parse_node(event: Any, path: KeyPath) -> Any:
        """Consume the events of the node that starts with `event`, and return its value."""
        if isinstance(event, yaml.ScalarEvent):
            return event.value
        if isinstance(event, yaml.AliasEvent):
            fix = "Write the value out, and quote text that starts with *."
            raise create_error("YAML aliases are not supported.", fix, event)
        if len(path) >= MAX_YAML_DEPTH:
            raise create_error(f"nested over {MAX_YAML_DEPTH} levels deep.", "Flatten it.", event)
        members = takewhile(lambda member: not isinstance(member, yaml.CollectionEndEvent), events)
        if isinstance(event, yaml.SequenceStartEvent):
            return [parse_entry(item, item, (*path, index)) for index, item in enumerate(members)]
        mapping = {}
        for key in members:
            if not isinstance(key, yaml.ScalarEvent):
                fix = "Quote a value that starts with {{."
                raise create_error("a key must be plain text.", fix, key)
            if (*path, key.value) in lines:
                raise create_error(f"'{key.value}' is given twice.", "Keep one of them.", key)
            value_event = next(events)
            value = parse_entry(key, value_event, (*path, key.value))
            if value != "" or value_event.style:
                mapping[key.value] = value
        return mapping

    def parse_entry(start_event: Any, value_event: Any, path: KeyPath) -> Any:
        """Record the line of `start_event` under `path`, and return the entry's value."""
        lines[path] = first_line + start_event.start_mark.line
        return parse_node(value_event, path)

    def create_error(cause: str, fix: str, event: Any) -> FourfoldError:
        """Return an error at the line of `event`."""
        return FourfoldError(cause, fix, file, first_line + event.start_mark.line)

    data: Any = {}
    try:
        starts = (event for event in events if isinstance(event, yaml.DocumentStartEvent))
        for count, start in enumerate(starts):
            if count:
                raise create_error("a second YAML document starts here.", "Remove the ---.", start)
            data = parse_node(next(events), ())
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise FourfoldError(
            f"this is not valid YAML ({getattr(error, 'problem', 'unreadable character')}).",
            suggest_syntax_fix("".join(text.splitlines()[mark.line :][:1]) if mark else ""),
            file,
            first_line + mark.line if mark else None,
        ) from None
    for cause, fix, line in find_yaml_pitfalls(text):
        raise FourfoldError(cause, fix, file, first_line + line)
    return data, lines


def validate_settings[Model: BaseModel](
    model: type[Model],
    data: object,
    file: str | None = None,
    lines: Mapping[KeyPath, int] | None = None,
    spell: Callable[[str], str | Option] = str,
) -> Model:
    """Return `data` as a `model`, or raise one FourfoldError that lists every invalid value.

    `lines` comes from `load_yaml`. `spell` converts a dotted key to its form in messages.
    """
    try:
        return model.model_validate(data)
    except ValidationError as error:
        errors = [
            FourfoldError(
                *_describe_error(model, details, spell),
                file,
                find_line(details["loc"], lines or {}),
            )
            for details in error.errors()
        ]
    first, *others = {str(error): error for error in errors}.values()
    first.others = tuple(others)
    raise first


def find_line(path: KeyPath, lines: Mapping[KeyPath, int]) -> int | None:
    """Return the line number of the longest prefix of `path` that is in `lines`, or None."""
    prefixes = (path[:length] for length in range(len(path), -1, -1))
    return next((lines[prefix] for prefix in prefixes if prefix in lines), None)


def _describe_error(
    model: type[BaseModel], details: Any, spell: Callable[[str], str | Option]
) -> tuple[Message, Message]:
    """Return the cause and the fix for `details`, one item of a pydantic ValidationError."""
    path: KeyPath = details["loc"]
    keys = [part for part in path if isinstance(part, str) and "[" not in part]
    is_unknown_key = details["type"] == "extra_forbidden"
    if is_unknown_key and "[" in str(path[-1]):  # the user's bracket, not one of pydantic's
        keys.append(str(path[-1]))
    name = spell(".".join(keys)) if keys else ""
    if is_unknown_key:
        valid_keys = _get_valid_keys(model, keys[:-1])
        suggestion = suggest_closest(keys[-1], valid_keys)
        return (
            t"unknown key '{name}'.",
            suggestion or f"The keys here are: {', '.join(valid_keys)}.",
        )
    if details["type"] == "missing":
        return t"'{name}' is missing.", "Add it."
    cause: Message
    fix: Message = ""
    if details["type"] == "value_error":
        error = details["ctx"]["error"]
        if isinstance(error, FourfoldError):
            cause, fix = error.cause_message, error.fix_message
        else:
            cause = str(error)
    elif details["type"] in ("model_type", "dict_type"):
        cause = "expected lines of the form 'key: value'."
    else:
        expected = details["msg"].replace("Input should", "should", 1).partition(", unable to")[0]
        cause = f"{expected}; got {details['input']!r:.60}."
    return (t"{name}: {cause}" if name else cause), fix


def _get_valid_keys(model: type[BaseModel], path: list[str]) -> list[str]:
    """Return the keys that `model` accepts in the mapping at `path`."""
    models = [model]
    for key in path:
        fields = [parent.model_fields[key] for parent in models if key in parent.model_fields]
        models = [child for field in fields for child in _find_models(field.annotation)] or models
    return [field.alias or key for found in models for key, field in found.model_fields.items()]


def _find_models(annotation: Any) -> Iterator[type[BaseModel]]:
    """Yield each pydantic model that occurs in the type `annotation`."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _find_models(argument)
