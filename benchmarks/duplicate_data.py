"""Graphs with known duplicates: generated people, and any graph with some of its nodes split in two."""

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_SYLLABLES = [a + b + c for a in "bcdfghjklmnprstvwz" for b in "aeiou" for c in ("", "", "n", "r", "l", "s")]


def mistyped(text: str, random: np.random.Generator) -> str:
    """With one letter or digit replaced, dropped, added, or swapped with the next."""
    at = int(random.integers(max(len(text) - 1, 1)))
    other = str(random.integers(10)) if text[at].isdigit() else _LETTERS[random.integers(26)]
    middles = (
        other + text[at + 1 : at + 2],
        text[at + 1 : at + 2],
        other + text[at : at + 2],
        text[at : at + 2][::-1],
    )
    return text[:at] + middles[random.integers(4)] + text[at + 2 :]


def damaged(name: str, random: np.random.Generator) -> str:
    """With one or two typing errors, an initial, a word lost, its words turned round, or in capitals."""
    words, way = name.split(), random.integers(6)
    if way == 0:
        return name.upper()
    if way == 1:
        return mistyped(mistyped(name, random) or name, random) or name
    if way == 2 or len(words) < 2:
        return mistyped(name, random) or name
    if way == 3:
        return " ".join([words[0][0] + ".", *words[1:]])
    if way == 4:
        return f"{words[-1]}, {' '.join(words[:-1])}"
    del words[random.integers(len(words))]
    return " ".join(words)


def split_nodes(
    edges: pl.DataFrame, names: pl.DataFrame, share: float, seed: int, copied: float = 0.0, damage=damaged
):
    """Give some nodes a second id with a damaged name, which takes 20% to 50% of their edges.

    `copied` is the share of those edges that the first keeps too. Returns edges, nodes and groups.
    """
    random = np.random.default_rng(seed)
    ends = pl.concat([edges["subject"], edges["object"]]).alias("id").value_counts()
    names = names.join(ends, "id").sort("id")
    chosen = names.filter(pl.col("count") >= 4).sample(int(share * len(names)), seed=seed)
    shares = dict(zip(chosen["id"], random.uniform(0.2, 0.5, len(chosen)), strict=True))
    moved = edges.with_columns(
        pl.when(pl.col(end).replace_strict(shares, default=0.0) > pl.Series(random.random(len(edges))))
        .then(pl.col(end) + "'")
        .otherwise(end)
        for end in ("subject", "object")
    )
    edges = pl.concat([moved, edges.filter(random.random(len(edges)) < copied)]).unique(maintain_order=True)
    twins = chosen.select(
        id=pl.col("id") + "'", name=pl.Series([damage(name, random) or name for name in chosen["name"]])
    )
    nodes = pl.concat([names["id", "name"], twins]).with_columns(group=pl.col("id").str.strip_suffix("'"))
    ids = dict(zip(nodes["id"], (f"n{number}" for number in random.permutation(len(nodes))), strict=True))
    nodes = nodes.with_columns(pl.col("id").replace_strict(ids))
    return (
        edges.with_columns(pl.col("subject", "object").replace_strict(ids)),
        nodes["id", "name"],
        nodes["id", "group"],
    )


def people(count: int, seed: int, repeated: float = 0.2, noise: float = 0.15):
    """About `count` rows of people who live in households, of which a share repeats another row with errors.

    A household shares a surname, an address and a telephone. Returns the nodes and their groups.
    """
    random = np.random.default_rng(seed)
    size = int(count * (1 - repeated))
    home = np.sort(random.integers(size * 2 // 3, size=size))

    def words(kinds: int, rows: int) -> pl.Series:
        """Drawn by Zipf's law."""
        parts = (pl.Series(_SYLLABLES).gather(random.integers(len(_SYLLABLES), size=kinds)) for _ in range(3))
        spelled = next(parts) + next(parts) + next(parts).str.head(2)
        weights = 1 / (np.arange(kinds) + 10)
        return spelled.str.to_titlecase().gather(random.choice(kinds, rows, p=weights / weights.sum()))

    def numbers(low: int, high: int) -> pl.Series:
        return pl.Series(random.integers(low, high, size)).cast(pl.String)

    table = pl.DataFrame(
        {
            "given": words(3000, size),
            "family": words(max(size // 8, 500), size).gather(home),
            "born": pl.Series(random.integers(-15_000, 15_000, size), dtype=pl.Int32)
            .cast(pl.Date)
            .cast(pl.String),
            "street": (numbers(1, 200) + " " + words(max(size // 30, 200), size) + " Road").gather(home),
            "city": words(max(size // 500, 30), size).gather(home),
            "phone": ("0" + numbers(10**8, 10**9)).gather(home),
        }
    ).with_columns(
        region=pl.col("city").str.head(1) + "shire",
        email=pl.format("{}{}@example.org", pl.col("given").str.to_lowercase(), numbers(1, 10**4)),
    )
    sources = random.choice(random.integers(size, size=count - size + 1), count - size)

    def copied(column: pl.Series) -> pl.Series:
        """Half the errors are typing errors, three in ten gaps, and the rest someone else's value."""
        cells, luck = column.gather(sources), random.random(len(sources)) / noise
        typed, replaced = np.flatnonzero(luck < 0.5), np.flatnonzero((luck >= 0.8) & (luck < 1))
        cells.scatter(
            typed, pl.Series([mistyped(cell, random) for cell in cells.gather(typed)], dtype=pl.String)
        )
        cells.scatter(np.flatnonzero((luck >= 0.5) & (luck < 0.8)), None)
        return cells.scatter(replaced, column.gather(random.integers(size, size=len(replaced))))

    table = pl.concat([table, pl.DataFrame([copied(column) for column in table])])
    ids = "p" + pl.Series("id", random.permutation(count)).cast(pl.String)
    truth = pl.DataFrame({"id": ids, "group": np.concatenate([np.arange(size), sources])})
    return table.insert_column(0, ids.alias("id")), truth


def pairwise_f1(pairs: pl.DataFrame, truth: pl.DataFrame) -> float:
    """Of the groups that the pairs with a score of 0.5 or more join up, among the nodes of `id group`."""
    pairs = pairs.filter(pl.col("score") >= 0.5)
    names = pl.Enum(pl.concat([truth["id"], pairs["subject"], pairs["object"]]).unique())
    ids, firsts, seconds = (
        part.cast(names).to_physical().to_numpy() for part in (truth["id"], *pairs["subject", "object"])
    )
    links = coo_array((np.ones(len(pairs)), (firsts, seconds)), (len(names.categories),) * 2)
    table = truth.with_columns(found=connected_components(links, directed=False)[1][ids])

    def count(*columns: str) -> int:
        return sum(size * (size - 1) // 2 for size in table.group_by(columns).len()["len"])

    return 2 * count("found", "group") / max(count("found") + count("group"), 1)
