"""Each kernel against a slow, obvious version."""

from itertools import product

import networkx as nx
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

import hornbeam as hb
from benchmarks.duplicate_data import people
from hornbeam.deduplication import blocking, set_levels, shape_levels
from hornbeam.deduplication import text_levels as texts
from hornbeam.deduplication.edge_fields import edge_fields
from hornbeam.deduplication.fields import Field, Role, compare, set_field
from hornbeam.deduplication.fitting import fit_model
from hornbeam.deduplication.samples import draw_samples
from hornbeam.deduplication.spelling import FAR, edits
from hornbeam.deduplication.value_fields import value_fields
from hornbeam.deduplication.words import index_texts, plain
from hornbeam.runtime.components import lowest_joined
from hornbeam.runtime.kernels import kernel
from hornbeam.runtime.workers import Workers

SETS = st.lists(st.sets(st.integers(0, 11), max_size=10), min_size=3, max_size=9).filter(any)


def compared(field, groups=None):
    """For each ordered pair of different nodes or groups: the level, the others and the support."""
    nodes = range(field.node_count) if groups is None else set(groups)
    pairs = [(a, b) for a, b in product(nodes, nodes) if a != b]
    with Workers(1) as workers:
        numbers = None if groups is None else np.array(groups, np.int32)
        found = compare([field], np.array(pairs, np.int32).T, workers, numbers)
    return dict(zip(pairs, zip(*(table[0] for table in found), strict=True), strict=True))


def field_of_texts(*written):
    table = pl.DataFrame({"node": range(len(written)), "text": written}).with_columns(
        plain=plain(pl.col("text"))
    )
    index, held, words = index_texts(table, len(written))
    return Field("name", Role.NAME, held, index.bags, index, words)


def field_of_sets(sets):
    owners, items = np.array([(node, item) for node, held in enumerate(sets) for item in held]).T
    return set_field("edges", Role.NEIGHBOURS, owners, items, len(sets))


def as_sets(lists):
    return [set(part.tolist()) for part in np.split(lists.items, lists.starts[1:-1])]


@kernel
def distance(letters: np.ndarray, middle: int) -> int:
    return edits(letters, 0, middle, middle, len(letters))


def test_edits_are_the_optimal_string_alignment_distance():
    words = ["".join(word) for length in range(6) for word in product("abc", repeat=length)]

    for a, b in product(words[::3], words):
        assert distance(np.array([*map(ord, a + b)], np.uint16), len(a)) == min(OSA.distance(a, b), FAR)


@pytest.mark.parametrize(
    ("a", "b", "level"),
    [
        ("Ada Alder", "Ada Alder", texts.EQUAL),
        ("Zoë O'Neill", "ONEILL, ZOE", texts.RESPELLED),
        ("The Acme Tool Co.", "Acme Tool", texts.RESPELLED),
        ("+44 (20) 7946-0018", "442079460018", texts.RESPELLED),
        ("green bonds", "Green Bond", texts.PLURAL),
        ("Margaret Hamilton", "Margaret Hamitlon", texts.TYPO),
        ("Margaret Hamilton", "MargaretxHamilton", texts.TYPO),
        ("1855-04-15", "1855-04-16", texts.TYPOS),
        ("Iran", "Iraq", texts.GARBLED),
        ("M. Hamilton", "Margaret Hamilton", texts.SHORT),
        ("John Paul Jones", "John Jones", texts.INNER),
        ("Anna Maria Oak", "Maria Anna Oak", texts.INNER),
        ("The Door", "Door", texts.ENDS),
        ("The Bell", "The Domestic Ball", texts.MOSTLY),
        ("Mr. Topper", "Topper", texts.ENDS),
        ("University of Leeds", "Leeds", texts.WITHIN),
        ("Leeds United", "Leeds", texts.WITHIN),
        ("Department of Public Works", "DPW", texts.ACRONYM),
        ("Old North Mill Road", "Old South Mill Lane", texts.PARTLY),
        ("Zed Fir", "Leo Fir", texts.PARTLY),
        ("Blue Harbour Story 2", "Blue Harbour Story 3", texts.NUMBERED),
        ("Henry Ford II", "Henry Ford", texts.NUMBERED),
        ("Outside Air CO Sensor", "Outside Air CO2 Sensor", texts.NUMBERED),
        ("Oslo", "Lisbon", texts.DIFFERENT),
    ],
)
def test_levels_of_texts(a, b, level):
    found = compared(field_of_texts(a, b))

    assert (found[0, 1][0], found[1, 0][0]) == (level, level)


@given(
    st.lists(
        st.sets(st.sampled_from(["oak", "birch", "willow", "pine"]), min_size=1, max_size=3),
        min_size=2,
        max_size=9,
    )
)
@settings(max_examples=40)
def test_texts_count_the_other_nodes_that_are_as_alike(names):
    for (a, b), (level, others, _) in compared(
        field_of_texts(*(" ".join(sorted(name)) for name in names))
    ).items():
        shared, rest = names[a] & names[b], [name for node, name in enumerate(names) if node not in (a, b)]
        if names[a] == names[b]:
            assert (level, others) == (texts.EQUAL, rest.count(shared))
        elif shared in (names[a], names[b]):
            assert level in (texts.INNER, texts.ENDS, texts.WITHIN)
            assert others == sum(shared <= name for name in rest)
        else:
            assert level >= (texts.MOSTLY if shared else texts.DIFFERENT)


def test_groups_are_compared_by_their_best_texts():
    field = field_of_texts("Ada Alder", "Ada Alder", "Bo Pine", "Ada Alder", "Ada Alder", "Cy Oak")

    found = compared(field, groups=[0, 0, 0, 3, 4, 5])

    assert found[0, 3] == pytest.approx((texts.EQUAL, 1, 2 / 3))
    assert found[0, 5] == (texts.DIFFERENT, 0, 1)


