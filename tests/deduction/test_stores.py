import errno
import json
import os
import shutil
from pathlib import Path

import pytest

import hornbeam as hb
from benchmarks.workloads import WORKLOADS
from hornbeam.deduction.store import files as store_files
from hornbeam.deduction.store.folder import StoreFolder
from tests.deduction.naive_chase import Oracle

RULES = (
    "reach(?x, ?y) :- next(?x, ?y).  reach(?x, ?z) :- reach(?x, ?y), next(?y, ?z).  false :- reach(?x, ?x)."
)


@pytest.fixture
def store(hornbeam, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("g.tsv").write_text("a\tnext\tb\nb\tnext\tc\n")
    Path("r.rules").write_text(RULES)
    Path("add.tsv").write_text("c\tnext\td\n")
    Path("loop.tsv").write_text("c\tnext\ta\n")
    assert hornbeam("deduce", "g.tsv", "--rules", "r.rules", "--save", "store").status == 0
    return tmp_path / "store"


def test_export_after_updates_equals_deduce(hornbeam, store):
    Path("remove.tsv").write_text("a\tnext\tb\n")

    changed = hornbeam("update", store, "--add", "add.tsv", "--remove", "remove.tsv")
    restored = hornbeam("update", store, "--to", "g.tsv", "add.tsv")

    assert (changed.status, restored.status) == (0, 0)
    assert changed.out.splitlines()[1:3] == ["a\treach\tb\tedge\tremoved", "a\treach\tc\tedge\tremoved"]
    assert hornbeam("export", store).out == hornbeam("deduce", "g.tsv", "add.tsv", "--rules", "r.rules").out


def test_a_conflict_is_refused_unless_the_store_keeps_going(hornbeam, store):
    before = hornbeam("export", store)

    refused = hornbeam("update", store, "--add", "loop.tsv")
    assert (refused.status, refused.out, hornbeam("export", store)) == (1, "", before)

    assert hornbeam("update", store, "--add", "loop.tsv", "--keep-going").status == 1
    assert hornbeam("update", store, "--add", "add.tsv").out.count("added") == 3
    assert hornbeam("export", store).status == 1
    assert hornbeam("update", store, "--remove", "loop.tsv").status == 0


def test_a_refused_batch_is_undone_in_memory_too(store):
    result = hb.open_store(store)

    with pytest.raises(hb.ConflictError) as refusal:
        result.update(add="loop.tsv")

    assert len(refusal.value.conflicts) == 3
    assert result.facts.equals(hb.open_store(store).facts)


def test_an_interrupted_batch_is_undone_in_memory_too(store):
    def interrupt(changes):
        raise KeyboardInterrupt

    result = hb.open_store(store)
    with pytest.raises(KeyboardInterrupt):
        result.update(add="add.tsv", before_saving=interrupt)

    assert result.facts.equals(hb.open_store(store).facts)


def test_there_is_one_writer_at_a_time(hornbeam, store):
    outdated = hb.open_store(store)
    with StoreFolder(store).writing():
        status, _, err = hornbeam("update", store, "--add", "add.tsv")
    assert (status, "Another process" in err) == (2, True)

    hb.open_store(store).update(add="add.tsv")
    with pytest.raises(hb.HornbeamError, match="Open it again"):
        outdated.update(remove="add.tsv")


def test_a_small_batch_writes_little_and_a_long_journal_is_folded_in(tmp_path, monkeypatch):
    monkeypatch.setattr(store_files, "_SMALL_STORE", 0)
    hb.deduce(WORKLOADS["chain"].facts(30_000), WORKLOADS["chain"].rules).save(tmp_path / "store")
    result, before = hb.open_store(tmp_path / "store"), set((tmp_path / "store").iterdir())

    result.update(add=[("n30000", "next", "m0")])
    assert sum(file.stat().st_size for file in set((tmp_path / "store").iterdir()) - before) < 4096

    for number in range(12):
        hb.open_store(tmp_path / "store").update(add=[(f"m{number}", "next", f"m{number + 1}")])
    assert len(StoreFolder(tmp_path / "store").manifest()["journal"]) < 10
    assert hb.open_store(tmp_path / "store").count("reach") == 30_014


@pytest.mark.parametrize("small_store", [0, 10**6])
def test_a_disk_that_fills_at_any_write_leaves_the_old_store_or_the_new(store, monkeypatch, small_store):
    monkeypatch.setattr(store_files, "_SMALL_STORE", small_store)

    def update(failing):
        """Update a copy, where the sync of this number fails. Give the copy, the syncs, and any error."""
        copy, syncs = shutil.copytree(store, f"copy-{failing}"), []

        def sync(descriptor):
            syncs.append("fault" if len(syncs) == failing else "done")
            if syncs[-1] == "fault":
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        monkeypatch.setattr(os, "fsync", sync)
        try:
            hb.open_store(copy).update(add="add.tsv")
        except hb.HornbeamError as error:
            return copy, syncs, str(error)
        return copy, syncs, ""

    _, needed, error = update(None)
    assert len(needed) >= 3 and not error
    for failing in range(len(needed)):
        copy, syncs, error = update(failing)

        assert "fault" in syncs
        # The last sync is the folder's, after the new manifest is in place.
        is_refused = failing < len(needed) - 1
        assert "No space left" in error if is_refused else not error
        assert hb.open_store(copy).count("reach") == (3 if is_refused else 6)


@pytest.mark.parametrize("damage", ["truncate", "flip", "delete"])
def test_a_damaged_store_gets_a_clear_error(hornbeam, store, damage):
    file = store / StoreFolder(store).manifest()["graph"]["targets"]["file"]
    data = file.read_bytes()
    file.unlink() if damage == "delete" else file.write_bytes(data[:-1] + b"\x7f" * (damage == "flip"))

    status, _, err = hornbeam("export", store)

    assert (status, "is damaged" in err) == (2, True)


def test_an_update_reads_only_touched_files_until_it_folds_its_journal(hornbeam, store, monkeypatch):
    file = store / StoreFolder(store).manifest()["rules"]["file"]
    status = file.stat()
    file.write_bytes(file.read_bytes().replace(b"reach(?x, ?x)", b"reach(?y, ?y)"))
    assert "is damaged" in hornbeam("update", store, "--add", "add.tsv").err

    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))

    assert hornbeam("update", store, "--add", "add.tsv").status == 0
    assert "is damaged" in hornbeam("export", store).err
    monkeypatch.setattr(store_files, "_SMALL_STORE", 0)
    assert "is damaged" in hornbeam("update", store, "--remove", "add.tsv").err


