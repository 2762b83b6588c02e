"""A graph without facts, against which every member compiles the rules to the same ids."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from hornbeam.graph.graph import Graph
from hornbeam.graph.names import Names
from hornbeam.graph.value_table import ValueTable
from hornbeam.graph.values import Value
from hornbeam.runtime.arrays import Ints

_NO_NAMES = pl.Series(dtype=pl.String)


class NamedNodes(Names):
    """Only the nodes that rules name, with the ids that the team gave them."""

    def __init__(self, ids: Mapping[str, int]) -> None:
        super().__init__(_NO_NAMES)
        self.ids = ids

    def copy(self) -> Self:
        return self

    def add(self, name: str) -> int:
        return self.ids[name]


class NamedValues(ValueTable):
    """Only the values that rules name. `order` covers all values, once a rule compares them."""

    def __init__(self, ids: Mapping[Value, int]) -> None:
        super().__init__(Names(_NO_NAMES))
        self.ids = ids
        self.order: Ints = np.zeros((0, 3), np.int32)

    def __len__(self) -> int:
        return len(self.order)

    def copy(self) -> Self:
        return self

    def add(self, value: Value) -> int:
        return self.ids[value]

    def ordering(self) -> Ints:
        return self.order


@dataclass(frozen=True, eq=False, repr=False)
class Outline(Graph):
    nodes: NamedNodes
    values: NamedValues
