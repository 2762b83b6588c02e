"""`mine` and `score`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from hornbeam.cli.cluster import Spreading
from hornbeam.cli.options import (
    Destination,
    GraphFiles,
    RulesFile,
    Threads,
    TimeLimit,
    option_groups,
)
from hornbeam.cli.output import say
from hornbeam.io.files import RULE_ENDINGS
from hornbeam.mining.settings import MiningSettings
from hornbeam.runtime.messages import counted

if TYPE_CHECKING:
    from hornbeam.io.rules.rule_set import RuleSet

_MEASURES_ON_SCREEN = ("rule", "support", "pca_confidence", "rc_confidence")

BetaOption = Annotated[
    Literal["rule", "pca"], typer.Option(help="How RC confidence estimates the density of true pairs.")
]
Relations = Annotated[
    list[str] | None, typer.Option("--relation", metavar="R", help="Only this relation. May be repeated.")
]


def _search(description: str, *names: str) -> Any:
    return typer.Option(*names, help=description, rich_help_panel="The search for rules")


@dataclass(frozen=True)
class Search:
    max_atoms: Annotated[int, _search("The most atoms in a rule, with its head.")] = MiningSettings.max_atoms
    constants: Annotated[bool, _search("Allow a node in place of a variable.", "--constants")] = False
    min_support: Annotated[int, _search("The fewest known facts that a rule predicts.")] = (
        MiningSettings.min_support
    )
    min_head_coverage: Annotated[float, _search("The least share of its relation that a rule predicts.")] = (
        MiningSettings.min_head_coverage
    )
    min_pca: Annotated[float, _search("The least PCA confidence.")] = MiningSettings.min_pca
    min_rc: Annotated[float, _search("The least RC confidence.")] = MiningSettings.min_rc
    exhaustive: Annotated[
        bool, _search("Keep circular rules, and those no better than a shorter one.", "--exhaustive")
    ] = False
    time_limit: TimeLimit = None

    def changed(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value != getattr(Search, name)}


@option_groups
def mine_command(
    files: GraphFiles,
    search: Search,
    spreading: Spreading,
    out: Destination,
    relation: Relations = None,
    beta: BetaOption = "rule",
    threads: Threads = None,
) -> None:
    """Find the rules that hold in a graph."""
    out.check(files.inputs, RULE_ENDINGS)
    spreading.check()
    graph = files.read()
    from hornbeam.api import mining

    options = search.changed() | vars(spreading)
    rules = mining.mine(graph, relation=relation, beta=beta, threads=threads, **options)
    deliver_rules(rules, out)
    say(f"Mined {counted(len(rules), 'rule')} from {counted(graph.edge_count, 'edge')}.")


@option_groups
def score_command(
    files: GraphFiles,
    rules: RulesFile,
    out: Destination,
    beta: BetaOption = "rule",
    threads: Threads = None,
) -> None:
    """Measure given rules on a graph."""
    from hornbeam.api import mining
    from hornbeam.io.rules import rule_set as rule_sets

    out.check([*files.inputs, rules], RULE_ENDINGS)
    given = rule_sets.read_rules(rules, files.encoding)
    scored = mining.score(files.read(), given, beta=beta, threads=threads)
    deliver_rules(scored, out)
    say(f"Scored {counted(scored.measures['support'].count(), 'rule')}.")


def deliver_rules(rules: "RuleSet", out: Destination, on_screen: Sequence[str] = _MEASURES_ON_SCREEN) -> None:
    if out.output is None:
        out.deliver(rules.to_frame(), on_screen)
    else:
        rules.save(out.output, force=out.force)
