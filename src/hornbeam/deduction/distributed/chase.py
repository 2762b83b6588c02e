"""The client's side of a chase on a team. It holds the rules and the predictors, and none of the graph."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from hornbeam.cluster.team import Team
from hornbeam.deduction.chase import Chase
from hornbeam.deduction.distributed import evidence
from hornbeam.deduction.distributed.asking import Asker
from hornbeam.deduction.distributed.fragment import QUESTION_SCHEMA, Fragment, Task
from hornbeam.deduction.distributed.programs import Holder, part_name
from hornbeam.deduction.distributed.revision import can_revise
from hornbeam.deduction.distributed.shares import Share
from hornbeam.deduction.facts_table import NO_FACTS
from hornbeam.formats.tables import write_table
from hornbeam.graph import FACT_COLUMNS, NODE, Graph, fact_rows
from hornbeam.graph.names import Names
from hornbeam.matching.unknown_names import warn_of_unknown_names
from hornbeam.rules.syntax import Literal, Rule
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import counted, notice
from hornbeam.runtime.workers import Workers
from hornbeam.scoring.predictor import Predictor


class TeamChase:
    def __init__(
        self,
        team: Team,
        share: Share,
        rules: Sequence[Rule],
        predictors: Mapping[str, Predictor],
        max_facts: int | None = None,
        partition: str | None = None,
    ) -> None:
        """Load the graph on the team, and chase it."""
        require(max_facts is None or max_facts >= 1, "--max-facts must be at least 1.")
        self.team, self.rules, self.max_facts = team, list(rules), max_facts
        self._asker = Asker(self.rules, predictors)
        task = Task(self.rules, self._asker.lazy, max_facts, partition)
        shares = replace(share, predicted=self._asker.said()).divided(team.size)
        team.start(Holder.loaded, [(own, task) for own in shares])
        names = {field: Names.of(pl.Series(known, dtype=pl.String)) for field, known in self._names().items()}
        warn_of_unknown_names(replace(Graph.from_facts(NO_FACTS), **names), self.rules, defining=self.rules)  # type: ignore[arg-type]
        self._settle()

    def _names(self) -> dict[str, list[str]]:
        return dict(self.team.run(Holder.names)[0])

    def _on_fragments(self, program: Any, *arguments: Any) -> list[Any]:
        return self.team.run(Holder.on_fragment, program, *arguments)

    def _settle(self) -> None:
        yeses = pl.DataFrame(schema=QUESTION_SCHEMA)
        try:
            while len(yeses := self._asker.answer(pl.concat(self._on_fragments(Fragment.settle, yeses)))):
                pass
        except BaseException:
            self.team.close()  # The fragments are short of the fixpoint, and must not be read.
            raise

    def count(self, relation: str) -> int:
        return sum(self.team.run(Holder.count, relation))

    def size(self) -> int:
        return sum(map(sum, self.team.run(Holder.part_sizes)))

    def facts(self) -> Iterator[pl.DataFrame]:
        """The deduced facts, sorted, in one part or more."""
        sizes = self.team.run(Holder.part_sizes)
        if not any(sizes):
            yield NO_FACTS
        for member, parts in enumerate(sizes):
            for part in range(len(parts)):
                yield self.team.run(Holder.part, member, part)[member]

    def write_parts(self, folder: Path) -> None:
        """Have the members write the facts into an empty folder, as files whose names are in order."""
        parts = sum(map(len, self.team.run(Holder.part_sizes)))
        self.team.run(Holder.write_parts, folder)
        require(
            len(list(folder.iterdir())) == parts,
            "The workers' files are not in the folder. Every worker must see it under the same path.",
        )
        if not parts:
            write_table(NO_FACTS, folder / part_name(0))

    def update(self, add: pl.DataFrame, remove: pl.DataFrame) -> pl.DataFrame:
        add = add.unique(maintain_order=True)
        remove = remove.unique(maintain_order=True).join(add, FACT_COLUMNS, "anti", maintain_order="left")
        in_place = self._on_fragments(can_revise, add)[0]
        said = None if in_place else self._asker.said()
        removed = sum(self.team.run(Holder.begin_update, add, remove, said))
        if absent := int((remove["kind"] != NODE).sum()) - removed:
            notice(f"Ignored {counted(absent, 'fact')} to remove that the graph does not store.")
        self._settle()
        changes: list[pl.DataFrame] = self.team.run(Holder.finish_update)
        return pl.concat(changes).sort(FACT_COLUMNS)

    def behind_conflicts(self) -> Chase | None:
        """A chase on this machine that has the same conflicts, or `None` if there surely are none."""
        parts = self._on_fragments(evidence.behind_conflicts)
        return None if parts[0] is None else self._chased(parts)

    def behind_feedback(self) -> Chase:
        return self._chased(self._on_fragments(evidence.behind_feedback))

    def behind_fact(self, fact: Literal) -> Chase:
        return self._chased(self._on_fragments(evidence.behind_fact, fact))

    def _chased(self, parts: list[pl.DataFrame]) -> Chase:
        named = fact_rows(pl.Series(self._names()["nodes"], dtype=pl.String), "", "", NODE)
        graph = Graph.from_facts(pl.concat([*parts, named]))
        with Workers() as workers:
            chase = Chase(graph, self.rules, self._asker.remembered(), self.max_facts, workers.threads)
            chase.run(workers)
        return chase
