"""One fact base as the source of facts for operations."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
import polars as pl

from hornbeam.cluster.team import Exchanges
from hornbeam.graph.names import ABSENT
from hornbeam.graph.rows import SOURCE, TARGET, where
from hornbeam.matching.evaluation import SEED_ROW
from hornbeam.matching.pattern import POSITIVE, Pattern, variables_in
from hornbeam.matching.search import query, search
from hornbeam.runtime.arrays import Ints, rows_of
from hornbeam.runtime.sorted_keys import dense_codes
from hornbeam.runtime.workers import Workers
from hornbeam.storage.auxiliary import FIRST_TOKEN
from hornbeam.storage.fact_base import FactBase

_SEEDS_PER_TASK = 1 << 12
_MOST_ROWS = 1 << 24
_NEARLY_ALL = 0.9


class TooManyRows(Exception):
    pass


class LocalSource:
    """The `FactSource` of one fact base. It never waits."""

    repeats_matches = False

    def __init__(self, base: FactBase, workers: Workers | None, may_refuse: bool) -> None:
        """With `may_refuse`, a search from several seeds raises `TooManyRows` in place of filling memory."""
        self._may_refuse = may_refuse
        self.base, self.workers, self.spellings = base, workers, base.graph.notation.spellings

    def search(
        self, pattern: Pattern, seed: Sequence[int], rows: Ints, wanted: Sequence[int]
    ) -> Exchanges[Ints]:
        yield from ()
        if len(seed) == 1 and len(rows) >= _SEEDS_PER_TASK:
            found = self._decorrelated(pattern, seed[0], rows[:, 0], wanted)
            if found is not None:
                return found
        return self._seeded(pattern, seed, rows, [SEED_ROW, *wanted])

    def _decorrelated(self, pattern: Pattern, key: int, keys: Ints, wanted: Sequence[int]) -> Ints | None:
        """If the keys are nearly all that could match, scan from the pattern's hub, in memory order."""
        links = [link for link in pattern.links if link.sense == POSITIVE]
        uses = Counter(variable for link in links for variable in variables_in(link.ends))
        if not wanted or key not in uses or uses[hub := max(uses, key=uses.__getitem__)] == uses[key]:
            return None

        def ids_of(variable: int) -> Ints:
            link = min((k for k in links if variable in k.ends), key=lambda link: self.base.size(link.arc))
            return self.base.rows(link.arc)[:, SOURCE if link.source == variable else TARGET]

        possible = ids_of(key)
        if (size := max(keys.max(), possible.max(initial=0)) + 1) > FIRST_TOKEN:
            return None
        positions = np.full(size, ABSENT, np.int32)
        positions[keys] = np.arange(len(keys))
        are_distinct, covered = (
            (positions != ABSENT).sum() == len(keys),
            (positions[possible] != ABSENT).sum(),
        )
        if not are_distinct or covered < _NEARLY_ALL * len(possible):
            return None
        hubs = ids_of(hub)
        found = self._seeded(pattern, [hub], hubs[dense_codes([hubs], len(hubs))[1], None], [key, *wanted])
        found[:, 0] = positions[found[:, 0]]
        return found if found[:, 0].min(initial=0) >= 0 else where(found, found[:, 0] >= 0)

    def _seeded(self, pattern: Pattern, seed: Sequence[int], rows: Ints, output: Sequence[int]) -> Ints:
        program = query(self.base, pattern, [SEED_ROW, *seed], output)
        seeds = rows_of(0, np.arange(len(rows)), *rows.T)
        tasks = min(len(rows) // _SEEDS_PER_TASK, 4 * self.workers.threads) if self.workers else 0
        sizes: list[int] = []

        def found(part: Ints) -> list[Ints]:
            batches = []
            for batch in search(self.base, program, part):
                batches.append(batch.copy())
                sizes.append(len(batch))
                if self._may_refuse and len(rows) > 1 and sum(sizes) > _MOST_ROWS:
                    raise TooManyRows
            return batches

        parts = (
            self.workers.map(found, np.array_split(seeds, tasks))
            if self.workers and tasks > 1
            else [found(seeds)]
        )
        return np.concatenate([np.empty((0, len(output)), np.int32), *chain(*parts)])

    def names(self, ids: Ints) -> Exchanges[pl.Series]:
        yield from ()
        return self.base.vocabulary.nodes.decode(ids)

    def values(self, ids: Ints) -> Exchanges[pl.DataFrame]:
        yield from ()
        return self.base.vocabulary.values.decode(ids)

    def intern(self, values: pl.DataFrame) -> Exchanges[Ints]:
        yield from ()
        return self.base.add_computed(values)
