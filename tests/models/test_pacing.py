"""Sharing a time limit, on a clock that the test turns."""

import pytest

import hornbeam as hb
from hornbeam.models import pacing, training_run
from hornbeam.prediction.query_graph import QueryGraph
from hornbeam.runtime.workers import Workers


@pytest.mark.parametrize(("seconds", "hurried"), [(1000, False), (60, True)])
def test_every_relation_gets_its_turn_before_the_deadline(monkeypatch, seconds, hurried):
    graph = hb.read((f"a{n}", f"r{relation}", "b") for relation in range(40) for n in range(300))
    now = 0.0

    def learn(arc, quota):
        nonlocal now
        now += (quota + 50) / 200
        return arc, quota

    for module in (training_run, pacing):
        monkeypatch.setattr(module, "monotonic", lambda: now)
    with Workers(1) as workers:
        timed = training_run.TrainingRun(QueryGraph(graph), None, None, 0, workers, seconds)
        learned, said = pacing.learn_arcs(timed, learn, range(40))
    arcs, quotas = zip(*(learned[arc] for arc in range(80)), strict=True)
    assert (arcs, said) == (tuple(range(80)), hurried)
    assert 55 < now < 61 if hurried else set(quotas) == {300}
    assert min(quotas) > 50
