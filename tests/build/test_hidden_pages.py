"""A page that its front matter hides is in no output."""

import io
import zipfile

import pytest
from pypdf import PdfReader

from fourfold.build.pipeline import build_project

SETTINGS = "worksheets: [{name: all, title: All}]\nhandbook: true\nexports: {variants: 1}\n"
PAGE = """---
{setting}
---
# {text} title

{text} prose.

## {text} exercise

```exercise
ask: [{{prompt: {text} prompt, answer: 2}}]
```

> [!recap]- {text} front {{#card}}
> {text} back.
"""


def extract_text(path):
    data = path.read_bytes()
    if path.suffix == ".pdf":
        return " ".join(page.extract_text() for page in PdfReader(io.BytesIO(data)).pages)
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            data = b"".join(map(archive.read, archive.namelist()))
    return data.decode(errors="replace")


@pytest.fixture
def project(tmp_path):
    (root := tmp_path / "project").mkdir()
    (root / "fourfold.yaml").write_text(SETTINGS)
    settings = {"a": "published: false", "b": "private: true", "c": "hidden: true"}
    for name, setting in settings.items():
        (root / f"{name}.md").write_text(PAGE.format(setting=setting, text="Withheld"))
    embeds = "".join(f"\n![[{name}]]\n" for name in settings)
    (root / "index.md").write_text(PAGE.format(setting="order: 1", text="Public") + embeds)
    return root


def test_a_hidden_page_is_in_no_output(project, tmp_path):
    result = build_project(project, tmp_path / "out")
    assert sum("cannot be embedded" in warning.message for warning in result.warnings) == 3
    paths = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    texts = {path: extract_text(path).lower() for path in paths if ".fourfold" not in path.parts}
    assert [path for path, text in texts.items() if "zqxmarker" in text] == []
    public_suffixes = {path.suffix for path, text in texts.items() if "public" in text}
    assert public_suffixes >= {".html", ".js", ".pdf", ".xml", ".apkg"}
