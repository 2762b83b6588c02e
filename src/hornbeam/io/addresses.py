"""A database's URL, held so that printing it never shows a password."""

import re
from pathlib import Path
from urllib.parse import unquote, unquote_plus

_DATABASE = re.compile(
    r"(?!(?:https?|s?ftp|s3a?|gs|az|abfss?|hdfs|file)://)[a-z][a-z0-9_]+(?:\+\w+)?://", re.IGNORECASE
)
# A password ends at the last `@`, since people seldom encode one within it. `Path` turns `//` into `/`.
_PASSWORD = re.compile(r"(?s)(\w:/{1,2}[^:/]*):(.*)@")
_SECRET_SETTING = re.compile(
    r"(?i)(?<=[?&])[^=&?]*(?:password|passwd|pwd|secret|token|credential|private_key|odbc_connect)[^=&]*=([^&]*)&?"
)


def without_password(text: str) -> str:
    return _PASSWORD.sub(r"\1@", _SECRET_SETTING.sub("", text).rstrip("?&") if "?" in text else text)


class DatabaseUrl:
    def __init__(self, url: str) -> None:
        self._url = url

    def __str__(self) -> str:
        return without_password(self._url)

    def __repr__(self) -> str:
        return f"<{self}>"

    @property
    def name(self) -> str:
        return str(self).partition("?")[0].rpartition("/")[2] or str(self)

    def revealed(self) -> str:
        """The whole URL, for the driver alone."""
        url = _SECRET_SETTING.sub(lambda found: found[0].replace("@", "%40"), self._url)
        return _PASSWORD.sub(lambda found: f"{found[1]}:{found[2].replace('@', '%40')}@", url)

    def secrets(self) -> list[str]:
        """Each password, as written and decoded."""
        written = [
            *_SECRET_SETTING.findall(self._url),
            *(found[2] for found in _PASSWORD.finditer(self._url)),
        ]
        return [form for text in written if text for form in (text, unquote(text), unquote_plus(text))]


def located(name: str) -> Path | DatabaseUrl:
    """What a name stands for. An SQLite URL is its file."""
    if found := re.fullmatch(r"(?s)sqlite(?:\+\w+)?:///([^?]+).*", name):
        return Path(found[1])
    return DatabaseUrl(name) if _DATABASE.match(name) else Path(name)
