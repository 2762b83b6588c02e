import pytest


@pytest.fixture
def file(tmp_path):
    """Write text or bytes, exactly as given, to a new file."""

    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
