"""Keeps right-to-left labels from reordering the numbers and punctuation next to them."""

import re

from markupsafe import Markup

_RTL = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
_RTL_CHARACTER = re.compile(f"[{_RTL}]")
_LTR_LETTER = re.compile(rf"[^\W\d_{_RTL}]")
# A quoted label is one unit. Elsewhere a label is taken to end at a digit or a punctuation mark.
_LABEL = re.compile(rf"“[^“”]*”|‘[^‘’]*’|[{_RTL}]+(?:[ _\u200c\u200d-]+[{_RTL}]+)*")
_TEXT_NODE = re.compile(r"(?<=>)[^<]+")
_LEFT_TO_RIGHT_MARK = "\u200e"


def isolate_rtl_labels(text: str) -> str:
    """Return `text` with a left-to-right mark after each right-to-left label.

    Text without a left-to-right letter is a single label or sentence, and is returned unchanged.
    """
    if not (_RTL_CHARACTER.search(text) and _LTR_LETTER.search(text)):
        return text
    return _LABEL.sub(
        lambda match: match[0] + _LEFT_TO_RIGHT_MARK * bool(_RTL_CHARACTER.search(match[0])), text
    )


def isolate_rtl_in_markup(markup: str) -> Markup:
    """Apply `isolate_rtl_labels` to each text node of the trusted HTML or SVG `markup`."""
    if not _RTL_CHARACTER.search(markup):
        return Markup(markup)
    return Markup(_TEXT_NODE.sub(lambda match: isolate_rtl_labels(match[0]), markup))
