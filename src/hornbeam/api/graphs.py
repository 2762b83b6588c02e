"""Reading, writing and describing graphs."""

from typing import Any

from hornbeam.graph.columns import TRIPLE
from hornbeam.graph.graph import Graph
from hornbeam.io.files import FACT_ENDINGS, PathLike, check_output, ending_of
from hornbeam.io.graphs.networks import facts_network
from hornbeam.io.graphs.reading import read
from hornbeam.io.graphs.writer import write_facts
from hornbeam.io.overwriting import check_replaceable
from hornbeam.io.tables.formulas import formula_among
from hornbeam.reporting.graph_info import GraphInfo, describe
from hornbeam.runtime.messages import notice


def write(graph: Graph, path: PathLike, base: str | None = None, *, force: bool = False) -> None:
    """Write a graph as `.tsv .csv .parquet .jsonl .xlsx .graphml .nt` or `.ttl`, atomically.

    Args:
        base: In RDF, the IRI that goes before each name that is not one.
        force: Replace a file that holds decisions or added columns.
    """
    check_output(path, FACT_ENDINGS)
    check_replaceable(path, force)
    graph = read(graph)
    write_facts(facts := graph.to_frame(), path, base, graph.notation.schemes, graph.notation.prefixes)
    # A guard could not be told from the apostrophe of a name in an earlier table, so facts get none.
    if ending_of(path) in (".csv", ".tsv") and (formula := formula_among(facts[TRIPLE])):
        notice(f'{path}: a spreadsheet would run "{formula[:60]}" as a formula. For one, write .xlsx.')


def info(graph: Graph) -> GraphInfo:
    """What a graph holds, and what looks wrong in it."""
    return describe(read(graph))


def to_networkx(graph: Graph) -> Any:
    """The graph as a `networkx.MultiDiGraph`, which `read` turns into the same graph again.

    A node has its `labels` and its attributes, and an edge its `relation` and its properties. An edge's key
    is its relation, and then `(relation, 1)` and so on for parallel edges.
    """
    return facts_network(read(graph).to_frame())
