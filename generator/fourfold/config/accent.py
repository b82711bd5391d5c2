"""The `accent` color, which project settings and review files share."""

import re
from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator

from fourfold.config.validation import KeyPath
from fourfold.errors import FourfoldError

_ACCENT_FIX = 'Write it in quotes, such as accent: "#1f5fa8".'


def _normalize_hex_color(text: str) -> str:
    """Return `text` as '#rrggbb'. Raise ValueError if it is not a 3- or 6-digit hex colour."""
    match = re.fullmatch(r"#?([0-9a-f]{3}|[0-9a-f]{6})", text.strip().lower())
    if not match:
        raise ValueError(f"'{text}' is not a hex colour. {_ACCENT_FIX}")
    return "#" + "".join(digit * (6 // len(match[1])) for digit in match[1])


HexColor = Annotated[str, AfterValidator(_normalize_hex_color)]


def check_accent_quoted(
    data: Mapping[str, object], lines: Mapping[KeyPath, int], file: str
) -> None:
    """Raise FourfoldError if the YAML `file` has the key `accent`, but `data` has no value."""
    if ("accent",) in lines and "accent" not in data:
        cause = "accent has no value, because YAML reads # as the start of a comment."
        raise FourfoldError(cause, _ACCENT_FIX, file, lines["accent",])
