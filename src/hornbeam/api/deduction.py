"""Deducing with rules."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import polars as pl

from hornbeam.api.graphs import read, read_facts
from hornbeam.api.predictors import attached
from hornbeam.api.rule_sets import as_rule_set, without_priors
from hornbeam.cluster.connection import Cluster
from hornbeam.deduction.chase import Chase
from hornbeam.deduction.conflicts import find_conflicts, has_conflict
from hornbeam.deduction.facts_table import NO_FACTS, deduced_facts
from hornbeam.deduction.feedback import feedback_table
from hornbeam.deduction.live import LiveChase
from hornbeam.deduction.proof import Proof
from hornbeam.deduction.why import Miss, nearest_miss, prove
from hornbeam.formats.files import PathLike
from hornbeam.graph import EDGE
from hornbeam.matching.unknown_names import warn_of_unknown_names
from hornbeam.matching.vocabulary import Predicate
from hornbeam.rules.printer import format_literal
from hornbeam.rules.syntax import Contradiction, Edge, Label, Literal, Rule, Same, variables_of
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import counted, notice
from hornbeam.runtime.workers import Workers


class Deduction:
    """What follows from a graph and rules. Tables are made when they are first asked for."""

    def __init__(self, chase: Chase, threads: int | None = None) -> None:
        self._live = LiveChase(chase, threads)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of a cluster's workers. A result on one machine holds nothing that needs closing."""

    @property
    def _chase(self) -> Chase:
        return self._live.chase

    @cached_property
    def facts(self) -> pl.DataFrame:
        """What the graph did not hold: `subject relation object kind`.

        With conflicts these are the facts of the fixpoint, and some rest on what is contradicted.
        """
        return pl.concat(self.iter_facts())

    def iter_facts(self) -> Iterator[pl.DataFrame]:
        """`facts` in parts of about 250,000 rows, for a result too large to hold as text."""
        return deduced_facts(self._chase, self._live.threads)

    def count(self, relation: str) -> int:
        """The number of a relation's edges, stored or deduced."""
        store, predicate = self._chase.store, Predicate(EDGE, relation)
        return store.count(store.label(predicate)) if predicate in store.vocabulary else 0

    @cached_property
    def has_conflicts(self) -> bool:
        return has_conflict(self._chase)

    @cached_property
    def _conflicts(self) -> tuple[pl.DataFrame, list[Proof]]:
        return find_conflicts(self._chase)

    @property
    def conflicts(self) -> pl.DataFrame:
        """Each conflict once: `rule kind nodes values facts`."""
        return self._conflicts[0]

    @property
    def conflict_proofs(self) -> list[Proof]:
        """The proof of each row of `conflicts`."""
        return self._conflicts[1]

    @property
    def feedback(self) -> pl.DataFrame:
        """Examples for the predictors to learn from: `subject relation object predictor truth`."""
        return feedback_table(self._chase, self.conflict_proofs)

    def why(self, fact: str | Literal | tuple[str, str, str]) -> Proof | Miss:
        """A shallowest proof of a fact or, if it does not follow, the nearest miss. See `.holds`.

        Args:
            fact: A literal without variables, such as `"friend(Bob, Eva)"` or `'Parka.brand = "Nord"'`, or
                a triple. `"false"` asks for the first conflict, and `"A = B"` for a key that joins two nodes.
        """
        literal = as_fact(fact)
        if isinstance(literal, Contradiction | Same):
            proof = self._conflict_proof(literal)
        else:
            proof = prove(self._chase, literal)
        if proof is None and self._live.is_as_read:
            asked = Rule((), (literal,), origin=format_literal(literal))
            warn_of_unknown_names(self._chase.store.graph, [asked], defining=self._chase.rules)
        return proof or nearest_miss(self._chase, literal)

    def _conflict_proof(self, literal: Contradiction | Same) -> Proof | None:
        wanted = (literal, Same(literal.right, literal.left)) if isinstance(literal, Same) else None
        return next((p for p in self.conflict_proofs if wanted is None or p.fact in wanted), None)

    def update(self, add: Any = None, remove: Any = None, *, to: Any = None) -> pl.DataFrame:
        """Change the stored facts, and return what that changed: `subject relation object kind change`.

        The result is then that of deducing afresh. If an error stops the batch, it is as before.

        Args:
            add: Facts in any form that `read` takes. A fact that is also in `remove` stays.
            remove: The same. A stored fact that still follows becomes a deduced one.
            to: In place of both, the whole new graph.
        """
        return self._apply(*self._tables(add, remove, to))

    def _tables(self, add: Any, remove: Any, to: Any) -> tuple[pl.DataFrame, pl.DataFrame]:
        require(to is None or (add is None and remove is None), "Give either --to, or --add and --remove.")
        if to is not None:
            return self._live.difference(read_facts(read(to)))
        return NO_FACTS if add is None else read_facts(add), NO_FACTS if remove is None else read_facts(
            remove
        )

    def _apply(self, add: pl.DataFrame, remove: pl.DataFrame, quiet: bool = False) -> pl.DataFrame:
        for table in ("facts", "has_conflicts", "_conflicts"):
            vars(self).pop(table, None)
        return self._live.update(add, remove, quiet)

    def save(self, path: PathLike, *, keep_going: bool = False) -> None:
        """Write a store, for `open_store`. Without `keep_going`, it refuses a batch with conflicts."""
        from hornbeam.api.stores import save_store

        require(
            keep_going or not self.has_conflicts,
            "There are conflicts. Resolve them, or pass keep_going=True.",
        )
        save_store(self._live, path, keep_going)

    def _repr_html_(self) -> str:
        from hornbeam.reporting.notebook import tables_html

        return tables_html({"new fact": self.facts, "conflict": self.conflicts})

    def __repr__(self) -> str:
        conflicts = counted(len(self.conflicts), "conflict")
        return f"<Deduction: {counted(sum(map(len, self.iter_facts())), 'new fact')}, {conflicts}>"


