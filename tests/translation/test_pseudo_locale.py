"""Builds a Greek course with a catalog that turns every letter Greek: no Latin word may remain.

Each translation also ends in markup of every format, which must come out as text.
"""

import html
import json
import re
import zipfile
from html.parser import HTMLParser
from pathlib import Path
from string import ascii_letters
from xml.etree import ElementTree

import pytest
from babel.messages import Catalog
from pypdf import PdfReader

from fourfold.build.pipeline import build_project
from fourfold.translation.message_template import load_template, serialize_entries
from fourfold.translation.po_file import get_forms
from tests.build.small_projects import write_files

TO_GREEK = str.maketrans(ascii_letters, "αβψδεφγηιξκλμνοπθρστυωςχζά" * 2)
MARKUP = '<s>*"&#$_[]</s>'
SETTINGS = """
title: Μάθημα
language: el
handbook: true
exports: {formats: [moodle, canvas], variants: 2}
worksheets:
  - {name: α, title: Φύλλο, hints: true, download: true, exercises: [a, b]}
  - {name: β, title: Εξέταση, forms: 1, seed: σ}
"""
LESSON = """# Λέξεις
```given
m: {tp: 40, fn: 10, fp: 5, tn: 45}
z: {tp: 0, fn: 3, fp: 0, tn: 5}
k: {labels: [α, β, γ], rows: [[5, 1, 0], [2, 6, 1], [0, 1, 7]]}
s: {positives: [0.9, 0.6, 0.4], negatives: [0.6, 0.3, 0.1]}
```
## Ένα
> [!warning]
> Α[^1]

- [x] Β
- [ ] Γ

> [!solution]-
> Δ

{{ [1, 2, 3] | listed }} {{ 1 > 2 }} {{ z.precision }}

{{ grid(k['α']) }}

{{ per_class(k) }}

{{ ranking(s) }}

{{ worked(z.precision) }}

{{ worked(s.auc) }}

{{ worked(m.kappa) }}

{{ worked(k.macro_sensitivity) }}

{{ worked(cost(m, 5, 1)) }}

{{ roc(s, s.at(0.5), costs=[5, 1]) }}

{{ explorer(s, costs=[5, 1]) }}

## Δύο
{{ formula('ppv') }}

{{ glossary() }}

[^1]: Ε
"""
EXERCISES = """# Ασκήσεις
## Μία {#a}
```exercise
level: 2
given:
  m: {tp: 40, fn: 10, fp: 5, tn: 45}
vary: {m: {tp: [20, 90], fn: [5, 30], fp: [3, 20]}}
ask:
  - {prompt: Α, answer: m}
  - {prompt: Β, answer: m.precision}
  - {prompt: Γ, answer: m.f1, tolerance: 0.01}
  - {prompt: Δ, answer: m.fn}
  - {prompt: Ε, answer: 'cost(m, 5, 1)'}
  - {prompt: Ζ, answer: m.macro_recall, places: 6}
  - {prompt: Η, answer: m.tp > 45}
  - {prompt: Θ, choices: [α, β, γ], answer: [α, β]}
  - {prompt: Ι, match: {α: β, γ: δ}}
  - {prompt: Κ, accept: [α, β]}
  - {prompt: Λ, model_answer: Μ}
```
{{ m.tp }} {{ m.fn }} {{ m.fp }} {{ m.tn }}

> [!hint]-
> Ν

> [!solution]-
> {{ worked(m.precision) }}

## Άλλη {#b}
```exercise
level: 3
builds_on: a
ask:
  - {prompt: Ξ, answer: m.odds_ratio}
  - {prompt: Ο, answer: (undefined)}
```
[[#a|Π]]

{{ grid(m) }}
"""
# The signature, a form's id, TeX commands and a file's extension.
NOT_WORDS = re.compile(r"Fourfold|\d\d-[A-Z]{4}|\\[a-zA-Z]+|\.pdf")
TEXT_ATTRIBUTES = ("alt", "aria-label", "aria-valuetext", "data-rule", "placeholder", "title")


def convert_to_pseudo(message):
    segments = re.split(r"(\{\w+\})", message)
    text = "".join(part if i % 2 else part.translate(TO_GREEK) for i, part in enumerate(segments))
    return text + MARKUP


def build_pseudo_catalog():
    entries = Catalog()
    for entry in filter(lambda entry: entry.id, load_template()):
        forms = tuple(map(convert_to_pseudo, get_forms(entry.id)))
        entries.add(entry.id, forms if entry.pluralizable else forms[0], context=entry.context)
    return serialize_entries(entries)


