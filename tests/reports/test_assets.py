"""A report's logo, accent, style sheets, footer, templates and section images."""

import json
import re
import subprocess
from base64 import b64encode

import pytest
from PIL import Image
from pypdf import PdfReader

from fourfold import FourfoldError, evaluate
from tests.render.report.pdf_text import read_pdf_pages

COUNTS = "tp=15,fn=5,fp=10,tn=90"
LOGO = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 3"><rect width="9" height="3"/></svg>'
)
FOOTER = 'Risk "A" \\ </style> only'
REVIEW = f"""\
counts: {COUNTS}
logo: brand/logo.svg
accent: "#1f5fa8"
css: brand/report.css
footer: '{FOOTER}'
omit_sections: [cells, formulas, ranking]
sections:
  Why: |
    ### Features
    It **works**, as $x^2$ shows. <!-- private remark -->

    ![SHAP values](plots/shap.png)

    | a | b |
    |---|---|
    | 1 | [site](https://example.org) |

    - ![](plots/shap.png)
"""


@pytest.fixture
def review(tmp_path):
    for name in ("brand", "plots"):
        (tmp_path / name).mkdir()
    (tmp_path / "brand/logo.svg").write_text(LOGO)
    (tmp_path / "brand/report.css").write_text('@import "more.css"; h1::after { content: " (v2)" }')
    (tmp_path / "brand/more.css").write_text(".date { background: url(../plots/shap.png) }")
    Image.new("RGBA", (60, 30), "teal").save(tmp_path / "plots/shap.png")
    (tmp_path / "review.yaml").write_text(REVIEW)
    return tmp_path / "review.yaml"


def render_html(directory, **options):
    return evaluate(counts=COUNTS, **options).save(directory / "report.html").read_text()


def test_a_branded_report_shows_every_part_and_verifies(cli, review, tmp_path):
    assert cli("report", review, "--out", tmp_path / "out").status == 0
    pages, html = read_pdf_pages("out/report.pdf"), (tmp_path / "out/report.html").read_text()
    assert all(FOOTER in page for page in pages) and "Model evaluation (v2)" in pages[0]
    assert b64encode(LOGO.encode()).decode() in html and "--accent: #1f5fa8" in html
    assert html.count("</style>") == 2
    markdown = (tmp_path / "out/report.md").read_text()
    assert "### Why\n\n###### Features\nIt **works**" in markdown and "private" not in markdown
    copy = tmp_path / "out" / re.search(r"!\[SHAP values\]\((.*)\)", markdown)[1]
    assert copy.read_bytes() == (tmp_path / "plots/shap.png").read_bytes()
    reader = PdfReader("out/report.pdf")
    assert len(reader.pages[1].images) >= 1
    assert b'pdfuaid:part="1"' in reader.xmp_metadata.stream.get_data()
    for name in ("out/report.pdf", "out/report.html"):
        assert "byte for byte" in cli("verify", name, "brand/report.css").output
    assert cli("verify", "out/report.json").status == 0
    assert "styled with 'report.css'" in cli("verify", "out/report.pdf").output
    other_logo = b64encode(LOGO.replace("9", "8").encode()).decode()
    edited = html.replace(b64encode(LOGO.encode()).decode(), other_logo)
    (tmp_path / "edited.html").write_text(edited)
    assert cli("verify", "edited.html", "brand/report.css").status == 3
    (tmp_path / "brand/more.css").write_text(".verdict { display: none }")
    assert "not styled with" in cli("verify", "out/report.html", "brand/report.css").output


def test_absolute_paths_stay_out_of_the_report(review, tmp_path):
    Image.new("RGB", (5, 5), "red").save(tmp_path / "brand/shap.png")
    text = f"![a]({tmp_path}/plots/shap.png) ![[{tmp_path}/brand/shap.png]]"
    report = evaluate(
        counts=COUNTS,
        logo=tmp_path / "brand/logo.svg",
        css=[tmp_path / "brand/report.css"],
        templates=tmp_path / "plots",
        sections={"Why": text},
    )
    for suffix in ("html", "md", "json"):
        assert tmp_path.name not in report.save(tmp_path / f"out/report.{suffix}").read_text()
    assert len(list((tmp_path / "out/report-images").iterdir())) == 2


