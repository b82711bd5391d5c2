"""Process-level behaviour of the command: signals, output encoding and exhausted resources."""

import codecs
import errno
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNAL_EXIT_BASE = 128  # shells report death by signal N as status 128 + N
_ENCODING_ERROR_HANDLER = "fourfold.transliterate"
_ASCII_EQUIVALENTS = frozendict(
    {"≥": ">=", "≤": "<=", "−": "-", "–": "-", "…": "...", "‘": "'", "’": "'", "“": '"', "”": '"'}
)
# How a failed allocation is reported by the dynamic loader, by threading and by C++ extensions.
_OUT_OF_MEMORY_TEXTS = ("failed to map segment", "can't start new thread", "bad_alloc")


@contextmanager
def exit_on_signal() -> Iterator[None]:
    """Unwind the block on SIGINT, SIGTERM or SIGHUP, then exit with a message and no traceback.

    Each signal raises KeyboardInterrupt, so that `with` blocks delete their temporary files.
    A signal that the parent process set to be ignored stays ignored.
    """
    main_pid = os.getpid()
    received: list[signal.Signals] = []

    def raise_interrupt(number: int, _frame: object) -> None:
        if os.getpid() != main_pid:  # a forked worker, whose parent cleans up
            os._exit(_SIGNAL_EXIT_BASE + number)
        received.append(signal.Signals(number))
        if len(received) == 1 or number == signal.SIGINT:  # only Ctrl-C interrupts the clean-up
            raise KeyboardInterrupt

    previous_handlers = {
        number: signal.signal(number, raise_interrupt)
        for number in signal.Signals
        if number.name in ("SIGINT", "SIGTERM", "SIGHUP")
        and signal.getsignal(number) not in (signal.SIG_IGN, None)
    }
    try:
        yield
    except BaseException as error:  # an interrupted library may raise another type
        if not received or (isinstance(error, SystemExit) and not error.code):
            raise
        is_ctrl_c = received[0] == signal.SIGINT
        print("Interrupted." if is_ctrl_c else f"Stopped by {received[0].name}.", file=sys.stderr)
        sys.exit(_SIGNAL_EXIT_BASE + received[0])
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)


def configure_streams() -> None:
    """Make stdout and stderr transliterate or escape characters that their encoding lacks."""
    codecs.register_error(_ENCODING_ERROR_HANDLER, _transliterate)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_ENCODING_ERROR_HANDLER)


def _transliterate(error: UnicodeError) -> tuple[str, int]:
    """Return an ASCII replacement for the first character of `error`, and the next index."""
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    escape = character.encode("ascii", "backslashreplace").decode()
    return _ASCII_EQUIVALENTS.get(character, escape), error.start + 1


def describe_resource_error(error: BaseException) -> str:
    """Return a message if `error` or its cause is a lack of memory or disk space, else ""."""
    code = error.errno if isinstance(error, OSError) else None
    if (
        isinstance(error, MemoryError)
        or code == errno.ENOMEM
        or any(text in str(error) for text in _OUT_OF_MEMORY_TEXTS)
    ):
        return "out of memory.\nFree some memory, raise this process's limit, or use less data."
    if isinstance(error, OSError) and (
        code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        or "No usable temporary directory" in str(error)
    ):
        return (
            f"out of disk space ({error.strerror}).\n"
            "Free some space, or set TMPDIR to a directory that has room for temporary files."
        )
    cause = error.__cause__ or error.__context__
    return describe_resource_error(cause) if cause else ""
