"""`mine` and `score`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from hornbeam.cli.cluster import Spreading
from hornbeam.cli.options import GraphFiles, Output, RulesFile, Threads, TimeLimit, option_groups
from hornbeam.cli.output import deliver, say
from hornbeam.formats.files import RULE_ENDINGS, check_output
from hornbeam.mining.settings import Settings
from hornbeam.runtime.messages import counted

if TYPE_CHECKING:
    from hornbeam.api.rule_sets import RuleSet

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
    max_atoms: Annotated[int, _search("The most atoms in a rule, with its head.")] = Settings.max_atoms
    constants: Annotated[bool, _search("Allow a node in place of a variable.", "--constants")] = False
    min_support: Annotated[int, _search("The fewest known facts that a rule predicts.")] = (
        Settings.min_support
    )
    min_head_coverage: Annotated[float, _search("The least share of its relation that a rule predicts.")] = (
        Settings.min_head_coverage
    )
    min_pca: Annotated[float, _search("The least PCA confidence.")] = Settings.min_pca
    min_rc: Annotated[float, _search("The least RC confidence.")] = Settings.min_rc
    exhaustive: Annotated[
        bool, _search("Keep rules that are no better than a shorter one.", "--exhaustive")
    ] = False
    time_limit: TimeLimit = None

    def changed(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value != getattr(Search, name)}


@option_groups
def mine(
    files: GraphFiles,
    search: Search,
    spreading: Spreading,
    output: Output = None,
    relation: Relations = None,
    beta: BetaOption = "rule",
    threads: Threads = None,
) -> None:
    """Find the rules that hold in a graph."""
    check_output(output, RULE_ENDINGS, files.inputs)
    spreading.check()
    graph = files.read()
    from hornbeam.api import mining

    options = search.changed() | vars(spreading)
    rules = mining.mine(graph, relation=relation, beta=beta, threads=threads, **options)
    deliver_rules(rules, output)
    say(f"Mined {counted(len(rules), 'rule')} from {counted(graph.edge_count, 'edge')}.")


@option_groups
def score(
    files: GraphFiles,
    rules: RulesFile,
    output: Output = None,
    beta: BetaOption = "rule",
    threads: Threads = None,
) -> None:
    """Measure given rules on a graph."""
    from hornbeam.api import mining, rule_sets

    check_output(output, RULE_ENDINGS, [*files.inputs, rules])
    given = rule_sets.read_rules(rules, files.encoding)
    scored = mining.score(files.read(), given, beta=beta, threads=threads)
    deliver_rules(scored, output)
    say(f"Scored {counted(scored.measures['support'].count(), 'rule')}.")


def deliver_rules(rules: "RuleSet", output: Path | None) -> None:
    if output is None:
        deliver(rules.to_frame(), None, ["rule", "support", "pca_confidence", "rc_confidence"])
    else:
        rules.save(output)
