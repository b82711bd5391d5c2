"""An incremental build equals a clean one, after any edit and any corruption of the cache."""

import hashlib
import os
import pickle
import random
import shutil
import subprocess
import sys

import pytest

from fourfold import version
from fourfold.build import site_pages
from fourfold.build.pipeline import build_project
from tests.build.small_projects import IMAGE, create_exercise_source, read_tree, write_files

FROM_REVIEW = "```given\nm: {review: model}\n```\n\nCaught {{ m.tp }}.\n"


def create_csv(number):
    return "truth,prediction\n" + "1,1\n" * (number % 50 + 1) + "0,1\n1,0\n0,0\n"


# Each gives files to write, from a number that no earlier edit used. None deletes a file.
EDITS = {
    "page": lambda n: {"a.md": f"# A {n}\n\n[[b#Part]] [[extra]] ![x](dot.svg)\n\n![[note]]\n"},
    "exercise": lambda n: {
        "sub/b.md": "## Part\n" + create_exercise_source("one", "{{ grid(m) }}", tp=n)
    },
    "anchor deleted": lambda n: {"sub/b.md": f"## Other {n}\n"},
    "made exam-only": lambda n: {"sub/b.md": "---\nexam_only: true\n---\n## Part\n"},
    "embedded note": lambda n: {"_notes/note.md": f"Note {n}"},
    "nearer note": lambda n: {"note.md": f"Nearer {n}"},
    "nearer note deleted": lambda n: {"note.md": None},
    "page added": lambda n: {"extra.md": f"Extra {n}"},
    "page deleted": lambda n: {"extra.md": None},
    "image": lambda n: {"art/dot.svg": IMAGE.format(n)},
    "image deleted": lambda n: {"art/dot.svg": None},
    "data": lambda n: {"reviews/data/one.csv": create_csv(n)},
    "data added": lambda n: {"reviews/data/two.csv": create_csv(n)},
    "review": lambda n: {"reviews/model.yaml": f"title: T{n}\nfiles: data/*.csv\nformat: md\n"},
    "setting": lambda n: {"fourfold.yaml": f"title: T{n}\nlayout: negative-first\n"},
    "settings deleted": lambda n: {"fourfold.yaml": None},
    "template": lambda n: {"templates/site/exercise.html": f"Exercise {n}"},
    "template deleted": lambda n: {"templates/site/exercise.html": None},
    "second template": lambda n: {"templates/site/footer.html": f"Footer {n}"},
    "style": lambda n: {"templates/site/frame.css": f"p {{ order: {n} }}"},
}
INITIAL_EDITS = ("page", "exercise", "embedded note", "image", "data", "review")


def apply_edit(project, edit, number):
    for name, content in EDITS[edit](number).items():
        (project / name).unlink(missing_ok=True)
        if content is not None:
            write_files(project, {name: content})
            os.utime(project / name, (0, 0))  # only the content may tell that it changed


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr("os.process_cpu_count", lambda: 1)
    for number, edit in enumerate(INITIAL_EDITS, 1):
        apply_edit(tmp_path / "project", edit, number)
    return write_files(tmp_path / "project", {"real.md": FROM_REVIEW})


def assert_equals_a_clean_build(project, message=""):
    out, clean = project.parent / "out", project.parent / "clean"
    shutil.rmtree(clean, ignore_errors=True)
    assert build_project(project, out) == build_project(project, clean), message
    assert read_tree(out, with_state=True) == read_tree(clean, with_state=True), message


@pytest.mark.parametrize("seed", range(2))
def test_after_any_edit(project, monkeypatch, seed):
    edits = [*EDITS, "date", "exercise", "template"]
    random.Random(seed).shuffle(edits)
    assert_equals_a_clean_build(project)
    for number, edit in enumerate(edits, 10):
        if edit == "date":
            monkeypatch.setenv("SOURCE_DATE_EPOCH", str(number * 86_400))
        else:
            apply_edit(project, edit, number)
        assert_equals_a_clean_build(project, edit)


def test_after_a_new_version_renders_differently(project, monkeypatch):
    build_project(project, project.parent / "out")
    monkeypatch.setattr(site_pages, "get_relative_url", lambda page, name: f"./{name}")
    monkeypatch.setattr(version, "VERSION", "99")
    assert_equals_a_clean_build(project)


def test_an_edit_redoes_only_the_pages_that_depend_on_it(project):
    def count_rerun_jobs():
        totals = {}
        build_project(
            project, project.parent / "out", progress=lambda label, _, n: totals.update({label: n})
        )
        return totals

    assert [count_rerun_jobs(), count_rerun_jobs()] == [{"Pages": 3, "Reports": 1}, {}]
    apply_edit(project, "embedded note", 20)
    assert count_rerun_jobs() == {"Pages": 1}
    apply_edit(project, "data", 21)
    assert count_rerun_jobs() == {"Pages": 1, "Reports": 1}


class MkdirOnUnpickle:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def prepend_checksum(body):
    return hashlib.sha256(body).digest() + body


@pytest.mark.parametrize("damage", ["empty", "truncated", "altered", "other shape", "code"])
def test_a_damaged_cache_is_harmless(project, damage):
    build_project(project, project.parent / "out")
    cache, marker = project.parent / "out/.fourfold/cache", project.parent / "marker"
    stored = cache.read_bytes()
    assert b"Note 3" in stored
    damaged = {
        "empty": b"",
        "truncated": stored[: len(stored) // 2],
        "altered": stored.replace(b"Note 3", b"Note 4"),
        "other shape": prepend_checksum(pickle.dumps([1, 2])),
        "code": prepend_checksum(pickle.dumps(MkdirOnUnpickle(marker))),
    }
    cache.write_bytes(damaged[damage])
    assert_equals_a_clean_build(project)
    assert not marker.exists()


def test_a_build_with_nothing_changed_imports_no_drawing_or_typesetting(tmp_path):
    write_files(
        tmp_path / "content",
        {
            "fourfold.yaml": "worksheets: [{name: w}]\nexports: moodle\n",
            "a.md": create_exercise_source("one", "{{ roc(m) }}"),
            "reviews/r.yaml": "counts: tp=1,fn=2,fp=3,tn=4\n",
        },
    )
    command = [sys.executable, "-X", "importtime", "-m", "fourfold", "build"]
    first, second = (
        subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        for _ in range(2)
    )
    for library in ("matplotlib", "weasyprint"):
        assert f" {library}\n" in first.stderr and f" {library}\n" not in second.stderr
