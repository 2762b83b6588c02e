"""`check`."""

import typer

from hornbeam.cli import ANSWER_IS_NO
from hornbeam.cli.deduction import Enforcing
from hornbeam.cli.options import GraphFiles, Output, RulesFile, option_groups
from hornbeam.cli.output import deliver, say
from hornbeam.formats.files import check_output
from hornbeam.runtime.messages import counted


@option_groups
def check(files: GraphFiles, rules: RulesFile, enforcing: Enforcing, output: Output = None) -> None:
    """List the matches that break a rule in the graph as it stands."""
    check_output(output, inputs=[*files.inputs, rules, *enforcing.predictors().values()])
    arguments = enforcing.arguments(files, rules)
    from hornbeam.api import checking

    violations = checking.check(**arguments)
    deliver(violations, output)
    if violations.is_empty():
        say("No violations.")
        return
    say(f"Found {counted(len(violations), 'violation')} of {counted(violations['rule'].n_unique(), 'rule')}.")
    raise typer.Exit(ANSWER_IS_NO)
