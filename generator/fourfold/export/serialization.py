"""Deterministic XML and zip output: equal content gives equal bytes."""

import io
import re
import zipfile
from collections.abc import Mapping

from fourfold.render.templating import get_environment
from fourfold.version import SIGNATURE

_INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def render_xml(template_name: str, **context: object) -> bytes:
    """Render templates/export/`template_name`, with a space for each character that XML forbids."""
    text = get_environment().get_template(f"export/{template_name}").render(context)
    return _INVALID_XML_CHARACTER.sub(" ", text).encode()


def create_zip(files: Mapping[str, bytes]) -> bytes:
    """Return a zip archive of `files`, with fixed timestamps and permissions."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = SIGNATURE.encode()
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)  # dated 1980
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
