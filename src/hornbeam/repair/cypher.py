"""A patch in Cypher. Changes of one shape share a statement, which unwinds a list of their values."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

import polars as pl

from hornbeam.checking.edits import NEW
from hornbeam.graph.columns import EDGE, LABEL, PROPERTIES, TRIPLE
from hornbeam.graph.edge_properties import unpacked
from hornbeam.graph.values import Value
from hornbeam.repair.changes import Changes, facts_by_node
from hornbeam.repair.cypher_nodes import NodeKey, NodeKeys, cypher_name, cypher_value, is_storable
from hornbeam.repair.refusals import Refusals
from hornbeam.runtime.messages import notice

_ROWS_AT_ONCE = 500
_COUNT = "\nWITH count(n) AS found"
# A `MATCH` that finds nothing is silent, and Cypher cannot raise an error. But `date` fails on a text.
_CHECK = (
    "\nRETURN date(CASE found WHEN {} THEN '2000-01-01' "
    "ELSE 'The database lacks a node of this patch, or has it twice' END) AS checked"
)


@dataclass
class _Row:
    """The values of one change. Their kinds are part of its shape, since a list may need one type."""

    literals: list[str] = field(default_factory=list)
    kinds: list[str] = field(default_factory=list)

    def value(self, values: list[Value], is_list: bool = False) -> str:
        text = ", ".join(map(cypher_value, values))
        self.literals.append(f"v{len(self.literals)}: " + (f"[{text}]" if is_list else text))
        self.kinds.append(f"{values[0].kind} {is_list} {values[0].text.lstrip('-').isdecimal()}")
        return f"row.v{len(self.literals) - 1}"

    def node(self, variable: str, key: NodeKey) -> str:
        label = "" if key.label is None else f":{cypher_name(key.label)}"
        properties = ", ".join(f"{cypher_name(name)}: {self.value([k])}" for name, k in key.properties)
        return f"({variable}{label} {{{properties}}})"


def _statements(changes: Iterable[tuple[_Row, str]]) -> Iterator[str]:
    """Clauses that end in `_COUNT` become a check that each row matches once."""
    shapes = defaultdict[tuple[str, ...], list[str]](list)
    for row, clauses in changes:
        shapes[clauses, *row.kinds].append(f"  {{{', '.join(row.literals)}}}")
    for (clauses, *_), rows in shapes.items():
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = rows[start : start + _ROWS_AT_ONCE]
            check = _CHECK.format(len(part)) if clauses.endswith(_COUNT) else ""
            yield "UNWIND [\n" + ",\n".join(part) + f"\n] AS row\n{clauses}{check};\n"


def cypher_patch(changes: Changes, renames: dict[str, str], id_properties: Collection[str]) -> list[str]:
    return list(_CypherPatch(changes, renames, id_properties).lines())


class _CypherPatch:
    """Every node is found as it was before, so its labels and properties change last."""

    def __init__(self, changes: Changes, renames: dict[str, str], id_properties: Collection[str]) -> None:
        self._changes, self._renames, self._refusals = changes, renames, Refusals(changes)
        self._moves = changes.fates.filter(kind=EDGE)
        self._additions = changes.additions.filter(kind=EDGE)
        ends = (*self._moves["object"], *self._moves["new_object"].drop_nulls(), *self._additions["object"])
        nodes = {*changes.touched, *changes.heirs, *renames, *ends, *self._moves["new_subject"].drop_nulls()}
        self._old, self._new = (facts_by_node(facts, nodes) for facts in (changes.before, changes.after))
        self._finder = NodeKeys(changes.review.original, changes.before, id_properties)
        self._keys = {node: self._finder.of(node, self._old[node]) for node in sorted(nodes)}
        values = changes.before.remove(pl.col("kind").is_in([EDGE, LABEL]))
        self._lists = set(values.filter(pl.struct("subject", "relation").is_duplicated())["relation"])

    def lines(self) -> Iterator[str]:
        yield "// Written by hornbeam apply. Run it in one transaction.\n"
        if not self._keys:
            yield "RETURN 'Nothing changes';\n"
        for node, key in self._keys.items():
            if not key.properties:
                self._refusals.add(
                    f"no property of {node} tells it from the other nodes; pass `id_property=`", node
                )
        self._refusals.settle("Cypher")
        self._notice_keys()
        yield from _statements(
            (row := _Row(), f"MATCH {row.node('n', key)}{_COUNT}") for key in self._keys.values()
        )
        for step in (self._new_edges, self._old_edges, self._merged_nodes, self._changed_nodes):
            yield from _statements(step())
        self._refusals.settle("Cypher")

    def _notice_keys(self) -> None:
        examples = {tuple(name for name, _ in key.properties): key for key in reversed(self._keys.values())}
        if shown := " and ".join(map(str, list(examples.values())[:3])):
            notice(f"The patch finds nodes as in {shown}. `id_property=` names another property.")

    def _edge(self, row: _Row, variable: str, subject: str, relation: str, target: str) -> str:
        ends = row.node("a", self._keys[subject]), row.node("b", self._keys[target])
        return f"MATCH {ends[0]}-[{variable}:{cypher_name(relation)}]->{ends[1]}"

    def _new_edges(self) -> Iterator[tuple[_Row, str]]:
        """An edge with properties is copied within the database, so that they keep their types."""
        moves = self._moves.drop_nulls("new_kind")
        copied = moves.drop_nulls(PROPERTIES)
        names = unpacked(copied[PROPERTIES]).select("name", relation=pl.lit(copied["relation"]).gather("row"))
        properties = dict(names.group_by("relation").agg(pl.col("name").unique().sort()).iter_rows())
        bare = moves.filter(pl.col(PROPERTIES).is_null())[NEW[:3]].rows() + self._additions[TRIPLE].rows()
        for edge in [
            *copied.select(*NEW[:3], *TRIPLE).unique(maintain_order=True).rows(),
            *dict.fromkeys(bare),
        ]:
            row, (subject, relation, target, *old) = _Row(), edge
            ends = f"MATCH {row.node('s', self._keys[subject])}\nMATCH {row.node('o', self._keys[target])}"
            if old:
                own = ", ".join(f"{name}: old.{name}" for name in map(cypher_name, properties[old[1]]))
                create = f"CREATE (s)-[:{cypher_name(relation)} {{{own}}}]->(o)"
                yield row, f"{self._edge(row, 'old', *old)}\n{ends}\n{create}"
            else:
                yield row, f"{ends}\nMERGE (s)-[:{cypher_name(relation)}]->(o)"

    def _old_edges(self) -> Iterator[tuple[_Row, str]]:
        for edge in self._moves[TRIPLE].unique(maintain_order=True).iter_rows():
            yield (row := _Row()), f"{self._edge(row, 'old', *edge)}\nDELETE old"

    def _donors(self, node: str) -> dict[str, str]:
        """For each attribute that a node lacked and takes whole from a merged one, that one."""
        old, new, others = (
            self._old[node].values,
            self._new[node].values,
            self._changes.absorbed.get(node, ()),
        )
        return {
            name: other
            for other in others
            for name, values in self._old[other].values.items()
            if values == new.get(name) and not old.get(name)
        }

    def _merged_nodes(self) -> Iterator[tuple[_Row, str]]:
        """`DELETE` fails on a node with edges that the graph did not have, which `DETACH` would lose.

        The node goes before its properties are copied, since some may have to be unique.
        """
        for heir, others in self._changes.absorbed.items():
            donors = self._donors(heir)
            for node in others:
                clauses = f"MATCH {(row := _Row()).node('old', self._keys[node])}\n"
                if names := [cypher_name(name) for name, donor in donors.items() if donor == node]:
                    kept = ", ".join(f"old.{name} AS p{at}" for at, name in enumerate(names))
                    sets = ", ".join(f"n.{name} = p{at}" for at, name in enumerate(names))
                    heir_node = row.node("n", self._keys[heir])
                    yield row, f"{clauses}MATCH {heir_node}\nWITH n, old, {kept}\nDELETE old\nSET {sets}"
                else:
                    yield row, f"{clauses}DELETE old"

    def _changed_nodes(self) -> Iterator[tuple[_Row, str]]:
        nodes = sorted({*self._changes.touched, *self._renames})
        taken = {self._keys[node] for node in nodes}
        for node in nodes:
            old, new, donors, key = self._old[node], self._new[node], self._donors(node), self._keys[node]
            names = sorted({*old.values, *new.values} - donors.keys())
            changed = {name: new.values[name] for name in names if old.values[name] != new.values[name]}
            if node in self._renames:
                changed |= {k: [v] for k, v in self._finder.of(self._renames[node], new).properties}
            becomes = NodeKey(key.label, tuple((k, (changed.get(k) or [v])[0]) for k, v in key.properties))
            if becomes != key and becomes in taken:
                self._refusals.add(f"{node} would take the id of another node that changes", node)
            match, sets = f"MATCH {(row := _Row()).node('n', key)}", []
            for name, values in changed.items():
                if not is_storable(values):
                    self._refusals.add(f"no property can hold the {name} of {node}, for its kind", node, name)
                if len(values) > 1 and name not in self._lists:
                    self._refusals.add(
                        f"{name} is no list, and {node} would have {len(values)} values", node, name
                    )
                value = row.value(values, name in self._lists) if values else "null"
                sets.append(f"n.{cypher_name(name)} = {value}")
            sets += [f"n:{cypher_name(label)}" for label in new.labels if label not in old.labels]
            lost = [f"n:{cypher_name(label)}" for label in old.labels if label not in new.labels]
            clauses = [
                f"{verb} {', '.join(parts)}" for verb, parts in (("SET", sets), ("REMOVE", lost)) if parts
            ]
            if clauses:
                yield row, "\n".join([match, *clauses])
