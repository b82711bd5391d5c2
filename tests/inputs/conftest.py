import numpy as np
import pytest

from fourfold.errors import FourfoldError
from fourfold.inputs.options import InputOptions
from fourfold.inputs.questions import InputQuestion
from fourfold.inputs.reader import read_files
from tests.inputs.dataset_view import DatasetView


@pytest.fixture
def read_input(tmp_path):
    """Read one text as p.csv, or a dict of files. A file named t.* is the truth file.

    Groups of any size are named, unless `min_group_size` is given.
    """

    def read_input(content=None, *arguments, **options):
        files = content if isinstance(content, dict) else {"p.csv": content}
        files = {name: data for name, data in files.items() if data is not None}
        for name, data in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(data, np.ndarray):
                np.save(path, data)
            elif callable(data):
                data(path)
            else:
                path.write_bytes(data if isinstance(data, bytes) else data.encode())
            if name.startswith("t."):
                options.setdefault("truth_file", name)
        arguments = arguments or [name for name in files if name not in options.values()]
        validated = InputOptions(**{"min_group_size": 1, **options})
        return DatasetView(read_files(arguments, validated, tmp_path))

    return read_input


@pytest.fixture
def get_error_message(read_input):
    """Return the message of the error that `read_input` raises."""

    def get_error_message(*arguments, **options):
        with pytest.raises(FourfoldError) as error:
            read_input(*arguments, **options)
        return str(error.value)

    return get_error_message


@pytest.fixture
def get_choices(read_input):
    """Return the command-line options that the question of `read_input` offers, in order."""

    def get_choices(*arguments, **options):
        with pytest.raises(InputQuestion) as question:
            read_input(*arguments, **options)
        return [choice.spell("cli").partition("  #")[0] for choice in question.value.choices]

    return get_choices


@pytest.fixture
def force_duckdb(monkeypatch):
    """Make small files take the path of large ones, with equal rows merged."""
    readers = "fourfold.inputs.readers"
    monkeypatch.setattr(f"{readers}.delimited.MIN_ENGINE_BYTES", 0)
    monkeypatch.setattr(f"{readers}.sql_table.MIN_ROWS_TO_MERGE", 0)
    monkeypatch.setattr(f"{readers}.sql_table.SqlTable._has_repeating_rows", lambda *_: True)
