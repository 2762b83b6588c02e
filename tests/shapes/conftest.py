import pytest

from tests.shapes.generating import PREFIXES


@pytest.fixture
def turtle(tmp_path, monkeypatch):
    """Write files with the usual prefixes into the current folder: `turtle(data="...")` makes data.ttl."""
    monkeypatch.chdir(tmp_path)

    def write(**texts):
        for name, text in texts.items():
            (tmp_path / f"{name}.ttl").write_text(PREFIXES + text)

    return write
