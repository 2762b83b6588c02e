"""Generated stratified programs that mix all the forms of the language, and graphs for them."""

import random

import polars as pl
from hypothesis import strategies as st

import hornbeam as hb

NODES = "abcd"
# What stratum k may write is at place k. It may read those up to there, and negate or count those before.
RELATIONS, LABELS, ATTRIBUTES = ["pq", "r", "s"], ["A", "B", "C"], ["uv", "w", "t"]
VALUES = [
    ("0", "number"),
    ("1", "number"),
    ("2", "number"),
    ("-3", "number"),
    ("2.5", "number"),
    ("x", "text"),
    ("X", "text"),
]
ORDERS = ["=", "=", "!=", "<", "<=", ">", ">="]


def random_row(chance, with_properties=False):
    node = chance.choice(NODES)
    kind = chance.choice(["edge"] * 4 + ["label"] + ["value"] * 3)
    if kind == "edge":
        properties = chance.choice([None, '{"k":1}', '{"k":2,"m":0.5}']) if with_properties else None
        return node, chance.choice("ppqqr"), chance.choice(NODES), "edge", properties
    if kind == "label":
        return node, "type", chance.choice("AAB"), "label", None
    return node, chance.choice("uuuvvw"), *chance.choice(VALUES[:5] * 2 + VALUES), None


def normalised(rows):
    """An edge that has properties is not stored without them as well."""
    described = {row[:4] for row in rows if row[4]}
    return {row for row in rows if row[4] or row[:4] not in described}


def table_of(rows):
    schema = dict.fromkeys(["subject", "relation", "object", "kind", "properties"], pl.String)
    table = pl.DataFrame(sorted(rows, key=str), schema, orient="row")
    return table if table["properties"].count() else table.drop("properties")


