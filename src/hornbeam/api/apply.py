"""Writing accepted decisions back."""

from typing import Any

from hornbeam.api.graphs import write
from hornbeam.checking.decisions import apply_decisions
from hornbeam.graph.graph import Graph
from hornbeam.io.files import FACT_ENDINGS, PathLike, check_output
from hornbeam.io.graphs.reading import read
from hornbeam.io.sources import flatten, is_path


def apply(
    graph: Any, decisions: Any, path: PathLike | None = None, *, base: str | None = None, force: bool = False
) -> Graph:
    """The graph after the accepted decisions."""
    check_output(path, FACT_ENDINGS, filter(is_path, flatten([graph])))
    repaired = apply_decisions(read(graph), decisions, (), None).graph
    if path is not None:
        write(repaired, path, base, force=force)
    return repaired
