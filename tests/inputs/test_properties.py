"""Seeded properties of the reader, over made-up tables in the layouts that it knows."""

import random
import shlex

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from fourfold.inputs.inspection import convert_to_options
from fourfold.inputs.questions import InputQuestion
from fourfold.inputs.schema import InputSchema

ROW_COUNT = 120
CLASSES = np.array(["ant", "bee", "cat"])
MISLEADING_NAMES = [
    "frequency", "n", "count", "size", "len", "total", "split", "stage", "phase", "environment",
    "set", "is_train", "model", "method", "epoch", "run", "response", "output", "answer", "score",
    "confidence", "probability", "p", "risk_score", "rain_probability", "logit", "prediction",
    "pred", "xgb_pred", "prob_1", "p1", "actual", "target", "class", "outcome", "y", "label",
    "true_value", "patient_id", "id", "weight", "index", "cat", "distribution",
]  # fmt: skip


def create_layouts(rng):
    """Return tables that are read with no option, by name."""
    truth = rng.integers(2, size=ROW_COUNT)
    score, rival = expit(rng.normal(size=(2, ROW_COUNT)) + 2 * truth - 1).round(4)
    predicted = (score >= 0.5).astype(int)
    classes = rng.integers(3, size=ROW_COUNT)
    probabilities = softmax(rng.normal(size=(ROW_COUNT, 3)) + np.eye(3)[classes], axis=1).round(6)
    best = CLASSES[probabilities.argmax(axis=1)]
    tags = ["|".join(CLASSES[rng.random(3) < 0.5]) or "ant" for _ in range(2 * ROW_COUNT)]
    layouts = {
        "score": {"label": truth, "score": score},
        "prediction": {"y_true": truth, "y_pred": predicted},
        "both": {"label": truth, "pred": predicted, "proba": score},
        "confidence": {"label": truth, "pred": predicted, "score": np.maximum(score, 1 - score)},
        "splits": {"label": truth, "score": score, "split": np.repeat(["train", "test"], [90, 30])},
        "class scores": {"label": CLASSES[classes]}
        | {f"prob_{name}": probabilities[:, index] for index, name in enumerate(CLASSES)},
        "classes": {"actual": CLASSES[classes], "predicted": best},
        "stems": {"y_true": truth, "a_proba": score, "a_pred": predicted}
        | {"b_proba": rival, "b_pred": (rival >= 0.4).astype(int)},
        "label lists": {"labels": tags[:ROW_COUNT], "pred": tags[ROW_COUNT:]},
        "stacked": {"case_id": np.tile(np.arange(60), 2), "model": np.repeat(["a", "b"], 60)}
        | {"label": np.tile(truth[:60], 2), "score": score},
        "counts": {"label": np.repeat(range(5), 5), "pred": np.tile(range(5), 5)}
        | {"n": rng.integers(2, 99, size=25)},
    }
    return {name: pd.DataFrame(columns) for name, columns in layouts.items()}


LAYOUT_NAMES = list(create_layouts(np.random.default_rng(0)))


def create_unused_column(rng, row_count):
    """Return values of a random kind that have nothing to do with the cases."""
    kinds = [
        lambda: rng.integers(2, size=row_count),
        lambda: rng.integers(1, 40, size=row_count),
        lambda: rng.random(row_count).round(3),
        lambda: rng.normal(50, 20, row_count).round(1),
        lambda: rng.choice(["control", "test"], row_count),
        lambda: rng.choice(["north", "south", "east", "west"], row_count),
        lambda: [f"note {number}" for number in rng.permutation(row_count)],
    ]
    return kinds[rng.integers(len(kinds))]()


@pytest.fixture
def read_or_get_question(read_input):
    """Return the summary of a frame saved as `name`, or the question that reading it raises."""

    def read_or_get_question(frame, name="p.csv", **options):
        writers = {
            "p.csv": lambda path: frame.to_csv(path, index=False),
            "p.tsv": lambda path: frame.to_csv(path, index=False, sep="\t"),
            "p.parquet": lambda path: frame.to_parquet(path, index=False),
            "p.jsonl": lambda path: frame.to_json(path, orient="records", lines=True),
            "p.xlsx": lambda path: frame.to_excel(path, index=False),
        }
        try:
            result = read_input({name: writers[name]}, **options)
        except InputQuestion as question:
            return question
        return result.summary, result.names

    return read_or_get_question


