"""Learning rules with AnyBURL."""

from pathlib import Path

from benchmarks.harness import OUT

FOLDER = OUT / "anyburl"


def learning(java: list[str], graph: Path, seconds: int, threads: int) -> tuple[list[object], Path]:
    """The command, and the rule file that it will write."""
    FOLDER.mkdir(exist_ok=True)
    name = graph.parent.name
    rules, file = FOLDER / f"{name}-{seconds}", FOLDER / "learn.properties"
    rules.unlink(missing_ok=True)
    settings = {"PATH_TRAINING": graph, "PATH_OUTPUT": FOLDER / name}
    settings |= {"WORKER_THREADS": threads, "SNAPSHOTS_AT": seconds}
    if name == "wn18rr":
        settings["MAX_LENGTH_CYCLIC"] = 5  # Its default of 3 is short for so sparse a graph.
    file.write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))
    return [*java, "de.unima.ki.anyburl.Learn", file], rules
