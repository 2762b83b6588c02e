"""Mining on a cluster. Every worker gets the whole graph, and some of the head relations."""

from dataclasses import replace

import polars as pl

from hornbeam.cluster.connection import Cluster
from hornbeam.cluster.team import Seat
from hornbeam.graph.graph import Graph
from hornbeam.measures.confidences import Beta
from hornbeam.mining.search import Mined, mine_rules
from hornbeam.mining.settings import MiningSettings
from hornbeam.runtime.workers import Workers

_LAST_HURDLES_FIRST = ("time limit", "--min-rc", "--min-pca")


def mine_on_cluster(
    cluster: Cluster,
    graph: Graph,
    settings: MiningSettings,
    beta: Beta,
    threads: int | None,
    time_limit: float | None,
) -> tuple[Mined, bool]:
    """What `mine_rules` finds, and whether the time limit cut any worker short."""
    with cluster.team() as team:
        outcomes = team.run(_mine, graph, settings, beta, team.threads(threads), time_limit)
    parts, cut_short = zip(*outcomes, strict=True)
    why_empty = max(
        (p.why_empty for p in parts), key=lambda why: [word in why for word in _LAST_HURDLES_FIRST]
    )
    rules = [rule for part in parts for rule in part.rules]
    return Mined(rules, pl.concat(part.measures for part in parts), why_empty), any(cut_short)


def _mine(
    seat: Seat,
    graph: Graph,
    settings: MiningSettings,
    beta: Beta,
    threads: list[int],
    time_limit: float | None,
) -> tuple[Mined, bool]:
    names = [name for name in graph.relations if settings.heads is None or name in settings.heads]
    sizes = graph.adjacency.sizes[[2 * graph.relations.find(name) for name in names]]
    heads = frozenset(names[job] for job in seat.jobs(sizes.tolist()))
    with Workers(threads[seat.number], time_limit) as workers:
        return mine_rules(graph, replace(settings, heads=heads), beta, workers), workers.cut_short