@pytest.mark.parametrize(
    "css",
    [
        "@import url(https://example.org/a.css);",
        '@import "//example.org/a.css" screen;',
        "@media print { p { background: u\\72l(https://example.org/a.png) } }",
        'p { background: image-set("https://example.org/a.png" 1x) }',
        "p { background: url(example.org.csv) }",
    ],
)
def test_a_style_sheet_embeds_only_local_fonts_and_images(tmp_path, css):
    (tmp_path / "a.css").write_text(css)
    (tmp_path / "example.org.csv").write_text("id\n1\n")
    with pytest.warns(UserWarning, match="left out of the report"):
        html = render_html(tmp_path, css=tmp_path / "a.css")
    assert "example.org" not in html and "octet-stream" not in html


def test_templates_replace_the_bundled_ones_and_their_errors_are_located(tmp_path):
    template = tmp_path / "own/report/report.html"
    template.parent.mkdir(parents=True)
    template.write_text("<h1>{{ summary.verdict }}!</h1>")
    report = evaluate(counts=COUNTS, templates=tmp_path / "own")
    assert report.save(tmp_path / "a.html").read_text() == "<h1>Read with care!</h1>"
    assert PdfReader(report.save(tmp_path / "a.pdf")).xmp_metadata is None
    (tmp_path / "own").rename(tmp_path / "bad")
    (tmp_path / "bad/report/report.html").write_text("\n{{ nothing }}")
    with pytest.raises(FourfoldError, match=r"bad/report/report\.html, line 2: UndefinedError"):
        render_html(tmp_path, templates=tmp_path / "bad")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("logo: none.png", "line 2: logo: there is no file"),
        ("logo: review.yaml", "is not an image"),
        ("logo: fake.png", "is damaged"),
        ("accent: #1f5fa8", "line 2: accent has no value"),
        ("templates: none", "there is no directory"),
        ("sections: {A: '![x](none.png)'}", "line 2: sections: there is no file"),
    ],
)
def test_a_bad_value_is_located(cli, tmp_path, line, expected):
    (tmp_path / "fake.png").write_text("text")
    (tmp_path / "review.yaml").write_text(f"counts: {COUNTS}\n{line}\n")
    result = cli("report", "review.yaml", "--format", "json")
    assert result.status == 2 and expected in result.output


def write_project(directory, review_text, settings=""):
    (directory / "reviews").mkdir(parents=True)
    (directory / "index.md").write_text("# Home\n")
    (directory / "fourfold.yaml").write_text(settings)
    (directory / "reviews/a.yaml").write_text(f"counts: {COUNTS}\nformat: html\n{review_text}\n")


def test_a_review_inherits_the_projects_settings_and_rebuilds_when_the_logo_changes(cli, tmp_path):
    project = tmp_path / "project"
    write_project(project, "footer: Own", 'logo: logo.svg\naccent: "#1f5fa8"\nfooter: Shared\n')
    for logo in (LOGO, LOGO.replace("9", "8")):
        (project / "logo.svg").write_text(logo)
        assert cli("build", project, "--out", "out").status == 0
        assert (
            b64encode(logo.encode()).decode()
            in (tmp_path / "out/reports/a/report.html").read_text()
        )
    settings = json.loads((tmp_path / "out/reports/a/report.json").read_text())["provenance"][
        "settings"
    ]
    assert [settings[key] for key in ("logo", "accent", "footer")] == ["logo.svg", "#1f5fa8", "Own"]


@pytest.mark.parametrize(
    "line",
    [
        "logo: ../../brand/logo.svg",
        "css: outside.css",
        "templates: ../../brand",
        "sections: {A: '![x](../../plots/shap.png)'}",
    ],
)
def test_a_projects_review_reads_nothing_outside_it(cli, review, tmp_path, line):
    write_project(tmp_path / "project", line)
    (tmp_path / "project/reviews/outside.css").write_text('@import "../../brand/more.css";')
    result = cli("build", "project", "--out", "out")
    assert result.status and "outside the project" in " ".join(result.output.split())


@pytest.mark.verapdf
@pytest.mark.parametrize("flavour", ["ua1", "3a"])
def test_verapdf_accepts_the_pdf(review, tmp_path, flavour):
    pdf = evaluate(review, omit_sections=[]).save(tmp_path / "report.pdf")
    command = ["verapdf", "--flavour", flavour, "--format", "text", "--verbose", pdf]
    assert subprocess.run(command, capture_output=True, text=True).stdout.startswith("PASS")
