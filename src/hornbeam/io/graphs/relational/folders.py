"""Which files are the tables of an export."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from hornbeam.io.files import TABLE_ENDINGS, check_input, ending_of
from hornbeam.io.tables.parquet import parquet_files
from hornbeam.runtime.errors import require

_ENDINGS = (*TABLE_ENDINGS, ".txt", ".psv", ".pq", ".ndjson")
_PROSE = re.compile(r"(?i)(readme|licen[cs]e|notice|changelog|requirements).*\.txt")
_PART = re.compile(r"(part|data)[-_][0-9].*|[0-9_]+")
_SHARD = re.compile(r"(_[0-9]+){2}$")


def table_files(paths: Iterable[Path], must_exist: bool = True) -> dict[str, list[Path]]:
    """By a table's name, its files: `orders.csv`, `orders_0_1.csv` or `orders/part-1.csv`."""
    tables = defaultdict(list)
    for path in paths:
        files = _files_below(path) if path.is_dir() else [check_input(path) if must_exist else path]
        for file in files:
            stem = Path(re.sub(r"(?i)\.gz$", "", file.name)).stem
            folders = (name for name in reversed(file.absolute().parent.parts) if "=" not in name)
            tables[next(folders) if _PART.fullmatch(stem) else _SHARD.sub("", stem)].append(file)
    return dict(sorted(tables.items()))


def _files_below(folder: Path) -> list[Path]:
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if ending_of(file) in _ENDINGS and file.is_file() and not _PROSE.match(file.name)
        if not any(part.startswith((".", "_", "~$")) for part in file.relative_to(folder).parts)
    ]
    require(bool(files), f"{folder} has no tables: no file ends in {' '.join(_ENDINGS)}")
    if any(ending_of(file) == ".parquet" for file in files):
        parquet_files(folder)  # This refuses a Delta table and its like.
    return files
