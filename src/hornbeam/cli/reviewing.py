"""What the commands share whose findings come back as decisions."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import hornbeam as hb
from hornbeam.cli.options import (
    Destination,
    option,
)
from hornbeam.cli.output import deliver, presented, say
from hornbeam.io.files import RDF_FORMATS, TABLE_ENDINGS, check_output, ending_of
from hornbeam.runtime.messages import counted

if TYPE_CHECKING:
    import polars as pl


DecisionFiles = Annotated[
    list[Path] | None, option("FILE", "Earlier findings, marked accept or reject. Repeatable.")
]


class Reviewing:
    """An output that may be one of the files of decisions. It is checked before any work, and again after."""

    def __init__(
        self,
        out: Destination,
        files: list[Path],
        inputs: list[Path | None],
        endings: Collection[str] = TABLE_ENDINGS,
    ) -> None:
        from hornbeam.io.findings.decisions import read_decisions
        from hornbeam.io.findings.review_output import is_among

        check_output(out.output, endings, inputs)
        self.decisions = [read_decisions(path) for path in files]
        self._out, self.in_place = out, is_among(out.output, files)
        self._check()

    def _check(self) -> None:
        from hornbeam.io.overwriting import check_replaceable

        check_replaceable(self._out.output, self._out.force, keeps_cells=self.in_place)

    def write(self, found: "pl.DataFrame", graph: "hb.Graph", on_screen: Sequence[str] = ()) -> str:
        """Deliver findings as they are presented. Returns what a summary should add about that."""
        from hornbeam.io.findings.review_output import write_for_review

        self._check()
        if (output := self._out.output) is not None and ending_of(output) in RDF_FORMATS:
            from hornbeam.io.graphs.writer import write_facts

            write_facts(found, output, graph.notation.base, graph.notation.schemes, graph.notation.prefixes)
            return ". RDF holds the facts alone, and a table their scores and reasons too"
        if output is not None and self.in_place:
            return f", and kept {counted(write_for_review(found, output, graph), 'decision')} at the end"
        deliver(found, output, on_screen)
        return ""

    def deliver(self, found: "pl.DataFrame", graph: "hb.Graph", summary: str, on_screen: list[str]) -> None:
        say(f"{summary}{self.write(presented(found, graph, self._out.output), graph, on_screen)}.")
