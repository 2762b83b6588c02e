"""`duplicates` on generated graphs whose duplicates are known."""

import numpy as np
import polars as pl
import pytest

import hornbeam as hb
from benchmarks.duplicate_data import mistyped, pairwise_f1, people, split_nodes
from tests.io.shop import sqlite_file

CUSTOMERS = pl.DataFrame(
    [
        ("c1", "John Smith", "1980-01-02", "London", "js@example.org"),
        ("c2", "Jon Smith", "1980-01-02", "London", "js@example.org"),
        ("c3", "John Smith", "1955-07-30", "London", "john55@example.com"),
        ("c4", "Mary Jones", "1990-03-04", "Leeds", "mj@example.org"),
        ("c5", "MARY JONES", "1990-03-04", "Leeds", None),
        ("c6", "Jones, Mary", "1990-03-04", None, "mj@example.org"),
        ("c7", "Paula Brown", "1972-11-16", "York", "paula@example.net"),
        ("c8", "Peter Brown", "1970-05-06", "York", "pb@example.net"),
    ],
    ["id", "name", "born", "city", "email"],
    orient="row",
)
JONESES = {"c4 c5", "c4 c6", "c5 c6"}


def likely(found):
    return {
        " ".join(sorted(pair)) for pair in found.filter(pl.col("score") >= 0.5)["subject", "object"].rows()
    }


def decided(**decisions):
    rows = [(*pair.split("_"), decision) for pair, decision in decisions.items()]
    table = pl.DataFrame(rows, ["subject", "object", "decision"], orient="row")
    return table.with_columns(relation=pl.lit("sameAs"), action=pl.lit("merge"))


def test_a_small_table():
    found = hb.duplicates(hb.read(nodes=CUSTOMERS))

    assert likely(found) == {"c1 c2", *JONESES}
    assert (
        " ".join(found.columns) == "subject relation object kind score reason action replacement decision id"
    )
    assert found["relation", "kind", "action"].unique().rows() == [("sameAs", "edge", "merge")]
    assert found["score"].is_sorted(descending=True)
    assert found.filter(subject="c4").is_empty()  # It has the most facts, so it stays.
    assert 'Similar: name "Jon Smith" / "John Smith".' in found.filter(subject="c2")["reason"][0]


def test_people_are_found_on_any_number_of_threads_and_in_any_order():
    table, truth = people(1500, seed=5)

    found = hb.duplicates(hb.read(nodes=table), threads=1)

    assert pairwise_f1(found, truth) > 0.98
    assert found.equals(hb.duplicates(hb.read(nodes=table.reverse()), threads=3))


@pytest.mark.parametrize("columns", [pl.all(), ["id", "given", "family", "street", "phone"]])
def test_the_members_of_a_household_stay_apart(columns):
    table, _ = people(1000, seed=6, repeated=0)

    assert len(likely(hb.duplicates(hb.read(nodes=table.select(columns))))) <= 2


