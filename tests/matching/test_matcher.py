import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbeam.graph.columns import EDGE
from hornbeam.graph.vocabulary import Predicate
from hornbeam.matching.cursor import FINISHED, new_cursor
from hornbeam.matching.matcher import match
from hornbeam.matching.pattern import NEGATED, POSITIVE, Link, Pattern
from hornbeam.matching.planner import plan
from hornbeam.matching.search import prepare, search_all
from hornbeam.matching.translate import Translation
from hornbeam.rules.parser import parse_rule
from hornbeam.rules.syntax import Contradiction, Rule
from hornbeam.runtime.arrays import rows_of
from hornbeam.storage.fact_base import FactBase
from hornbeam.storage.facts import ABSENT_RANK
from tests import naive, strategies
from tests.profiles import scaled


def appended(base, edges, rank):
    nodes = base.vocabulary.nodes
    rows = [(base.arc(Predicate(EDGE, r)), nodes.add(s), nodes.add(o), rank) for s, r, o, _ in sorted(edges)]
    return base.add(np.array(rows, np.int32).reshape(-1, 4))


def found(base, rule, wanted, limit=ABSENT_RANK, room=None):
    translation = Translation(base, rule)
    outputs = [[0, *(translation.variables[variable] for variable in wanted)]]
    program = prepare(base, [[plan(translation.body.below(limit), [], outputs, base.fanout)]])
    cursor, out, rows = new_cursor(program), np.empty((room or 64, len(outputs[0])), np.int32), []
    while not cursor.place[FINISHED]:
        rows += out[: match(base.facts, program, rows_of(0), cursor, out)].tolist()
    return [tuple(base.vocabulary.nodes[node] for node in row[1:]) for row in rows]


@scaled(400)
@given(strategies.property_graphs, strategies.bodies(), st.data())
def test_matches_equal_the_naive_ones_wherever_the_facts_lie_and_the_search_pauses(facts, body, data):
    rule = Rule((Contradiction(),), body)
    wanted = [variable for variable in rule.variables if data.draw(st.booleans())]
    later = {fact for fact in sorted(facts) if fact[3] == "edge" and data.draw(st.booleans())}
    listed = {(node, "", "", "node") for node in naive.World(facts).nodes}
    base = FactBase(naive.graph_of(facts - later | listed), threads=data.draw(st.sampled_from([1, 4])))
    appended(base, later, rank=1)

    rows = found(base, rule, wanted, room=data.draw(st.sampled_from([1, 64])))

    assert set(rows) == {tuple(b[v] for v in wanted) for b in naive.World(facts).matches(body)}


def test_a_limit_hides_facts_of_that_rank_and_above():
    base = FactBase(naive.graph_of(naive.edge_facts([("a", "p", "b")])))
    appended(base, naive.edge_facts([("b", "p", "c")]), rank=1)
    appended(base, naive.edge_facts([("c", "p", "d")]), rank=2)
    rule = parse_rule("false :- p(?x, ?y), p(?y, ?z).")

    assert [len(found(base, rule, rule.variables, limit)) for limit in (1, 2, 3)] == [0, 1, 2]


def test_a_limit_does_not_hide_facts_from_a_negated_link():
    base = FactBase(naive.graph_of(naive.edge_facts([("a", "q", "x"), *((s, "p", "x") for s in "abc")])))
    appended(base, naive.edge_facts([("b", "q", "x"), ("d", "p", "x")]), rank=1)
    p, q = (base.arc(Predicate(EDGE, relation)) for relation in "pq")
    body = Pattern((Link(p, ~0, ~1), Link(q, ~0, ~1, sense=NEGATED)))

    def subjects(limit):
        program = prepare(base, [[plan(body.below(limit), [], [[~0]])]])
        return sorted(base.vocabulary.nodes.decode(search_all(base, program, rows_of(0))[:, 0]))

    # Below rank 1, p(d, x) is hidden, and q(b, x) still rules out b.
    assert [subjects(limit) for limit in (1, 2)] == [["c"], ["c", "d"]]


def test_many_appended_facts_are_each_kept_once_in_both_directions():
    base = FactBase(naive.graph_of(naive.edge_facts([("a", "p", "b")])), threads=2)
    random = np.random.default_rng(0)
    rows = rows_of(0, random.zipf(1.3, 60_000) % 3000, random.integers(0, 3000, 60_000), 1)
    distinct = {(s, o) for _, s, o, _ in rows.tolist()} - {(0, 1)}

    assert base.add(rows).sum() == len(distinct)
    base.mirror([0])
    assert sorted(map(tuple, base.appended(0)[:, 1:3].tolist())) == sorted(distinct)
    assert sorted(map(tuple, base.appended(1)[:, 2:0:-1].tolist())) == sorted(distinct)


def test_a_hub_is_probed_from_its_other_end():
    triples = [("hub", "p", f"n{i}") for i in range(0, 400, 2)] + [("x", "q", f"n{i}") for i in range(10)]
    base = FactBase(naive.graph_of(naive.edge_facts(triples)))
    translation = Translation(base, parse_rule("false :- p(hub, ?n), q(x, ?n)."))
    program = prepare(base, [[plan(translation.body, [], [[~0]])]])

    names = base.vocabulary.nodes.decode(search_all(base, program, rows_of(0))[:, 0])

    assert sorted(names) == ["n0", "n2", "n4", "n6", "n8"]


@pytest.mark.parametrize("sense", [POSITIVE, NEGATED])
@pytest.mark.parametrize("seed", range(8))
def test_two_long_runs_are_merged_with_their_removed_and_appended_facts(seed, sense):
    random = np.random.default_rng(seed)
    runs = [{(hub, "p", f"n{k}") for k in random.choice(900, random.integers(40, 600))} for hub in "ab"]
    base = FactBase(naive.graph_of(naive.edge_facts(runs[0] | runs[1])))
    for hub, run in zip("ab", runs, strict=True):
        removed, added = (
            {(hub, "p", f"n{k}") for k in random.choice(900, size)} for size in (200, seed % 2 * 50)
        )
        base.rerank(base.vocabulary.encode(naive.frame_of(naive.edge_facts(removed & run))), ABSENT_RANK)
        appended(base, naive.edge_facts(added - run), rank=1)
        run ^= removed & run | added - run
    a, b = map(base.vocabulary.nodes.find, "ab")
    program = prepare(base, [[plan(Pattern((Link(0, a, ~0), Link(0, b, ~0, sense=sense))), [], [[~0]])]])

    names = base.vocabulary.nodes.decode(search_all(base, program, rows_of(0))[:, 0])

    ours, theirs = ({name for *_, name in run} for run in runs)
    assert sorted(names) == sorted(ours & theirs if sense == POSITIVE else ours - theirs)
