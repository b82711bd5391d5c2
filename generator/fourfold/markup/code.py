"""Code blocks, highlighted where the language is known."""

import re
from collections.abc import Callable
from functools import lru_cache
from html import escape

lazy from pygments import highlight
lazy from pygments.formatters.html import HtmlFormatter
lazy from pygments.lexers import get_lexer_by_name
lazy from pygments.util import ClassNotFound

_MAX_HIGHLIGHTED_LENGTH = 20_000  # characters; some lexers are slow on long or odd input
_LANGUAGE = re.compile(r"[{. ]*([\w+#-]+)(?![\w=])")
_TITLE = re.compile(r'title="([^"]*)"')


@lru_cache(maxsize=1024)
def render_code(code: str, info: str) -> str:
    """Return `code` as HTML. `info` follows the opening fence, as in `python title="fit.py"`."""
    language, title = _LANGUAGE.match(info), _TITLE.search(info)
    is_short = len(code) <= _MAX_HIGHLIGHTED_LENGTH
    highlighter = _get_highlighter(language[1].lower()) if language and is_short else None
    body = highlighter(code) if highlighter else escape(code, quote=False)
    language_class = f' class="language-{language[1]}"' if language else ""
    caption = f'<p class="code-title">{escape(title[1])}</p>' if title else ""
    return f'{caption}<pre tabindex="0"><code{language_class}>{body}</code></pre>'


@lru_cache(maxsize=256)
def _get_highlighter(language: str) -> Callable[[str], str] | None:
    """Return a function from code in `language` to HTML, or None if Pygments has no lexer."""
    try:
        lexer = get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None
    formatter = HtmlFormatter(nowrap=True)
    return lambda code: highlight(code, lexer, formatter)
