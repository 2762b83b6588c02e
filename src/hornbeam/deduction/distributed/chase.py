"""The client's side of a chase on a team. It holds the rules and the predictors, and no deduced facts."""

import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any

import polars as pl

from hornbeam.cluster.team import Team
from hornbeam.deduction.backend import ChaseInputs
from hornbeam.deduction.chase.chase import Chase, chased
from hornbeam.deduction.chase.merging import merged_groups
from hornbeam.deduction.chase.spelling import write_part
from hornbeam.deduction.distributed import evidence
from hornbeam.deduction.distributed.asking import Asker
from hornbeam.deduction.distributed.fragment import QUESTION_SCHEMA, Fragment, Task, faults_of
from hornbeam.deduction.distributed.revision import can_revise
from hornbeam.deduction.distributed.shares import Share
from hornbeam.deduction.distributed.stored_graph import StoredGraph, written_facts
from hornbeam.deduction.distributed.worker import WorkerState
from hornbeam.deduction.explain.why import Miss
from hornbeam.deduction.updates.batches import batch_of_edges
from hornbeam.deduction.updates.changes import notice_absent
from hornbeam.deduction.updates.difference import difference
from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL, NO_EDGE_PROPERTIES, NO_FACTS, NODE, fact_rows
from hornbeam.graph.edge_properties import edge_properties_in
from hornbeam.graph.graph import Graph
from hornbeam.graph.iris import BLANK
from hornbeam.graph.names import Names
from hornbeam.graph.notation import Notation, split_spellings
from hornbeam.graph.values import UNKNOWN
from hornbeam.io.graphs.reading import read_facts
from hornbeam.io.graphs.scopes import blank_nodes
from hornbeam.prediction.predictor import Predictor
from hornbeam.rules.functions import AS_WRITTEN
from hornbeam.rules.strata import copied_attributes
from hornbeam.rules.syntax import (
    Attribute,
    Call,
    Comparison,
    Edge,
    Label,
    Literal,
    NamedEdge,
    Rule,
    Triple,
    format_literal,
    has_class_variable,
    local_name,
    parts_in,
    place_of,
)
from hornbeam.rules.unknown_names import warn_of_unknown_names
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import notice
from hornbeam.storage.fact_base import FactBase


class _Unexplained(Miss):
    def __str__(self) -> str:
        return f"{format_literal(self.fact)} does not follow. A cluster does not look for the nearest miss."


def refuse_on_cluster(rules: Sequence[Rule]) -> None:
    for rule in rules:
        forms = ["@merge"] if rule.merges else []
        for part in parts_in(rule.head + rule.body):
            if isinstance(part, NamedEdge) or (isinstance(part, Call) and part.function in AS_WRITTEN):
                forms.append(part.function if isinstance(part, Call) else "as")
            elif has_class_variable(part):
                forms.append("rdf:type(?x, ?c)")
            elif isinstance(part, Triple) or local_name(part):
                forms.append("triple" if isinstance(part, Triple) else f"local:{local_name(part)}")
        if forms:
            raise HornbeamError(f"{place_of(rule)}\nA cluster cannot run `{forms[0]}`. Deduce without one.")


