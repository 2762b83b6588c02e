"""The options that move a command onto a Dask cluster."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from hornbeam.cli.options import GraphFiles
from hornbeam.io.files import check_output_folder
from hornbeam.runtime.errors import require


def _option(metavar: str, description: str) -> Any:
    return typer.Option(metavar=metavar, help=description, rich_help_panel="On a cluster", show_default=False)


@dataclass(frozen=True)
class Spreading:
    workers: Annotated[int | None, _option("N", "Start this many worker processes on this machine.")] = None
    scheduler: Annotated[str | None, _option("ADDRESS", "Use the workers of this Dask scheduler.")] = None

    def check(self) -> bool:
        """Whether there is a cluster. Wrong options are refused before a graph is read."""
        from hornbeam.cluster.connection import Cluster

        return bool(Cluster(self.workers, self.scheduler))


@dataclass(frozen=True)
class Fragmenting(Spreading):
    partition: Annotated[
        str | None, _option("COLUMN", "Keep nodes with the same value in this column on one worker.")
    ] = None
    output_folder: Annotated[
        Path | None, _option("FOLDER", "Have the workers write the facts as a new folder of Parquet files.")
    ] = None

    def check_outputs(self, output: Path | None, save: Path | None) -> None:
        if not self.check():
            require(self.output_folder is None, "--output-folder needs --workers or --scheduler.")
            return
        require(save is None, "A store belongs to one machine. Leave out either --save or the cluster.")
        if self.output_folder is not None:
            require(output is None, "Give either -o or --output-folder.")
            check_output_folder(self.output_folder)

    def folder(self, files: GraphFiles) -> Any:
        """A folder for the workers to read, or `None` if this process reads the graph."""
        if not (self.check() and any(path.is_dir() for path in files.paths)):
            return None
        from hornbeam.deduction.distributed.starting import ParquetFolder

        require(len(files.paths) == 1, "A folder must be the only GRAPH. Put the other files into it.")
        return ParquetFolder(
            files.paths[0],
            files.nodes,
            files.columns,
            files.skip_bad_rows,
            files.default_relation,
            files.null,
        )

    def deduction(self, arguments: dict[str, Any]) -> Any:
        """The process ends without clean-up, so only a `with` block on this stops a local cluster."""
        from hornbeam.api.deduction import deduce

        return deduce(**arguments, workers=self.workers, scheduler=self.scheduler, partition=self.partition)
