"""Loading the file under verification. Nothing in it is trusted."""

import datetime
import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, ValidationError
lazy from pypdf import PdfReader

from fourfold.errors import FourfoldError
from fourfold.evaluation.assets import AssetRole
from fourfold.reports.provenance import extract_provenance
from fourfold.reports.review_file import read_file_bytes


def _validate_file_name(name: str) -> str:
    """Return `name` if it has no directory part, since a link of that name may be created."""
    if Path(name).name != name or name == ".." or "\0" in name:
        raise ValueError("not a file name")
    return name


class StoredFile(BaseModel, frozen=True):
    """An input file as a report records it."""

    name: Annotated[str, Field(min_length=1, max_length=255), AfterValidator(_validate_file_name)]
    sha256: str


class StoredAsset(StoredFile, frozen=True):
    role: AssetRole


class Provenance(BaseModel, frozen=True):
    """The fields of a report's `provenance` that are needed to recompute it."""

    version: str
    date: datetime.date
    inputs: list[StoredFile]
    baseline: StoredFile | None
    assets: list[StoredAsset] = Field(default_factory=list)
    history: list[StoredFile] = Field(default_factory=list)
    settings: dict[str, Any]


@dataclass(frozen=True)
class StoredDocument:
    """A report file, and the data embedded in it."""

    name: str
    format: Literal["json", "pdf", "html"]
    content: bytes
    record: dict[str, Any] | None  # all of report.json; report.html holds only the provenance
    provenance: Provenance
    input_schema: dict[str, Any] | None


def load_stored_document(path: Path) -> StoredDocument:
    """Load the report at `path`, whose format is detected from its content."""
    content = read_file_bytes(path)
    file_format: Literal["json", "pdf", "html"]
    if content.startswith(b"%PDF"):
        file_format, embedded = "pdf", _read_attachment(content, path.name)
    elif content.lstrip().startswith(b"<"):
        file_format, embedded = "html", extract_provenance(content, path.name)
    else:
        file_format, embedded = "json", content
    data = _parse_json_object(embedded, path.name)
    try:
        provenance = Provenance.model_validate(data.get("provenance"))
    except ValidationError as error:
        field = ".".join(map(str, ("provenance", *error.errors()[0]["loc"])))
        fix = "Give the report as 'fourfold report' wrote it."
        raise FourfoldError(f"the field '{field}' is missing or invalid.", fix, path.name) from None
    schema = data.get("input_schema")
    return StoredDocument(
        path.name,
        file_format,
        content,
        None if file_format == "html" else data,
        provenance,
        schema if isinstance(schema, dict) else None,
    )


def _read_attachment(pdf: bytes, name: str) -> bytes:
    """Return the report.json that is attached to `pdf`."""
    try:
        (attachment,) = PdfReader(io.BytesIO(pdf)).attachments["report.json"]
    except Exception:  # pypdf raises many types on a damaged file
        raise FourfoldError(
            "this PDF has no readable report.json attached.",
            "Use the PDF as Fourfold wrote it, or its report.json.",
            name,
        ) from None
    return attachment


def _parse_json_object(content: bytes, name: str) -> dict[str, Any]:
    """Parse `content`. A repeated key is an error, as parsers disagree on which value counts."""

    def create_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(result := dict(pairs)) < len(pairs):
            raise ValueError("repeated key")
        return result

    try:
        data = json.loads(content, object_pairs_hook=create_object)
    except ValueError, RecursionError:
        data = None
    if not isinstance(data, dict):
        fix = "Give a report.pdf, report.html or report.json."
        raise FourfoldError("this is not a report as Fourfold writes it.", fix, name)
    return data
