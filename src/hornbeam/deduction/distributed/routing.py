"""The kernel that sorts rows by the member that they go to."""

from typing import NamedTuple

from hornbeam.runtime.arrays import Bytes, Ints, Ints2D, Longs
from hornbeam.runtime.kernels import kernel

# Where a row goes: to the owner of a node or of a value, to every member, or nowhere else.
AT_NODE, AT_VALUE, EVERYWHERE, HERE = range(4)


class Addresses(NamedTuple):
    places: Ints
    """By a row's first column, where it goes."""
    column: int
    """The column of the node or value whose owner gets the row."""
    first_stage: int
    """A row is a fact if its first column is below this, and a partial match if not."""
    owners: Bytes
    member: int
    members: int


@kernel
def sort_by_member(rows: Ints2D, addresses: Addresses, buckets: Ints, ends: Longs, ordered: Ints2D) -> None:
    """A counting sort into buckets `2 * member + is_fact`. The member `members` stands for every member.

    `ends` is zeros, and becomes the end of each bucket.
    """
    places, column, first_stage, owners, here, members = addresses
    for row in range(len(rows)):
        place, member = places[rows[row, 0]], here
        if place == AT_NODE:
            member = 0 + owners[rows[row, column]]
        elif place == AT_VALUE:
            member = rows[row, column] % members
        elif place == EVERYWHERE:
            member = members
        buckets[row] = 2 * member + (rows[row, 0] < first_stage)
        ends[buckets[row]] += 1
    total = 0
    for bucket in range(len(ends)):
        total, ends[bucket] = total + ends[bucket], total
    for row in range(len(rows)):
        position = ends[buckets[row]]
        ends[buckets[row]] += 1
        for cell in range(rows.shape[1]):
            ordered[position, cell] = rows[row, cell]
