"""What the accepted decisions make of each fact, which is all that a patch needs to know."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl

from hornbeam.checking.decisions import Review
from hornbeam.checking.edits import AS_NEW, FROM_NEW, NEW, canonical_facts
from hornbeam.checking.merges import renamed, survivors
from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL, NODE, PROPERTIES
from hornbeam.graph.graph import Graph
from hornbeam.graph.values import Value
from hornbeam.io.findings.columns import NO_TEXT, RELATION, SAME_AS
from hornbeam.io.graphs.scopes import renamed_nodes
from hornbeam.runtime.messages import counted

SMALL_INTEGER = r"0|-?[1-9][0-9]{0,17}"
WHOLE = [*FACT_COLUMNS, PROPERTIES]
"""The columns that tell parallel edges apart."""


@dataclass
class NodeFacts:
    """The facts of one subject."""

    labels: list[str] = field(default_factory=list)
    values: dict[str, list[Value]] = field(default_factory=lambda: defaultdict(list))
    targets: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


def facts_by_node(facts: pl.DataFrame, nodes: Collection[str]) -> dict[str, NodeFacts]:
    """Values are canonical. Any other node has no facts."""
    found = defaultdict[str, NodeFacts](NodeFacts)
    chosen = canonical_facts(facts.filter(pl.col("subject").is_in(list(nodes)))[FACT_COLUMNS])
    for subject, relation, target, kind in chosen.unique(maintain_order=True).iter_rows():
        if kind == EDGE:
            found[subject].targets[relation].append(target)
        elif kind == LABEL:
            found[subject].labels.append(target)
        else:
            found[subject].values[relation].append(Value(kind, target))
    return found


def whole_facts(graph: Graph) -> pl.DataFrame:
    facts = graph.to_frame().remove(kind=NODE)
    return facts if PROPERTIES in facts.columns else facts.with_columns(NO_TEXT.alias(PROPERTIES))


def as_merges(names: dict[str, str]) -> pl.DataFrame:
    table = pl.DataFrame(list(names.items()), {"subject": pl.String, "object": pl.String}, orient="row")
    return table.with_columns(relation=pl.lit(SAME_AS), kind=pl.lit(EDGE))[FACT_COLUMNS]


def with_row_names(facts: pl.DataFrame, names: dict[str, str]) -> pl.DataFrame:
    return renamed_nodes(facts, names).cast(dict.fromkeys(FACT_COLUMNS, pl.String))


@dataclass(frozen=True)
class Changes:
    review: Review
    graph: Graph
    """After the review's edits, and then each round of merges."""
    rounds: tuple[pl.DataFrame, ...]
    renames: dict[str, str] = field(default_factory=dict)
    """The names that rows took after those."""

    def then(self, merges: pl.DataFrame, graph: Graph) -> "Changes":
        return replace(self, graph=graph, rounds=(*self.rounds, merges))

    @cached_property
    def before(self) -> pl.DataFrame:
        return whole_facts(self.review.original)

    @cached_property
    def after(self) -> pl.DataFrame:
        return whole_facts(self.graph)

    @cached_property
    def heirs(self) -> dict[str, str]:
        """For each node that is merged away, the one that stays."""
        heirs = dict[str, str]()
        for merges in self.rounds:
            moves = {name: move[0] for name, move in survivors(merges.remove(kind=RELATION)).items()}
            heirs = {name: moves.get(heir, heir) for name, heir in heirs.items()} | moves
        return dict(sorted(heirs.items()))

    @cached_property
    def absorbed(self) -> dict[str, list[str]]:
        """For each node that stays, those that are merged into it."""
        groups = defaultdict(list)
        for name, heir in self.heirs.items():
            groups[heir].append(name)
        return dict(groups)

    def in_new_names(self, facts: pl.DataFrame) -> pl.DataFrame:
        for merges in self.rounds:
            facts = renamed(facts, merges)
        return with_row_names(facts, self.renames)

    @cached_property
    def fates(self) -> pl.DataFrame:
        """Each fact that does not stay as it is, with the `NEW` fact that it becomes, or with nulls."""
        facts = self.before.join(
            self.review.edits.with_columns(is_edited=True), FACT_COLUMNS, "left", maintain_order="left"
        )
        images = facts.select(
            pl.when("is_edited").then(new).otherwise(old).alias(old) for old, new in AS_NEW.items()
        )
        facts = facts[WHOLE].hstack(self.in_new_names(images).rename(AS_NEW))
        held = pl.concat([self.after, self.after.with_columns(NO_TEXT.alias(PROPERTIES))]).unique()
        held = held.rename(AS_NEW).with_columns(is_held=True)
        facts = facts.join(held, [*NEW, PROPERTIES], "left", nulls_equal=True, maintain_order="left")
        facts = facts.select(*WHOLE, pl.when("is_held").then(pl.col(NEW)))
        return facts.filter(
            pl.any_horizontal(pl.col(old).ne_missing(pl.col(new)) for old, new in AS_NEW.items())
        )

    @cached_property
    def arrivals(self) -> pl.DataFrame:
        """The facts that the graph did not have, whether added or moved."""
        return self.after.join(self.before, FACT_COLUMNS, "anti", maintain_order="left")

    @cached_property
    def additions(self) -> pl.DataFrame:
        """The arrivals that no earlier fact became."""
        images = self.fates[NEW].rename(FROM_NEW)
        return self.arrivals.join(images, FACT_COLUMNS, "anti", maintain_order="left")

    @cached_property
    def touched(self) -> list[str]:
        """The nodes that stay, and that gain or lose a fact as its subject or take in another node."""
        subjects = {*self.fates["subject"], *self.arrivals["subject"], *self.absorbed}
        return sorted(subjects - self.heirs.keys())

    def summary(self) -> str:
        edits = canonical_facts(self.review.edits)
        has_old, has_new = (pl.col(kind).is_not_null() for kind in ("kind", "new_kind"))
        added = edits.remove(has_old).n_unique(NEW)
        removed, replaced = (edits.filter(has_old, k).n_unique(FACT_COLUMNS) for k in (~has_new, has_new))
        text = f"Added {counted(added, 'fact')}, removed {removed:,} and replaced {replaced:,}. "
        return text + f"Merged away {' and '.join(self._merged())}."

    def _merged(self) -> Iterator[str]:
        yield counted(len(self.heirs), "node")
        if relations := survivors(self.rounds[0].filter(kind=RELATION)):
            yield counted(len(relations), "relation")
