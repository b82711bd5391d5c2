"""The files that a report's documents embed: a logo, images in sections, and style sheets."""

import hashlib
from base64 import b64encode
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Literal

type AssetRole = Literal["logo", "image", "css"]

IMAGE_DIRECTORY = "report-images"  # beside report.md, and the start of each image's address
IMAGE_MEDIA_TYPES = frozendict(
    {
        **{f".{name}": f"image/{name}" for name in ("png", "jpeg", "gif", "webp", "avif", "bmp")},
        ".jpg": "image/jpeg",
        ".svg": "image/svg+xml",
        ".ico": "image/x-icon",
    }
)


@dataclass(frozen=True)
class Asset:
    """One embedded file. `name` has no directory."""

    role: AssetRole
    name: str
    sha256: str
    content: bytes = field(repr=False)

    @classmethod
    def from_content(cls, role: AssetRole, name: str, content: bytes) -> Asset:
        return cls(role, name, hashlib.sha256(content).hexdigest(), content)

    @property
    def address(self) -> str:
        """The relative path by which a section refers to this image."""
        return f"{IMAGE_DIRECTORY}/{self.name}"

    @property
    def data_url(self) -> str:
        return encode_data_url(self.name, self.content)


def encode_data_url(name: str, content: bytes) -> str:
    """Return a data: URL of `content`, with the image type that the suffix of `name` implies."""
    media_type = IMAGE_MEDIA_TYPES.get(PurePath(name).suffix.lower(), "application/octet-stream")
    return f"data:{media_type};base64,{b64encode(content).decode()}"
