"""What only shows in a real process: start-up, signals and pipes."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from hornbeam.api.example import copy_example
from hornbeam.graph.graph import Graph
from hornbeam.runtime import machine
from tests.processes import HORNBEAM, start


def test_help_imports_no_heavy_library():
    out, err = start(sys.executable, "-X", "importtime", "-m", "hornbeam", "--help").communicate()

    assert "complete" in out
    assert not {line.split("|")[-1].strip() for line in err.splitlines()} & {
        "numba",
        "numpy",
        "polars",
        "lark",
    }


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ctrl_c_exits_130_and_leaves_the_old_output(tmp_path):
    graph, output = copy_example(tmp_path)[0], tmp_path / "rules.tsv"
    output.write_text("earlier")
    endless = ["--max-atoms", "5", "--constants", "--min-support", "1", "--min-head-coverage", "0"]
    process = start(*HORNBEAM, "mine", graph, graph, *endless, "-o", output)
    assert "duplicates" in process.stderr.readline()  # The graph is read, so the search comes next.

    process.send_signal(signal.SIGINT)
    _, err = process.communicate(timeout=60)

    assert (process.returncode, output.read_text()) == (130, "earlier")
    assert "Traceback" not in err


def test_a_closed_pipe_is_no_error(tmp_path):
    process = start(*HORNBEAM, "convert", copy_example(tmp_path)[0])
    process.stdout.close()

    assert "Traceback" not in process.stderr.read()
    assert process.wait() == 0


@pytest.mark.parametrize("error", [RuntimeError("one\ntwo"), SystemExit(1), BaseException("a panic")])
def test_only_a_no_exits_with_1(hornbeam, monkeypatch, tmp_path, error):
    def fail(*arguments, **options):
        raise error

    monkeypatch.setattr(Graph, "from_facts", fail)

    status, _, err = hornbeam("info", copy_example(tmp_path)[0])

    assert (status, err.count("\n") <= 1) == (4, True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_standard_output_is_an_error(tmp_path):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [*HORNBEAM, "info", copy_example(tmp_path)[0]], stdout=full, stderr=subprocess.PIPE
        )

    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
    assert b"No space left" in done.stderr


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/a/b", {"a/memory.max": "4096", "a/b/memory.max": "max", "a/b/cpu.max": "50000 100000"}),
        (
            "4:memory:/a\n2:cpu,cpuacct:/a",
            {"memory/a/memory.limit_in_bytes": "4096", "cpu/a/cpu.cfs_quota_us": "-1"}
            | {"cpu/cpu.cfs_quota_us": "100000", "cpu/cpu.cfs_period_us": "100000"},
        ),
    ],
)
def test_the_limits_of_nested_control_groups(tmp_path, monkeypatch, membership, files):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIPS", tmp_path / "membership")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)

    assert (machine.memory_limit.__wrapped__(), machine.available_threads.__wrapped__()) == (4096, 1)
