"""Installed outside the checkout, the package carries all that it needs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run_command(*command, **options):
    process = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stderr
    return process.stdout


@pytest.mark.parametrize("install_source", ["wheel", "git"])
def test_an_installed_copy_makes_a_report_and_a_site(tmp_path, install_source):
    source, target = tmp_path / "source", tmp_path / "installed"
    for name in ("generator", "templates", "content"):
        shutil.copytree(
            ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__", ".fourfold*")
        )
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    if install_source == "wheel":
        run_command(sys.executable, "-m", "hatchling", "build", "-t", "wheel", cwd=source)
        package = next((source / "dist").glob("*.whl"))
    else:
        for command in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
            run_command(
                "git",
                "-c",
                "user.name=Test",
                "-c",
                "user.email=test@example.org",
                *command,
                cwd=source,
            )
        package = f"git+{source.as_uri()}"
    run_command(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
        "--target",
        target,
        package,
    )
    shutil.rmtree(source)
    process_options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(target)}}
    templates = run_command(
        sys.executable,
        "-c",
        "from fourfold.resources import TEMPLATES as t; print(t)",
        **process_options,
    )
    assert templates.startswith(str(target))
    for arguments in (
        ["report", "--counts", "tp=4,fn=1,fp=2,tn=3"],
        ["init", "course"],
        ["build", "course", "--out", "out"],
    ):
        run_command(sys.executable, "-m", "fourfold", *arguments, **process_options)
    assert (tmp_path / "build/reports/counts/report.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "out/site/index.html").exists()
