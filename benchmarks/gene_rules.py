"""Association rules of the kind that Fan et al. maintain: many, shallow, and with attributes, on `genes`."""

import polars as pl

from benchmarks.harness import data
from benchmarks.workloads import rows_of

RULES = """
# Papers
about(?p, ?g) :- citedIn(?g, ?p), ?p.scope = "single".
studiedWith(?g, ?h) :- citedIn(?g, ?p), citedIn(?h, ?p), ?p.scope = "few", ?g != ?h.
linkedWith(?g, ?h) :- citedIn(?g, ?p), citedIn(?h, ?p), ?p.scope = "some", ?g.band = ?h.band, ?g != ?h.
regulator(?r, ?g) :- citedIn(?r, ?p), citedIn(?g, ?p), ?p.scope = "few", ?r.type = "ncRNA",
    ?g.type = "protein-coding".
copyOf(?c, ?g) :- citedIn(?c, ?p), citedIn(?g, ?p), ?p.scope = "few", ?c.type = "pseudo",
    ?g.type = "protein-coding".
discusses(?p, ?d) :- about(?p, ?g), disease(?g, ?d), ?p.serial > 30000000.
covers(?p, ?w) :- citedIn(?g, ?p), citedIn(?h, ?p), ?p.scope = "few", pathway(?g, ?w), pathway(?h, ?w),
    ?g != ?h.
Clinical(?p) :- citedIn(?g, ?p), disease(?g, ?d), Paper(?p).
RnaStudy(?p) :- citedIn(?g, ?p), ?g.type = "ncRNA", ?p.scope != "screen".
Screened(?g) :- citedIn(?g, ?p), ?p.scope = "screen", Gene(?g).
Classic(?g) :- citedIn(?g, ?p), ?p.serial < 5000000, ?g.type = "protein-coding".
?p.topic = "sex linkage" :- about(?p, ?g), ?g.chromosome = "X".
?p.locus :- about(?p, ?g), ?g.type = "pseudo".

# Pairs of genes
paralog(?g, ?h) :- domain(?g, ?d), domain(?h, ?d), ?g.chromosome = ?h.chromosome, ?g != ?h.
interacts(?g, ?h) :- studiedWith(?g, ?h), pathway(?g, ?w), pathway(?h, ?w).
colocated(?g, ?h) :- studiedWith(?g, ?h), component(?g, ?t), component(?h, ?t), ?t.breadth = "narrow".
cooperates(?g, ?h) :- process(?g, ?t), process(?h, ?t), ?t.breadth = "narrow", ?g.chromosome = ?h.chromosome,
    ?g != ?h.
comorbid(?g, ?h) :- disease(?g, ?d), disease(?h, ?d), ?g.type = ?h.type, ?g != ?h.
Clustered(?g) :- paralog(?g, ?h), ?g.band = ?h.band.
?g.cluster = ?h.cluster :- linkedWith(?g, ?h), paralog(?g, ?h).

# Missing annotations
likelyFunction(?g, ?t) :- linkedWith(?g, ?h), paralog(?g, ?h), function(?h, ?t).
likelyProcess(?r, ?t) :- regulator(?r, ?g), process(?g, ?t), ?t.breadth = "narrow".
likelyPathway(?g, ?w) :- colocated(?g, ?h), pathway(?h, ?w), ?g.type = ?h.type.
likelyDomain(?c, ?d) :- copyOf(?c, ?g), domain(?g, ?d).
candidate(?g, ?d) :- interacts(?g, ?h), disease(?h, ?d), ?g.chromosome = ?h.chromosome.
broadFunction(?g, ?u) :- function(?g, ?t), isa(?t, ?u), ?t.breadth = "narrow".
broadProcess(?g, ?u) :- process(?g, ?t), isa(?t, ?u), ?t.breadth = "narrow".
within(?g, ?u) :- component(?g, ?t), part_of(?t, ?u).
controls(?g, ?u) :- process(?g, ?t), regulates(?t, ?u), Gene(?g).
activates(?g, ?u) :- process(?g, ?t), positively_regulates(?t, ?u), ?g.type = "protein-coding".
inhibits(?g, ?u) :- process(?g, ?t), negatively_regulates(?t, ?u), ?g.type = "protein-coding".
involves(?d, ?w) :- disease(?g, ?d), pathway(?g, ?w).

# Labels and values
Switch(?g) :- activates(?g, ?u), inhibits(?g, ?u).
DrugTarget(?g) :- disease(?g, ?d), pathway(?g, ?w), component(?g, "GO:0005886").
?g.location = "nucleus" :- component(?g, "GO:0005634"), ?g.type = "protein-coding".
?d.inheritance = "X-linked" :- disease(?g, ?d), ?g.chromosome = "X".
"""

_ATTRIBUTES = {"geneType": "type", "chromosome": "chromosome", "band": "band"}


def genes() -> pl.DataFrame:
    """A gene's type and place become attributes. Papers and terms get some from how many genes they have."""
    columns = ["subject", "relation", "object"]
    triples = pl.read_csv(data("genes"), separator="\t", has_header=False, new_columns=columns)
    is_attribute = pl.col("relation").is_in(list(_ATTRIBUTES))
    edges = triples.remove(is_attribute).with_columns(kind=pl.lit("edge"))
    values = triples.filter(is_attribute).with_columns(
        pl.col("relation").replace(_ATTRIBUTES),
        pl.col("object").str.replace("^[^:]*:", ""),
        kind=pl.lit("text"),
    )

    def sized(relations: list[str], words: dict[int, str]) -> tuple[pl.Series, pl.Series]:
        sizes = edges.filter(pl.col("relation").is_in(relations)).group_by("object").len().sort("object")
        places = pl.Series(list(words)).search_sorted(sizes["len"], "right") - 1
        return sizes["object"], pl.Series(list(words.values())).gather(places)

    papers, scopes = sized(["citedIn"], {1: "single", 2: "few", 6: "some", 51: "screen"})
    terms, breadths = sized(["function", "process", "component"], {1: "narrow", 31: "wide"})
    parts = [
        rows_of(papers, "scope", scopes, "text"),
        rows_of(papers, "serial", papers.str.strip_prefix("pubmed_id:"), "number"),
        rows_of(papers, "type", "Paper", "label"),
        rows_of(terms, "breadth", breadths, "text"),
        rows_of(values.filter(relation="type")["subject"], "type", "Gene", "label"),
    ]
    return pl.concat([edges, values, *parts])
