"""Makes an author's style sheet self-contained, so that a report loads nothing when opened."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import tinycss2

from fourfold.errors import FourfoldError
from fourfold.evaluation.assets import IMAGE_MEDIA_TYPES, encode_data_url
from fourfold.render.templating import format_css_string

_EMBEDDED_SUFFIXES = (*IMAGE_MEDIA_TYPES, ".woff", ".woff2", ".ttf", ".otf")
_URL_FUNCTIONS = ("url", "src", "image", "image-set", "-webkit-image-set")  # strings are URLs
_BRACKETS = frozendict({"{} block": "{}", "[] block": "[]", "() block": "()"})


def inline_stylesheet(
    path: Path, read_file: Callable[[Path], bytes], warn: Callable[[str], None]
) -> str:
    """Return the CSS at `path` without comments, and with its imports, fonts and images inlined.

    A URL that names no local file is emptied, and reported to `warn`.
    """
    css = _Inliner(read_file, warn).inline_file(path, set())
    return css.replace("</", r"<\/")  # so that it cannot end a <style> element


@dataclass(frozen=True)
class _Inliner:
    read_file: Callable[[Path], bytes]
    warn: Callable[[str], None]

    def inline_file(self, path: Path, visited: set[Path]) -> str:
        """Return the inlined CSS of `path`, or '' if it is in `visited`."""
        if path.resolve() in visited:
            return ""
        visited.add(path.resolve())
        try:
            source = self.read_file(path).decode("utf-8-sig")
            rules = tinycss2.parse_stylesheet(source, skip_comments=True, skip_whitespace=True)
            return "".join(self._inline_rule(rule, path, visited) for rule in rules)
        except UnicodeDecodeError:
            raise FourfoldError(f"'{path}' is not UTF-8 text.", "Save it as UTF-8.") from None
        except RecursionError:
            raise FourfoldError(f"'{path}' is nested too deeply.", "Flatten it.") from None

    def _inline_rule(self, rule: Any, path: Path, visited: set[Path]) -> str:
        """Return the top-level `rule` of the file `path` as text."""
        if rule.type == "error":
            self.warn(f"{path.name}, line {rule.source_line}: this rule is invalid, and left out.")
            return ""
        keyword = rule.lower_at_keyword if rule.type == "at-rule" else ""
        if keyword == "import":
            target, *condition = [t for t in rule.prelude if t.type != "whitespace"] or [rule]
            arguments = getattr(target, "arguments", [target])
            url = next((t.value for t in arguments if t.type in ("string", "url")), "")
            imported = self._find_file(url, path, rule.source_line, (".css",))
            css = self.inline_file(imported, visited) if imported else ""
            media = " ".join(self._serialize(condition, path))
            return f"@media {media}{{{css}}}\n" if media else css
        if keyword == "namespace":  # its URL is an identifier, and is never loaded
            return f"{rule.serialize()}\n"
        start = f"@{tinycss2.serialize_identifier(keyword)}" if keyword else ""
        prelude = start + "".join(self._serialize(rule.prelude, path))
        if rule.content is None:
            return f"{prelude};\n"
        return f"{prelude}{{{''.join(self._serialize(rule.content, path))}}}\n"

    def _serialize(
        self, tokens: Sequence[Any], path: Path, has_url_strings: bool = False
    ) -> Iterator[str]:
        """Yield `tokens` as text, with a data: URL for each URL."""
        for token in tokens:
            if token.type == "url" or (token.type == "string" and has_url_strings):
                url = self._inline_url(token.value, path, token.source_line)
                yield url if token.type == "string" else f"url({url})"
            elif token.type == "function":
                arguments = self._serialize(
                    token.arguments, path, token.lower_name in _URL_FUNCTIONS
                )
                yield f"{tinycss2.serialize_identifier(token.name)}({''.join(arguments)})"
            elif brackets := _BRACKETS.get(token.type):
                yield "".join((brackets[0], *self._serialize(token.content, path), brackets[1]))
            elif token.type != "error":
                yield token.serialize()

    def _inline_url(self, url: str, path: Path, line: int) -> str:
        """Return a CSS string with the data: URL for `url`, which is on `line` of `path`."""
        if not url.startswith(("data:", "#")):
            target = self._find_file(url, path, line, _EMBEDDED_SUFFIXES)
            url = encode_data_url(target.name, self.read_file(target)) if target else "data:,"
        return format_css_string(url)

    def _find_file(self, url: str, path: Path, line: int, suffixes: Sequence[str]) -> Path | None:
        """Return the file with one of `suffixes` that `url` names relative to `path`, or warn."""
        target = path.parent / unquote(re.split("[?#]", url)[0])
        is_relative = not re.match(r"[a-zA-Z][\w+.-]*:|[/\\]", url)
        if is_relative and target.suffix.lower() in suffixes and target.is_file():
            return target
        self.warn(
            f"{path.name}, line {line}: '{url[:80]}' is left out of the report, which embeds only"
            " local style sheets, fonts and images."
        )
        return None
