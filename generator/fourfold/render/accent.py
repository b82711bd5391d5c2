"""The accent color as CSS, adjusted to be legible in each color scheme."""

type Color = tuple[int, ...]  # red, green and blue, from 0 to 255

# In each color scheme, the background on which accent-colored text has the least contrast.
_LIGHT_BACKGROUND, _DARK_BACKGROUND = (244, 244, 242), (35, 35, 34)
_MIN_CONTRAST_RATIO = 4.6


def build_accent_css(accent: str) -> str:
    """Return CSS that sets --accent to a legible shade of `accent` in each color scheme."""
    color = tuple(bytes.fromhex(accent[1:]))
    light = _adjust_for_contrast(color, _LIGHT_BACKGROUND, target_level=0)
    dark = _adjust_for_contrast(color, _DARK_BACKGROUND, target_level=255)
    return (
        f":root {{ --accent: {light}; }}\n"
        f"@media screen and (prefers-color-scheme: dark) {{ :root {{ --accent: {dark}; }} }}\n"
    )


def _adjust_for_contrast(color: Color, background: Color, target_level: int) -> str:
    """Return `color` as hex, blended toward gray `target_level` until legible on `background`."""
    blends = (
        tuple(round(channel + (target_level - channel) * step / 50) for channel in color)
        for step in range(51)
    )
    legible = next(
        blend for blend in blends if _compute_contrast(blend, background) >= _MIN_CONTRAST_RATIO
    )
    return f"#{bytes(legible).hex()}"


def _compute_contrast(first: Color, second: Color) -> float:
    """Return the WCAG 2 contrast ratio of two colors."""
    darker, lighter = sorted(map(_compute_luminance, (first, second)))
    return (lighter + 0.05) / (darker + 0.05)


def _compute_luminance(color: Color) -> float:
    """Return the WCAG 2 relative luminance of `color`."""
    red, green, blue = (
        level / 12.92 if level <= 0.04045 else ((level + 0.055) / 1.055) ** 2.4
        for level in (channel / 255 for channel in color)
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue
