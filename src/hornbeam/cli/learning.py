"""`train`, `predict`, `evaluate` and the `model` commands."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import typer

import hornbeam as hb
from hornbeam.cli.cluster import Spreading
from hornbeam.cli.mining import deliver_rules
from hornbeam.cli.options import (
    RULES_HELP,
    Destination,
    Force,
    GraphFiles,
    Panel,
    Seed,
    ShownGraphFiles,
    Threads,
    TimeLimit,
    argument,
    option,
    option_groups,
)
from hornbeam.cli.output import presented, say
from hornbeam.io.files import RULE_ENDINGS
from hornbeam.runtime.messages import counted

model_app = typer.Typer(help="List a model's rules, or import vectors.", no_args_is_help=True)

ModelOutput = Annotated[Path, Panel.OUTPUT.option("MODEL", "The model file to write.", "--output", "-o")]
Valid = Annotated[Path | None, option("FILE", "Validation facts, to choose settings and thresholds.")]


@dataclass(frozen=True)
class Tuning:
    max_length: Annotated[int | None, Panel.METHODS.option("N", "The most edges in a path.")] = None
    alpha: Annotated[
        float | None, Panel.METHODS.option("A", "lnn-cm's truth threshold.", show_default="0.9")
    ] = None
    rank: Annotated[int | None, Panel.METHODS.option("N", "The length of an embedding's vectors.")] = None
    epochs: Annotated[int | None, Panel.METHODS.option("N", "An embedding's passes over the facts.")] = None
    device: Annotated[str, Panel.METHODS.option("NAME", "Where PyTorch trains, such as cuda.")] = "cpu"


@dataclass(frozen=True)
class RankerOptions:
    model: Annotated[Path | None, option("MODEL", "A file that `train` wrote.")] = None
    rules: Annotated[Path | None, option("RULES", f"In place of a model. {RULES_HELP}")] = None
    combine: Annotated[
        Literal["noisy-or", "max"] | None,
        Panel.APPLYING.option(None, "How an answer's rules add up.", show_default="noisy-or"),
    ] = None
    confidence: Annotated[
        Literal["rc", "pca", "cwa"] | None, Panel.APPLYING.option(None, "Weigh the rules by this measure.")
    ] = None


@option_groups
def train_command(
    files: GraphFiles,
    output: ModelOutput,
    tuning: Tuning,
    spreading: Spreading,
    method: Annotated[
        Literal["paths", "lnn-mp", "lnn-cm", "cp", "complex", "transe", "rotate"],
        option("NAME", "paths, or with PyTorch: lnn-mp, lnn-cm, cp, complex, transe or rotate."),
    ] = "paths",
    embeddings: Annotated[
        Path | None, Panel.METHODS.option("MODEL", "An embedding for paths or lnn-mp to build on.")
    ] = None,
    valid: Valid = None,
    feedback: Annotated[
        Path | None, option("FILE", "True and false facts, from `deduce --feedback`.")
    ] = None,
    time_limit: TimeLimit = None,
    force: Force = False,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Train a link prediction model."""

    Destination(output, force).check([*files.inputs, embeddings, valid, feedback], None)
    spreading.check()
    model = hb.train(
        files.read(),
        method=method,
        embeddings=embeddings,
        valid=valid,
        feedback=feedback,
        time_limit=time_limit,
        encoding=files.encoding,
        seed=seed,
        threads=threads,
        **vars(tuning),
        **vars(spreading),
    )
    model.save(output)
    chosen = ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in model.settings.items())
    say(f"Trained {method} for {counted(len(model.relations), 'relation')} ({chosen}), and wrote {output}.")


