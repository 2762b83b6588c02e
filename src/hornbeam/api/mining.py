"""Finding rules, and measuring them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from hornbeam.cluster.connection import Cluster
from hornbeam.io.graphs.reading import read
from hornbeam.io.rules.rule_set import RuleSet, as_rule_set
from hornbeam.measures.confidences import Beta, check_beta, score_rules
from hornbeam.mining.miner import mine_rule_set
from hornbeam.mining.settings import MiningSettings, chosen_relations, head_names


def mine(
    graph: Any,
    *,
    relation: str | Iterable[str] | None = None,
    max_atoms: int = MiningSettings.max_atoms,
    constants: bool = False,
    attributes: bool = False,
    min_support: int = MiningSettings.min_support,
    min_head_coverage: float = MiningSettings.min_head_coverage,
    min_pca: float = MiningSettings.min_pca,
    min_rc: float = MiningSettings.min_rc,
    min_new: int = MiningSettings.min_new,
    exhaustive: bool = False,
    beta: Beta = "rule",
    time_limit: float | None = None,
    threads: int | None = None,
    workers: int | None = None,
    scheduler: Any = None,
) -> RuleSet:
    """Find the rules that hold in a graph, with exact measures, by falling RC confidence.

    Args:
        graph: A `Graph`, or anything that `read` takes.
        relation: Find only rules that predict this relation, or these. With `attributes`, it may also
            be an attribute, or `type` for labels.
        max_atoms: The most atoms in a rule, with its head. Conditions on labels and values do not count.
        constants: Allow a node in place of a variable.
        attributes: Beside closed Horn rules, find graph association rules, which have labels and values as
            conditions and as heads.
        min_support: Like the other thresholds, inclusive.
        min_new: Keep only rules that predict this many facts that the graph lacks.
        exhaustive: Keep a rule even if one with a subset of its body has at least its PCA confidence, or
            if it is right only where its body holds its head. With `attributes`, also keep near copies
            and conditions that add little.
        beta: How RC confidence estimates the density of true pairs: from the rule, or as PCA does.
        time_limit: Seconds after which to keep what was found; the result is then `cut_short`.
        workers: Spread the heads over this many new processes.
        scheduler: Spread them over a Dask cluster: its address, or a `Client`.
    """
    cluster = Cluster(workers, scheduler)
    check_beta(beta)
    settings = MiningSettings(
        max_atoms, constants, min_support, min_head_coverage, min_pca, min_rc, exhaustive
    )
    graph = read(graph)
    heads = chosen_relations(relation, head_names(graph, attributes))
    settings = replace(settings, heads=heads, attributes=attributes, min_new=min_new)
    rules = mine_rule_set(graph, settings, beta, threads, time_limit, cluster)
    rules.prefixes = dict(graph.notation.prefixes)
    return rules


def score(graph: Any, rules: Any, *, beta: Beta = "rule", threads: int | None = None) -> RuleSet:
    """Measure rules on a graph. They keep their order, and their `confidence` becomes the RC confidence.

    Args:
        rules: A `RuleSet`, rules, rule text, or the path of a rule file. One whose head is not a single
            edge, label or value, that has no body, or that uses a predictor, has no measures.
    """
    check_beta(beta)
    scored = score_rules(graph := read(graph), as_rule_set(rules), beta, threads)
    scored.prefixes = dict(graph.notation.prefixes)
    return scored
