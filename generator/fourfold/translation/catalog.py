"""The translations of one language, merged from the bundled PO files and a project's own."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

lazy from babel import localedata

from fourfold.formatting import ENGLISH, NumberFormat, get_number_format
lazy from fourfold.translation.po_file import parse_translations

type MessageKey = tuple[str, str]  # the context or "", and the English singular

BUNDLED_DIRECTORY = Path(__file__).parent / "locales"
LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*")
# Every plural rule gives the same form for n and n + 100 from here on, except for millions.
PLURAL_TABLE_SIZE = 200
PLACEHOLDER = re.compile(r"\{([a-z][a-z0-9_]*)\}")


class CatalogFile(NamedTuple):
    """A PO file. `path` ends in its language tag, as in locales/pt-BR.po."""

    path: str
    text: str

    @property
    def language(self) -> str:
        """The tag in the file's name, with hyphens for underscores."""
        return Path(self.path).stem.replace("_", "-")


class Translation(NamedTuple):
    """The translated forms of a message, and the plural rule of the file that has them."""

    forms: tuple[str, ...]
    get_form_index: Callable[[int], int]


@dataclass(frozen=True, eq=False)
class Catalog:
    """A language's translations and number format. A message that it lacks stays in English."""

    language: str
    number_format: NumberFormat
    translations: Mapping[MessageKey, Translation]
    overrides: tuple[CatalogFile, ...]  # the project's files, of every language
    is_untranslated: bool = False  # see `get_untranslated_catalog`

    def translate(self, message: str, context: str = "") -> str:
        """Return the translation of `message`, with its placeholders unfilled."""
        translation = self.translations.get((context, message))
        return translation.forms[0] if translation else message

    def translate_plural(self, singular: str, plural: str, count: float) -> str:
        """Return the form for `count`. A fractional `count` takes the form for 2."""
        integer = abs(int(count)) if count == int(count) else 2
        if translation := self.translations.get(("", singular)):
            return translation.forms[translation.get_form_index(integer)]
        return singular if integer == 1 else plural


ENGLISH_CATALOG = Catalog("en", ENGLISH, frozendict(), ())


@lru_cache(maxsize=64)
def load_catalog(language: str, overrides: tuple[CatalogFile, ...] = ()) -> Catalog:
    """Return the catalog of `language`. Raise FourfoldError if a file that it needs is invalid.

    A regional file takes precedence over its language's, and `overrides` over the bundled files.
    """
    if language == "en" and not overrides:
        return ENGLISH_CATALOG
    subtags = language.lower().split("-")
    tags = ["-".join(subtags[:length]) for length in range(1, len(subtags) + 1)]
    project_files = [file for tag in tags for file in overrides if file.language.lower() == tag]
    translations: dict[MessageKey, Translation] = {}
    for file in (*_read_bundled_files(tags), *project_files):
        translations |= parse_translations(file)
    return Catalog(language, get_number_format(language), frozendict(translations), overrides)


@lru_cache(maxsize=64)
def get_untranslated_catalog(language: str) -> Catalog:
    """Return English messages with the numbers of `language`. `use_language` cannot replace it.

    Fourfold 0.1 printed its forms in English, and a printed form must keep its wording.
    """
    return Catalog(language, get_number_format(language), frozendict(), (), is_untranslated=True)


def is_known_language(language: str, overrides: tuple[CatalogFile, ...]) -> bool:
    """Return whether `language` is a tag whose language is in the CLDR or among `overrides`."""
    code = language.partition("-")[0].lower()
    codes = {"en", *(file.language.partition("-")[0].lower() for file in overrides)}
    return bool(LANGUAGE_TAG.fullmatch(language)) and (code in codes or localedata.exists(code))


def _read_bundled_files(tags: list[str]) -> Iterator[CatalogFile]:
    """Yield the bundled file of each of `tags` that has one."""
    for tag in tags:
        if (path := BUNDLED_DIRECTORY / f"{tag}.po").is_file():
            yield CatalogFile(str(path), path.read_text())
