import shutil
from pathlib import Path

import pytest

from dockline.results.folder import OutFolder


@pytest.fixture(autouse=True)
def _in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="package")
def browser():
    """One for this folder alone, since Playwright keeps an event loop running, which other tests must not meet."""
    api = pytest.importorskip("playwright.sync_api", reason="needs playwright to drive a browser")
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if program is None:
        pytest.skip("needs a browser; .ci/browser installs one")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    """A test fails if the page throws, breaks its own security policy, opens a dialog or asks for anything."""
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    trouble = []
    page.on("pageerror", lambda error: trouble.append(error.stack))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: "/report.html" in request.url or trouble.append(request.url))
    page.trouble = trouble
    yield page
    page.context.close()
    assert trouble == []


@pytest.fixture
def view(page):
    """Writes the reports as a command does, and opens the page from its file."""

    def open_report(report, traces=(), baseline=(), at=""):
        folder = OutFolder(Path("out").absolute())
        folder.clear(traces=False)
        folder.write(report, viewed=traces, baseline=baseline)
        page.goto(folder.html.as_uri() + at)
        return page

    return open_report
