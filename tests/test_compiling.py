"""The kernel cache, and filling it ahead of time. `conftest.py` checks every kernel's signature."""

import shutil
import sys
import time

import psutil
import pytest

import hornbeam as hb
from hornbeam.api.example import copy_example
from hornbeam.runtime import workers
from hornbeam.runtime.signatures import declared_signature
from hornbeam.runtime.speedups import ahead, cache
from tests.processes import HORNBEAM, start

ONE_KERNEL = """
from hornbeam.runtime.kernels import kernel
@kernel
def doubled(number: int) -> int:
    return 2 * number
print(doubled(21))
"""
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
SMALL = ["find_roots", "list_members", "_rehash", "_mark_reaching"]


@pytest.fixture
def full_cache(tmp_path, monkeypatch):
    """A cache of its own, with every kernel."""
    hb.compile()
    (folder := tmp_path / "cache").mkdir()
    for kernel in ahead.all_kernels():
        shutil.copy(cache._file(kernel, declared_signature(kernel)), folder)
    monkeypatch.setenv("HORNBEAM_CACHE", str(folder))
    return folder


@pytest.fixture
def started(full_cache, monkeypatch):
    """The processes that compile, when a few small kernels are missing and each is worth a process."""
    for name in SMALL:
        next(full_cache.glob(f"{name}-*")).unlink()
    processes, start_one = [], ahead._start
    monkeypatch.setattr(ahead, "_BYTECODE_PER_PROCESS", 1)
    monkeypatch.setattr(workers, "available_threads", lambda: 8)
    monkeypatch.setattr(ahead, "_start", lambda share: processes.append(start_one(share)) or processes[-1])
    return processes


def run_one_kernel(folder, preamble=""):
    return start(sys.executable, "-c", preamble + ONE_KERNEL, HORNBEAM_CACHE=str(folder))


def has_compiled(process):
    out, err = process.communicate()
    assert out == "42\n", err
    return "Compiling" in err


def test_two_first_runs_share_one_compilation_and_a_damaged_file_is_rebuilt(tmp_path):
    assert sum(map(has_compiled, [run_one_kernel(tmp_path), run_one_kernel(tmp_path)])) == 1
    (file,) = tmp_path.glob("*.kernel")
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    file.write_bytes(data)

    assert has_compiled(run_one_kernel(tmp_path, NO_FLOCK))
    assert not has_compiled(run_one_kernel(tmp_path))


def test_where_no_cache_can_be_written_a_job_compiles_what_it_needs(hornbeam, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("HORNBEAM_CACHE", str(tmp_path / "file/cache"))
    status, _, err = hornbeam("compile")
    kernel = next(kernel for kernel in ahead.all_kernels() if kernel.__name__ == "_rehash")
    monkeypatch.setattr(ahead, "compile_together", lambda *_: pytest.fail("it compiled every kernel"))

    assert ahead.code_on_miss(kernel, declared_signature(kernel))
    assert (status, "Set HORNBEAM_CACHE" in err) == (2, True)


def test_a_filled_cache_serves_read_only_and_without_numba(full_cache, tmp_path):
    command = READ_ONLY + "from hornbeam.cli import run; print(run(sys.argv[1:]), 'numba' in sys.modules)"
    mining = ["mine", copy_example(tmp_path)[0], "-o", tmp_path / "rules.tsv"]

    for arguments in ["compile"], mining:
        out, err = start(sys.executable, "-c", command, *arguments).communicate()
        assert (out, "Compiling" in err) == ("0 False\n", False), err


def test_compile_shares_the_missing_kernels_among_processes(started, hornbeam):
    status, _, err = hornbeam("compile", "--threads", "2")

    assert (status, err.startswith("Compiled 4 kernels.")) == (0, True)
    assert [process.returncode for process in started] == [0]
    assert hb.compile() == 0


def test_a_miss_compiles_every_missing_kernel_on_the_threads_of_its_job(started):
    kernel = next(kernel for kernel in ahead.all_kernels() if kernel.__name__ == SMALL[0])

    with workers.Workers(threads=1):
        ahead.code_on_miss(kernel, declared_signature(kernel))

    assert (started, hb.compile()) == ([], 0)


def test_the_share_of_a_process_that_fails_is_compiled_by_its_parent(started, monkeypatch):
    monkeypatch.setattr(sys, "executable", shutil.which("false"))

    assert (hb.compile(threads=2), hb.compile()) == (4, 0)
    assert [process.returncode for process in started] == [1]


def test_a_compiling_process_ends_when_its_parent_is_killed(tmp_path):
    parent = start(*HORNBEAM, "compile", "--threads", "2", HORNBEAM_CACHE=str(tmp_path))
    while not (children := psutil.Process(parent.pid).children()):
        assert parent.poll() is None
        time.sleep(0.01)

    parent.kill()
    parent.communicate()
    while children[0].is_running() and children[0].status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.01)

    assert len(list(tmp_path.glob("*.kernel"))) < 5
