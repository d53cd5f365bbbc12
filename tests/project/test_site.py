"""The site builds with no warning, and works from disk with no network, on a phone too."""

import subprocess
import sys

import filelock
import pytest

from tests.helpers.browser import BOTH_SIZES, LAPTOP, PHONE, expect, fits_the_width, is_phone
from tests.helpers.paths import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def site(tmp_path_factory, worker_id):
    """Built once, for all of pytest's workers."""
    shared = tmp_path_factory.getbasetemp()
    folder = (shared if worker_id == "master" else shared.parent) / "site"
    with filelock.FileLock(folder.with_suffix(".lock")):
        if not (folder / "built").exists():
            command = [sys.executable, "-m", "mkdocs", "build", "--site-dir", folder]
            built = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
            assert built.returncode == 0, built.stderr
            (folder / "built").touch()
    return folder


@pytest.fixture
def visit(browser, site):
    """Opens a page, which must raise no error and ask for nothing outside the site."""
    faults = []

    def visit(name, size=LAPTOP, **options):
        context = browser.new_context(offline=True, **size, **options)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda r: r.url.startswith(site.as_uri()) or faults.append(r.url))
        page = context.new_page()
        page.goto((site / name).as_uri())
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert not faults, faults


@BOTH_SIZES
def test_search_is_plain_to_see_and_finds_flags_and_specs(visit, size):
    page = visit("how-to/write-a-bot.html", size)
    box = page.locator(".md-header__button[for=__search]" if is_phone(page) else ".md-search__form")
    expect(box).to_be_in_viewport()
    expect(box).to_have_css("background-color", "rgb(255, 255, 255)")
    assert box.bounding_box()["width"] > 80
    box.click()
    for query, word in [("--resume", "resume"), ("exec:", "exec"), ("--time-limit", "limit")]:
        page.get_by_role("textbox", name="Search").fill(query)
        page.keyboard.press("End")  # the theme searches when a key is let go
        results = page.locator(".md-search-result__link", has_text=query)
        expect(results.locator("mark", has_text=word).first).to_be_attached()


def test_the_reference_and_wide_pages_fit_a_phone(visit, site):
    """Without scripts, which would index the site again on every page."""
    page = visit("index.html", PHONE, java_script_enabled=False)
    for path in [*site.glob("api/*.html"), site / "rules.html", site / "machines.html"]:
        page.goto(path.as_uri())
        assert fits_the_width(page), path.name


def test_the_reference_gives_the_rules_defaults_as_plain_values(visit):
    text = visit("api/games.html").locator("article").inner_text()
    assert "players: int = 2," in text and "option(" not in text
