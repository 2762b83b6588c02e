"""Seeded graphs with skewed degrees and planted rules.

python -m benchmarks.generate 1000000 graph.tsv
"""

import argparse

import numpy as np
import polars as pl

PLANTED = [
    "inverse(?x, ?y) :- base0(?y, ?x).",
    "subset(?x, ?y) :- base1(?x, ?y).",
    "chain(?x, ?y) :- base2(?x, ?z), single0(?z, ?y).",
    "cousin(?x, ?y) :- base3(?z, ?x), single1(?z, ?y).",
    "both(?x, ?y) :- base4(?x, ?y), overlap(?x, ?y).",
]
CONFIDENCE = 0.7
_FACTS_PER_NODE = 10
_RELATIONS = 20


def planted_graph(facts: int, seed: int = 0) -> pl.DataFrame:
    """About `facts` triples. The node of rank k is an object about 1 / k^0.8 as often as the first."""
    random = np.random.default_rng(seed)
    nodes, size = facts // _FACTS_PER_NODE, facts // _RELATIONS
    popularity = random.permutation(nodes)

    def skewed(count: int, power: float) -> np.ndarray:
        return popularity[(nodes * random.random(count) ** power).astype(np.int64)]

    def noise(count: int) -> np.ndarray:
        return np.stack([skewed(count, 1.5), skewed(count, 5)], axis=1)

    def some(pairs: np.ndarray) -> np.ndarray:
        return np.concatenate([pairs[random.random(len(pairs)) < CONFIDENCE], noise(size // 10)])

    pairs = {f"base{number}": noise(size) for number in range(_RELATIONS - 9)}
    functions = [skewed(nodes, 5) for _ in range(2)]
    pairs |= {
        f"single{n}": np.stack([np.arange(nodes), function], axis=1) for n, function in enumerate(functions)
    }
    shared = pairs["base4"][: size // 2]
    pairs |= {
        "overlap": np.concatenate([shared, noise(size)]),
        "inverse": some(pairs["base0"][:, ::-1]),
        "subset": some(pairs["base1"]),
        "chain": some(np.stack([pairs["base2"][:, 0], functions[0][pairs["base2"][:, 1]]], axis=1)),
        "cousin": some(np.stack([pairs["base3"][:, 1], functions[1][pairs["base3"][:, 0]]], axis=1)),
        "both": some(shared),
    }
    frames = (
        pl.DataFrame(ends, ["s", "o"], orient="row").select(
            subject=pl.format("n{}", "s"), relation=pl.lit(relation), object=pl.format("n{}", "o")
        )
        for relation, ends in pairs.items()
    )
    return pl.concat(frames).sample(fraction=1, shuffle=True, seed=seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("facts", type=int)
    parser.add_argument("output")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    planted_graph(options.facts, options.seed).write_csv(options.output, separator="\t")


if __name__ == "__main__":
    main()
