"""The outcome of a verification, and its text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fourfold.version import VERSION

_MAX_LISTED_ITEMS = 8
_MAX_QUOTED_CHARACTERS = 70


@dataclass(frozen=True)
class CheckResult:
    """The outcome of comparing one part of a report."""

    subject: str  # a plural noun: "Inputs", "Numbers" or "Pages"
    checked: str  # what was compared, printed if there are no differences
    differences: Sequence[str] = ()
    unchecked: Sequence[str] = ()  # what could not be compared
    hint: str = ""  # printed after the differences


@dataclass(frozen=True)
class Verification:
    """The results of all checks that were run on one report."""

    results: Sequence[CheckResult]
    earlier_version: str | None = None  # the version that the report states, if not this one

    @property
    def matches(self) -> bool:
        """Whether no check found a difference."""
        return not any(result.differences for result in self.results)

    def format_lines(self) -> Iterator[str]:
        """Yield lines that say what matched, what differed and what was not checked."""
        for result in self.results:
            if result.differences:
                yield f"{result.subject} differ:"
                yield from _format_items(result.differences)
                yield from filter(None, [result.hint])
            else:
                yield f"{result.subject} match: {result.checked}."
        if self.earlier_version:
            yield (
                f"The report says that it is from Fourfold {self.earlier_version}, and this is "
                f"{VERSION}. It was held to what that release wrote, which allows fewer checks."
            )
        if not self.matches:
            yield "Not verified."
            return
        unchecked = [item for result in self.results for item in result.unchecked]
        if unchecked:
            yield "Not checked:"
            yield from (f"  {item}" for item in unchecked)
        yield "Taken as the report states them: its date, file names and options, with their text."
        yield "Verified in part." if unchecked or self.earlier_version else "Verified."


def _format_items(items: Sequence[str]) -> Iterator[str]:
    """Yield the first few of `items`, indented, and then the number that are left."""
    yield from (f"  {item}" for item in items[:_MAX_LISTED_ITEMS])
    if len(items) > _MAX_LISTED_ITEMS:
        yield f"  and {len(items) - _MAX_LISTED_ITEMS:,} more"


def describe_mismatch(location: str, stored: str, fresh: str) -> str:
    """Return a line that quotes `stored` and `fresh` around their first difference."""
    pairs = enumerate(zip(stored, fresh, strict=False))
    index = next((i for i, (a, b) in pairs if a != b), min(len(stored), len(fresh)))
    start = max(0, index - _MAX_QUOTED_CHARACTERS // 2)
    end = start + _MAX_QUOTED_CHARACTERS
    stored, fresh = (
        f"{'…' * (start > 0)}{' '.join(text[start:end].split())}{'…' * (len(text) > end)}"
        for text in (stored, fresh)
    )
    return f"{location}: the report has {stored or 'nothing'}; the data give {fresh or 'nothing'}"
