"""Writing accepted decisions back."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hornbeam.api.graphs import write
from hornbeam.checking.decisions import as_decisions
from hornbeam.graph.graph import Graph
from hornbeam.io.files import FACT_ENDINGS, PathLike, check_output, ending_of
from hornbeam.io.graphs.reading import read
from hornbeam.io.sources import flatten, is_path
from hornbeam.io.streams import output_stream
from hornbeam.repair.repairing import PATCH_ENDINGS, Repair, feasible_decisions, repair_of
from hornbeam.runtime.errors import require


def apply(
    graph: Any,
    decisions: Any,
    path: PathLike | None = None,
    *,
    base: str | None = None,
    id_property: str | Sequence[str] | None = None,
    partial: bool = False,
    force: bool = False,
) -> Graph:
    """The graph after the accepted decisions. Its source is never changed.

    Args:
        graph: A `Graph`, or anything that `read` takes.
        decisions: Findings with `accept` or `reject` filled in: a path, a frame, or a list.
        path: A file for the graph, in any format of `write`, or for a patch: `.sql`, `.cypher` or `.ru`.
        base: In RDF and SPARQL, the IRI that goes before each name that is not one.
        id_property: In Cypher, the property that finds a node. Of several, a node takes the first it has.
        partial: Leave out the decisions that the patch cannot make, from the returned graph too.
        force: Replace a file that holds decisions or added columns.
    """
    return written_repair(graph, decisions, path, base, id_property, partial, force).graph


def written_repair(
    source: Any,
    decisions: Any,
    path: PathLike | None,
    base: str | None,
    id_property: str | Sequence[str] | None,
    partial: bool,
    force: bool,
) -> Repair:
    ending = "" if path is None else ending_of(path)
    require(not id_property or ending == ".cypher", "`id_property=` is for a patch that ends in .cypher.")
    require(
        not partial or ending in PATCH_ENDINGS, "`partial=True` is for a patch. A graph holds any change."
    )
    sources = list(flatten([source]))
    graph, files = read(*sources, base=base), as_decisions(decisions)
    inputs = [*filter(is_path, sources), *_files_of(graph), *(file.source for file in files)]
    check_output(path, (*FACT_ENDINGS, *PATCH_ENDINGS), inputs)
    if path is None or ending not in PATCH_ENDINGS:
        repair = repair_of(graph, files)
        if path is not None:
            write(repair.graph, path, base, force=force)
        return repair

    def patch(repair: Repair) -> list[str]:
        return repair.patch(path, base, [id_property] if isinstance(id_property, str) else id_property or [])

    lines = patch(repair := repair_of(graph, feasible_decisions(graph, files, patch) if partial else files))
    with output_stream(path) as stream:
        stream.writelines(line.encode() for line in lines)
    return repair


def _files_of(graph: Graph) -> Iterator[PathLike]:
    yield from (origin.source for origin in graph.notation.origins if origin.keys is None)
    for table in graph.notation.tables:
        yield from [table.database] if isinstance(table.database, Path) else table.files
