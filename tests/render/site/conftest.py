import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from fourfold.build.pipeline import build_project
from fourfold.resources import CONTENT


@pytest.fixture(scope="session")
def course_site(tmp_path_factory):
    """The site directory of the bundled course, built without its slow documents."""
    directory = tmp_path_factory.mktemp("course")
    project = directory / "project"
    shutil.copytree(CONTENT, project, ignore=shutil.ignore_patterns("*.yaml"))
    (project / "reviews/readmission.yaml").write_text(
        "counts: tp=15,fn=5,fp=10,tn=90\nlabels: [home, readmit]\npositive: readmit\n"
        "format: html\npublish: true\n"
    )
    build_project(project, directory / "sub path")
    return directory / "sub path/site"


class _SilentHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="session")
def root_urls(course_site):
    """The site's root URL on file://, and under a sub-path of an HTTP server."""
    handler = partial(_SilentHandler, directory=course_site.parents[1])
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield {
            "file": f"{course_site.as_uri()}/",
            "sub-path": f"http://127.0.0.1:{server.server_port}/sub%20path/site/",
        }
        server.shutdown()


@pytest.fixture
def open_page(browser, root_urls):
    """A function that opens `path` in a new browser context, accepting every dialog.

    `origin` is a key of `root_urls` or another site's root URL. A console message, a script
    error, or a request that fails or leaves the site fails the test.
    """
    errors, contexts = [], []

    def open_in_new_context(path, origin="file", **context_options):
        root_url = root_urls.get(origin, origin)
        context = browser.new_context(**context_options)
        contexts.append(context)
        context.on("dialog", lambda dialog: dialog.accept())
        context.on("weberror", lambda event: errors.append(event.error))
        context.on("console", lambda message: errors.append(message.text))
        context.on(
            "request", lambda request: request.url.startswith(root_url) or errors.append(request)
        )
        context.on("response", lambda response: response.status < 400 or errors.append(response))
        page = context.new_page()
        page.goto(root_url + path)
        return page

    yield open_in_new_context
    for context in contexts:
        context.close()
    assert not errors
