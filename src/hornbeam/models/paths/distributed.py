"""Fitting `paths` on a cluster. Every worker gets the whole graph, and some of the relations."""

from collections.abc import Iterable
from time import monotonic
from typing import Any

from hornbeam.cluster.connection import Cluster
from hornbeam.cluster.team import Seat
from hornbeam.models.pacing import planned_facts
from hornbeam.models.paths.fitting import Fitted, fit_relations
from hornbeam.models.training_run import TrainingRun
from hornbeam.runtime.workers import Workers


def fit_on_cluster(
    cluster: Cluster, threads: int | None, run: TrainingRun, relations: Iterable[int], length: int
) -> Fitted:
    """What `fit_relations` gives."""
    parts = {name: value for name, value in vars(run).items() if name not in ("workers", "deadline")}
    with cluster.team() as team:
        shares = team.run(_fit_share, parts, list(relations), length, team.threads(threads), run.seconds_left)
    arcs = {arc: learned for some, _ in shares for arc, learned in some.items()}
    return arcs, any(hurried for _, hurried in shares)


def _fit_share(
    seat: Seat, parts: dict[str, Any], relations: list[int], length: int, threads: list[int], seconds: float
) -> Fitted:
    with Workers(threads[seat.number], max(seconds, 1e-3)) as workers:
        run = TrainingRun(**parts, workers=workers, deadline=monotonic() + seconds)
        own = seat.jobs(planned_facts(run)[relations].tolist())
        return fit_relations(run, [relations[job] for job in sorted(own)], length)
