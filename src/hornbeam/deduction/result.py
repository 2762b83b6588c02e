"""`Deduction`: what follows from a graph and rules, whichever back end holds it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, Unpack

import polars as pl

from hornbeam.deduction.backend import Backend
from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.chase.spelling import as_written, deduced_spellings
from hornbeam.deduction.explain.conflicts import find_conflicts, has_conflict, no_conflicts, prove_broken_key
from hornbeam.deduction.explain.feedback import feedback_table
from hornbeam.deduction.explain.proof import Proof
from hornbeam.deduction.explain.why import Miss, as_fact, prove
from hornbeam.deduction.store.files import OpenStore, save_store
from hornbeam.deduction.store.folder import has_updates
from hornbeam.deduction.updates.batches import Batch, read_batch
from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL, NODE, concat_facts
from hornbeam.graph.graph import Graph
from hornbeam.io.files import RDF_FORMATS, PathLike, atomic_folder, ending_of
from hornbeam.io.graphs.options import ReadArguments, ReadOptions
from hornbeam.io.graphs.reading import read
from hornbeam.io.graphs.scopes import NAMES_BLANK_NODE, blank_nodes
from hornbeam.io.graphs.writer import write_facts
from hornbeam.io.notebook import tables_html
from hornbeam.io.overwriting import check_replaceable
from hornbeam.io.tables.formats import CountedParts
from hornbeam.rules.prefixes import using_prefixes
from hornbeam.rules.syntax import Contradiction, Literal, Same
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import counted, notice


class ConflictError(HornbeamError):
    """A batch would bring conflicts into a store that does not keep going. The store is unchanged."""

    def __init__(self, conflicts: pl.DataFrame) -> None:
        super().__init__(
            "The batch brings conflicts, so the store is unchanged. See this error's `conflicts`."
        )
        self.conflicts = conflicts


class Deduction:
    """What follows from a graph and rules. Tables are made when they are first asked for."""

    def __init__(self, backend: Backend, store: OpenStore | None = None) -> None:
        """With a `store`, `update` also writes its batch there."""
        self._backend, self._store = backend, store
        self._has_updates = store is not None and has_updates(store.manifest)
        self._saved = [store.manifest] if store else []
        """The manifests of stores that this result may replace without losing an update."""
        self.keep_going = bool(store and store.manifest["keep_going"])
        """Whether its store accepts a batch that brings conflicts."""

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
        return Graph.from_facts(
            concat_facts([self._backend.stored_facts(), self.facts]), self._backend.notation
        )

    def write(self, path: PathLike, base: str | None = None, *, force: bool = False) -> int:
        """Write `facts` as `hornbeam.write` would, a part at a time, and return the number of rows."""
        check_replaceable(path, force)
        notation, blanks = self._backend.notation, set[str]()

        def noting_blanks(part: pl.DataFrame) -> pl.DataFrame:
            if ending_of(path) in RDF_FORMATS:
                blanks.update(blank_nodes(part.filter(NAMES_BLANK_NODE)))
            return part

        parts = CountedParts(map(noting_blanks, self.iter_facts()))
        write_facts(parts, path, base, notation.schemes, notation.prefixes)
        if blanks:
            notice(
                f"{path}: the new facts name {counted(len(blanks), 'blank node')}, which another RDF file "
                "cannot refer to. To keep them attached, write the input too: `to_graph()`, "
                "or `hornbeam deduce --with-input`."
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

    @property
    def merges(self) -> pl.DataFrame:
        """The names that `@merge` rules made one node: `group node`. A group is called by its first name."""
        return self._backend.merges()

    @cached_property
    def _behind_conflicts(self) -> Chase | None:
        return self._backend.behind_conflicts()

    @cached_property
    def has_conflicts(self) -> bool:
        """Whether there is a conflict that is more than a warning."""
        return self._behind_conflicts is not None and has_conflict(self._behind_conflicts)

    @cached_property
    def _conflicts(self) -> tuple[pl.DataFrame, list[Proof]]:
        chase = self._behind_conflicts
        with using_prefixes(self.prefixes, with_dots=True):
            table, proofs = find_conflicts(chase) if chase else (no_conflicts(self._backend.rules), [])
        return table, [replace(proof, prefixes=self.prefixes) for proof in proofs]

    @property
    def prefixes(self) -> Mapping[str, str]:
        """Those of the graph and the ontology. Proofs and conflicts are spelled with them."""
        return self._backend.notation.prefixes

    @property
    def conflicts(self) -> pl.DataFrame:
        """Each conflict once: `rule kind nodes values facts`, and `severity message` if a rule has either."""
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
        literal = as_fact(fact, self.prefixes)
        if isinstance(literal, Same):
            proof = self._behind_conflicts and prove_broken_key(self._behind_conflicts, literal)
            if (
                not proof
                and literal.left != literal.right
                and any(rule.merges for rule in self._backend.rules)
            ):
                proof = prove(self._backend.behind_fact(literal), literal)
        elif isinstance(literal, Contradiction):
            proof = next(iter(self.conflict_proofs), None)
        else:
            proof = prove(self._backend.behind_fact(literal), literal)
        return replace(proof or self._backend.miss(literal), prefixes=self.prefixes)

    def update(
        self,
        add: Any = None,
        remove: Any = None,
        *,
        to: Any = None,
        nodes: Any = None,
        before_saving: Callable[[pl.DataFrame], None] = lambda changes: None,
        **options: Unpack[ReadArguments],
    ) -> pl.DataFrame:
        """Change the stored facts, and return what that changed: `subject relation object kind change`.

        The result is then that of deducing afresh. If an error stops the batch, it is as before. A store
        refuses a batch that brings a conflict, unless `keep_going` is set.

        Args:
            add: Facts in any form that `read` takes. A fact that is also in `remove` stays. The blank nodes
                of an RDF file, and the unknown values of any source, are new ones.
            remove: The same. A stored fact that still follows becomes a deduced one.
            to: In place of both, the whole new graph.
            nodes: Tables of nodes to add, or those of the new graph.
            before_saving: Gets the changes before a store takes them. If it raises, the batch is undone.
            options: How to read all these, as for `read`.
        """
        if self._store is None:
            changes = self._apply(self._read_batch(add, remove, to, nodes, options))
            self._backend.warn_of_undecided(has_new_values=False)
            return changes
        with self._store.writing():
            batch = self._read_batch(add, remove, to, nodes, options)
            undo, changes = self._backend.undoing(batch.add, batch.remove), self._apply(batch)
            manifest = self._store.manifest
            try:
                if not self.keep_going and self.has_conflicts:
                    raise ConflictError(self.conflicts)
                before_saving(changes)
                self._store.record(batch, changes, self.keep_going)
            except BaseException:
                if self._store.manifest is manifest:
                    self._forget_tables()
                    undo()
                raise
        self._saved.append(self._store.manifest)
        self._backend.warn_of_undecided(not batch.add["kind"].is_in([EDGE, LABEL, NODE]).all())
        return changes

    @property
    def last_changes(self) -> pl.DataFrame:
        """What the last `update` of its store returned."""
        if self._store is None:
            raise HornbeamError("Only a store keeps its last changes. `update` returns them.")
        return self._store.folder.last_changes()

    def _read_batch(self, add: Any, remove: Any, to: Any, nodes: Any, options: ReadArguments) -> Batch:
        require(to is None or (add is None and remove is None), "Give either `to=`, or `add=` and `remove=`.")
        if to is not None:
            graph = read(to, nodes=nodes, **options)
            notation = replace(graph.notation, prefixes={**self.prefixes, **graph.notation.prefixes})
            return Batch(*self._backend.batch_to(graph), notation)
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
        require(
            keep_going or not self.has_conflicts,
            "There are conflicts. Resolve them, or pass `keep_going=True`.",
        )
        self._saved.append(
            save_store(self._backend, path, keep_going, self._has_updates, None if force else self._saved)
        )
        if self._store and self._store.folder.manifest() == self._saved[-1]:
            self._store.manifest = self._saved[-1]

    def _repr_html_(self) -> str:
        return tables_html({"new fact": self.facts, "conflict": self.conflicts})

    def __repr__(self) -> str:
        try:
            conflicts = counted(len(self.conflicts), "conflict")
            facts = counted(sum(map(len, self.iter_facts())), "new fact")
        except HornbeamError as error:  # A cluster's result may be closed.
            return f"<Deduction: {error}>"
        return f"<Deduction: {facts}, {conflicts}>"
