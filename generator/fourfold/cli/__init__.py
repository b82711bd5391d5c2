"""The command's entry point. It imports little, so that signal handling starts early."""

import atexit
import gc
import os
import sys

from fourfold.cli.process import configure_streams, describe_resource_error, exit_on_signal
lazy from fourfold.cli.app import app as run_command  # the name `app` is the submodule's
lazy from fourfold.errors import FourfoldError
lazy from fourfold.formatting import replace_control_characters

BAD_INPUT = 2


def main() -> None:
    """Run the command in `sys.argv` and exit with its status. Only a bug gives a traceback."""
    if sys.getfilesystemencoding() == "ascii":  # Python could not open a file such as é.md
        os.execv(sys.executable, [sys.executable, "-P", "-Xutf8", "-m", "fourfold", *sys.argv[1:]])
    with exit_on_signal():
        configure_streams()
        # Start-up and typesetting make many objects and few cycles: collecting less saves a tenth.
        gc.set_threshold(50_000, 20, 100)
        atexit.register(gc.freeze)
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin on other cores
        try:
            run_command()
        except Exception as error:
            if isinstance(error, FourfoldError):
                message = replace_control_characters(str(error))
            elif not (message := describe_resource_error(error)):
                raise
            print(f"Error: {message}", file=sys.stderr)
            sys.exit(BAD_INPUT)
