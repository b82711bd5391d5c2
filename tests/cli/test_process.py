"""Signals, exhausted resources and narrow encodings give a message and no traceback."""

import errno
import gzip
import os
import signal
import subprocess
import sys
from unittest.mock import Mock

import pytest

PREDICTIONS = "label,score\n1,0.9\n1,0.3\n0,0.7\n0,0.2\n"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


@pytest.fixture
def run_process(tmp_path):
    """Run the Python `setup` and then `fourfold ARGUMENTS` in a process with its own TMPDIR."""
    (tmp_path / "tmp").mkdir()

    def run(*arguments, setup="", **environment):
        program = (
            "import os, signal, sys\n"
            "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
            f"{setup}\nfrom fourfold.cli import main\nmain()"
        )
        return subprocess.run(
            [sys.executable, "-c", program, *arguments],
            capture_output=True,
            cwd=tmp_path,
            env=os.environ | {"TMPDIR": str(tmp_path / "tmp")} | environment,
            start_new_session=True,
        )

    return run


@posix_only
@pytest.mark.parametrize("module", ["typer", "pydantic", "numpy"])
def test_ctrl_c_during_an_import(run_process, module):
    setup = f"""
def interrupt(event, arguments):
    if event == "import" and arguments[0].startswith("{module}."):
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(interrupt)"""
    run = run_process("report", "--counts", "tp=4,fn=1,fp=1,tn=4", "--format", "json", setup=setup)
    assert (run.returncode, run.stderr) == (130, b"Interrupted.\n")


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_to_the_process_group_removes_the_decompressed_copy(run_process, tmp_path, name):
    (tmp_path / "p.csv.gz").write_bytes(gzip.compress(PREDICTIONS.encode()))
    setup = f"""
signal.signal(signal.{name}, signal.SIG_DFL)
import shutil
copy = shutil.copyfileobj
def copy_then_signal(source, destination, *arguments):
    copy(source, destination, *arguments)
    print(destination.name, flush=True)
    os.killpg(0, signal.{name})
shutil.copyfileobj = copy_then_signal"""
    run = run_process("report", "p.csv.gz", setup=setup)
    assert run.stdout.decode().startswith(str(tmp_path / "tmp"))
    assert run.stderr.decode() == f"Stopped by {name}.\n"
    assert run.returncode == 128 + signal.Signals[name]
    assert not list((tmp_path / "tmp").iterdir())


@posix_only
def test_no_room_for_a_decompressed_copy(run_process, tmp_path):
    (tmp_path / "p.csv.gz").write_bytes(gzip.compress((PREDICTIONS + "1,0.5\n" * 500_000).encode()))
    setup = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))"
    run = run_process("report", "p.csv.gz", "--format", "json", setup=setup)
    assert run.returncode == 2 and run.stderr.startswith(b"Error: ")
    assert b"Traceback" not in run.stderr and not list((tmp_path / "tmp").iterdir())


def chain_errors(error, cause):
    error.__cause__ = cause
    return error


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (MemoryError(), "out of memory"),
        (OSError(errno.ENOMEM, "Cannot allocate memory"), "out of memory"),
        (ImportError("x.so: failed to map segment from shared object"), "out of memory"),
        (chain_errors(RuntimeError("in a library"), MemoryError()), "out of memory"),
        (OSError(errno.ENOSPC, "No space left on device"), "set TMPDIR"),
        (FileNotFoundError(errno.ENOENT, "No usable temporary directory found"), "set TMPDIR"),
    ],
)
def test_an_exhausted_resource_is_named(cli, monkeypatch, error, expected):
    monkeypatch.setattr("fourfold.reports.run.evaluate_review", Mock(side_effect=error))
    run = cli("report", "--counts", "tp=4,fn=1,fp=1,tn=4", "--format", "json")
    assert run.status == 2 and expected in run.output


def test_a_bug_keeps_its_traceback(cli, monkeypatch):
    monkeypatch.setattr("fourfold.reports.run.evaluate_review", Mock(side_effect=KeyError("x")))
    with pytest.raises(KeyError):
        cli("report", "--counts", "tp=4,fn=1,fp=1,tn=4", "--format", "json")


def test_output_in_cp1252(run_process, tmp_path):
    (tmp_path / "p.csv").write_text("label,prediction\né,猫\n猫,é\n猫,猫\n")
    options = ("--title", "Recall ≥ −1", "--positive", "é", "--format", "json")
    run = run_process("report", "p.csv", *options, PYTHONIOENCODING="cp1252")
    assert run.returncode == 0, run.stderr
    assert all(text in run.stdout.decode("cp1252") for text in ("Recall >= -1", "é", "\\u732b"))
