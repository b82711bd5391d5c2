"""Parsing of single cells. Every format spells its values as text and uses these functions."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal

# Missing among numbers. Among words these may be classes.
NULL_SPELLINGS = frozenset({"na", "n/a", "<na>", "nan", "-nan", "null", "none", "\\n"})
# Missing in any column.
SPREADSHEET_ERRORS = frozenset(
    {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
)
BOOLEANS = frozendict({"false": 0, "true": 1, "no": 0, "yes": 1})
NULL_KEY = -(2**63)

_INVISIBLE_CHARACTERS = "\0\u200b\ufeff"
_ANSI_COLOR = re.compile(r"\x1b\[[0-9;]*m")
_PLAIN_WORDS = re.compile(r"[A-Za-z\[](?:[ -'*-~]*[!-'*-~])?")  # its own normal form
_WHOLE_NUMBER = re.compile(r"([+-]?(?:0|[1-9][0-9]*))(?:\.0*|,00?)?")
_NUMBER = re.compile(r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_SCIENTIFIC = re.compile(r"[+-]?[0-9]\.[0-9]+[eE][+-][0-9]{2}")
_SCALAR_WRAPPER = re.compile(r"(?:tensor|array|np\.\w+)\(\s*([^()]*?)\s*(?:,\s*\w+=[^()]*)?\)")


def clean_text(text: str) -> str:
    """Return `text` in NFC, without surrounding whitespace or ANSI colour codes."""
    if not text.isprintable():
        text = _ANSI_COLOR.sub("", text).strip().strip(_INVISIBLE_CHARACTERS)
    return unicodedata.normalize("NFC", text.strip())


def _unwrap_scalars(text: str) -> str:
    """Reduce printed NumPy and PyTorch values in `text`, such as tensor(3), to the value."""
    return _SCALAR_WRAPPER.sub(r"\1", text) if "(" in text else text


def normalize_value(text: str) -> str:
    """Return a label, group or id as it is reported: 1.0 is "1" and #DIV/0! is ""."""
    if _PLAIN_WORDS.fullmatch(text):
        return text
    text = _unwrap_scalars(clean_text(text))
    if whole := _WHOLE_NUMBER.fullmatch(text):
        return "0" if whole[1] == "-0" else whole[1].removeprefix("+")
    if _SCIENTIFIC.fullmatch(text) and Decimal(text) == int(Decimal(text)):
        return str(int(Decimal(text)))
    return "" if text.casefold() in SPREADSHEET_ERRORS else text


def get_class_key(label: str) -> str:
    """Return the key that all spellings of one class share, such as "1" for True and 1.0."""
    folded = normalize_value(label).casefold()
    return {"true": "1", "false": "0"}.get(folded, folded)


def list_classes(values: Iterable[str], missing: Iterable[str] = ()) -> list[str]:
    """Return one spelling of each class in `values`, sorted, without the `missing` values."""
    spellings = {get_class_key(v): v for v in sorted(map(normalize_value, values), reverse=True)}
    for key in ("", *map(get_class_key, missing)):
        spellings.pop(key, None)
    has_words = not all(is_missing(key) or is_number(key) or key in BOOLEANS for key in spellings)
    return sorted(
        v for k, v in spellings.items() if not is_missing(k) or (has_words and k == "none")
    )


def parse_number(text: str) -> float | None:
    """Return the number in `text`, which may have a decimal comma or a percent sign, or None."""
    # Weka marks the probability of the predicted class with an asterisk.
    text = _unwrap_scalars(clean_text(text)).replace("−", "-").removeprefix("*")
    digits = text.removesuffix("%").rstrip()
    if not _NUMBER.fullmatch(digits):
        return None
    digits = digits.replace(",", ".")
    if text.endswith("%"):
        return None if "e" in digits.lower() else float(f"{digits}e-2")
    return float(digits)


def parse_integer(text: str) -> int | None:
    """Return the integer that `text` spells canonically in at most 18 digits, or None."""
    return int(text) if _INTEGER.fullmatch(text) else None


def parse_count(text: str) -> int | None:
    """Return the number of cases in `text`, or None. 1,500 is a count; 1.500 is ambiguous."""
    text = _unwrap_scalars(clean_text(text))
    if re.fullmatch(r"[1-9][0-9]{0,2}(?:[, _'\u00a0\u202f][0-9]{3})+", text):
        text = re.sub(r"[^0-9]", "", text)
    elif re.fullmatch(r"[1-9][0-9]{0,2}\.000", text):
        return None
    value = None if text.endswith("%") else parse_number(text)
    return int(value) if value is not None and 0 <= value < 1e30 and value % 1 == 0 else None


def parse_list(text: str) -> list[str] | None:
    """Return the items of a list as JSON, Python, NumPy or PostgreSQL print it, or None."""
    text = _unwrap_scalars(text.strip())
    if text == "set()":
        return []
    if len(text) < 2 or text[0] + text[-1] not in ("[]", "()", "{}"):
        return None
    inner = text[1:-1].strip()
    if inner[:1] == "[" and inner[-1:] == "]":
        inner = inner[1:-1]
    if "\\" in inner:
        with suppress(ValueError, RecursionError):
            return [str(item) for item in json.loads(f"[{inner}]")]
    if inner[:1] in ("'", '"'):
        return [single or double for single, double in re.findall(r"'([^']*)'|\"([^\"]*)\"", inner)]
    parts = inner.split(";" if ";" in inner else "," if "," in inner else None)
    return [part.strip() for part in parts if part.strip()]


def is_missing(text: str) -> bool:
    """Return whether `text` is a missing value when it occurs among numbers."""
    folded = clean_text(text).casefold()
    return not folded or folded in NULL_SPELLINGS or folded in SPREADSHEET_ERRORS


def is_number(text: str) -> bool:
    return parse_number(text) is not None


def has_fractions(texts: Iterable[str]) -> bool:
    """Return whether any of `texts`, or any item of a list among them, is a non-integer number."""
    items = (item for text in texts for item in parse_list(text) or [text])
    return any((value := parse_number(item)) is not None and value % 1 != 0 for item in items)


def compute_key(text: str) -> int:
    """Return an id as 64 bits: its own value if it is an integer, else a 63-bit hash."""
    text = normalize_value(text)
    if not text:
        return NULL_KEY
    if (integer := parse_integer(text)) is not None:
        return integer
    digest = hashlib.md5(text.encode(errors="replace"), usedforsecurity=False).digest()
    return int.from_bytes(digest[8:], "little") >> 1


def get_natural_sort_key(text: str) -> tuple[int, float, list[tuple[int, str]], str]:
    """Return a key that sorts numbers by value before words, and "class 2" before "class 10"."""
    if (value := parse_number(text)) is not None:
        return 0, value, [], text
    parts = re.split(r"0*([0-9]+)", text.casefold())
    return 1, 0, [(len(part) * (index % 2), part) for index, part in enumerate(parts)], text
