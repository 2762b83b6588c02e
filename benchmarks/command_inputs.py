"""The files on which every command is timed: a share of `genes`, and generated people and vectors."""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.duplicate_data import people
from benchmarks.harness import OUT, data

TRIPLE = ["subject", "relation", "object"]
_TEXTS = {
    "closure.rules": """
        above(?x, ?y) :- isa(?x, ?y).
        above(?x, ?z) :- above(?x, ?y), isa(?y, ?z).
        involved(?g, ?t) :- process(?g, ?s), above(?s, ?t).
    """,
    "checks.rules": """
        @name("one chromosome") ?a = ?b :- chromosome(?g, ?a), chromosome(?g, ?b).
        @name("has a band") false :- process(?g, ?t), not { band(?g, ?b) }.
    """,
    "shapes.ttl": """
        @prefix sh: <http://www.w3.org/ns/shacl#> . @prefix : <http://example.org/> .
        :Gene sh:targetSubjectsOf :geneType ;
            sh:property [ sh:path :chromosome ; sh:maxCount 1 ], [ sh:path :citedIn ; sh:nodeKind sh:IRI ] .
    """,
}


def genes(share: float) -> pl.DataFrame:
    """The facts of a share of the genes, and the ontology above their terms."""
    facts = pl.read_csv(data("genes"), separator="\t", has_header=False, new_columns=TRIPLE, quote_char=None)
    if share == 1:
        return facts
    is_term = pl.col("subject").str.starts_with("GO:")
    names = facts.remove(is_term)["subject"].unique().sort().sample(fraction=share, seed=0)
    parts, ontology = [facts.filter(pl.col("subject").is_in(names.implode()))], facts.filter(is_term)
    while len(parts[-1]):
        is_reached = pl.col("subject").is_in(parts[-1]["object"].implode())
        parts.append(ontology.filter(is_reached))
        ontology = ontology.remove(is_reached)
    return pl.concat(parts)


def folder_for(share: float) -> Path:
    """A folder with all the inputs at one size. They are made once."""
    folder = OUT / "commands" / f"{share:g}"
    if (folder / "graph.tsv").exists():
        return folder
    (folder / "tables").mkdir(parents=True, exist_ok=True)
    facts = genes(share)
    held = facts.sample(fraction=0.01, seed=0)
    facts = facts.join(held, TRIPLE, "anti", maintain_order="left")

    def save(table: pl.DataFrame, name: str, header: bool = True) -> None:
        table.write_csv(folder / name, separator="," if name.endswith("csv") else "\t", include_header=header)

    for name, text in _TEXTS.items():
        (folder / name).write_text(text)
    save(held, "added.tsv")
    save(held.head(500), "test.tsv")
    removals = facts.sample(fraction=0.01, seed=1)
    save(removals.with_columns(action=pl.lit("remove"), decision=pl.lit("accept")), "decisions.csv")
    save(people(round(300_000 * share), seed=7)[0], "people.csv")
    save(facts.filter(relation="geneType").select(id="subject", type="object"), "tables/genes.csv")
    for relation in ("citedIn", "process", "band"):
        rows = facts.filter(relation=relation).select(gene_id="subject", **{relation: "object"})
        save(rows, f"tables/{relation}.csv")
    for name, names in (("nodes", facts["subject"]), ("relations", facts["relation"])):
        names = names.unique().sort()
        vectors = np.random.default_rng(0).random((len(names), 32)).round(4)
        save(pl.DataFrame(vectors).insert_column(0, names), f"{name}.tsv", header=False)
    iris = (
        pl.format("<http://example.org/{}>", pl.col(part).str.replace_all(r"[^\w:.-]", "_"))
        for part in TRIPLE
    )
    facts.select(pl.concat_str(*iris, pl.lit("."), separator=" ")).write_csv(
        folder / "graph.nt", include_header=False
    )
    save(facts, "graph.tsv", header=False)
    return folder
