"""A store's folder: files that never change, and a manifest that names the current ones.

Replacing the manifest is the only step that changes a store, so a crash leaves the old one or the new one.
"""

import json
import os
import zlib
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hornbeam.io.files import PathLike
from hornbeam.runtime.errors import HornbeamError, require

if TYPE_CHECKING:
    from filelock import BaseFileLock

STORE_FORMAT = 3
_MANIFEST, _LOCK, _SOFT_LOCK, _PREFIX = "store.json", "lock", "lock-held", "part-"
_CHUNK = 1 << 22

Entry = dict[str, Any]
"""What the manifest holds about one file: its name, its bytes and their checksum."""


def has_updates(manifest: Mapping[str, Any]) -> bool:
    """Format 1 has no `updated` key, so only its journal shows updates."""
    return bool(manifest.get("updated") or manifest.get("journal"))


def check_destination(path: PathLike, replaceable: Container[Any] | None) -> Path:
    """Refuse a path where a store could not be made, or would destroy something else.

    That includes a store with updates, unless its manifest is `replaceable`, or that is `None`.
    """
    folder = Path(path).expanduser()
    require(
        folder.absolute().parent.is_dir(),
        f"{path}: the folder {folder.parent} does not exist. Create it first.",
    )
    names = {file.name for file in folder.iterdir()} if folder.is_dir() else set()
    others = {name for name in names if not name.startswith(_PREFIX)}
    # The lock is a store's first file, so it also marks one whose first save was cut short.
    is_store = _MANIFEST in names or (bool(others) and others <= {_LOCK, _SOFT_LOCK})
    is_empty = folder.is_dir() and not names
    require(
        is_store or is_empty or not folder.exists(), f"{path} exists and is not a store. Choose another name."
    )
    if _MANIFEST in names:
        manifest = StoreFolder(folder).manifest()
        require(
            replaceable is None or manifest in replaceable or not has_updates(manifest),
            f"The store {path} has taken updates, which saving would discard. Change it with `update --to`, "
            "choose another name, or pass `force=True`.",
        )
    return folder


class StoreFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).expanduser()
        self._is_writing = False
        self._stamps: dict[str, list[int]] = {}
        """By the stem of its name, a file's `_stamp` when it was last known to be sound."""
        self._trusted: list[Entry] = []

    def trust(self, manifest: Mapping[str, Any]) -> None:
        """Spare the checksum of each file that has not been touched since a writer found it sound."""
        self._stamps = dict(manifest.get("stamps", {}))

    def verify_trusted(self) -> None:
        with self.reading():
            while self._trusted:
                self._verify(self._trusted[-1])
                self._trusted.pop()

    def _verify(self, entry: Entry) -> None:
        file = self.path / Path(entry["file"]).name
        stamp = _stamp(file)
        with file.open("rb") as stream:
            if _checksum(stream, entry["bytes"]) != entry["crc32"]:
                raise ValueError(f"{file.name} is not as it was written")
        self._stamps[file.stem] = stamp

    def manifest(self) -> dict[str, Any]:
        require(
            (self.path / _MANIFEST).is_file(),
            f"{self.path} is not a store. Make one with `hornbeam deduce --save`.",
        )
        with self.reading():
            manifest = json.loads((self.path / _MANIFEST).read_bytes())
            require(
                manifest["hornbeam_store"] <= STORE_FORMAT,
                f"{self.path} has the store format {manifest['hornbeam_store']}, and this Hornbeam reads "
                f"up to format {STORE_FORMAT}. Upgrade Hornbeam.",
            )
            return dict(manifest)

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except HornbeamError:
            raise
        except (ValueError, LookupError, TypeError, FileNotFoundError, pl.exceptions.PolarsError) as error:
            remedy = "Restore a copy, or save it again with `hornbeam deduce --save`."
            raise HornbeamError(f"The store {self.path} is damaged ({error}). {remedy}") from None

    def load(self, entry: Entry) -> Any:
        """A table, a model's path, or an array that is memory-mapped copy-on-write."""
        file = self.path / Path(entry["file"]).name
        if self._stamps.get(file.stem) == _stamp(file):
            self._trusted.append(entry)
        else:
            self._verify(entry)
        if file.suffix == ".model":
            return file
        if file.suffix == ".arrow":
            with file.open("rb") as stream:
                return pl.read_ipc(stream)
        return np.asarray(np.load(file, mmap_mode="c", allow_pickle=False))

    def last_changes(self) -> pl.DataFrame:
        if (entry := self.manifest().get("changes")) is None:
            raise HornbeamError(f"{self.path} holds no changes. It keeps those of its last `update`.")
        with self.reading():
            return pl.DataFrame(self.load(entry))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the one writer's lock, and afterwards delete the files that the manifest does not name."""
        if self._is_writing:
            yield
            return
        try:
            lock = self._locked()
        except TimeoutError:
            raise HornbeamError(
                f"Another process is writing to {self.path}. Try again when it has finished."
            ) from None
        try:
            self._is_writing = True
            yield
        except OSError as error:
            raise HornbeamError(
                f"{self.path} could not be written, and is unchanged: {error.strerror or error}."
            ) from None
        finally:
            named = (self.path / _MANIFEST).read_text() if (self.path / _MANIFEST).exists() else ""
            for file in self.path.glob(f"{_PREFIX}*"):
                if file.name not in named:
                    with suppress(OSError):  # Windows keeps a file that is mapped. A later writer deletes it.
                        file.unlink()
            self._is_writing = False
            lock.release()

    def _locked(self) -> "BaseFileLock":
        from filelock import FileLock, SoftFileLock

        try:
            return FileLock(self.path / _LOCK, fallback_to_soft=False).acquire(timeout=0).lock
        except TimeoutError:
            raise
        except OSError:  # Some network file systems have no locks, and there a file's existence is the lock.
            return SoftFileLock(self.path / _SOFT_LOCK).acquire(timeout=0).lock

    def put(self, part: NDArray[Any] | pl.DataFrame, spare_rows: int = 0) -> Entry:
        """Write a new file. An array is followed by `spare_rows` of zeros, which take no room on the disk."""
        file = self._new_file(".arrow" if isinstance(part, pl.DataFrame) else ".npy")
        with file.open("wb") as stream:
            if isinstance(part, pl.DataFrame):
                stream.write(part.write_ipc(None).getbuffer())
                size = stream.tell()
            else:
                shape = (len(part) + spare_rows, *part.shape[1:])
                header = {"descr": part.dtype.str, "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(stream, header)
                start = stream.tell()
                stream.write(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
                size = stream.tell()
                stream.truncate(start + int(np.prod(shape)) * part.itemsize)
        return self._sealed(file, size)

    def put_model(self, save: Callable[[Path], None]) -> Entry:
        save(file := self._new_file(".model"))
        return self._sealed(file, file.stat().st_size)

    def commit(self, manifest: Mapping[str, Any]) -> None:
        draft, manifest = self._new_file(".json"), {**manifest, "hornbeam_store": STORE_FORMAT, "stamps": {}}
        named = json.dumps(manifest)
        manifest["stamps"].update((stem, stamp) for stem, stamp in self._stamps.items() if stem in named)
        with draft.open("w") as stream:
            json.dump(manifest, stream, indent=1)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(self.path / _MANIFEST)
        # Flush the rename before the old files are deleted. Not every system can flush a folder.
        with suppress(OSError), ExitStack() as cleanup:
            cleanup.callback(os.close, descriptor := os.open(self.path, os.O_RDONLY))
            os.fsync(descriptor)

    def _new_file(self, ending: str) -> Path:
        return self.path / f"{_PREFIX}{os.urandom(8).hex()}{ending}"

    def _sealed(self, file: Path, size: int) -> Entry:
        with file.open("r+b") as stream:
            os.fsync(stream.fileno())
            entry = {"file": file.name, "bytes": size, "crc32": _checksum(stream, size)}
        self._stamps[file.stem] = _stamp(file)
        return entry


def _stamp(file: Path) -> list[int]:
    status = file.stat()
    return [status.st_size, status.st_mtime_ns]


def _checksum(stream: IO[bytes], size: int) -> int:
    checksum = 0
    for start in range(0, size, _CHUNK):
        checksum = zlib.crc32(stream.read(min(_CHUNK, size - start)), checksum)
    return checksum
