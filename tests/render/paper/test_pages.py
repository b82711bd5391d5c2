"""Pages as Poppler sees them."""

import re
import subprocess

import numpy as np
import pytest
from markupsafe import Markup
from PIL import Image
from pypdf import PdfReader

from fourfold.build.course import read_outline, sort_pages
from fourfold.build.project import Project
from fourfold.build.targets.worksheets.command import write_worksheet
from fourfold.build.targets.worksheets.jobs import render_handbook
from fourfold.build.targets.worksheets.plan import create_paper_plan
from fourfold.markup.math import render_formula
from fourfold.render.paper.documents import Document
from fourfold.render.paper.formulas import extract_formula_images
from fourfold.render.paper.model import PageSettings
from fourfold.render.weasyprint_adapter import layout_document, write_pdf
from fourfold.resources import CONTENT
from tests.build.paper_course import extract_page_texts, write_project

PAGE_SETTINGS = PageSettings("Course", "en", "a4")


def rasterize_first_page(pdf, tmp_path):
    """The first page at 200 dots an inch, true where it is dark."""
    command = ["pdftoppm", "-r", "200", "-gray", "-singlefile", "-", tmp_path / "page"]
    subprocess.run(command, input=pdf, check=True)
    return np.asarray(Image.open(tmp_path / "page.pgm")) < 140


def create_exercise_source(number, questions):
    asks = "".join(f"  - {{prompt: Q{number}x{i}, answer: 1 / 3}}\n" for i in range(questions))
    return f"## T{number}x\n```exercise\nask:\n{asks}```\nStatement.\n\n"


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    directory = tmp_path_factory.mktemp("pages")
    page = "".join(
        create_exercise_source(number, size) for number, size in enumerate((7, 9, 1, 19))
    )
    write_worksheet(write_project(directory / "in", long=page) / "long.md", {}, directory / "out")
    return directory / "out/long.pdf"


def test_only_an_exercise_longer_than_a_page_is_split(sheet):
    pages = [set(re.findall(r"[TQ](\d)x", page)) for page in extract_page_texts(sheet)]
    assert [sum(str(number) in page for page in pages) for number in range(4)] == [1, 1, 1, 2]
    assert any({"2", "3"} <= page for page in pages)  # the long one does not wait for a new page


def test_spare_room_is_shared_and_nothing_runs_off_the_page(sheet, tmp_path):
    dark = rasterize_first_page(sheet.read_bytes(), tmp_path)
    above_footer = dark[: int(len(dark) * 0.94)]
    last_line = np.flatnonzero(above_footer.any(axis=1))[-1] / len(dark)
    assert 0.8 < last_line < 0.93  # unshared, the page's one exercise ends at 0.6
    assert "T1x" not in extract_page_texts(sheet)[0]


def test_a_link_to_the_web_is_printed_with_its_address_once(tmp_path):
    links = "[Rules](https://a.org/r?x=1&y=2), <https://b.org/?x&y>, [c.org](https://c.org/)"
    course = write_project(tmp_path / "in", web=create_exercise_source(0, 1) + links)
    write_worksheet(course / "web.md", {}, tmp_path / "out")
    [text] = extract_page_texts(tmp_path / "out/web.pdf")
    assert "Rules (https://a.org/r?x=1&y=2)" in text
    assert text.count("b.org") == text.count("c.org") == 1


def test_wide_tables_and_grids_stay_within_the_margins(tmp_path):
    names = [f"Hospital{i}" for i in range(14)]
    rows = [[7000 + 14 * i + j for j in range(14)] for i in range(14)]
    table = "\n".join("|".join(row) for row in (names, ["--"] * 14, ["0.5"] * 13 + ["LAST"]))
    page = f"## Wide\n```exercise\ngiven: {{m: {{rows: {rows}, labels: {names}}}}}\n```\n"
    course = write_project(tmp_path / "in", wide=f"{page}{table}\n\n{{{{ grid(m) }}}}\n")
    write_worksheet(course / "wide.md", {}, tmp_path / "out")
    [text] = extract_page_texts(pdf := tmp_path / "out/wide.pdf")
    assert "0.5 LAST" in text and "7,194 7,195" in text
    dark = rasterize_first_page(pdf.read_bytes(), tmp_path)
    assert not dark[:, int(dark.shape[1] * 193 / 210) :].any()


def test_a_statement_longer_than_a_page_starts_under_the_title(tmp_path):
    page = "## Long\n```exercise\nlevel: 1\n```\n" + "Words.\n\n" * 60
    write_worksheet(write_project(tmp_path / "in", long=page) / "long.md", {}, tmp_path / "out")
    for edition in ("", "-worked-key"):
        assert "Words." in extract_page_texts(tmp_path / f"out/long{edition}.pdf")[0]


