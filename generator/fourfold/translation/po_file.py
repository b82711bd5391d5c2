"""Parses and validates a PO file."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from gettext import c2py

from babel.messages import Catalog as BabelCatalog
from babel.messages import Message
from babel.messages.pofile import PoFileError, PoFileParser

from fourfold.errors import FourfoldError
from fourfold.formatting import replace_control_characters
from fourfold.translation.catalog import (
    BUNDLED_DIRECTORY,
    PLACEHOLDER,
    PLURAL_TABLE_SIZE,
    CatalogFile,
    MessageKey,
    Translation,
)

# Babel drops the first and last character of a string, whether or not they are quotes.
_VALID_LINE = re.compile(
    r'|#.*|(?:(?:msgctxt|msgid|msgid_plural|msgstr(?:\[\d\])?)\s+)?"(?:[^"\\]|\\.)*"'
)
_SYNTAX_FIX = 'Write each entry as msgid "English text" and, on the next line, msgstr "your text".'


def read_po_file(file: CatalogFile) -> BabelCatalog:
    """Return the entries of `file`. Raise FourfoldError if its syntax is invalid."""
    lines = [line.strip() for line in file.text.split("\n")]
    for line_number, line in enumerate(lines, 1):
        if not _VALID_LINE.fullmatch(line):
            fix = f'{_SYNTAX_FIX} Write a quote inside the text as \\".'
            raise FourfoldError("this line is not valid PO syntax.", fix, file.path, line_number)
    entries = BabelCatalog()
    entries.mime_headers = [("Plural-Forms", _get_default_plural_forms(file.language))]
    try:
        PoFileParser(entries, abort_invalid=True).parse(lines)
    except PoFileError as error:
        cause = "this line is not part of a complete entry."
        raise FourfoldError(cause, _SYNTAX_FIX, file.path, error.lineno + 1) from None
    except (ValueError, LookupError) as error:
        fix = "Correct or delete the header, which is the entry with an empty msgid."
        raise FourfoldError(f"the header is invalid: {error}.", fix, file.path) from None
    return entries


def _get_default_plural_forms(language: str) -> str:
    """Return the Plural-Forms header of the bundled catalog of `language`, or else Babel's."""
    code = language.partition("-")[0].lower()
    path = BUNDLED_DIRECTORY / f"{code}.po"
    if path.is_file() and (match := re.search(r"Plural-Forms: (.*;)", path.read_text())):
        return match[1]
    return BabelCatalog(locale=code).plural_forms


@lru_cache(maxsize=64)
def parse_translations(file: CatalogFile) -> Mapping[MessageKey, Translation]:
    """Return the translations of `file`, without those that are empty or marked fuzzy."""
    entries = read_po_file(file)
    get_form_index = _compile_plural_rule(entries, file.path)
    translations = {}
    for entry in entries:
        forms = get_forms(entry.string)
        if entry.id and any(forms) and not entry.fuzzy:
            _validate_entry(entry, entries.num_plurals, file.path)
            clean_forms = tuple(replace_control_characters(f.replace("\n", " ")) for f in forms)
            rule = get_form_index if entry.pluralizable else lambda _: 0
            translations[get_message_key(entry)] = Translation(clean_forms, rule)
    return frozendict(translations)


def get_forms(text: str | list[str] | tuple[str, ...] | None) -> tuple[str, ...]:
    """Return an entry's `id` or `string` as a tuple of its plural forms."""
    return (text,) if isinstance(text, str) else tuple(text or ())


def get_message_key(entry: Message) -> MessageKey:
    """Return the context and English singular of `entry`."""
    return entry.context or "", get_forms(entry.id)[0]


def _compile_plural_rule(entries: BabelCatalog, path: str) -> Callable[[int], int]:
    """Return the function from a count to its form's index, from the header of `entries`."""
    try:
        get_form_index = c2py(entries.plural_expr)
        table = [int(get_form_index(count)) for count in range(PLURAL_TABLE_SIZE)]
    except ValueError, SyntaxError, ArithmeticError:
        table = [-1]
    if not set(table) <= set(range(entries.num_plurals)):
        cause = "the Plural-Forms header does not give an index below nplurals for every count."
        raise FourfoldError(cause, "Correct it, or delete it to use the language's rule.", path)
    return lambda count: table[count if count < PLURAL_TABLE_SIZE else 100 + count % 100]


def _validate_entry(entry: Message, form_count: int, path: str) -> None:
    """Raise FourfoldError if `entry` lacks a plural form, or its placeholders differ."""
    sources, forms = get_forms(entry.id), get_forms(entry.string)
    if entry.pluralizable and not (len(forms) == form_count and all(forms)):
        cause = f"the translation of '{sources[0]}' needs {form_count} plural forms."
        fix = f"Fill in msgstr[0] to msgstr[{form_count - 1}]."
        raise FourfoldError(cause, fix, path, entry.lineno)
    allowed = {match[0] for source in sources for match in PLACEHOLDER.finditer(source)}
    for index, form in enumerate(forms):
        # A form for one particular count may spell that count out.
        required = allowed - {"{count}"} if index < len(forms) - 1 else allowed
        found = set(re.findall(r"\{[^{}]*\}|[{}]", form))
        for problem, names in (
            ("has the unknown", found - allowed),
            ("lacks the", required - found),
        ):
            if names:
                cause = f"the translation of '{sources[0]}' {problem} placeholder {min(names)}."
                fix = "Copy each {placeholder} from the msgid, without translating its name."
                raise FourfoldError(cause, fix, path, entry.lineno)
