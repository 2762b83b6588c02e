"""Choosing suggestions that can all be added to the graph without breaking a constraint."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import chain

import numpy as np
import polars as pl

from hornbeam.checking.participants import facts_involved
from hornbeam.checking.proposals.proposal import Thresholds
from hornbeam.checking.proposals.relations import of_relation
from hornbeam.checking.violations import Checked, find_violations
from hornbeam.graph.columns import FACT_COLUMNS
from hornbeam.graph.graph import Graph
from hornbeam.graph.joins import flags_at
from hornbeam.graph.rows import ARC, SOURCE, TARGET
from hornbeam.rules.scopes import shown_variables
from hornbeam.rules.syntax import Aggregate, Contradiction, Negation, Rule, Same, parts_in, reads_terms
from hornbeam.runtime.arrays import Flags, Ints, run_starts
from hornbeam.runtime.sorted_keys import groups_of, keys_among, pair_keys
from hornbeam.runtime.workers import Workers

TWINS = "twins"
"""An optional column of a supply. Rows with the same number are forms of one fact."""
_AT_ONCE = 4000
"""Rivals for one value clash pairwise, so only so many are tried together."""


def extend_consistently(
    graph: Graph,
    constraints: Sequence[Rule],
    kept: pl.DataFrame,
    offered: pl.DataFrame,
    top: int,
    threads: int | None,
    helpers: Sequence[Rule] = (),
) -> tuple[pl.DataFrame, int]:
    """Add offered rows, best first, to those kept, up to `top`. Also count the rows that were dropped."""
    dropped = 0
    while len(kept) < top and len(offered):
        chosen = pl.concat([kept, offered[:_AT_ONCE]])
        is_kept = _survivors(graph, constraints, chosen, threads, helpers)
        examined = min(int(np.searchsorted(is_kept.cumsum(), top)) + 1, len(chosen))
        offered = offered[examined - len(kept) :]
        kept = chosen[:examined].filter(is_kept[:examined])
        is_settled = len(kept) == len(chosen)
        # A row that left may have been what a constraint's head asks for.
        while not is_settled:
            is_kept = _survivors(graph, constraints, kept, threads, helpers)
            is_settled, kept = bool(is_kept.all()), kept.filter(is_kept)
        dropped += examined - len(kept)
    return kept, dropped


def _survivors(
    graph: Graph,
    constraints: Sequence[Rule],
    rows: pl.DataFrame,
    threads: int | None,
    helpers: Sequence[Rule],
) -> Flags:
    """Going down the rows, drop each that completes a violation with the graph and the rows kept above it."""

    def check(whole: Graph) -> Checked:
        with Workers(threads) as workers:
            return find_violations(whole, constraints, {}, None, workers, helpers)

    checked, before = check(joined := graph.changed(rows)), cache(partial(check, graph))
    numbered = rows.select(FACT_COLUMNS).with_row_index("row")
    if TWINS in rows.columns:  # They stay or go together, as the first of them.
        first = pl.when(rows[TWINS].is_null()).then("row").otherwise(pl.min("row").over(TWINS))
        numbered = numbered.with_columns(rows[TWINS]).with_columns(row=first)
    culprits: set[tuple[int, ...]] = set()
    for number, (rule, matches) in enumerate(zip(constraints, checked.violations, strict=True)):
        if len(matches):
            involved = facts_involved(joined, rule, matches, checked.prover).join(numbered, FACT_COLUMNS)
            groups = involved.group_by("violation").agg(pl.col("row").unique().sort(descending=True))
            culprits.update(map(tuple, groups["row"].unique().to_list()))
            if _hides_premises(rule):
                unexplained = _nodes_of(rule, np.delete(matches, groups["violation"], axis=0), checked)
                new = (
                    unexplained - _nodes_of(rule, before().violations[number], before())
                    if unexplained
                    else ()
                )
                nodes = list(set(chain(*new)))
                near = numbered.filter(pl.col("subject").is_in(nodes) | pl.col("object").is_in(nodes))
                culprits.update((row,) for row in near["row"])
    is_kept = [True] * len(rows)
    for worst, *better in sorted(culprits):
        is_kept[worst] &= not all(is_kept[row] for row in better)
    return np.array([is_kept[row] for row in numbered["row"]], np.bool_)


def _hides_premises(rule: Rule) -> bool:
    """Whether a new fact could break it from under two negations, and so be in no proof."""
    negated = (literal for part in parts_in(rule.body) if isinstance(part, Negation) for literal in part.body)
    return reads_terms(rule) or any(isinstance(part, Negation | Aggregate) for part in parts_in(negated))


def _nodes_of(rule: Rule, matches: Ints, checked: Checked) -> set[tuple[str, ...]]:
    """Each violation by the names of its nodes, which two graphs share."""
    count = sum(variable in rule.variables for variable in shown_variables(rule))
    return set(zip(*map(checked.chase.base.vocabulary.nodes.decode, matches.T[:count]), strict=True))


def keep_patterns(graph: Graph, facts: Ints) -> Flags:
    """Going down some new edges, drop each that breaks what its relation has kept without exception.

    That is one answer for each node at an end, or no edge that runs both ways.
    """
    is_kept, certain = np.ones(len(facts), np.bool_), Thresholds(min_confidence=1)
    for rows in groups_of(facts[:, ARC]):
        arc = int(facts[rows[0], ARC])
        held = [k for k in of_relation(graph, arc >> 1, certain) if certain.admit(k.cases, k.exceptions)]
        if any(isinstance(k.head, Contradiction) and len(k.body) == 2 for k in held):
            is_kept[rows] &= ~graph.has(facts[rows][:, [ARC, TARGET, SOURCE]])
        for side in (int(k.unit == "object") for k in held if isinstance(k.head, Same)):
            end, sources = (SOURCE, TARGET)[side], graph.adjacency.pairs(arc + side)[0]
            open_rows = rows[is_kept[rows] & ~keys_among(sources, facts[rows, end])]
            is_kept[rows] = False
            is_kept[open_rows[np.unique(facts[open_rows, end], return_index=True)[1]]] = True
    return is_kept


def keep_pairs_single(stored: Ints, facts: Ints) -> Flags:
    """Going down some new edges, keep one for each subject and object, if no stored two have both alike."""
    taken = np.sort(pair_keys(stored[:, SOURCE], stored[:, TARGET]))
    if not run_starts(taken).all():
        return np.ones(len(facts), np.bool_)
    keys = pair_keys(facts[:, SOURCE], facts[:, TARGET])
    return flags_at(np.unique(keys, return_index=True)[1], len(keys)) & ~keys_among(taken, keys)
