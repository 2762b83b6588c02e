import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, Phase, settings

from hornbeam import cli
from hornbeam.runtime import kernels
from hornbeam.runtime.signatures import declared_signature
from tests.postgres import running_server

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("quick"), derandomize=False, max_examples=3000)
settings.register_profile("brief", settings.get_profile("quick"), max_examples=30)
settings.register_profile("unshrunk", settings.get_profile("quick"), phases=[Phase.generate])
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def shared():
    """The folder of public graphs and reference results, which are not part of the project."""
    folder = Path(os.environ.get("HORNBEAM_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("the public graphs are absent; HORNBEAM_SHARED names their folder")
    return folder


@pytest.fixture(scope="session")
def cases():
    return Path(__file__).parent / "cases"


@pytest.fixture(scope="session")
def server():
    with running_server() as address:
        yield address


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def hornbeam(capsys, monkeypatch):
    """Run the command line in this process."""
    monkeypatch.setattr(os, "environ", os.environ.copy())

    def run(*arguments):
        capsys.readouterr()
        status = cli.run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def case(cases, tmp_path, monkeypatch):
    """Go into a copy of a folder of `cases/faults`."""
    return lambda name: monkeypatch.chdir(shutil.copytree(cases / "faults" / name, tmp_path / name))


@pytest.fixture
def hasty(monkeypatch):
    """Train with little effort, for tests that look at no score."""
    train_hastily(monkeypatch)


def train_hastily(monkeypatch):
    from hornbeam.judging import judge

    effort = judge.QUICK_EFFORT._replace(
        fewest=30, most=100, searched=20, chains=30, steps=500, families=2, evaluations=8
    )
    monkeypatch.setattr(judge, "QUICK_EFFORT", effort)


@pytest.fixture(scope="session", autouse=True)
def declared_signatures():
    """No test may give a kernel other types than it declares, or `hornbeam compile` would leave work over."""
    find_entry = kernels._entry

    def checked(function, signature):
        if function.__module__.startswith("hornbeam.") and signature != declared_signature(function):
            pytest.fail(
                f"{function.__name__} declares\n{declared_signature(function)}\nbut it got\n{signature}"
            )
        return find_entry(function, signature)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kernels, "_entry", checked)
        yield
