"""Sharing a time limit, on a clock that the test turns."""

import pytest

import hornbeam as hb
from hornbeam.learning import lesson, pace
from hornbeam.learning.scene import Scene
from hornbeam.runtime.workers import Workers


@pytest.mark.parametrize(("seconds", "hurried"), [(1000, False), (60, True)])
def test_every_relation_gets_its_turn_before_the_deadline(monkeypatch, seconds, hurried):
    graph = hb.read((f"a{n}", f"r{relation}", "b") for relation in range(40) for n in range(300))
    now = 0.0

    def learn(relation, quota):
        nonlocal now
        now += (quota + 50) / 100
        return relation, quota

    for module in (lesson, pace):
        monkeypatch.setattr(module, "monotonic", lambda: now)
    with Workers(1) as workers:
        learned, said = pace.learn_relations(
            lesson.Lesson(Scene(graph), None, None, 0, workers, seconds), learn
        )
    relations, quotas = zip(*learned, strict=True)
    assert (relations, said) == (tuple(range(40)), hurried)
    assert 55 < now < 61 if hurried else set(quotas) == {300}
    assert min(quotas) > 50