class Writer:
    """Writes one rule of a stratum."""

    def __init__(self, chance, stratum, is_local):
        self.pick, self.chance, self.stratum, self.is_local = chance.choice, chance, stratum, is_local
        self.count = 0

    def name(self, names, level):
        return self.pick("".join(names[: level + 1]))

    def fresh(self, letter):
        self.count += 1
        return f"?{letter}{self.count}"

    def node(self, nodes):
        return self.pick(nodes * 9 + ["a", "c"])

    def pattern(self, nodes, level):
        """Some literals that bind one or two more variables. Returns them, and the nodes then in scope."""
        new = self.fresh("n")
        old = self.node(nodes) if nodes else self.fresh("n")
        relation, ends = self.name(RELATIONS, level), ", ".join(self.chance.sample([old, new], 2))
        both = [new] + [old] * (old[0] == "?" and old not in nodes)
        match self.pick("eeeeelawk" + "p" * 2 * self.is_local):
            case "e":
                return [f"{relation}({ends})"], nodes + both
            case "l":
                return [f"{self.pick([self.name(LABELS, level), '*'])}({new})"], [*nodes, new]
            case "a":
                return [f"{relation}({new}, ?)"], [*nodes, new]
            case "w" if level == 2:
                return [f"*({ends})"], nodes + both
            case "k" if nodes:
                ours, theirs = (f"{k}.{self.name(ATTRIBUTES, level)}" for k in (old, new))
                key = self.pick(
                    [f"lower({ours}) = lower({theirs})", f"{ours} + 1 = {theirs}", f"{ours} = {theirs}"]
                )
                return [key], [*nodes, new]
            case "p":
                edge = self.fresh("e")
                tests = [f"{edge}.k {self.pick(ORDERS)} 1", f"{edge}.k * 2 > {old}.u", f"{edge}.m"]
                if self.stratum:
                    tests.append(f"not {edge}.m")
                return [f"{self.pick('pq')}({ends}) as {edge}", self.pick(tests)], nodes + both
        return [f"{new}.{self.name(ATTRIBUTES, level)}"], [*nodes, new]

    def expression(self, nodes, values, level, depth=2):
        def inner():
            return self.expression(nodes, values, level, depth - 1)

        match self.pick("aaavvc" + "oofg" * (depth > 0)):
            case "v" if values:
                return self.pick(values)
            case "c":
                return self.pick(["0", "1", "2", "3", "0.5"])
            case "o":
                return f"({inner()} {self.pick('+-*/%')} {inner()})"
            case "f":
                attribute = f"{self.node(nodes)}.{self.name(ATTRIBUTES, level)}"
                numeric = f"{self.pick(['abs', 'round', 'floor', 'ceil'])}({inner()})"
                return self.pick([numeric, numeric, f"length(concat({attribute}, {inner()}))"])
            case "g" if self.stratum and self.count < 6:
                return self.aggregate(nodes, values)
        return f"{self.node(nodes)}.{self.name(ATTRIBUTES, level)}"

    def aggregate(self, nodes, values):
        level = self.stratum - 1
        body, inner, inner_values = self.conjunction(nodes, values, level, 1)
        function = self.pick(["count", "count", "sum", "sum", "min", "max", "mean"])
        terms = [] if function == "count" else [self.expression(inner, inner_values, level, 1)]
        terms += self.chance.sample(
            inner, self.pick([1, 1, 0]) if terms else min(len(inner), self.pick([1, 2]))
        )
        return f"{function}{{{', '.join(terms)} : {', '.join(body)}}}"

    def conjunction(self, nodes, values, level, size):
        body, values = [], list(values)
        for _ in range(size):
            literals, nodes = self.pattern(nodes, level)
            body += literals
        for _ in range(self.pick([0, 1, 1, 2]) if self.count < 6 else 0):
            attribute = f"{self.node(nodes)}.{self.name(ATTRIBUTES, level)}"
            match self.pick("vvccdnnnmi"):
                case "v":
                    # Computing from this stratum's own values ends, since the result is bounded.
                    bounded = f"floor({self.expression(nodes, values, level)}) % 3"
                    body.append(f"{(value := self.fresh('v'))} = {self.pick([attribute, bounded])}")
                    values.append(value)
                case "c":
                    sides = [self.expression(nodes, values, level) for _ in "ab"]
                    body.append(f" {self.pick(ORDERS)} ".join(sides))
                case "d" if self.stratum:
                    body.append(f"{self.pick(nodes)} != {self.node(nodes)}")
                case "n" if self.stratum:
                    below = self.stratum - 1
                    fact = f"{self.name(RELATIONS, below)}({self.node(nodes)}, {self.pick([*nodes, '?'])})"
                    scope = f"{{ {', '.join(self.conjunction(nodes, values, below, 1)[0])} }}"
                    body.append(
                        f"not {self.pick([fact, scope, f'{self.name(LABELS, below)}({self.node(nodes)})'])}"
                    )
                case "m":
                    body.append(self.pick([f'{attribute} matches "^x"', f'{attribute} in [1, 2.5, "X"]']))
                case "i":
                    body.append(f"{self.pick(nodes)} in [a, b, d]")
        return self.chance.sample(body, len(body)), nodes, values

    def rule(self):
        level = self.stratum
        body, nodes, values = self.conjunction([], [], level, self.pick([1, 1, 2]))
        attribute = f"{self.node(nodes)}.{self.pick(ATTRIBUTES[level])}"
        earlier = self.expression(nodes, [], level - 1) if level else "1"
        heads = [
            *[f"{self.pick(RELATIONS[level])}({self.node(nodes)}, {self.node(nodes)})"] * 3,
            f"{LABELS[level]}({self.node(nodes)})",
            f"{attribute} += {self.pick([*values, earlier])}",
            f"{attribute} += {earlier}",
            f"{attribute} = {self.pick([*values, f'0 + {earlier}'])}",
        ]
        if level == 2:
            heads += ["false", f"{self.pick(nodes)} = {self.node(nodes)}"]
        if level == 0 and self.is_local and self.pick([0, 1]):
            other = self.pick(nodes[1:] or NODES)
            return f"@merge {nodes[0]} = {other} :- {', '.join(body)}, {self.pick('A*')}({nodes[0]})."
        return f"{', '.join(self.chance.sample(heads, self.pick([1, 1, 2])))} :- {', '.join(body)}."


class Case:
    """With `is_local`, the rules may also merge nodes and read edges' properties."""

    def __init__(self, seed, is_local):
        self.chance = chance = random.Random(seed)
        self.is_local = is_local and seed % 2 == 0
        self.facts = normalised({random_row(chance, self.is_local) for _ in range(24)})
        self.texts = [
            [Writer(chance, k, self.is_local).rule() for _ in range(chance.randint(1, 2))] for k in range(3)
        ]
        self.strata = [hb.parse_rules("\n".join(texts)) for texts in self.texts]
        self.rules = chance.sample(rules := [rule for rules in self.strata for rule in rules], len(rules))

    def batch(self):
        """Change `facts`, and return the tables to add and to remove."""
        add = normalised({random_row(self.chance, self.is_local) for _ in range(self.chance.randint(0, 2))})
        remove = set(self.chance.sample(sorted(self.facts, key=str), self.chance.randint(0, 2)))
        self.facts = normalised(self.facts - remove | add)
        return {"add": table_of(add), "remove": table_of(remove)}

    def __repr__(self):
        return "\n".join([*map(str, self.rules), str(sorted(self.facts, key=str))])


def cases(is_local=True):
    return st.builds(Case, st.integers(0, 2**32), st.just(is_local))
