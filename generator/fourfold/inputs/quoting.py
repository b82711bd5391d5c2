"""Column names and cell values as they appear in messages."""

from collections.abc import Iterable, Sequence

from fourfold.formatting import format_list


def quote_text(text: str) -> str:
    """Return `text` in quotes, truncated to 60 printable characters."""
    text = "".join(character if character.isprintable() else " " for character in text[:61])
    return f"'{text[:57]}...'" if len(text) > 60 else f"'{text}'"


def quote_list(texts: Iterable[str], conjunction: str = "and", max_items: int = 8) -> str:
    """Return `texts` quoted and joined as "'a', 'b' and 'c'"."""
    return format_list([quote_text(text) for text in texts], conjunction, max_items=max_items)


def describe_columns(columns: Sequence[str]) -> str:
    """Return "column 'a'" or "columns 'a' and 'b'"."""
    return f"column{'s' if len(columns) > 1 else ''} {quote_list(columns, max_items=5)}"
