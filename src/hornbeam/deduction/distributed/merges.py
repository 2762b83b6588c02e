"""Classes of attributes that span members.

A head's effects become facts: a pair for each merge, and a mark on each cell that it touches.
Clauses copy known values along the pairs. As on one machine, tokens stand for unknown values. A cell's own
token follows from its node and attribute, and a class's token is the least of its cells and stored unknowns.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from hornbeam.cluster.team import Exchanges
from hornbeam.deduction.distributed.loading import Loaded
from hornbeam.deduction.distributed.placement import Pairs, Placement, joined_pairs
from hornbeam.deduction.program.clauses import Clause, Output
from hornbeam.deduction.program.logic import LogicProgram
from hornbeam.deduction.program.predicates import FIRST_EFFECT, MERGED, STANDS_FOR, TOUCHED
from hornbeam.graph.rows import ARC, RANK, SOURCE, TARGET
from hornbeam.graph.vocabulary import Predicate
from hornbeam.matching.pattern import BELOW, Link, Pattern, Test
from hornbeam.runtime.arrays import Ints, rows_of
from hornbeam.runtime.components import components
from hornbeam.runtime.errors import require
from hornbeam.storage.auxiliary import FIRST_TOKEN

FIRST_NODE, SECOND_NODE, VALUE, UNKNOWN_VALUE = ~0, ~1, ~2, ~3


class Merges:
    def __init__(
        self, loaded: Loaded, placement: Placement, logic: LogicProgram, unknown: Sequence[int]
    ) -> None:
        self.placement, self.base, self.unknown = placement, placement.base, list(unknown)
        self._first_known, self._effects = loaded.first_known, list(logic.effects)
        touched = {arc for effect in self._effects for arc in effect[:2] if arc >= 0} | set(unknown)
        # In this order, tokens sort as the rows of a result do.
        self.attributes = sorted(touched, key=lambda arc: self.base.vocabulary.predicate(arc).name)
        require(
            len(loaded.nodes) * len(touched) < FIRST_TOKEN - 1,
            f"On a cluster, the nodes times the attributes in heads must stay under {FIRST_TOKEN:,}.",
        )
        self.touched = {arc: placement.mark(TOUCHED, arc) for arc in self.attributes}
        self.pairs = {
            (first, second): self.base.arc(Predicate(MERGED, about=(first, second)))
            for first, second, _ in self._effects
            if second >= 0
        }
        self.stands_for = self.base.arc(STANDS_FOR)
        self.is_unknown = (Test(BELOW, UNKNOWN_VALUE, self._first_known),)
        self.heads = [self._without_effects(clause) for clause in logic.deriving if clause.copied is None]
        """The rules' own clauses, with their effects as facts."""
        self.copying = list(self._copying(logic))

    def _without_effects(self, clause: Clause) -> Clause:
        outputs: list[Output] = []
        for arc, source, target in clause.outputs:
            if arc < FIRST_EFFECT:
                outputs.append((arc, source, target))
                continue
            first, second, enforces = self._effects[arc - FIRST_EFFECT]
            outputs.append((self.touched[first], source, min(enforces, 1)))
            if second >= 0:
                outputs += [(self.touched[second], target, 1), (self.pairs[first, second], source, target)]
        return clause._replace(outputs=tuple(dict.fromkeys(outputs)))

    def _copying(self, logic: LogicProgram) -> Iterator[Clause]:
        known = logic.known(VALUE).tests
        rules = {output[ARC]: clause.rule for clause in reversed(self.heads) for output in clause.outputs}
        for (first, second), arc in self.pairs.items():
            ends = Link(first, FIRST_NODE, VALUE), Link(second, SECOND_NODE, VALUE)
            for read, written in (ends, ends[::-1]):
                body = Pattern((Link(arc, FIRST_NODE, SECOND_NODE), read), known)
                yield Clause(rules[arc], body, (written[:3],))
        stands_for = Link(self.stands_for, UNKNOWN_VALUE, VALUE)
        for arc in self.unknown:
            stored, value = Link(arc, FIRST_NODE, UNKNOWN_VALUE), Link(arc, FIRST_NODE, VALUE)
            yield Clause(logic.no_rule, Pattern((stored, value), known + self.is_unknown), (stands_for[:3],))
            yield Clause(logic.no_rule, Pattern((stands_for, stored)), (value[:3],))

    def tokens(self, attribute: int, nodes: Ints) -> Ints:
        return FIRST_TOKEN + self.attributes.index(attribute) + nodes * len(self.attributes)

    def cells(self, tokens: Ints) -> Pairs:
        """The attribute and the node of each token."""
        nodes, attributes = np.divmod(tokens - FIRST_TOKEN, max(len(self.attributes), 1))
        return np.array(self.attributes, np.int32)[attributes], nodes

    def own_tokens(self, delta: Ints) -> Iterator[Ints]:
        """The token facts for the cells that a delta marks as touched."""
        for attribute, mark in self.touched.items():
            if len(nodes := delta[delta[:, ARC] == mark, SOURCE]):
                yield rows_of(attribute, nodes, self.tokens(attribute, nodes), 0)

    def classes(self) -> Exchanges[Pairs]:
        """The token of each of this member's cells, and that of its class.

        Each member finds its local components first, so only links between members go to member 0.
        """
        owners, links, own = self.placement.owners, [], [np.empty(0, np.int32)]
        for (first, second), arc in self.pairs.items():
            rows = self.placement.own_rows(arc)
            links.append((self.tokens(first, rows[:, SOURCE]), self.tokens(second, rows[:, TARGET])))
        for attribute in self.unknown:
            rows = self.placement.own_rows(attribute)
            rows = rows[(rows[:, TARGET] < self._first_known) & (rows[:, RANK] == 0)]
            links.append((self.tokens(attribute, rows[:, SOURCE]), rows[:, TARGET]))
            own.append(links[-1][0])
        own += [self.tokens(k, self.placement.own_rows(mark)[:, SOURCE]) for k, mark in self.touched.items()]
        members, roots = local = components(*joined_pairs(links))
        homes = np.zeros(len(members), np.uint8)  # Stored unknown values meet on the first member.
        homes[members >= FIRST_TOKEN] = owners.of_nodes[self.cells(members[members >= FIRST_TOKEN])[1]]
        abroad = homes != owners.seat.number
        received = yield owners.divided((members[abroad], roots[abroad]), homes[abroad])
        theirs, their_roots = joined_pairs(received)
        border = components(_mapped(theirs, local), their_roots)
        joined = components(*joined_pairs((yield owners.divided(border, np.zeros(len(border[0]), np.uint8)))))
        across = (yield from owners.seat.gather(joined))[0]
        tokens = np.unique(np.concatenate(own))
        return tokens, _mapped(_mapped(tokens, local), across)


def _mapped(ids: Ints, mapping: Pairs) -> Ints:
    keys, images = mapping
    if not len(keys):
        return ids
    places = np.minimum(np.searchsorted(keys, ids), len(keys) - 1)
    return np.where(keys[places] == ids, images[places], ids)
