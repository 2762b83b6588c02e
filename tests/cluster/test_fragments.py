"""The chase on fragments, without Dask."""

from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from benchmarks.workloads import WORKLOADS
from hornbeam.deduction.distributed import copies, flow, fragment, results
from hornbeam.deduction.distributed.worker import WorkerState
from hornbeam.graph.columns import FACT_COLUMNS
from hornbeam.runtime.components import components
from tests import naive, strategies
from tests.cluster.teams import LocalTeam, deduce_on
from tests.deduction.naive_chase import Oracle, literal_of, plain_rows, replay
from tests.profiles import scaled

graphs = st.builds(
    set.union, strategies.property_graphs, st.just(set()) | st.sets(strategies.unknown_rows, max_size=3)
)
sizes = st.sampled_from([2, 3, 4, 1, 7])


def strain(patch, replicated_share):
    """Make every search pause, every member fall behind, and the stages do all the work."""
    for name, value in {"_BATCH_ROWS": 8, "_MOST_WAITING": 2, "SMALL_ROUND": 0}.items():
        patch.setattr(flow, name, value)
    patch.setattr(results, "_FACTS_PER_PART", 5)
    patch.setattr(copies, "_LOCAL_SHARE", 0)
    patch.setattr(copies, "_GHOST_SHARE", 4 if replicated_share == 0 else 0.25)
    patch.setattr(fragment, "_REPLICATED_SHARE", replicated_share)


strains = st.sampled_from([None, 0, 0, 0.4])


@scaled(35)
@given(graphs, strategies.programs, strategies.predictions, st.booleans(), sizes, strains, st.booleans())
def test_every_table_equals_the_single_machine(facts, rules, predicted, is_listed, size, share, by_hand):
    graph, oracle = naive.graph_of(facts), Oracle(predicted)
    expected = hb.deduce(
        graph, rules, predictors={"m": sorted(predicted) if is_listed else Oracle(predicted)}
    )
    predictors = {"m": sorted(predicted) if is_listed else oracle}
    partition = "u" if by_hand and "u" in graph.attributes else None

    with pytest.MonkeyPatch.context() as patch:
        if share is not None:
            strain(patch, share)
        result = deduce_on(LocalTeam(size), graph, rules, predictors, partition=partition)

        assert result.facts.rows() == expected.facts.rows()
        assert result.conflicts.rows() == expected.conflicts.rows()
        assert result.feedback.rows() == expected.feedback.rows()
        assert result.count("p") == expected.count("p")
        assert len(oracle.asked) == len(set(oracle.asked))
        for row in result.facts.rows()[-1:]:
            replay(result.why(literal_of(row)), facts, rules, predicted)


def table(rows):
    return pl.DataFrame(sorted(rows), dict.fromkeys(FACT_COLUMNS, pl.String), orient="row")


def has_no_wildcard(rule):
    return "*" not in str(rule)


more_nodes = st.sampled_from([*strategies.NODES, "A", "bb", "z"])
new_rows = st.one_of(
    *[st.tuples(more_nodes, st.sampled_from("pqrs"), more_nodes, st.just("edge"))] * 2,
    st.tuples(more_nodes, st.just("type"), st.sampled_from("ABC"), st.just("label")),
    st.tuples(more_nodes, st.sampled_from("uvw"), st.sampled_from(["x", "new"]), st.just("text")),
    strategies.value_rows,
)
revisable = st.lists(strategies.edge_rules().filter(has_no_wildcard), min_size=2, max_size=5)


@scaled(14)
@given(
    strategies.property_graphs,
    revisable | strategies.programs,
    strategies.predictions,
    sizes,
    strains,
    st.data(),
)
def test_updates_equal_a_fresh_chase(facts, rules, predicted, size, share, data):
    oracle = Oracle(predicted)
    with pytest.MonkeyPatch.context() as patch:
        if share is not None:
            strain(patch, share)
        result = deduce_on(LocalTeam(size), naive.graph_of(facts), rules, {"m": oracle})
        for _ in range(3):
            before = plain_rows(result.facts)
            known = st.sampled_from(
                sorted(facts | {row for row in before if row[3] != "unknown"}) or [("a", "p", "a", "edge")]
            )
            add, remove = (
                data.draw(st.sets(new_rows | known, max_size=4)),
                data.draw(st.sets(known, max_size=6)),
            )
            facts = facts - remove | add

            changes = result.update(table(add), table(remove))

            expected = hb.deduce(table(facts), rules, predictors={"m": Oracle(predicted)})
            after = plain_rows(expected.facts)
            assert result.facts.rows() == expected.facts.rows()
            assert result.conflicts.rows() == expected.conflicts.rows()
            assert changes.rows() == sorted(
                [*((*row, "added") for row in after - before), *((*row, "removed") for row in before - after)]
            )
    assert len(oracle.asked) == len(set(oracle.asked))


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), max_size=30))
def test_components_equal_the_closure_of_the_links(links):
    least = {vertex: vertex for link in links for vertex in link}
    for _ in links:
        for left, right in links:
            least[left] = least[right] = min(least[left], least[right])

    vertices, roots = components(*np.array(links, np.int32).reshape(-1, 2).T)

    assert dict(zip(vertices.tolist(), roots.tolist(), strict=True)) == least


