"""Estimates of numbers and dates, and the chance that one is wrong."""

import re
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy import stats

import hornbeam as hb
from benchmarks.numbers import generated, judged
from hornbeam.graph.graph import Graph
from hornbeam.graph.values import XSD, Value
from hornbeam.models.numbers import mixture
from hornbeam.models.numbers.groups import Groups
from hornbeam.models.numbers.measurements import Measurement, measured_attributes
from hornbeam.models.numbers.model import NumberModel
from hornbeam.models.numbers.rules import GREATEST, LEAST, MEDIAN, OVERALL, OWN, SIBLINGS, NodeIndex, Rules
from hornbeam.runtime.workers import Workers

COLUMNS = ["subject", "relation", "object", "kind"]


@pytest.fixture(scope="module")
def workers():
    with Workers(1) as pool:
        yield pool


@pytest.fixture(scope="module")
def people():
    return generated(600, 0, 3)[0]


def table(rows):
    return pl.DataFrame(rows, COLUMNS, orient="row")


def column(name, values, kind="number"):
    return [
        (f"n{n}", name, v if isinstance(v, str) else Value.of(v).text, kind) for n, v in enumerate(values)
    ]


def model_of(graph, workers):
    return NumberModel(graph, list(graph.attributes), 0, workers)


def stored(graph):
    return graph.rows(map(graph.attribute_arc, range(len(graph.attributes))))


def ids(graph, *names):
    return graph.nodes.encode(pl.Series(names))


def replaced(facts, node, **values):
    for name, text in values.items():
        facts = facts.with_columns(
            object=pl.when(subject=node, relation=name).then(pl.lit(text)).otherwise("object")
        )
    return facts


@pytest.mark.parametrize("seed", range(5))
def test_group_quantiles_match_numpy(seed):
    random = np.random.default_rng(seed)
    keys, values = random.integers(12, size=10 * seed), random.integers(9, size=10 * seed) / 2
    groups = Groups(keys, values)
    others = [values[(keys == key) & (np.arange(len(keys)) != n)] for n, key in enumerate(keys)]
    whole = [values[keys == key] for key in range(-1, 14)]
    for peers, expected in ((groups.others(), others), (groups.whole(np.arange(-1, 14)), whole)):
        assert peers.counts.tolist() == list(map(len, expected))
        for level in (0, 0.125, 0.5, 1):
            assert np.allclose(
                peers.quantile(level), [np.quantile(e, level) if len(e) else 0 for e in expected]
            )


def test_each_vote_starts_from_the_values_that_its_rule_names(people):
    loops = table([(f"p{n}", "parent", f"p{n}", "edge") for n in range(0, 600, 7)])
    graph = Graph.from_facts(pl.concat([people.to_frame(), loops]))
    measurements = [Measurement(graph, name) for name in ("born", "died")]
    values = [dict(zip(m.nodes.tolist(), m.positions, strict=True)) for m in measurements]
    index = NodeIndex(graph, measurements)
    links = set(zip(*(a.tolist() for a in (index.sources, index.arcs, index.targets)), strict=True))
    votes = Rules(index, 0).known_votes.filter(pl.col("form") != OVERALL).gather_every(7)

    assert set(votes["form"]) >= {OWN, MEDIAN, LEAST, SIBLINGS}
    for vote in votes.iter_rows(named=True):
        node = int(measurements[0].nodes[vote["owner"]])
        if vote["form"] == SIBLINGS:
            reached = [s for s, arc, t in links if (arc, t) == (vote["arc"], vote["via"])]
        else:
            reached = [t for s, arc, t in links if (s, arc) == (node, vote["arc"])]
        seen = [values[vote["source"]][n] for n in reached if (n, vote["source"]) != (node, 0)]
        summary = {LEAST: min, GREATEST: max}.get(vote["form"], np.median)
        assert (vote["count"], vote["anchor"]) == (len(seen), summary(seen))


