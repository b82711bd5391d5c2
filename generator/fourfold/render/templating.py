"""The Jinja environment for Fourfold's own templates and a project's overrides of them."""

import re
import traceback
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, override

from jinja2 import (
    Environment,
    FileSystemLoader,
    StrictUndefined,
    TemplateSyntaxError,
    select_autoescape,
)
from jinja2.sandbox import SandboxedEnvironment

from fourfold import formatting, translation
from fourfold.errors import FourfoldError
from fourfold.render.bidi import isolate_rtl_in_markup
from fourfold.resources import TEMPLATES
from fourfold.version import SIGNATURE, VERSION


def format_css_string(text: str) -> str:
    """Return `text` as a quoted CSS string that is also safe inside a <style> element."""
    escaped = re.sub(r'["\\<\x00-\x1f]', lambda match: f"\\{ord(match[0]):x} ", text)
    return f'"{escaped}"'


_FILTERS = frozendict(
    {
        "decimal": formatting.format_decimal,
        "rate": formatting.format_rate,
        "signed": formatting.format_signed,
        "percent": formatting.format_percent,
        "number": formatting.format_number,
        "p_value": formatting.format_p_value,
        "counted": formatting.format_count,
        "listed": formatting.format_list,
        "css_string": format_css_string,
        "isolate_rtl": isolate_rtl_in_markup,
        "capitalised": formatting.capitalize_first,
    }
)


class _Environment(Environment):
    """An environment whose templates hold their globals in a dict."""

    @override
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        # Each rendering copies the globals, which is slow from Jinja's default ChainMap.
        return {**self.globals, **(d or {})}


class _SandboxedEnvironment(_Environment, SandboxedEnvironment):
    """`_Environment` for templates that a project's author wrote."""


@cache
def get_environment(override_directory: Path | None = None) -> Environment:
    """Return the Jinja environment. It searches `override_directory` first, in a sandbox."""
    environment = (_SandboxedEnvironment if override_directory else _Environment)(
        loader=FileSystemLoader(
            [override_directory, TEMPLATES] if override_directory else TEMPLATES
        ),
        autoescape=select_autoescape(("html", "xml", "svg")),
        undefined=StrictUndefined,
        auto_reload=bool(override_directory),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(_FILTERS)
    environment.globals.update(
        signature=f"{SIGNATURE} {VERSION}",
        fourfold_version=VERSION,
        gettext=translation.gettext,
        ngettext=translation.ngettext,
        pgettext=translation.pgettext,
    )
    return environment


@contextmanager
def locate_template_errors(override_directory: Path | None) -> Iterator[None]:
    """Convert an exception in a template of `override_directory` to a located FourfoldError."""
    try:
        yield
    except FourfoldError:
        raise
    except Exception as error:
        for frame in reversed(traceback.extract_tb(error.__traceback__)):
            path = Path(frame.filename)
            if override_directory and path.is_relative_to(override_directory):
                cause = error.message if isinstance(error, TemplateSyntaxError) else error
                fix = "Correct the template, or delete it to use the bundled one."
                name = path.relative_to(override_directory.parent).as_posix()
                raise FourfoldError(
                    f"{type(error).__name__}: {cause}", fix, name, frame.lineno
                ) from None
        raise
