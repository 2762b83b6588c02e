"""Parquet files, and folders of them."""

from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from hornbeam.io.files import PathLike
from hornbeam.io.streams import input_stream
from hornbeam.io.tables.bad_rows import BadRows
from hornbeam.io.tables.frames import frame_grid
from hornbeam.io.tables.grid import Grid
from hornbeam.runtime.errors import HornbeamError, require

_NULL_PARTITIONS = ("__HIVE_DEFAULT_PARTITION__", "NULL")
# Table formats in which only a log says which files are current.
_TABLE_LOGS = {"Delta": "_delta_log", "Iceberg": "metadata/*.metadata.json", "Hudi": ".hoodie"}


def read_parquet(path: Path) -> Grid:
    with input_stream(path) as stream:  # Given a name, Polars would expand patterns in it.
        data = stream.read()
    require(bool(data), f"{path} is empty. Check that it was saved or copied in full.")
    try:
        frame = pl.read_parquet(data)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise HornbeamError(f"{path} is cut short, or is not Parquet ({cause}). Get a whole copy.") from None
    partitions = {name: value for name, value in _partitions(path).items() if name not in frame.columns}
    stored = frame.width
    frame = frame.with_columns(pl.lit(value, pl.String).alias(name) for name, value in partitions.items())
    grid = frame_grid(frame.get_columns(), frame.columns, BadRows(str(path), "row"))
    return replace(grid, kinds={position: grid.kinds[position] for position in range(stored)})


def _partitions(path: Path) -> dict[str, str | None]:
    """The columns that Hive's layout keeps in the names of the folders, as in `region=EU/part-0.parquet`."""
    folders = takewhile(lambda name: "=" in name[1:], reversed(path.parent.parts))
    pairs = (folder.split("=", 1) for folder in folders)
    return {unquote(name): None if value in _NULL_PARTITIONS else unquote(value) for name, value in pairs}


def parquet_files(path: PathLike) -> list[Path]:
    """The files in and below a folder. Names that start with `.` or `_` are metadata or unfinished."""
    folder = Path(path).expanduser().absolute()
    require(folder.is_dir(), f"{path}: there is no such folder. Check the spelling.")
    found = (
        file.relative_to(folder)
        for file in folder.rglob("*")
        if file.suffix.lower() in (".parquet", ".pq") and file.is_file()
    )
    files = sorted(folder / file for file in found if not any(part[0] in "._" for part in file.parts))
    remedy = "Name the files in it, or map its tables with `hornbeam map`."
    require(bool(files), f"{path} is a folder with no .parquet files. {remedy}")
    for place in sorted({parent for file in files for parent in file.parents}):
        for system, log in _TABLE_LOGS.items():
            require(
                not any(place.glob(log)),
                f"{place} is a {system} table, whose folder also holds rows that were deleted. "
                "Export its current rows as Parquet, and name those files.",
            )
    return files
