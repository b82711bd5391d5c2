"""Signal handling for the subprocesses that tests interrupt."""

import signal


def restore_sigint():
    """Undo the SIG_IGN that a child process inherits from a background job."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