def test_the_mixture_and_its_gradient_match_slow_versions(people, monkeypatch):
    measurements = [Measurement(people, name) for name in ("born", "died")]
    born = measurements[0]
    ballots = mixture.Ballots.of(Rules(NodeIndex(people, measurements), 0).known_votes, np.arange(30), born)
    point = mixture.PRIOR + np.random.default_rng(0).normal(0, 0.2, len(mixture.PRIOR))
    truths, found = born.positions[:30], ballots.mixture(point)
    each = stats.t.pdf(truths[:, None], found.freedom, found.centres, found.scales)
    each[:, 0] = born.overall_density(truths)
    monkeypatch.setattr(mixture, "minimise", lambda loss, *_: loss)
    loss = ballots.fit(truths, np.full(30, 0.01), point)
    slopes = [(loss(point + step)[0] - loss(point - step)[0]) / 2e-6 for step in np.eye(len(point)) * 1e-6]

    assert np.allclose(found.density(truths), (each * found.weights).sum(axis=1))
    assert np.allclose(loss(point)[1], slopes, atol=1e-4)


def test_a_value_never_sees_itself(people, workers):
    facts = pl.concat([people.to_frame(), table([("p7", "parent", "p7", "edge")])])
    doubled = pl.concat([facts, table([("p7", "born", "2500", "number")])])
    found = []
    for variant in (facts.remove(subject="p7", relation="born"), replaced(facts, "p7", born="1000"), doubled):
        graph = Graph.from_facts(variant)
        found.append(int(model_of(graph, workers).estimates("born", ids(graph, "p7"))["object"][0]))

    assert np.ptp(found) <= 2


def test_intervals_hold_four_hidden_values_in_five(workers):
    facts = generated(2400, 0, 1)[0].to_frame()
    hidden = facts.filter(pl.col("kind") == "number").sample(fraction=0.25, seed=0)
    graph = Graph.from_facts(facts.join(hidden, COLUMNS, "anti"))
    model = model_of(graph, workers)
    for name in ("born", "height", "income"):
        asked = hidden.filter(relation=name)
        low, high = model.estimates(name, graph.nodes.encode(asked["subject"]))["low", "high"].cast(
            pl.Float64
        )
        truth = asked["object"].cast(pl.Float64)
        assert 0.74 < ((low <= truth) & (truth <= high)).mean() < 0.86


def test_reasons_name_the_rule_and_its_nodes(people, workers):
    model, nodes = model_of(people, workers), np.append(ids(people, "p7"), np.int32(10**6))
    north = model.estimates("north", nodes)["reason"]

    assert re.fullmatch(r"near \S+, the median of \d+ other nodes with lives_in\(it, t\d+\)", north[0])
    assert north[1] == "the overall range of north"
    assert re.fullmatch(r"about (69|70|71) above its own born", model.estimates("died", nodes)["reason"][0])


def test_planted_errors_score_high_and_a_clean_graph_low(people, workers):
    graph, wrong = generated(1200, 0.05, 2)
    flagged = set(judged(graph, workers).filter(pl.col("chance") > 0.5)["subject", "relation"].rows())

    assert len(flagged & wrong) > max(0.9 * len(flagged), 0.6 * len(wrong))
    assert (judged(people, workers)["chance"] > 0.5).sum() <= 1


def test_threads_do_not_change_the_result(people, workers):
    with Workers(3) as several:
        assert judged(people, several).equals(judged(people, workers))


def test_a_common_value_or_a_second_mode_is_not_an_error(workers):
    random = np.random.default_rng(0)
    rows = column("refund", ((random.random(900) < 0.2) * random.exponential(100, 900)).round().tolist())
    rows += column("size", (random.normal(0, 1, 900) + 40 * (random.random(900) < 0.1)).tolist())

    assert (judged(Graph.from_facts(table(rows)), workers)["chance"] > 0.5).sum() <= 2