def list_variants(frame, rng):
    """Return `frame` shuffled, reversed, and sorted by each of its columns."""
    sorted_frames = [frame.sort_values(column, kind="stable") for column in frame]
    return [frame.iloc[rng.permutation(len(frame))], frame[::-1], *sorted_frames]


def describe_outcome(outcome):
    is_question = isinstance(outcome, InputQuestion)
    return [choice.options for choice in outcome.choices] if is_question else outcome


@pytest.mark.parametrize("layout", LAYOUT_NAMES)
def test_row_order_and_format_change_neither_numbers_nor_questions(read_or_get_question, layout):
    rng = np.random.default_rng(LAYOUT_NAMES.index(layout))
    clean = create_layouts(rng)[layout]
    assert not isinstance(read_or_get_question(clean), InputQuestion)
    extra = {str(rng.choice(MISLEADING_NAMES[:20])): create_unused_column(rng, len(clean))}
    for frame in (clean, pd.DataFrame(extra | dict(clean))):
        expected = describe_outcome(read_or_get_question(frame))
        for variant in list_variants(frame, rng):
            assert describe_outcome(read_or_get_question(variant)) == expected
        for name in ("p.tsv", "p.parquet", "p.jsonl", "p.xlsx"):
            assert describe_outcome(read_or_get_question(frame, name)) == expected, name


@pytest.mark.parametrize("layout", LAYOUT_NAMES)
def test_an_unused_column_gives_the_same_numbers_or_a_question(read_or_get_question, layout):
    rng = np.random.default_rng(100 + LAYOUT_NAMES.index(layout))
    frame = create_layouts(rng)[layout]
    expected, changed = read_or_get_question(frame), []
    for name in (name for name in MISLEADING_NAMES * 2 if name not in frame):
        extended = frame.copy()
        extended.insert(
            rng.integers(frame.shape[1] + 1), name, create_unused_column(rng, len(frame))
        )
        outcome = read_or_get_question(extended)
        if isinstance(outcome, InputQuestion):
            answers = [
                read_or_get_question(extended, **choice.options) for choice in outcome.choices
            ]
            if not answers or any(isinstance(answer, InputQuestion) for answer in answers):
                changed.append((name, extended[name].iloc[0], str(outcome)))
        elif outcome != expected and not (name == "split" and "test" in set(extended[name])):
            changed.append((name, extended[name].iloc[0]))
    assert not changed, "\n".join(map(str, changed))


@pytest.mark.parametrize("seed", range(8))
def test_every_offered_option_runs_when_pasted(cli, tmp_path, seed):
    rng, pasted = np.random.default_rng(seed), 0
    frame = list(create_layouts(rng).values())[seed]
    frame = frame.rename(columns={frame.columns[0]: "was it, really?"[: 6 + 9 * (seed % 2)]})
    for name in random.Random(seed).sample(MISLEADING_NAMES[:16], 2):
        frame[name] = create_unused_column(rng, len(frame))
    frame.to_csv(tmp_path / "p.csv", index=False)
    arguments = ("report", "p.csv", "--format", "json", "--out", "out")
    run = cli(*arguments)
    assert run.status == 2
    for line in (line for line in run.output.splitlines() if line.startswith("  --")):
        answered = cli(*arguments, *shlex.split(line, comments=True))
        assert answered.status == 0, (line, answered.output)
        pasted += 1
    assert pasted


@pytest.mark.parametrize("layout", LAYOUT_NAMES)
def test_a_schema_survives_json_and_restatement_as_options(read_input, layout):
    text = create_layouts(np.random.default_rng(7))[layout].to_csv(index=False)
    result = read_input(text)
    schema = InputSchema.from_record(result.input_schema)
    assert schema.to_record() == result.input_schema
    assert read_input(text, **convert_to_options(schema)).summary == result.summary