def test_a_character_that_no_font_has_is_named(tmp_path):
    course = write_project(tmp_path / "in", rare=create_exercise_source(1, 1) + "Sign \U00013460.")
    result = write_worksheet(course / "rare.md", {"forms": 1, "seed": "a"}, tmp_path / "out")
    [notice] = result.notices
    assert "No installed font has \U00013460" in notice.message and "rare.pdf" in result.files


def test_formulas_are_painted_as_weasyprint_would(tmp_path):
    formulas = (r"\frac{2 \cdot 40}{95} \approx 0.842", r"\sqrt{x_1^2}", r"\boxed{7}")
    body = " ".join(render_formula(tex, "svg").html for tex in formulas)
    document = Document(
        "key", "Math", Markup(f"<p style='font-size:30pt'>{body}</p>"), PAGE_SETTINGS
    )
    assert len(extract_formula_images(body)[1]) == 2  # the box is left to WeasyPrint
    actual_pixels = rasterize_first_page(document.render_pdf().pdf, tmp_path)
    plain = layout_document(re.sub(r"@font-face.*", "", document.render_html().decode()))
    expected_pixels = rasterize_first_page(write_pdf(plain, ""), tmp_path)
    assert expected_pixels.sum() > 5000
    assert (actual_pixels != expected_pixels).sum() < 0.03 * expected_pixels.sum()


@pytest.mark.parametrize("tex", [r"\mathrm{H}", r"\mathrm{H} \phantom{\frac{1}{2}}"])
def test_math_sits_on_the_baseline(tex, tmp_path):
    body = Markup(f"<p style='font-size:40pt'>H {render_formula(tex, 'svg').html}</p>")
    dark = rasterize_first_page(
        Document("key", "", body, PAGE_SETTINGS).render_pdf().pdf, tmp_path
    )[:800]
    columns = np.flatnonzero(dark.any(axis=0))
    gap = columns[np.argmax(np.diff(columns))] + 1
    text, math = (np.flatnonzero(part.any(axis=1))[-1] for part in (dark[:, :gap], dark[:, gap:]))
    assert abs(text - math) <= 1


def test_no_page_of_the_bundled_handbook_ends_with_a_title(tmp_path):
    project = Project(CONTENT)
    pages = [read_outline(project, path) for path in project.pages]
    paths = create_paper_plan(project, sort_pages(pages, project.settings.nav)).handbook_paths
    pdf = tmp_path / "handbook.pdf"
    pdf.write_bytes(render_handbook(project, paths, "").files["handbook.pdf"])
    bodies = [text.rpartition(" The confusion matrix Page")[0] for text in extract_page_texts(pdf)]
    assert len(bodies) > 40 and all(bodies)
    assert not [body for body in bodies if re.search(r"(\d points|Exercise \(p\. \d+\))$", body)]


def test_a_title_stays_text(tmp_path):
    title = '"}</style><b>R&D \\ 100%'
    document = Document("key", title, Markup("<p>Body</p>"), PAGE_SETTINGS)
    (tmp_path / "title.pdf").write_bytes(document.render_pdf().pdf)
    assert extract_page_texts(tmp_path / "title.pdf") == [f"Body {title} Page 1 of 1"]
    assert document.render_html().count(b"</style>") == 1


def test_the_handbook_gives_true_page_numbers(tmp_path):
    count = 12
    pages = {
        f"p{i}": f"# Chapter{i}x\n\nSee [[p{(i + 5) % count}#End|End{(i + 5) % count}x]].\n\n"
        + "Words.\n\n" * 30
        + f"## End\n\nEnded{i}x\n"
        for i in range(count)
    }
    project = Project(write_project(tmp_path, **pages))
    result = render_handbook(project, [f"{name}.md" for name in pages], "")
    (pdf := tmp_path / "handbook.pdf").write_bytes(result.files["handbook.pdf"])
    texts = extract_page_texts(pdf)
    references = re.findall(r"End(\d+)x \(p\. (\d+)\)", " ".join(texts))
    entries = re.findall(r"Chapter(\d+)x[ .]+(\d+) End", texts[0])
    assert len(references) == len(entries) == count and len(texts) >= 10
    for chapter, page in references:
        assert f"Ended{chapter}x" in texts[int(page) - 1]
    for chapter, page in entries:
        assert f"Chapter{chapter}x See" in texts[int(page) - 1]
    reader = PdfReader(pdf)
    links = [link.get_object()["/Dest"] for link in reader.pages[0]["/Annots"]]
    assert len(set(links)) >= count and set(links) <= set(reader.named_destinations)
