"""The provenance that report.html embeds, from which `verify` recomputes the page."""

import json
import re
from dataclasses import replace

from fourfold.errors import FourfoldError
from fourfold.evaluation.record import build_record
from fourfold.evaluation.report import Report

_START_TAG = '<script type="application/json" id="fourfold-provenance">'
_EMBEDDED_FIELDS = ("provenance", "input_schema")


def embed_provenance(page: str, report: Report) -> str:
    """Return the HTML `page` with the provenance of `report` as a data block in its head."""
    record = build_record(replace(report, evaluations=report.evaluations[:1]))  # skip the bulk
    data = json.dumps({key: record[key] for key in _EMBEDDED_FIELDS if key in record})
    escaped = data.replace("<", "\\u003c")  # so that users' text cannot end the element
    return page.replace("</head>", f"{_START_TAG}{escaped}</script>\n</head>", 1)


def extract_provenance(page: bytes, name: str) -> bytes:
    """Return the JSON that `embed_provenance` put in `page`, the content of the file `name`."""
    if match := re.search(f"{_START_TAG}([^<]*)</script>".encode(), page):
        return match[1]
    raise FourfoldError(
        "this page does not record its inputs and options, so it cannot be verified.",
        "Fourfold 0.1.0 recorded them only in report.pdf and report.json: verify one of those.",
        name,
    )
