"""What only shows in a real process: start-up, signals, pipes and the kernel cache."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from hornbeam.api.example import copy_example
from hornbeam.graph.graph import Graph
from hornbeam.runtime import machine

HORNBEAM = [sys.executable, "-m", "hornbeam"]
# The smallest use of a kernel.
ONE_KERNEL = """
import hornbeam as hb
from hornbeam.mining.neighbourhoods import build_neighbourhoods
print(build_neighbourhoods(hb.read([("a", "p", "b"), ("a", "q", "c")]), False).nodes.tolist())
"""


def start(*command, **environment):
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, env={**os.environ, **environment})


def test_help_imports_no_heavy_library():
    out, err = start(sys.executable, "-X", "importtime", "-m", "hornbeam", "--help").communicate()

    assert "complete" in out
    assert not {line.split("|")[-1].strip() for line in err.splitlines()} & {
        "numba",
        "numpy",
        "polars",
        "lark",
    }


def test_two_first_runs_share_one_compilation_and_a_later_run_needs_none(tmp_path):
    first_runs = [start(sys.executable, "-c", ONE_KERNEL, HORNBEAM_CACHE=str(tmp_path)) for _ in range(2)]
    outcomes = [process.communicate() for process in first_runs]
    outcomes.append(start(sys.executable, "-c", ONE_KERNEL, HORNBEAM_CACHE=str(tmp_path)).communicate())

    assert [out for out, _ in outcomes] == ["[1, 2, 0, 0]\n"] * 3
    assert sum("Compiling" in err for _, err in outcomes) == 1


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()

    out, _ = start(
        sys.executable, "-c", ONE_KERNEL, HORNBEAM_CACHE=str(tmp_path / "file/cache")
    ).communicate()

    assert out == "[1, 2, 0, 0]\n"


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


def test_a_damaged_cache_is_rebuilt_and_a_read_only_one_is_used(tmp_path):
    def compiles(preamble=""):
        out, err = start(
            sys.executable, "-c", preamble + ONE_KERNEL, HORNBEAM_CACHE=str(tmp_path)
        ).communicate()
        assert out == "[1, 2, 0, 0]\n", err
        return "Compiling" in err

    assert compiles()
    for file in tmp_path.rglob("*.kernel"):
        data = bytearray(file.read_bytes())
        data[len(data) // 2] ^= 1
        file.write_bytes(data)
    assert compiles()
    assert not compiles(READ_ONLY)
    assert not compiles(NO_FLOCK)


# Permissions do not stop root, so the calls themselves refuse.
READ_ONLY = """
import os, sys
def refuse(event, arguments):
    writes = event == "os.mkdir" or event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if writes and os.environ["HORNBEAM_CACHE"] in str(arguments[0]):
        raise OSError(30, "Read-only file system")
sys.addaudithook(refuse)
"""
NO_FLOCK = """
import errno, fcntl
def flock(*_):
    raise OSError(errno.ENOSYS, "Function not implemented")
fcntl.flock = flock
"""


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
