"""Writing facts, as a table, RDF or GraphML."""

from collections.abc import Collection, Mapping

from hornbeam.graph.columns import concat_facts
from hornbeam.io.files import FACT_ENDINGS, RDF_FORMATS, PathLike, check_output, ending_of
from hornbeam.io.tables.formats import Table, parts_of, write_table


def write_facts(
    table: Table,
    path: PathLike,
    base: str | None = None,
    schemes: Collection[str] = (),
    prefixes: Mapping[str, str] | None = None,
) -> None:
    """Write a facts table atomically. In RDF, `base` goes before each name that is not an IRI."""
    check_output(path, FACT_ENDINGS)
    if ending_of(path) in RDF_FORMATS:
        from hornbeam.io.graphs.rdf_output import write_rdf

        write_rdf(concat_facts(parts_of(table)), path, base, schemes, prefixes or {})
    elif ending_of(path) == ".graphml":
        from hornbeam.io.graphs.graphml_output import write_graphml

        write_graphml(concat_facts(parts_of(table)), path)
    else:
        write_table(table, path)
