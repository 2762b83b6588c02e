import json

import pytest

from benchmarks import browser as chromium


@pytest.fixture(scope="session")
def browser():
    if not chromium.is_installed():
        pytest.skip("chromium and chromedriver are not on PATH")
    with chromium.start_browser() as started:
        yield started


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page. By the end of the test it must have logged nothing, and asked for nothing else."""
    path = tmp_path / "report.html"

    def open_page(html, width=1200, scheme="light"):
        path.write_text(html, encoding="utf-8")
        chromium.set_screen(browser, width, 900, scheme)
        browser.get(path.as_uri())
        return browser

    browser.get("about:blank")
    for log in ("browser", "performance"):
        browser.get_log(log)
    yield open_page
    events = (json.loads(entry["message"])["message"] for entry in browser.get_log("performance"))
    asked = {e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"}
    assert asked - {"data:,"} == {path.as_uri()}
    assert browser.get_log("browser") == []
