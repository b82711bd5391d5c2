"""Validation of TeX that latex2mathml would accept silently, and rewriting of what it lacks."""

import re

from latex2mathml.commands import LOCAL_FONTS, MATH_NON_FONT_COMMANDS

from fourfold.errors import FourfoldError

MAX_NESTING = 20
_TOKEN = re.compile(r"\\(?:(begin|end)\s*\{([^{}]*)\}|[a-zA-Z]+|.)|[{}%&]", re.DOTALL)
# Macros can grow without bound, and the others write addresses or markup.
_UNSUPPORTED_COMMAND = re.compile(
    r"\\(?:def|(?:re)?new(?:command|environment)|DeclareMathOperator|href|style|class|unicode)"
)
# latex2mathml would take any other \math… for a font, and ignore it.
_MATH_COMMANDS = {*LOCAL_FONTS, *MATH_NON_FONT_COMMANDS, r"\mathbbm", r"\mathds"}
_ENVIRONMENTS = frozendict(
    {
        **dict.fromkeys(("align", "aligned", "split", "eqnarray"), "align*"),
        **dict.fromkeys(("gather", "gathered", "multline"), "matrix"),
        **{name: name for name in ("array", "cases", "matrix", "smallmatrix")},
        **{f"{fence}matrix": f"{fence}matrix" for fence in "pbBvV"},
        "dcases": "cases",
        "equation": "",
    }
)
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\label\{[^{}]*\}|\\no(?:number|tag)\b", ""),
        (r"(\\\\)\[[-0-9.]+[a-z]{2}\]", r"\1"),
        (r"\\tag\{([^{}]*)\}", r"\\qquad\\text{(\1)}"),
        (r"\\operatorname\*?\{(?![a-zA-Z ]+\})", r"\\mathrm{"),
        (r"\\mathrm\{", r"\\mathrm {"),  # or a lone letter comes out in italics
        (r"\\(arg|sgn|tg|ctg|arcctg|arctg|cotg|ch|cth|sh|th)(?![a-zA-Z])", r"\\operatorname{\1}"),
        (r"\\math(?:bbm|ds)\b", r"\\mathbb"),
        (r"\\not\s*=", r"\\neq "),
        (r"(?<=[0-9])\{,\}(?=[0-9])", "\ue000"),
    )
]
_TEXT = re.compile(
    r"(\\(?:text(?:bf|it|rm|sf|tt|normal)?|mbox))\s*\{((?:[^{}\\]|\\.|\{[^{}]*\})*+)\}"
)
_MATH_IN_TEXT = re.compile(r"(?<!\\)\$([^$]+)(?<!\\)\$")
_IN_TEXT = re.compile(r"\\([%&#_$ ,;{}])|[{}~]")
_TEXT_ESCAPES = frozendict({",": "\u2009", ";": " ", "{": "\ue001", "}": "\ue002"})
# Private-use characters carry these past latex2mathml's tokenizer.
RESTORE_CHARACTERS = str.maketrans("\ue000\ue001\ue002\ue003\ue004", ",{}%&")


def is_math_environment(name: str) -> bool:
    """Return whether `\\begin{name}` is supported in a formula."""
    return name.removesuffix("*") in _ENVIRONMENTS


def create_formula_error(tex: str, reason: str, fix: str = "") -> FourfoldError:
    """Return an error that quotes the start of `tex`, followed by `reason`."""
    excerpt = " ".join(tex.split())
    excerpt = excerpt if len(excerpt) <= 50 else f"{excerpt[:50]}…"
    return FourfoldError(f"the formula '{excerpt}' {reason}.", fix)


def normalize_tex(tex: str) -> str:
    """Return `tex` in the subset that latex2mathml converts. Raises FourfoldError if invalid."""
    if not tex or re.search("[\ue000-\uf8ff\ufdd0-\ufdef]|&#x", tex):
        raise create_formula_error(tex, "holds something that is not TeX" if tex else "is empty")
    has_rows, has_columns = _validate_tex(tex)
    normalized = _TEXT.sub(_rewrite_text_command, tex)
    normalized = _TOKEN.sub(_rewrite_environment, normalized)
    for pattern, replacement in _REWRITES:
        normalized = pattern.sub(replacement, normalized)
    if has_rows:
        name = "align*" if has_columns else "matrix"
        return f"\\begin{{{name}}}{normalized}\\end{{{name}}}"
    if has_columns:
        raise create_formula_error(tex, "has a & outside a table", "Write \\& for the sign itself.")
    return normalized


def _validate_tex(tex: str) -> tuple[bool, bool]:
    """Raise if `tex` is invalid. Return whether it has \\\\, and &, outside every group."""
    expected_closers: list[str] = []
    top_level_tokens = set()
    for token in _TOKEN.finditer(tex):
        if token[0] == "%":
            raise create_formula_error(
                tex, "has a %, which starts a comment in TeX", "Write \\% instead."
            )
        if _UNSUPPORTED_COMMAND.fullmatch(token[0]):
            raise create_formula_error(tex, f"uses {token[0]}, which is not supported")
        if token[0].startswith("\\math") and token[0] not in _MATH_COMMANDS:
            raise create_formula_error(tex, f"uses the unknown command {token[0]}")
        if token[1] and not is_math_environment(token[2]):
            raise create_formula_error(tex, f"uses the unknown environment '{token[2]}'")
        if token[0] in ("{", "\\left") or token[1] == "begin":
            expected_closers.append(
                f"\\end{{{token[2]}}}" if token[1] else "}" if token[0] == "{" else "\\right"
            )
            if len(expected_closers) > MAX_NESTING:
                raise create_formula_error(tex, f"is nested more than {MAX_NESTING} deep")
        elif token[0] in ("}", "\\right") or token[1]:
            closer = token[0].replace(" ", "")
            if (expected := expected_closers.pop() if expected_closers else None) != closer:
                raise create_formula_error(
                    tex, f"lacks a {expected}" if expected else f"has a {closer} too many"
                )
        elif not expected_closers:
            top_level_tokens.add(token[0])
    if expected_closers:
        raise create_formula_error(tex, f"lacks a {expected_closers[-1]}")
    return "\\\\" in top_level_tokens, "&" in top_level_tokens


def _rewrite_environment(token: re.Match[str]) -> str:
    """Return `token`, with a begin or end renamed to an environment that latex2mathml has."""
    if not token[1]:
        return token[0]
    name = _ENVIRONMENTS[token[2].removesuffix("*")]
    return f"\\{token[1]}{{{name}}}" if name else ""


def _rewrite_text_command(match: re.Match[str]) -> str:
    """Return a text command with its content escaped, and any $math$ in it moved outside."""
    parts = _MATH_IN_TEXT.split(match[2])
    parts[::2] = [f"{match[1]}{{{_escape_text(text)}}}" for text in parts[::2]]
    return f"{{{''.join(parts)}}}" if len(parts) > 1 else parts[0]


def _escape_text(text: str) -> str:
    """Return the content of a text command with its escapes and braces resolved."""

    def replace_token(match: re.Match[str]) -> str:
        if match[1]:
            return _TEXT_ESCAPES.get(match[1], match[1])
        return " " if match[0] == "~" else ""

    return _IN_TEXT.sub(replace_token, text).replace("%", "\ue003").replace("&", "\ue004")
