"""The steps of an update that work on ids, against the same steps on names."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbeam.deduction.store.snapshot import graph_parts
from hornbeam.deduction.updates import change_table
from hornbeam.deduction.updates.changes import changes_between
from hornbeam.deduction.updates.reindexing import reindexed
from hornbeam.graph.graph import Graph
from hornbeam.graph.rows import ARC, NO_ROWS, TARGET
from hornbeam.runtime.workers import Workers
from hornbeam.storage.auxiliary import FIRST_TOKEN
from tests import naive
from tests.profiles import scaled

names = st.sampled_from(["", "!", "10", "2", "a", "b", "é"])
# Relations, attributes and labels share names, and so do nodes and values.
rows = st.one_of(
    st.tuples(names, st.sampled_from(["p", "type"]), names, st.sampled_from(["edge", "text"])),
    st.tuples(names, st.sampled_from("pu"), st.sampled_from(["2", "10"]), st.just("number")),
    st.tuples(names, st.just("type"), names, st.just("label")),
)
unknown_rows = st.tuples(names, st.sampled_from("pu"), st.just("#"), st.just("unknown"))
tables = st.lists(rows | unknown_rows, max_size=12)


@scaled(60)
@given(st.sets(rows), tables, tables, st.sampled_from([0, 62]), st.sampled_from([0, 16]))
def test_changes_by_id_equal_those_by_name(known, before, after, key_bits, rows_per_id):
    vocabulary = Graph.from_facts(naive.frame_of(known)).vocabulary.copy()
    frames = [naive.frame_of(set(facts)) for facts in (before, after + before[:2])]

    def encoded(frame):
        ids = vocabulary.encode(frame, add=True)
        ids[(frame["kind"] == "unknown").to_numpy(), TARGET] = FIRST_TOKEN
        return [ids, ids[:3]]

    with pytest.MonkeyPatch.context() as patch, Workers(2) as workers:
        patch.setattr(change_table, "_KEY_BITS", key_bits)
        patch.setattr(change_table, "_CHUNK", 5)
        patch.setattr(change_table, "_ROWS_PER_ID", rows_per_id)
        found = change_table.change_table(vocabulary, *map(encoded, frames), workers)

    assert found.equals(changes_between(*frames))


@scaled(30)
@given(st.sets(rows), st.sets(rows), st.sets(names))
def test_a_graph_from_ids_equals_one_from_names(known, facts, listed):
    vocabulary = Graph.from_facts(naive.frame_of(known)).vocabulary.copy()
    ids = vocabulary.encode(naive.frame_of(facts), add=True) if facts else NO_ROWS
    by_predicate = {vocabulary.predicate(arc): ids[ids[:, ARC] == arc] for arc in set(ids[:, ARC].tolist())}

    graph = reindexed(vocabulary, by_predicate, vocabulary.nodes.add_all(pl.Series(list(listed), dtype=str)))

    expected = Graph.from_facts(naive.frame_of(facts | {(name, "", "", "node") for name in listed}))
    for name, part in graph_parts(expected).items():
        assert np.array_equal(graph_parts(graph)[name], part), name
