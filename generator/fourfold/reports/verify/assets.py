"""Recovering the logo, images and style sheets that a stored report was rendered with.

Images are the author's content, like the text of sections, and come from the document itself.
A style sheet can hide or replace any number, so it must be given by whoever verifies.
"""

import hashlib
import io
import re
from base64 import b64decode
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

lazy from pypdf import PdfReader

from fourfold.errors import FourfoldError
from fourfold.evaluation.assets import Asset
from fourfold.reports.assets import AssetLoader
from fourfold.reports.verify.stored import StoredDocument

STYLESHEET_SUFFIX = ".css"
_IMAGE_URL = re.compile(rb'src="data:image/[\w+-]+;base64,([A-Za-z0-9+/]+={0,2})"')


def recover_assets(stored: StoredDocument, stylesheets: Sequence[str]) -> tuple[Asset, ...]:
    """Return the assets that `stored` records. One whose content is not found is left empty."""
    loader = AssetLoader(Path())
    given = {loader.load_stylesheet(file).sha256: file for file in stylesheets}
    recorded = [asset for asset in stored.provenance.assets if asset.role == "css"]
    for digest, file in given.items():
        if all(asset.sha256 != digest for asset in recorded):
            fix = "Give the version that it was made with, with its fonts and images."
            raise FourfoldError("the report was not styled with this file.", fix, file)
    for asset in recorded:
        if stored.format != "json" and asset.sha256 not in given:
            fix = "Name that style sheet after the data."
            raise FourfoldError(f"the report was styled with '{asset.name}'.", fix, stored.name)
    contents = {asset.sha256: asset.content for asset in loader.assets}
    if len(recorded) < len(stored.provenance.assets):
        contents |= {hashlib.sha256(image).hexdigest(): image for image in _list_images(stored)}
    return tuple(
        Asset(asset.role, asset.name, asset.sha256, contents.get(asset.sha256, b""))
        for asset in stored.provenance.assets
    )


def _list_images(stored: StoredDocument) -> list[bytes]:
    """Return the files attached to a PDF, or the images inside an HTML page."""
    with suppress(Exception):  # pypdf raises many types; a lost image shows as a changed page
        if stored.format == "pdf":
            attachments = PdfReader(io.BytesIO(stored.content)).attachments
            return [content for contents in attachments.values() for content in contents]
        return [b64decode(data) for data in _IMAGE_URL.findall(stored.content)]
    return []
