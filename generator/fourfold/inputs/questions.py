"""Ambiguities in the input, and the search for complete options that settle them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from fourfold.errors import FourfoldError, Interface, Message, Option, OptionValue
from fourfold.inputs.options import InputOptions

MAX_CHOICES = 10
_MAX_DEPTH = 6
_MAX_LISTED_NAMES = 30
_COMMA_SEPARATED_KEYS = ("labels", "missing", "probabilities")
_REPEATED_KEYS = ("prediction", "score")


@dataclass(frozen=True)
class Choice:
    """One answer to a question: the values of options, and what choosing them means."""

    options: Mapping[str, OptionValue]
    meaning: str = ""

    def apply_to[Options: InputOptions](self, options: Options) -> Options:
        """Return `options` with this choice's values set."""
        return options.model_copy(update=self.options)

    def list_options(self) -> list[Option]:
        """Return the options as a user writes them."""
        return [Option(key, _format_value(key, value)) for key, value in self.options.items()]

    def spell(self, interface: Interface) -> str:
        """Return the text to paste into `interface`, with the meaning as a comment."""
        separator = {"cli": " ", "api": ", ", "review_file": "\n  "}[interface]
        text = separator.join(option.spell(interface) for option in self.list_options())
        return f"{text}  # {self.meaning}" if self.meaning else text


def _format_value(key: str, value: OptionValue) -> OptionValue:
    if not isinstance(value, tuple):
        return value
    if key in _REPEATED_KEYS:
        return value[0] if len(value) == 1 else value
    return join_names(value) if key in _COMMA_SEPARATED_KEYS else ",".join(value)


def join_names(names: Sequence[str]) -> str:
    """Return `names` as one CSV row, which is how an option lists labels or columns."""
    return ",".join(
        '"' + name.replace('"', '""') + '"' if "," in name or name.startswith('"') else name
        for name in names
    )


def offer_names(key: str, names: Iterable[str], meaning: str = "") -> list[Choice]:
    """Return the choice that sets the list option `key`, or none if it is too long to print."""
    listed = tuple(names)
    return [Choice({key: listed}, meaning)] if len(listed) <= _MAX_LISTED_NAMES else []


class InputQuestion(FourfoldError):
    """The input allows several readings. `choices` are the answers, likeliest first."""

    def __init__(
        self,
        cause: Message,
        choices: Iterable[Choice],
        file: str | None = None,
        advice: Message = "",
    ) -> None:
        super().__init__(cause, advice, file)
        self.choices = tuple(choices)[:MAX_CHOICES]
        self.args = (cause, self.choices, file, advice)
        self.follow_ups: tuple[InputQuestion, ...] = ()  # raised once this one is answered
        # The likeliest choice, if it does not work, with its error.
        self.failed_choice: tuple[Choice, FourfoldError] | None = None

    @property
    def fix(self) -> str:
        lines = [f"Also: {question.cause}" for question in self.follow_ups]
        if self.failed_choice:
            choice, error = self.failed_choice
            error.set_interface(self.interface)
            options = " ".join(option.spell(self.interface) for option in choice.list_options())
            lines.append(f"With {options}: {error}")
        if self.choices:
            lines.append("Add one of these:" if len(self.choices) > 1 else "To go on, add:")
            separator = "\n or\n" if self.interface == "review_file" else "\n"
            lines.append(separator.join(f"  {c.spell(self.interface)}" for c in self.choices))
        return "\n".join(filter(None, (*lines, super().fix)))

    def set_interface(self, interface: Interface) -> None:
        super().set_interface(interface)
        for question in self.follow_ups:
            question.set_interface(interface)


def read_or_ask[Options: InputOptions, Result](
    read: Callable[[Options], Result], options: Options
) -> Result:
    """Return `read(options)`, or raise its question with only choices that were seen to work.

    Each choice is tried, and extended with the answers to the questions that it leads to.
    """
    try:
        return read(options)
    except InputQuestion as question:
        search = _ChoiceSearch(read, options)
        paths = search.complete_choices(question, _Path(Choice({}), ()), MAX_CHOICES)
        completed = InputQuestion(
            question.cause_message, (p.choice for p in paths), question.file, question.fix_message
        )
        completed.follow_ups = paths[0].questions[1:] if paths else ()
        if not paths or not question.choices[0].options.items() <= paths[0].choice.options.items():
            completed.failed_choice = next(iter(search.failures), None)
    raise completed


@dataclass(frozen=True)
class _Path:
    """The `choice` that answers all of `questions`, in the order in which they arose."""

    choice: Choice
    questions: tuple[InputQuestion, ...]


class _ChoiceSearch[Options: InputOptions]:
    """A depth-first search for the sets of options under which `read` succeeds."""

    def __init__(self, read: Callable[[Options], object], options: Options) -> None:
        self._read, self._options = read, options
        self.failures: list[tuple[Choice, FourfoldError]] = []

    def complete_choices(self, question: InputQuestion, start: _Path, limit: int) -> list[_Path]:
        """Return about `limit` working paths that extend `start` and answer `question`."""
        paths: list[_Path] = []
        for choice in question.choices:
            meaning = "; ".join(filter(None, (start.choice.meaning, choice.meaning)))
            combined = Choice({**start.choice.options, **choice.options}, meaning)
            path = _Path(combined, (*start.questions, question))
            if len(paths) >= limit or combined.options == start.choice.options:
                continue
            try:
                self._read(combined.apply_to(self._options))
            except InputQuestion as follow_up:
                if not follow_up.choices:
                    self.failures.append((combined, follow_up))
                elif len(path.questions) < _MAX_DEPTH:
                    share = max(2, limit // len(question.choices))
                    paths += self.complete_choices(follow_up, path, share)
            except FourfoldError as error:
                self.failures.append((combined, error))
            else:
                paths.append(path)
        return paths
