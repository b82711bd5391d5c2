import os
import shutil
import sys
from dataclasses import dataclass

import pytest
from hypothesis import settings
lazy from playwright.sync_api import sync_playwright

from fourfold.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

_BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


@dataclass
class CommandResult:
    """The exit status of a command, and its stdout followed by its stderr."""

    status: int
    output: str


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Return a function that runs `fourfold ARGUMENTS` in this process, in an empty directory."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["fourfold", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        return CommandResult(exit_info.value.code or 0, "".join(capsys.readouterr()))

    return run_command


@pytest.fixture(scope="session")
def browser():
    """Yield a headless Chromium: that of the CHROMIUM variable, or the first one on PATH."""
    executable = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, _BROWSERS)))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)
