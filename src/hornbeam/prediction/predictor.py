"""What a rule's `predicts(...)` literal asks of a model."""

from collections.abc import Iterable, Sequence
from typing import Protocol, runtime_checkable


@runtime_checkable
class Predictor(Protocol):
    """A fixed function from three names to yes or no. It is asked in batches, once for each triple."""

    def predicts(self, subjects: Sequence[str], relation: str, objects: Sequence[str]) -> Sequence[bool]:
        """Whether `relation(subjects[i], objects[i])` holds, for each `i`."""
        ...


@runtime_checkable
class ListingPredictor(Predictor, Protocol):
    """A predictor that can list what it predicts. It is read once, and can then drive a join."""

    def pairs(self, relation: str) -> Iterable[tuple[str, str]]:
        """Every (subject, object) for which `predicts` says yes."""
        ...