def test_an_update_searches_for_conflicts_only_from_its_own_facts(hornbeam, store, monkeypatch):
    monkeypatch.setattr("hornbeam.deduction.chase.watch.has_match", None)
    monkeypatch.setattr("hornbeam.deduction.explain.conflicts.all_matches", None)

    assert hornbeam("update", store, "--add", "add.tsv").status == 0
    assert hornbeam("update", store, "--remove", "add.tsv").status == 0
    result = hb.open_store(store)
    result.keep_going = True
    result.update(add="loop.tsv")
    assert result.has_conflicts


def test_a_batch_that_needs_a_new_chase_is_not_left_in_the_journal(tmp_path):
    hb.deduce([("a", "p", "b")], "End(?y) :- p(?x, ?y), not p(?y, ?).").save(tmp_path / "store")

    changes = hb.open_store(tmp_path / "store").update(add=[("b", "p", "c")])

    assert changes["subject", "change"].rows() == [("b", "removed"), ("c", "added")]
    assert not StoreFolder(tmp_path / "store").manifest()["journal"]


def test_a_newer_store_is_refused_and_nothing_else_is_overwritten(hornbeam, store):
    manifest = json.loads((store / "store.json").read_text())
    (store / "store.json").write_text(json.dumps(manifest | {"hornbeam_store": 99}))

    assert "format 99" in hornbeam("export", store).err
    assert [
        hornbeam("deduce", "g.tsv", "--rules", "r.rules", "--save", path).status for path in (".", "add.tsv")
    ] == [2, 2]


def test_a_state_of_another_layout_is_deduced_again(store, monkeypatch):
    hb.open_store(store).update(add="add.tsv")
    monkeypatch.setattr("hornbeam.deduction.store.snapshot.STATE_LAYOUT", -1)

    assert hb.open_store(store).count("reach") == 6


def test_a_python_predictor_is_passed_again(tmp_path):
    predictors = {"m": Oracle([("a", "q", "b")])}
    hb.deduce(
        [("c", "p", "d")], "q(?x, ?y) :- p(?x, ?y), predicts(m, q(?x, ?y)).", predictors=predictors
    ).save(tmp_path / "s")

    with pytest.raises(hb.HornbeamError, match="Pass it again"):
        hb.open_store(tmp_path / "s")
    assert len(hb.open_store(tmp_path / "s", predictors=predictors).update(add=[("a", "p", "b")])) == 1


