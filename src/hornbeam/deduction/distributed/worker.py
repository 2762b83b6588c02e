"""The programs that the client runs on every member."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from hornbeam.cluster.team import Exchanges, Seat
from hornbeam.deduction.chase.spelling import write_part
from hornbeam.deduction.distributed.fragment import Fragment, Task
from hornbeam.deduction.distributed.results import Assembly, assemble_result
from hornbeam.deduction.distributed.revision import Reviser
from hornbeam.deduction.distributed.shares import Share
from hornbeam.deduction.updates.changes import changes_between, unnumbered, without
from hornbeam.graph.columns import EDGE, LABEL, NO_FACTS, NODE
from hornbeam.graph.rows import NO_ROWS, RANK
from hornbeam.graph.vocabulary import ATTRIBUTE, LISTED, Predicate


@dataclass
class WorkerState:
    """What a member keeps between programs."""

    fragment: Fragment
    assembly: Assembly | None = None
    reviser: Reviser | None = None
    before: pl.DataFrame | None = None
    """While an update chases afresh, the deduced facts as they were."""

    @classmethod
    def loaded(cls, seat: Seat, share: Share, task: Task) -> Exchanges[Self]:
        return cls((yield from Fragment.loaded_from(seat, share, task)))

    def on_fragment(self, program: Any, *arguments: Any) -> Any:
        return program(self.fragment, *arguments)

    def names(self) -> dict[str, list[str]]:
        graph = self.fragment.base.graph
        names = {"relations": graph.relations, "labels": graph.labels, "attributes": graph.attributes}
        return {"nodes": self.fragment.existing} | {field: list(known) for field, known in names.items()}

    def count(self, relation: str) -> int:
        base, placement, predicate = self.fragment.base, self.fragment.placement, Predicate(EDGE, relation)
        return len(placement.own_rows(base.arc(predicate))) if predicate in base.vocabulary else 0

    def part_sizes(self) -> Exchanges[list[int]]:
        self.assembly = self.assembly or (yield from assemble_result(self.fragment))
        return [len(part) for part in self.assembly.parts]

    def part(self, member: int, part: int) -> Exchanges[bytes]:
        """The table as Arrow. Compressing it costs less than sending it whole."""
        assert self.assembly is not None
        table = yield from self.assembly.table(part if member == self.fragment.seat.number else None)
        return table.write_ipc(None, compression="lz4").getvalue()

    def write_parts(self, folder: Path, spellings: pl.DataFrame) -> Exchanges[None]:
        counts = yield from self.fragment.seat.gather(len((yield from self.part_sizes())))
        assert self.assembly is not None
        for part in range(max(counts)):
            if len(facts := (yield from self.assembly.table(part))):
                write_part(facts, spellings, folder, sum(counts[: self.fragment.seat.number]) + part)

    def begin_update(
        self, add: pl.DataFrame, remove: pl.DataFrame, said: dict[str, pl.DataFrame] | None
    ) -> Exchanges[int]:
        """Return how many stored facts were removed here. The client then has the fragments settle.

        Given the predictors' answers in `said`, the fragments are reloaded. Otherwise they are revised.
        """
        if said is None:
            self.assembly, self.reviser = None, self.reviser or Reviser(self.fragment)
            return (yield from self.reviser.begin(add, remove))
        self.before = yield from self._deduced()
        seat, task = self.fragment.seat, self.fragment.task
        stored = yield from self._stored()
        kept = without(stored, remove)
        removed = len(stored.remove(kind=NODE)) - len(kept.remove(kind=NODE))
        share = Share(add, predicted=said).divided(seat.size)[seat.number]
        share = replace(share, facts=pl.concat([kept, share.facts]))
        self.assembly = self.reviser = None
        del self.fragment, stored
        self.fragment = yield from Fragment.loaded_from(seat, share, task)
        return removed

    def finish_update(self) -> Exchanges[pl.DataFrame]:
        """This member's rows of the table of changes."""
        if self.reviser is not None:
            tables = yield from self.reviser.finish()
        else:
            assert self.before is not None
            before = yield from self._shuffled(self.before)
            tables = before, (yield from self._shuffled((yield from self._deduced())))
            self.before = None
        return changes_between(*(table.unique() for table in tables))

    def spellings(self) -> pl.DataFrame:
        return self.fragment.loaded.spellings

    def stored_where(self, condition: pl.Expr) -> Exchanges[pl.DataFrame]:
        return (yield from self._stored()).filter(condition)

    def _stored(self) -> Exchanges[pl.DataFrame]:
        base = self.fragment.base
        arcs = [*base.vocabulary.arcs_of(EDGE, LABEL, ATTRIBUTE), base.arc(LISTED)]
        rows = np.concatenate([NO_ROWS, *map(self.fragment.placement.own_rows, arcs)])
        return self.fragment.decode(rows[rows[:, RANK] == 0])

    def _deduced(self) -> Exchanges[pl.DataFrame]:
        counts = yield from self.fragment.seat.gather(len((yield from self.part_sizes())))
        assert self.assembly is not None
        parts = [NO_FACTS]
        for part in range(max(counts)):
            parts.append((yield from self.assembly.table(part)))
        return unnumbered(pl.concat(parts))

    def _shuffled(self, facts: pl.DataFrame) -> Exchanges[pl.DataFrame]:
        """Hash-partition all members' rows by subject."""
        size = self.fragment.seat.size
        members = facts["subject"].hash() % size
        parts: list[pl.DataFrame] = yield [facts.filter(members == member) for member in range(size)]
        return pl.concat(parts)
