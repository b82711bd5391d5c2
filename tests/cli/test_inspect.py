"""`fourfold inspect`."""

import json
from pathlib import Path

CLEAR = "label,pred,score,site\n1,1,0.7,a\n0,0,0.9,a\n1,0,0.6,b\n0,1,0.8,\n"
AMBIGUOUS = "outcome_30d,score,phase,n\nGood,0.2,test,4\nPoor,0.9,control,5\nGood,0.3,test,4\n"


def load_evaluations(cli, *arguments):
    run = cli("report", *arguments, "--format", "json", "--out", "out")
    assert run.status == 0, run.output
    return [e["metrics"] for e in json.loads(Path("out/report.json").read_text())["evaluations"]]


def test_columns_and_roles_are_shown(cli):
    Path("p.csv").write_text(CLEAR)
    run = cli("inspect", "p.csv")
    lines = [" ".join(line.split()) for line in run.output.splitlines()]
    assert run.status == 0 and "p.csv: 4 rows, 4 columns" in lines
    assert "score confidence numbers from 0.6 to 0.9" in lines
    assert "site 'a' and 'b'; 1 missing" in lines
    assert not Path("build").exists()


def test_the_written_review_gives_the_same_numbers_from_another_directory(cli):
    Path("p.csv").write_text(CLEAR)
    assert cli("inspect", "p.csv", "--by", "site", "--write", "reviews/r.yaml").status == 0
    expected = load_evaluations(cli, "p.csv", "--by", "site")
    Path("p.csv").write_text(CLEAR.replace("\n", ",3\n").replace("site,3", "site,count"))
    assert load_evaluations(cli, "reviews/r.yaml") == expected
    assert "exists already" in cli("inspect", "p.csv", "--write", "reviews/r.yaml").output


def test_all_open_questions_are_shown_at_once_and_written_as_comments(cli):
    Path("p.csv").write_text(AMBIGUOUS)
    run = cli("inspect", "p.csv", "--write", "r.yaml")
    assert run.status == 2
    for cause in ("the data split", "named like the truth", "number of cases", "high value"):
        assert cause in run.output
    settings, _, first_choice, *_ = Path("r.yaml").read_text().split("\n\n")
    lines = (line.removeprefix("# ") for line in first_choice.splitlines())
    Path("r.yaml").write_text("\n".join([settings, *lines]))
    assert load_evaluations(cli, "r.yaml")[0]["roc_auc"]["value"] == 1


def test_a_matrix_is_described_without_columns(cli):
    Path("m.csv").write_text(",a,b\na,5,2\nb,1,7\n")
    run = cli("inspect", "m.csv")
    assert run.status == 0 and "15 with a truth" in run.output
