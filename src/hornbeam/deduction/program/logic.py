"""A list of rules, lowered to clauses in strata."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from hornbeam.deduction.program.clauses import (
    ONLY_BACKWARD,
    WRITING_OUT,
    Clause,
    Denial,
    Effect,
    Output,
    denied_pattern,
)
from hornbeam.deduction.program.predicates import (
    ENFORCED_AS_ERROR,
    ENFORCED_AS_WARNING,
    FIRST_EFFECT,
    KEYED,
    NODE_ENDS,
    STORED_EQUAL,
)
from hornbeam.deduction.program.questions import asking_clauses
from hornbeam.graph.columns import EDGE, LABEL
from hornbeam.graph.rows import ARC, SOURCE, TARGET
from hornbeam.graph.values import Value
from hornbeam.graph.vocabulary import ANY_EDGE, ATTRIBUTE, PREDICTED, Predicate
from hornbeam.matching.literals import LiteralTranslation
from hornbeam.matching.operations import extended
from hornbeam.matching.pattern import BELOW, NEGATED, Link, Pattern, Test
from hornbeam.matching.translate import Translation
from hornbeam.rules.scopes import shown_variables
from hornbeam.rules.strata import computed_attributes, stratify
from hornbeam.rules.syntax import (
    Assignment,
    Attribute,
    Comparison,
    Contradiction,
    Edge,
    Label,
    Predicts,
    Rule,
    Same,
    has_class_variable,
    terms_of,
)
from hornbeam.runtime.arrays import Ints, distinct_rows, rows_of
from hornbeam.storage.auxiliary import ALIASES, CLASS_NODES, FIRST_TOKEN, MERGED_INTO
from hornbeam.storage.fact_base import FactBase


class LogicProgram:
    """A list of rules, compiled for one fact base."""

    def __init__(self, base: FactBase, rules: Sequence[Rule], asked_lazily: Collection[str]) -> None:
        self.base, self.rules = base, list(rules)
        self.no_rule = len(rules)
        """The rule number of auxiliary clauses and facts."""
        self.is_merging = any(rule.merges for rule in rules)
        if self.is_merging:
            base.arc(MERGED_INTO)
        base.computed_attributes = computed_attributes(rules)
        equalities = _stored_equalities(base)
        names = [[base.vocabulary.predicate(arc).name for arc in arcs] for arcs in equalities]
        joins = (Rule((Comparison(Attribute("", one), "=", Attribute("", other)),)) for one, other in names)
        self.stratified = [*rules, *joins]
        """The rules, and then one for each two attributes that store the same unknown value."""
        self.strata = stratify(self.stratified)
        self.stratum_count = max(self.strata, default=0) + 1
        self.translations = [
            Translation(base, rule, stratum > 0) for rule, stratum in zip(rules, self.strata, strict=False)
        ]
        self.effects: dict[Effect, int] = {}
        self.deriving: list[Clause] = []
        self.asking: list[Clause] = []
        """Clauses whose outputs are the questions for predictors."""
        self.denials: list[Denial] = []
        self.merging: list[Denial] = []
        """The keys that merge their nodes."""
        for number, translation in enumerate(self.translations):
            clause = Clause(number, translation.body, (), None, self.strata[number])
            self._compile_head(clause, translation)
            if asked_lazily:
                values = (k.value for k in translation.rule.head if isinstance(k, Assignment))
                self.asking += asking_clauses(
                    clause, translation, asked_lazily, (*translation.rule.body, *values), []
                )
        for (arcs, pairs), stratum in zip(equalities.items(), self.strata[len(rules) :], strict=True):
            self._join_stored_unknowns(arcs, pairs, stratum)
        if CLASS_NODES in base.vocabulary:
            base.list_classes(any(has_class_variable(literal) for rule in rules for literal in rule.head))
        if self.is_merging:
            self._compile_merging()
        if ANY_EDGE in base.vocabulary:
            self.deriving = [self._with_wildcard(clause) for clause in self.deriving]

    @property
    def has_operations(self) -> bool:
        clauses = [*self.deriving, *self.asking, *(denial.clause for denial in self.denials)]
        return any(clause.body.operations for clause in clauses)

    def _effect(self, first: int, second: int, enforces: int) -> int:
        return FIRST_EFFECT + self.effects.setdefault(Effect(first, second, enforces), len(self.effects))

    def _compile_head(self, clause: Clause, translation: Translation) -> None:
        rule = translation.rule
        enforces = ENFORCED_AS_ERROR if rule.severity == "error" else ENFORCED_AS_WARNING
        outputs: list[Output] = []
        for literal in dict.fromkeys(rule.head):
            match literal:
                case Contradiction() | Same():
                    terms = list(map(translation.term, terms_of(literal) or shown_variables(rule)))
                    denial = Denial(
                        clause._replace(body=denied_pattern(translation, literal)), literal, terms
                    )
                    (self.merging if rule.merges else self.denials).append(denial)
                case Edge() | Label():
                    fact, *read = translation.literal(literal).links
                    if read:  # The label that a variable of `rdf:type` stands for.
                        body = extended(clause.body, Pattern(tuple(read)))
                        self.deriving.append(clause._replace(body=body, outputs=(fact[:3],)))
                    else:
                        outputs.append(fact[:3])
                case Predicts(predictor, edge):
                    outputs += [translation.edge(edge)[:3], translation.edge(edge, predictor)[:3]]
                case Attribute():
                    link = translation.attribute(literal, 0)
                    outputs.append((self._effect(link.arc, -1, 0), link.source, 0))
                case Comparison(_, _, Value()):
                    link = translation.literal(literal).links[0]
                    outputs += [link[:3], (self._effect(link.arc, -1, enforces), link.source, 0)]
                case Comparison():
                    left, right = translation.literal(literal).links
                    outputs.append(self._merge(clause, translation.known(left.target), left, right, enforces))
                case Assignment():
                    body, link = translation.assigned(literal)
                    given = [link[:3]]
                    if literal.enforces:
                        given.append((self._effect(link.arc, -1, enforces), link.source, 0))
                    if body is clause.body:
                        outputs += given
                    else:  # A value that cannot be worked out holds up no other part of the head.
                        self.deriving.append(clause._replace(body=body, outputs=tuple(given)))
        if outputs:
            self.deriving.append(clause._replace(outputs=tuple(dict.fromkeys(outputs))))

    def _merge(self, clause: Clause, known: Pattern, left: Link, right: Link, enforces: int) -> Output:
        """Add the clauses that copy known values both ways between two links. Return the merge effect."""
        for read, written in ((left, right), (right, left)) if left != right else ():
            body = extended(clause.body, known.with_links(read))
            self.deriving.append(clause._replace(body=body, outputs=(written[:3],), copied=read))
        return self._effect(left.arc, right.arc, enforces), left.source, right.source

    def _join_stored_unknowns(self, arcs: tuple[int, int], pairs: Ints, stratum: int) -> None:
        """Attributes that store the same unknown value are one class from the start."""
        arc = self.base.arc(Predicate(STORED_EQUAL, about=arcs))
        self.base.add(rows_of(arc, *pairs.T, 0))
        clause = Clause(self.no_rule, Pattern((Link(arc, ~0, ~1),)), (), None, stratum)
        merge = self._merge(clause, self.known(~2), Link(arcs[0], ~0, ~2), Link(arcs[1], ~1, ~2), 0)
        self.deriving.append(clause._replace(outputs=(merge,)))

    def known(self, value: int) -> Pattern:
        return LiteralTranslation(self.base, Rule(())).known(value)

    def _compile_merging(self) -> None:
        """Facts are copied to the first name of their group. They go back to the others only for a result."""
        base, (alias, first, other) = self.base, (~0, ~1, ~2)
        into, keyed = Link(base.arc(MERGED_INTO), alias, first), base.arc(KEYED)
        base.arc(ALIASES)
        self.deriving += [
            clause._replace(outputs=((keyed, terms[0], terms[1]),), stratum=ONLY_BACKWARD)
            for clause, _, terms in self.merging
        ]
        for number, predicate in enumerate(list(base.vocabulary.predicates)):
            for side in NODE_ENDS.get(predicate.kind, ()):
                arc = 2 * number
                at_alias, at_first = (
                    Link(arc, other, k) if side else Link(arc, k, other) for k in (alias, first)
                )
                known = self.known(other) if predicate.kind == ATTRIBUTE else Pattern(())
                self.deriving.append(Clause(self.no_rule, known.with_links(at_alias, into), (at_first[:3],)))
                if predicate.kind in (EDGE, LABEL, ATTRIBUTE):
                    body = known.with_links(at_first, into, Link(base.arc(ALIASES), first, 0, sense=NEGATED))
                    self.deriving.append(Clause(self.no_rule, body, (at_alias[:3],), None, WRITING_OUT))
        for arc in sorted({arc for effect in self.effects for arc in effect[:2] if arc >= 0}):
            body = Pattern((into, Link(arc, first, other)), (Test(BELOW, FIRST_TOKEN - 1, other),))
            joining = self._effect(arc, arc, 0), alias, first
            self.deriving.append(Clause(self.no_rule, body, (joining,), None, WRITING_OUT))

    def _with_wildcard(self, clause: Clause) -> Clause:
        vocabulary = self.base.vocabulary
        edges, wildcard = vocabulary.arcs_of(EDGE), vocabulary.arc(ANY_EDGE)
        copies = tuple((wildcard, source, target) for arc, source, target in clause.outputs if arc in edges)
        return clause._replace(outputs=clause.outputs + copies)

    def heads(self) -> Iterator[tuple[int, Output, Effect | None]]:
        """(clause's position, output, its effect if any) for the deriving clauses."""
        effects = {FIRST_EFFECT + number: effect for effect, number in self.effects.items()}
        for number, clause in enumerate(self.deriving):
            for output in clause.outputs:
                yield number, output, effects.get(output[ARC])

    def fact_nodes(self) -> Ints:
        """The nodes that rules without a body name. Those rules are facts, so the nodes exist."""
        terms = (term for rule in self.rules if not rule.body for k in rule.head for term in terms_of(k))
        return np.array([self.base.vocabulary.nodes.add(str(term)) for term in terms], np.int32)

    def derivable(self, stratum: int | None = None) -> set[int]:
        """The arcs that can gain facts in a chase, or in one of its strata."""
        deriving, asking = (
            [k for k in clauses if stratum in (None, k.stratum)] for clauses in (self.deriving, self.asking)
        )
        effects, arcs = list(self.effects), {output[ARC] for clause in deriving for output in clause.outputs}
        arcs |= {
            arc for number in arcs if number >= FIRST_EFFECT for arc in effects[number - FIRST_EFFECT][:2]
        }
        for clause in asking:
            asked = self.base.vocabulary.predicate(clause.outputs[0][ARC])
            arcs.add(self.base.arc(asked._replace(kind=PREDICTED)))
        return {arc for arc in arcs if 0 <= arc < FIRST_EFFECT}


def _stored_equalities(base: FactBase) -> dict[tuple[int, int], Ints]:
    """By two attributes, pairs of nodes that store one unknown value. They connect all that store it."""
    if not len(unknowns := base.unknown_values):
        return {}
    rows = np.concatenate([base.rows(arc) for arc in base.vocabulary.arcs_of(ATTRIBUTE)])
    rows = rows[np.isin(rows[:, TARGET], unknowns)]
    rows = rows[np.argsort(rows[:, TARGET], kind="stable")]
    firsts = rows[np.searchsorted(rows[:, TARGET], rows[:, TARGET])]
    arcs, pairs = rows_of(firsts[:, ARC], rows[:, ARC]), rows_of(firsts[:, SOURCE], rows[:, SOURCE])
    return {
        (one, other): pairs[(arcs == (one, other)).all(axis=1)] for one, other in distinct_rows(arcs).tolist()
    }
