"""The allowlist of HTML tags, attributes and styles. Every other tag stays visible as text."""

import re
from html import unescape


def _split_names(text: str) -> frozenset[str]:
    return frozenset(text.split())


BLOCK_TAGS = _split_names(
    "blockquote caption center dd details div dl dt figcaption figure h1 h2 h3 h4 h5 h6 li ol p"
    " pre section summary table tbody td tfoot th thead tr ul"
)
VOID_TAGS = _split_names("br hr img wbr")
ALLOWED_TAGS = (BLOCK_TAGS | VOID_TAGS) | _split_names(
    "a abbr b bdi cite code del dfn em font i ins kbd mark q s samp small span strike strong sub"
    " sup time u var"
)
# These hold text, not paragraphs.
TEXT_TAGS = _split_names("caption dd dt figcaption h1 h2 h3 h4 h5 h6 li p summary td th")
REFUSED_TAGS = _split_names(
    "applet audio base button canvas embed form frame iframe input link math meta object picture"
    " script select source style svg template textarea video"
)
_BOOLEAN_ATTRIBUTES = _split_names("hidden markdown nowrap open reversed")
_ALLOWED_ATTRIBUTES = _split_names(
    "alt class colspan dir href id lang open reversed rowspan scope src start title type"
)
_STYLE_ATTRIBUTES = frozendict(align="text-align", color="color", width="width")
_ALLOWED_PROPERTY = re.compile(
    r"(?:background-)?color|font-(?:size|style|variant|weight)|text-(?:align|decoration)"
    r"|(?:max-)?width|vertical-align|(?:margin|padding|border)(?:-[a-z]+)?"
)
_ALLOWED_VALUE = re.compile(r"[\w#%. -]+|(?:rgb|hsl)a?\([\d%., /]+\)")
_ATTRIBUTE = re.compile(r"""([\w:.-]+)(\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+)))?""")


def parse_attributes(text: str) -> dict[str, str] | None:
    """Return the attributes in `text`, or None if it is prose, as in `a <b and c> d`."""
    found = _ATTRIBUTE.findall(text)
    if any(
        not assigned and name.lower() not in _BOOLEAN_ATTRIBUTES for name, assigned, *_ in found
    ):
        return None
    return {name.lower(): unescape("".join(values)) for name, _, *values in found}


def is_hidden(attributes: dict[str, str]) -> bool:
    """Return whether `attributes` hide their element, which is then treated as a comment."""
    style = attributes.get("style", "").replace(" ", "").lower()
    return "hidden" in attributes or "display:none" in style or "visibility:hidden" in style


def sanitize_attributes(attributes: dict[str, str]) -> dict[str, str]:
    """Return the `attributes` that only format. The caller has to resolve `href` and `src`."""
    allowed = {name: value for name, value in attributes.items() if name in _ALLOWED_ATTRIBUTES}
    declarations = [
        (_STYLE_ATTRIBUTES[name], attributes[name])
        for name in _STYLE_ATTRIBUTES
        if name in attributes
    ]
    for declaration in attributes.get("style", "").split(";"):
        name, _, value = declaration.partition(":")
        declarations.append((name.strip().lower(), value.strip()))
    style = ";".join(
        f"{name}:{value}{'px' if name == 'width' and value.isdigit() else ''}"
        for name, value in declarations
        if _ALLOWED_PROPERTY.fullmatch(name) and _ALLOWED_VALUE.fullmatch(value)
    )
    return {**allowed, "style": style} if style else allowed