def as_fact(fact: str | Literal | tuple[str, str, str]) -> Literal:
    from hornbeam.rules.parser import parse_literal

    if isinstance(fact, tuple):
        return Edge(fact[1], fact[0], fact[2])
    literal = parse_literal(fact) if isinstance(fact, str) else fact
    require(
        not list(variables_of(literal)),
        f"{format_literal(literal)} has a variable. Name a node in its place.",
    )
    is_wildcard = isinstance(literal, Edge | Label) and None in (
        getattr(literal, "relation", ""),
        getattr(literal, "label", ""),
    )
    require(not is_wildcard, f"{format_literal(literal)} has a wildcard. Name the relation or label.")
    return literal


def deduce(
    graph: Any,
    rules: Any,
    *,
    predictors: Mapping[str, Any] | None = None,
    min_confidence: float | None = None,
    max_facts: int | None = None,
    threads: int | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    partition: str | None = None,
) -> Deduction:
    """Enforce every rule on every match until nothing changes.

    Args:
        graph: A `Graph`, or anything that `read` takes.
        rules: A `RuleSet`, rules, rule text, or the path of a rule file.
        predictors: By the name that rules use: an object with `predicts(subjects, relation, objects)`, a
            trained model, or triples.
        min_confidence: Leave out rules whose confidence is lower. A rule without one is certain.
        max_facts: Stop with an error past this many new facts. The default is what memory holds.
        workers: Deduce in this many new processes, each with a fragment of the graph.
        scheduler: Deduce on a Dask cluster: its address, or a `Client`. On either kind of cluster, `graph`
            may be a folder of Parquet files, and the result should be closed.
        partition: On a cluster, an attribute: nodes with the same value stay on one worker.
    """
    if cluster := Cluster(workers, scheduler):
        from hornbeam.api.cluster import deduce_on_cluster

        chosen = chosen_rules(rules, min_confidence)
        return deduce_on_cluster(cluster, graph, chosen, predictors, max_facts, threads, partition)
    require(partition is None, "--partition needs --workers or --scheduler.")
    graph = read(graph)
    chosen = chosen_rules(rules, min_confidence)
    warn_of_unknown_names(graph, chosen, defining=chosen)
    with Workers(threads) as pool:
        chase = Chase(graph, chosen, attached(predictors, graph, threads), max_facts, pool.threads)
        chase.run(pool)
    return Deduction(chase, threads)


def chosen_rules(rules: Any, min_confidence: float | None = None) -> Sequence[Rule]:
    """The rules that can be enforced, and are confident enough."""
    require(min_confidence is None or 0 <= min_confidence <= 1, "--min-confidence must be from 0 to 1.")
    given, floor = without_priors(as_rule_set(rules)), min_confidence or 0
    chosen = [rule for rule in given if rule.confidence is None or rule.confidence >= floor]
    if not chosen:
        notice(f"No rule reaches --min-confidence {floor:g}." if given else "There are no rules.")
    return chosen
