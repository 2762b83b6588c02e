"""`complete` and `demo`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from hornbeam.cli.mining import BetaOption, Relations, Search
from hornbeam.cli.options import RULES_HELP, GraphFiles, Output, Threads, option_groups
from hornbeam.cli.output import deliver, say, show
from hornbeam.formats.files import check_output
from hornbeam.runtime.messages import counted

_ON_SCREEN = ["score", "reason"]


@option_groups
def complete(
    files: GraphFiles,
    search: Search,
    output: Output = None,
    top: Annotated[int, typer.Option(metavar="N", help="How many facts to suggest.")] = 1000,
    relation: Relations = None,
    rules: Annotated[
        Path | None, typer.Option(metavar="RULES", help=f"{RULES_HELP} Mined if not given.")
    ] = None,
    model: Annotated[Path | None, typer.Option(help="Rank with this trained model instead.")] = None,
    confidence: Annotated[
        Literal["rc", "pca", "cwa"] | None, typer.Option(help="The measure that noisy-or combines.")
    ] = None,
    beta: BetaOption = "rule",
    types: Annotated[
        bool, typer.Option(help="Suggest only facts whose ends fit the relation's types.")
    ] = True,
    threads: Threads = None,
) -> None:
    """Find the facts that are probably missing, best first."""
    from hornbeam.api import completion, rule_sets

    check_output(output, inputs=[*files.inputs, rules, model])
    given = None if rules is None else rule_sets.read_rules(rules, files.encoding)
    found = completion.complete(
        files.read(),
        top=top,
        relation=relation,
        rules=given,
        model=model,
        confidence=confidence,
        beta=beta,
        types=types,
        threads=threads,
        **search.changed(),
    )
    deliver(found, output, _ON_SCREEN)
    say(f"Suggested {counted(len(found), 'missing fact')}.")


def demo(
    copy_to: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Also copy the example's files here, to try commands on."),
    ] = None,
    threads: Threads = None,
) -> None:
    """Find the missing facts of a bundled example graph."""
    from hornbeam.api import completion, example

    if copy_to is not None:
        say(f"Copied {' and '.join(map(str, example.copy_example(copy_to)))}.")
    graph = example.example_graph()
    say(
        f"A made-up company: {counted(graph.edge_count, 'edge')} between {counted(len(graph.nodes), 'node')}."
    )
    say("These facts are probably missing. Each is followed by the known facts that suggest it.")
    show(completion.complete(graph, top=10, threads=threads).select(_ON_SCREEN))
    say("Next, with a file of your own triples: hornbeam complete GRAPH -o missing.tsv")
