"""How to read a graph's sources. `hornbeam.read` describes each option."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict


class ReadArguments(TypedDict, total=False):
    columns: str | Sequence[str | int] | None
    header: bool | None
    encoding: str
    skip_bad_rows: bool
    default_relation: str | None
    null: str | Sequence[str] | None
    base: str | None
    separator: str | None
    lenient: bool
    edge_properties: bool


@dataclass(frozen=True)
class ReadOptions:
    columns: str | Sequence[str | int] | None = None
    header: bool | None = None
    encoding: str = "utf-8"
    skip_bad_rows: bool = False
    default_relation: str | None = None
    null: str | Sequence[str] | None = None
    base: str | None = None
    separator: str | None = None
    lenient: bool = False
    edge_properties: bool = True

    @property
    def null_words(self) -> list[str]:
        words = [self.null] if isinstance(self.null, str) else self.null or []
        return [word.strip() for word in words]
