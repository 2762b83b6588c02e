"""`mine` and `score`."""

import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

import hornbeam as hb
from hornbeam.cli.cluster import Spreading
from hornbeam.cli.options import (
    Destination,
    GraphFiles,
    Panel,
    RulesFile,
    Threads,
    TimeLimit,
    option,
    option_groups,
)
from hornbeam.cli.output import say
from hornbeam.io.files import RULE_ENDINGS
from hornbeam.mining.settings import MiningSettings
from hornbeam.runtime.messages import counted

_MEASURES_ON_SCREEN = ("rule", "support", "pca_confidence", "rc_confidence")

BetaOption = Annotated[
    Literal["rule", "pca"],
    Panel.SCORING.option(None, "RC confidence's estimate of the density of true pairs."),
]
Relations = Annotated[list[str] | None, option("R", "Predict only this relation. Repeatable.")]


@dataclass(frozen=True)
class SearchOptions:
    max_atoms: Annotated[int, Panel.MINING.option("N", "The most atoms in a rule, with its head.")] = (
        MiningSettings.max_atoms
    )
    constants: Annotated[bool, Panel.MINING.flag("--constants", "Allow named nodes in rules.")] = False
    min_support: Annotated[int, Panel.MINING.option("N", "The fewest known facts that a rule predicts.")] = (
        MiningSettings.min_support
    )
    min_head_coverage: Annotated[
        float, Panel.MINING.option("SHARE", "The least share of its relation that a rule predicts.")
    ] = MiningSettings.min_head_coverage
    min_pca: Annotated[float, Panel.MINING.option("C", "The least PCA confidence.")] = MiningSettings.min_pca
    min_rc: Annotated[float, Panel.MINING.option("C", "The least RC confidence.")] = MiningSettings.min_rc
    exhaustive: Annotated[
        bool,
        Panel.MINING.flag("--exhaustive", "Keep circular rules, and those no better than a shorter one."),
    ] = False
    time_limit: TimeLimit = None

    def changed(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value != getattr(SearchOptions, name)}


@option_groups
def mine_command(
    files: GraphFiles,
    search: SearchOptions,
    spreading: Spreading,
    out: Destination,
    relation: Relations = None,
    attributes: Annotated[
        bool, Panel.MINING.flag("--attributes", "Use labels and values too, as conditions and as heads.")
    ] = False,
    min_new: Annotated[
        int, Panel.MINING.option("N", "The fewest new facts that a rule predicts.")
    ] = MiningSettings.min_new,
    beta: BetaOption = "rule",
    threads: Threads = None,
) -> None:
    """Find the rules that hold in a graph."""
    out.check(files.inputs, RULE_ENDINGS)
    spreading.check()
    graph = files.read()

    options = search.changed() | vars(spreading)
    rules = hb.mine(
        graph,
        relation=relation,
        attributes=attributes,
        min_new=min_new,
        beta=beta,
        threads=threads,
        **options,
    )
    deliver_rules(rules, out)
    source = counted(len(graph), "fact") if attributes else counted(graph.edge_count, "edge")
    say(f"Mined {counted(len(rules), 'rule')} from {source}.")


@option_groups
def score_command(
    files: GraphFiles,
    rules: RulesFile,
    out: Destination,
    beta: BetaOption = "rule",
    threads: Threads = None,
) -> None:
    """Measure given rules on a graph."""

    out.check([*files.inputs, rules], RULE_ENDINGS)
    given = hb.read_rules(rules, files.encoding)
    scored = hb.score(files.read(), given, beta=beta, threads=threads)
    deliver_rules(scored, out)
    say(f"Scored {counted(scored.measures['support'].count(), 'rule')}.")


def deliver_rules(
    rules: "hb.RuleSet", out: Destination, on_screen: Sequence[str] = _MEASURES_ON_SCREEN
) -> None:
    if out.output is None:
        from hornbeam.rules.prefixes import using_prefixes

        with using_prefixes(rules.prefixes if sys.stdout.isatty() else {}):  # A pipe may be read back.
            out.deliver(rules.to_frame(), on_screen)
    else:
        rules.save(out.output, force=out.force)
