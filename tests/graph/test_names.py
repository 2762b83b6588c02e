import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from hornbeam.graph.names import ABSENT, Names, name_order

texts = st.text("abé 1", min_size=1, max_size=3)


@given(st.lists(texts, max_size=300), st.lists(texts, max_size=30), st.lists(texts, max_size=30))
def test_names_keep_their_ids_however_they_are_looked_up(base, added, asked):
    names = Names.of(pl.Series(base, dtype=pl.String))

    ids = names.add_all(pl.Series(added, dtype=pl.String))

    listed = list(names)
    assert listed[: len(set(base))] == sorted(set(base))
    assert [listed[number] for number in ids] == added
    expected = [listed.index(name) if name in listed else ABSENT for name in asked]
    assert names.encode(pl.Series(asked, dtype=pl.String)).tolist() == expected
    assert list(map(names.find, asked)) == expected
    for some in (ids[:2], ids, np.arange(len(names), dtype=np.int32)):
        by_place = sorted({*zip(names.places(some).tolist(), names.decode(some), strict=True)})
        assert [name for _, name in by_place] == sorted(set(names.decode(some)))
        assert len(dict(by_place)) == len(by_place)


@given(st.lists(st.tuples(*[texts.filter(str.strip)] * 3), min_size=1, max_size=4))
def test_plain_triples_are_read_as_any_others_are(triples):
    assert hb.read_facts(triples).equals(hb.read_facts(iter(triples)))


@given(st.text(max_size=3), st.lists(st.text("a\0é😀", max_size=10), min_size=1, unique=True))
def test_names_are_ordered_by_their_bytes(prefix, endings):
    column = pl.Series([prefix + ending for ending in endings])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("hornbeam.graph.names._FEW_TO_SORT", 0)
        assert column[name_order(column)].to_list() == sorted(column, key=str.encode)