def test_plausibility_of_any_value(people, workers):
    model = model_of(people, workers)
    likely = model.estimates("born", ids(people, "p7"))["object"][0]
    rows = [
        ("p7", "born", likely, "number"),
        ("p7", "born", "19000", "number"),
        ("p7", "born", "soon", "text"),
    ]
    rows += [("new", "height", "170", "number"), ("p7", "shoe", "9", "number")]
    scores = model.plausibility(table(rows))

    assert scores[0] > 0.7 and scores[1] < 0.01 and scores[2] == 0 and scores[3] > 0.5 and scores[4] == 0.5


@pytest.mark.parametrize(
    ("kind", "form", "pattern"),
    [
        ("text", "%Y-%m-%d", r"19\d\d-\d\d-\d\d"),
        (XSD + "date", "%Y-%m-%d", r"19\d\d-\d\d-\d\d"),
        (XSD + "dateTime", "%Y-%m-%dT10:00:00Z", r"19\d\d-\d\d-\d\dT\d\d:\d\d:\d\dZ"),
        (XSD + "gYearMonth", "%Y-%m", r"19\d\d-\d\d"),
        (XSD + "gYear", "%Y", r"19\d\d"),
    ],
)
def test_dates_are_spelled_like_the_stored_ones(kind, form, pattern, workers):
    days = [(date(1930, 1, 1) + timedelta(400 * n)).strftime(form) for n in range(40)]
    graph = Graph.from_facts(table(column("opened", days, kind)))
    found = model_of(graph, workers).estimates("opened", ids(graph, "n3")).row(0, named=True)

    assert measured_attributes(graph) == ["opened"] and found["kind"] == graph.values[0].kind
    assert found["low"] < found["object"] < found["high"] and re.fullmatch(pattern, found["object"])


def test_identifiers_and_few_values_are_not_measurements():
    rows = column("row", range(50)) + column("zipCode", range(10_000, 60_000, 1000))
    rows += column("stars", [n % 5 for n in range(50)]) + column("name", [f"x{n}" for n in range(50)], "text")
    rows += column("population_number", [n**3 for n in range(50)]) + column("year", range(1950, 2000))

    assert measured_attributes(Graph.from_facts(table(rows))) == ["population_number", "year"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "rows",
    [
        column("a", [5]),
        column("a", [0] * 30),
        column("a", ["x", "y"], "text"),
        column("a", [1e308, -1e308, 1e-300, 10**400, *range(30)]),
        column("a", [10.0**n for n in range(-200, 300, 5)]) + column("b", [2.0**n for n in range(100)]),
        column("a", range(30)) + column("a", range(5, 20)) + column("a", ["x", "2020-01-01"], "text"),
        column("a", ["-0044-03-15", "999999999-01-01", "2020-02-31"], XSD + "date"),
    ],
)
def test_odd_values_do_not_crash(rows, workers):
    graph = Graph.from_facts(table(rows))
    model = model_of(graph, workers)
    for scores in (model.wrong_chances(stored(graph)), model.plausibility(graph.to_frame())):
        assert ((scores >= 0) & (scores <= 1)).all()
    for nodes in ([], [0, 999, 0]):
        assert len(model.estimates("a", np.array(nodes, np.int32)).drop_nulls()) == len(nodes)


def test_an_impossible_latitude_is_wrong_in_the_smallest_graph(workers):
    graph = Graph.from_facts(table(column("lat", [95, 10])))
    impossible, possible = model_of(graph, workers).wrong_chances(stored(graph))

    assert impossible > 0.9 and possible < 0.1


def test_air_routes(shared, workers):
    folder = shared / "data" / "air-routes"
    facts = hb.read(folder / "edges.csv.gz", nodes=folder / "nodes.csv.gz").to_frame()
    facts = replaced(replaced(facts, "3", lat="-97.67", lon="30.19"), "10", elev="190000")
    found = judged(Graph.from_facts(facts), workers).filter(pl.col("chance") > 0.9)

    assert set(found["subject", "relation"].rows()) == {("3", "lat"), ("3", "lon"), ("10", "elev")}
