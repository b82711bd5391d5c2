"""One declaration gives an option to every interface, and each spells it its own way in errors."""

import inspect
import json
import re
from pathlib import Path
from typing import Annotated

import pytest

from fourfold import FourfoldError, evaluate
from fourfold.config.options import OptionSpec, get_option_specs
from fourfold.errors import Option
from fourfold.evaluation.options import ReviewOptions
from fourfold.reports.options import RunOptions
from fourfold.reports.review_file import create_review

COUNTS = "tp=4,fn=1,fp=1,tn=4"


def get_api_error(*arguments, **options):
    with pytest.raises(FourfoldError) as caught:
        evaluate(*arguments, **options)
    return str(caught.value)


def test_every_field_is_a_declared_option():
    assert list(get_option_specs(RunOptions)) == list(RunOptions.model_fields)


def test_help_lists_each_option_under_its_topic(cli):
    sections = re.findall(r"^(\w[\w ]*):\n((?:  .*\n)+)", cli("report", "--help").output, re.M)
    topics = {
        flag: heading
        for heading, body in sections
        for flag in re.findall(r"^  (--\S+)", body, re.M)
    }
    assert topics == {"--help": "Other"} | {
        f"--{key.replace('_', '-')}": spec.topic
        for key, spec in get_option_specs(RunOptions).items()
        if spec.on_command_line
    }


def test_a_new_declaration_reaches_the_command_line(cli, monkeypatch):
    class ExtendedOptions(RunOptions):
        max_lag: Annotated[int, OptionSpec("Statistics", "N", "The largest lag.")] = 3

    monkeypatch.setattr("fourfold.cli.options.RunOptions", ExtendedOptions)
    monkeypatch.setattr("fourfold.reports.review_file.RunOptions", ExtendedOptions)
    assert re.search(r"--max-lag N +The largest lag. Default: 3.", cli("report", "--help").output)
    assert "--max-lag: should be a valid integer" in cli("report", "--max-lag", "x").output


def test_the_api_signature_lists_each_option():
    keywords = set(inspect.signature(evaluate).parameters) - {"y_true", "y_pred", "scores"}
    assert keywords == {*ReviewOptions.model_fields, "errors"}
    assert "cost_fn: Cost of a miss" in evaluate.__doc__


def test_only_options_that_were_given_override_a_review_file(cli):
    Path("r.yaml").write_text(f"counts: {COUNTS}\nseed: 7\ninterval: 0.9\n")
    cli("report", "r.yaml", "--seed", "0", "--format", "json", "--out", "o")
    provenance = json.loads(Path("o/report.json").read_bytes())["provenance"]
    assert (provenance["seed"], provenance["settings"]["interval"]) == (0, 0.9)


def test_each_interface_spells_an_option_its_own_way(cli):
    message = "only one cost is set: give both {} and {}."
    output = cli("report", "--counts", COUNTS, "--cost-fp", "1").output
    assert output == f"Error: {message.format('--cost-fn', '--cost-fp')}\n"
    assert get_api_error(counts=COUNTS, cost_fp=1) == message.format("cost_fn", "cost_fp")
    Path("r.yaml").write_text(f"counts: {COUNTS}\n\ncost-fp: 1\n")
    expected = f"r.yaml, line 3: {message.format('cost_fn', 'cost_fp')}"
    assert cli("report", "r.yaml").output == f"Error: {expected}\n"
    assert get_api_error("r.yaml") == expected


def test_an_invalid_override_is_not_attributed_to_the_review_file(cli):
    Path("r.yaml").write_text(f"counts: {COUNTS}\nseed: 1\nheader-row: top\n")
    lines = cli("report", "r.yaml", "--seed", "x").output.removeprefix("Error: ").splitlines()
    assert sorted(line.partition(": should")[0] for line in lines) == [
        "--seed",
        "r.yaml, line 3: header_row",
    ]


@pytest.mark.parametrize(
    ("data_file", "cause_key", "expected"),
    [
        (None, "positive", 'r.yaml, line 2: positive is wrong.\nTry id: "a b".'),
        (None, "split", 'r.yaml: split is wrong.\nTry id: "a b".'),
        ("p.csv", "positive", 'r.yaml, line 2: p.csv: positive is wrong.\nTry id: "a b".'),
        ("p.csv", "split", 'p.csv: split is wrong.\nTry id: "a b".'),
        ("p.csv", "tune_on", "p.csv: --tune-on is wrong.\nTry --id 'a b'."),
    ],
)
def test_a_later_error_is_located_at_its_key(cli, data_file, cause_key, expected):
    Path("r.yaml").write_text(f"counts: {COUNTS}\npositive: x\ntune-on: y\n")
    review = create_review(["r.yaml"], {"tune_on": "z"})
    with pytest.raises(FourfoldError) as caught, review.origin.locate_errors():
        raise FourfoldError(
            t"{Option(cause_key)} is wrong.", t"Try {Option('id', 'a b')}.", data_file
        )
    assert str(caught.value) == expected


@pytest.mark.parametrize("line", ["require: recall", "target: best", "judge-on: holdout"])
def test_an_evaluation_error_gives_the_line_of_its_key(cli, line):
    Path("p.csv").write_text("label,score,split\n1,0.9,test\n0,0.2,test\n")
    Path("r.yaml").write_text(f"files: p.csv\ntitle: A\n{line}\n")
    run = cli("report", "r.yaml", "--format", "json")
    assert run.output.startswith("Error: r.yaml, line 3: ") and "--" not in run.output
