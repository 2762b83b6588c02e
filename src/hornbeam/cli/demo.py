"""`demo`: seven commands, run on the bundled example."""

import logging
import tempfile
from contextlib import chdir, suppress
from pathlib import Path
from typing import Annotated

import typer

from hornbeam.cli.options import Threads, option
from hornbeam.cli.output import Answer, say, show
from hornbeam.runtime.messages import log

_GRAPH = ["company.tsv", "--nodes", "company-nodes.tsv"]
_EMPTY = ("decision", "replacement")
_RESULTS = (
    "duplicates.xlsx",
    "missing.xlsx",
    "doubtful.xlsx",
    "rules.csv",
    "company.rules",
    "wrong.xlsx",
    "report.html",
)


def demo_command(
    context: typer.Context,
    folder: Annotated[Path | None, option("DIR", "Keep the files here, not in a temporary folder.")] = None,
    threads: Threads = None,
) -> None:
    """Run seven commands on a bundled example graph."""
    import polars as pl

    from hornbeam.api.example import copy_example
    from hornbeam.io.tables.formats import write_table
    from hornbeam.runtime.errors import require

    def run(purpose: str, command: str, *options: str) -> None:
        arguments = [*command.split(), *_GRAPH, *options]
        say(f"\n# {purpose}\n$ hornbeam {' '.join(arguments)}")
        if threads is not None:
            arguments += ["--threads", str(threads)]
        with suppress(Answer):  # `check` exits 1, since the example has deliberate mistakes.
            context.find_root().command.main(arguments, standalone_mode=False)

    folder = (folder or Path(tempfile.mkdtemp(prefix="hornbeam-demo-"))).absolute()
    for name in _RESULTS:
        require(
            not (folder / name).exists(), f"The demo would replace {folder / name}. Choose another folder."
        )
    copy_example(folder)
    say("A made-up company, with a tenth of its facts left out and a few mistakes put in.")
    log.addFilter(_is_brief)
    try:
        with chdir(folder):
            run("What is probably missing?", "complete", "-o", "missing.xlsx")
            missing = pl.read_excel("missing.xlsx", read_options={"dtypes": dict.fromkeys(_EMPTY, "string")})
            show(missing.select("score", "reason").head(5))

            run("What is probably wrong?", "audit", "-o", "doubtful.xlsx")
            show(
                pl.read_excel(
                    "doubtful.xlsx", columns=["score", "subject", "relation", "object", "reason"]
                ).head(3)
            )

            run("Which new names are old ones?", "duplicates company-import.tsv", "-o", "duplicates.xlsx")
            show(pl.read_excel("duplicates.xlsx", columns=["score", "subject", "object", "reason"]))

            run("Which rules say so?", "mine", "-o", "rules.csv")
            rules = pl.read_csv("rules.csv").filter(pl.col("support") > 100)
            show(rules.select("rc_confidence", "rule").head(3))

            run("What nearly always holds?", "constraints", "-o", "company.rules")
            checking = ["--rules", "company.rules", "-o", "wrong.xlsx"]
            run("What breaks that, and which fact is to blame?", "check", *checking)
            show(pl.read_excel("wrong.xlsx", columns=["rule", "subject", "relation", "object"]))

            decisions = pl.Series(["accept", "reject"]).extend_constant(None, len(missing) - 2)
            write_table(missing.with_columns(decision=decisions), "missing.xlsx")
            review = ["--constraints", "company.rules", "--decisions", "missing.xlsx"]
            say("\n# A reviewer marks the first row of missing.xlsx `accept`, and the second `reject`.")
            run("One page to share, with those decisions applied.", "report", *review, "-o", "report.html")
    finally:
        log.removeFilter(_is_brief)
    say(f"\nOpen {folder / 'report.html'}. Then try `hornbeam complete` on triples of your own.")


def _is_brief(record: logging.LogRecord) -> bool:
    return "\n" not in record.getMessage()
