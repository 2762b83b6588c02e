"""Exact counts for drafts, and the choice among them."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache

import numpy as np
import polars as pl

from hornbeam.matching.search import query, search
from hornbeam.matching.translate import Translation
from hornbeam.measures.confidences import Beta, measure_family
from hornbeam.measures.counter import Counter
from hornbeam.measures.families import group_in_families, head_and_body
from hornbeam.measures.pair_counts import PAIRS
from hornbeam.mining.associations.gains import Bar
from hornbeam.mining.associations.scales import AttributePair
from hornbeam.mining.associations.screening import Draft
from hornbeam.mining.associations.stems import Stem
from hornbeam.mining.settings import MiningSettings
from hornbeam.rules.syntax import Attribute, Comparison, Edge, Literal, Rule, variables_of
from hornbeam.runtime.arrays import Flags, rows_of

_BY_NODE, _BY_VALUE, _BY_EDGES = range(3)
_MOST_VARIANTS = 10


class DraftJudge:
    """Judges the drafts of one head arc."""

    def __init__(
        self,
        counter: Counter,
        pairs: Sequence[AttributePair],
        arc: int,
        least: int,
        settings: MiningSettings,
        beta: Beta,
    ) -> None:
        self.counter, self.base, self.pairs, self.beta = counter, counter.base, pairs, beta
        self.least, self.min_pca, self.bar = least, settings.min_pca, Bar(settings.exhaustive)
        sources, targets = self.base.graph.adjacency.pairs(arc)
        self._seeds = rows_of(0, np.arange(len(sources)), sources, targets)
        self._confidences = cache(self._confidence)

    def choose(self, drafts: Sequence[Draft]) -> Iterator[tuple[Rule, pl.DataFrame]]:
        """Sequential covering: from the best down, keep a rule unless most of its facts are explained."""
        explained = np.zeros((_BY_EDGES + 1, len(self._seeds)), np.bool_)
        rules = {_rule(d.goal.head, (*d.stem.body, *d.conditions)): d for d in drafts}
        variants: dict[Hashable, int] = defaultdict(int)
        for rule in sorted(rules, key=lambda rule: (-rules[rule].merit, len(rule.body), str(rule))):
            if variants[form := _form(rule)] == _MOST_VARIANTS and not self.bar.exhaustive:
                continue
            draft, supported = rules[rule], self._supported(rule)
            reach, support = _reach(draft.stem), int(supported.sum())
            is_copy = 2 * (supported & explained[reach]).sum() > support and not self.bar.exhaustive
            measures = None if support < self.least or is_copy else self._measure(rule, draft, supported)
            if self.counter.workers.cut_short:
                return
            if measures is not None:
                explained[reach:] |= supported
                variants[form] += 1
                yield rule, measures

    def _supported(self, rule: Rule) -> Flags:
        """Which of the arc's facts a rule predicts."""
        translation = Translation(self.base, rule)
        (head, body), number = head_and_body(translation), translation.fresh()
        found = np.zeros(len(self._seeds), np.bool_)
        for batch in search(self.base, query(self.base, body, [number, *head.ends], [number]), self._seeds):
            found[batch[:, 0]] = True
        return found

    def _measure(self, rule: Rule, draft: Draft, supported: Flags) -> pl.DataFrame | None:
        """A rule's measures, if it beats both a guess and each rule with a literal less."""
        [(family, rows, _, _)] = group_in_families(self.base, [(0, rule)])
        measures, is_closed_world = (
            measure_family(self.counter, family, rows, self.beta),
            draft.stem.is_closed_world,
        )
        right, judged = (
            measures["support"][0],
            measures["body_size" if is_closed_world else "pca_body_size"][0],
        )
        chance = draft.goal.chance
        if isinstance(draft.goal.head, Comparison) and draft.goal.constant is None:
            # An equality that nearly always gives one value is that constant in disguise.
            chance = max(
                chance, np.unique(self._seeds[supported, -1], return_counts=True)[1].max() / max(judged, 1)
            )
        is_good = (
            measures["pca_confidence"][0] >= self.min_pca
            and self.bar.is_cleared(right, judged, chance)
            and all(
                self.bar.is_cleared(right, judged, self._confidences(parent, is_closed_world))
                for parent in _parents(draft, self.pairs)
            )
        )
        return measures if is_good else None

    def _confidence(self, rule: Rule, is_closed_world: bool) -> float:
        [(family, rows, _, _)] = group_in_families(self.base, [(0, rule)])
        counter = self.counter
        judged = (
            counter.body(family, rows)[0, PAIRS]
            if is_closed_world
            else counter.pca_body_size(family, rows)[0]
        )
        return float(self._supported(rule).sum() / max(judged, 1))


def _form(rule: Rule) -> Hashable:
    """What the rules that differ only in their values have in common."""
    return tuple(
        (k.left, k.operator) if isinstance(k, Comparison) and not isinstance(k.right, Attribute) else k
        for k in rule.head + rule.body
    )


def _reach(stem: Stem) -> int:
    """What a body needs to apply. A rule never displaces one that needs less."""
    if not stem.body:
        return _BY_NODE
    return _BY_EDGES if isinstance(stem.body[0], Edge) else _BY_VALUE


def _rule(head: Literal, body: tuple[Literal, ...]) -> Rule:
    """With no body, `?x.a = ?x.b` still needs a literal that binds its variable."""
    if not body and isinstance(head, Comparison) and isinstance(head.right, Attribute):
        body = (head.right,)
    return Rule((head,), body)


def _parents(draft: Draft, pairs: Sequence[AttributePair]) -> Iterator[Rule]:
    """The rules with a condition or an edge less, or with only a join, unless they are cross products."""
    head, body = draft.goal.head, (*draft.stem.body, *draft.conditions)
    for literal in body:
        rest = tuple(other for other in body if other != literal)
        can_go = literal in draft.conditions or (isinstance(literal, Edge) and _is_joined(head, rest))
        if can_go and (parent := _rule(head, rest)).body:
            yield parent
    for condition in draft.conditions:
        match head, condition:
            case Edge(subject=x, object=y), Comparison(left, "=", Attribute() as right):
                can_join = any(p.can_join and (p.left, p.right) == (left.name, right.name) for p in pairs)
                if can_join and {left.node, right.node} == {x, y}:
                    yield Rule((head,), (condition,))


def _is_joined(head: Literal, body: tuple[Literal, ...]) -> bool:
    first, *others = variables_of(head, *body)
    reached, edges = {first}, [set(variables_of(literal)) for literal in body if isinstance(literal, Edge)]
    for _ in edges:
        reached = reached.union(*(ends for ends in edges if ends & reached))
    return reached.issuperset(others)
