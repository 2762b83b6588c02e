"""`train`, `predict`, `evaluate` and the `model` commands."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import typer

from hornbeam.cli.cluster import Spreading
from hornbeam.cli.mining import deliver_rules
from hornbeam.cli.options import (
    RULES_HELP,
    Destination,
    Force,
    GraphFiles,
    Seed,
    Threads,
    TimeLimit,
    option_groups,
)
from hornbeam.cli.output import say
from hornbeam.io.files import RULE_ENDINGS
from hornbeam.runtime.messages import counted

model_app = typer.Typer(help="List a model's rules, or import vectors.", no_args_is_help=True)

ModelOutput = Annotated[
    Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
]
Valid = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="True facts outside the graph, for settings and thresholds."),
]
_METHODS = "Options of single methods"


@dataclass(frozen=True)
class Tuning:
    max_length: Annotated[
        int | None, typer.Option(metavar="N", help="The most edges in a path.", rich_help_panel=_METHODS)
    ] = None
    alpha: Annotated[
        float | None,
        typer.Option(help="The truth threshold of lnn-cm.", show_default="0.9", rich_help_panel=_METHODS),
    ] = None
    rank: Annotated[
        int | None,
        typer.Option(metavar="N", help="The length of an embedding's vectors.", rich_help_panel=_METHODS),
    ] = None
    epochs: Annotated[
        int | None,
        typer.Option(metavar="N", help="An embedding's passes over the facts.", rich_help_panel=_METHODS),
    ] = None
    device: Annotated[
        str, typer.Option(help="Where PyTorch trains, such as cuda.", rich_help_panel=_METHODS)
    ] = "cpu"


@dataclass(frozen=True)
class RankerOptions:
    model: Annotated[
        Path | None, typer.Option("--model", metavar="MODEL", help="A file that `train` wrote.")
    ] = None
    rules: Annotated[
        Path | None, typer.Option("--rules", metavar="RULES", help=f"In place of a model. {RULES_HELP}")
    ] = None
    combine: Annotated[
        Literal["noisy-or", "max"] | None,
        typer.Option(help="How rules that give one answer add up.", show_default="noisy-or"),
    ] = None
    confidence: Annotated[
        Literal["rc", "pca", "cwa"] | None, typer.Option(help="The measure of the rules to use.")
    ] = None


@option_groups
def train_command(
    files: GraphFiles,
    output: ModelOutput,
    tuning: Tuning,
    spreading: Spreading,
    method: Annotated[
        Literal["paths", "lnn-mp", "lnn-cm", "cp", "complex", "transe", "rotate"],
        typer.Option(help="All but paths need PyTorch."),
    ] = "paths",
    embeddings: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="An embedding for paths or lnn-mp to build on.")
    ] = None,
    valid: Valid = None,
    feedback: Annotated[
        Path | None, typer.Option(metavar="FILE", help="True and false facts, from `deduce --feedback`.")
    ] = None,
    time_limit: TimeLimit = None,
    force: Force = False,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Learn a model that answers questions."""
    from hornbeam.api import training

    Destination(output, force).check([*files.inputs, embeddings, valid, feedback], None)
    spreading.check()
    model = training.train(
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
    files: GraphFiles,
    ranking: RankerOptions,
    out: Destination,
    query: Annotated[str | None, typer.Option(help="One question, such as 'livesIn(Ava, ?)'.")] = None,
    queries: Annotated[Path | None, typer.Option(metavar="FILE", help="Triples with ? for one end.")] = None,
    top: Annotated[int, typer.Option(metavar="N", help="How many answers to give to each question.")] = 10,
    threads: Threads = None,
) -> None:
    """Rank the answers to questions, leaving out known facts."""
    from hornbeam.api import prediction

    out.check([*files.inputs, ranking.model, ranking.rules, queries])
    found = prediction.predict(
        files.read(),
        query,
        queries=queries,
        top=top,
        encoding=files.encoding,
        threads=threads,
        **vars(ranking),
    )
    out.deliver(found, ["subject", "relation", "object", "score", "reason"])
    answered = counted(found["query"].n_unique(), "question")
    say(f"Gave {counted(len(found), 'answer')} to {answered}." if len(found) else "Found no new answer.")


@option_groups
def evaluate_command(
    files: GraphFiles,
    ranking: RankerOptions,
    test: Annotated[Path, typer.Option(metavar="FILE", help="The facts to ask for.")],
    out: Destination,
    filters: Annotated[
        list[Path] | None,
        typer.Option("--filter", metavar="FILE", help="More true facts, such as the valid file."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the metrics as JSON.")] = False,
    threads: Threads = None,
) -> None:
    """Measure filtered MRR and Hits on test facts."""
    from hornbeam.api import prediction

    out.check([*files.inputs, ranking.model, ranking.rules, test, *(filters or [])])
    result = prediction.evaluate(
        files.read(), test, filter=filters or None, encoding=files.encoding, threads=threads, **vars(ranking)
    )
    if as_json:
        print(json.dumps(result.to_dict(), indent=2))
    if out.output is not None or not as_json:
        out.deliver(result.to_frame())
    say(repr(result))


@model_app.command("rules")
@option_groups
def list_rules(model: Annotated[Path, typer.Argument(metavar="MODEL")], out: Destination) -> None:
    """List a model's rules by falling weight."""
    from hornbeam.models.model import load_model

    out.check([model], RULE_ENDINGS)
    rules = load_model(model).rules
    deliver_rules(rules, out, ["weight", "rule"])
    say(f"The model has {counted(len(rules), 'rule')}.")


@model_app.command("import")
def import_command(
    family: Annotated[
        Literal["cp", "complex", "transe", "rotate"],
        typer.Argument(metavar="FAMILY", help="cp, complex, transe or rotate."),
    ],
    nodes: Annotated[
        Path, typer.Argument(metavar="NODES", help="A table with a name and then the numbers in each row.")
    ],
    relations: Annotated[Path, typer.Argument(metavar="RELATIONS", help="The same for relations.")],
    output: ModelOutput,
    inverses: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The same for inverse relations.")
    ] = None,
    margin: Annotated[float, typer.Option(help="A distance model scores margin - distance.")] = 0.0,
    norm: Annotated[
        int | None, typer.Option(help="For transe and rotate, the distance's norm: 1 or 2.")
    ] = None,
    layout: Annotated[
        Literal["halves", "interleaved"] | None,
        typer.Option(help="For complex and rotate: real parts first, or each beside its imaginary part."),
    ] = None,
    graph: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="The training graph; with --valid it sets thresholds."),
    ] = None,
    valid: Valid = None,
    force: Force = False,
) -> None:
    """Make a model from vectors that were trained elsewhere."""
    from hornbeam.api import training

    Destination(output, force).check([nodes, relations, inverses, valid, *(graph or [])], None)
    model = training.import_vectors(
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
