"""All the proposals for a graph, as a set of rules."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

import polars as pl

from hornbeam.checking.proposals.attributes import of_attribute, required, single_valued, unique
from hornbeam.checking.proposals.counts import of_counts
from hornbeam.checking.proposals.dependencies import Dependencies
from hornbeam.checking.proposals.domains import of_values
from hornbeam.checking.proposals.equalities import equalities_along
from hornbeam.checking.proposals.proposal import Proposal, Thresholds
from hornbeam.checking.proposals.relations import of_relation
from hornbeam.checking.proposals.reversals import Reversals
from hornbeam.graph.graph import Graph
from hornbeam.io.checksums import signed_table, signed_text
from hornbeam.io.files import SHAPES_ENDING, PathLike, check_output, ending_of
from hornbeam.io.overwriting import check_replaceable
from hornbeam.io.rules.rule_set import RuleSet
from hornbeam.rules.prefixes import using_prefixes
from hornbeam.rules.syntax import Rule
from hornbeam.runtime.messages import counted, notice
from hornbeam.runtime.workers import Workers

_COUNTS = pl.Schema({"exceptions": pl.Int64(), "cases": pl.Int64(), "unit": pl.String()})
_PREFACE = (
    "# What nearly always holds in the graph. Delete each rule that need not hold, and add your own.\n"
    "# Then: hornbeam check GRAPH --rules THIS_FILE\n"
)


class Constraints(RuleSet):
    """Proposed rules. Their `measures` also hold `exceptions`, out of `cases`, each of which is a `unit`."""

    def __init__(self, rules: Iterable[Rule], measures: pl.DataFrame, graph: Graph) -> None:
        super().__init__(rules, measures, prefixes=graph.notation.prefixes)
        self._graph = graph

    def take(self, positions: Iterable[int]) -> "Constraints":
        taken = super().take(positions)
        return Constraints(taken, taken.measures, self._graph)

    def to_frame(self) -> pl.DataFrame:
        """`rule name confidence exceptions cases unit`."""
        annotations = {
            "name": pl.Series([rule.name for rule in self], dtype=pl.String),
            "confidence": pl.Series([rule.confidence for rule in self], dtype=pl.Float64),
        }
        return super().to_frame().with_columns(**annotations).select("rule", *annotations, *_COUNTS)

    def to_text(self, format: str = "rules", *, exact: bool = False) -> str:
        """In a rule file, a comment above each rule counts its exceptions."""
        if format != "rules":
            return super().to_text(format, exact=exact)
        with using_prefixes(self.prefixes) as spelling:
            rules = "".join(f"\n# {note}\n{rule}\n" for rule, note in zip(self, self._notes(), strict=True))
        return signed_text(_PREFACE, "".join(f"{line}\n" for line in spelling.declarations()) + rules)

    def save(
        self, path: PathLike, format: str | None = None, *, exact: bool = False, force: bool = False
    ) -> None:
        """As for any rules. A `.ttl` file gets SHACL shapes, for those rules that SHACL Core can hold."""
        if format is not None or ending_of(path) != SHAPES_ENDING:
            super().save(path, format, exact=exact, force=force)
            return
        from hornbeam.shapes.turtle import write_shapes

        check_output(path, None)
        check_replaceable(path, force)
        write_shapes(self, self._notes(), self._graph, path)

    def _notes(self) -> list[str]:
        counts = self.measures[_COUNTS.names()].rows()
        return [
            f"{counted(number, 'exception')} among {counted(cases, unit)}." for number, cases, unit in counts
        ]

    def _saved_table(self) -> pl.DataFrame:
        return signed_table(self.to_frame())


def propose(graph: Graph, thresholds: Thresholds, threads: int | None) -> Constraints:
    def admitted(proposals: Iterable[Proposal]) -> list[Proposal]:
        return [proposal for proposal in proposals if thresholds.admit(proposal.cases, proposal.exceptions)]

    reversals, dependencies = Reversals(graph, thresholds), Dependencies(graph, thresholds)
    proposers = required, unique, single_valued, of_values, dependencies.determined, dependencies.ordered
    searches = [
        search
        for relation in range(len(graph.relations))
        for search in (
            of_relation(graph, relation, thresholds),
            *(of_counts(graph, 2 * relation + way, thresholds) for way in (0, 1)),
            reversals.of_relation(relation),
            equalities_along(graph, relation, thresholds),
        )
    ] + [of_attribute(graph, attribute, thresholds, proposers) for attribute in range(len(graph.attributes))]
    with Workers(threads) as workers:
        found = list(chain(*workers.map(admitted, searches)))  # Each search runs as it is read.
    if not found:
        notice(
            f"No constraints: none reaches both `min_confidence={thresholds.min_confidence:g}` "
            f"and `min_support={thresholds.min_support}`."
        )
    counts = pl.DataFrame([(p.exceptions, p.cases, p.unit) for p in found], _COUNTS, orient="row")
    return Constraints((proposal.rule for proposal in _named_apart(found)), counts, graph)


def _named_apart(proposals: Iterable[Proposal]) -> Iterator[Proposal]:
    """Results and baselines know a rule by its name, and two IRIs can have the same last part."""
    uses = Counter[str]()
    for proposal in proposals:
        uses[name := proposal.name] += 1
        yield proposal._replace(name=f"{name} ({uses[name]})") if uses[name] > 1 else proposal
