"""The bundled example: a made-up company, with a tenth of its facts left out and a few mistakes put in."""

import shutil
from pathlib import Path

from hornbeam.graph.graph import Graph
from hornbeam.io.files import PathLike
from hornbeam.io.graphs.reading import read
from hornbeam.runtime.errors import require

_EDGES, _NODES, _IMPORT = (
    Path(__file__).parents[1] / "example" / f"company{part}.tsv" for part in ("", "-nodes", "-import")
)


def example_graph() -> Graph:
    """The graph that `hornbeam demo` uses."""
    return read(_EDGES, nodes=_NODES)


def copy_example(folder: PathLike) -> list[Path]:
    """Copy the example's files into a folder. A different file of the same name is never replaced."""
    copies = {Path(folder) / source.name: source for source in (_EDGES, _NODES, _IMPORT)}
    for copy, source in copies.items():
        is_free = not copy.exists() or copy.read_bytes() == source.read_bytes()
        require(is_free, f"{copy} exists and is not the example. Choose another folder.")
    Path(folder).mkdir(parents=True, exist_ok=True)
    return [shutil.copyfile(source, copy) for copy, source in copies.items()]
