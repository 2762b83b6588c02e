"""The rules of a trial, which must owe nothing to the facts that it hides.

Each search has workers of its own, since their scratch memory belongs to one graph.
"""

from collections.abc import Sequence

import polars as pl

from hornbeam.completion.trials import Measured, RuleSource
from hornbeam.graph.graph import Graph
from hornbeam.measures.confidences import Beta, measure_rules
from hornbeam.mining.search import mine_rules
from hornbeam.mining.settings import MiningSettings
from hornbeam.rules.syntax import Rule
from hornbeam.runtime.workers import Workers


def measured_on(graph: Graph, rules: Sequence[Rule], beta: Beta, threads: int | None) -> Measured:
    with Workers(threads) as workers:
        return Measured(rules, measure_rules(graph, rules, beta, workers))


def mined_again(settings: MiningSettings, beta: Beta, threads: int) -> RuleSource:
    def rules_of(graph: Graph) -> Measured:
        with Workers(threads) as workers:
            rules, measures, _ = mine_rules(graph, settings, beta, workers)
        # The search's own order depends on the threads. Rules that tie here give the same cues.
        keys = measures.with_columns(atoms=pl.Series([len(rule.body) for rule in rules], dtype=pl.Int32))
        order = keys.select(pl.arg_sort_by(keys.columns)).to_series()
        return Measured([rules[position] for position in order], measures[order])

    return rules_of


def measured_again(whole: Measured, beta: Beta, threads: int) -> RuleSource:
    """Given rules may have been mined on this graph, so one that needs the hidden facts to pass sits out."""
    passes = (pl.col("support") >= MiningSettings.min_support) & (
        pl.col("pca_confidence") >= MiningSettings.min_pca
    )

    def rules_of(graph: Graph) -> Measured:
        measures = measured_on(graph, whole.rules, beta, threads).measures
        kept = measures.select(passes).to_series() | ~whole.measures.select(passes).to_series()
        return Measured([whole.rules[position] for position in kept.arg_true()], measures.filter(kept))

    return rules_of
