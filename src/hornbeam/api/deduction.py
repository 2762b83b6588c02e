"""Deducing with rules."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, Unpack

import polars as pl

from hornbeam.api.graphs import read, read_facts
from hornbeam.cluster.connection import Cluster
from hornbeam.deduction.attaching import attached
from hornbeam.deduction.backend import Backend
from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.explain.conflicts import NO_CONFLICTS, find_conflicts, has_conflict, prove_broken_key
from hornbeam.deduction.explain.feedback import feedback_table
from hornbeam.deduction.explain.proof import Proof
from hornbeam.deduction.explain.why import Miss, prove
from hornbeam.deduction.spelling import as_written, deduced_spellings
from hornbeam.deduction.store.files import Manifest, save_store
from hornbeam.deduction.undecided import undecided_comparisons
from hornbeam.deduction.updates.batches import Batch, read_batch
from hornbeam.deduction.updates.maintained import MaintainedChase, difference
from hornbeam.graph.columns import FACT_COLUMNS
from hornbeam.graph.graph import Graph
from hornbeam.io.files import RDF_FORMATS, PathLike, atomic_folder, ending_of
from hornbeam.io.graphs.options import ReadArguments, ReadOptions
from hornbeam.io.graphs.scopes import blank_nodes
from hornbeam.io.graphs.writer import write_facts
from hornbeam.io.overwriting import check_replaceable
from hornbeam.io.rules.rule_set import as_rule_set, without_priors
from hornbeam.io.tables.formats import CountedParts
from hornbeam.rules.printer import format_literal
from hornbeam.rules.syntax import Contradiction, Edge, Label, Literal, Rule, Same, variables_of
from hornbeam.rules.unknown_names import warn_of_unknown_names
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import counted, notice
from hornbeam.runtime.workers import Workers


class Deduction:
    """What follows from a graph and rules. Tables are made when they are first asked for."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._has_updates = False
        self._saved: list[Manifest] = []
        """The stores that hold nothing that this result lacks, and so may be replaced by it."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of a cluster's workers. A result on one machine holds nothing that needs closing."""

        self._backend.close()

    @cached_property
    def facts(self) -> pl.DataFrame:
        """What the graph did not hold: `subject relation object kind`.

        With conflicts these are the facts of the fixpoint, and some rest on what is contradicted.
        """
        return pl.concat(self.iter_facts())

    def iter_facts(self) -> Iterator[pl.DataFrame]:
        """`facts` in parts of about 250,000 rows, for a result too large to hold as text."""
        return (as_written(part, self._spellings) for part in self._backend.deduced())

    @cached_property
    def _spellings(self) -> pl.DataFrame:
        return deduced_spellings(self._backend, self._backend.rules)

    def to_graph(self) -> Graph:
        """The stored facts together with the deduced ones."""
        return Graph.from_facts(pl.concat([self._backend.stored_facts(), self.facts]), self._backend.notation)

    def write(self, path: PathLike, base: str | None = None, *, force: bool = False) -> int:
        """Write `facts` as `hornbeam.write` would, a part at a time, and return the number of rows."""
        check_replaceable(path, force)
        write_facts(parts := CountedParts(self.iter_facts()), path, base, self._backend.notation.schemes)
        if ending_of(path) in RDF_FORMATS and (blanks := blank_nodes(self.facts)):
            notice(
                f"{path}: the new facts name {counted(len(blanks), 'blank node')}, which another RDF file "
                "cannot refer to. To keep them attached, write the input too, with --with-input."
            )
        return parts.rows

    def write_parts(self, path: PathLike) -> int:
        """Write `facts` as a new folder of Parquet files, and return the number of rows.

        On a cluster the workers write them, and must see the folder under the same path.
        """
        with atomic_folder(path) as folder:
            return self._backend.write_parts(folder, self._spellings)

    def count(self, relation: str) -> int:
        """The number of a relation's edges, stored or deduced."""
        return self._backend.count(relation)

    @cached_property
    def _behind_conflicts(self) -> Chase | None:
        return self._backend.behind_conflicts()

    @cached_property
    def has_conflicts(self) -> bool:
        return self._behind_conflicts is not None and has_conflict(self._behind_conflicts)

    @cached_property
    def _conflicts(self) -> tuple[pl.DataFrame, list[Proof]]:
        return (
            (NO_CONFLICTS, []) if self._behind_conflicts is None else find_conflicts(self._behind_conflicts)
        )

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
        return feedback_table(self._backend.behind_feedback(), self.conflict_proofs)

    def why(self, fact: str | Literal | tuple[str, str, str]) -> Proof | Miss:
        """A shallowest proof of a fact or, if it does not follow, the nearest miss. See `.holds`.

        Args:
            fact: A literal without variables, such as `"friend(Bob, Eva)"` or `'Parka.brand = "Nord"'`, or
                a triple. `"false"` asks for the first conflict, and `"A = B"` for a key that joins two nodes.
        """
        literal = as_fact(fact)
        if isinstance(literal, Same):
            proof = self._behind_conflicts and prove_broken_key(self._behind_conflicts, literal)
        elif isinstance(literal, Contradiction):
            proof = next((proof for proof in self.conflict_proofs), None)
        else:
            proof = prove(self._backend.behind_fact(literal), literal)
        return proof or self._backend.miss(literal)

    def update(
        self,
        add: Any = None,
        remove: Any = None,
        *,
        to: Any = None,
        nodes: Any = None,
        **options: Unpack[ReadArguments],
    ) -> pl.DataFrame:
        """Change the stored facts, and return what that changed: `subject relation object kind change`.

        The result is then that of deducing afresh. If an error stops the batch, it is as before.

        Args:
            add: Facts in any form that `read` takes. A fact that is also in `remove` stays. The blank nodes
                of an RDF file, and the unknown values of any source, are new ones.
            remove: The same. A stored fact that still follows becomes a deduced one.
            to: In place of both, the whole new graph.
            nodes: Tables of nodes to add, or those of the new graph.
            options: How to read all these, as for `read`.
        """
        return self._apply(self._read_batch(add, remove, to, nodes, options))

    def _read_batch(self, add: Any, remove: Any, to: Any, nodes: Any, options: ReadArguments) -> Batch:
        require(to is None or (add is None and remove is None), "Give either --to, or --add and --remove.")
        if to is not None:
            graph = read(to, nodes=nodes, **options)
            return Batch(*difference(self._backend.stored_facts(), read_facts(graph)), graph.notation)
        return read_batch(self._backend, add, remove, nodes, ReadOptions(**options))

    def _apply(self, batch: Batch) -> pl.DataFrame:
        before = self._spellings
        self._forget_tables()
        changes = self._backend.update(batch.add, batch.remove)
        self._backend.notation = replace(batch.notation, spellings=self._backend.notation.spellings)
        self._has_updates = True
        if before.is_empty() and self._spellings.is_empty():
            return changes
        added, removed = (changes.filter(change=word) for word in ("added", "removed"))
        return pl.concat([as_written(added, self._spellings), as_written(removed, before)]).sort(FACT_COLUMNS)

    def _forget_tables(self) -> None:
        for table in ("facts", "has_conflicts", "_conflicts", "_behind_conflicts", "_spellings"):
            vars(self).pop(table, None)

    def save(self, path: PathLike, *, keep_going: bool = False, force: bool = False) -> None:
        """Write a store, for `open_store`.

        Args:
            keep_going: Allow conflicts, now and in later batches.
            force: Replace a store that has taken updates.
        """
        if not isinstance(self._backend, MaintainedChase):
            raise HornbeamError("A store belongs to one machine. Deduce without a cluster to save one.")
        require(
            keep_going or not self.has_conflicts,
            "There are conflicts. Resolve them, or pass keep_going=True.",
        )
        self._saved.append(
            save_store(self._backend, path, keep_going, self._has_updates, None if force else self._saved)
        )

    def _repr_html_(self) -> str:
        from hornbeam.reporting.notebook import tables_html

        return tables_html({"new fact": self.facts, "conflict": self.conflicts})

    def __repr__(self) -> str:
        try:
            conflicts = counted(len(self.conflicts), "conflict")
            facts = counted(sum(map(len, self.iter_facts())), "new fact")
        except HornbeamError as error:  # A cluster's result may be closed.
            return f"<Deduction: {error}>"
        return f"<Deduction: {facts}, {conflicts}>"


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
        from hornbeam.deduction.distributed.starting import chase_on_cluster

        chosen = chosen_rules(rules, min_confidence)
        return Deduction(chase_on_cluster(cluster, graph, chosen, predictors, max_facts, threads, partition))
    require(partition is None, "--partition needs --workers or --scheduler.")
    graph = read(graph)
    chosen = chosen_rules(rules, min_confidence)
    warn_of_unknown_names(graph, chosen, defining=chosen)
    with Workers(threads) as pool:
        chase = Chase(graph, chosen, attached(predictors, graph, threads), max_facts, pool.threads)
        chase.run(pool)
    for doubt in undecided_comparisons(chase.base, chase.clauses.translations):
        notice(f"Warning: {doubt}")
    return Deduction(MaintainedChase(chase, threads))


def chosen_rules(rules: Any, min_confidence: float | None = None) -> Sequence[Rule]:
    """The rules that can be enforced, and are confident enough."""
    require(min_confidence is None or 0 <= min_confidence <= 1, "--min-confidence must be from 0 to 1.")
    given, floor = without_priors(as_rule_set(rules)), min_confidence or 0
    chosen = [rule for rule in given if rule.confidence is None or rule.confidence >= floor]
    if not chosen:
        notice(f"No rule reaches --min-confidence {floor:g}." if given else "There are no rules.")
    elif len(chosen) < len(given):
        notice(f"Left out {counted(len(given) - len(chosen), 'rule')} below --min-confidence {floor:g}.")
    return chosen
