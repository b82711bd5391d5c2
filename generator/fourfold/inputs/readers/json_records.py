"""The shapes of JSON that scripts and pandas write, as one flat record for each case."""

import json
from typing import Any

from fourfold.errors import FourfoldError
from fourfold.inputs import aliases
from fourfold.inputs.quoting import quote_text
from fourfold.inputs.readers.array_table import format_cell

CLASS_SCORE_KEY = "class score"
_MAX_DEPTH = 8


def extract_records(data: Any, file: str) -> list[Any]:
    """Return one record for each case in the parsed JSON document `data`."""
    if isinstance(data, list):
        return data
    if not isinstance(data, dict) or not data:
        raise FourfoldError("this JSON holds no table.", "Save a list of records.", file)
    if isinstance(data.get("columns"), list) and isinstance(data.get("data"), list):
        names = list(map(format_cell, data["columns"]))
        rows = [row if isinstance(row, list) else [row] for row in data["data"]]
        if any(len(row) != len(names) for row in rows):
            raise FourfoldError("the lists differ in length.", "Give each case each column.", file)
        return [dict(zip(names, row, strict=True)) for row in rows]
    lists = {name: value for name, value in data.items() if isinstance(value, list) and value}
    tables = {name: rows for name, rows in lists.items() if isinstance(rows[0], dict)}
    # A training history may stand beside the cases.
    tables = {n: rows for n, rows in tables.items() if _has_known_key(rows[0])} or tables
    if len(tables) == 1:
        return next(iter(tables.values()))
    if tables:  # {"train": [...], "test": [...]}
        heading = "split" if all(map(aliases.is_split_name, tables)) else "model"
        return [{heading: n, **flatten_record(row)} for n, rows in tables.items() for row in rows]
    if not _has_known_key(lists):
        return _extract_keyed_records(data, file)
    row_count = max(map(len, lists.values()))
    columns = {n: v for n, v in lists.items() if len(v) == row_count or aliases.is_known_heading(n)}
    has_truth = any(aliases.parse_name(name).role == "truth" for name in columns)
    if has_truth and len(columns.get("labels", ())) < row_count:
        columns.pop("labels", None)  # the list of classes
    return _transpose_columns(columns, file)


def _has_known_key(mapping: dict[str, Any]) -> bool:
    return any(map(aliases.is_known_heading, mapping))


def _extract_keyed_records(data: dict[str, Any], file: str) -> list[Any]:
    """Return the records of a mapping that is keyed by case, or by column and then by case."""
    first = next(iter(data.values()))
    if all(isinstance(value, dict) for value in data.values()):
        if _has_known_key(first) or (len(data) > len(first) and not _has_known_key(data)):
            heading = "index" if "0" in data or any(map(aliases.is_id_name, first)) else "id"
            return [{heading: case, **record} for case, record in data.items()]
        cases = dict.fromkeys(case for column in data.values() for case in column)
        return [{"index": case} | {name: data[name].get(case) for name in data} for case in cases]
    if all(isinstance(value, list) for value in data.values()) and len(first) > len(data):
        return _transpose_columns(data, file)
    if _has_known_key(data):
        return [data]
    return [{"id": case, "value": value} for case, value in data.items()]


def _transpose_columns(columns: dict[str, list[Any]], file: str) -> list[Any]:
    if len(set(map(len, columns.values()))) > 1:
        sizes = ", ".join(f"{quote_text(n)} has {len(v):,}" for n, v in [*columns.items()][:8])
        fix = "Give one value for each case in every list."
        raise FourfoldError(f"the lists differ in length: {sizes}.", fix, file)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def flatten_record(record: Any, prefix: str = "", depth: int = 0) -> dict[str, str]:
    """Return `record` as text cells, with nested keys named outer.inner."""
    if not isinstance(record, dict) and not isinstance(record := _simplify_value(record), dict):
        return {"value": _format_value(record)}
    if "sequence" in record:
        record = _convert_zero_shot_record(record)
    flat: dict[str, str] = {}
    for name, value in record.items():
        if isinstance(value, str):
            flat[prefix + name] = value
        elif isinstance(value := _simplify_value(value), dict) and depth < _MAX_DEPTH:
            flat |= flatten_record(value, f"{prefix}{name}.", depth + 1)
        else:
            flat[prefix + name] = _format_value(value)
    return flat


def _convert_zero_shot_record(record: dict[str, Any]) -> dict[str, Any]:
    """Return `record` with a zero-shot pipeline's `labels` and `scores` as one ranking."""
    try:
        pairs = zip(record["labels"], record["scores"], strict=True)
        ranking = [{"label": label, "score": score} for label, score in pairs]
    except KeyError, TypeError, ValueError:
        return record
    others = {name: value for name, value in record.items() if name not in ("labels", "scores")}
    return others | {"prediction": ranking}


def _simplify_value(value: Any) -> Any:
    """Return a Spark vector as a list, and a ranking as its best label and all its scores."""
    if isinstance(value, dict) and value.keys() == {"type", "values"}:
        return value["values"]
    if not (isinstance(value, list) and value and isinstance(value[0], dict)):
        return value
    score_key = next((key for key in value[0] if aliases.parse_name(key).is_score), None)
    try:
        scores = {str(item["label"]): item[score_key] for item in value}
        best = max(scores, key=lambda label: float(scores[label]))
    except KeyError, TypeError, ValueError:
        return value
    return {"label": best, "confidence": scores[best], CLASS_SCORE_KEY: scores}


def _format_value(value: Any) -> str:
    is_nested = isinstance(value, list | dict)
    return json.dumps(value, ensure_ascii=False) if is_nested else format_cell(value)
