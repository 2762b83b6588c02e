"""A store keeps an ontology's closure current."""

import random

import pytest

import hornbeam as hb
from hornbeam.deduction.updates.maintained import MaintainedChase
from tests.ontologies.worlds import EX, World, turtle


@pytest.mark.parametrize("seed", range(8))
def test_updates_give_what_deducing_afresh_does(seed, tmp_path):
    world, chance, store = World(seed, anywhere=seed % 2), random.Random(seed), tmp_path / "store"
    data, ontology = world.files(tmp_path)
    hb.deduce(data, ontology=ontology, threads=1).save(store, keep_going=True)
    for _ in range(4):
        added, removed = [world.fact(), world.fact()], chance.sample(world.facts, 2)
        world.facts = list(dict.fromkeys([k for k in world.facts if k not in removed] + added))
        result = hb.open_store(store, threads=1)
        before = set(result.facts.rows())
        changes = result.update(
            *(turtle(tmp_path, "\n".join(k), f"{n}.ttl") for n, k in enumerate((added, removed)))
        )
        fresh = hb.deduce(world.files(tmp_path)[0], ontology=ontology, threads=1)
        after = set(fresh.facts.rows())
        assert set(result.facts.rows()) == after
        assert sorted(changes.rows()) == sorted(
            [(*k, "added") for k in after - before] + [(*k, "removed") for k in before - after]
        )
        assert result.has_conflicts == fresh.has_conflicts


def test_only_a_new_class_or_a_merge_needs_a_new_chase(tmp_path, monkeypatch):
    axioms = """:A rdfs:subClassOf :B . :New rdfs:subClassOf :A .
        :p a owl:FunctionalProperty ; rdfs:range :A .
        [ owl:unionOf (:A :B :C) ] rdfs:subClassOf :D, :E, :F ."""
    result = hb.deduce(turtle(tmp_path, ":x a :A ; :p :y .", "g.ttl"), ontology=turtle(tmp_path, axioms))
    chases, reindex = [], MaintainedChase._chased_again
    monkeypatch.setattr(MaintainedChase, "_chased_again", lambda *given: chases.append(1) or reindex(*given))

    def added(facts):
        return len(result.update(turtle(tmp_path, facts, "new.ttl"))), len(chases)

    assert added(":z :p :w .") == (5, 0)
    assert added(":u a :New .") == (5, 1)
    assert added(":v a :New .") == (5, 1)
    assert added(":x :p :w .") == (3, 2)
    assert result.merges["node"].to_list() == [EX + "w", EX + "y"]


def test_a_store_refuses_a_merge_that_contradicts(tmp_path):
    data, store = turtle(tmp_path, ":x :p :y . :y owl:differentFrom :z .", "g.ttl"), tmp_path / "store"
    hb.deduce(data, ontology=turtle(tmp_path, ":p a owl:FunctionalProperty .")).save(store)
    result = hb.open_store(store)
    with pytest.raises(hb.ConflictError) as refusal:
        result.update(turtle(tmp_path, ":x :p :z .", "new.ttl"))
    assert ":p(:x, :z)" in refusal.value.conflicts["facts"][0]
    assert result.facts.is_empty()
    assert result.merges.is_empty()
