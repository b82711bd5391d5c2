"""A small project whose secrets are all marked, and ways to read what is made from it."""

import base64
import io
import re
import subprocess
import zipfile

from pypdf import PdfReader

PRACTICE = """---
tags: [week1]
---
# Practice

PROSEMARK leads to [[#judge|the second exercise]].

> [!solution]- A worked example
> SECRETprose
> > [!note]
> > SECRETnested

## Build the matrix {#build}

```exercise
level: 1
tags: [cells]
given:
  m: {tp: 30, fn: 10, fp: 20, tn: 140, labels: [Faulty, Sound]}
vary:
  m: {total: [100, 900], prevalence: [0.1, 0.3], recall: [0.6, 0.9], precision: [0.4, 0.8]}
ask:
  - {prompt: Fill in the matrix., answer: m}
```

Of {{ m.total }} parts, {{ m.positives }} are faulty. A camera flags {{ m.tp }} faulty parts and
{{ m.fp }} sound ones. %%SECRETcomment%%

> [!hint]-
> HINTMARK

> [!solution]-
> SECRETsolution ![SECRETalt](secret.svg) $\\text{SECRETmath}$[^why]

[^why]: SECRETfootnote

## Judge the camera {#judge}

```exercise
level: 2
builds_on: build
require: [m.fn != m.fp]
ask:
  - prompt: Precision
    answer: m.precision
    mistakes: [{answer: m.precision + 0.3, feedback: SECRETmistake}]
  - {prompt: Recall, answer: m.recall}
  - prompt: Which error is commoner?
    choices: [{text: Misses, feedback: SECRETfeedback}, False alarms]
    answer: "'Misses' if m.fn > m.fp else 'False alarms'"
  - {prompt: Why?, model_answer: SECRETmodel, space: 10}
```

Use the camera of [[#build|the matrix above]].

> [!solution]-
> {{ worked(m.precision) }}

## Set aside {#aside}

```exercise
level: 2
exam_only: true
tags: [cells]
given: {price: 7919}
vary: {price: [1000, 9000]}
ask:
  - {prompt: EXAMprompt, answer: price * 13}
```

EXAMstatement: thirteen misses cost {{ price }} each.

> [!solution]-
> SECRETexam

## Recap

> [!recap]- CARDMARK
> SECRETcard
"""
EXAM = """---
exam_only: true
tags: [exam]
---
# EXAMtitle

## EXAMheading {#screening}

```exercise
level: 3
given:
  m: {tp: 32, fn: 8, fp: 60, tn: 900}
vary:
  m: {total: [500, 3000], prevalence: [0.05, 0.2], recall: [0.6, 0.9], specificity: [0.8, 0.95]}
ask:
  - {prompt: Specificity, answer: m.specificity}
  - {prompt: F1, answer: m.f1}
```

EXAMgrid

{{ grid(m, names=false) }}

> [!solution]-
> {{ worked(m.f1) }}
"""
PICTURE = """<svg xmlns="http://www.w3.org/2000/svg" width="90" height="20">
<text y="15">SECRETsvg</text></svg>"""


def write_project(directory, settings="", **pages):
    files = {"fourfold.yaml": f"title: Metrics\n{settings}", "secret.svg": PICTURE}
    pages = {"practice": PRACTICE, "exam": EXAM} | pages
    files |= {f"{name}.md": text for name, text in pages.items()}
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (directory / name).write_text(text)
    return directory


def extract_page_texts(pdf):
    """As Poppler reads them, so independently of what wrote the file."""
    process = subprocess.run(["pdftotext", "-layout", pdf, "-"], capture_output=True, check=True)
    return [" ".join(page.split()) for page in process.stdout.decode().split("\f")[:-1]]


def extract_all_content(path):
    """All that a determined reader could get from a file: text, source, tags and metadata."""
    content = path.read_bytes()
    if path.suffix == ".pdf":
        reader = PdfReader(io.BytesIO(content))
        objects = (reader.get_object(number) for number in range(1, reader.trailer["/Size"]))
        return " ".join([*extract_page_texts(path), *map(repr, objects)])
    if path.suffix == ".xlsx":
        with zipfile.ZipFile(path) as archive:
            content = b" ".join(map(archive.read, archive.namelist()))
    text = content.decode(errors="ignore")
    images = re.findall(r"data:image/svg\+xml;base64,([\w+/=]+)", text)
    source = re.sub(r";base64,[\w+/=]+", "", text)
    return " ".join([source, *(base64.b64decode(image).decode() for image in images)])


def find_markers(text, kind="SECRET"):
    return set(re.findall(rf"{kind}([a-z]+)", text))


def read_files(directory):
    return {
        path.relative_to(directory).as_posix(): path.read_bytes()
        for path in directory.rglob("*")
        if path.is_file() and ".fourfold" not in path.parts
    }
