"""Stores on a cluster. Each step is also taken on one machine, and must give the same."""

import polars as pl
import pytest

import hornbeam as hb
from hornbeam.graph.values import XSD
from tests.cluster.teams import LocalCluster, LocalTeam

RULES = """above(?x, ?y) :- boss(?x, ?y).
above(?x, ?z) :- above(?x, ?y), boss(?y, ?z).
?y.floor = ?x.floor :- shares(?x, ?y).
false :- above(?x, ?x)."""
COLUMNS = dict.fromkeys(["subject", "relation", "object", "kind", "properties"], pl.String)


def table(*rows):
    filled = [(*row, *("edge", None)[len(row) - 3 :]) for row in rows]
    return pl.DataFrame(filled, COLUMNS, orient="row")


FIRST = table(
    ("a", "boss", "b", "edge", '{"since":1}'),
    ("a", "boss", "b", "edge", '{"since":2}'),
    ("b", "boss", "c"),
    ("a", "shares", "b"),
    ("a", "floor", "07", XSD + "int"),
    ("c", "age", "041", XSD + "int"),
    ("c", "desk", "#1", "unknown"),
    ("z", "", "", "node"),
)
SECOND = pl.concat([FIRST[1:2], FIRST[3:5], table(("b", "boss", "d"), ("c", "age", "41", "number"))])


@pytest.fixture(autouse=True)
def clusters_in_this_process(monkeypatch):
    def cluster(workers, scheduler):
        return workers and LocalCluster(LocalTeam(workers))

    monkeypatch.setattr("hornbeam.api.deduction.Cluster", cluster)


def contents(result):
    return result.facts.rows(), result.to_graph().to_frame().rows(), result.conflicts.rows()


def test_batches_give_equal_changes_and_equal_stores(tmp_path):
    here, there = tmp_path / "here", tmp_path / "there"
    hb.deduce(FIRST, RULES).save(here)
    hb.deduce(FIRST, RULES, workers=3).save(there)
    batches = [
        ({"remove": FIRST[:1]}, 2),
        ({"add": table(("c", "boss", "e"))}, None),
        ({"add": table(("e", "boss", "f"))}, None),  # It stays in the journal.
        ({"remove": FIRST[1:2], "add": table(("a", "floor", "7", "number"))}, 2),
        ({"to": SECOND}, 3),
    ]

    for batch, workers in batches:
        alone, spread = hb.open_store(here), hb.open_store(there, workers=workers)
        assert contents(spread) == contents(alone)
        assert spread.update(**batch).rows() == alone.update(**batch).rows()
        assert contents(spread) == contents(alone)

    reopened = hb.open_store(there)
    assert contents(reopened) == contents(hb.deduce(SECOND, RULES))
    assert ("a", "above", "d", "edge", "added") in reopened.last_changes.rows()


def test_a_batch_with_a_conflict_is_undone(tmp_path):
    hb.deduce(FIRST, RULES).save(tmp_path / "store")
    result = hb.open_store(tmp_path / "store", workers=2)
    before = contents(result)

    with pytest.raises(hb.ConflictError):
        result.update(add=[("c", "boss", "a")], remove=FIRST[4:5])

    assert contents(result) == before == contents(hb.open_store(tmp_path / "store"))


def test_a_folder_is_saved_with_its_updates_unless_it_has_changed(tmp_path):
    (tmp_path / "in").mkdir()
    FIRST.write_parquet(tmp_path / "in" / "0.parquet")
    alone, spread, late = (hb.deduce(tmp_path / "in", RULES, workers=k) for k in (None, 2, 2))
    for result in (alone, spread):
        result.update(add=[("c", "boss", "d")], remove=[("a", "shares", "b")])

    spread.save(tmp_path / "store")

    assert contents(hb.open_store(tmp_path / "store")) == contents(alone)
    SECOND.write_parquet(tmp_path / "in" / "1.parquet")
    with pytest.raises(hb.HornbeamError, match="changed since"):
        late.save(tmp_path / "late")
