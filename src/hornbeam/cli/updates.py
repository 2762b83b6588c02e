"""`update` and `export`."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import hornbeam as hb
from hornbeam.cli.cluster import Fragmenting, Partitioning
from hornbeam.cli.deduction import (
    ConflictsFile,
    MergesFile,
    WithInput,
    check_outputs,
    report_conflicts,
    report_result,
)
from hornbeam.cli.options import (
    Base,
    Destination,
    GraphFiles,
    Threads,
    argument,
    flag,
    option,
    option_groups,
    sources_argument,
)
from hornbeam.cli.output import deliver
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import counted

if TYPE_CHECKING:
    import polars as pl

StorePath = Annotated[Path, argument("STORE", "The folder that `deduce --save` wrote.")]


@dataclass(frozen=True)
class NewGraphFiles(GraphFiles):
    paths: Annotated[list[Path], sources_argument("GRAPH", "With --to: the new graph.")]


@option_groups
def update_command(
    store: StorePath,
    files: NewGraphFiles,
    partitioning: Partitioning,
    out: Destination,
    add: Annotated[list[Path] | None, option("FILE", "Facts to add. Repeatable.")] = None,
    remove: Annotated[list[Path] | None, option("FILE", "Facts to remove. Repeatable.")] = None,
    to: Annotated[bool, flag("--to", "Replace the store's graph with GRAPH.")] = False,
    conflicts: ConflictsFile = None,
    keep_going: Annotated[bool, flag("--keep-going", "From now on, accept batches with conflicts.")] = False,
    threads: Threads = None,
) -> None:
    """Change a store's facts, and list the deduced facts that change."""
    require(to == bool(files.paths), "Name the new graph's files after --to, or use --add and --remove.")
    require(bool(to or add or remove or files.nodes), "Give --add FILE, --remove FILE or --to GRAPH...")
    inputs = [*files.inputs, *(add or []), *(remove or [])]
    out.check(inputs)
    check_outputs(inputs, out, conflicts)

    def write(changes: "pl.DataFrame") -> None:
        deliver(
            changes, out.output, for_all=f"`hornbeam export {shlex.quote(str(store))} --changes` gives all."
        )

    with partitioning.deduction(hb.open_store, path=store, verify=False, threads=threads) as result:
        result.keep_going |= keep_going
        try:
            changes = result.update(add, remove, to=files.paths or None, before_saving=write, **files.options)
        except hb.ConflictError as error:
            report_conflicts(
                error.conflicts, conflicts, "The store is unchanged; --keep-going accepts the batch."
            )
        else:
            gained = (changes["change"] == "added").sum()
            summary = f"Added {counted(int(gained), 'deduced fact')} and removed {len(changes) - gained:,}."
            report_conflicts(result.conflicts, conflicts, summary)


@option_groups
def export_command(
    store: StorePath,
    fragmenting: Fragmenting,
    out: Destination,
    changes: Annotated[bool, flag("--changes", "Write what the last `update` changed instead.")] = False,
    with_input: WithInput = False,
    conflicts: ConflictsFile = None,
    merges: MergesFile = None,
    base: Base = None,
    threads: Threads = None,
) -> None:
    """Write a store's deduced facts, as `deduce` would."""
    from hornbeam.deduction.store.folder import StoreFolder

    check_outputs([], out, conflicts, merges)
    fragmenting.check_outputs(out.output, with_input)
    if changes:
        require(fragmenting.output_folder is None, "--changes writes one file. Give -o.")
        require(not with_input and conflicts is None and merges is None, "--changes writes only the changes.")
        out.deliver(StoreFolder(store).last_changes())
        return
    with fragmenting.deduction(hb.open_store, path=store, threads=threads) as result:
        if merges is not None:
            deliver(result.merges, merges)
        report_result(result, out, conflicts, result.keep_going, base, with_input, fragmenting.output_folder)
