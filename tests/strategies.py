"""Small generated graphs and rules."""

from hypothesis import strategies as st

from hornbeam.graph.values import Value
from hornbeam.rules.syntax import (
    Attribute,
    Comparison,
    Contradiction,
    Different,
    Edge,
    Label,
    Predicts,
    Rule,
    Same,
    Variable,
    variables_of,
)

NODES = ["a", "b", "c", "d", "e"]
VALUES = [Value("number", "2"), Value("number", "10"), Value("text", "2"), Value("text", "x")]

nodes = st.sampled_from(NODES)
relations = st.sampled_from("pqr")
labels = st.sampled_from("AB")
attribute_names = st.sampled_from(["u", "v"])
values = st.sampled_from(VALUES)
variables = st.sampled_from([Variable(name) for name in "xyzw"])
terms = st.integers(0, 7).flatmap(lambda choice: variables if choice else nodes)

edge_rows = st.tuples(nodes, relations, nodes, st.just("edge"))
label_rows = st.tuples(nodes, st.just("type"), labels, st.just("label"))
value_rows = st.builds(lambda n, a, v: (n, a, v.text, v.kind), nodes, attribute_names, values)
edge_graphs = st.sets(edge_rows, min_size=3, max_size=24)
property_graphs = st.builds(
    set.union,
    st.sets(edge_rows, min_size=4, max_size=20),
    st.sets(label_rows, max_size=6),
    st.sets(value_rows, max_size=7),
)


def attributes(terms):
    return st.builds(Attribute, terms, attribute_names)


def edges(terms):
    return st.builds(Edge, relations, terms, terms)


@st.composite
def bodies(draw, predictors=False):
    """A safe body that mixes every kind of literal."""
    operators = st.sampled_from(["=", "=", "=", "!=", "<", "<=", ">", ">="])
    binding = [
        *[edges(terms)] * 6,
        st.builds(Edge, st.none(), terms, terms),
        st.builds(Label, labels | st.none(), terms),
        attributes(terms),
        *[st.builds(Comparison, attributes(terms), operators, attributes(terms) | values)] * 2,
    ]
    body = draw(st.lists(st.sampled_from(binding).flatmap(lambda choice: choice), min_size=1, max_size=3))
    bound = bound_terms(body)
    tests = [st.builds(Different, bound, bound), st.builds(Same, bound, bound)]
    tests += [st.builds(Predicts, st.just("m"), edges(bound))] * predictors
    if draw(st.integers(0, 2)) == 0:
        body += draw(st.lists(st.one_of(tests), min_size=1, max_size=2))
    return tuple(body)


def bound_terms(body):
    return st.sampled_from(list(variables_of(*body)) * 4 + NODES[:2])


@st.composite
def edge_rules(draw):
    body = draw(bodies())
    return Rule((draw(edges(bound_terms(body))),), body)


@st.composite
def association_rules(draw, predictors=True):
    """A rule with any literals in its head and body; now and then a fact."""
    body = draw(bodies(predictors)) if draw(st.integers(0, 15)) else ()
    bound = bound_terms(body)
    equalities = st.builds(Comparison, attributes(bound), st.just("="), attributes(bound))
    choices = [
        *[edges(bound)] * 8,
        *[st.builds(Label, labels, bound), attributes(bound)] * 2,
        *[equalities] * 4,
        st.builds(Comparison, attributes(bound), st.just("="), values),
        st.builds(Same, bound, bound),
        st.just(Contradiction()),
        *[st.builds(Predicts, st.just("m"), edges(bound))] * predictors,
    ]
    return Rule(
        tuple(draw(st.lists(st.sampled_from(choices).flatmap(lambda c: c), min_size=1, max_size=2))), body
    )


programs = st.lists(association_rules(), min_size=1, max_size=5)
predictions = st.sets(st.tuples(nodes, relations, nodes), max_size=25)
unknown_rows = st.tuples(nodes, attribute_names, st.sampled_from(["#1", "#2"]), st.just("unknown"))
