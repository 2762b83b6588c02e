"""File endings, and output that is written whole or not at all."""

import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hornbeam.io.addresses import without_password
from hornbeam.runtime.errors import HornbeamError, require

PathLike = str | os.PathLike[str]

TABLE_ENDINGS = (".tsv", ".csv", ".parquet", ".jsonl", ".xlsx")
FACT_ENDINGS = (*TABLE_ENDINGS, ".nt", ".ttl", ".graphml")
RULE_ENDINGS = (*TABLE_ENDINGS, ".rules")
SHAPES_ENDING = ".ttl"
RDF_FORMATS = {
    **{".nt": "N_TRIPLES", ".nq": "N_QUADS", ".ttl": "TURTLE", ".trig": "TRIG", ".jsonld": "JSON_LD"},
    **{".ntriples": "N_TRIPLES", ".nquads": "N_QUADS", ".turtle": "TURTLE", ".n3": "TURTLE"},
    **dict.fromkeys([".rdf", ".owl", ".xml"], "RDF_XML"),
}

_PACKED_ALREADY = (".parquet", ".xlsx")


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def ending_of(path: PathLike) -> str:
    """The ending that names the format, in lower case and without `.gz`."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def is_sqlite(path: Path) -> bool:
    if ending_of(path) in (".sqlite", ".sqlite3", ".db3") or not path.is_file():
        return path.is_file()
    with path.open("rb") as stream:
        return stream.read(16) == b"SQLite format 3\0"


def _real(path: PathLike) -> Path:
    return Path(os.path.realpath(Path(path).expanduser()))


def check_input(path: PathLike) -> Path:
    file = Path(path).expanduser()
    require(not file.is_dir(), f"{path} is a folder. Name the files in it.")
    if not file.exists():
        is_address = re.match(r"[a-z][a-z0-9+]+:/", str(path))
        remedy = (
            "Nothing is fetched, and only a graph can be a database."
            if is_address
            else "Check the spelling and the folder."
        )
        raise HornbeamError(f"{without_password(str(path))}: there is no such file. {remedy}")
    return file


def check_output(
    path: PathLike | None,
    endings: Collection[str] | None = TABLE_ENDINGS,
    inputs: Iterable[PathLike | None] = (),
) -> None:
    """Refuse an output that could not be written, or that would replace one of the `inputs`.

    A `path` of `None` is standard output, and `endings` of `None` allows any name.
    """
    if path is None:
        return
    file = Path(path).expanduser()
    require(not file.is_dir(), f"{path} is a folder. Give the name of a file.")
    if endings is not None:
        known = ending_of(file) in endings and not (is_gzip(file) and ending_of(file) in _PACKED_ALREADY)
        require(known, f"{path}: the ending picks the format. Use one of {' '.join(endings)}")
    folder = _real(path).parent
    require(folder.is_dir(), f"{path}: the folder {folder} does not exist. Create it first.")
    require(os.access(folder, os.W_OK), f"{path}: the folder {folder} is read-only. Choose another.")
    if file.exists():
        require(file.is_file(), f"{path} is not an ordinary file. Give the name of one.")
        require(os.access(file, os.W_OK), f"{path} is read-only. Choose another name.")
        for source in (Path(source).expanduser() for source in inputs if source is not None):
            same = source.exists() and file.samefile(source)
            require(not same, f"{path} is also an input, and writing would destroy it. Choose another name.")


@contextmanager
def atomic_output(path: PathLike) -> Iterator[Path]:
    """Yield a temporary file's path. It replaces `path` if the block ends well, and is removed if not."""
    check_output(path, None)
    target = _real(path)  # A link keeps pointing at the result.
    temporary = target.with_name(f".hornbeam-{os.urandom(6).hex()}{target.suffix[:16]}")
    try:
        yield temporary
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise HornbeamError(f"{path} could not be written: {error.strerror or error}.") from None
    finally:
        temporary.unlink(missing_ok=True)


def check_output_folder(path: PathLike) -> Path:
    folder = _real(path)
    is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    require(is_free, f"{path} exists, and is not an empty folder. Choose another name.")
    require(folder.parent.is_dir(), f"{path}: the folder {folder.parent} does not exist. Create it first.")
    require(os.access(folder.parent, os.W_OK), f"{path}: the folder {folder.parent} is read-only.")
    return folder


@contextmanager
def atomic_folder(path: PathLike) -> Iterator[Path]:
    """Yield an empty folder. It gets this name if the block ends well, and is removed if not."""
    folder = check_output_folder(path)
    temporary = folder.with_name(f".hornbeam-{os.urandom(6).hex()}")
    temporary.mkdir()
    try:
        yield temporary
        temporary.replace(folder)
    finally:
        shutil.rmtree(temporary, ignore_errors=True)