@given(SETS)
@settings(max_examples=40)
def test_levels_of_sets(sets):
    field = field_of_sets(sets)
    held, weights = as_sets(field.held), field.bags.weights

    for (a, b), (level, others, _) in compared(field).items():
        smaller, larger = sorted([held[a], held[b]], key=len)
        shared = smaller & larger
        share = weights[[*shared]].sum() / weights[[*smaller]].sum() if smaller else 0
        tests = [len(shared) >= 0.75 * len(larger), share >= 0.5, share >= 0.15, bool(shared), True]
        expected = tests.index(True) + set_levels.OVERLAPS * ((len(smaller) > 2) + (len(smaller) > 8))
        assert level == (expected if smaller else texts.MISSING) or share == pytest.approx(0.5)
        assert others == (sum(set(sorted(shared)[:3]) <= other for other in held) - 2 if shared else 0)


@given(SETS, st.booleans(), st.integers(0, 99))
@settings(max_examples=25)
def test_levels_of_shapes(sets, is_strict, seed):
    bags, random = field_of_sets(sets).bags, np.random.default_rng(seed)
    classes, fit = random.integers(3, size=12, dtype=np.int32), random.random((3, 3), np.float32) ** 2
    field = Field("shape", Role.SHAPE, bags.by_node, bags, shape=shape_levels.ArcFit(classes, fit, is_strict))
    held = as_sets(bags.by_node)

    for (a, b), (level, _, _) in compared(field).items():
        fits = [1 if x == y else fit[classes[x], classes[y]] for x in held[a] for y in held[b]]
        value = min(fits, default=1) if is_strict else sum(fits) / max(len(fits), 1)
        assert level == (
            sum(value < cut for cut in (0.45, 0.25, 0.1)) if fits or is_strict else texts.MISSING
        )


@given(SETS)
@settings(max_examples=25)
def test_a_node_gets_the_partners_whose_shared_keys_weigh_most(sets):
    bags, count = field_of_sets(sets).bags, len(sets)
    held, nodes, found = (
        as_sets(bags.by_node),
        np.arange(count, dtype=np.int32),
        np.full((count, 2), -1, np.int32),
    )
    scratch = np.zeros(count, np.float32), np.empty(count, np.int32), np.empty(2, np.float32)

    blocking.best_partners(blocking._Keys(*bags), nodes, nodes, *scratch, found)

    for a, row in enumerate(found):
        sharing = [b for b in range(count) if b != a and held[a] & held[b]]
        weights = {b: bags.weights[[*held[a] & held[b]]].sum() - 0.01 * len(held[b]) for b in sharing}
        assert [weights[b] for b in row[row >= 0]] == pytest.approx(
            sorted(weights.values())[::-1][:2], abs=1e-4
        )


@given(st.lists(st.tuples(st.integers(0, 14), st.integers(0, 14)), min_size=1))
def test_the_lowest_of_each_component(pairs):
    lowest = {node: min(part) for part in nx.connected_components(nx.Graph(pairs)) for node in part}

    assert lowest_joined(15, *np.array(pairs).T).tolist() == [lowest.get(node, node) for node in range(15)]


def naive_log_odds(model, levels, others, support):
    count, known = len(model.disagreement.information), np.flatnonzero(levels >= 0)
    is_apart, m, sets = (
        model.is_apart[range(len(levels)), levels],
        model.m[range(len(levels)), levels],
        known[known >= count],
    )

    def chance(field):
        unique, k = model.coincidences[field, levels[field]], others[field]
        return (unique * (k + 1) + max(1 - unique, 0) * max(k - 1, 0)) / model.holders[field] / support[field]

    def u(field):
        causes = sorted((text for text in known if text < count and not is_apart[text]), key=chance)
        causes = causes[: causes.index(field)] if field in causes else causes
        shifts = [
            model.implied[cause, model.grades[cause, levels[cause]], field, levels[field]] for cause in causes
        ]
        alone = model.at_random[field, levels[field]] if is_apart[field] else chance(field)
        return min(alone + max(shifts, key=abs, default=0), 1)

    def by_class(classes):
        return classes.shares[levels[0]] * classes.levels[:, sets, levels[sets]].prod(axis=1)

    strangers = np.prod([u(field) if is_apart[field] else m[field] for field in sets])
    strangers *= min([1, *(u(field) / m[field] for field in sets if not is_apart[field])])
    different = strangers * model.relatives.shares[levels[0], 0] + by_class(model.relatives)[1:].sum()
    by_texts = np.prod([m[field] / u(field) for field in known if field < count])
    return model.prior + np.log(by_texts * by_class(model.copies).sum() / different)


def test_the_weights_of_a_pair():
    table, _ = people(300, seed=1, noise=0.4)
    edges = table.select(subject="id", relation=pl.lit("livesIn"), object="city").drop_nulls()
    friends = edges.with_columns(relation=pl.lit("knows"), object=pl.col("subject").shuffle(0))
    graph = hb.read(edges, friends, nodes=table.drop("city"))
    nodes = np.arange(len(graph.nodes), dtype=np.int32)
    fields = [*value_fields(graph, nodes, False), *edge_fields(graph, nodes, nodes)]
    with Workers(1) as workers:
        samples = draw_samples(fields, blocking.Blocks(fields).partners(nodes, nodes, workers), workers)
    model, pairs = fit_model(fields, samples), samples.candidates.take(np.arange(0, 1500, 5))

    expected = [naive_log_odds(model, *pair) for pair in zip(*(table.T for table in pairs), strict=True)]

    assert model.implied.any()
    assert model.log_odds(pairs) == pytest.approx(expected, abs=1e-4)
