import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from hornbeam.graph.twins import all_forms, find_twins, leading_forms
from tests.profiles import scaled

pairs = st.sets(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=8)
CHAIN = {(n, n + 1) for n in range(10, 22)}


def graph_of(**relations):
    return hb.read((f"n{s}", name, f"n{o}") for name, ends in relations.items() for s, o in ends)


def turned(ends):
    return {(o, s) for s, o in ends}


@scaled(25)
@given(pairs, pairs, pairs)
def test_leading_forms_stand_for_each_edge_once(named_thrice, mutual, plain):
    named_thrice, mutual = named_thrice | CHAIN, mutual | {(s + 20, o + 20) for s, o in CHAIN}
    mutual |= turned(mutual)
    graph = graph_of(
        a=named_thrice, b=turned(named_thrice), c=named_thrice, d=mutual, e=mutual, f=plain | {(8, 9)}
    )
    edges, leading = graph.edges()[:, :3], find_twins(graph)

    facts = np.unique(leading_forms(edges, leading), axis=0)
    owners, forms = all_forms(facts, leading)

    assert leading.tolist() == [0, 1, 1, 0, 0, 1, 6, 6, 6, 6, 10, 11]
    assert sorted(forms.tolist()) == sorted(edges.tolist())
    assert leading_forms(forms, leading).tolist() == facts[owners].tolist()


def test_a_part_of_a_relation_or_a_few_edges_make_no_twin():
    whole = CHAIN | {(30, n) for n in range(5)}

    assert find_twins(graph_of(a=CHAIN, b=whole, c={(1, 2), (2, 1)})).tolist() == list(range(6))