class TextCollector(HTMLParser):
    """Collects what a learner sees or hears in `texts`, and the names of the `tags`."""

    def __init__(self, source):
        super().__init__()
        self.texts, self.tags = [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.texts += [value for name, value in attributes if name in TEXT_ATTRIBUTES and value]

    def handle_data(self, data):
        if self.cdata_elem == "script":
            self.texts += json.loads(data or "[]")
        elif self.cdata_elem == "style":
            css = re.sub(r"\\([0-9a-f]{6}) ", lambda match: chr(int(match[1], 16)), data)
            for content in re.findall(r"[{; ]content: (.*?);", css):
                self.texts.append(re.sub(r"(counter|string)\(.*?\)|none", "", content))
        else:
            self.texts.append(data)


def check_html(source, name):
    collector = TextCollector(source)
    assert "s" not in collector.tags, f"{name}: a translation was not escaped"
    assert "em" not in collector.tags or "moodle" in name, f"{name}: Markdown was not escaped"
    texts = (NOT_WORDS.sub("", text) for text in collector.texts)
    assert not {text for text in texts if re.search("[A-Za-z]{2}", text)}, name
    return "".join(collector.texts)


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("pseudo")
    files = {
        "fourfold.yaml": SETTINGS,
        "locales/el.po": build_pseudo_catalog(),
        "λ.md": LESSON,
        "ε.md": EXERCISES,
    }
    result = build_project(write_files(directory / "project", files), directory / "out")
    assert not result.warnings
    return directory / "out"


@pytest.mark.parametrize(("subdirectory", "file_count"), [("site", 4), ("worksheets", 7)])
def test_pages_have_no_untranslated_word(output_directory, subdirectory, file_count):
    paths = sorted((output_directory / subdirectory).rglob("*.html"))
    assert len(paths) >= file_count
    for path in paths:
        assert MARKUP in check_html(path.read_text(), path.name)


def test_moodle_has_no_untranslated_word(output_directory):
    root = ElementTree.parse(output_directory / "exports/moodle.xml").getroot()
    elements = root.findall(".//*[@format='html']/text")
    source = re.sub(r"\{\d+:[A-Z_]+:", "", " ".join(element.text or "" for element in elements))
    # Moodle decodes the entities inside a gap once more.
    source = re.sub(r"&amp;(?=\w+;|\\#)", "&", source)
    assert MARKUP in check_html(source, "moodle.xml")
    assert not [name.text for name in root.findall(".//name/text") if "variant" in name.text]


def test_canvas_has_no_untranslated_word(output_directory):
    with zipfile.ZipFile(output_directory / "exports/canvas.zip") as package:
        roots = [ElementTree.fromstring(package.read(n)) for n in package.namelist() if ".xml" in n]
    texts = []
    for element in (element for root in roots for element in root.iter()):
        texts.append(html.escape(element.get("title", "")))
        if element.tag.endswith(("}mattext", "}description")):
            texts.append(element.text or "")
    assert MARKUP in check_html(" ".join(texts), "canvas.zip")


def test_the_check_finds_an_english_word():
    for source in ("<p>Hint</p>", '<a aria-label="Menu">', '<style>a { content: "Page"; }</style>'):
        with pytest.raises(AssertionError):
            check_html(source, "sample")


def test_feedback_has_no_untranslated_word(output_directory, cli):
    forms_directory = output_directory / "worksheets/β"
    record = json.loads((forms_directory / "β-key-record.json").read_text())
    with (forms_directory / "β-responses.csv").open(encoding="utf-8-sig") as file:
        columns = file.readline().strip().split(";")
    answers = {"student": "1", "form": record["forms"][0]["id"], "1b": "0,1", "1h": "C", "1k": "1"}
    row = [answers.get(column, "") for column in columns]
    Path("responses.csv").write_text(f"{';'.join(columns)}\n{';'.join(row)}\n")
    project = output_directory.parent / "project"
    result = cli("grade", forms_directory, "responses.csv", "--out", "graded", "--project", project)
    assert result.status == 0, result
    assert MARKUP in check_html(Path("graded/class-report.html").read_text(), "class report")
    text = " ".join(page.extract_text() for page in PdfReader("graded/feedback/1.pdf").pages)
    assert "Εξέταση" in text
    assert not re.findall("[A-Za-z]{2,}", NOT_WORDS.sub("", text))
