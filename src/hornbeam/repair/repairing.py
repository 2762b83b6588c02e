"""From decisions to the repaired graph, and to a patch that makes the same of its source."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from hornbeam.checking.decisions import apply_decisions, as_decisions
from hornbeam.checking.merges import with_listed_nodes
from hornbeam.graph.graph import Graph
from hornbeam.io.files import PathLike, ending_of
from hornbeam.io.findings.decisions import Decisions
from hornbeam.repair.changes import Changes, with_row_names
from hornbeam.repair.refusals import RefusedError, listed_causes
from hornbeam.repair.rows_as_nodes import new_row_names, with_implied_merges
from hornbeam.runtime.messages import notice, notices_muted

PATCH_ENDINGS = (".sql", ".cypher", ".ru")


class Repair(NamedTuple):
    graph: Graph
    changes: Changes
    """In the names that the rows of tables had."""
    renames: dict[str, str]

    def patch(self, path: PathLike, base: str | None, id_properties: Collection[str]) -> list[str]:
        if ending_of(path) == ".sql":
            from hornbeam.repair.sql.patch import sql_patch

            return sql_patch(self.changes)
        if ending_of(path) == ".cypher":
            from hornbeam.repair.cypher import cypher_patch

            return cypher_patch(self.changes, self.renames, id_properties)
        from hornbeam.repair.sparql import sparql_patch

        return list(sparql_patch(replace(self.changes, graph=self.graph, renames=self.renames), path, base))


def repair_of(graph: Graph, decisions: Any) -> Repair:
    review = apply_decisions(graph, decisions, (), None)
    changes = with_implied_merges(Changes(review, review.graph, (review.merges.filter("accepted"),)))
    graph, renames = changes.graph, new_row_names(changes)
    if renames:
        graph = Graph.from_facts(with_row_names(with_listed_nodes(graph), renames), graph.notation)
    return Repair(graph, changes, renames)


def feasible_decisions(graph: Graph, decisions: Any, patch: Callable[[Repair], object]) -> list[Decisions]:
    """The decisions, less those that the patch refuses. Others may rely on those, so it tries again."""
    files, causes = as_decisions(decisions), list[str]()
    while True:
        try:
            with notices_muted():
                patch(repair_of(graph, files))
            break
        except RefusedError as error:
            if not all(error.causes.values()):
                raise
            causes += error.causes
            refused = [place for places in error.causes.values() for place in places]
        for number, file in enumerate(files):
            lines = [line for own, line in refused if own == number]
            files[number] = file._replace(rows=file.rows.remove(pl.col("line").is_in(lines)))
    if causes:
        notice(listed_causes("The patch leaves out these decisions, which it cannot make:", causes))
    return files
