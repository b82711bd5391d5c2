"""The bundled typefaces, as CSS for a single file, a site or a PDF."""

from base64 import b64encode
from collections.abc import Callable, Iterable
from typing import NamedTuple

from fourfold.resources import FONTS


class FontFace(NamedTuple):
    """A bundled font. `stem` starts the names of its files."""

    stem: str
    family: str
    weight: int = 400
    style: str = "normal"


FACES = (
    FontFace("serif", "Fourfold Serif"),
    FontFace("serif-italic", "Fourfold Serif", style="italic"),
    FontFace("serif-bold", "Fourfold Serif", 600),
    FontFace("sans", "Fourfold Sans"),
    FontFace("sans-bold", "Fourfold Sans", 600),
)
_SYMBOLS = "€™←↑→↓−√∞≈≠≤≥■▲▼○●✓"
# The inclusive code point ranges of each script.
SCRIPTS = frozendict(
    {
        "latin": (
            (0x20, 0xFF),
            (0x2009, 0x203A),
            *((ord(symbol), ord(symbol)) for symbol in _SYMBOLS),
        ),
        "extended": ((0x100, 0x17F), (0x1A0, 0x1B0), (0x218, 0x21B), (0x1E9E, 0x1EF9)),
        "greek": ((0x384, 0x3CE),),
        "cyrillic": ((0x400, 0x45F), (0x490, 0x4E9)),
    }
)


def build_embedded_font_css(text: str) -> str:
    """Return @font-face rules with data: URLs, for only the scripts that occur in `text`."""
    code_points = set(map(ord, set(text)))
    used_scripts = [
        script
        for script, ranges in SCRIPTS.items()
        if any(first <= code <= last for first, last in ranges for code in code_points)
    ]
    return _build_web_font_css(
        used_scripts,
        lambda name: f"data:font/woff2;base64,{b64encode((FONTS / name).read_bytes()).decode()}",
    )


def build_linked_font_css(base_url: str) -> str:
    """Return @font-face rules for the files of `read_web_font_files`, served at `base_url`."""
    return _build_web_font_css(SCRIPTS, lambda name: f"{base_url}/{name}")


def read_web_font_files() -> dict[str, bytes]:
    """Return the WOFF2 fonts and their licence, by file name."""
    paths = [*sorted(FONTS.glob("*.woff2")), FONTS / "LICENSE.txt"]
    return {path.name: path.read_bytes() for path in paths}


def build_pdf_font_css() -> str:
    """Return @font-face rules with the file: URLs of the bundled TrueType fonts."""
    return "".join(
        _build_font_face_rule(face, (FONTS / f"{face.stem}.ttf").as_uri()) for face in FACES
    )


def _build_web_font_css(scripts: Iterable[str], get_url: Callable[[str], str]) -> str:
    """Return a rule per face and script. `get_url` maps a WOFF2 file name to its URL."""
    return "".join(
        _build_font_face_rule(face, get_url(f"{face.stem}-{script}.woff2"), SCRIPTS[script])
        for script in scripts
        for face in FACES
    )


def _build_font_face_rule(face: FontFace, url: str, ranges: Iterable[tuple[int, int]] = ()) -> str:
    """Return the @font-face rule for `face` at `url`, limited to the code point `ranges`."""
    unicode_range = ",".join(f"U+{first:X}-{last:X}" for first, last in ranges)
    range_descriptor = unicode_range and f";unicode-range:{unicode_range}"
    return (
        f'@font-face{{font-family:"{face.family}";font-weight:{face.weight};'
        f'font-style:{face.style};src:url("{url}"){range_descriptor}}}\n'
    )
