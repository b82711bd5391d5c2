"""`fourfold check --variants N`."""

import re

import pytest
from typer.testing import CliRunner

from fourfold.cli.app import app
from tests.course.sources import build_exercise_source

Z_TEST = """
given: {x: 104}
vary: {x: [90, 110]}
let: {z: (x - 100) / 4}
ask:
  - {prompt: Statistic, answer: z}
  - {prompt: It is significant., answer: abs(z) > 1.96}
  - {prompt: Null mean, answer: (0)}
"""


def run_check(directory, settings, count=50):
    (directory / "page.md").write_text(build_exercise_source(settings))
    return CliRunner().invoke(app, ["check", str(directory), "--variants", str(count)])


def test_each_answer_has_its_range(tmp_path):
    output = " ".join(run_check(tmp_path, Z_TEST).stdout.split())
    assert "page.md:1: Title (19 draws)" in output  # not 104, nor z = 1 - z
    assert "(a) Statistic −2.500 to 2.500 (19 different)" in output
    assert "False (13); True (6)" in output
    assert "(c) Null mean always 0" in output


@pytest.mark.parametrize(
    ("answer", "description"),
    [
        ("z", "page.md:8: warning: this answer is 0"),
        ("z + 9", "page.md:6: warning: 'z' is 0"),
        ("1 - abs(z) / 3", "page.md:8: warning: this answer is 1"),
    ],
)
def test_a_degenerate_draw_is_flagged_until_the_advice_is_followed(tmp_path, answer, description):
    settings = Z_TEST.replace("answer: z}", f"answer: {answer}}}")
    result = run_check(tmp_path, settings)
    assert result.exit_code == 2
    assert re.search(rf"{description} in 1 of \d+ draws, as with x = 100\.", result.stderr)
    condition = re.findall(r'Add (".*") to', result.stderr)[-1]
    assert run_check(tmp_path, f"{settings}require: [{condition}]").exit_code == 0


def test_an_empty_cell_is_flagged(tmp_path):
    settings = "given: {x: 4}\nvary: {x: [0, 9]}\nask: {prompt: a, answer: 'matrix(40, 20, 30, x)'}"
    assert "a cell of 0 in 1 of 9 draws, as with x = 0." in run_check(tmp_path, settings).stderr


@pytest.mark.parametrize(("settings", "count"), [(Z_TEST, 0), ("ask: {prompt: a, answer: y}", 5)])
def test_nothing_is_drawn_after_an_error(tmp_path, settings, count):
    result = run_check(tmp_path, settings, count)
    assert (result.exit_code, "draws" in result.stdout) == (2, False)
