"""Reading the triples that go with a graph: held-out facts, test facts, questions and feedback."""

from typing import Any

import polars as pl

from hornbeam.graph.columns import EDGE, TRIPLE
from hornbeam.graph.graph import Graph
from hornbeam.graph.names import ABSENT, Names
from hornbeam.graph.properties import MARK, typed
from hornbeam.io.findings.columns import SAME_AS
from hornbeam.io.findings.decisions import other_findings, read_decisions
from hornbeam.io.graphs.reading import read_facts
from hornbeam.io.graphs.triples import ReviewTableError
from hornbeam.io.sources import is_path
from hornbeam.io.tables.formats import read_table
from hornbeam.rules.parser import parse_query
from hornbeam.runtime.errors import HornbeamError, did_you_mean, require
from hornbeam.runtime.messages import counted, notice

_SCHEMA = dict.fromkeys(TRIPLE, pl.String)


def origin(source: Any, otherwise: str) -> str:
    return str(source) if is_path(source) else otherwise


def read_triples(source: Any, encoding: str) -> pl.DataFrame:
    """The edges of anything that `read` takes, in order."""
    return read_facts(source, encoding=encoding).filter(pl.col("kind") == EDGE).select(TRIPLE)


def read_predictions(source: Any) -> pl.DataFrame:
    """The edges of anything that `read` takes, or the suggestions and duplicates that were not rejected."""
    try:
        return read_triples(source, "utf-8")
    except ReviewTableError:
        rejected = read_decisions(source).rows.filter(~pl.col("accepted"))[TRIPLE]
        unwanted = pl.concat([rejected, other_findings(source)])
        found = read_facts(source, columns=TRIPLE).select(TRIPLE).join(unwanted, TRIPLE, "anti")
        mirrored = found.filter(relation=SAME_AS).with_columns(subject="object", object="subject")
        return pl.concat([found, mirrored])


def notice_unknown(graph: Graph, triples: pl.DataFrame, place: str) -> None:
    """Count, in one notice, the rows that name something that the graph lacks."""

    def unknown(column: str, names: Names, kind: str = "") -> pl.Series:
        lacks = pl.Series(names.encode(triples[column].fill_null("")) == ABSENT)
        return triples.select(pl.when(lacks).then(column))[column].str.replace(rf"^{MARK}{kind}", "")

    columns = (
        unknown("subject", graph.nodes),
        unknown("object", graph.nodes, r"\S+ "),
        unknown("relation", graph.relations),
    )
    if len(names := pl.select(pl.coalesce(columns)).to_series().drop_nulls()):
        notice(
            f'{place}: {counted(len(names), "row")} with a name that the graph lacks, such as "{names[0]}". '
            "Such a name counts as one with no edges."
        )


def asked_questions(query: str | None, queries: Any, graph: Graph, encoding: str) -> pl.DataFrame:
    """One question such as `livesIn(Ava, ?)`, or many, with the `kind` of fact that each asks for."""
    require((query is None) != (queries is None), "Give either `query=` or `queries=`.")
    if query is None:
        return typed(read_questions(queries, encoding), graph)
    return typed(pl.DataFrame([parse_query(query)], _SCHEMA, orient="row"), graph)


def check_names(graph: Graph, relations: list[str], relation: str, *nodes: str | None) -> None:
    if relation not in relations:
        raise HornbeamError(
            f'There is nothing to predict "{relation}" with.{did_you_mean(relation, relations)}'
        )
    for node in nodes:
        if node is not None and node not in graph.nodes:
            raise HornbeamError(f'The graph has no node "{node}".{did_you_mean(node, graph.nodes)}')


def read_questions(source: Any, encoding: str) -> pl.DataFrame:
    """Triples with `?` for one part, which becomes null."""
    # A row that is not an edge stays too, or the later ones would lose their numbers.
    questions = read_facts(source, encoding=encoding).select(pl.col(TRIPLE).replace("?", None))
    if len(faulty := questions.select(pl.sum_horizontal(pl.all().is_null()) != 1).to_series().arg_true()):
        row, place = (
            ", ".join(name or "?" for name in questions.row(faulty[0])),
            origin(source, "The questions"),
        )
        raise HornbeamError(f'{place}: question {faulty[0]} ({row}) needs "?" for exactly one of its parts.')
    return questions


def given_facts(source: Any, graph: Graph, encoding: str) -> pl.DataFrame:
    """A facts table with the rows' numbers as `query`. A plain triple may stand for a label or a value."""
    facts = typed(read_facts(source, encoding=encoding).with_columns(pl.col("kind").replace(EDGE, "")), graph)
    notice_unknown(graph, facts.filter(kind=EDGE), origin(source, "The facts"))
    return facts.with_columns(query=pl.int_range(pl.len()))


def read_feedback(source: Any) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The true and the false triples of a table that `deduce` wrote. One that is both counts as false."""
    place, table = (
        origin(source, "The feedback"),
        read_table(source) if is_path(source) else pl.DataFrame(source),
    )
    needed = [*TRIPLE, "truth"]
    require(
        set(needed) <= set(table.columns),
        f"{place} needs the columns {' '.join(needed)}, as `deduce --feedback` writes them.",
    )
    table = table.select(needed).cast(pl.String).fill_null("")
    truth = table["truth"].str.strip_chars().str.to_lowercase()
    faulty = (
        ~truth.is_in(["true", "false"]) | table.select(pl.any_horizontal(pl.all() == "")).to_series()
    ).arg_true()
    if len(faulty):
        row = ", ".join(table.row(faulty[0]))
        raise HornbeamError(f"{place}: row {faulty[0] + 1} ({row}) needs three names, and true or false.")
    true, false = (table.filter(truth == word).select(TRIPLE).unique() for word in ("true", "false"))
    return true.join(false, TRIPLE, "anti").sort(TRIPLE), false.sort(TRIPLE)
