"""DuckDB's reading of big JSON Lines files, against the row-by-row reader's."""

import json

import numpy as np
import pytest

from fourfold.errors import FourfoldError

LABELS = [(0, 1), (False, True), ("no", "yes"), (0.0, 1.0), ("true", "false"), ('"ж"', "[w]")]
ODD_LINES = [
    "",
    "   ",
    "{}",
    "null",
    "[1, 2]",
    '{"label": null, "score": 0.5}',
    '{"label": NaN, "score": NaN}',
    '{"label": {"name": 1}, "score": 0.5}',
    '{"LABEL": 1, "Score": 0.5}',
    '{"score": Infinity}',
    '{"score": "0.25"}',
    '{"score": 0.1, "score": 0.2}',
    '{"label": 1, "score": 0.',
]


def create_lines(labels):
    rng = np.random.default_rng(0)
    return [
        json.dumps({"id": f"r{n}", "label": labels[n % 2], "score": rng.random() ** 9, "x": [n]})
        for n in range(80)
    ]


def get_result_or_error(read_input, text, labels):
    try:
        result = read_input({"p.jsonl": text}, positive=str(labels[1]), label_separator="none")
    except FourfoldError as error:
        return str(error)
    return result.labels, result.case_counts, result.rows


@pytest.mark.parametrize("labels", LABELS)
def test_flat_records_are_not_read_row_by_row(read_input, request, monkeypatch, labels):
    text = "\r\n".join(create_lines(labels))
    plain = get_result_or_error(read_input, text, labels)
    request.getfixturevalue("force_duckdb")
    monkeypatch.setattr("fourfold.inputs.readers.row_table.RowTable.fetch_batch", None)
    assert get_result_or_error(read_input, text, labels) == plain and plain[2] == (80, 0, 0)


@pytest.mark.parametrize("odd", ODD_LINES)
def test_an_odd_line_far_down_is_read_alike(read_input, request, odd):
    regular = create_lines(LABELS[0])
    text = "\n".join([*regular[:70], odd, *regular[70:]])
    plain = get_result_or_error(read_input, text, LABELS[0])
    request.getfixturevalue("force_duckdb")
    assert get_result_or_error(read_input, text, LABELS[0]) == plain
