"""Deducing with rules."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from hornbeam.cluster.connection import Cluster
from hornbeam.deduction.attaching import attached
from hornbeam.deduction.chase.chase import chased
from hornbeam.deduction.result import Deduction
from hornbeam.deduction.store.files import OpenStore
from hornbeam.deduction.updates.maintained import MaintainedChase
from hornbeam.graph.graph import Graph
from hornbeam.io.files import PathLike
from hornbeam.io.graphs.reading import read
from hornbeam.io.rules.rule_set import RuleSet, chosen_rules
from hornbeam.ontologies.compiling import Profile, ontology_rules
from hornbeam.rules.unknown_names import warn_of_unknown_names
from hornbeam.runtime.errors import require


def deduce(
    graph: Any,
    rules: Any = None,
    *,
    ontology: Any = None,
    profile: Profile = "owl-rl",
    shapes: Any = None,
    predictors: Mapping[str, Any] | None = None,
    min_confidence: float | None = None,
    max_facts: int | None = None,
    threads: int | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    partition: str | None = None,
) -> Deduction:
    """Enforce every rule on every match until nothing changes.

    Args:
        graph: A `Graph`, or anything that `read` takes.
        rules: A `RuleSet`, rules, rule text, or the path of a rule file.
        ontology: An ontology whose axioms apply too: a path, a `Graph`, or a list of these. Its facts about
            individuals count only if it is part of `graph` as well.
        profile: `owl-rl` for OWL 2 RL, or `rdfs` for only hierarchies, domains and ranges.
        shapes: SHACL shapes, whose `sh:TripleRule`s apply too. Their constraints are for `check`.
        predictors: By the name that rules use: an object with `predicts(subjects, relation, objects)`, a
            trained model, or triples.
        min_confidence: Leave out rules whose confidence is lower. A rule without one is certain.
        max_facts: Stop with an error past this many new facts. The default is what memory holds.
        workers: Deduce in this many new processes, each with a fragment of the graph.
        scheduler: Deduce on a Dask cluster: its address, or a `Client`. On either kind of cluster, `graph`
            may be a folder of Parquet files, and the result should be closed.
        partition: On a cluster, an attribute: nodes with the same value stay on one worker.
    """
    require(any(k is not None for k in (rules, ontology, shapes)), "Give `rules=`, `ontology=` or `shapes=`.")
    if cluster := _cluster(workers, scheduler, partition):
        from hornbeam.deduction.distributed.starting import chase_on_cluster, graph_for_cluster
    graph = graph_for_cluster(graph) if cluster else read(graph)
    own = [] if rules is None else chosen_rules(rules, min_confidence)
    axioms = ontology_rules(ontology, profile, graph if isinstance(graph, Graph) else None)
    inferring = RuleSet([])
    if shapes is not None:
        from hornbeam.shapes.converting import shape_rules

        inferring = shape_rules(shapes, constraints=False, beside=[*own, *axioms])
    chosen = [*own, *axioms, *inferring]
    if isinstance(graph, Graph):
        graph = graph.with_prefixes(inferring.prefixes | axioms.prefixes)
    if cluster:
        return Deduction(chase_on_cluster(cluster, graph, chosen, predictors, max_facts, threads, partition))
    if own:
        warn_of_unknown_names(graph, own, defining=chosen)
    chase = chased(graph, chosen, attached(predictors, graph, threads), max_facts, threads)
    (backend := MaintainedChase(chase, threads)).warn_of_undecided(has_new_values=True)
    return Deduction(backend)


def open_store(
    path: PathLike,
    *,
    predictors: Mapping[str, Any] | None = None,
    verify: bool = True,
    threads: int | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    partition: str | None = None,
) -> Deduction:
    """Open what `Deduction.save` or `hornbeam deduce --save` wrote.

    Args:
        predictors: Your own predictor objects again, by name. A store keeps models and triples itself.
        verify: Compare every file with its checksum, and not just those whose size or time has changed.
        workers: Chase the store's graph on a cluster. This, `scheduler` and `partition` are as for `deduce`.
    """
    elsewhere = None
    if cluster := _cluster(workers, scheduler, partition):
        from hornbeam.deduction.distributed.starting import store_on_cluster

        elsewhere = partial(store_on_cluster, cluster, partition)
    store = OpenStore(path, predictors or {}, threads, elsewhere, verify)
    return Deduction(store.chase, store)


def _cluster(workers: int | None, scheduler: Any, partition: str | None) -> Cluster:
    cluster = Cluster(workers, scheduler)
    require(partition is None or bool(cluster), "`partition=` needs `workers=` or `scheduler=`.")
    return cluster
