"""Changes that a patch cannot make, as one error that names the rows of their decisions."""

from collections import defaultdict
from functools import cached_property

from hornbeam.graph.columns import EDGE, FACT_COLUMNS
from hornbeam.io.findings.columns import MERGES
from hornbeam.io.findings.decisions import verdicts
from hornbeam.repair.changes import Changes
from hornbeam.runtime.errors import HornbeamError
from hornbeam.runtime.messages import counted, listing

_MOST_LISTED, _MOST_PLACES = 50, 4


class Refusals:
    def __init__(self, changes: Changes) -> None:
        self._changes, self._lines = changes, dict[str, None]()

    def add(self, cause: str, *about: str) -> None:
        """`about` is the subject of the change, and then as much of its relation and object as is known."""
        heirs, places = self._changes.heirs, self._places
        names = tuple(name if at == 1 else heirs.get(name, name) for at, name in enumerate(about))
        merges = [place for name in names for place in places[None, name]]
        found = (len(names) > 1 and places[names]) or merges or places[names[:2]] or places[names[:1]]
        where = list(dict.fromkeys(found or self._merges_around(names[0])))
        shown = ", ".join(where[:_MOST_PLACES]) + (", ..." if where[_MOST_PLACES:] else "")
        self._lines[f"{shown}: {cause}" if where else cause] = None

    def _merges_around(self, node: str) -> list[str]:
        return [place for name in self._targets.get(node, ()) for place in self._places[None, name]]

    @cached_property
    def _targets(self) -> dict[str, list[str]]:
        moved = self._changes.fates.filter(new_kind=EDGE)
        return dict(moved.group_by("new_subject").agg("new_object").iter_rows())

    @cached_property
    def _places(self) -> dict[tuple[object, ...], list[str]]:
        """The accepted rows, by the first names of their fact after the merges, or by `None` and an heir."""
        places = defaultdict[tuple[object, ...], list[str]](list)
        for file in self._changes.review.files:
            accepted, prefix = file.rows.filter("accepted"), f"{file.source}, {file.unit}"
            said = self._changes.in_new_names(verdicts(accepted)).sort("line")
            for line, *fact in said.select("line", *FACT_COLUMNS).iter_rows():
                for length in (1, 2, 3):
                    places[tuple(fact[:length])].append(f"{prefix} {line}")
            for line, name in accepted.filter(MERGES).select("line", "object").iter_rows():
                places[None, self._changes.heirs.get(name, name)].append(f"{prefix} {line}")
        return places

    def settle(self, language: str) -> None:
        if self._lines:
            heading = f"A patch in {language} cannot make {counted(len(self._lines), 'change')}:"
            remedy = (
                "Nothing was written. Correct or empty these decisions, or write a graph, which holds them."
            )
            raise HornbeamError(f"{listing(heading, self._lines, len(self._lines), _MOST_LISTED)}\n{remedy}")
