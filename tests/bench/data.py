"""Made-up inputs for the speed benchmark: python -m tests.bench.data NAME writes NAME."""

import random
import sys
from pathlib import Path

import duckdb
import numpy as np

_NORMAL = "sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random())"
_CLASSES = "['anticoagulant', 'antidiabetic', 'antihypertensive', 'antibiotic', 'analgesic']"


def _build_score_sql(separation=1.8):
    """Return SQL for a random probability whose class means differ by `separation` SDs."""
    return f"1 / (1 + exp(-({separation} * ({_NORMAL} + {separation} * (label - 0.5)) - 2.2)))"


def _write_table(path, rows, columns):
    """Write `rows` rows of the SQL select list `columns` over `row_index` and `label`."""
    labelled = f"SELECT range AS row_index, (random() < 0.1)::INT AS label FROM range({rows})"
    duckdb.sql("SET threads = 1; SET enable_progress_bar = false; SELECT setseed(0.5)")
    duckdb.sql(f"COPY (SELECT {columns} FROM ({labelled})) TO '{path}'")


def _write_sliced_cases(path):
    """Write 100,000 rows of 20 five-valued columns, with more errors in one pair of values."""
    rng = np.random.default_rng(0)
    features, truth = rng.integers(5, size=(100_000, 20)), rng.integers(2, size=100_000)
    is_wrong = rng.random(100_000) < np.where(
        (features[:, 2] == 1) & (features[:, 7] == 3), 0.4, 0.1
    )
    cells = np.column_stack([truth, truth ^ is_wrong, np.array(list("abcde"))[features]])
    header = ",".join(["label", "prediction", *(f"c{index}" for index in range(20))])
    np.savetxt(path, cells, "%s", ",", header=header, comments="")


def _write_class_scores(path):
    """Write 50,000 × 1,000 probabilities to `path`, and the true classes beside it."""
    rng = np.random.default_rng(0)
    truth = rng.permutation(np.arange(50_000) % 1000)
    logits = rng.standard_normal((50_000, 1000), np.float32)
    logits[np.arange(50_000), truth] += 4
    weights = np.exp(4 * logits)
    np.save(path, weights / weights.sum(axis=1, keepdims=True))
    np.save(path.with_name("classes-truth.npy"), truth)


def _create_exercise(rng, number):
    """Return one exercise's Fourfold source, plain Markdown statement and solution steps."""
    tp, fn, fp, tn = (rng.randint(5, 400) for _ in range(4))
    heading = f"## Exercise {number}\n\n"
    story = "A screening test is run on {} samples. Find its **precision** and *recall*.\n\n"
    fourfold_source = (
        f"```exercise\nlevel: {1 + number % 5}\ngiven:\n"
        f"  m: {{tp: {tp}, fn: {fn}, fp: {fp}, tn: {tn}}}\n"
        "ask:\n  - {prompt: Precision, answer: m.precision}\n"
        "  - {prompt: Recall, answer: m.recall}\n```\n\n"
        + story.format("{{ m.total }}")
        + (
            "{{ grid(m) }}\n\n> [!solution]-\n> Divide by the column, then by the row.\n>\n"
            "> {{ worked(m.precision) }}\n> {{ worked(m.recall) }}\n\n"
        )
    )
    steps = [
        rf"$$\text{{{name}}} = \frac{{TP}}{{TP + {cell}}} = \frac{{{tp}}}{{{tp} + {other}}} \approx"
        rf" {tp / (tp + other):.3f}$$"
        for name, cell, other in (("Precision", "FP", fp), ("Recall", "FN", fn))
    ]
    statement = story.format(tp + fn + fp + tn) + (
        f"| Actual | Predicted positive | Predicted negative |\n|---|--:|--:|\n| Positive | {tp} |"
        f" {fn} |\n| Negative | {fp} | {tn} |\n\n1. Precision\n2. Recall\n\n"
    )
    return (
        heading + fourfold_source,
        heading + statement,
        ["Divide by the column, then by the row.", *steps],
    )


def _write_sites(directory):
    """Write the same 200 pages for Fourfold and for MkDocs, and one exam form for Quarto."""
    rng = random.Random(0)
    for subdirectory in ("ours", "peer/docs"):
        (directory / subdirectory).mkdir(parents=True)
    for page in range(200):
        exercises, title = (
            [_create_exercise(rng, number) for number in range(10)],
            f"# Page {page}\n\n",
        )
        name = f"page-{page}.md" if page else "index.md"
        collapsible_exercises = (
            text + '??? success "Solution"\n\n' + "".join(f"    {line}\n\n" for line in steps)
            for _, text, steps in exercises
        )
        (directory / "ours" / name).write_text(
            title + "".join(fourfold_source for fourfold_source, _, _ in exercises)
        )
        (directory / "peer/docs" / name).write_text(title + "".join(collapsible_exercises))
    (directory / "peer/mkdocs.yml").write_text(
        "site_name: Course\ntheme: {name: material, font: false}\nmarkdown_extensions:\n  -"
        " tables\n  - admonition\n  - pymdownx.details\n  - pymdownx.arithmatex: {generic: true}\n"
    )
    worked = "".join(text + "\n\n".join(steps) + "\n\n" for _, text, steps in exercises)
    (directory / "form.qmd").write_text(f"---\ntitle: Exam\nformat: typst\n---\n\n{worked}")


WRITERS = frozendict(
    {
        "10k.csv": lambda path: _write_table(path, 10**4, f"label, {_build_score_sql()} AS score"),
        "10m.csv": lambda path: _write_table(path, 10**7, f"label, {_build_score_sql()} AS score"),
        "10m-weighted.csv": lambda path: _write_table(
            path, 10**7, f"label, {_build_score_sql()} AS score, round(exp({_NORMAL}), 3) AS w"
        ),
        "10m-rounded.parquet": lambda path: _write_table(
            path, 10**7, f"label, round({_build_score_sql()}, 4) AS score"
        ),
        "100m-rounded.parquet": lambda path: _write_table(
            path, 10**8, f"label, round({_build_score_sql()}, 4) AS score"
        ),
        "100m-labels.parquet": lambda path: _write_table(
            path, 10**8, "label, abs(label - (random() < 0.05)::INT) AS prediction"
        ),
        "100m-distinct.parquet": lambda path: _write_table(
            path, 10**8, f"label, {_build_score_sql()} AS score"
        ),
        "groups.csv": lambda path: _write_table(
            path,
            10**6,
            f"label, {_build_score_sql()} AS a, {_build_score_sql(1.6)} AS b, "
            f"{_build_score_sql(1.4)} AS c, 'site ' || (row_index % 50) AS site",
        ),
        "words.parquet": lambda path: _write_table(
            path,
            10**6,
            f"{_CLASSES}[1 + row_index % 5] AS label, "
            f"{_CLASSES}[1 + (row_index + (random() < 0.2)::INT) % 5] AS prediction",
        ),
        "wide.csv": lambda path: _write_table(
            path,
            10**5,
            ", ".join(
                [
                    *(f"round(random(), 5) AS feature_{index}" for index in range(500)),
                    "label",
                    f"{_build_score_sql()} AS score",
                ]
            ),
        ),
        "slices.csv": _write_sliced_cases,
        "classes.npy": _write_class_scores,
        "sites": _write_sites,
    }
)

if __name__ == "__main__":
    target = Path(sys.argv[1])
    WRITERS[target.name](target)
