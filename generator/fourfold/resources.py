"""The paths of the bundled templates, fonts and project."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries both directories inside the package; a checkout has them at its root.
_ROOT = (
    _PACKAGE / "bundled" if (_PACKAGE / "bundled/templates/fonts").is_dir() else _PACKAGE.parents[1]
)

TEMPLATES = _ROOT / "templates"
FONTS = TEMPLATES / "fonts"
CONTENT = _ROOT / "content"