def test_a_model_keeps_walking_the_graph_that_it_was_attached_to(tmp_path, monkeypatch):
    graph = hb.example_graph()
    rules = "likely(?p, ?c) :- Person(?p), City(?c), predicts(m, livesIn(?p, ?c))."
    first = hb.deduce(graph, rules, predictors={"m": hb.train(graph, max_length=2)})
    first.save(tmp_path / "store")
    monkeypatch.setattr(store_files, "_SMALL_STORE", 0)

    hb.open_store(tmp_path / "store").update(remove=graph.to_frame().filter(kind="edge"))

    assert len(first.facts) > 200
    assert hb.open_store(tmp_path / "store").facts.equals(first.facts)


@pytest.mark.parametrize("saved", [5, 100, 300])
def test_a_reopened_store_can_outgrow_its_spare_room(tmp_path, saved):
    rules, edges = "back(?y, ?x) :- next(?x, ?y).", [(f"n{k}", "next", f"n{k + 1}") for k in range(2000)]
    hb.deduce(edges[:saved], rules).save(tmp_path / "store")
    store = hb.open_store(tmp_path / "store")

    store.update(add=edges[saved:1000])
    store.update(add=edges[1000:], remove=edges[:2])

    assert store.facts.equals(hb.deduce(edges[2:], rules).facts)


@pytest.mark.parametrize("small_store", [0, 10**6])
def test_saving_does_not_discard_updates(hornbeam, store, monkeypatch, small_store):
    monkeypatch.setattr(store_files, "_SMALL_STORE", small_store)
    deduce = ["deduce", "g.tsv", "--rules", "r.rules", "--save", store]
    assert hornbeam(*deduce).status == 0
    changed = hornbeam("update", store, "--add", "add.tsv")

    status, _, err = hornbeam(*deduce)

    assert (status, "--force" in err, hb.open_store(store).count("reach")) == (2, True, 6)
    assert hornbeam("export", store, "--changes").out == changed.out
    assert (hornbeam(*deduce, "--force").status, hb.open_store(store).count("reach")) == (0, 3)


def test_a_result_may_be_saved_over_its_own_store(store):
    result = hb.deduce("g.tsv", RULES)
    for batch in ("add.tsv", [("d", "next", "e")]):
        result.update(add=batch)
        result.save(store)
    opened = hb.open_store(store)
    opened.save(store)
    opened.update(remove="add.tsv")

    with pytest.raises(hb.HornbeamError, match="has taken updates"):
        result.save(store)


def test_a_file_that_cannot_be_deleted_does_not_fail_an_update(store, monkeypatch):
    def in_use(path, missing_ok=False):
        raise PermissionError(errno.EACCES, "The file is mapped")

    monkeypatch.setattr(store_files, "_SMALL_STORE", 0)
    before = set(store.glob("part-*"))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", in_use)
        assert len(hb.open_store(store).update(add="add.tsv")) == 3
    assert before < set(store.iterdir())

    hb.open_store(store).update(remove="add.tsv")
    assert before.isdisjoint(store.iterdir())


def test_blank_nodes_and_unknown_values_belong_to_their_file(case, hornbeam):
    case("update-blank-nodes")
    hornbeam("deduce", "a.ttl", "--rules", "bn.rules", "--save", "s")
    hornbeam("deduce", "u1.csv", "--rules", "u.rules", "--save", "t")

    added = hornbeam("update", "s", "--add", "b.ttl").out.splitlines()[1:]

    assert added == ["http://e/bo\thttp://e/livesIn\thttp://e/Rome\tedge\tadded"]
    assert "Added 0" in hornbeam("update", "t", "--add", "u2.csv").err
    assert "without a label" in hornbeam("update", "s", "--remove", "b.ttl").err
    [address] = (
        hb.open_store("s")
        .to_graph()
        .to_frame()
        .filter(object="http://e/Rome", relation="http://e/city")["subject"]
    )
    Path("gone.nt").write_text(f"{address} <http://e/city> <http://e/Rome> .")
    assert "removed 1" in hornbeam("update", "s", "--remove", "gone.nt").err
    hornbeam("update", "s", "--to", "b.ttl", "a.ttl")
    afresh = hornbeam("deduce", "b.ttl", "a.ttl", "--rules", "bn.rules", "--with-input")
    assert hornbeam("export", "s", "--with-input").out == afresh.out
