"""Subset the bundled typefaces from Adobe's Source Serif 4 and Source Sans 3.

    python scripts/make_fonts.py DIRECTORY

DIRECTORY holds the upstream TTF files, at any depth. The subsets are renamed, as the Open Font
License asks of changed fonts. Each face is written once as a TTF, for figures and PDFs, and once
per script as a WOFF2, so that a web page carries only the scripts that it uses.

The web's math font is a subset of the STIX Two Math that ziamath ships and draws with on paper.
"""

import sys
from importlib.resources import files
from pathlib import Path

from fontTools import subset
from fontTools.ttLib import TTFont

from fourfold.render.fonts import FACES, SCRIPTS, FontFace
from fourfold.resources import FONTS

UPSTREAM_STEMS = frozendict(
    {
        "serif": "SourceSerif4-Regular",
        "serif-italic": "SourceSerif4-It",
        "serif-bold": "SourceSerif4-Semibold",
        "sans": "SourceSans3-Regular",
        "sans-bold": "SourceSans3-Semibold",
    }
)
MATH_RANGES = (
    (0x20, 0x17F),  # Latin
    (0x2C6, 0x3F6),  # accents and Greek
    (0x2000, 0x22FF),  # punctuation, letters such as ℝ, arrows and operators
    (0x2308, 0x230B),  # floor and ceiling
    (0x23DC, 0x23DF),  # braces above and below
    (0x27E6, 0x27FA),  # angle brackets and long arrows
    (0x2A7D, 0x2A7E),
    (0x1D400, 0x1D4CF),  # bold, italic and script letters
    (0x1D538, 0x1D56B),  # double-struck letters
    (0x1D6A4, 0x1D755),  # bold and italic Greek
    (0x1D7CE, 0x1D7E1),  # bold and double-struck digits
)


def write_subset(source, face, ranges, target, features=("kern", "mark")):
    """Save the code point `ranges` of the font `source` to `target`, renamed as `face`."""
    font = TTFont(source, recalcTimestamp=False)
    subsetter = subset.Subsetter(subset.Options(hinting=False, layout_features=features))
    subsetter.populate(unicodes=[code for first, last in ranges for code in range(first, last + 1)])
    subsetter.subset(font)
    style = "Italic" if face.style == "italic" else "Bold" if face.weight > 400 else "Regular"
    postscript_name = f"{face.family.replace(' ', '')}-{style}"
    names = {
        1: face.family,
        2: style,
        3: postscript_name,
        4: f"{face.family} {style}",
        6: postscript_name,
    }
    for record in font["name"].names:
        record.string = names.get(record.nameID, record.string)
    font.flavor = "woff2" if target.suffix == ".woff2" else None
    font.save(target)


def main():
    """Write the math font and every face to FONTS."""
    write_subset(
        files("ziamath") / "fonts/STIXTwoMath-Regular.ttf",
        FontFace("math", "Fourfold Math"),
        MATH_RANGES,
        FONTS / "math.woff2",
        features=("kern", "mark", "ssty", "dtls"),
    )
    for face in FACES:
        source = next(Path(sys.argv[1]).rglob(f"{UPSTREAM_STEMS[face.stem]}.ttf"))
        all_ranges = [code_range for ranges in SCRIPTS.values() for code_range in ranges]
        write_subset(source, face, all_ranges, FONTS / f"{face.stem}.ttf")
        for script, ranges in SCRIPTS.items():
            write_subset(source, face, ranges, FONTS / f"{face.stem}-{script}.woff2")


if __name__ == "__main__":
    main()
