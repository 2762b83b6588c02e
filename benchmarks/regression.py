"""The main commands against another version of Hornbeam: their times, and whether their outputs are equal.

git worktree add ../released 730711e
python -m benchmarks.regression ../released/src
"""

import argparse
import compileall
import os
import shutil
from pathlib import Path

from benchmarks.harness import HORNBEAM, OUT, ROOT, data, print_table, run

FOLDER = OUT / "regression"
RULES = {
    "ancestors.rules": "above(?x, ?y) :- _hypernym(?x, ?y). "
    "above(?x, ?z) :- above(?x, ?y), _hypernym(?y, ?z).",
    "regions.rules": "?a.area = ?b.area :- route(?a, ?b), ?a.region = ?b.region. "
    "?a.area = ?a.region :- ?a.runways > 3.",
}


def jobs():
    """Each job's arguments, by the name of its output. `{}` stands for one version's folder."""
    codex, umls, words = (data(name) for name in ("codex-s", "umls", "wn18rr"))
    typed = [codex, "--nodes", data("codex-s", "nodes.tsv")]
    routes = [data("air-routes", "edges.csv"), "--nodes", data("air-routes", "nodes.csv")]
    ancestors, regions = (["--rules", FOLDER / name] for name in RULES)
    model, test = ["--model", "{}/paths.model"], ["--test", data("umls", "test.tsv")]
    return {
        "convert.tsv": ["convert", data("fb15k-237")],
        "mine.tsv": ["mine", data("fb15k-237")],
        "constants.tsv": ["mine", words, "--constants"],
        "umls.rules": ["mine", umls],
        "noisy-or.tsv": ["complete", data("fb15k-237"), "--confidence", "rc"],
        "complete.tsv": ["complete", *typed],
        "routes.rules": ["constraints", *routes],
        "check.tsv": ["check", *routes, "--rules", "{}/routes.rules"],
        "deduce.tsv": ["deduce", words, *ancestors, "--save", "{}/store"],
        "update.tsv": ["update", "{}/store", "--add", data("wn18rr", "valid.tsv")],
        "values.tsv": ["deduce", *routes, *regions, "--keep-going"],
        "cluster.tsv": ["deduce", words, *ancestors, "--workers", 2],
        "paths.model": ["train", umls],
        "evaluate.tsv": ["evaluate", umls, *model, *test],
        "by-rules.tsv": ["evaluate", umls, "--rules", "{}/umls.rules", *test],
        "predict.tsv": ["predict", umls, *model, "--query", "treats(antibiotic, ?)"],
        "suggest.tsv": ["complete", umls, *model],
        "report.html": ["report", ROOT / "src/hornbeam/example/company.tsv"],
    }


def timed(source, folder, name, arguments):
    os.environ["PYTHONPATH"] = str(source)
    command = [str(argument).replace("{}", str(folder)) for argument in arguments]
    if command[0] == "update":  # Each run changes a copy of its own.
        command[1] = shutil.copytree(command[1], folder / "updated", dirs_exist_ok=True)
    (folder / name).unlink(missing_ok=True)
    return run(*HORNBEAM, *command, "-o", folder / name, allowed=(0, 1)).seconds


def rows(other, names, repeats):
    versions = {ROOT / "src": FOLDER / "this", other: FOLDER / "other"}
    for source, folder in versions.items():
        folder.mkdir(parents=True, exist_ok=True)
        compileall.compile_dir(source, quiet=1)  # As an install does.
    for name, text in RULES.items():
        (FOLDER / name).write_text(text)
    for name, arguments in jobs().items():
        if name in (names or [name]):
            # The least time leaves out compiling, and most of the noise.
            runs = [
                [timed(*version, name, arguments) for version in versions.items()] for _ in range(repeats)
            ]
            ours, theirs = map(min, zip(*runs, strict=True))
            is_equal = len({(folder / name).read_bytes() for folder in versions.values()}) == 1
            yield name, ours, theirs, ours / theirs, "yes" if is_equal else "NO"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the other version's src folder")
    parser.add_argument("names", nargs="*", help="only these outputs")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    header = ["Output", "Seconds", "The other's", "Ratio", "Equal"]
    print_table(header, rows(options.source.resolve(), options.names, options.repeats))
