"""Real worker processes. They share one cluster, of which the last test kills a worker."""

import os
import signal
import socket
import ssl
import subprocess
import sys
import time
from contextlib import suppress

import polars as pl
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from benchmarks.workloads import WORKLOADS
from hornbeam.api.example import copy_example
from hornbeam.cluster.connection import Cluster
from tests import naive, strategies
from tests.deduction.naive_chase import Oracle
from tests.profiles import scaled

FRIENDS = WORKLOADS["friends"]


@pytest.fixture
def client(cluster):
    return cluster[0]


def actors(dask_worker):
    return len(dask_worker.state.actors)


@scaled(10)
@given(strategies.property_graphs, strategies.programs, strategies.predictions, st.sampled_from([4, 3, 2, 1]))
def test_one_to_four_workers_equal_the_single_machine(cluster, facts, rules, predicted, size):
    client, graph = cluster[0], naive.graph_of(facts)
    expected, some = (
        hb.deduce(graph, rules, predictors={"m": Oracle(predicted)}),
        list(client.nthreads().items()),
    )

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(client, "nthreads", lambda: dict(some[:size]))
        with hb.deduce(graph, rules, predictors={"m": Oracle(predicted)}, scheduler=client) as result:
            assert result.facts.rows() == expected.facts.rows()
            assert result.conflicts.rows() == expected.conflicts.rows()


def write_folder(facts, folder, parts):
    folder.mkdir()
    for number in range(parts):
        facts.gather_every(parts, number).write_parquet(folder / f"{number}.parquet")
    return folder


def test_workers_read_and_write_folders(client, hornbeam, tmp_path):
    facts = FRIENDS.facts(2000)
    people = facts.filter(relation="interest").select(id="subject", interest="object")
    people = people.with_columns(town=pl.col("id").str.slice(1).cast(pl.Int64) // 100)
    edges = write_folder(facts.filter(pl.col("relation") != "interest"), tmp_path / "edges", 5)
    (edges / "_metadata.parquet").write_text("another tool's note")
    nodes = write_folder(people, tmp_path / "nodes", 2)
    (tmp_path / "f.rules").write_text(FRIENDS.rules)
    command = ["deduce", edges, "--nodes", nodes, "--rules", tmp_path / "f.rules", "--partition", "town"]
    command += ["--scheduler", client.scheduler.address, "--output-folder", tmp_path / "out"]

    status, _, err = hornbeam(*command)

    expected = hb.deduce(facts, FRIENDS.rules).facts
    assert (status, err) == (0, f"Deduced {len(expected):,} facts.\n")
    assert pl.read_parquet(tmp_path / "out").equals(expected)
    assert "is not an empty folder" in hornbeam(*command).err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["edges", "f.rules", "nodes", "out"]


def test_unknown_values_are_shared_between_files_and_conflicts_write_nothing(client, hornbeam, tmp_path):
    rows = [("a", "m", "#1", "unknown"), ("z", "m", "#1", "unknown"), ("b", "m", "#", "unknown")]
    rows += [("y", "m", "#", "unknown")]
    facts = pl.DataFrame(rows, ["subject", "relation", "object", "kind"], orient="row")
    (tmp_path / "key.rules").write_text("?x = ?y :- ?x.m = ?y.m.")
    options = ["--rules", tmp_path / "key.rules", "--scheduler", client.scheduler.address]

    status, _, err = hornbeam(
        "deduce", write_folder(facts, tmp_path / "in", 4), *options, "--output-folder", tmp_path / "out"
    )

    assert (status, "nodes: a, z" in err, "Found 1 conflict." in err) == (1, True, True)
    assert not (tmp_path / "out").exists()


def test_a_broken_file_on_a_worker_is_named(client, tmp_path):
    folder = write_folder(FRIENDS.facts(200), tmp_path / "in", 4)
    (folder / "3.parquet").write_bytes(b"PAR1 and no more")

    with pytest.raises(hb.HornbeamError, match=r"3.parquet is cut short"):
        hb.deduce(folder, FRIENDS.rules, scheduler=client)


def test_updates_run_on_the_workers_and_closing_frees_them(client):
    facts = FRIENDS.facts(1000)
    with hb.deduce(facts[50:], FRIENDS.rules, scheduler=client) as result:
        changes = result.update(add=facts[:50], remove=facts[50:100])

        assert changes.equals(hb.deduce(facts[50:], FRIENDS.rules).update(facts[:50], facts[50:100]))
        assert len(changes) > 0
    with pytest.raises(hb.HornbeamError, match="no longer hold"):
        result.count("friend")
    for _ in range(200):
        if not any((left := client.run(actors)).values()):
            break
        time.sleep(0.1)
    assert list(left.values()) == [0] * 4


def test_a_store_is_saved_updated_and_exported_on_the_workers(client, hornbeam, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    facts = FRIENDS.facts(500)
    write_folder(facts[50:], tmp_path / "old", 2)
    write_folder(facts[:-80], tmp_path / "new", 2)
    (tmp_path / "f.rules").write_text(FRIENDS.rules)

    def outputs(store, *options):
        commands = [
            ["deduce", "old", "--rules", "f.rules", "--save", store],
            ["update", store, "--to", "new"],
        ]
        commands += [["export", store, "--with-input"]]
        return [tuple(hornbeam(*command, *options)) for command in commands]

    spread = outputs("spread", "--scheduler", client.scheduler.address)

    assert spread == outputs("alone")
    assert [(status, out.count("\n") > 10) for status, out, _ in spread] == [(0, True)] * 3


def test_mining_and_training_equal_the_single_machine(client, tmp_path):
    graph = hb.example_graph()

    assert hb.mine(graph, scheduler=client).to_frame().equals(hb.mine(graph).to_frame())
    hb.train(graph, max_length=2).save(tmp_path / "alone")
    hb.train(graph, max_length=2, scheduler=client).save(tmp_path / "spread")
    assert (tmp_path / "spread").read_bytes() == (tmp_path / "alone").read_bytes()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--workers", 0], "--workers must be from 1"),
        (["--workers", 2, "--scheduler", "tcp://127.0.0.1:1"], "not both"),
        (["--scheduler", " "], "takes an address"),
        (["--workers", 2, "--output-folder", "out", "--with-input"], "takes only the new facts"),
        (["--output-folder", "out"], "needs --workers or --scheduler"),
        (["--partition", "town"], "needs --workers or --scheduler"),
    ],
)
def test_wrong_options_are_refused(options, message, hornbeam, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.chdir(tmp_path)
    copy_example(tmp_path)
    (tmp_path / "r.rules").write_text("p(?x, ?y) :- *(?x, ?y).")

    status, _, err = hornbeam("deduce", "company.tsv", "--rules", "r.rules", *options)

    assert (status, message in err) == (2, True), err


def test_without_dask_the_message_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)

    with pytest.raises(hb.HornbeamError, match=r'pip install "dask\[distributed\]"'):
        hb.mine([("a", "p", "b")], workers=2)