def held(holder):
    return len(holder.fragment.base.graph), len(holder.fragment.loaded.nodes.own)


def test_no_member_holds_half_of_the_facts_or_of_the_names():
    graph, team = hb.read(WORKLOADS["friends"].facts(4000)), LocalTeam(4)

    result = deduce_on(team, graph, WORKLOADS["friends"].rules)

    assert result.facts.equals(hb.deduce(graph, WORKLOADS["friends"].rules).facts)
    facts, names = np.max(team.run(held), axis=0)
    assert (facts < len(graph) / 2, names < len(graph.nodes) / 2) == (True, True)


def test_an_update_in_place_keeps_the_fragments():
    facts, rules, team = WORKLOADS["friends"].facts(1000), WORKLOADS["friends"].rules, LocalTeam(3)
    result = deduce_on(team, facts[20:], rules)
    fragments = team.run(WorkerState.on_fragment, id)

    changes = result.update(add=facts[:20], remove=facts[20:40])

    assert set(changes["change"]) == {"added", "removed"}
    assert team.run(WorkerState.on_fragment, id) == fragments
    assert result.facts.equals(hb.deduce(pl.concat([facts[:20], facts[40:]]), rules).facts)


def test_a_large_batch_is_chased_afresh():
    facts, rules = WORKLOADS["friends"].facts(300), WORKLOADS["friends"].rules
    team = LocalTeam(2)
    alone, spread = hb.deduce(facts[:1200], rules), deduce_on(team, facts[:1200], rules)
    kept = [member._kept.fragment for member in team.members]

    assert spread.update(to=facts[100:]).equals(alone.update(to=facts[100:]))
    assert set(team.run(WorkerState.on_fragment, id)).isdisjoint(map(id, kept))


def holdings(fragment):
    return np.bincount(fragment.placement.holdings, minlength=4)


def test_ghosts_and_interior_nodes_follow_updates(monkeypatch):
    monkeypatch.setattr(copies, "_LOCAL_SHARE", 0)
    facts, rules, team = WORKLOADS["friends"].facts(600), WORKLOADS["friends"].rules, LocalTeam(3)
    alone, spread = hb.deduce(facts, rules), deduce_on(team, facts, rules)
    assert np.sum(team.run(WorkerState.on_fragment, holdings), axis=0).all()
    random = np.random.default_rng(0)

    for _ in range(2):
        people = [f"p{number}" for number in random.integers(0, 620, 90)]
        add = [(a, "friend", b, "edge") for a, b in pairwise(people)]
        add += [(a, f"new{number}", a, "edge") for number, a in enumerate(people[:12])]
        add += [row for a in people for row in [(a, "interest", "i0", "text"), (a, "visits", "c0", "edge")]]
        batch = table(add), facts.sample(60, seed=int(random.integers(99)))
        assert spread.update(*batch).rows() == alone.update(*batch).rows()
    assert spread.facts.equals(alone.facts)


def test_a_partition_keeps_a_chain_within_fragments():
    length, rules = 3000, "reach(?z, ?s) :- reach(?y, ?s), next(?y, ?z). ?x.m = ?y.m :- next(?x, ?y)."
    names = [f"n{number}" for number in np.random.default_rng(0).permutation(length)]
    links = [(a, "next", b) for a, b in pairwise(names)]
    parts = pl.DataFrame({"id": names, "part": np.arange(length) * 3 // length})
    graph, team = hb.read([*links, (names[0], "reach", names[0])], nodes=parts), LocalTeam(3)

    result = deduce_on(team, graph, rules, partition="part")

    assert team.exchanges < 60
    assert result.count("reach") == length
    assert result.facts.filter(kind="unknown")["object"].value_counts().rows() == [("#1", length)]


def test_a_runaway_rule_is_stopped_and_named():
    rules = 'q(?x, ?y) :- next(?x, ?y).\n@name("all pairs") p(?x, ?y) :- *(?x), *(?y).'

    with pytest.raises(hb.HornbeamError, match=r"line 2: all pairs\nDeduction stopped at over 50,000 facts"):
        deduce_on(LocalTeam(2), WORKLOADS["chain"].facts(20_000), rules, max_facts=50_000)


def test_a_fact_that_does_not_follow_and_a_misspelled_name_are_reported(caplog):
    result = deduce_on(LocalTeam(2), [("a", "knows", "b")], "met(?x, ?y) :- know(?x, ?y).")

    assert 'no relation "know". Did you mean "knows"?' in caplog.text
    assert result.facts.is_empty()
    assert (result.why("knows(a, b)").holds, result.why("met(a, nobody)").holds) == (True, False)
