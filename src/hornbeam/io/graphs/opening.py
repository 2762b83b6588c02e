"""Opening a graph's tables, and telling those of nodes from those of edges."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from hornbeam.io.files import check_input, ending_of
from hornbeam.io.graphs.conventions import by_convention, graphrag_files
from hornbeam.io.graphs.headers import looks_like_headings, names_ends
from hornbeam.io.graphs.json_graphs import document_grids
from hornbeam.io.graphs.marked_headers import NODE_ID, is_marked, parse_heading
from hornbeam.io.graphs.options import ReadOptions
from hornbeam.io.sources import grid_of, is_folder, is_path
from hornbeam.io.tables.grid import Grid
from hornbeam.io.tables.parquet import parquet_files


class TableOpener:
    """Neo4j's loader lets a file hold only a header, which the files after it share."""

    def __init__(self, options: ReadOptions, for_nodes: bool) -> None:
        self._options, self._for_nodes = options, for_nodes
        self._names: list[str] | None = None

    def grids(self, source: Any) -> Iterator[tuple[Grid, bool]]:
        """Each table of a source, and whether it is one of nodes."""
        options = self._options
        if is_path(source) and ending_of(source) == ".json":
            for are_nodes, grids in enumerate(document_grids(check_input(source), options.encoding)):
                yield from ((by_convention(grid, options)[0], bool(are_nodes)) for grid in grids)
            return
        for part in graphrag_files(parquet_files(source)) if is_folder(source) else [source]:
            grid = grid_of(part, options.encoding, not self._for_nodes, options.separator)
            if grid.names is None and grid.top and is_marked(grid.top[0].cells):
                self._names = grid.top[0].cells if len(grid.top) == 1 else None
            elif grid.names is None and self._names is not None and not _has_header(grid, self._names):
                grid = replace(grid, names=self._names)
            for table in by_convention(grid, options):
                is_given_as_nodes = self._for_nodes and table is grid
                may_be_nodes = options.columns is None or table is not grid
                yield table, is_given_as_nodes or (may_be_nodes and _marks_nodes(table))


def _marks_nodes(grid: Grid) -> bool:
    cells = [cell for row in grid.possible_headers[:1] for cell in row.cells]
    return any(parse_heading(cell).role == NODE_ID for cell in cells) and not names_ends(cells)


def _has_header(grid: Grid, shared: list[str]) -> bool:
    """Whether a table after a header file has a header of its own."""
    cells = [cell.lower() for row in grid.top[:1] for cell in row.cells]
    ids = [at for at, cell in enumerate(shared) if parse_heading(cell).role == NODE_ID]
    names_ids = "id" in cells and (len(cells) != len(shared) or cells.index("id") in ids)
    return names_ids if ids else looks_like_headings(cells)
