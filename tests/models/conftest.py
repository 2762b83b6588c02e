from functools import cache

import pytest

import hornbeam as hb
from tests.models.worlds import towns

EMBEDDINGS = ["cp", "complex", "transe", "rotate"]
METHODS = ["paths", "lnn-mp", "lnn-cm", *EMBEDDINGS, "paths+complex", "lnn-mp+cp", "lnn-mp+rotate"]


def train(graph, name, known=None):
    """`a+b` is method `a` on an embedding of method `b`."""
    method, _, base = name.partition("+")
    if name != "paths":
        pytest.importorskip("torch")
    if method in EMBEDDINGS:
        return hb.train(graph, method=method, rank=16, epochs=6, threads=1)
    embeddings = (known(base) if known else train(graph, base)) if base else None
    return hb.train(graph, method=method, embeddings=embeddings, max_length=2, threads=1)


@pytest.fixture(scope="session")
def world():
    return towns()


@pytest.fixture(scope="session")
def trained(world):
    @cache
    def model(name):
        return train(world[0], name, model)

    return model


@pytest.fixture(params=METHODS)
def model(request, trained):
    return trained(request.param)
