"""Changes that a patch cannot make, as one error that names the rows of their decisions."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from itertools import groupby
from operator import itemgetter

from hornbeam.graph.columns import EDGE, FACT_COLUMNS
from hornbeam.io.findings.columns import MERGES
from hornbeam.io.findings.decisions import verdicts
from hornbeam.repair.changes import Changes
from hornbeam.runtime.errors import HornbeamError
from hornbeam.runtime.messages import counted, listing

_MOST_LISTED, _MOST_PLACES = 50, 4
_REMEDY = (
    "Nothing was written. Pass `partial=True` to leave these decisions out. Or correct them: a cell that "
    "cannot be null needs its right value, in the column replacement or on the page."
)


Place = tuple[int, int]
"""The number of a file of decisions, and a line in it."""


class RefusedError(HornbeamError):
    def __init__(self, message: str, causes: dict[str, list[Place]]) -> None:
        super().__init__(message)
        self.causes = causes
        """Each line of the message, with the decisions that it is about."""


class Refusals:
    def __init__(self, changes: Changes) -> None:
        self._changes, self._lines = changes, dict[str, list[Place]]()

    def add(self, cause: str, *about: str) -> None:
        """`about` is the subject of the change, and then as much of its relation and object as is known."""
        heirs, places = self._changes.heirs, self._places
        names = tuple(name if at == 1 else heirs.get(name, name) for at, name in enumerate(about))
        merges = [place for name in names for place in places[None, name]]
        found = (len(names) > 1 and places[names]) or merges or places[names[:2]] or places[names[:1]]
        where = sorted(set(found or self._merges_around(names[0])))
        parts = []
        for number, own in groupby(where[:_MOST_PLACES], itemgetter(0)):
            file = self._changes.review.files[number]
            parts += [file.source, *(f"{file.unit} {line}" for _, line in own)]
        shown = ", ".join(parts) + (", ..." if where[_MOST_PLACES:] else "")
        self._lines.setdefault(f"{shown}: {cause}" if where else cause, []).extend(where)

    def _merges_around(self, node: str) -> list[Place]:
        return [place for name in self._targets.get(node, ()) for place in self._places[None, name]]

    @cached_property
    def _targets(self) -> dict[str, list[str]]:
        moved = self._changes.fates.filter(new_kind=EDGE)
        return dict(moved.group_by("new_subject").agg("new_object").iter_rows())

    @cached_property
    def _places(self) -> dict[tuple[object, ...], list[Place]]:
        """The accepted rows, by the first names of their fact after the merges, or by `None` and an heir."""
        places = defaultdict[tuple[object, ...], list[Place]](list)
        for number, file in enumerate(self._changes.review.files):
            accepted = file.rows.filter("accepted")
            said = self._changes.in_new_names(verdicts(accepted)).sort("line")
            for line, *fact in said.select("line", *FACT_COLUMNS).iter_rows():
                for length in (1, 2, 3):
                    places[tuple(fact[:length])].append((number, line))
            for line, name in accepted.filter(MERGES).select("line", "object").iter_rows():
                places[None, self._changes.heirs.get(name, name)].append((number, line))
        return places

    def settle(self, language: str) -> None:
        if self._lines:
            heading = f"A patch in {language} cannot make {counted(len(self._lines), 'change')}:"
            raise RefusedError(f"{listed_causes(heading, self._lines)}\n{_REMEDY}", self._lines)


def listed_causes(heading: str, causes: Collection[str]) -> str:
    return listing(heading, causes, len(causes), _MOST_LISTED)
