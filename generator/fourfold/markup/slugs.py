"""Ids derived from titles."""

import re
import unicodedata


def slugify(title: str) -> str:
    """Return `title` in lower case with hyphens, or "" if it has no letter or digit."""
    words = re.sub(r"[^\w\s-]", "", unicodedata.normalize("NFC", title)).casefold()
    return re.sub(r"[\s-]+", "-", words).strip("-")
