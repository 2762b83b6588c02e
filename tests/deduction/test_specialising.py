"""Clauses that are specialised to symmetric and functional arcs, against the clauses as they are."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from benchmarks.workloads import WORKLOADS
from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.program import specialising
from hornbeam.deduction.program.symmetry import keeps_symmetric
from hornbeam.deduction.updates import updater
from tests import naive
from tests.cluster.teams import LocalTeam, deduce_on
from tests.profiles import scaled

KEEPS_SYMMETRIC = {
    "p(?x, ?z) :- p(?x, ?y), p(?y, ?z), ?x != ?z.": True,
    "p(?x, ?z) :- p(?y, ?x), p(?y, ?z), ?x.u = ?y.u, ?z.u = ?y.u, ?z != ?x.": True,
    "p(?x, ?z) :- q(?x, ?y), q(?z, ?y), ?x != ?z.": True,
    "p(?x, ?z) :- q(?x, ?a), p(?a, ?b), q(?z, ?b).": True,
    "p(?x, ?z) :- p(?x, ?y), q(?y, ?z), ?x != ?z.": False,
    "p(?x, ?z) :- q(?y, ?x), q(?y, ?z), ?x.u = ?z.u, ?x.u = 1, ?x != ?z.": False,
    "p(?x, ?z) :- q(?x, ?z), q(?z, ?x), ?x.u < ?z.u, ?x != ?z.": False,
    "p(a, b).": False,
    "r(?x, ?a) :- p(?x, ?y), q(?y, ?a), q(?y, ?b), p(?b, ?x).": False,
    "?x.u = 2 :- q(?x, a).": False,
}
nodes = st.sampled_from("abcdef")
pairs = st.sets(st.tuples(nodes, nodes), max_size=7)


def test_symmetric_rules_are_recognised():
    assert {text: keeps_symmetric(hb.parse_rules(text)[0]) for text in KEEPS_SYMMETRIC} == KEEPS_SYMMETRIC


def test_the_cafe_rule_is_halved_and_needs_one_interest():
    friends = WORKLOADS["friends"]
    logic = Chase(hb.read(friends.facts(200)), list(hb.parse_rules(friends.rules)), {}).logic

    [before], [after] = logic.deriving, specialising.specialised_to_facts(logic)

    assert (after.is_mirrored, len(before.body.links) - len(after.body.links)) == (True, 1)


@scaled(25)
@given(
    st.lists(st.sampled_from(list(KEEPS_SYMMETRIC)[:4]), min_size=1, max_size=2),
    st.lists(st.sampled_from(list(KEEPS_SYMMETRIC)), max_size=1),
    pairs,
    pairs | st.dictionaries(nodes, nodes).map(dict.items),
    st.dictionaries(nodes, st.sampled_from("12")),
    st.sampled_from([("a", "p", "f", "edge"), ("a", "u", "3", "number"), ("a", "q", "f", "edge")]),
)
def test_facts_and_proofs_stay_the_same(symmetric, others, p, q, u, spoiler):
    rules = "\n".join(symmetric + others)
    facts = {(s, "p", o, "edge") for pair in p for s, o in (pair, pair[::-1])}
    facts |= {(s, "q", o, "edge") for s, o in q} | {(s, "u", o, "number") for s, o in u.items()}
    graph, batch = naive.graph_of(facts), naive.graph_of({spoiler})

    def outcome(result):
        rows = result.facts.rows()
        proofs = [str(result.why(row[:3])) for row in rows[-2:] if row[3] == "edge"]
        return rows, proofs, result.update(add=batch).rows()

    expected = outcome(hb.deduce(graph, rules))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(specialising, "_FACTS_PER_CLAUSE", 0)
        assert outcome(deduce_on(LocalTeam(2), graph, rules))[::2] == expected[::2]
        assert outcome(hb.deduce(graph, rules)) == expected
        patch.setattr(updater, "_ALWAYS_MEND", 0)  # The batch starts a new chase.
        assert outcome(hb.deduce(graph, rules)) == expected
