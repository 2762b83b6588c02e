"""The subclasses among restrictions that the profile's table of schema vocabulary finds."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterator, Mapping
from typing import TypeVar

from hornbeam.ontologies.expressions import THING, Concept, Construct, OwlRole

T = TypeVar("T", bound=Hashable)


def _nearest(start: T, parents: Mapping[T, list[T]], wanted: Container[T]) -> Iterator[T]:
    """The first wanted ancestor on each way up. Transitivity gives the others."""
    seen, reached = {start}, [start]
    for item in reached:
        for parent in parents.get(item, ()):
            if parent not in seen:
                seen.add(parent)
                if parent in wanted:
                    yield parent
                else:
                    reached.append(parent)


def restriction_subclasses(
    defined: Mapping[Concept, list[Construct]],
    subclasses: list[tuple[str, str]],
    subproperties: list[tuple[OwlRole, OwlRole]],
) -> list[tuple[Concept, Concept]]:
    """scm-svf1, scm-svf2, scm-avf1 and scm-avf2. The other rules of that table add no fact about a node."""
    by_filler = defaultdict[tuple[str, OwlRole], dict[str, Concept]](dict)
    by_role = defaultdict[tuple[str, str], dict[OwlRole, Concept]](dict)
    superclasses, superproperties = defaultdict(list), defaultdict(list)
    found: dict[tuple[Concept, Concept], None] = {}
    for concept, constructs in defined.items():
        for kind, _, operands, role, *_ in constructs:
            if kind in ("some", "only"):
                twin = by_filler[kind, role].setdefault(operands[0].label, concept)
                by_role[kind, operands[0].label][role] = twin
                found |= dict.fromkeys([(twin, concept), (concept, twin)] if twin != concept else ())
                superclasses[operands[0].label].append(THING)
            elif kind == "and":  # scm-int
                superclasses[concept.label] += [operand.label for operand in operands]
            elif kind == "or":  # scm-uni
                for operand in operands:
                    superclasses[operand.label].append(concept.label)
    if not by_filler:
        return []
    for role, parent in subproperties:
        superproperties[role].append(parent)
    for (kind, _), concepts in by_role.items():
        for role, concept in concepts.items():
            for parent in _nearest(role, superproperties, concepts):
                found[(concept, concepts[parent]) if kind == "some" else (concepts[parent], concept)] = None

    links = subclasses + [(one.label, other.label) for one, other in found]
    while True:  # A restriction may be the filler of another.
        for label, superclass in links:
            superclasses[label].append(superclass)
        pairs = (
            (concept, fillers[superclass])
            for fillers in by_filler.values()
            for filler, concept in fillers.items()
            for superclass in _nearest(filler, superclasses, fillers)
        )
        if not (new := [pair for pair in pairs if pair not in found]):
            return list(found)
        found |= dict.fromkeys(new)
        links = [(one.label, other.label) for one, other in new]
