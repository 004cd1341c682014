"""One study with everything that the page can show, and real browsers to open it in."""

import contextlib
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import judges
from tests.helpers import need
from tests.reporting.everything import make_study

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def everything(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    with contextlib.chdir(folder):
        make_study()
    return folder / "outputs"


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, downloads):
    with sync_playwright() as playwright:
        if request.param == "chromium":
            path = need(shutil.which("chromium") or shutil.which("google-chrome"), "Chromium is not on PATH")
            launched = playwright.chromium.launch(executable_path=path, args=QUIET)
        else:
            path = need(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox is not on PATH")
            launched = playwright.firefox.launch(channel="moz-firefox", executable_path=path, downloads_path=downloads)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser):
    """Opens a study's report, which must log nothing and load nothing."""
    page, noise = browser.new_page(), []
    page.on("console", lambda message: noise.append(message.text))
    page.on("pageerror", lambda error: noise.append(str(error)))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or noise.append(request.url))

    def opened(study):
        page.goto(Path(study, "report.html").resolve().as_uri())
        return page

    yield opened
    page.close()
    assert noise == []


@pytest.fixture
def page(everything, visit):
    return visit(everything)


@pytest.fixture
def report(visit):
    """Writes the report of the test's own study, and opens it."""
    return lambda: visit(judges.report().study)
