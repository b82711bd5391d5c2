"""Compares and merges a PO file with the template, which lists every message of Fourfold."""

import re
from collections.abc import Iterator
from functools import cache

from babel.messages import Catalog as BabelCatalog
from babel.messages.pofile import generate_po

from fourfold.diagnostics import Diagnostic
from fourfold.errors import FourfoldError, suggest_closest
from fourfold.translation.catalog import BUNDLED_DIRECTORY, CatalogFile, load_catalog
from fourfold.translation.po_file import get_forms, get_message_key, read_po_file

TEMPLATE_PATH = BUNDLED_DIRECTORY / "fourfold.pot"
_HEADER = re.compile(r'(?:#.*\n|\s*\n)*msgid ""\s*\nmsgstr ".*\n(?:[ \t]*".*\n)*')
_NEW_HEADER = """msgid ""
msgstr ""
"Language: {language}\\n"
"Content-Type: text/plain; charset=utf-8\\n"
"Plural-Forms: {plural_forms}\\n"
"""


@cache
def load_template() -> BabelCatalog:
    """Return the entries of the template. The caller must not change them."""
    return read_po_file(CatalogFile(str(TEMPLATE_PATH), TEMPLATE_PATH.read_text()))


def check_message_ids(file: CatalogFile, allow_unknown: bool) -> Iterator[Diagnostic]:
    """Yield a warning for each translated entry of `file` that is not in the template.

    Raise FourfoldError if an entry's msgid_plural differs from the template's.
    """
    template = load_template()
    for entry in read_po_file(file):
        context, singular = get_message_key(entry)
        if not (singular and any(get_forms(entry.string))):
            continue
        expected = template.get(singular, context or None)
        if expected and get_forms(expected.id) != get_forms(entry.id):
            cause = f"the msgid_plural of '{singular}' is not that of Fourfold's message."
            fix = f"Delete the entry, and restore it with: fourfold catalog {file.language}"
            raise FourfoldError(cause, fix, file.path, entry.lineno)
        if not (expected or allow_unknown):
            others = (get_message_key(other)[1] for other in template if other.id)
            fix = suggest_closest(singular, (other for other in others if other != singular))
            message = f"Fourfold has no message '{singular}', so this entry has no effect.\n"
            message += fix or f"List the messages with: fourfold catalog {file.language}"
            yield Diagnostic(file.path, entry.lineno or 0, message, "warning")


def merge_template(file: CatalogFile, is_bundled: bool = False) -> tuple[str, int]:
    """Return the text of `file` with an entry for every message, and the untranslated count.

    A project's file keeps its other entries, and gets each bundled translation as a comment.
    """
    entries = read_po_file(file)
    bundled = {} if is_bundled else load_catalog(file.language).translations
    merged, missing_count = BabelCatalog(), 0
    merged.mime_headers = [("Plural-Forms", entries.plural_forms)]
    for source in filter(lambda source: source.id, load_template()):
        context, singular = key = get_message_key(source)
        own = entries.get(singular, context or None) or source
        comments = [f"Default: {' | '.join(bundled[key].forms)}"] if key in bundled else []
        merged.add(
            source.id,
            own.string,
            source.locations,
            own.flags,
            comments,
            own.user_comments,
            context=source.context,
        )
        missing_count += not (comments or (all(get_forms(own.string)) and not own.fuzzy))
    for entry in () if is_bundled else entries:
        if entry.id and not merged.get(get_message_key(entry)[1], entry.context):
            merged[entry.id] = entry
    merged.obsolete = entries.obsolete
    language = file.language.replace("-", "_")
    match = _HEADER.match(file.text)
    header = _NEW_HEADER.format(language=language, plural_forms=entries.plural_forms)
    return f"{match[0] if match else header}\n{serialize_entries(merged)}", missing_count


def serialize_entries(entries: BabelCatalog) -> str:
    """Return `entries` as PO text without a header, and without wrapping any string."""
    for entry in entries:
        entry.flags -= {"python-format", "python-brace-format"}  # Babel guesses these from % and {
    return "".join(generate_po(entries, omit_header=True, width=0)).rstrip() + "\n"
