"""`solutions: false` keeps every answer from students, and `solutions: true` releases them."""

import re

import pytest
from PIL import Image

from fourfold.build.pipeline import build_project, check_project
from tests.build.test_hidden_pages import extract_text
from tests.course.sources import build_exercise_source, get_only_error, load_source

SETTINGS = "worksheets: [{name: sheet, download: true, hints: true}]\nhandbook: true\n"
EXERCISES = """
## First {#first}

```exercise
SETTING
given: {x: 2}
vary: {x: [1, 50]}
ask:
  - {prompt: Number, answer: 770000 + x, mistakes: {answer: 5, feedback: SECRETmistake}}
  - {prompt: Choice, answer: a, choices: [a, {text: b, feedback: SECRETchoice}]}
  - {prompt: Truth, answer: x > 9, feedback: SECRETtruth}
  - {prompt: Matching, match: [{text: a, answer: b, feedback: SECRETmatch}, {text: c, answer: d}]}
  - {prompt: Grid, answer: 'matrix(880011, x, 3, 4)'}
  - {prompt: Word, accept: SECRETword}
  - {prompt: Essay, model_answer: 'SECRETessay [file](essay.txt)'}
```

x is {{ x }}. <details><summary>Solution</summary>SECRETinline</details>

> [!hint]-
> VISIBLEhint

> [!solution]-
> SECRETsolution[^note] ![Plot](SECRETplot.png) [file](solution.txt)

[^note]: SECRETfootnote

## Second

```exercise
builds_on: first
ask: {prompt: Number, answer: 3 * x}
```

> [!solution]-
> SECRETlinked
"""
PROSE = """
# Homework

VISIBLEprose[^aside] <details><summary>Solution</summary>SECRETspan</details>

> [!solution]-
> SECRETprose[^hidden]

[^aside]: An aside.
[^hidden]: SECRETprosenote

> [!recap]- Front {#card}
> SECRETcard
"""
LEAK = re.compile(r"SECRET[a-z]+|770,?002|880,?011|data-key=", re.IGNORECASE)


def build_site(directory, source):
    """Return the names and text of all files under site/, and the text of the handbook."""
    project, output = directory / "project", directory / "output"
    project.mkdir(exist_ok=True)
    files = {"fourfold.yaml": SETTINGS, "homework.md": source, "index.md": "![[homework]]"}
    files |= {"essay.txt": "SECRETessayfile", "solution.txt": "SECRETsolutionfile"}
    for name, text in files.items():
        (project / name).write_text(text)
    Image.new("RGB", (4, 4)).save(project / "SECRETplot.png")
    build_project(project, output)
    paths = [path for path in (output / "site").rglob("*") if path.is_file()]
    assert any(path.suffix == ".pdf" for path in paths)
    site = " ".join(f"{path.name} {extract_text(path)}" for path in paths)
    return site, " ".join(map(extract_text, output.glob("worksheets/handbook.*")))


@pytest.mark.parametrize(
    "source",
    ["---\nSETTING\n---" + PROSE + EXERCISES.replace("SETTING", ""), "# Homework\n" + EXERCISES],
    ids=["page", "exercise"],
)
def test_one_setting_withholds_and_releases_every_answer(tmp_path, source):
    withheld, released = (source.replace("SETTING", f"solutions: {v}") for v in ("false", "true"))
    site, handbook = build_site(tmp_path, released)
    assert set(LEAK.findall(site)) >= {*LEAK.findall(source), "770,002", "SECRETessayfile"}
    assert {"SECRETsolution", "SECRETword", "880,011"} <= set(LEAK.findall(handbook))
    for text in build_site(tmp_path, withheld):  # over the released output
        assert LEAK.findall(text) == []
        assert "VISIBLEhint" in text and "not been released" in text


def test_a_withheld_solution_is_still_checked(tmp_path):
    body = "Text.\n\n> [!solution]-\n> [[nowhere]]"
    (tmp_path / "page.md").write_text(build_exercise_source("solutions: false", body))
    (problem,) = check_project(tmp_path)
    assert "nowhere" in problem.message


def test_an_exercise_overrides_its_page_and_a_release_date_is_a_warning():
    exercises = build_exercise_source("solutions: true") + build_exercise_source(name="two")
    page = load_source(f"---\nsolutions: false\nrelease: 2027-02-01\n---\n{exercises}")
    assert [exercise.solutions for exercise in page.exercises] == [True, False]
    assert [(problem.line, problem.severity) for problem in page.problems] == [(3, "warning")]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("---\nsolutions: false\n---\nText.\n\n## Solutions\n\n4", "outside any exercise"),
        ("---\nsolution: false\n---\n", "Did you mean 'solutions'?"),
        ("---\nshow_answers: false\n---\n", "write 'solutions: false'"),
        ("# Title\n\nsolutions: false\n", "has no effect here"),
        (build_exercise_source("given: {solutions: false}"), "is a setting"),
    ],
)
def test_a_setting_that_would_hide_too_little_is_an_error(source, message):
    assert message in get_only_error(source).message
