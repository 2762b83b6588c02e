import tempfile
from pathlib import Path

import polars as pl
import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

import hornbeam as hb
from benchmarks.workloads import WORKLOADS
from hornbeam.deduction.updates import updater
from tests import naive, strategies
from tests.deduction.naive_chase import Chased, Oracle, conflicts_of, literal_of, plain_rows, replay
from tests.profiles import scaled

names = st.sampled_from([*strategies.NODES, "new", "0"])
any_rows = st.one_of(
    *[strategies.edge_rows] * 2,
    strategies.label_rows,
    strategies.value_rows,
    st.tuples(names, st.sampled_from("pqs"), names, st.just("edge")),
    st.tuples(names, st.just(""), st.just(""), st.just("node")),
)


class Updates(RuleBasedStateMachine):
    """After each batch, the result equals a naive chase of the facts as they then are."""

    @initialize(
        facts=strategies.property_graphs,
        rules=strategies.programs,
        predicted=strategies.predictions,
        is_listed=st.booleans(),
    )
    def deduce(self, facts, rules, predicted, is_listed):
        self.facts, self.rules, self.predicted = set(facts), rules, predicted
        self.predictors = {"m": sorted(predicted) if is_listed else Oracle(predicted)}
        self.result = hb.deduce(naive.graph_of(facts), rules, predictors=self.predictors)
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name) / "store"

    def teardown(self):
        if hasattr(self, "folder"):
            self.folder.cleanup()

    @rule(
        data=st.data(),
        add=st.sets(any_rows, max_size=4),
        way=st.sampled_from(["mend"] * 5 + ["rerun", "give up", "to"]),
    )
    def update(self, data, add, way):
        before = plain_rows(self.result.facts)
        removable = sorted(self.facts | {row for row in before if row[3] != "unknown"}) or [
            ("a", "p", "a", "edge")
        ]
        remove = data.draw(st.sets(st.sampled_from(removable), max_size=5))
        add |= data.draw(st.sets(st.sampled_from(removable), max_size=1))
        self.facts = self.facts - remove | add

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(updater, "_ALWAYS_MEND", 0 if way == "rerun" else 10**6)
            patch.setattr(updater, "_STEP", 10**6 // data.draw(st.integers(1, 5)) if way == "give up" else 0)
            if way == "to":
                changes = self.result.update(to=naive.frame_of(self.facts))
            else:
                changes = self.result.update(add=naive.frame_of(add), remove=naive.frame_of(remove))

        after = self.check()
        expected = [(*row, "added") for row in after - before] + [(*row, "removed") for row in before - after]
        assert changes.rows() == sorted(expected)

    @precondition(lambda self: len(self.facts) % 3 == 0)
    @rule()
    def save_and_reopen(self):
        if not self.path.exists():
            self.result.save(self.path, keep_going=True)
        self.result = hb.open_store(self.path, predictors=self.predictors)
        self.check()

    def check(self):
        expected = Chased(self.facts, self.rules, self.predicted)
        assert plain_rows(self.result.facts) == expected.new_facts()
        assert conflicts_of(self.result) == expected.conflicts()
        fresh = hb.deduce(naive.graph_of(self.facts), self.rules, predictors=self.predictors)
        assert self.result.facts.equals(fresh.facts)
        proofs = [self.result.why(literal_of(row)) for row in self.result.facts.rows()[::3]]
        for proof in proofs + self.result.conflict_proofs[:3]:
            replay(proof, self.facts, self.rules, self.predicted)
        return expected.new_facts()


TestUpdates = Updates.TestCase
TestUpdates.settings = scaled(50, stateful_step_count=6)


def test_a_class_splits_and_its_conflict_clears():
    links = [("a", "same", "b"), ("b", "same", "c"), ("c", "same", "d")]
    values = naive.frame_of({("a", "u", "1", "number"), ("d", "u", "2", "number")})
    result = hb.deduce(hb.read(links, values), "?x.u = ?y.u :- same(?x, ?y).")
    assert result.conflicts["nodes"].to_list() == ["a, b, c, d"]

    result.update(remove=[("b", "same", "c")])

    assert not result.has_conflicts
    assert result.facts.rows() == [("b", "u", "1", "number"), ("c", "u", "2", "number")]


@pytest.mark.parametrize(
    ("rules", "add", "remove"),
    [
        ("?x.u :- p(?x, ?y).  ?x.u = 1 :- q(?x, ?y).", [("a", "q", "b")], []),  # It gains no fact.
        ("?x.u = ?y.u :- p(?y, ?x), q(?x, ?y).", [("a", "q", "b"), ("b", "p", "a")], []),
        ("false :- p(?x, ?y), not r(?x, ?y).", [], [("a", "r", "b")]),
        ("false :- p(?x, ?y), count{?z : p(?x, ?z)} > 1.", [("a", "p", "c")], []),
        ("false :- q(?x, ?y), ?x.u + 1 > 2.", [("a", "q", "b")], []),
    ],
)
def test_a_conflict_is_found_where_there_was_none_before(rules, add, remove):
    values = naive.frame_of({("a", "u", "1", "number"), ("a", "u", "2", "number")})
    result = hb.deduce(hb.read([("a", "p", "b"), ("a", "r", "b")], values), rules)
    assert result.conflicts.is_empty()

    result.update(add=add, remove=remove)
    assert result.has_conflicts and len(result.conflicts)

    result.update(add=remove, remove=add)
    assert not result.has_conflicts and result.conflicts.is_empty()


def test_stored_unknown_values_can_come_and_go():
    unknowns = naive.frame_of({("a", "u", "#1", "unknown"), ("b", "u", "#1", "unknown")})
    result = hb.deduce([("a", "p", "c")], "?x.u = 5 :- p(?x, ?y).")

    assert result.update(add=unknowns).rows() == [("b", "u", "5", "number", "added")]
    assert result.update(remove=unknowns).rows() == [("b", "u", "5", "number", "removed")]


@pytest.mark.parametrize("share", [0.002, 0.05, 0.6])
def test_large_batches_on_several_threads_equal_a_fresh_chase(share):
    facts, rules = (
        WORKLOADS["friends"].facts(20_000).sample(fraction=1, shuffle=True, seed=0),
        WORKLOADS["friends"].rules,
    )
    size = int(len(facts) * share / 2)
    result = hb.deduce(facts[size:], rules, threads=2)
    before = result.facts

    changes = result.update(add=facts[:size], remove=facts[-size:])

    assert result.facts.equals(hb.deduce(facts[:-size], rules).facts)
    assert (
        changes.filter(change="added")
        .drop("change")
        .equals(result.facts.join(before, before.columns, "anti", maintain_order="left"))
    )
    assert len(before) + 2 * changes.select((pl.col("change") == "added").sum()).item() - len(changes) == len(
        result.facts
    )


def test_a_batch_that_fails_leaves_the_result_as_it_was():
    class Moody(Oracle):
        is_broken = False

        def predicts(self, subjects, relation, objects):
            return 1 / 0 if self.is_broken else super().predicts(subjects, relation, objects)

    predictor = Moody([("a", "q", "b"), ("c", "q", "d")])
    result = hb.deduce(
        [("a", "p", "b")], "q(?x, ?y) :- p(?x, ?y), predicts(m, q(?x, ?y)).", predictors={"m": predictor}
    )
    batch = {"add": [("c", "p", "d")], "remove": [("a", "p", "b")]}

    predictor.is_broken = True
    with pytest.raises(hb.HornbeamError, match="ZeroDivisionError"):
        result.update(**batch)
    predictor.is_broken = False

    assert result.facts.rows() == [("a", "q", "b", "edge")]
    assert result.update(**batch)["change"].to_list() == ["removed", "added"]