def test_the_photographs_of_an_album_stay_apart():
    rows = [
        (
            f"p{number}",
            f"photo{206158430000 + number}.jpg",
            1281866560 + 99_991 * (number // 8) + number,
            f"host {number // 8}",
        )
        for number in range(400)
    ]
    nodes = pl.DataFrame(rows, ["id", "file", "taken", "host"], orient="row")

    assert likely(hb.duplicates(hb.read(nodes=nodes))) == set()


def test_an_address_made_from_the_name_is_no_further_evidence():
    nodes = people(600, seed=12, repeated=0)[0].select("id", name=pl.format("{} {}", "given", "family"))
    with_urls = nodes.with_columns(url="https://example.org/wiki/" + pl.col("name").str.replace(" ", "_"))

    assert hb.duplicates(hb.read(nodes=with_urls)).equals(hb.duplicates(hb.read(nodes=nodes)))


def test_split_nodes_are_found_by_their_names_and_neighbours():
    graph = hb.example_graph().to_frame().filter(kind="edge").drop("kind")
    names = people(400, seed=7, repeated=0)[0].select(name=pl.format("{} {}", "given", "family"))
    ids = pl.concat([graph["subject"], graph["object"]]).unique().sort().alias("id")
    edges, nodes, truth = split_nodes(graph, names[: len(ids)].with_columns(ids), 0.15, 0, 0.5, mistyped)

    assert pairwise_f1(hb.duplicates(hb.read(edges, nodes=nodes)), truth) > 0.9


def test_evidence_spreads_from_papers_to_their_authors():
    random, authors = (
        np.random.default_rng(0),
        people(150, seed=8, repeated=0)[0].unique("family", maintain_order=True),
    )
    words = people(900, seed=9, repeated=0)[0]["given"]
    edges, nodes, truth = [], [], []
    for number, (given, family) in enumerate(authors["given", "family"].rows()):
        titles = [" ".join(words.gather(random.integers(900, size=5))) for _ in range(3)]
        for source, name in (("a", f"{given} {family}"), ("b", family)):
            truth.append((author := f"{source}{number}", number))
            nodes += [
                (author, "Author", name),
                *((f"{author}p{k}", "Paper", text) for k, text in enumerate(titles)),
            ]
            edges += [(f"{author}p{k}", "author", author) for k in range(3)]
    nodes, truth = (
        pl.DataFrame(nodes, ["id", "label", "name"], orient="row"),
        pl.DataFrame(truth, ["id", "group"], orient="row"),
    )

    found = hb.duplicates(hb.read(edges, nodes=nodes))

    assert pairwise_f1(found, truth) > 0.95
    assert "Shared: author (incoming) (nearly all)" in found.filter(subject="b0")["reason"][0]


def test_one_record_that_is_like_two_groups_does_not_join_them():
    table, _ = people(600, seed=10)
    first, second = table[[0] * 8], table[[300] * 8]
    between = first[:1].with_columns(second[:1].select("street", "city", "phone", "region"))
    added = pl.concat([first, second, between]).with_columns(id=pl.format("x{}", pl.int_range(17)))

    pairs = likely(hb.duplicates(hb.read(nodes=pl.concat([table, added]))))

    assert {"x0 x7", "x15 x8"} <= pairs
    assert "x0 x8" not in pairs


def test_a_large_group_is_listed_as_a_star():
    table, _ = people(500, seed=11, repeated=0)
    copies = table[[0] * 60].with_columns(id=pl.format("x{}", pl.int_range(60)))

    found = hb.duplicates(hb.read(nodes=pl.concat([table, copies])), min_score=0.5)

    assert (len(found), found["object"].n_unique()) == (60, 1)


def test_nodes_of_different_labels_stay_apart_and_one_without_a_label_finds_its_kind():
    nodes = pl.DataFrame(
        {"id": ["Paris", "PARIS", "Rome", "Ada Alder"], "label": ["City", "Person", "City", "Person"]}
    )
    edges = [("PARIS", "visits", "Rome"), ("Ada Alder", "visits", "Paris"), ("ada_alder", "visits", "Paris")]

    assert likely(hb.duplicates(hb.read(edges, nodes=nodes))) == {"Ada Alder ada_alder"}


def test_a_description_gives_a_longer_name():
    texts = {"ALDER": "Ada Alder is a clerk.", "ADA ALDER": "A clerk.", "BO ALDER": "Bo Alder is her son."}
    padding = " It is one of the people of whom the story of the mill by the river tells at some length."
    nodes = pl.DataFrame({"id": list(texts), "description": [text + padding for text in texts.values()]})

    assert likely(hb.duplicates(hb.read(nodes=nodes))) == {"ADA ALDER ALDER"}


def test_decisions_join_nodes_and_keep_them_apart():
    graph = hb.read(nodes=CUSTOMERS)

    found = hb.duplicates(graph, decisions=decided(c1_c2="reject", c4_c5="accept"))
    apart = hb.duplicates(graph, decisions=decided(c5_c6="reject"))

    assert likely(found) == {"c5 c6"}
    assert len(likely(apart) & JONESES) == 1
    assert "c5 c6" not in likely(apart)


def test_what_the_graph_states_is_not_listed():
    edges = [
        ("c1", "http://www.w3.org/2002/07/owl#differentFrom", "c2"),
        ("c5", "sameAs", "c4"),
        ("c6", "sameAs", "c4"),
    ]

    assert likely(hb.duplicates(hb.read(edges, nodes=CUSTOMERS))) == set()


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("?a = ?b :- holds(?x, ?a), holds(?x, ?b).", JONESES),
        ("false :- holds(?x, p1), holds(?x, p2).", JONESES),
        ("?x = ?y :- ?x.email = ?y.email.", {"c1 c2", *JONESES}),
        ("false :- holds(?x, p3).", {"c1 c2", *JONESES}),
    ],
)
def test_only_a_violation_that_the_merge_would_cause_keeps_nodes_apart(rule, expected):
    graph = hb.read([("c1", "holds", "p1"), ("c2", "holds", "p2"), ("c4", "holds", "p3")], nodes=CUSTOMERS)

    assert likely(hb.duplicates(graph, constraints=rule)) == expected