class TeamChase:
    """The `Backend` of a cluster. Its `notation` spells only the values that heads may copy."""

    def __init__(
        self,
        team: Team,
        share: Share,
        stored: StoredGraph,
        rules: Sequence[Rule],
        predictors: Mapping[str, Predictor],
        max_facts: int | None,
        partition: str | None,
        notation: Notation,
    ) -> None:
        require(max_facts is None or max_facts >= 1, "`max_facts=` must be at least 1.")
        refuse_on_cluster(rules)
        self.team, self.rules, self.max_facts = team, list(rules), max_facts
        self._stored, self._predictors = stored, predictors
        self._asker = Asker(self.rules, predictors)
        task = Task(self.rules, self._asker.lazy, max_facts, partition)
        shares = replace(share, predicted=self._asker.said()).divided(team.size)
        team.start(WorkerState.loaded, [(own, task) for own in shares])
        spellings = [notation.of_attributes(copied_attributes(self.rules)), *team.run(WorkerState.spellings)]
        self.notation = replace(notation, spellings=pl.concat(spellings))
        self.resources = ExitStack()
        """What `close` lets go of, such as the workers that were started for this chase."""
        self._release = weakref.finalize(self, self.resources.close)
        self._has_operations = self._on_fragments(attrgetter("logic.has_operations"))[0]

    def run(self, quiet: bool = False) -> None:
        """Chase to the fixpoint. `quiet` leaves out the warnings about the rules."""
        if not quiet:
            names = {key: Names.of(pl.Series(known, dtype=pl.String)) for key, known in self._names().items()}
            outline = replace(Graph.from_facts(NO_FACTS), **names)  # type: ignore[arg-type]
            warn_of_unknown_names(outline, self.rules, defining=self.rules)
        self._settle()
        if not quiet:
            self.warn_of_undecided(has_new_values=True)

    def _names(self) -> dict[str, list[str]]:
        return dict(self.team.run(WorkerState.names)[0])

    def _on_fragments(self, program: Any, *arguments: Any) -> list[Any]:
        return self.team.run(WorkerState.on_fragment, program, *arguments)

    def _settle(self) -> None:
        yeses = pl.DataFrame(schema=QUESTION_SCHEMA)
        try:
            while (questions := self._on_fragments(Fragment.settle, yeses))[0] is not None:
                yeses = self._asker.answer(pl.concat(questions))
        except BaseException:
            self.team.close()  # The fragments are short of the fixpoint, and must not be read.
            raise

    def count(self, relation: str) -> int:
        return sum(self.team.run(WorkerState.count, relation))

    def merges(self) -> pl.DataFrame:
        return merged_groups(FactBase(Graph.from_facts(NO_FACTS)))

    def warn_of_undecided(self, has_new_values: bool) -> None:
        if self._has_operations:
            self._on_fragments(evidence.may_have_conflict)  # No round has worked out the denials' formulas.
            by_place = {
                fault.rpartition("` ")[0]: fault
                for faults in self._on_fragments(faults_of)
                for fault in faults
            }
            for fault in by_place.values():
                notice(fault)

    def close(self) -> None:
        self._release()

    def stored_facts(self) -> pl.DataFrame:
        return written_facts(self._stored.current())

    def batch_to(self, graph: Graph) -> tuple[pl.DataFrame, pl.DataFrame]:
        return difference(self.stored_facts(), read_facts(graph))

    def inputs(self) -> ChaseInputs:
        graph, own = self._stored.current(), self.notation
        # Only reading a folder here tells the kinds that its tables of nodes declare.
        self.notation = replace(own, declared_kinds={**graph.notation.declared_kinds, **own.declared_kinds})
        return ChaseInputs(graph, self.rules, self._predictors, self.max_facts)

    def undoing(self, add: pl.DataFrame, remove: pl.DataFrame) -> Callable[[], None]:
        graph, notation = self._stored.current(), self.notation

        def undo() -> None:
            with suppress(HornbeamError):  # The cluster failed, and the result is closed.
                self.update(*difference(self.stored_facts(), written_facts(graph)))
                self.notation = notation

        return undo

    def _stored_where(self, condition: pl.Expr) -> pl.DataFrame:
        parts: list[pl.DataFrame] = self.team.run(WorkerState.stored_where, condition)
        return pl.concat(parts)

    def blank_nodes(self) -> set[str]:
        has_blank = pl.any_horizontal(pl.col("subject", "object").str.starts_with(BLANK))
        return blank_nodes(self._stored_where(has_blank))

    def highest_unknown(self) -> int:
        numbers = self._stored_where(pl.col("kind") == UNKNOWN)["object"].str.slice(1)
        return max(numbers.cast(pl.Int64), default=-1)

    def values_of(self, attributes: list[str]) -> pl.DataFrame:
        return self._stored_where(pl.col("relation").is_in(attributes) & ~pl.col("kind").is_in([EDGE, LABEL]))

    def deduced(self) -> Iterator[pl.DataFrame]:
        sizes = self.team.run(WorkerState.part_sizes)
        if not any(sizes):
            yield NO_FACTS
        for member, parts in enumerate(sizes):
            for part in range(len(parts)):
                yield pl.read_ipc(self.team.run(WorkerState.part, member, part)[member])

    def write_parts(self, folder: Path, spellings: pl.DataFrame) -> int:
        sizes = [size for parts in self.team.run(WorkerState.part_sizes) for size in parts]
        self.team.run(WorkerState.write_parts, folder, spellings)
        require(
            len(list(folder.iterdir())) == len(sizes),
            "The workers' files are not in the folder. Every worker must see it under the same path.",
        )
        if not sizes:
            write_part(NO_FACTS, spellings, folder, 0)
        return sum(sizes)

    def update(self, add: pl.DataFrame, remove: pl.DataFrame) -> pl.DataFrame:
        batch = add, remove
        # Whether the last of some parallel edges goes is for the client to say.
        has_properties = len(edge_properties_in(remove)) > 0
        properties = self._stored.current().edge_properties if has_properties else NO_EDGE_PROPERTIES
        add, remove, _ = batch_of_edges(properties, add, remove)
        remove, copied = split_spellings(remove)[0], list(copied_attributes(self.rules))
        notation = self.notation.updated(
            add.filter(pl.col("relation").is_in(copied)),
            remove,
            lambda facts: self.values_of(copied).join(facts, FACT_COLUMNS, "semi"),
        )
        add = split_spellings(add)[0].unique(maintain_order=True)
        remove = remove.unique(maintain_order=True).join(add, FACT_COLUMNS, "anti", maintain_order="left")
        in_place = self._on_fragments(can_revise, set(add["kind"].unique()), len(add) + len(remove))[0]
        said = None if in_place else self._asker.said()
        removed = sum(self.team.run(WorkerState.begin_update, add, remove, said))
        notice_absent(int((remove["kind"] != NODE).sum()) - removed)
        self._settle()
        self.notation = notation
        self._stored.pending.append(batch)
        changes: list[pl.DataFrame] = self.team.run(WorkerState.finish_update)
        return pl.concat(changes).sort(FACT_COLUMNS)

    def behind_conflicts(self) -> Chase | None:
        if self._has_operations:
            return self._chased_whole() if self._on_fragments(evidence.may_have_conflict)[0] else None
        parts = self._on_fragments(evidence.behind_conflicts)
        return None if parts[0] is None else self._chased(parts)

    def behind_feedback(self) -> Chase:
        if self._has_operations:
            return self._chased_whole()
        return self._chased(self._on_fragments(evidence.behind_feedback))

    def miss(self, fact: Literal) -> Miss:
        return _Unexplained(fact)

    def behind_fact(self, fact: Literal) -> Chase:
        is_stored_kind = isinstance(fact, Edge | Label | Attribute | Comparison)
        require(is_stored_kind, "On a cluster, ask about an edge, a label or an attribute.")
        if self._has_operations:
            return self._chased_whole()
        return self._chased(self._on_fragments(evidence.behind_fact, fact))

    def _chased_whole(self) -> Chase:
        """No part of a graph can show that something is absent, so these proofs need all of it."""
        return self._chased([self._stored_where(pl.lit(True))])

    def _chased(self, parts: list[pl.DataFrame]) -> Chase:
        named = fact_rows(pl.Series(self._names()["nodes"], dtype=pl.String), "", "", NODE)
        graph = Graph.from_facts(pl.concat([*parts, named]))
        return chased(graph, self.rules, self._asker.remembered(), self.max_facts, None)
