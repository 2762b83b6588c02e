"""`constraints` and `check`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import hornbeam as hb
from hornbeam.cli.deduction import Enforcing
from hornbeam.cli.mining import deliver_rules
from hornbeam.cli.ontologies import OntologyFiles
from hornbeam.cli.options import (
    RULES_HELP,
    Destination,
    GraphFiles,
    Seed,
    ShownGraphFiles,
    Threads,
    flag,
    option,
    option_groups,
)
from hornbeam.cli.output import ANSWER_IS_NO, ANSWER_UNKNOWN, Answer, presented, say
from hornbeam.cli.reviewing import DecisionFiles, Reviewing
from hornbeam.io.files import RDF_FORMATS, RULE_ENDINGS, SHAPES_ENDING, TABLE_ENDINGS, ending_of
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import counted

if TYPE_CHECKING:
    import polars as pl


@option_groups
def constraints_command(
    files: GraphFiles,
    out: Destination,
    min_confidence: Annotated[float, option("SHARE", "The least share of cases that obey a rule.")] = 0.95,
    min_support: Annotated[int, option("N", "The fewest cases that obey a rule.")] = 20,
    threads: Threads = None,
) -> None:
    """Propose rules that nearly always hold, for `check`. `-o shapes.ttl` writes SHACL shapes."""
    out.check(files.inputs, (*RULE_ENDINGS, SHAPES_ENDING))

    found = hb.constraints(
        files.read(), min_confidence=min_confidence, min_support=min_support, threads=threads
    )
    deliver_rules(found, out, ["name", "confidence", "exceptions", "cases"])
    broken = int((found.measures["exceptions"] > 0).sum())
    say(f"Proposed {counted(len(found), 'constraint')}, {broken:,} with exceptions.")


@option_groups
def check_command(
    files: ShownGraphFiles,
    axioms: OntologyFiles,
    enforcing: Enforcing,
    out: Destination,
    rules: Annotated[Path | None, option("RULES", RULES_HELP)] = None,
    deduce: Annotated[Path | None, option("RULES", "Helper rules. Check what they deduce too.")] = None,
    baseline: Annotated[Path | None, option("FILE", "An earlier output. List only new violations.")] = None,
    decisions: DecisionFiles = None,
    blame: Annotated[
        bool, flag("--blame/--no-blame", "Name the likeliest wrong fact of each violation.")
    ] = True,
    seed: Seed = 0,
) -> None:
    """List violations of rules or SHACL shapes, and the fact to blame for each."""
    require(bool(rules or axioms.inputs), "Give --rules, --shapes or --ontology.")
    inputs = [
        *files.inputs,
        rules,
        *axioms.inputs,
        deduce,
        baseline,
        *enforcing.predictors().values(),
    ]
    endings = (*TABLE_ENDINGS, *RDF_FORMATS) if axioms.shapes else TABLE_ENDINGS
    reviewing = Reviewing(out, decisions or [], inputs, endings)
    require(blame or not reviewing.in_place, "With --no-blame, write to another file than the decisions.")
    report = out.output if out.output and ending_of(out.output) in RDF_FORMATS else None
    require(
        not (report and rules), "A validation report is about --shapes alone. With --rules, write a table."
    )
    arguments, blame = enforcing.arguments(files, rules), blame and not report
    from hornbeam.checking.check import check_outcome

    helpers = deduce and hb.read_rules(deduce, files.encoding)
    violations, unchecked, known, _ = outcome = check_outcome(
        **arguments,
        **axioms.arguments(files),
        baseline=baseline,
        blame=blame,
        seed=seed,
        deduce=helpers,
        report=report,
        decisions=reviewing.decisions,
    )
    kept = ""
    if not report:
        is_on_screen = blame and out.output is None and sys.stdout.isatty()
        named = presented(violations, arguments["graph"], out.output)
        kept = reviewing.write(_narrowed(named) if is_on_screen else named, arguments["graph"])
    noun, beside = (
        ("violation", "") if baseline is None else ("new violation", f", beside {known:,} in the baseline")
    )
    if len(violations):
        broken = counted(violations["rule"].n_unique(), "rule")
        say(f"Found {counted(len(violations), noun)} of {broken}{beside}{kept}.")
        if blame and (ties := violations["tied_with"].count()):
            say(
                f"In {ties:,} of them the blame is a tie: "
                "the fact that is named is no likelier wrong than its rival."
            )
        if warnings := len(violations) - outcome.errors:
            say(f"{warnings:,} of them {'is only a warning' if warnings == 1 else 'are only warnings'}.")
        if outcome.errors:
            raise Answer(ANSWER_IS_NO)
    if unchecked:
        say(
            f"Unknown: found no {noun}, but the graph was not fully checked, as said above."
            + (" If a rule is meant to name what the graph lacks, mark it @optional." if rules else "")
        )
        raise Answer(ANSWER_UNKNOWN)
    if violations.is_empty():
        say(f"No {noun}s{beside}{kept}.")


def _narrowed(violations: "pl.DataFrame") -> "pl.DataFrame":
    """Four columns, which fit a terminal."""
    import polars as pl

    nodes = [
        name for name in violations.columns if name.startswith("?") or name in ("focus", "path", "value")
    ]
    missing = pl.when(pl.col("action") == "add").then(pl.lit("missing:"))
    tie = (", in a tie with " + pl.col("tied_with")).fill_null("")
    said = pl.col("rule")
    if "severity" in violations.columns:
        said = pl.concat_str(
            pl.col("severity").replace("error", None),
            pl.coalesce("message", "rule"),
            separator=": ",
            ignore_nulls=True,
        )
    return violations.select(
        rule=said,
        nodes=pl.concat_str(nodes or [pl.lit("")], separator=", ", ignore_nulls=True),
        likeliest_cause=pl.concat_str(
            missing, "subject", "relation", "object", separator=" ", ignore_nulls=True
        )
        + tie,
        support="support",
    ).hstack(violations.select(pl.col("^source_row$")))
