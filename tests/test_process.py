"""What only shows in a real process: start-up, signals, pipes and the kernel cache."""

import os
import signal
import subprocess
import sys

import pytest

from hornbeam.api.example import copy_example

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
