"""How well are numbers estimated, and how honest is the chance that one is wrong?

python -m benchmarks.numbers [--split valid]

Estimates use fb15k-237's edges and the training values. Errors are planted in a generated graph.
"""

import argparse
import time
from collections.abc import Iterator

import numpy as np
import polars as pl

import hornbeam as hb
from benchmarks.harness import SHARED, data, print_table
from hornbeam.graph.graph import Graph
from hornbeam.graph.values import Value
from hornbeam.models.numbers.measurements import measured_attributes
from hornbeam.models.numbers.model import NumberModel
from hornbeam.runtime.workers import Workers

MRAP = {
    "people.person.date_of_birth": 15.0,
    "people.deceased_person.date_of_death": 16.3,
    "film.film.initial_release_date": 6.26,
    "location.geocode.latitude": 1.47,
    "location.geocode.longitude": 3.99,
}
BANDS = [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1]


def estimation(graph: Graph, split: str, workers: Workers) -> Iterator[list[object]]:
    hidden = pl.read_csv(data("fb15k-237-numbers", f"{split}.tsv"), separator="\t", infer_schema=False)
    model = NumberModel(graph, measured_attributes(graph), 0, workers)
    for attribute, published in MRAP.items():
        asked, started = hidden.filter(relation=attribute), time.process_time()
        found = model.estimates(attribute, graph.nodes.encode(asked["subject"]))
        estimate, low, high = found["object", "low", "high"].cast(pl.Float64)
        truth = asked["object"].cast(pl.Float64)
        error, held = (estimate - truth).abs().mean(), ((low <= truth) & (truth <= high)).mean()
        yield [attribute, len(asked), error, published, held, time.process_time() - started]


def generated(people: int, share: float, seed: int) -> tuple[Graph, set[tuple[str, str]]]:
    """People in families and towns, and the (node, attribute) of each value that was then made wrong."""
    random = np.random.default_rng(seed)
    family, town = np.arange(people) // 5, random.integers(people // 30, size=people)
    is_child = np.arange(people) % 5 > 0
    born = random.uniform(1800, 1950, people)[family] + is_child * random.normal(28, 4, people)
    columns = {
        "born": born.round(),
        "died": (born + random.normal(70, 8, people)).round(),
        "height": random.normal(170, 9, people).round(1),
        "income": np.exp(random.normal(10, 1, people)[town] + random.normal(0, 0.25, people)).round(),
        "north": (random.uniform(-60, 60, people)[town] + random.normal(0, 1, people)).round(3),
    }
    rows = [(f"p{n}", "lives_in", f"t{town[n]}", "edge") for n in range(people)]
    rows += [(f"p{n}", "parent", f"p{family[n] * 5}", "edge") for n in np.flatnonzero(is_child)]
    wrong = set()
    for name, column in columns.items():
        for node, value in enumerate(column.tolist()):
            if random.random() < share:
                text, place = str(abs(value)), random.integers(3)
                typo = text[:place] + str(random.integers(10)) + text[place + 1 :]
                mistakes = [random.choice(column), value * random.choice([0.1, 10]), -value]
                mistakes += [np.copysign(float(typo), value), columns[random.choice(list(columns))][node]]
                value = round(float(random.choice(mistakes)), 3)
                if value != column[node]:
                    wrong.add((f"p{node}", name))
            rows.append((f"p{node}", name, Value.of(value).text, "number"))
    facts = pl.DataFrame(rows, ["subject", "relation", "object", "kind"], orient="row")
    return Graph.from_facts(facts), wrong


def judged(graph: Graph, workers: Workers) -> pl.DataFrame:
    """Each stored measurement, with its `chance` of being wrong."""
    names = measured_attributes(graph)
    facts = graph.rows(graph.attribute_arc(graph.attributes.find(name)) for name in names)
    chances = NumberModel(graph, names, 0, workers).wrong_chances(facts)
    return graph.vocabulary.decode(facts).with_columns(chance=chances)


def honesty(share: float, workers: Workers) -> Iterator[list[object]]:
    graph, wrong = generated(50_000, share, 0)
    found = judged(graph, workers)
    chances = found["chance"].to_numpy()
    is_wrong = np.array([fact in wrong for fact in found["subject", "relation"].rows()])
    bands = np.digitize(chances, BANDS[1:-1])
    for band in np.unique(bands):
        chosen, name = bands == band, f"{BANDS[band]} to {BANDS[band + 1]}"
        yield [f"{share:.0%}", name, int(chosen.sum()), chances[chosen].mean(), is_wrong[chosen].mean()]


def speed(name: str, graph: Graph, workers: Workers) -> list[object]:
    started = time.process_time()
    chances = judged(graph, workers)["chance"]
    return [name, len(chances), int((chances > 0.5).sum()), time.process_time() - started]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["valid", "test"], default="test")
    split = parser.parse_args().split
    edges = [data("fb15k-237", f"{part}.tsv") for part in ("train", "valid", "test")]
    freebase, folder = hb.read([*edges, data("fb15k-237-numbers")]), SHARED / "data" / "air-routes"
    graphs = {
        "fb15k-237": freebase,
        "air-routes": hb.read(folder / "edges.csv.gz", nodes=folder / "nodes.csv.gz"),
    }
    with Workers() as workers:
        header = ["Attribute", "Values", "Mean absolute error", "MrAP", "In the 80% interval", "CPU seconds"]
        print_table(header, estimation(freebase, split, workers))
        print_table(
            ["Graph", "Values", "Above .5", "CPU seconds"], (speed(*pair, workers) for pair in graphs.items())
        )
        rows = (row for share in (0, 0.01, 0.05) for row in honesty(share, workers))
        print_table(["Planted", "Score", "Values", "Mean score", "Wrong"], rows)


if __name__ == "__main__":
    main()
