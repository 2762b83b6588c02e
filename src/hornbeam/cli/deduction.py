"""`deduce` and `why`."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import hornbeam as hb
from hornbeam.cli.cluster import Fragmenting
from hornbeam.cli.graphs import deliver_graph
from hornbeam.cli.ontologies import OntologyFiles
from hornbeam.cli.options import (
    RULES_HELP,
    Destination,
    GraphFiles,
    Panel,
    Threads,
    flag,
    option,
    option_groups,
)
from hornbeam.cli.output import ANSWER_IS_NO, Answer, deliver, say, write_text
from hornbeam.io.files import FACT_ENDINGS
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import counted

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Enforcing:
    """How rules are applied."""

    predictor: Annotated[
        list[str] | None,
        Panel.APPLYING.option("NAME=PATH", "A model or file of triples for predicts(NAME, ...). Repeatable."),
    ] = None
    min_confidence: Annotated[float | None, Panel.APPLYING.option("C", "Skip rules of confidence < C.")] = (
        None
    )
    max_facts: Annotated[
        int | None, Panel.APPLYING.option("N", "Fail past N new facts.", show_default="what memory holds")
    ] = None
    threads: Threads = None

    def predictors(self) -> dict[str, Path]:
        paths: dict[str, Path] = {}
        for given in self.predictor or []:
            name, _, path = given.partition("=")
            require(bool(name and path), f"--predictor takes NAME=PATH, not {given}.")
            require(name not in paths, f'--predictor names "{name}" twice.')
            paths[name] = Path(path)
        return paths

    def arguments(self, files: GraphFiles, rules: Path | None, folder: Any = None) -> dict[str, Any]:

        limits = {"min_confidence": self.min_confidence, "max_facts": self.max_facts, "threads": self.threads}
        given = {
            "predictors": self.predictors(),
            "rules": rules and hb.read_rules(rules, files.encoding),
            **limits,
        }
        return {"graph": folder or files.read(), **given}


WithInput = Annotated[bool, Panel.OUTPUT.flag("--with-input", "Write the input's facts too.")]
MergesFile = Annotated[Path | None, Panel.OUTPUT.option("FILE", "Write the groups that @merge rules make.")]
ConflictsFile = Annotated[Path | None, Panel.OUTPUT.option("FILE", "Write the conflicts here.")]


@option_groups
def deduce_command(
    files: GraphFiles,
    axioms: OntologyFiles,
    enforcing: Enforcing,
    fragmenting: Fragmenting,
    out: Destination,
    rules: Annotated[Path | None, option("RULES", RULES_HELP)] = None,
    with_input: WithInput = False,
    conflicts: ConflictsFile = None,
    keep_going: Annotated[bool, flag("--keep-going", "Write the facts despite conflicts.")] = False,
    feedback: Annotated[
        Path | None, Panel.OUTPUT.option("FILE", "Write examples for `train --feedback`.")
    ] = None,
    merges: MergesFile = None,
    save: Annotated[
        Path | None, Panel.OUTPUT.option("STORE", "Keep the result for `update` and `export`.")
    ] = None,
) -> None:
    """Deduce all the facts and conflicts that follow from rules or an ontology."""
    require(bool(rules or axioms.inputs), "Give --rules, --ontology or --shapes.")
    inputs = [*files.inputs, *filter(None, [rules]), *axioms.inputs, *enforcing.predictors().values()]
    check_outputs(inputs, out, conflicts, feedback, merges)
    fragmenting.check_outputs(out.output, with_input)
    if save is not None:
        from hornbeam.deduction.store.folder import check_destination

        check_destination(save, None if out.force else ())
    folder = None if save or with_input else fragmenting.folder(files)  # These need the graph here anyway.
    arguments = axioms.arguments(files) | enforcing.arguments(files, rules, folder)
    with fragmenting.deduction(hb.deduce, **arguments) as result:
        if feedback is not None:
            deliver(result.feedback, feedback)
        if merges is not None:
            deliver(result.merges, merges)
        if save is not None and (keep_going or not result.has_conflicts):
            result.save(save, keep_going=keep_going, force=out.force)
        report_result(result, out, conflicts, keep_going, files.base, with_input, fragmenting.output_folder)


def check_outputs(inputs: list[Path], facts: Destination, *tables: Path | None) -> None:
    facts.check(inputs, FACT_ENDINGS)
    for table in tables:
        Destination(table, facts.force).check(inputs)
    named = [path.resolve() for path in (facts.output, *tables) if path is not None]
    require(len(set(named)) == len(named), "Two results would be written to one file. Give each its own.")


def report_result(
    result: "hb.Deduction",
    out: Destination,
    conflicts: Path | None,
    keep_going: bool,
    base: str | None,
    with_input: bool,
    folder: Path | None,
) -> None:
    if result.has_conflicts and not keep_going:
        summary = "No facts were written; --keep-going writes them."
    elif folder is not None:
        summary = f"Deduced {counted(result.write_parts(folder), 'fact')}."
    elif with_input:
        deliver_graph(graph := result.to_graph(), out, base)
        summary = f"Deduced {counted(len(result.facts), 'fact')}, and wrote {len(graph):,} in all."
    else:
        written = (
            deliver(result.iter_facts(), None)
            if out.output is None
            else result.write(out.output, base, force=out.force)
        )
        summary = f"Deduced {counted(written, 'fact')}."
    report_conflicts(result.conflicts, conflicts, summary)


def report_conflicts(conflicts: "pl.DataFrame", path: Path | None, summary: str) -> None:
    """Standard output is for facts, so without a file the conflicts are listed on standard error."""
    if path is not None:
        deliver(conflicts, path)
    if conflicts.is_empty():
        say(summary)
        return
    errors = 0
    for row in conflicts.iter_rows(named=True):
        severity = row.get("severity", "error")
        errors += severity == "error"
        if path is None:
            lines = [
                f"  {key}: {row[key]}" for key in ("message", "nodes", "values", "facts") if row.get(key)
            ]
            title = "Conflict" if severity == "error" else severity.capitalize()
            say("\n".join([f"{title} ({row['kind']}): {row['rule']}", *lines]))
    found = (
        counted(number, noun)
        for number, noun in ((errors, "conflict"), (len(conflicts) - errors, "warning"))
        if number
    )
    say(f"Found {' and '.join(found)}. {summary}")
    if errors:
        raise Answer(ANSWER_IS_NO)


@option_groups
def why_command(
    files: GraphFiles,
    axioms: OntologyFiles,
    enforcing: Enforcing,
    fact: Annotated[
        str, option("FACT", "Such as 'friend(Bob, Eva)' or 'Coat.brand'; 'false' for conflicts.")
    ],
    rules: Annotated[Path | None, option("RULES", RULES_HELP)] = None,
    model: Annotated[Path | None, option("MODEL", "Explain this model's score for an edge instead.")] = None,
    as_json: Annotated[bool, Panel.OUTPUT.flag("--json", "Print JSON, not a tree.")] = False,
) -> None:
    """Prove a fact, or say why it does not follow."""
    from hornbeam.deduction.explain.why import as_fact
    from hornbeam.rules.syntax import Contradiction, Edge

    is_deduced = bool(rules or axioms.inputs)
    require(is_deduced != (model is not None), "Give either --model, or --rules, --ontology or --shapes.")
    if ":" not in fact:  # With no prefix to wait for, a mistake is told before any work.
        as_fact(fact, {})
    answers: list[Any] = []
    if model is None:
        result = hb.deduce(**axioms.arguments(files), **enforcing.arguments(files, rules))
        literal = as_fact(fact, result.prefixes)
        answers = (literal == Contradiction() and result.conflict_proofs) or [result.why(literal)]
    else:
        literal = as_fact(fact, (graph := files.read()).notation.prefixes)
        require(
            isinstance(literal, Edge) and bool(literal.relation),
            "A model explains edges, such as livesIn(Ava, Paris).",
        )
        assert isinstance(literal, Edge)
        triple = map(str, (literal.subject, literal.relation, literal.object))
        answers = [hb.load_model(model).explain(graph, *triple)]
    if as_json:
        described = [answer.to_dict() for answer in answers]
        several = {"fact": "false", "holds": True, "conflicts": described}
        is_list = literal == Contradiction() and answers[0].holds
        write_text(json.dumps(several if is_list else described[0], indent=1, ensure_ascii=False) + "\n")
    else:
        write_text("\n\n".join(map(str, answers)) + "\n")
    if is_deduced and not answers[0].holds:
        raise Answer(ANSWER_IS_NO)
