"""Extracts every message from the sources, and merges them into the bundled catalogs.

Run `make catalogs` after adding or rewording a message, then translate each empty msgstr.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from babel.messages import Catalog
from babel.messages.extract import extract_from_file

from fourfold import resources
from fourfold.course.expressions.metric_text import iterate_metric_messages
from fourfold.markup.callouts import TITLE_CONTEXT, list_default_titles
from fourfold.translation.catalog import BUNDLED_DIRECTORY, CatalogFile
from fourfold.translation.message_template import TEMPLATE_PATH, merge_template, serialize_entries

PACKAGE_DIRECTORY = Path(resources.__file__).parent
KEYWORDS = {"gettext": None, "mark_message": None, "ngettext": (1, 2), "pgettext": ((1, "c"), 2)}
EXTRACTOR_OPTIONS = {"silent": "false", "parse_template_string": True}
JINJA_EXTRACTOR = "jinja2.ext:babel_extract"
EXTRACTORS = {
    ".py": "python",
    ".js": "javascript",
    ".html": JINJA_EXTRACTOR,
    ".xml": JINJA_EXTRACTOR,
}


class SourceMessage(NamedTuple):
    id: str | tuple[str, str]
    context: str | None
    location: str  # has no line number, which would change with every edit


def iterate_messages() -> Iterator[SourceMessage]:
    """Yield the messages of the code and templates, then those that are built from tables."""
    for root, pattern in ((PACKAGE_DIRECTORY, "*.py"), (resources.TEMPLATES, "*.*")):
        for path in sorted(root.rglob(pattern)):
            extractor = EXTRACTORS.get(path.suffix)
            if not extractor or not any(keyword in path.read_text() for keyword in KEYWORDS):
                continue
            location = path.relative_to(root.parent).as_posix()
            matches = extract_from_file(extractor, path, KEYWORDS, options=EXTRACTOR_OPTIONS)
            for _, message, _, context in matches:
                yield SourceMessage(message, context, location)
    for message in iterate_metric_messages():
        yield SourceMessage(message, None, "fourfold/metrics/definitions.py")
    for title in list_default_titles():
        yield SourceMessage(title, TITLE_CONTEXT, "fourfold/markup/callouts.py")


def build_template() -> str:
    """Return the POT file of the current sources."""
    entries = Catalog()
    for message in iterate_messages():
        entries.add(message.id, locations=[(message.location, 0)], context=message.context)
    return serialize_entries(entries)


def main() -> None:
    TEMPLATE_PATH.write_text(build_template())
    for path in sorted(BUNDLED_DIRECTORY.glob("*.po")):
        text, missing_count = merge_template(
            CatalogFile(str(path), path.read_text()), is_bundled=True
        )
        path.write_text(text)
        print(f"{path.name}: {missing_count} messages to translate")


if __name__ == "__main__":
    main()
