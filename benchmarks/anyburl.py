"""Running AnyBURL and scoring the rankings that it writes itself."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.harness import OUT

FOLDER = OUT / "anyburl"


class Job(NamedTuple):
    java: list[str]
    splits: tuple[Path, Path, Path]
    seconds: int
    threads: int

    def command(self, step: str) -> list[object]:
        """`step` is `Learn` or `Apply`."""
        FOLDER.mkdir(exist_ok=True)
        settings = dict(zip(["PATH_TRAINING", "PATH_VALID", "PATH_TEST"], self.splits, strict=True))
        settings |= {"WORKER_THREADS": self.threads, "SNAPSHOTS_AT": self.seconds, "TOP_K_OUTPUT": 100}
        settings |= {"PATH_RULES": FOLDER / f"rules-{self.seconds}"}
        settings |= {"PATH_OUTPUT": FOLDER / ("rules" if step == "Learn" else "ranking")}
        if self.splits[0].parent.name == "wn18rr":
            settings["MAX_LENGTH_CYCLIC"] = 5  # Its default of 3 is short for so sparse a graph.
        file = FOLDER / f"{step}.properties"
        file.write_text("".join(f"{name} = {value}\n" for name, value in settings.items()))
        return [*self.java, f"de.unima.ki.anyburl.{step}", file]

    def metrics(self) -> dict[str, float]:
        """Its lists are filtered already. An answer beyond a list counts as never found."""
        lines = (FOLDER / "ranking").read_text().splitlines()
        ranks = []
        for fact, subjects, objects in zip(lines[::3], lines[1::3], lines[2::3], strict=True):
            subject, _, target = fact.split()
            for answer, line in ((subject, subjects), (target, objects)):
                listed = line.split()[1::2]
                ranks.append(listed.index(answer) + 1 if answer in listed else np.inf)
        ranks = np.array(ranks)
        return {"mrr": np.mean(1 / ranks)} | {f"hits@{k}": np.mean(ranks <= k) for k in (1, 3, 10)}
