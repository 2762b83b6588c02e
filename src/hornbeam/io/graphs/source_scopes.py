"""Keeping the blank nodes and unknown values of each source apart from those of the others."""

from functools import cached_property
from itertools import accumulate
from typing import Protocol

import polars as pl

from hornbeam.graph.columns import concat_facts
from hornbeam.graph.values import UNKNOWN
from hornbeam.io.graphs.parts import TableFacts
from hornbeam.io.graphs.scopes import apart_from, blank_nodes, numbered_unknowns, renamed_nodes
from hornbeam.runtime.messages import counted, notice


class StoredNames(Protocol):
    def blank_nodes(self) -> set[str]: ...

    def highest_unknown(self) -> int: ...


class SourceScopes:
    def __init__(self, existing: StoredNames | None, is_removal: bool, removed: pl.DataFrame) -> None:
        """The arguments are those of `Reader`."""
        self._existing, self._is_removal, self._removed = existing, is_removal, removed
        self._free_unknown: int | None = None

    def notice_shared_blanks(self, tables: list[pl.DataFrame]) -> None:
        if shared := self._taken_blank_nodes & set[str]().union(*map(blank_nodes, tables)):
            notice(
                f"A table names {counted(len(shared), 'blank node')} of the RDF, such as {min(shared)}, "
                "and is taken to mean the same. If it came from another RDF file, give that file instead."
            )

    @cached_property
    def _taken_blank_nodes(self) -> set[str]:
        return self._existing.blank_nodes() - blank_nodes(self._removed) if self._existing else set()

    def with_own_blank_nodes(self, facts: pl.DataFrame, first_suffix: int) -> pl.DataFrame:
        if self._is_removal or not (own := blank_nodes(facts)):
            return facts
        names = apart_from(own, self._taken_blank_nodes, first_suffix)
        self._taken_blank_nodes.update(names.values())
        if own == set(names.values()):
            return facts
        if self._existing:
            first = min(own)
            notice(f"The added blank nodes are new ones, with new names: {first} is now {names[first]}.")
        return renamed_nodes(facts, names)

    def with_own_unknowns(self, parts: list[TableFacts]) -> list[TableFacts]:
        """The parts of one source share their unknown values."""
        if self._is_removal or not any((part.facts["kind"] == UNKNOWN).any() for part in parts):
            return parts
        if self._free_unknown is None:
            highest = self._existing.highest_unknown() if self._existing else -1
            self._free_unknown = highest + 1
        facts = concat_facts(part.facts for part in parts)
        facts, self._free_unknown = numbered_unknowns(facts, self._free_unknown)
        starts = accumulate((len(part.facts) for part in parts), initial=0)
        return [
            part._replace(facts=facts.slice(at, len(part.facts)))
            for part, at in zip(parts, starts, strict=False)
        ]
