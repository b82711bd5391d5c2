"""Translates the text that Fourfold shows to learners, by the catalog of the active language.

A message is a whole sentence or label in English, with `{name}` placeholders. Messages and their
translations are plain text. A cache of translated text must have `get_catalog()` in its key.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar

lazy from markupsafe import Markup, escape

from fourfold.translation.catalog import (
    ENGLISH_CATALOG,
    PLACEHOLDER,
    Catalog,
    CatalogFile,
    load_catalog,
)

_ACTIVE_CATALOG = ContextVar("catalog", default=ENGLISH_CATALOG)


def get_catalog() -> Catalog:
    """Return the active catalog, which is the English one outside `use_language`."""
    return _ACTIVE_CATALOG.get()


def use_catalog(catalog: Catalog) -> AbstractContextManager[object]:
    """Make `catalog` the active one until the end of the `with` block."""
    return _ACTIVE_CATALOG.set(catalog)


def use_language(
    language: str, overrides: Sequence[CatalogFile] | None = None
) -> AbstractContextManager[object]:
    """Activate the catalog of the BCP 47 tag `language`; "" keeps the active language.

    `overrides` are a project's catalog files. They default to those of the enclosing block.
    """
    active = get_catalog()
    if active.is_untranslated:
        return use_catalog(active)
    files = active.overrides if overrides is None else tuple(overrides)
    return use_catalog(load_catalog(language or active.language, files))


def gettext(message: str, /, **values: object) -> str:
    """Return the translation of `message`, with `values` in its placeholders.

    If a value is Markup, the result is Markup in which all other text is escaped.
    """
    return _fill_placeholders(get_catalog().translate(message), values)


def pgettext(context: str, message: str, /, **values: object) -> str:
    """Apply `gettext` to a `message` whose translation depends on `context`."""
    return _fill_placeholders(get_catalog().translate(message, context), values)


def ngettext(singular: str, plural: str, count: float, /, **values: object) -> str:
    """Apply `gettext` to the plural form for `count`, which is the default value of `{count}`."""
    catalog = get_catalog()
    count_text = catalog.number_format.localize(f"{count:,}")
    template = catalog.translate_plural(singular, plural, count)
    return _fill_placeholders(template, {"count": count_text} | values)


def mark_message(message: str) -> str:
    """Return `message` unchanged, but have it extracted, for a later call of `gettext`."""
    return message


def join_items(items: Sequence[str]) -> str:
    """Return 'a, b and c' in the active language."""
    if len(items) < 2:
        return "".join(items)
    return gettext("{items} and {last_item}", items=", ".join(items[:-1]), last_item=items[-1])


def join_alternatives(items: Sequence[str]) -> str:
    """Return 'a, b or c' in the active language."""
    if len(items) < 2:
        return "".join(items)
    return gettext("{items} or {last_item}", items=", ".join(items[:-1]), last_item=items[-1])


def escape_message(text: str, escape_text: Callable[[str], str], /, **values: str) -> str:
    """Return `text`, a result of `gettext` without values, as markup such as HTML or Markdown.

    `values` are markup already. `escape_text` converts the text around their placeholders.
    """
    segments = PLACEHOLDER.split(text)
    return "".join(
        values[segment] if index % 2 else escape_text(segment)
        for index, segment in enumerate(segments)
    )


def _fill_placeholders(template: str, values: Mapping[str, object]) -> str:
    """Return `template` with `values` in its placeholders; as Markup if a value is Markup."""
    if not values:
        return template
    if any(isinstance(value, Markup) for value in values.values()):
        escaped = {name: str(escape(value)) for name, value in values.items()}
        return Markup(_fill_placeholders(str(escape(template)), escaped))
    return PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), template)