@option_groups
def predict_command(
    files: ShownGraphFiles,
    ranking: RankerOptions,
    out: Destination,
    query: Annotated[str | None, option("TEXT", "One question, such as 'livesIn(Ava, ?)'.")] = None,
    queries: Annotated[Path | None, option("FILE", "Triples with ? for one part.")] = None,
    facts: Annotated[Path | None, option("FILE", "Facts to score from 0 to 1.")] = None,
    top: Annotated[int, option("N", "The most answers to each question.")] = 10,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Rank new answers to questions such as livesIn(Ava, ?), or score given facts."""

    out.check([*files.inputs, ranking.model, ranking.rules, queries, facts])
    found = hb.predict(
        graph := files.read(),
        query,
        queries=queries,
        facts=facts,
        seed=seed,
        top=top,
        encoding=files.encoding,
        threads=threads,
        **vars(ranking),
    )
    out.deliver(
        presented(found, graph, out.output), [name for name in found.columns if name not in ("query", "kind")]
    )
    if facts is not None:
        say(f"Scored {counted(len(found), 'fact')}.")
        return
    answered = counted(found["query"].n_unique(), "question")
    say(f"Gave {counted(len(found), 'answer')} to {answered}." if len(found) else "Found no new answer.")


@option_groups
def evaluate_command(
    files: GraphFiles,
    ranking: RankerOptions,
    test: Annotated[Path, option("FILE", "The test facts.")],
    out: Destination,
    filters: Annotated[
        list[Path] | None,
        option("FILE", "Other true facts to leave out of the ranks. Repeatable.", "--filter"),
    ] = None,
    as_json: Annotated[bool, Panel.OUTPUT.flag("--json", "Print the metrics as JSON.")] = False,
    threads: Threads = None,
) -> None:
    """Measure filtered MRR and Hits on test facts."""

    out.check([*files.inputs, ranking.model, ranking.rules, test, *(filters or [])])
    result = hb.evaluate(
        files.read(), test, filter=filters or None, encoding=files.encoding, threads=threads, **vars(ranking)
    )
    if as_json:
        print(json.dumps(result.to_dict(), indent=2))
    if out.output is not None or not as_json:
        out.deliver(result.to_frame())
    say(repr(result))


@model_app.command("rules")
@option_groups
def list_rules(
    model: Annotated[Path, argument("MODEL", "A file that `train` wrote.")], out: Destination
) -> None:
    """List a model's rules by falling weight."""

    out.check([model], RULE_ENDINGS)
    rules = hb.load_model(model).rules
    deliver_rules(rules, out, ["weight", "rule"])
    say(f"The model has {counted(len(rules), 'rule')}.")


@model_app.command("import")
def import_command(
    family: Annotated[
        Literal["cp", "complex", "transe", "rotate"], argument("FAMILY", "The kind of embedding.")
    ],
    nodes: Annotated[Path, argument("NODES", "A table with a name and then the numbers in each row.")],
    relations: Annotated[Path, argument("RELATIONS", "The same for relations.")],
    output: ModelOutput,
    inverses: Annotated[Path | None, option("FILE", "Vectors of inverse relations.")] = None,
    margin: Annotated[float, option("M", "transe and rotate score M - distance.")] = 0.0,
    norm: Annotated[int | None, option("N", "For transe and rotate, the distance's norm: 1 or 2.")] = None,
    layout: Annotated[
        Literal["halves", "interleaved"] | None,
        option(None, "For complex and rotate: real parts first, or each beside its imaginary part."),
    ] = None,
    graph: Annotated[
        list[Path] | None, option("FILE", "The training graph; with --valid it sets thresholds.")
    ] = None,
    valid: Valid = None,
    force: Force = False,
) -> None:
    """Make a model from vectors that were trained elsewhere."""

    Destination(output, force).check([nodes, relations, inverses, valid, *(graph or [])], None)
    model = hb.import_vectors(
        family,
        nodes,
        relations,
        inverses=inverses,
        margin=margin,
        norm=norm,
        layout=layout,
        graph=graph or None,
        valid=valid,
    )
    model.save(output)
    say(f"Imported {family} vectors for {counted(len(model.relations), 'relation')}, and wrote {output}.")
