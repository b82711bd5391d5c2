"""Loading of the logo, style sheets, templates and section images that a review names."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from urllib.parse import quote
lazy from xml.etree import ElementTree

lazy from PIL import Image

from fourfold.errors import FourfoldError, Option
from fourfold.evaluation.assets import IMAGE_MEDIA_TYPES, Asset, AssetRole
from fourfold.reports.options import RunOptions
lazy from fourfold.render.report.sections.authored import list_image_paths
lazy from fourfold.reports.stylesheets import inline_stylesheet

MAX_ASSET_BYTES = 20_000_000
_IMAGE_SYNTAX = re.compile(r"!\[|<img", re.IGNORECASE)
# What precedes an address in an inline image, a wikilink, a link definition and an HTML tag.
_ADDRESS_OPENER = r"""\]\(\s*<?|\[\[\s*|\]:\s*<?|(?i:src)\s*=\s*["']?"""


@dataclass
class AssetLoader:
    """Reads the files of one review, and collects what it read."""

    base: Path  # the directory that relative paths start from
    root: Path | None = None  # if set, every file must be inside it
    assets: list[Asset] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    template_directory: Path | None = None

    def load_options(self, options: RunOptions) -> RunOptions:
        """Load each file that `options` name, and return `options` with no directory in a name."""
        changes: dict[str, object] = {}
        if options.logo:
            with _blame_option("logo"):
                changes["logo"] = self._load_image("logo", self.base / options.logo).name
        if options.css:
            with _blame_option("css"):
                changes["css"] = tuple(self.load_stylesheet(name).name for name in options.css)
        if options.templates:
            with _blame_option("templates"):
                changes["templates"] = self._load_templates(self.base / options.templates)
        if any(map(_IMAGE_SYNTAX.search, options.sections.values())):
            with _blame_option("sections"):
                changes["sections"] = {
                    title: self._load_section_images(text)
                    for title, text in options.sections.items()
                }
        return options.model_copy(update=changes)

    def load_stylesheet(self, name: str) -> Asset:
        """Add and return the style sheet `name`, with the local files that it loads inlined."""
        path = self.base / name
        css = inline_stylesheet(path, self._read_file, self.warnings.append)
        self.assets.append(Asset.from_content("css", path.name, css.encode()))
        return self.assets[-1]

    def _add_path(self, path: Path) -> None:
        """Record `path` as an input, or raise FourfoldError if it is outside `root`."""
        if self.root and not path.resolve().is_relative_to(self.root.resolve()):
            raise FourfoldError(
                f"'{path.name}' is outside the project, and a project's review can read only files"
                " inside it.",
                "Copy it into the project's directory.",
            )
        self.paths.append(path)

    def _read_file(self, path: Path) -> bytes:
        """Return the content of the regular file `path`, of at most `MAX_ASSET_BYTES`."""
        try:
            self._add_path(path)
            if not path.is_file():
                raise FourfoldError(f"there is no file '{path}'.", "Check the path.")
            if path.stat().st_size > MAX_ASSET_BYTES:
                cause = f"'{path}' is over {MAX_ASSET_BYTES // 10**6} MB."
                raise FourfoldError(cause, "Save a smaller copy.")
            return path.read_bytes()
        except OSError as error:
            cause = f"'{path}' cannot be read ({error.strerror})."
            raise FourfoldError(cause, "Check its permissions.") from None

    def _load_image(self, role: AssetRole, path: Path) -> Asset:
        """Add and return the image at `path`, under a name that no different image has."""
        if path.suffix.lower() not in IMAGE_MEDIA_TYPES:
            raise FourfoldError(f"'{path.name}' is not an image.", "Use PNG, JPEG or SVG.")
        content = _validate_image(path, self._read_file(path))
        stem = re.sub(r"[^\w-]+", "-", path.stem)
        asset = Asset.from_content(role, f"{stem}{path.suffix}", content)
        if asset in self.assets:
            return asset
        if any(other.name.casefold() == asset.name.casefold() for other in self.assets):
            asset = Asset.from_content(role, f"{stem}-{asset.sha256[:8]}{path.suffix}", content)
        if asset not in self.assets:
            self.assets.append(asset)
        return asset

    def _load_section_images(self, text: str) -> str:
        """Load the images of the Markdown `text`, and return it with their addresses replaced."""
        addresses: dict[str, str] = {}
        for path in list_image_paths(text):
            address = self._load_image("image", self.base / path).address
            addresses |= dict.fromkeys((path, quote(path), path.replace(" ", "%20")), address)
        return _replace_addresses(text, addresses, addresses.__getitem__) if addresses else text

    def _load_templates(self, directory: Path) -> str:
        """Record `directory` and its files as inputs, and return its name."""
        self._add_path(directory)
        if not directory.is_dir():
            raise FourfoldError(f"there is no directory '{directory}'.", "Check the path.")
        self.template_directory = directory.resolve()
        for name in ("report", "shared"):
            self._add_path(directory / name)
        for path in sorted(directory.rglob("*")):
            if path.is_symlink() or path.is_file():
                self._add_path(path)
        return self.template_directory.name


@contextmanager
def _blame_option(key: str) -> Iterator[None]:
    """Start the cause of a FourfoldError from the block with the option `key`."""
    try:
        yield
    except FourfoldError as error:
        raise FourfoldError(t"{Option(key)}: {error.cause_message}", error.fix_message) from None


def _replace_addresses(
    text: str, addresses: Iterable[str], get_replacement: Callable[[str], str]
) -> str:
    """Return the Markdown `text` with `get_replacement(address)` for each of `addresses`."""
    alternatives = "|".join(map(re.escape, sorted(addresses, key=len, reverse=True)))
    pattern = rf"({_ADDRESS_OPENER})({alternatives})(?![\w./-])"
    return re.sub(pattern, lambda match: match[1] + get_replacement(match[2]), text)


def _validate_image(path: PurePath, content: bytes) -> bytes:
    """Return `content` if it decodes as an image. CMYK becomes RGB, which PDF/A requires here."""
    try:
        if path.suffix.lower() == ".svg":
            if ElementTree.fromstring(content).tag.rpartition("}")[2] != "svg":
                raise ValueError("the root element is not <svg>")
            return content
        image = Image.open(io.BytesIO(content))
        image.load()
        if image.mode != "CMYK":
            return content
        buffer = io.BytesIO()
        image.convert("RGB").save(buffer, "JPEG", quality=95)
        return buffer.getvalue()
    except OSError, ValueError, SyntaxError, Image.DecompressionBombError:
        raise FourfoldError(
            f"'{path.name}' is damaged, too large, or not the image that its name says.",
            "Save it again as PNG, JPEG or SVG.",
        ) from None
