"""The entry point of mining, in this process or on a cluster."""

from dataclasses import replace

import polars as pl

from hornbeam.cluster.connection import Cluster
from hornbeam.cluster.team import Seat
from hornbeam.graph.graph import Graph
from hornbeam.io.rules.rule_set import RuleSet
from hornbeam.measures.confidences import Beta, with_confidence
from hornbeam.mining.search import Hurdle, mine_rules
from hornbeam.mining.settings import MiningSettings
from hornbeam.runtime.messages import notice
from hornbeam.runtime.workers import Workers

_WHY_NONE = {
    Hurdle.EDGES: "the graph has no edges",
    Hurdle.SUPPORT: "none reaches both `min_support={min_support}` "
    "and `min_head_coverage={min_head_coverage:g}`",
    Hurdle.PCA: "none of those with enough support reaches `min_pca={min_pca:g}`",
    Hurdle.RC: "none reaches `min_rc={min_rc:g}`",
    Hurdle.TIME: "the time limit came first",
}


def mine_rule_set(
    graph: Graph,
    settings: MiningSettings,
    beta: Beta,
    threads: int | None,
    time_limit: float | None = None,
    cluster: Cluster | None = None,
) -> RuleSet:
    """The mined rules, by falling RC confidence."""
    with Workers(threads, time_limit) as workers:
        if cluster:
            with cluster.team() as team:
                parts = team.run(_mine_share, graph, settings, beta, team.threads(threads), time_limit)
        else:
            parts = [mine_rules(graph, settings, beta, workers)]
    rules = [rule for part, _ in parts for rule in part]
    measures = pl.concat(part.measures for part, _ in parts)
    if cut_short := any(part.cut_short for part, _ in parts):
        notice(f"The search was cut short by the time limit of {time_limit:g} s. Shorter rules came first.")
    if not rules:
        notice(f"No rules: {_WHY_NONE[max(hurdle for _, hurdle in parts)].format_map(vars(settings))}.")
    keys = measures.select("rc_confidence", "support", rule=pl.Series(list(map(str, rules)), dtype=pl.String))
    order = keys.select(pl.arg_sort_by(keys.columns, descending=[True, True, False])).to_series()
    return RuleSet(with_confidence(rules, measures), measures, cut_short=cut_short).take(order)


def _mine_share(
    seat: Seat,
    graph: Graph,
    settings: MiningSettings,
    beta: Beta,
    threads: list[int],
    time_limit: float | None,
) -> tuple[RuleSet, Hurdle]:
    """Every worker gets the whole graph, and some of the head relations."""
    names = [name for name in graph.relations if settings.heads is None or name in settings.heads]
    sizes = graph.adjacency.sizes[[2 * graph.relations.find(name) for name in names]]
    heads = frozenset(names[job] for job in seat.jobs(sizes.tolist()))
    with Workers(threads[seat.number], time_limit) as workers:
        return mine_rules(graph, replace(settings, heads=heads), beta, workers)
