"""The loopback HTTP server for a `Preview`, and the watcher for its sources."""

import mimetypes
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, override
from urllib.parse import quote, unquote, urlsplit

from watchfiles import watch

from fourfold.build.preview import Preview
from fourfold.diagnostics import Diagnostic, convert_error, format_diagnostic, summarize_diagnostics
from fourfold.errors import FourfoldError
from fourfold.render.templating import get_environment

LOOPBACK = "127.0.0.1"
_POLL_PATH = "/.preview/"  # a hidden name, which no file of a project can have
_POLL_TIMEOUT_SECONDS = 20


class PreviewServer(ThreadingHTTPServer):
    """Serves `preview` from memory, so that no request can reach a file on disk."""

    daemon_threads = True

    def __init__(self, preview: Preview, port: int) -> None:
        try:
            super().__init__((LOOPBACK, port), partial(_RequestHandler, preview))
        except OSError as error:
            cause = f"cannot listen on port {port} ({error.strerror})."
            raise FourfoldError(cause, "Choose another with --port.") from None

    @property
    def url(self) -> str:
        """The URL of the site's root."""
        return f"http://{LOOPBACK}:{self.server_port}/"

    @override
    def handle_error(self, request: Any, client_address: Any) -> None:
        """Report the current exception, unless the client merely disconnected."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


def watch_directory(directory: Path) -> Iterator[None]:
    """Yield once `directory` is being watched, then after each change to its non-hidden files."""
    root = directory.resolve()

    def is_visible_path(_change: object, path: str) -> bool:
        return not any(part.startswith(".") for part in Path(path).relative_to(root).parts)

    batches = watch(
        root,
        watch_filter=is_visible_path,
        step=15,
        rust_timeout=100,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    for index, batch in enumerate(batches):
        if batch or index == 0:
            yield


class _RequestHandler(BaseHTTPRequestHandler):
    def __init__(self, preview: Preview, *arguments: Any) -> None:
        self._preview = preview
        super().__init__(*arguments)

    def do_GET(self) -> None:
        """Send a file of the preview, or answer a page's long poll for a newer version."""
        path = unquote(urlsplit(self.path).path)
        # With DNS rebinding, a web page could read the preview under another host name.
        if self.headers.get("Host", "").partition(":")[0] not in (LOOPBACK, "localhost"):
            self._send_content(HTTPStatus.FORBIDDEN, b"Open the URL that fourfold serve printed.")
        elif path.startswith(_POLL_PATH):
            version = path.removeprefix(_POLL_PATH)
            is_outdated = self._preview.wait_until_outdated(version, _POLL_TIMEOUT_SECONDS)
            self._send_content(HTTPStatus.OK, b"outdated" if is_outdated else b"current")
        else:
            self._send_file(path.removeprefix("/") + ("index.html" if path.endswith("/") else ""))

    do_HEAD = do_GET

    def _send_file(self, path: str) -> None:
        """Send the site's file or download at `path`, a redirect, or an error page."""
        snapshot = self._preview.snapshot
        status, problems, version = HTTPStatus.OK, snapshot.problems, snapshot.site_version
        if path in snapshot.files:
            content = snapshot.files[path]
        elif path in snapshot.downloads:
            version = snapshot.download_version
            try:
                content = self._preview.build_download(snapshot, path)
            except FourfoldError as error:
                status, problems = HTTPStatus.INTERNAL_SERVER_ERROR, (convert_error(error),)
        elif f"{path}/index.html" in snapshot.files:
            return self._send_content(HTTPStatus.FOUND, b"", location=f"/{quote(path)}/")
        else:
            status = HTTPStatus.NOT_FOUND
        if status != HTTPStatus.OK:
            path = "site/preview-missing.html"
            content = get_environment().get_template(path).render().encode()
        if path.endswith(".html"):
            panel = _render_panel(problems, version, snapshot.is_stale and status == HTTPStatus.OK)
            content = _append_to_body(content, panel)
        return self._send_content(status, content, path)

    def _send_content(
        self, status: HTTPStatus, content: bytes, path: str = ".txt", location: str = ""
    ) -> None:
        """Send a complete response, with the media type that the extension of `path` implies."""
        media_type = mimetypes.guess_type(f"file{path}")[0] or "application/octet-stream"
        charset = "; charset=utf-8" if media_type.startswith("text/") else ""
        self.send_response(status)
        self.send_header("Content-Type", media_type + charset)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Cache-Control", "max-age=3600" if path.endswith(".woff2") else "no-store")
        self.send_header("Cross-Origin-Resource-Policy", "same-origin")
        if location:
            self.send_header("Location", location)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    @override
    def log_message(self, format: str, *args: Any) -> None:
        """Suppress the per-request log line."""


def _render_panel(problems: Sequence[Diagnostic], version: str, is_stale: bool) -> bytes:
    """Return HTML that lists `problems` and reloads its page once `version` is outdated."""
    template = get_environment().get_template("site/preview.html")
    return template.render(
        wait=_POLL_PATH,
        id=version,
        tally=summarize_diagnostics(problems),
        failed=any(problem.is_error for problem in problems),
        stale=is_stale,
        problems=[format_diagnostic(problem) for problem in problems],
    ).encode()


def _append_to_body(document: bytes, html: bytes) -> bytes:
    """Return `document` with `html` inserted before </body>, or at its end if it has none."""
    before, end_tag, after = document.rpartition(b"</body>")
    return before + html + end_tag + after if end_tag else document + html
