"""A graph as the model judges it, and the quick training that needs no model file."""

from collections.abc import Iterable
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from hornbeam.graph.columns import FACT_COLUMNS, TRIPLE, with_kinds
from hornbeam.graph.graph import Graph
from hornbeam.graph.notation import split_spellings
from hornbeam.graph.properties import (
    as_facts,
    as_triples,
    discrete_attributes,
    is_predicted,
    with_property_nodes,
)
from hornbeam.graph.rows import ARC, NO_ROWS, RANK, among, distinct_facts, where
from hornbeam.graph.twins import all_forms, leading_forms
from hornbeam.models.numbers.measurements import measured_attributes
from hornbeam.models.scorer import ModelScorer
from hornbeam.models.trained import Trained
from hornbeam.models.training import learn_paths
from hornbeam.models.training_run import Effort, TrainingRun
from hornbeam.models.walks.layout import WalkScratch
from hornbeam.models.walks.scorer import WalkScorer
from hornbeam.prediction.query_graph import FactSet, QueryGraph, named_twins
from hornbeam.runtime.arrays import Flags, Ints, Longs
from hornbeam.runtime.errors import check_seed
from hornbeam.runtime.workers import Workers

if TYPE_CHECKING:
    from hornbeam.models.numbers.model import NumberModel

QUICK_EFFORT = Effort(
    facts=30_000,
    fewest=100,
    most=5000,
    searched=100,
    chains=200,
    steps=4000,
    families=6,
    evaluations=25,
    tolerance=0.1,
    walks_per_node=100,
)
_FAMILY_STEPS_BY_FACTS = 2e10
"""In a large graph the hubs are larger, and each step is slower."""


class Draw(IntEnum):
    """Each has a random stream of its own, so that one's use changes no other."""

    PLANTED = 1
    SCREENED = 2
    HIDDEN = 3
    CANDIDATES = 4
    TRUE_FACTS = 5
    FITTING_FOLDS = 6
    GAPS = 7


class Judge:
    """Labels and discrete values are nodes here, and each fact is one row: the leading form of its twins.

    Attributes:
        stored: The graph with its property nodes.
        walked: The same, with the missing twins of its edges filled in.
        arcs: The forward arcs that the model predicts.
        facts: Their facts, sorted.

    Twins are those of the `original` graph, if decisions have changed it, since they may add only one form.
    """

    def __init__(
        self,
        graph: Graph,
        seed: int,
        workers: Workers,
        given: Trained | None = None,
        original: Graph | None = None,
    ) -> None:
        check_seed(seed)
        self.graph, self.seed, self.workers, self.given = graph, seed, workers, given
        self.attributes = given.attributes if given else discrete_attributes(graph)
        self.stored = given.walked(graph) if given else with_property_nodes(graph, self.attributes)
        names = self.stored.relations
        known = set(given.relations if given else names)
        # A model that did not hide twins in training relies on them.
        twins = given.twins if given else named_twins(original or graph)
        self._twins = [twin for twin in twins if twin[0] in names and twin[2] in names]
        self.leading = QueryGraph(self.stored, twins=self._twins).leading[: self.stored.type_arc]
        self.arcs = [
            2 * number
            for number, name in enumerate(names)
            if name in known
            and is_predicted(name, self.attributes)
            and self.leading[2 * number] == 2 * number
        ]
        facts = distinct_facts(np.pad(self.leading_forms(self.stored.edges()), [(0, 0), (0, 1)]))[:, :RANK]
        self.facts = where(facts, np.isin(facts[:, ARC], self.arcs))
        forms = self.forms(self.facts)[1]
        self.lone_twins = where(forms, ~self.stored.has(forms))
        """The forms that the graph lacks of facts that it has."""
        self.walked = self.stored.edited(self.lone_twins) if len(self.lone_twins) else self.stored
        self._whole = QueryGraph(self.walked)
        self._free_scratch: list[WalkScratch] = []

    def random(self, purpose: Draw) -> np.random.Generator:
        return np.random.default_rng([self.seed, purpose])

    def leading_forms(self, rows: Ints) -> Ints:
        return leading_forms(rows, self.leading)

    def forms(self, facts: Ints) -> tuple[Longs, Ints]:
        return all_forms(facts, self.leading)

    def edited(self, add: Ints = NO_ROWS, remove: Ints = NO_ROWS) -> Graph:
        """The walked graph with and without all the forms of some facts."""
        return self.walked.edited(self.forms(add)[1], self.forms(remove)[1])

    def model(
        self,
        arcs: Iterable[int] | None = None,
        unseen: Ints = NO_ROWS,
        graph: Graph | None = None,
        share: float = 1,
    ) -> Trained:
        """The given model, or else a quick one: of some arcs, of an edited graph, or with less effort.

        It is not fitted to the `unseen` facts, since an error would teach it a rule in its own favour.
        """
        if self.given:
            return self.given
        query_graph = QueryGraph(self.walked if graph is None else graph, twins=self._twins)
        held_out = FactSet(np.pad(self.forms(unseen)[1], [(0, 0), (0, 1)]))
        family_steps = max(_FAMILY_STEPS_BY_FACTS / max(len(self.facts), 1), 2 * QUICK_EFFORT.steps)
        effort = QUICK_EFFORT._replace(facts=int(share * QUICK_EFFORT.facts), family_steps=family_steps)
        # The scratch memory of a pool belongs to one graph.
        with Workers(self.workers.threads) as workers:
            run = TrainingRun(query_graph, held_out, FactSet(NO_ROWS), self.seed, workers, effort=effort)
            return learn_paths(run, self.attributes, [arc >> 1 for arc in arcs or self.arcs])

    @cached_property
    def measured(self) -> list[str]:
        """The attributes of numbers and dates, which `numbers` judges."""
        return measured_attributes(self.graph)

    @cached_property
    def numbers(self) -> "NumberModel":
        from hornbeam.models.numbers.model import NumberModel  # It imports SciPy, which is slow.

        return NumberModel(self.graph, self.measured, self.seed, self.workers)

    def are_lone(self, facts: Ints) -> Flags:
        """Whether the graph has each fact in only some of its forms."""
        return among(facts, self.leading_forms(self.lone_twins))

    def scorers(self, *models: Trained, graph: Graph | None = None) -> list[ModelScorer]:
        """`graph` must have the nodes of the walked graph, as an edited copy does."""
        query_graph = models[0].query_graph(self.walked if graph is None else graph)
        # A damaged copy's own statistics would give its errors away.
        query_graph.sizes, query_graph.source_counts = self._whole.sizes, self._whole.source_counts
        scorers = [model.scorer(query_graph) for model in models]
        for scorer in scorers:
            if isinstance(scorer, WalkScorer):
                scorer.free_scratch = self._free_scratch
        return scorers

    def encode(self, facts: pl.DataFrame) -> tuple[Flags, Ints]:
        """Which rows of a facts table the model can judge, and those in their leading forms."""
        rows = self.stored.vocabulary.encode(as_triples(split_spellings(with_kinds(facts)[FACT_COLUMNS])[0]))
        rows = rows[:, :RANK]
        is_known = rows.min(axis=1) >= 0
        rows[is_known] = self.leading_forms(rows[is_known])
        is_known &= np.isin(rows[:, ARC], self.arcs)
        return is_known, rows[is_known]

    def decode(self, rows: Ints) -> pl.DataFrame:
        return as_facts(self.stored.vocabulary.decode(rows)[TRIPLE])
