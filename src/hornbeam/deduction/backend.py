"""What a `Deduction` needs of a chase, whether that lives in this process or on a cluster."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import polars as pl

from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.explain.why import Miss
from hornbeam.graph.graph import Graph
from hornbeam.io.graphs.reader import Existing
from hornbeam.prediction.predictor import Predictor
from hornbeam.rules.syntax import Literal, Rule


class ChaseInputs(NamedTuple):
    """What any back end needs to chase afresh."""

    graph: Graph
    rules: Sequence[Rule]
    predictors: Mapping[str, Predictor]
    max_facts: int | None


class Backend(Existing, Protocol):
    """Input tables hold values as they were written. Deduced facts hold canonical values."""

    @property
    def rules(self) -> Sequence[Rule]: ...

    def deduced(self) -> Iterator[pl.DataFrame]:
        """The deduced facts, sorted, in one part or more."""
        ...

    def write_parts(self, folder: Path, spellings: pl.DataFrame) -> int:
        """Write the deduced facts, respelled, as Parquet files. Return the number of rows."""
        ...

    def count(self, relation: str) -> int: ...

    def merges(self) -> pl.DataFrame: ...

    def warn_of_undecided(self, has_new_values: bool) -> None:
        """Warn of the comparisons that could not be made. Only new values or formulas bring any."""
        ...

    def stored_facts(self) -> pl.DataFrame: ...

    def batch_to(self, graph: Graph) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The rows to add and to remove, for the stored facts to be those of a graph."""
        ...

    def inputs(self) -> ChaseInputs:
        """Its graph holds the stored facts as they are now."""
        ...

    def undoing(self, add: pl.DataFrame, remove: pl.DataFrame) -> Callable[[], None]:
        """A function that undoes this batch. Make it before the batch is applied."""
        ...

    def update(self, add: pl.DataFrame, remove: pl.DataFrame) -> pl.DataFrame:
        """Change the stored facts, and return the changes to the deduced ones."""
        ...

    def behind_conflicts(self) -> Chase | None:
        """A chase in this process with the same conflicts, or `None` if there surely are none."""
        ...

    def behind_feedback(self) -> Chase: ...

    def behind_fact(self, fact: Literal) -> Chase: ...

    def miss(self, fact: Literal) -> Miss: ...

    def close(self) -> None: ...
