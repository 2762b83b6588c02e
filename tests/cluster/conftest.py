import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@contextmanager
def started_cluster(folder, workers):
    """A scheduler and workers from Dask's own commands, on loopback. Yields a client and the workers."""
    distributed = pytest.importorskip("distributed")
    note, processes = folder / "scheduler.json", []

    def start(*arguments):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *map(str, arguments), *local]
        with (folder / f"{len(processes)}.log").open("w") as log:
            environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, [ROOT / "src", ROOT]))}
            processes.append(subprocess.Popen(command, stdout=log, stderr=log, cwd=folder, env=environment))

    try:
        start("scheduler", "--port", 0, "--scheduler-file", note)
        for _ in range(workers):
            start("worker", "--scheduler-file", note, "--nthreads", 1, "--no-nanny", "--memory-limit", 0)
        while not (note.exists() and note.read_text().endswith("}")):
            assert processes[0].poll() is None, (folder / "0.log").read_text()
            time.sleep(0.05)
        with distributed.Client(json.loads(note.read_text())["address"], set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=300)
            yield client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with started_cluster(tmp_path_factory.mktemp("cluster"), 4) as started:
        yield started
