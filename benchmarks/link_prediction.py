"""Filtered test MRR of each method on the public graphs, through the command line.

python -m benchmarks.link_prediction paths complex paths+complex --graphs kinship umls
python -m benchmarks.link_prediction paths --time-limit 60 --anyburl 'java -cp anyburl.jar'

`a+b` is method `a` with `--embeddings` of method `b`, which is trained first, with no time limit, unless an
earlier run left it. AnyBURL's rules are ranked by `hornbeam evaluate --rules`.
"""

import argparse
import json
import resource
import shlex
import statistics
import sys
import time

import hornbeam as hb
from benchmarks import anyburl
from benchmarks.harness import HORNBEAM, OUT, data, print_table, run
from hornbeam.rules.syntax import format_name

GRAPHS = ["kinship", "umls", "wn18rr", "fb15k-237", "codex-s"]
INDUCTIVE = ["grail-wn18rr-v1", "grail-fb237-v1"]
HEADER = [
    "Graph",
    "Method",
    "MRR",
    "Hits@1",
    "Hits@3",
    "Hits@10",
    "Seconds",
    "CPU seconds",
    "Peak MB",
    "ms a question",
]


def timed(*command, writes, allowed=(0,)):
    """Wall seconds, CPU seconds and peak megabytes of a command that writes a file."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = run(*command, allowed=allowed)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if not writes.exists():
        sys.exit(f"{command[0]} did not write {writes}:\n{result.output[-2000:]}")
    return result.seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, result.peak_mb


def model_path(name, method, options):
    marks = ("-unvalidated" if options.no_valid else "") + ("-limited" if options.time_limit else "")
    return OUT / f"{name}-{method}{marks}.model"


def train(name, method, options):
    if options.reuse and model_path(name, method, options).exists():
        return None, None, None
    own, _, embedding = method.partition("+")
    command = [*HORNBEAM, "train", data(name), "--method", own, "--threads", options.threads]
    if embedding:
        unhurried = argparse.Namespace(**vars(options) | {"time_limit": None})
        if not model_path(name, embedding, unhurried).exists():
            train(name, embedding, unhurried)
        command += ["--embeddings", model_path(name, embedding, unhurried)]
    command += [] if options.no_valid else ["--valid", data(name, "valid.tsv")]
    command += ["--time-limit", options.time_limit] if options.time_limit else []
    model = model_path(name, method, options)
    return timed(*command, "-o", model, writes=model)


def median_milliseconds(model, graph, test):
    """`Model.predict` for one question at a time, with ten answers and their reasons."""
    times = []
    for row, (subject, relation, target, _) in enumerate(hb.read_facts(test).sample(150, seed=0).rows()):
        if subject in graph.nodes and target in graph.nodes:
            ends = f"{format_name(subject)}, ?" if row % 2 else f"?, {format_name(target)}"
            started = time.perf_counter()
            model.predict(graph, f"{format_name(relation)}({ends})")
            times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times)


def metrics(name, options, *ranker):
    graph, valid, test = (data(name, f"{part}.tsv") for part in ("train", "valid", "test"))
    asking = ["--test", test, "--filter", valid, "--threads", options.threads, "--json"]
    output = run(*HORNBEAM, "evaluate", graph, *ranker, *asking).output
    overall = json.JSONDecoder().raw_decode(output, output.index("{"))[0]
    return [f"{overall[metric]:.4f}" for metric in ("mrr", "hits@1", "hits@3", "hits@10")]


def rows(options):
    for name in options.graphs:
        asked = f"{name}-ind" if name in INDUCTIVE else name
        for method in options.methods:
            cost, model = train(name, method, options), model_path(name, method, options)
            latency = median_milliseconds(hb.load_model(model), hb.read(data(asked)), data(asked, "test.tsv"))
            yield name, f"`{method}`", *metrics(asked, options, "--model", model), *cost, latency
        if options.anyburl:
            java = shlex.split(options.anyburl)
            command, rules = anyburl.learning(java, data(name), options.time_limit, options.threads)
            cost = timed(*command, writes=rules, allowed=(0, 1))  # It ends a good run with a failure status.
            for combine in ("max", "noisy-or"):
                ranked = metrics(asked, options, "--rules", rules, "--combine", combine)
                yield name, f"AnyBURL, {combine}", *ranked, *cost, None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("methods", nargs="*", default=["paths"])
    parser.add_argument("--graphs", nargs="+", default=GRAPHS, help=f"also {' and '.join(INDUCTIVE)}")
    parser.add_argument("--no-valid", action="store_true", help="train on the graph alone")
    parser.add_argument("--reuse", action="store_true", help="evaluate the models that an earlier run left")
    parser.add_argument("--time-limit", type=int, help="seconds for each learner")
    parser.add_argument(
        "--anyburl", default="", help="the command that starts Java with AnyBURL on its class path"
    )
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    if options.anyburl and not options.time_limit:
        parser.error("--anyburl needs --time-limit")
    if options.time_limit and not options.anyburl:
        print("AnyBURL is absent: give its command with --anyburl to compare.\n")
    print_table(HEADER, rows(options))


if __name__ == "__main__":
    main()
