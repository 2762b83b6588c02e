"""The clauses that put questions to predictors."""

from collections.abc import Collection, Iterator, Sequence

from hornbeam.deduction.program.clauses import Clause
from hornbeam.deduction.program.predicates import ASKED
from hornbeam.graph.vocabulary import Predicate
from hornbeam.matching.translate import Translation
from hornbeam.rules.scopes import decidable
from hornbeam.rules.syntax import (
    Aggregate,
    Different,
    Label,
    Literal,
    Negation,
    Part,
    Predicts,
    Same,
    children_of,
    parts_in,
    variables_of,
)


def asking_clauses(
    clause: Clause,
    translation: Translation,
    lazy: Collection[str],
    scope: Sequence[Part],
    around: list[Literal],
) -> Iterator[Clause]:
    """A predictor is asked last: only about pairs for which the rest of the body holds."""
    asking = [
        part
        for part in scope
        if any(isinstance(k, Predicts) and k.predictor in lazy for k in parts_in([part]))
    ]
    whole = around + [part for part in scope if isinstance(part, Literal)]
    known = [literal for literal in whole if literal not in asking]

    def usable(*also: Literal) -> list[Literal]:
        bound = set(variables_of(*(k for k in known if not isinstance(k, Predicts | Same | Different))))
        loose = (Label(None, variable) for variable in variables_of(*also) if variable not in bound)
        return decidable([*known, *loose], whole)

    for literal in (part for part in asking if isinstance(part, Predicts)):
        link = translation.edge(literal.edge)
        asked = translation.base.arc(Predicate(ASKED, literal.edge.relation or "", literal.predictor))
        yield clause._replace(body=translation.conjunction(usable(literal)), outputs=((asked, *link.ends),))
        known.append(literal)
    for inner in parts_in(asking, nested=False):
        if isinstance(inner, Negation | Aggregate):
            # What is around a scope goes in without its own scopes, whose variables are local.
            plain = [
                k for k in usable() if not any(isinstance(p, Negation | Aggregate) for p in parts_in([k]))
            ]
            yield from asking_clauses(clause, translation, lazy, children_of(inner), plain)
