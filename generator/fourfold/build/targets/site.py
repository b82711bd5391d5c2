"""The site target: assembles the rendered pages, the downloads and the assets that they use."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote, unquote

from fourfold.build.course import normalize_nav_entry
from fourfold.build.links import find_asset, find_image
from fourfold.build.project import Project, normalize_name
from fourfold.build.scheduler import JobResult, Listing, translate_template_errors
from fourfold.build.settings import SETTINGS_FILE
from fourfold.build.site_links import Linker, map_site_paths
from fourfold.build.site_pages import RenderedPage
from fourfold.diagnostics import Diagnostic, convert_error
from fourfold.errors import FourfoldError, suggest_closest
from fourfold.render.site import layout
from fourfold.render.site.body import PageBody
from fourfold.render.site.navigation import SitePage
from fourfold.render.site.search_index import build_search_index
from fourfold.render.site.theme import build_static_files
from fourfold.render.templating import get_environment
from fourfold.translation import gettext

_HOME_PATH, _DOWNLOADS_PATH = "index.html", "all-downloads.html"
_CSS_URL = re.compile(r"""(?:url\(\s*["']?|@import\s+["'])([^"')]*)""")
_CSS_COMMENT = re.compile(r"(?s)/\*.*?\*/")


def assemble_site(
    project: Project, pages: Sequence[RenderedPage], downloads: Sequence[Listing]
) -> JobResult:
    """Return every file of site/ except those of `downloads`. `pages` is in reading order."""
    download_paths = [path for listing in downloads for path in listing.files]
    generated_paths = [*download_paths, _HOME_PATH, *([_DOWNLOADS_PATH] if downloads else [])]
    linker = Linker(project, pages, generated_paths)
    settings = project.settings
    diagnostics = [*_check_nav_entries(project)]
    try:
        with translate_template_errors(project), project.use_language():
            bodies = _collect_page_bodies(project, pages, linker, downloads)
            logo, stylesheets = _resolve_branding_files(project, diagnostics)
            site = layout.SiteMetadata(
                get_site_title(project, pages),
                settings.description,
                settings.language,
                settings.accent,
                quote(logo),
                tuple(map(quote, stylesheets)),
            )
            assets = {
                *(image for page in pages if page.is_public for image in page.images),
                *linker.assets,
                *([logo] if logo else []),
                *_collect_css_dependencies(project, stylesheets, diagnostics),
            }
            templates = get_environment(project.template_directory)
            languages = [settings.language, *filter(None, (page.language for page in bodies))]
            files = [
                *layout.render_pages(site, bodies, templates),
                build_search_index({page: body.search_sections for page, body in bodies.items()}),
                *build_static_files(templates, settings.accent, languages).items(),
                (".nojekyll", b""),  # else GitHub Pages omits directories that start with _
                *((path, project.read_bytes(path)) for path in sorted(assets)),
            ]
    except FourfoldError as error:
        return JobResult(problems=(*diagnostics, *linker.problems, convert_error(error)))
    diagnostics += _check_path_collisions([*(path for path, _ in files), *download_paths])
    return JobResult(dict(files), problems=(*diagnostics, *linker.problems))


def get_site_title(project: Project, pages: Sequence[RenderedPage]) -> str:
    """Return the `title` setting, or else the home page's title, or else "Notes"."""
    titles = {page.outline.path: page.outline.title for page in pages if page.is_public}
    site_paths = map_site_paths(list(titles))
    home_titles = (titles[source] for source, path in site_paths.items() if path == _HOME_PATH)
    with project.use_language():
        return project.settings.title or next(home_titles, gettext("Notes"))


