"""`demo`: from the bundled example to a page, to repaired data, to a gate."""

import logging
import tempfile
from contextlib import chdir, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import hornbeam as hb
from hornbeam.cli.options import Threads, option
from hornbeam.cli.output import Answer, say, show
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import log

if TYPE_CHECKING:
    import polars as pl

_EDGES, _NODES = ("company.tsv", "company-import.tsv"), "company-nodes.tsv"
_GRAPH = f"{' '.join(_EDGES)} --nodes {_NODES}"
_RESULTS = ("report.html", "decisions.csv", "repaired.tsv", "company.rules", "violations.csv")
_ACCEPTED = 0.9


def demo_command(
    context: typer.Context,
    folder: Annotated[Path | None, option("DIR", "Keep the files here, not in a temporary folder.")] = None,
    threads: Threads = None,
) -> None:
    """Review, repair and check a bundled example graph."""
    from hornbeam.api.example import copy_example

    def run(purpose: str, command: str) -> None:
        _announce(purpose, command)
        arguments = command.split() + ([] if threads is None else ["--threads", str(threads)])
        with suppress(Answer):
            context.find_root().command.main(arguments, standalone_mode=False)

    folder = (folder or Path(tempfile.mkdtemp(prefix="hornbeam-demo-"))).absolute()
    for name in _RESULTS:
        require(
            not (folder / name).exists(), f"The demo would replace {folder / name}. Choose another folder."
        )
    copy_example(folder)
    say("A made-up company, with a tenth of its facts left out, a few mistakes and four duplicates.")
    log.addFilter(_is_brief)
    try:
        with chdir(folder):
            _announce("What is missing, wrong or duplicate?", f"report {_GRAPH} -o report.html")
            page = hb.report(hb.read(*_EDGES, nodes=_NODES), "report.html", title="Company", threads=threads)
            say(f"Wrote report.html: {page.summary}.")
            _review(page.findings)
            run("Write the fixes back.", f"apply {_GRAPH} --decisions decisions.csv -o repaired.tsv")
            run("What nearly always holds now?", "constraints repaired.tsv -o company.rules")
            gate = "check repaired.tsv --rules company.rules --decisions decisions.csv -o violations.csv"
            run("In CI, fail on any violation that was not waived.", gate)
    finally:
        log.removeFilter(_is_brief)
    say(f"\nOpen {folder / 'report.html'}. Then try `hornbeam report` on a file or a database of your own.")


def _announce(purpose: str, command: str) -> None:
    say(f"\n# {purpose}\n$ hornbeam {command}")


def _review(findings: "pl.DataFrame") -> None:
    """Stand in for the person who decides on the page."""
    import polars as pl

    from hornbeam.io.findings.ids import violation_in
    from hornbeam.io.tables.formats import write_table

    sure = findings.filter(pl.col("score") > _ACCEPTED)
    fact = pl.format("{}({}, {})", "relation", "subject", "object")
    examples = sure.select("action", "score", fact=fact, reason="reason").unique("fact", maintain_order=True)
    show(examples.filter(pl.int_range(pl.len()).over("action") < 2))
    waived = findings.filter(violation_in(pl.col("id")).is_not_null()).join(sure, "id", "anti")
    say("\n# On the page you accept or reject each finding, and download decisions.csv.")
    say(f"# Here the {len(sure)} that score over {_ACCEPTED} are accepted, and other conflicts are waived.")
    decided = sure.with_columns(decision=pl.lit("accept")), waived.with_columns(decision=pl.lit("reject"))
    write_table(pl.concat(decided), "decisions.csv")


def _is_brief(record: logging.LogRecord) -> bool:
    return "\n" not in record.getMessage()
