"""What the names of a fact's two ends say of it, as in `AHU09 hasPoint AHU09.Valve`."""

import numpy as np
import polars as pl

from hornbeam.graph.names import Names
from hornbeam.runtime.arrays import Floats, Ints


def shared_words(names: Names, sources: Ints, targets: Ints) -> Floats:
    """For each pair, minus the log of the share of names that have the rarest word of both; 0 if none."""
    words = (
        pl.DataFrame(
            {"word": names.series.str.to_lowercase().str.extract_all(r"[\p{L}\p{N}]+").list.unique()}
        )
        .with_columns(node=pl.int_range(pl.len(), dtype=pl.Int32))
        .explode("word")
        .drop_nulls()
        .with_columns(uses=pl.len().over("word"))
        .filter(pl.col("uses").is_between(2, len(names) // 2))
    )
    pairs = pl.DataFrame({"node": sources, "target": targets}).with_row_index("row")
    shared = (
        pairs.filter(pl.col("node") != pl.col("target"))
        .join(words, "node")
        .join(words, left_on=["target", "word"], right_on=["node", "word"], how="semi")
        .group_by("row")
        .agg(pl.min("uses"))
    )
    rarities = np.zeros(len(sources))
    rarities[shared["row"].to_numpy()] = np.log(len(names) / shared["uses"].to_numpy())
    return rarities
