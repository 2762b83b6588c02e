from collections import Counter
from functools import cache
from itertools import combinations, permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from hornbeam.rules.substitution import filled
from hornbeam.rules.syntax import Edge, Rule, Variable, terms_of
from tests import naive, strategies
from tests.profiles import scaled

X, Y, Z, W, V = map(Variable, "xyzwv")
EVERYTHING = {"min_support": 1, "min_head_coverage": 0, "min_pca": 0}


def is_in_language(atoms):
    variables = [[term for term in terms_of(atom) if isinstance(term, Variable)] for atom in atoms]
    uses = Counter(variable for used in variables for variable in used)
    reached = set(variables[0])
    for _ in atoms:
        reached |= {variable for used in variables if reached.intersection(used) for variable in used}
    most_uses = max(Counter(atom.relation for atom in atoms).values())
    return min(uses.values()) > 1 and reached == set(uses) and most_uses <= 3


@cache
def language(relations, constants, max_atoms):
    """Every rule, listed without looking at a graph."""
    ends = [
        p for p in permutations([X, Y, Z, W, V][:max_atoms] + list(constants), 2) if set(p) - set(constants)
    ]
    atoms = [Edge(relation, *pair) for relation in relations for pair in ends]
    head_ends = [(X, Y), *((X, c) for c in constants), *((c, Y) for c in constants)]
    rules = (
        Rule((head,), body)
        for head in (Edge(relation, *pair) for relation in relations for pair in head_ends)
        for size in range(1, max_atoms)
        for body in combinations(atoms, size)
        if head not in body and is_in_language((head, *body))
    )
    return {naive.canonical(rule): rule for rule in rules}


def tiny_graphs(nodes, relations):
    rows = st.tuples(
        st.sampled_from(nodes), st.sampled_from(relations), st.sampled_from(nodes), st.just("edge")
    )
    return st.sets(rows, min_size=3, max_size=10)


@pytest.mark.parametrize(
    ("nodes", "relations", "constants", "max_atoms", "count"),
    [
        ("abcd", "pqr", False, 3, 30),
        ("abcd", "pq", False, 4, 6),
        ("abc", "pq", True, 3, 5),
        ("ab", "p", True, 4, 3),
    ],
)
@pytest.mark.parametrize("exhaustive", [True, False])
def test_the_search_finds_exactly_the_rules_of_the_language(
    nodes, relations, constants, max_atoms, count, exhaustive
):
    rules = language(relations, nodes if constants else "", max_atoms)

    @scaled(count)
    @given(
        tiny_graphs(nodes, relations),
        st.integers(1, 2),
        st.sampled_from([0, 0.25]),
        st.sampled_from([0, 0.5]),
    )
    def check(facts, support, coverage, pca):
        world = naive.World(facts)
        measured = {key: naive.measures(world, rule) for key, rule in rules.items()}

        def is_circular(key):
            [head], body = rules[key].head, rules[key].body
            confirmed = (b for b in world.matches(body) if world.holds(head, b))
            return all(filled(head, b) in [filled(atom, b) for atom in body] for b in confirmed)

        def is_beaten(key):
            head, body = rules[key].head, rules[key].body
            parts = (Rule(head, part) for size in range(1, len(body)) for part in combinations(body, size))
            shorter = (
                measured[k] for k in map(naive.canonical, parts) if k in measured and not is_circular(k)
            )
            return any(other["pca_confidence"] >= measured[key]["pca_confidence"] for other in shorter)

        expected = {
            key: pytest.approx(m)
            for key, m in measured.items()
            if m["support"] >= support and m["head_coverage"] >= coverage and m["pca_confidence"] >= pca
            if exhaustive or not (is_circular(key) or is_beaten(key))
        }
        mined = hb.mine(
            naive.graph_of(facts),
            max_atoms=max_atoms,
            constants=constants,
            min_support=support,
            min_head_coverage=coverage,
            min_pca=pca,
            exhaustive=exhaustive,
        )
        assert len(mined) == len(expected)
        assert dict(zip(map(naive.canonical, mined), mined.measures.to_dicts(), strict=True)) == expected

    check()


@scaled(3)
@given(tiny_graphs("abc", "pq"))
def test_rules_of_five_atoms_are_distinct_and_rightly_measured(facts):
    mined = hb.mine(naive.graph_of(facts), max_atoms=5, exhaustive=True, **EVERYTHING)

    assert len(set(map(naive.canonical, mined))) == len(mined)
    for rule, row in list(zip(mined, mined.measures.to_dicts(), strict=True))[::23]:
        assert is_in_language(rule.head + rule.body)
        assert row == pytest.approx(naive.measures(naive.World(facts), rule))


@scaled(10)
@given(strategies.edge_graphs, st.randoms())
def test_the_result_ignores_threads_and_row_order(facts, random):
    triples = [fact[:3] for fact in sorted(facts)]
    first = hb.mine(triples, threads=1, **EVERYTHING).to_frame()
    random.shuffle(triples)

    assert hb.mine(triples, threads=5, **EVERYTHING).to_frame().equals(first)
    assert first["rc_confidence"].is_sorted(descending=True)


def test_a_relation_and_an_rc_floor_select_from_the_full_result():
    graph = hb.example_graph()

    chosen = hb.mine(graph, relation="livesIn", min_rc=0.3)

    assert chosen
    assert list(chosen) == [
        r for r in hb.mine(graph) if r.head[0].relation == "livesIn" and r.confidence >= 0.3
    ]


def test_a_time_limit_keeps_exact_rules_and_says_so(caplog):
    graph = hb.example_graph()
    hb.mine(graph, constants=True, max_atoms=2)  # Compiling is not what the limit should cut.

    mined = hb.mine(graph, max_atoms=5, constants=True, time_limit=1.5, **EVERYTHING)

    assert mined.cut_short
    assert "cut short" in caplog.text
    sample = mined[:: max(1, len(mined) // 300)]
    assert hb.score(graph, sample) == sample


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"min_support": 5000}, "min_support=5000"),
        ({"min_rc": 1, "relation": "pairsWith", "max_atoms": 2}, "min_rc=1"),
        ({"min_pca": 1, "relation": "pairsWith", "max_atoms": 2}, "min_pca=1"),
    ],
)
def test_an_empty_result_names_its_threshold(options, cause, caplog):
    assert not hb.mine(hb.example_graph(), **options)
    assert cause in caplog.text
