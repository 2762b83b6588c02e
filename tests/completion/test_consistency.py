from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from hornbeam.completion import consistency
from hornbeam.completion.consistency import keep_pairs_single, keep_patterns
from tests.completion.worlds import TRIPLE
from tests.profiles import scaled

CONSTRAINTS = {
    "?x = ?y :- r(?z, ?x), r(?z, ?y).": lambda r: {
        (z, x, y) for z, x in r for w, y in r if z == w and x != y
    },
    "false :- r(?x, ?y), r(?y, ?x).": lambda r: {(x, y) for x, y in r if (y, x) in r},
    "false :- r(?x, ?y), r(?y, ?z), r(?z, ?x).": lambda r: {
        (x, y, z) for x, y in r for w, z in r if y == w and (z, x) in r
    },
}
pairs = st.tuples(st.sampled_from("abcde"), st.sampled_from("abcde")).filter(lambda pair: pair[0] != pair[1])


def suggest(known, offered, **options):
    """Complete `r`, where the offered pairs are its predictions, best first."""
    hints = [(s, f"hint{n}", o) for n, (s, o) in enumerate(offered)]
    rules = [
        replace(hb.parse_rules(f"r(?x, ?y) :- hint{n}(?x, ?y).")[0], confidence=0.9 - n / 100)
        for n in range(len(offered))
    ]
    found = hb.complete(
        [*hints, *((s, "r", o) for s, o in known)], rules=rules, confidence="stated", **options
    )
    return found.select("subject", "object").rows()


@scaled(30)
@given(
    st.sets(pairs, max_size=4),
    st.lists(pairs, min_size=1, max_size=12, unique=True),
    st.sets(st.sampled_from(sorted(CONSTRAINTS)), min_size=1),
    st.integers(1, 8),
    st.sampled_from([3, 100]),
)
def test_each_suggestion_stays_if_it_breaks_nothing_with_the_better_ones(known, offered, rules, top, batch):
    def violations(facts):
        return [CONSTRAINTS[rule](facts) for rule in rules]

    kept = []
    for pair in offered:
        if pair not in known and violations({*known, *kept, pair}) == violations(known):
            kept.append(pair)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(consistency, "_AT_ONCE", batch)
        assert suggest(known, offered, constraints=sorted(rules), top=top) == kept[:top]


def test_a_suggestion_goes_with_the_one_that_it_needs():
    rules = ["r(?y, ?x) :- r(?x, ?y).", "false :- r(b, ?y)."]

    assert suggest([], [("a", "b"), ("b", "a"), ("c", "d"), ("d", "c")], constraints=rules) == [
        ("c", "d"),
        ("d", "c"),
    ]


def test_proposed_constraints_gain_no_violation_from_the_suggestions(caplog):
    graph = hb.example_graph()
    rules = hb.constraints(graph)

    found = hb.complete(graph, confidence="rc", constraints=rules, top=150)

    assert len(found) == 150
    assert "would break a constraint" in caplog.text
    joined = hb.read(graph, found.select(*TRIPLE, kind=pl.lit("edge")))
    assert len(hb.check(joined, rules, blame=False)) == len(hb.check(graph, rules, blame=False))


def test_a_pair_gets_one_relation_only_where_every_stored_pair_has_one():
    stored = np.array([[0, 1, 2], [2, 2, 1]], np.int32)
    offered = np.array([[2, 1, 2], [0, 3, 4], [2, 3, 4], [2, 4, 3]], np.int32)

    assert keep_pairs_single(stored, offered).tolist() == [False, True, False, True]
    assert keep_pairs_single(np.vstack([stored, [4, 2, 1]]), offered).all()


def test_suggestions_keep_single_answers_and_one_way_edges():
    graph = hb.read([(f"n{n:02}", "parent", f"n{n // 2:02}") for n in range(2, 40)])
    pairs = [("n05", "n03"), ("n01", "n02"), ("n01", "n30"), ("n01", "n31")]
    offered = np.array([[0, *map(graph.nodes.find, pair)] for pair in pairs], np.int32)

    assert keep_patterns(graph, offered).tolist() == [False, False, True, False]
