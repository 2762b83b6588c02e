"""The entry point of mining, in this process or on a cluster."""

from collections import Counter
from dataclasses import replace

import polars as pl

from hornbeam.cluster.connection import Cluster
from hornbeam.cluster.team import Seat
from hornbeam.graph.graph import Graph
from hornbeam.io.rules.rule_set import RuleSet
from hornbeam.measures.confidences import Beta, with_confidence
from hornbeam.measures.counter import UNLIMITED
from hornbeam.mining.search import Hurdle, mine_rules
from hornbeam.mining.settings import MiningSettings, head_names
from hornbeam.rules.syntax import format_rule
from hornbeam.runtime.messages import notice
from hornbeam.runtime.workers import Workers

_WHY_NONE = {
    Hurdle.EDGES: "the graph has no edges",
    Hurdle.SUPPORT: "none reaches both `min_support={min_support}` "
    "and `min_head_coverage={min_head_coverage:g}`",
    Hurdle.PCA: "none of those with enough support reaches `min_pca={min_pca:g}`",
    Hurdle.RC: "none reaches `min_rc={min_rc:g}`",
    Hurdle.NEW: "none predicts as many new facts as `min_new={min_new}`",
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
    if settings.attributes and len(graph) == graph.edge_count:
        notice(
            "The graph has no labels or values for `attributes=` to use. `nodes=` reads them from a table."
        )
        settings = replace(settings, attributes=False)
    with Workers(threads, time_limit) as workers:
        if cluster:
            with cluster.team() as team:
                shares = team.run(_mine_share, graph, settings, beta, team.threads(threads), time_limit)
            parts = [part for share in shares for part in share]
        else:
            parts = _mine_here(graph, settings, beta, workers)
    rules = [rule for part, _ in parts for rule in part]
    measures = pl.concat(part.measures for part, _ in parts)
    if cut_short := any(part.cut_short for part, _ in parts):
        notice(f"The search was cut short by the time limit of {time_limit:g} s. Shorter rules came first.")
    keys = measures.select("rc_confidence", "support")
    texts = [
        format_rule(rule, annotations=False) if is_tied else ""
        for rule, is_tied in zip(rules, keys.is_duplicated(), strict=True)
    ]
    keys = keys.with_columns(rule=pl.Series(texts, dtype=pl.String))
    order = keys.select(pl.arg_sort_by(keys.columns, descending=[True, True, False])).to_series()
    mined = RuleSet(with_confidence(rules, measures), measures, cut_short=cut_short).take(order)
    if settings.attributes and not settings.exhaustive:
        from hornbeam.mining.associations.mirrors import without_mirrors

        mined = without_mirrors(mined)
    if settings.min_new:
        new_facts = mined.measures["body_size"] - mined.measures["support"]
        mined = mined.take((new_facts >= min(settings.min_new, UNLIMITED)).arg_true())
    if not mined:
        hurdle = Hurdle.NEW if rules else max(hurdle for _, hurdle in parts)
        others = ", and labels and values give none" if settings.attributes and hurdle < Hurdle.RC else ""
        notice(f"No rules: {_WHY_NONE[hurdle].format_map(vars(settings))}{others}.")
    return mined


def _mine_here(
    graph: Graph, settings: MiningSettings, beta: Beta, workers: Workers
) -> list[tuple[RuleSet, Hurdle]]:
    parts = [mine_rules(graph, settings, beta, workers)]
    if settings.attributes:
        from hornbeam.mining.associations.search import mine_associations

        parts.append(mine_associations(graph, settings, beta, workers))
    return parts


def _mine_share(
    seat: Seat,
    graph: Graph,
    settings: MiningSettings,
    beta: Beta,
    threads: list[int],
    time_limit: float | None,
) -> list[tuple[RuleSet, Hurdle]]:
    """Every worker gets the whole graph, and some of the heads."""
    sizes = Counter[str]()  # A relation and an attribute may share a name, and then share a worker.
    for name, size in zip(head_names(graph, settings.attributes), graph.adjacency.sizes[::2], strict=False):
        sizes[name] += int(size)
    names = [name for name in sizes if settings.heads is None or name in settings.heads]
    heads = frozenset(names[job] for job in seat.jobs([sizes[name] for name in names]))
    with Workers(threads[seat.number], time_limit) as workers:
        return _mine_here(graph, replace(settings, heads=heads), beta, workers)
