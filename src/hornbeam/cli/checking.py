"""`constraints` and `check`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from hornbeam.cli import ANSWER_IS_NO
from hornbeam.cli.deduction import Enforcing
from hornbeam.cli.options import GraphFiles, Output, RulesFile, Seed, Threads, option_groups
from hornbeam.cli.output import deliver, say
from hornbeam.formats.files import RULE_ENDINGS, check_output
from hornbeam.runtime.messages import counted

if TYPE_CHECKING:
    import polars as pl


@option_groups
def constraints(
    files: GraphFiles,
    output: Output = None,
    min_confidence: Annotated[
        float, typer.Option(help="The least share of its cases in which a rule holds.")
    ] = 0.95,
    min_support: Annotated[int, typer.Option(help="The fewest cases in which a rule holds.")] = 20,
    threads: Threads = None,
) -> None:
    """Propose rules that nearly always hold, for `check` and `complete --constraints`."""
    check_output(output, RULE_ENDINGS, files.inputs)
    from hornbeam.api.constraints import constraints

    found = constraints(files.read(), min_confidence=min_confidence, min_support=min_support, threads=threads)
    if output is None:
        deliver(found.to_frame(), None, ["name", "confidence", "exceptions", "cases"])
    else:
        found.save(output)
    broken = int((found.measures["exceptions"] > 0).sum())
    say(f"Proposed {counted(len(found), 'constraint')}, {broken:,} with exceptions.")


@option_groups
def check(
    files: GraphFiles,
    rules: RulesFile,
    enforcing: Enforcing,
    output: Output = None,
    blame: Annotated[bool, typer.Option(help="Name the likeliest wrong fact of each violation.")] = True,
    seed: Seed = 0,
) -> None:
    """List the matches that break a rule in the graph as it stands, and the fact to blame for each."""
    check_output(output, inputs=[*files.inputs, rules, *enforcing.predictors().values()])
    arguments = enforcing.arguments(files, rules)
    from hornbeam.api import checking

    violations = checking.check(**arguments, blame=blame, seed=seed)
    is_on_screen = blame and output is None and sys.stdout.isatty()
    deliver(_narrowed(violations) if is_on_screen else violations, output)
    if violations.is_empty():
        say("No violations.")
        return
    say(f"Found {counted(len(violations), 'violation')} of {counted(violations['rule'].n_unique(), 'rule')}.")
    raise typer.Exit(ANSWER_IS_NO)


def _narrowed(violations: "pl.DataFrame") -> "pl.DataFrame":
    """Four columns, which fit a terminal."""
    import polars as pl

    nodes = [name for name in violations.columns if name.startswith("?")]
    return violations.select(
        "rule",
        nodes=pl.concat_str(nodes or [pl.lit("")], separator=", ", ignore_nulls=True),
        likeliest_wrong=pl.concat_str("subject", "relation", "object", separator=" "),
        support="support",
    )
