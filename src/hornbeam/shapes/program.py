"""The local rules that shapes share: for classes, targets, lists and paths."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import count

from hornbeam.graph.iris import RDF_TYPE
from hornbeam.graph.terms import literal_name
from hornbeam.io.graphs.schema import RdfTerm
from hornbeam.rules.syntax import (
    LOCAL,
    Edge,
    Label,
    Literal,
    Membership,
    Rule,
    Term,
    Triple,
    Variable,
    local_name,
)
from hornbeam.rules.validation import MAX_LITERALS
from hornbeam.shapes.model import (
    FOCUS,
    INSTANCE_OF,
    INVERSE,
    ONE_OR_MORE,
    SEQUENCE,
    SUBCLASS_OF,
    ZERO_OR_MORE,
    ZERO_OR_ONE,
    PropertyPath,
    Shape,
)

THIS, VALUE, OTHER = map(Variable, ("this", "value", "other"))
Body = tuple[Literal, ...]

_UNDER = LOCAL + "under"
_LONGEST_LIST, _LONGEST_WALK = 12, 8


def node_for(term: RdfTerm) -> str:
    return term if isinstance(term, str) else literal_name(term)


def last_word(name: str) -> str:
    """The end of an IRI, as a part of a local name."""
    return "_".join(re.findall(r"\w+", re.split(r"[/#:](?=.*\w)", name)[-1]))[:40] or "shape"


class LocalRules:
    """Rules in the order in which they were needed, each once."""

    def __init__(self, source: str, beside: Iterable[Rule]) -> None:
        """The local names of the rules `beside` these are avoided."""
        self._taken = {local_name(literal) for rule in beside for literal in rule.head}
        self.source, self.rules = source, dict[Rule, None]()
        self._names: dict[Hashable, str] = {}
        self._numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(1))
        self._seen: set[Hashable] = set()

    def is_first(self, key: Hashable) -> bool:
        """Whether this is the first call with a key, so that its rules are still to be added."""
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def add(self, head: Literal, body: Body = ()) -> None:
        self.rules[Rule((head,), tuple(dict.fromkeys(body)), origin=self.source, optional=True)] = None

    def name(self, hint: str, key: Hashable = None) -> str:
        """A local name: the same for the same hint and key, and a new one without a key."""
        if key is None or (hint, key) not in self._names:
            numbered = (hint if k == 1 else f"{hint}-{k}" for k in self._numbers[hint])
            self._names[hint, key] = LOCAL + next(name for name in numbered if name not in self._taken)
        return self._names[hint, key]

    def instance_of(self, node: Term, kind: str) -> Edge:
        """The literal that says that a node has a class or one of its subclasses."""
        x, own, above, wanted = map(Variable, ("x", "class", "superclass", "wanted"))
        if self.is_first(is_under := Edge(_UNDER, own, wanted)):
            self.add(Edge(INSTANCE_OF, x, wanted), (Edge(RDF_TYPE, x, own), is_under))
            self.add(is_under, (Edge(SUBCLASS_OF, own, above), Edge(_UNDER, above, wanted)))
        self.add(Edge(_UNDER, kind, kind))
        return Edge(INSTANCE_OF, node, kind)

    def among(self, node: Term, terms: Sequence[RdfTerm]) -> Literal:
        """A long list is a label, which takes one look-up."""
        names = tuple(dict.fromkeys(map(node_for, terms)))
        if len(names) <= _LONGEST_LIST:
            return Membership(node, names)
        label = self.name("listed", names)
        for start in range(0, len(names), MAX_LITERALS):
            facts = tuple(Label(label, name) for name in names[start : start + MAX_LITERALS])
            self.rules[Rule(facts, origin=self.source, optional=True)] = None
        return Label(label, node)

    def targeted(self, shape: Shape) -> Label:
        """The literal that says that `THIS` is in a shape's target."""
        focus = Label(self.name(f"{FOCUS}{last_word(shape.title)}", shape), THIS)
        for kind, target in shape.targets:
            if kind == "targetNode":
                self.add(Label(focus.label, node_for(target)))
            elif kind == "targetClass":
                self.add(focus, (self.instance_of(THIS, str(target)),))
            else:
                ends = (THIS, Variable("1")) if kind == "targetSubjectsOf" else (Variable("1"), THIS)
                self.add(focus, (Triple(ends[0], str(target), ends[1]),))
        return focus

    def along(self, path: PropertyPath, scope: Body, end: Term) -> Literal:
        """The literal that leads by a path to `end`, from each `THIS` of the scope."""
        if isinstance(path, str):
            return Triple(THIS, path, end)
        if path.operator == INVERSE and isinstance(path.parts[0], str):
            return Triple(end, path.parts[0], THIS)
        start, relation = Label(self.name(f"{FOCUS}of_path", path), THIS), self.name("path", path)
        self.add(start, scope)
        if self.is_first(relation):
            walked, last = self.walked(path, (start,), THIS, Triple)
            self.add(Edge(relation, THIS, last), walked)
        return Edge(relation, THIS, end)

    def walked(
        self,
        path: PropertyPath,
        body: Body,
        at: Term,
        step: Callable[[Term, str, Term], Literal],
        is_backwards: bool = False,
    ) -> tuple[Body, Term]:
        """A body that leads from `THIS` to `at`, extended by a path, and its new end."""
        if isinstance(path, str):
            end = Variable(f"step{len(body)}")
            return (*body, step(end, path, at) if is_backwards else step(at, path, end)), end
        operator, parts = path
        if operator == INVERSE:
            return self.walked(parts[0], body, at, step, not is_backwards)
        if operator == SEQUENCE:
            for part in reversed(parts) if is_backwards else parts:
                if len(body) > _LONGEST_WALK:
                    self.add(Edge(halfway := self.name("steps"), THIS, at), body)
                    body, at = (Edge(halfway, THIS, VALUE),), VALUE
                body, at = self.walked(part, body, at, step, is_backwards)
            return body, at
        relation = self.name("steps")
        reached: tuple[Body, Term] = (Edge(relation, THIS, VALUE),), VALUE
        if operator == ONE_OR_MORE:  # The part is walked once, or nested ones would double at each level.
            self.add(Edge(before := self.name("steps"), THIS, at), body)
            self.add(Edge(before, THIS, VALUE), reached[0])
            body, at = (Edge(before, THIS, VALUE),), VALUE
        ways = [(body, at)] if operator in (ZERO_OR_MORE, ZERO_OR_ONE) else []
        origin = reached if operator == ZERO_OR_MORE else (body, at)
        for way, last in [*ways, *(self.walked(part, *origin, step, is_backwards) for part in parts)]:
            self.add(Edge(relation, THIS, last), way)
        return reached
