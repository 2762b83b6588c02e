"""`update` and `export`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from hornbeam.cli.deduction import ConflictsFile, check_outputs, report_conflicts, report_result
from hornbeam.cli.graphs import Base
from hornbeam.cli.options import GraphFiles, Output, Threads, option_groups
from hornbeam.cli.output import deliver
from hornbeam.formats.files import check_output
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import counted

StorePath = Annotated[Path, typer.Argument(metavar="STORE", help="What `deduce --save` wrote.")]


@dataclass(frozen=True)
class NewGraphFiles(GraphFiles):
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="[GRAPH...]", help="With --to: the new graph.", default_factory=list),
    ]


@option_groups
def update(
    store: StorePath,
    files: NewGraphFiles,
    add: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Facts to add. May be repeated.")
    ] = None,
    remove: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Facts to remove. May be repeated.")
    ] = None,
    to: Annotated[
        bool, typer.Option("--to", help="Work out the change from the whole new graph, GRAPH...")
    ] = False,
    output: Output = None,
    conflicts: ConflictsFile = None,
    keep_going: Annotated[
        bool, typer.Option("--keep-going", help="From now on, accept batches with conflicts.")
    ] = False,
    threads: Threads = None,
) -> None:
    """Change a store's facts, and write what that changes in the deduced ones."""
    require(to == bool(files.paths), "Name the new graph's files after --to, or use --add and --remove.")
    require(bool(to or add or remove or files.nodes), "Give --add FILE, --remove FILE or --to GRAPH...")
    inputs = [*files.inputs, *(add or []), *(remove or [])]
    check_output(output, inputs=inputs)
    check_outputs(inputs, output, conflicts)
    from hornbeam.api.stores import ConflictError, open_store

    added = replace(files, paths=add or [], nodes=None if to else files.nodes)
    batch = {
        "add": added.read_facts() if added.inputs else None,
        "remove": replace(files, paths=remove, nodes=None).read_facts() if remove else None,
        "to": files.read() if to else None,
    }
    result = open_store(store, threads=threads)
    result.keep_going |= keep_going
    try:
        changes = result.update(**batch, before_saving=lambda table: deliver(table, output))
    except ConflictError as error:
        report_conflicts(
            error.conflicts, conflicts, "The store is unchanged; --keep-going accepts the batch."
        )
    else:
        gained = (changes["change"] == "added").sum()
        summary = f"Added {counted(int(gained), 'deduced fact')} and removed {len(changes) - gained:,}."
        report_conflicts(result.conflicts, conflicts, summary)


def export(
    store: StorePath,
    output: Output = None,
    conflicts: ConflictsFile = None,
    base: Base = None,
    threads: Threads = None,
) -> None:
    """Write a store's deduced facts, as `deduce` would."""
    from hornbeam.api.stores import open_store

    check_outputs([], output, conflicts)
    result = open_store(store, threads=threads)
    report_result(result, output, conflicts, result.keep_going, base)
