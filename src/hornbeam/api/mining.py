"""Finding rules, and measuring them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import polars as pl

from hornbeam.api.graphs import read
from hornbeam.cluster.connection import Cluster
from hornbeam.completion.rule_sources import measured_on
from hornbeam.io.rules.rule_set import RuleSet, as_rule_set
from hornbeam.measures.confidences import Beta, check_beta
from hornbeam.mining.distributed import mine_on_cluster
from hornbeam.mining.search import mine_rules
from hornbeam.mining.settings import MiningSettings
from hornbeam.rules.syntax import Rule
from hornbeam.rules.unknown_names import warn_of_unknown_names
from hornbeam.runtime.errors import HornbeamError, did_you_mean
from hornbeam.runtime.messages import counted, notice
from hornbeam.runtime.workers import Workers


def mine(
    graph: Any,
    *,
    relation: str | Iterable[str] | None = None,
    max_atoms: int = MiningSettings.max_atoms,
    constants: bool = False,
    min_support: int = MiningSettings.min_support,
    min_head_coverage: float = MiningSettings.min_head_coverage,
    min_pca: float = MiningSettings.min_pca,
    min_rc: float = MiningSettings.min_rc,
    exhaustive: bool = False,
    beta: Beta = "rule",
    time_limit: float | None = None,
    threads: int | None = None,
    workers: int | None = None,
    scheduler: Any = None,
) -> RuleSet:
    """Find the closed Horn rules that hold in a graph, with exact measures, by falling RC confidence.

    Args:
        graph: A `Graph`, or anything that `read` takes.
        relation: Find only rules that predict this relation, or these.
        max_atoms: The most atoms in a rule, with its head.
        constants: Allow a node in place of a variable.
        min_support: Like the other three thresholds, inclusive.
        exhaustive: Keep a rule even if one with a subset of its body has at least its PCA confidence, or
            if it is right only where its body holds its head.
        beta: How RC confidence estimates the density of true pairs: from the rule, or as PCA does.
        time_limit: Seconds after which to keep what was found; the result is then `cut_short`.
        workers: Spread the head relations over this many new processes.
        scheduler: Spread them over a Dask cluster: its address, or a `Client`.
    """
    cluster = Cluster(workers, scheduler)
    check_beta(beta)
    settings = MiningSettings(
        max_atoms, constants, min_support, min_head_coverage, min_pca, min_rc, exhaustive
    )
    graph = read(graph)
    settings = replace(settings, heads=chosen_relations(relation, graph.relations))
    with Workers(threads, time_limit) as pool:
        if cluster:
            mined, cut_short = mine_on_cluster(cluster, graph, settings, beta, threads, time_limit)
        else:
            mined, cut_short = mine_rules(graph, settings, beta, pool), pool.cut_short
    rules, measures, why_empty = mined
    if cut_short:
        notice(f"The search was cut short by the time limit of {time_limit:g} s. Shorter rules came first.")
    if not rules:
        notice(f"No rules: {why_empty}.")
    keys = measures.select("rc_confidence", "support", rule=pl.Series(list(map(str, rules)), dtype=pl.String))
    order = keys.select(pl.arg_sort_by(keys.columns, descending=[True, True, False])).to_series()
    found = RuleSet(with_confidence(rules, measures), measures, cut_short=cut_short)
    return found.take(order)


def score(graph: Any, rules: Any, *, beta: Beta = "rule", threads: int | None = None) -> RuleSet:
    """Measure rules on a graph. They keep their order, and their `confidence` becomes the RC confidence.

    Args:
        rules: A `RuleSet`, rules, rule text, or the path of a rule file. One whose head is not a single
            edge, that has no body, or that uses a predictor, has no measures.
    """
    check_beta(beta)
    graph, rules = read(graph), list(as_rule_set(rules))
    warn_of_unknown_names(graph, rules)
    measures = measured_on(graph, rules, beta, threads).measures
    if skipped := measures["support"].null_count():
        notice(
            f"{counted(skipped, 'rule')} left without measures: "
            "a rule needs one edge as its head, a body, and no predictor."
        )
    return RuleSet(with_confidence(rules, measures), measures)


def with_confidence(rules: list[Rule], measures: pl.DataFrame) -> list[Rule]:
    return [
        rule
        if confidence is None
        else Rule(rule.head, rule.body, rule.name, confidence, rule.weight, rule.origin, rule.optional)
        for rule, confidence in zip(rules, measures["rc_confidence"].to_list(), strict=True)
    ]


def chosen_relations(relation: str | Iterable[str] | None, known: Iterable[str]) -> frozenset[str] | None:
    """The relations that a `relation=` argument chooses; `None` for all."""
    if relation is None:
        return None
    chosen, known = frozenset([relation] if isinstance(relation, str) else relation), set(known)
    for name in sorted(chosen - known):
        raise HornbeamError(f'There is no relation "{name}".{did_you_mean(name, sorted(known))}')
    return chosen
