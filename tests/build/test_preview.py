"""The preview server, over HTTP and in a browser."""

import re
import signal
import subprocess
import sys
import threading
from http.client import HTTPConnection

import pytest

from fourfold.build.preview import Preview
from fourfold.build.preview_server import PreviewServer
from fourfold.errors import FourfoldError
from tests.build.small_projects import create_exercise_source, write_files
from tests.signals import restore_sigint

PROJECT_FILES = {
    "index.md": "First words.",
    "week/index.md": create_exercise_source("one"),
    "exam.md": "---\nexam_only: true\n---\nSECRET",
    "marks.csv": "SECRET",
    "reviews/public.yaml": "counts: tp=1,fn=2,fp=3,tn=4\nformat: html\npublish: true\n",
    "reviews/private.yaml": "title: SECRET\ncounts: tp=1,fn=2,fp=3,tn=4\n",
}


@pytest.fixture
def preview(tmp_path):
    return Preview(write_files(tmp_path, PROJECT_FILES))


@pytest.fixture
def server(preview):
    with PreviewServer(preview, 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


def fetch_path(server, path, **headers):
    """Return the status and text of a GET request for `path`."""
    connection = HTTPConnection(*server.server_address)
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def edit_sources(preview, files):
    write_files(preview.directory, files)
    preview.refresh()


def test_only_the_site_is_served_and_only_on_loopback(server, tmp_path):
    assert server.server_address[0] == "127.0.0.1"
    assert "First words." in fetch_path(server, "/")[1]
    statuses = [fetch_path(server, path)[0] for path in ("/week", "/week/", "/week/index.html?x=1")]
    assert statuses == [302, 200, 200]
    assert "Recall" in fetch_path(server, "/reports/public/report.html")[1]
    private_paths = ["/exam.md", "/exam.html", "/marks.csv", "/../marks.csv", "/%2e%2e/marks.csv"]
    private_paths += ["/reviews/private.yaml", "/reports/private/report.html"]
    for path in (*private_paths, "/reports/public/report.json", f"/{tmp_path}/marks.csv"):
        status, text = fetch_path(server, path)
        assert status == 404 and "SECRET" not in text
    assert fetch_path(server, "/", Host="example.test")[0] == 403


def test_a_port_in_use_is_an_error_that_names_the_option(server, preview):
    with pytest.raises(FourfoldError, match="--port"):
        PreviewServer(preview, server.server_port)


def test_a_review_that_cannot_be_evaluated_is_shown_as_an_error(server, preview, page):
    page.goto(server.url)
    edit_sources(preview, {"reviews/private.yaml": "counts: tp=1,fn=2,fp=3\n"})
    page.wait_for_selector("#ff-problems[open] >> text=reviews/private.yaml")
    edit_sources(preview, {"index.md": "Second words."})
    page.wait_for_selector("text=Second words.")
    assert "last version that built" not in page.inner_text("#ff-problems")
    edit_sources(preview, PROJECT_FILES)
    page.wait_for_selector("#ff-problems", state="detached")
    assert not preview.snapshot.problems


def test_a_published_report_reloads_when_its_data_changes(server, preview, page):
    def format_matrix(true_positives):
        return f"actual,predicted,count\n1,1,{true_positives}\n1,0,5\n0,1,7\n0,0,90\n"

    review = "files: data.csv\nformat: html\npublish: true\n"
    edit_sources(preview, {"reviews/public.yaml": review, "reviews/data.csv": format_matrix(431)})
    page.goto(f"{server.url}reports/public/report.html")
    page.wait_for_selector("td:has-text('431')")
    edit_sources(preview, {"reviews/data.csv": ""})
    page.wait_for_selector("#ff-problems[open] >> text=data.csv")
    edit_sources(preview, {"reviews/data.csv": format_matrix(577)})
    page.wait_for_selector("td:has-text('577')")


def test_a_reload_shows_the_edit_and_keeps_the_view(server, preview, page):
    def create_source(tp, introduction):
        vary = "vary:\n  m: {total: [300, 900], recall: [0.6, 0.9], precision: [0.5, 0.8]}"
        filler = "Text.\n\n" * 40
        exercise = create_exercise_source("a", "{{ grid(m) }}", vary, tp=tp)
        return {"index.md": f"{introduction}\n\n{filler}{exercise}"}

    edit_sources(preview, create_source(40, "First."))
    page.goto(server.url)
    page.click("text=New numbers")
    page.click(".solution > summary")
    scroll_top = page.evaluate("scrollY")
    edit_sources(preview, create_source(40, "Second."))
    page.wait_for_selector("text=Second.")
    page.wait_for_selector(".solution[open]")
    assert "Set 2 of" in page.inner_text(".tools")
    assert page.evaluate("scrollY") == pytest.approx(scroll_top, abs=2) != 0
    edit_sources(preview, create_source(41, "Third."))
    page.wait_for_selector("text=Third.")
    page.wait_for_selector(".solution[open]")
    assert page.locator(".cell").first.inner_text().split() == ["TP", "41"]
    assert "Set 2 of" not in page.inner_text(".tools")


def test_the_serve_command_follows_edits_errors_and_their_repair(page, tmp_path):
    write_files(tmp_path, {"fourfold.yaml": "titel: x", "index.md": "First words."})
    command = [sys.executable, "-m", "fourfold", "serve", "--port", "0"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, text=True, preexec_fn=restore_sigint
    ) as process:
        try:
            page.goto(re.search(r"http\S+", process.stdout.readline())[0])
            page.wait_for_selector("text=fourfold.yaml:1: error")
            write_files(tmp_path, {"fourfold.yaml": "title: Mine"})
            page.wait_for_selector("text=First words.")
            write_files(tmp_path, {"index.md": create_exercise_source("one", "{{ m.nothing }}")})
            page.wait_for_selector("#ff-problems[open] >> text=index.md:13: error")
            assert page.is_visible("text=First words.")
            assert page.is_visible("text=last version that built")
            write_files(tmp_path, {"index.md": "Second words."})
            page.wait_for_selector("text=Second words.")
            assert not page.locator("#ff-problems").count()
            write_files(tmp_path, {"templates/site/footer.html": "Own footer"})
            page.wait_for_selector("text=Own footer")
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
