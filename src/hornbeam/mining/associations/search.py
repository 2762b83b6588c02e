"""The search for the rules that use labels or values."""

from itertools import chain

import polars as pl

from hornbeam.graph.graph import Graph
from hornbeam.io.rules.rule_set import RuleSet
from hornbeam.io.rules.tables import MEASURES
from hornbeam.measures.confidences import Beta
from hornbeam.measures.counter import Counter
from hornbeam.mining.associations.conditions import Conditions
from hornbeam.mining.associations.gains import Bar
from hornbeam.mining.associations.samples import MatchSampler
from hornbeam.mining.associations.screening import Draft, Screen
from hornbeam.mining.associations.selection import DraftJudge
from hornbeam.mining.associations.stems import Stem, Stems
from hornbeam.mining.candidates import CandidateSearch
from hornbeam.mining.search import Hurdle
from hornbeam.mining.settings import MiningSettings, head_names
from hornbeam.rules.syntax import Rule
from hornbeam.runtime.messages import progress
from hornbeam.runtime.workers import Workers
from hornbeam.storage.fact_base import FactBase

_ARCS_PER_THREAD = 4


def mine_associations(
    graph: Graph, settings: MiningSettings, beta: Beta, workers: Workers
) -> tuple[RuleSet, Hurdle]:
    """The rules in no order. Each head arc is searched alone, so workers can share the arcs."""
    sizes = graph.adjacency.sizes
    names = enumerate(head_names(graph, attributes=True))
    arcs = [2 * n for n, name in names if sizes[2 * n] and (settings.heads is None or name in settings.heads)]
    search = workers.map(lambda _: _AssociationSearch(graph, settings, beta, workers), [0])[0]
    found: list[tuple[Rule, pl.DataFrame]] = []
    step = workers.threads * _ARCS_PER_THREAD
    with progress("Mining rules with labels and values", sizes[arcs].sum()) as advance:
        # A few arcs are finished at a time, so that a time limit leaves some rules.
        for start in range(0, len(arcs), step):
            if workers.cut_short:
                break
            batch = arcs[start : start + step]
            stems = chain.from_iterable(workers.map(search.stems.of, batch))
            drafts: dict[int, list[Draft]] = {arc: [] for arc in batch}
            for draft in chain.from_iterable(workers.map(search.screen, stems)):
                drafts[draft.stem.arc].append(draft)
            found += chain.from_iterable(workers.map(search.choose, drafts.items()))
            advance(sizes[batch].sum())
    kept = [(rule, row) for rule, row in found if row["rc_confidence"][0] >= settings.min_rc]
    measures = pl.concat([pl.DataFrame(schema=MEASURES), *(row for _, row in kept)])
    hurdle = Hurdle.TIME if workers.cut_short else Hurdle.RC if found else Hurdle.EDGES
    return RuleSet([rule for rule, _ in kept], measures, cut_short=workers.cut_short), hurdle


class _AssociationSearch:
    def __init__(self, graph: Graph, settings: MiningSettings, beta: Beta, workers: Workers) -> None:
        self.settings, self.beta, self.workers, self.bar = settings, beta, workers, Bar(settings.exhaustive)
        self.conditions = Conditions(base := FactBase(graph))
        self.counter, self.candidates = Counter(base, workers), CandidateSearch(graph, settings, workers)
        self.stems, self.sampler = Stems(self.conditions, self.candidates), MatchSampler(self.counter)

    def screen(self, stem: Stem) -> list[Draft]:
        if self.workers.cut_short or not len((sample := self.sampler.sample(stem)).facts):
            return []
        screen = Screen(self.conditions, stem, sample, self._least_support(stem.arc), self.bar)
        return [draft for goal in stem.goals for draft in screen.drafts(goal)]

    def choose(self, task: tuple[int, list[Draft]]) -> list[tuple[Rule, pl.DataFrame]]:
        arc, drafts = task
        judge = DraftJudge(
            self.counter, self.conditions.pairs, arc, self._least_support(arc), self.settings, self.beta
        )
        return list(judge.choose(drafts))

    def _least_support(self, arc: int) -> int:
        return self.candidates.least_support(int(self.counter.sizes[arc]))
