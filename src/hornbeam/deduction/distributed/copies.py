"""Fetching the stored facts that a member reads and does not own."""

import numpy as np

from hornbeam.cluster.team import Exchanges
from hornbeam.deduction.distributed.placement import GHOST, INTERIOR, OWN, Pairs, Placement, joined_pairs
from hornbeam.deduction.distributed.routing import AT_NODE
from hornbeam.runtime.sorted_keys import counts_in, occurrences, pair_keys

_LOCAL_SHARE = 2 / 3
"""With fewer edges within members, trying to finish a match in place costs more than it saves."""
_GHOST_SHARE = 1 / 4
"""Ghosts may add this share to a member's stored facts."""
_NO_PAIRS = joined_pairs([])


def weigh_borders(placement: Placement, facts: dict[int, Pairs], read: set[int]) -> Exchanges[None]:
    """Set `keeps_neighbours` and `joining`. `facts` is those whose sources this member owns."""
    owners = placement.owners
    arcs = {k for k in read - placement.replicated if placement.place(k) == placement.place(k ^ 1) == AT_NODE}
    are_own = [owners.are_own(facts.get(arc, _NO_PAIRS)[1]) for arc in sorted(arcs)]
    counts = np.array([(flags.sum(), len(flags)) for flags in are_own], np.int64).reshape(-1, 2)
    within, every = np.sum((yield from owners.seat.gather(counts)), axis=0).T
    # Each arc is judged by itself, since one that leads to a few hubs is never local, and seldom travelled.
    placement.keeps_neighbours = 2 * every[within >= _LOCAL_SHARE * every].sum() >= every.sum()
    placement.joining = arcs if placement.keeps_neighbours and owners.seat.size > 1 else set()


def fetch_copies(placement: Placement, facts: dict[int, Pairs]) -> Exchanges[None]:
    """Add the facts of the replicated arcs, and those of the copied ones whose targets this member owns."""
    owners, seat = placement.owners, placement.owners.seat
    for arc in sorted(placement.copied | placement.replicated):
        own = facts.get(arc, _NO_PAIRS)
        if arc in placement.replicated:
            parcels = [own] * seat.size
        else:
            members = owners.of(placement.place(arc ^ 1), own[1])
            abroad = members != seat.number
            parcels = owners.divided((own[0][abroad], own[1][abroad]), members[abroad])
            parcels[seat.number] = own
        facts[arc] = joined_pairs((yield parcels))


def fetch_ghosts(placement: Placement, facts: dict[int, Pairs]) -> Exchanges[None]:
    """Make ghosts of the neighbours that others own, so that a match need not travel to check one.

    Those with the fewest facts come first, since all may not fit.
    """
    owners, arcs = placement.owners, sorted(placement.ghosted)
    if not (arcs and placement.joining):
        return
    is_neighbour = np.zeros(len(placement.holdings), np.bool_)
    for ends in (ends for arc in placement.joining for ends in facts.get(arc, ())):
        is_neighbour[ends] = True
    nodes = np.flatnonzero(is_neighbour & (placement.holdings == 0)).astype(np.int32)
    wanted = [part for part, _ in owners.divided((nodes, nodes), owners.of_nodes[nodes])]

    keys = (np.sort(pair_keys(*facts.get(arc, _NO_PAIRS))) for arc in arcs)
    ordered = [((part >> 32).astype(np.int32), part.astype(np.int32)) for part in keys]
    asked = yield wanted
    sizes = np.concatenate((yield [sum(counts_in(sources, ids) for sources, _ in ordered) for ids in asked]))
    order, room = np.argsort(sizes, kind="stable"), _GHOST_SHARE * sum(len(k) for k, _ in facts.values())
    placement.holdings[np.concatenate(wanted)[order[np.cumsum(sizes[order]) <= room]]] = GHOST

    asked = yield [part[placement.holdings[part] == GHOST] for part in wanted]
    for arc, (sources, targets) in zip(arcs, ordered, strict=True):
        places = (occurrences(sources, ids)[1] for ids in asked)
        received = yield [(sources[at], targets[at]) for at in places]
        facts[arc] = joined_pairs([facts.get(arc, _NO_PAIRS), *received])


def find_interior(placement: Placement, facts: dict[int, Pairs]) -> None:
    placement.holdings[placement.holdings == OWN] = INTERIOR
    for arc in placement.joining & facts.keys():
        placement.note_borders(*facts[arc])
