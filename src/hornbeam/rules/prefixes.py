"""Spelling IRIs with the prefixes that their owner declared."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

_PREFIX = re.compile(r"(?:[^\W\d][\w-]*)?")
_LOCAL_NAME = re.compile(r"\w[\w-]*")


class Prefixes:
    """Shortens IRIs as the rule language allows, and remembers which prefixes that took."""

    def __init__(self, declared: Mapping[str, str]) -> None:
        usable = ((prefix, iri) for prefix, iri in declared.items() if iri and _PREFIX.fullmatch(prefix))
        # The longest namespace wins, and then a prefix with a name.
        self._declared = sorted(usable, key=lambda pair: (-len(pair[1]), not pair[0], pair[0]))
        self._short: dict[str, str | None] = {}
        self.used: dict[str, str] = {}

    def shortened(self, name: str) -> str | None:
        if name not in self._short:
            self._short[name] = None
            for prefix, iri in self._declared:
                if name.startswith(iri) and _LOCAL_NAME.fullmatch(name, len(iri)):
                    self._short[name], self.used[prefix] = f"{prefix}:{name[len(iri) :]}", iri
                    break
        return self._short[name]

    def declarations(self) -> list[str]:
        """The lines that a file needs before the names that were shortened."""
        return [f"@prefix {prefix}: <{iri}> ." for prefix, iri in sorted(self.used.items())]


_current = ContextVar[Prefixes | None]("prefixes", default=None)


@contextmanager
def using_prefixes(declared: Mapping[str, str]) -> Iterator[Prefixes]:
    """Within it, the text of rules, literals and values has these prefixes. `{}` turns them off."""
    prefixes = Prefixes(declared)
    token = _current.set(prefixes if declared else None)
    try:
        yield prefixes
    finally:
        _current.reset(token)


def prefixed(name: str) -> str | None:
    """The name with a prefix that is in use, if one fits."""
    return prefixes.shortened(name) if (prefixes := _current.get()) else None
