"""Spelling IRIs with the prefixes that their owner declared."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

_PREFIX = re.compile(r"(?:[^\W\d][\w-]*)?")
_LOCAL_NAME = re.compile(r"\w[\w-]*")
_TURTLE_NAME = re.compile(r"\w(?:[\w.-]*[\w-])?")
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_NAMES_AND_TEXTS = re.compile(rf"([=<>] )?({_QUOTED})(?:\^\^<([^\s<>]+)>|(@))?")
_PREFIXED_OR_QUOTED = re.compile(
    rf"{_QUOTED}|<[^\s<>]+>|({_PREFIX.pattern}):({_TURTLE_NAME.pattern})(?=\s*[(,)]|\.{_PREFIX.pattern}:\w)"
)


class Prefixes:
    """Shortens IRIs as the rule language allows, and remembers which prefixes that took."""

    def __init__(self, declared: Mapping[str, str], with_dots: bool = False) -> None:
        """`with_dots` allows `ex:a.b` as Turtle does, for facts. In a rule that would be an attribute."""
        self._local_name = _TURTLE_NAME if with_dots else _LOCAL_NAME
        usable = ((prefix, iri) for prefix, iri in declared.items() if iri and _PREFIX.fullmatch(prefix))
        # The longest namespace wins, and then a prefix with a name.
        self._declared = sorted(usable, key=lambda pair: (-len(pair[1]), not pair[0], pair[0]))
        self._short: dict[str, str | None] = {}
        self.used: dict[str, str] = {}

    def shortened(self, name: str) -> str | None:
        if name not in self._short:
            self._short[name] = None
            for prefix, iri in self._declared:
                if name.startswith(iri) and self._local_name.fullmatch(name, len(iri)):
                    self._short[name], self.used[prefix] = f"{prefix}:{name[len(iri) :]}", iri
                    break
        return self._short[name]

    def respelled(self, text: str) -> str:
        """The text of a rule or a reason, with prefixes for the names that it has in quotes."""

        def short(found: re.Match[str]) -> str:
            operator, quoted, datatype, tag = found.groups()
            if datatype and (name := self.shortened(datatype)):
                return f"{operator or ''}{quoted}^^{name}"
            has_attribute = re.match(r"\.\S", text[found.end() : found.end() + 2])
            is_name = not (datatype or tag) and (has_attribute or not operator)
            return (operator or "") + name if is_name and (name := self.shortened(quoted[1:-1])) else found[0]

        return _NAMES_AND_TEXTS.sub(short, text) if self._declared else text

    def declarations(self) -> list[str]:
        """The lines that a file needs before the names that were shortened."""
        return [f"@prefix {prefix}: <{iri}> ." for prefix, iri in sorted(self.used.items())]


_current = ContextVar[Prefixes | None]("prefixes", default=None)


@contextmanager
def using_prefixes(declared: Mapping[str, str], with_dots: bool = False) -> Iterator[Prefixes]:
    """Within it, the text of rules, literals and values has these prefixes. `{}` turns them off."""
    prefixes = Prefixes(declared, with_dots)
    token = _current.set(prefixes if declared else None)
    try:
        yield prefixes
    finally:
        _current.reset(token)


def prefixed(name: str) -> str | None:
    """The name with a prefix that is in use, if one fits."""
    return prefixes.shortened(name) if (prefixes := _current.get()) else None


def without_dotted_names(fact: str, declared: Mapping[str, str]) -> str:
    """A fact's text in which each name that only `with_dots` allows is a whole IRI again."""

    def whole(found: re.Match[str]) -> str:
        is_dotted = found[2] and "." in found[2] and found[1] in declared
        return f"<{declared[found[1]]}{found[2]}>" if is_dotted else found[0]

    return _PREFIXED_OR_QUOTED.sub(whole, fact)
