"""Learning rules with AnyBURL."""

from pathlib import Path

from benchmarks.harness import OUT

FOLDER = OUT / "anyburl"


def learning(java: list[str], graph: Path, seconds: int, threads: int) -> tuple[list[object], Path]:
    """The command, and the rule file that it will write."""
    FOLDER.mkdir(exist_ok=True)
    rules, file = FOLDER / f"rules-{seconds}", FOLDER / "learn.properties"
    rules.unlink(missing_ok=True)
    settings = {"PATH_TRAINING": graph, "PATH_OUTPUT": FOLDER / "rules"}
    settings |= {"WORKER_THREADS": threads, "SNAPSHOTS_AT": seconds}
    if graph.parent.name == "wn18rr":
        settings["MAX_LENGTH_CYCLIC"] = 5  # Its default of 3 is short for so sparse a graph.
    file.write_text("".join(f"{name} = {value}\n" for name, value in settings.items()))
    return [*java, "de.unima.ki.anyburl.Learn", file], rules
