import errno
import os
import signal
from pathlib import Path

import pytest

from fourfold.errors import FourfoldError
from fourfold.output_writer import BUILD_OWNER, REPORT_OWNER, get_worksheet_owner, write_outputs
from tests.build.small_projects import read_tree


def write_report(directory, files, **options):
    return write_outputs(directory, files, REPORT_OWNER, **options)


def test_only_its_own_unedited_files_are_deleted(tmp_path):
    write_report(tmp_path, {"a/old.html": b"1", "edited.md": b"2", "kept.html": b"3"})
    (tmp_path / "edited.md").write_bytes(b"mine now")
    (tmp_path / "notes.txt").write_bytes(b"mine")
    assert write_report(tmp_path, {"kept.html": b"4"}).removed == ["a/old.html"]
    assert read_tree(tmp_path) == {
        "edited.md": b"mine now",
        "notes.txt": b"mine",
        "kept.html": b"4",
    }
    assert not (tmp_path / "a").exists()


def test_an_unrecorded_file_or_an_input_is_never_replaced(tmp_path):
    (tmp_path / "report.md").write_bytes(b"my thesis")
    with pytest.raises(FourfoldError, match="did not write"):
        write_report(tmp_path, {"report.json": b"{}", "report.md": b"new"})
    write_report(tmp_path, {"report.json": b"{}"})
    with pytest.raises(FourfoldError, match="one of the inputs"):
        write_report(tmp_path, {"report.json": b"[]"}, inputs=[tmp_path / "report.json"])
    assert read_tree(tmp_path) == {"report.md": b"my thesis", "report.json": b"{}"}


def test_marks_added_to_a_table_are_not_overwritten(tmp_path):
    write_report(tmp_path, {"key.csv": b"a,1"})
    write_report(tmp_path, {"key.csv": b"a,2"})
    (tmp_path / "key.csv").write_bytes(b"a,2,3 points")
    with pytest.raises(FourfoldError, match=r"would replace key\.csv"):
        write_report(tmp_path, {"key.csv": b"a,2"})
    assert read_tree(tmp_path) == {"key.csv": b"a,2,3 points"}


def test_without_the_manifest_every_conflicting_file_is_named_at_once(tmp_path):
    write_report(out := tmp_path / "out", {"a.csv": b"1", "b.png": b"1", "same.png": b"1"})
    (out / ".fourfold/manifest.json").unlink()
    files = {"a.csv": b"2", "b.png": b"2", "same.png": b"1"}
    with pytest.raises(
        FourfoldError, match=r"(?s)replace a\.csv and b\.png\..*rename this directory"
    ):
        write_report(out, files)
    out.rename(tmp_path / "kept")
    write_report(out, files)
    assert read_tree(out) == files and set(read_tree(tmp_path / "kept").values()) == {b"1"}


def test_a_full_disk_leaves_the_previous_output_whole(tmp_path, monkeypatch):
    write_report(tmp_path, {"a": b"old", "b": b"old"})
    write_bytes = Path.write_bytes

    def write_until_full(path, content):
        write_bytes(path, content[:1])
        if content == b"new b":
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_until_full)
    with pytest.raises(FourfoldError, match="No space left"):
        write_report(tmp_path, {"a": b"new a", "b": b"new b"})
    assert read_tree(tmp_path) == {"a": b"old", "b": b"old"}


def test_ctrl_c_waits_until_all_files_are_in_place(tmp_path, monkeypatch):
    write_report(tmp_path, {"a": b"old", "b": b"old"})
    replace = Path.replace

    def interrupt_and_replace(path, target):
        os.kill(os.getpid(), signal.SIGINT)
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", interrupt_and_replace)
    with pytest.raises(KeyboardInterrupt):
        write_report(tmp_path, {"a": b"new", "b": b"new"})
    assert read_tree(tmp_path) == {"a": b"new", "b": b"new"}


@pytest.mark.parametrize("locked_name", ["a.html", "b.pdf", "stale.md", "stale.pdf"])
def test_a_locked_file_rolls_the_whole_run_back(tmp_path, monkeypatch, locked_name):
    old_files = dict.fromkeys(["a.html", "b.pdf", "stale.md", "stale.pdf"], b"old")
    new_files = dict.fromkeys(["new/c.json", "a.html", "b.pdf"], b"new")
    write_report(tmp_path, old_files)
    replace = Path.replace

    def replace_unless_locked(source, target):
        if tmp_path / locked_name in (source, target):
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_unless_locked)
        with pytest.raises(FourfoldError, match=rf"(?s){locked_name}: .*Close any program"):
            write_report(tmp_path, new_files)
    assert read_tree(tmp_path) == old_files and not (tmp_path / "new").exists()
    write_report(tmp_path, new_files)
    assert read_tree(tmp_path) == new_files


def test_nested_directories_share_ownership_in_both_directions(tmp_path):
    write_outputs(tmp_path, {"reports/a/report.md": b"1"}, BUILD_OWNER)
    write_report(tmp_path / "reports/a", {"report.md": b"2"})
    write_outputs(tmp_path, {"reports/a/report.md": b"3"}, BUILD_OWNER)
    assert read_tree(tmp_path) == {"reports/a/report.md": b"3"}


def test_a_nested_worksheet_is_neither_replaced_nor_pruned(tmp_path):
    write_outputs(tmp_path, {"sheets/a.pdf": b"1"}, BUILD_OWNER)
    write_outputs(tmp_path / "sheets", {"a.pdf": b"printed"}, get_worksheet_owner("a"))
    with pytest.raises(FourfoldError, match="written by `fourfold worksheet --name a`"):
        write_outputs(tmp_path, {"sheets/a.pdf": b"2"}, BUILD_OWNER)
    write_outputs(tmp_path, {}, BUILD_OWNER)
    assert read_tree(tmp_path) == {"sheets/a.pdf": b"printed"}


def test_a_site_of_another_generator_is_not_replaced(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/index.html").write_bytes(b"mine")
    with pytest.raises(FourfoldError, match="did not write"):
        write_outputs(tmp_path, {"site/index.html": b"new"}, BUILD_OWNER)
