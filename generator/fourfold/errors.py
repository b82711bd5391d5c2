"""The exception for user errors, and the option references that its messages contain."""

import json
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from string.templatelib import Template
from typing import Literal

type Interface = Literal["cli", "review_file", "api"]
type OptionValue = str | int | float | bool | tuple[str, ...] | None

# Plain text, or a t-string whose interpolations may be `Option`s or other messages.
type Message = str | Template


@dataclass(frozen=True)
class Option:
    """A reference to the option `key` in a message, optionally with a value to give it.

    A tuple `value` stands for an option that is repeated on the command line.
    """

    key: str
    value: OptionValue = None

    def spell(self, interface: Interface) -> str:
        """Return the text that sets this option in `interface`."""
        if interface == "cli":
            flag = f"--{self.key.replace('_', '-')}"
            if self.value is None or self.value is True:
                return flag
            values = self.value if isinstance(self.value, tuple) else (str(self.value),)
            return " ".join(
                f"{flag}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}"
                for value in values
            )
        if self.value is None:
            return self.key
        if interface == "api":
            value = list(self.value) if isinstance(self.value, tuple) else self.value
            return f"{self.key}={value!r}"
        return f"{self.key}: {json.dumps(self.value, ensure_ascii=False)}"


def render_message(message: Message, interface: Interface = "cli") -> str:
    """Return `message` as text, with each `Option` spelled for `interface`."""
    if isinstance(message, str):
        return message
    parts = []
    for part in message:
        if isinstance(part, str):
            parts.append(part)
        elif isinstance(part.value, Option):
            parts.append(part.value.spell(interface))
        elif isinstance(part.value, Template):
            parts.append(render_message(part.value, interface))
        else:
            value = repr(part.value) if part.conversion == "r" else part.value
            parts.append(format(value, part.format_spec))
    return "".join(parts)


def find_options(message: Message) -> list[Option]:
    """Return the `Option`s that `message` refers to, in order."""
    options = []
    for value in () if isinstance(message, str) else message.values:
        if isinstance(value, Option):
            options.append(value)
        elif isinstance(value, Template):
            options += find_options(value)
    return options


class FourfoldError(ValueError):
    """Bad input or usage. The message gives the file, the line, the cause and the fix."""

    others: tuple[FourfoldError, ...] = ()  # further errors found in the same run
    interface: Interface = "cli"  # set by the interface that reports the error

    def __init__(
        self, cause: Message, fix: Message = "", file: str | None = None, line: int | None = None
    ) -> None:
        super().__init__(cause, fix, file, line)
        self.cause_message, self.fix_message, self.file, self.line = cause, fix, file, line

    @property
    def cause(self) -> str:
        """What is wrong, spelled for `interface`."""
        return render_message(self.cause_message, self.interface)

    @property
    def fix(self) -> str:
        """What the user should do, spelled for `interface`."""
        return render_message(self.fix_message, self.interface)

    @property
    def location(self) -> str:
        """The file and line as "FILE, line N", or as much of that as is known."""
        return ", ".join(filter(None, (self.file, f"line {self.line}" if self.line else "")))

    def set_interface(self, interface: Interface) -> None:
        """Spell the options of this error and of `others` for `interface`."""
        for error in (self, *self.others):
            error.interface = interface

    def __str__(self) -> str:
        message = f"{self.location}: {self.cause}" if self.location else self.cause
        return "\n".join(filter(None, (message, self.fix, *map(str, self.others))))


def suggest_closest(word: str, choices: Iterable[str]) -> str:
    """Return a sentence that names the item of `choices` closest to `word`, or "" if none is."""
    spellings = {choice.casefold(): choice for choice in choices}
    closest = get_close_matches(word.casefold(), spellings, n=1)
    return f"Did you mean '{spellings[closest[0]]}'?" if closest else ""
