"""The parts of `Dataset` that evaluation reads besides the rows."""

import json
from dataclasses import replace

import numpy as np
import pytest

from fourfold.dataset import CaseTable, Dataset, ModelOutput, get_split_role
from fourfold.evaluation.assemble import build_report
from fourfold.evaluation.options import ReviewOptions
from fourfold.evaluation.record import serialize_report


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Training set", "train"),
        ("dev", "validation"),
        ("calib_data", "tuning"),
        ("Held-out", "test"),
        ("latest", None),
        ("test2", None),
    ],
)
def test_split_roles(name, expected):
    assert get_split_role(name) == expected


def test_the_input_schema_is_written_to_the_record():
    table = CaseTable(np.array([0, 1]), (ModelOutput("model", np.array([1, 1])),))
    dataset = Dataset("binary", ("0", "1"), 1, (table,), 2)
    for schema in (None, {"truth": {"columns": ["label"]}, "split": None}):
        report = build_report(replace(dataset, input_schema=schema), ReviewOptions(), "2000-01-01")
        assert json.loads(serialize_report(report))["input_schema"] == schema
