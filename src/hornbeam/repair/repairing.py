"""From decisions to the repaired graph, and to a patch that makes the same of its source."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from hornbeam.checking.decisions import apply_decisions
from hornbeam.checking.merges import with_listed_nodes
from hornbeam.graph.graph import Graph
from hornbeam.io.files import PathLike, ending_of
from hornbeam.io.streams import output_stream
from hornbeam.repair.changes import Changes, with_row_names
from hornbeam.repair.rows_as_nodes import new_row_names, with_implied_merges

PATCH_ENDINGS = (".sql", ".cypher", ".ru")


class Repair(NamedTuple):
    graph: Graph
    changes: Changes
    """In the names that the rows of tables had."""
    renames: dict[str, str]

    def write_patch(self, path: PathLike, base: str | None, id_properties: Collection[str]) -> None:
        lines = self._patch(path, base, id_properties)
        with output_stream(path) as stream:
            stream.writelines(line.encode() for line in lines)

    def _patch(self, path: PathLike, base: str | None, id_properties: Collection[str]) -> Iterable[str]:
        if ending_of(path) == ".sql":
            from hornbeam.repair.sql.patch import sql_patch

            return sql_patch(self.changes)
        if ending_of(path) == ".cypher":
            from hornbeam.repair.cypher import cypher_patch

            return cypher_patch(self.changes, self.renames, id_properties)
        from hornbeam.repair.sparql import sparql_patch

        return sparql_patch(replace(self.changes, graph=self.graph, renames=self.renames), path, base)


def repair_of(graph: Graph, decisions: Any) -> Repair:
    review = apply_decisions(graph, decisions, (), None)
    changes = with_implied_merges(Changes(review, review.graph, (review.merges.filter("accepted"),)))
    graph, renames = changes.graph, new_row_names(changes)
    if renames:
        graph = Graph.from_facts(with_row_names(with_listed_nodes(graph), renames), graph.notation)
    return Repair(graph, changes, renames)
