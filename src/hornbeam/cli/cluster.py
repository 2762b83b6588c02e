"""The options that move a command onto a Dask cluster."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import hornbeam as hb
from hornbeam.cli.options import GraphFiles, Panel
from hornbeam.io.files import check_output_folder
from hornbeam.runtime.errors import require


@dataclass(frozen=True)
class Spreading:
    workers: Annotated[int | None, Panel.CLUSTER.option("N", "Start N local worker processes.")] = None
    scheduler: Annotated[str | None, Panel.CLUSTER.option("ADDRESS", "Use this Dask scheduler.")] = None

    def check(self) -> bool:
        """Whether there is a cluster. Wrong options are refused before a graph is read."""
        from hornbeam.cluster.connection import Cluster

        return bool(Cluster(self.workers, self.scheduler))


@dataclass(frozen=True)
class Partitioning(Spreading):
    partition: Annotated[
        str | None, Panel.CLUSTER.option("COLUMN", "Keep nodes that share this attribute on one worker.")
    ] = None

    def deduction(self, function: Callable[..., "hb.Deduction"], **arguments: Any) -> "hb.Deduction":
        """Use the result in a `with` block: `main` skips exit handlers, so nothing else stops the workers."""
        return function(**arguments, workers=self.workers, scheduler=self.scheduler, partition=self.partition)


@dataclass(frozen=True)
class Fragmenting(Partitioning):
    output_folder: Annotated[
        Path | None, Panel.CLUSTER.option("FOLDER", "Write the facts as a new folder of Parquet files.")
    ] = None

    def check_outputs(self, output: Path | None, with_input: bool) -> None:
        is_cluster = self.check()
        if self.output_folder is not None:
            require(is_cluster, "--output-folder needs --workers or --scheduler.")
            require(output is None, "Give either -o or --output-folder.")
            require(not with_input, "--output-folder takes only the new facts. With --with-input, give -o.")
            check_output_folder(self.output_folder)

    def folder(self, files: GraphFiles) -> Any:
        """A folder for the workers to read, or `None` if this process reads the graph."""
        if not (self.check() and any(isinstance(path, Path) and path.is_dir() for path in files.paths)):
            return None

        require(len(files.paths) == 1, "A folder must be the only GRAPH. Put the other files into it.")
        return hb.ParquetFolder(
            files.paths[0],
            files.nodes,
            files.columns,
            files.skip_bad_rows,
            files.default_relation,
            files.null,
        )