def test_the_table_is_a_predictor_of_its_likely_pairs():
    graph = hb.read(nodes=CUSTOMERS)
    found = hb.duplicates(graph, min_score=0)
    rule = "same(?x, ?y) :- ?x.name, ?y.name, predicts(m, sameAs(?x, ?y))."

    deduced = hb.deduce(graph, rule, predictors={"m": found}).facts

    assert found["score"].min() < 0.5
    assert likely(deduced.with_columns(score=1)) == likely(found)


def test_relations():
    pairs = [(f"p{number}", f"q{number % 7}") for number in range(20)]
    edges = [(a, name, b) for a, b in pairs for name in ("worksAt", "staffOf")] + [
        (b, "employs", a) for a, b in pairs[2:]
    ]
    names = (
        "sold|sells|founded|was founded by|hasPart|part_of|located in|locatd in|used in|used on|line 1|line 2"
    )
    edges += [(f"a{number}", name, f"b{number}") for number, name in enumerate(names.split("|"))]

    found = hb.duplicates(edges, relations=True, min_score=0.5)

    assert {
        (*sorted([a, b]), relation) for a, relation, b in found["subject", "relation", "object"].rows()
    } == {
        ("staffOf", "worksAt", "sameAs"),
        ("employs", "worksAt", "inverseOf"),
        ("employs", "staffOf", "inverseOf"),
        ("sells", "sold", "sameAs"),
        ("founded", "was founded by", "inverseOf"),
        ("hasPart", "part_of", "inverseOf"),
        ("locatd in", "located in", "sameAs"),
    }
    assert found["kind"].unique().to_list() == ["relation"]
    for decision in ("accept", "reject"):
        reviewed = found.with_columns(decision=pl.lit(decision))
        assert hb.duplicates(edges, relations=True, min_score=0.5, decisions=reviewed).is_empty()


@pytest.mark.parametrize("relations", [False, True])
@pytest.mark.parametrize(
    "edges", [[], [("a", "r", "a")], [("1", "r", "2"), ("3", "r", "2")], [("!", "?", "…")]]
)
def test_a_graph_with_nothing_to_compare(edges, relations):
    assert hb.duplicates(edges, relations=relations, min_score=0.5).shape == (0, 10)


def test_the_command(hornbeam, tmp_path):
    CUSTOMERS.write_csv(path := tmp_path / "customers.csv")

    status, out, err = hornbeam("duplicates", "--nodes", path, "--top", "2")

    assert (status, len(out.splitlines())) == (0, 3)
    assert "Listed 2 pairs" in err
    for options in (["--top", "0"], ["--min-score", "2"]):
        status, _, err = hornbeam("duplicates", "--nodes", path, *options)
        assert (status, options[0] in err) == (2, True)


def test_lines_of_different_orders_stay_apart(tmp_path):
    draw = np.random.default_rng(0).integers
    prices, places = draw(500, 4000, 24) / 100, [(k, no + 1) for k in range(200) for no in range(draw(1, 4))]
    lines = [(*place, (item := int(draw(24))), int(draw(1, 5)), float(prices[item])) for place in places]
    script = f"""
        CREATE TABLE sale (id INTEGER PRIMARY KEY); CREATE TABLE item (id INTEGER PRIMARY KEY);
        CREATE TABLE line (sale_id INTEGER REFERENCES sale, no INTEGER, item_id INTEGER REFERENCES item,
            qty INTEGER, price REAL, PRIMARY KEY (sale_id, no));
        INSERT INTO line VALUES {", ".join(map(str, lines))};
        INSERT INTO sale SELECT DISTINCT sale_id FROM line;
        INSERT INTO item SELECT DISTINCT item_id FROM line;
    """

    found = hb.duplicates(sqlite_file(tmp_path / "shop.db", script))

    orders = found.select(pl.col("subject", "object").str.extract("^line/([0-9]+)"))
    assert len(orders) and orders["subject"].equals(orders["object"])


def test_of_equal_rows_the_lower_number_stays():
    rows = CUSTOMERS.with_columns(id=pl.format("c{}", pl.int_range(pl.len())))
    nodes = pl.concat([rows, rows[2].with_columns(id=pl.lit("c100"))])

    found = hb.duplicates(hb.read(nodes=nodes))

    assert ("c100", "c2") in found["subject", "object"].rows()