def listening(process):
    family = [process, *process.children(recursive=True)]
    return family, [c.laddr.ip for p in family for c in p.net_connections() if c.status == psutil.CONN_LISTEN]


def test_a_local_cluster_stays_on_loopback_and_ends_with_ctrl_c(tmp_path):
    pytest.importorskip("distributed")
    (tmp_path / "r.rules").write_text(FRIENDS.rules)
    FRIENDS.facts(8000).write_parquet(tmp_path / "g.parquet")
    command = [
        sys.executable,
        "-m",
        "hornbeam",
        "deduce",
        "g.parquet",
        "--rules",
        "r.rules",
        "--workers",
        "2",
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with psutil.Popen(command, cwd=tmp_path, start_new_session=True, **pipes) as process:
        # The result is larger than a pipe holds, so the command now waits with its cluster up.
        assert process.stdout.readline() == b"subject\trelation\tobject\tkind\n"
        family, addresses = listening(process)
        assert sum("POLARS_MAX_THREADS" in member.environ() for member in family[1:]) >= 2

        os.killpg(process.pid, signal.SIGINT)

        err = process.communicate()[1]
    assert (process.returncode, b"Traceback" in err) == (130, False), err
    assert (len(addresses) >= 3, set(addresses)) == (True, {"127.0.0.1"})
    alive = psutil.wait_procs(family[1:], timeout=20)[1]
    assert [p for p in alive if p.status() != psutil.STATUS_ZOMBIE] == []


def test_a_local_cluster_refuses_a_client_without_its_key():
    distributed = pytest.importorskip("distributed")
    with Cluster(workers=1).team() as team:
        for address in (team._client.scheduler.address, *team._addresses):
            host, port = address.removeprefix("tls://").split(":")
            context = ssl.create_default_context()
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            with (
                socket.create_connection((host, int(port)), 10) as plain,
                suppress(ssl.SSLError, ConnectionError),
            ):
                assert context.wrap_socket(plain).recv(1) == b""
        assert (
            isinstance(team._client.security, distributed.Security)
            and team._client.security.require_encryption
        )


def test_killing_a_worker_mid_run_is_a_clear_error_and_the_rest_go_on(cluster):
    client, workers = cluster

    class Killer:
        def predicts(self, subjects, relation, objects):
            workers[1].kill()
            return [True] * len(subjects)

    facts, rules = FRIENDS.facts(500), "met(?x, ?y) :- friend(?x, ?y), predicts(m, met(?x, ?y))."
    with pytest.raises(hb.HornbeamError, match="Lost touch with the cluster of 4 workers"):
        hb.deduce(facts, rules, predictors={"m": Killer()}, scheduler=client)

    with hb.deduce(facts, FRIENDS.rules, scheduler=client) as result:
        assert result.facts.equals(hb.deduce(facts, FRIENDS.rules).facts)
