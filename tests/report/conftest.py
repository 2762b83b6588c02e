import pytest

import hornbeam as hb
from benchmarks import browser as chromium
from hornbeam.api.example import copy_example
from hornbeam.checking import audit
from hornbeam.completion import completer
from hornbeam.judging import errors
from tests.conftest import train_hastily
from tests.report.pages import Page

_PLANTED = 1500


@pytest.fixture(scope="session")
def browser():
    if not chromium.is_installed():
        pytest.skip("chromium and chromedriver are not on PATH")
    with chromium.start_browser() as started:
        yield started


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page. By the end of the test it must have logged nothing, and asked for nothing else."""
    addresses = set()

    def open_page(html, width=1200, scheme="light", name="report.html"):
        (path := tmp_path / name).write_text(html, encoding="utf-8")
        addresses.add(path.as_uri())
        chromium.set_screen(browser, width, 900, scheme)
        browser.get("about:blank")
        browser.get(path.as_uri())
        return Page(browser, tmp_path)

    yield open_page
    browser.switch_to.default_content()
    browser.execute_script("localStorage.clear()")
    assert chromium.complaints(browser, addresses) == []


@pytest.fixture(scope="session")
def company(tmp_path_factory):
    edges, nodes, more = copy_example(tmp_path_factory.mktemp("company"))
    return hb.read(edges, more, nodes=nodes)


@pytest.fixture(scope="session")
def example(company):
    with pytest.MonkeyPatch.context() as patch:
        train_hastily(patch)
        patch.setattr(errors, "_PLANTED", _PLANTED)
        return hb.report(company)


@pytest.fixture
def hasty(hasty, monkeypatch):
    monkeypatch.setattr(errors, "_PLANTED", _PLANTED)


@pytest.fixture
def untrained(monkeypatch, hasty):
    """Suggestions by rules alone, and no doubts but of numbers."""
    monkeypatch.setattr(completer, "measure_chances", lambda *_: None)
    monkeypatch.setattr(audit, "_edges", lambda *_: audit._NOTHING)
