"""The rules of a trial, which must owe nothing to the facts that it hides.

Each search has workers of its own, since their scratch memory belongs to one graph.
"""

import polars as pl

from hornbeam.completion.trials import RuleSource
from hornbeam.graph.graph import Graph
from hornbeam.io.rules.rule_set import RuleSet
from hornbeam.measures.confidences import Beta, measured_on
from hornbeam.mining.search import mine_rules
from hornbeam.mining.settings import MiningSettings
from hornbeam.runtime.workers import Workers


def mined_again(settings: MiningSettings, beta: Beta, threads: int) -> RuleSource:
    def rules_of(graph: Graph) -> RuleSet:
        with Workers(threads) as workers:
            rules, _ = mine_rules(graph, settings, beta, workers)
        # The search's own order depends on the threads. Rules that tie here give the same features.
        keys = rules.measures.with_columns(
            atoms=pl.Series([len(rule.body) for rule in rules], dtype=pl.Int32)
        )
        return rules.take(keys.select(pl.arg_sort_by(keys.columns)).to_series())

    return rules_of


def measured_again(whole: RuleSet, beta: Beta, threads: int) -> RuleSource:
    """Given rules may have been mined on this graph, so one that needs the hidden facts to pass sits out."""
    passes = (pl.col("support") >= MiningSettings.min_support) & (
        pl.col("pca_confidence") >= MiningSettings.min_pca
    )

    def rules_of(graph: Graph) -> RuleSet:
        rules = measured_on(graph, whole, beta, threads)
        kept = rules.measures.select(passes).to_series() | ~whole.measures.select(passes).to_series()
        return rules.take(kept.arg_true())

    return rules_of
