"""The look and default title of each callout type."""

from fourfold.translation import pgettext

TITLE_CONTEXT = "callout title"
_OTHER_TYPES = "note details solution solutions answer answers hints exercise problem task"
_ALIASES = frozendict(
    {
        "abstract": "summary tldr",
        "info": "",
        "todo": "",
        "tip": "hint important",
        "success": "check done",
        "question": "help faq",
        "warning": "caution attention",
        "failure": "fail missing",
        "danger": "error",
        "bug": "",
        "example": "",
        "quote": "cite",
    }
)
_FAMILIES = frozendict(
    {name: family for family, aliases in _ALIASES.items() for name in (family, *aliases.split())}
)


def get_family(callout_type: str) -> str:
    """Return the built-in type that gives `callout_type` its look."""
    return _FAMILIES.get(callout_type.partition(" ")[0], "note")


def get_default_title(callout_type: str) -> str:
    """Return the title of a callout of `callout_type` that has none of its own."""
    return pgettext(TITLE_CONTEXT, _format_title(callout_type.partition(" ")[0]))


def list_default_titles() -> list[str]:
    """Return the English titles of the built-in types, which the catalogs translate."""
    return [_format_title(name) for name in (*_FAMILIES, *_OTHER_TYPES.split())]


def _format_title(name: str) -> str:
    return name.upper() if name in ("faq", "tldr") else name.replace("-", " ").capitalize()