def _collect_page_bodies(
    project: Project, pages: Sequence[RenderedPage], linker: Linker, downloads: Sequence[Listing]
) -> dict[SitePage, PageBody]:
    """Return the public `pages` with links resolved, and the generated pages, in reading order."""
    templates = get_environment(project.template_directory)
    site_paths = map_site_paths([page.outline.path for page in pages if page.is_public])
    bodies: dict[SitePage, PageBody] = {}
    for page in pages:
        body, outline = linker.resolve_links(page), page.outline  # checks private pages' links too
        if page.is_public:
            exercise_count = sum(not exercise.exam_only for exercise in outline.exercises)
            path = site_paths[outline.path]
            entry = SitePage(
                path,
                outline.title,
                outline.description,
                exercise_count,
                outline.path,
                outline.language,
            )
            bodies[entry] = body
    if downloads:
        html = templates.get_template("site/downloads.html").render(listings=downloads)
        bodies[SitePage(_DOWNLOADS_PATH, gettext("Downloads"))] = PageBody(html)
    if _HOME_PATH not in site_paths.values():
        page_list = layout.render_page_list(list(bodies), templates)
        bodies = {SitePage(_HOME_PATH, gettext("Contents")): page_list} | bodies
    if len(bodies) > layout.MAX_MENU_PAGES:
        page_list = layout.render_page_list(list(bodies), templates)
        bodies[SitePage(layout.ALL_PAGES_PATH, gettext("All pages"))] = page_list
    return bodies


def _resolve_branding_files(
    project: Project, diagnostics: list[Diagnostic]
) -> tuple[str, list[str]]:
    """Return the project paths of the `logo` and `css` settings; add errors to `diagnostics`."""
    settings = project.settings
    logo, stylesheets, key = "", [], "logo"
    try:
        logo = settings.logo and find_image(project, settings.logo)
        key = "css"
        stylesheets = [find_asset(project, stylesheet) for stylesheet in settings.css]
    except FourfoldError as error:
        diagnostics.append(Diagnostic(SETTINGS_FILE, project.setting_lines[key,], str(error)))
    return logo, stylesheets


def _collect_css_dependencies(
    project: Project, stylesheets: Sequence[str], diagnostics: list[Diagnostic]
) -> list[str]:
    """Return `stylesheets` and the project files that they load, directly or through @import.

    A relative URL that matches no file adds a warning to `diagnostics`.
    """
    paths = list(dict.fromkeys(stylesheets))
    for stylesheet in (path for path in paths if path.lower().endswith(".css")):  # `paths` grows
        source = project.read_text(stylesheet)
        css = _CSS_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), source)
        for match in _CSS_URL.finditer(css):
            target = unquote(re.split("[?#]", match[1].strip())[0])
            if not target or re.match(r"[a-zA-Z]+:|/", target):
                continue
            path = posixpath.normpath(posixpath.join(posixpath.dirname(stylesheet), target))
            if path not in project.files:
                line = css.count("\n", 0, match.start()) + 1
                message = f"the URL '{target}' matches no file in the project."
                diagnostics.append(Diagnostic(stylesheet, line, message, "warning"))
            elif path not in paths:
                paths.append(find_asset(project, f"/{path}"))
    return paths


def _check_nav_entries(project: Project) -> Iterator[Diagnostic]:
    """Yield a warning for each entry of the `nav` setting that matches no page or directory."""
    if not project.settings.nav:
        return
    valid_names = {
        "/".join(parts[:depth])
        for parts in (normalize_nav_entry(page).split("/") for page in project.pages)
        for depth in range(1, len(parts) + 1)
    }
    for index, entry in enumerate(project.settings.nav):
        if (name := normalize_nav_entry(entry)) not in valid_names:
            line = project.setting_lines.get(("nav", index), project.setting_lines["nav",])
            message = f"the nav entry '{entry}' matches no page or directory of pages.\n"
            message += suggest_closest(name, valid_names)
            yield Diagnostic(SETTINGS_FILE, line, message.strip(), "warning")


def _check_path_collisions(paths: Iterable[str]) -> Iterator[Diagnostic]:
    """Yield an error for each of `paths` that repeats another on a case-insensitive file system."""
    seen_names = set()
    for path in paths:
        if (name := normalize_name(path)) in seen_names:
            message = f"two files have the output path site/{path}.\nRename one of them."
            yield Diagnostic("", 0, message)
        seen_names.add(name)
