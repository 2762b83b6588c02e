"""Texts as plain words, laid out for the kernels."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hornbeam.deduplication.lists import Bags, Lists, bags_of, lists_of
from hornbeam.graph.names import Names
from hornbeam.runtime.arrays import Bytes, Ints, Longs, offsets_of
from hornbeam.runtime.sorted_keys import pair_keys, spread

MOST_WORDS = 40
PLAIN, NUMERAL, CONNECTIVE, OPTIONAL = range(4)
_NUMERAL = r"^(?:\d+\pL{0,2}|\pL+\d+|x{0,3}(?:i[xv]|v?i{2,3}|vi)|x{2,3}[iv]?|x[iv]|jr|sr|mrs)$"
"""A word that tells apart the members of a series or a family."""
_CONNECTIVES = ["of", "in", "for", "at", "on", "to", "with", "from", "by", "and", "or"]
_OPTIONAL = [
    "the",
    "inc",
    "incorporated",
    "ltd",
    "limited",
    "llc",
    "corp",
    "corporation",
    "co",
    "gmbh",
    "plc",
]


def plain(text: pl.Expr) -> pl.Expr:
    """Lower-case words without accents, punctuation or a leading "a".

    A date, a telephone number or the like becomes one word.
    """
    folded = text.str.normalize("NFKD").str.to_lowercase().str.replace_all(r"[\u0300-\u036f'\u2019]", "")
    words = folded.str.replace(r"^an? ", "").str.replace_all("&", " and ", literal=True)
    words = words.str.replace_all(r"[^\pL\pN\pM+#]+|^[+#]", " ").str.strip_chars()
    return pl.when(words.str.contains(r"^[\d ]+$")).then(words.str.replace_all(" ", "")).otherwise(words)


def last_part(name: pl.Expr) -> pl.Expr:
    """The end of an IRI, or any other name whole."""
    return name.str.replace(r"^<(.*)>$", "$1").str.replace(r"^\w+://\S*[/#]([^/#\s]+)/?$", "$1")


def plain_name(name: pl.Expr) -> pl.Expr:
    """`plain` for the name of a node or a relation, which may be an IRI, or in `camelCase`."""
    end = last_part(name)
    return plain(
        pl.when(end.str.contains(" "))
        .then(end)
        .otherwise(end.str.replace_all(r"(\p{Ll}{2})(\p{Lu})", "$1 $2"))
    )


class Texts(NamedTuple):
    """The distinct texts of a field. Text `t` has the words from `starts[t]` to `starts[t + 1]`."""

    starts: Longs
    words: Ints
    """The item of `bags` that each word is."""
    roles: Bytes
    letter_starts: Longs
    letters: NDArray[np.uint16]
    """Without spaces, so that a whole text is one run too."""
    forms: Ints
    """A number for each text, which is the same for texts with the same plain words."""
    holders: Ints
    """The number of nodes with each form."""
    bags: Bags


def index_texts(table: pl.DataFrame, node_count: int) -> tuple[Texts, Lists, pl.Series]:
    """The index of a table `node text plain`, each node's texts by number, and the words by number."""
    distinct, (forms,) = Names.numbered(table["plain"])
    keys, numbers = np.unique(pair_keys(forms, Names.numbered(table["text"])[1][0]), return_inverse=True)
    held, forms = lists_of(table["node"].to_numpy(), numbers, node_count), (keys >> 32).astype(np.int32)
    split = distinct.decode(forms).str.split(" ").list.head(MOST_WORDS)
    starts, words = offsets_of(split.list.len().to_numpy()), split.explode()
    vocabulary, (ids,) = Names.numbered(words)
    positions, places = spread(starts[held.items], np.diff(starts)[held.items])
    bags, by_rarity = bags_of(held.owners[positions], ids[places], node_count)
    spelled = vocabulary.series
    roles = (
        NUMERAL * spelled.str.contains(_NUMERAL).to_numpy()
        + CONNECTIVE * spelled.is_in(_CONNECTIVES).to_numpy()
    )
    roles += OPTIONAL * spelled.is_in(_OPTIONAL).to_numpy()
    letters = np.frombuffer(words.str.join("").item().encode("utf-32-le"), np.uint32).astype(np.uint16)
    index = Texts(
        starts,
        by_rarity[ids],
        roles.astype(np.uint8)[ids],
        offsets_of(words.str.len_chars().to_numpy()),
        letters,
        forms,
        np.bincount(forms[held.items]).astype(np.int32),
        bags,
    )
    return index, held, spelled.gather(np.argsort(by_rarity))
