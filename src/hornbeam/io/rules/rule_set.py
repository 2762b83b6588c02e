"""Sets of rules, and their files."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, overload

import polars as pl

from hornbeam.io.files import PathLike, ending_of
from hornbeam.io.notebook import table_html
from hornbeam.io.overwriting import check_replaceable
from hornbeam.io.rules.files import check_rule_output, read_rule_file, rules_text
from hornbeam.io.rules.tables import MEASURES, rule_frame, table_rules
from hornbeam.io.sources import grid_of, is_frame
from hornbeam.io.streams import output_stream
from hornbeam.io.tables.formats import write_table
from hornbeam.rules.prefixes import using_prefixes
from hornbeam.rules.strata import stratify
from hornbeam.rules.syntax import Rule, format_rule
from hornbeam.rules.validation import check_rule
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import counted, listing, notice

_RULES_SHOWN = 10
_RULE_TEXT = re.compile(r":-|\n|\(\?|[.)]\s*$|^\s*$")


class RuleSet(Sequence[Rule]):
    """Rules in order, with what was measured of them. A slice is a `RuleSet` too.

    Attributes:
        measures: A row for each rule, with the columns `support head_coverage body_size pca_body_size
            cwa_confidence pca_confidence rc_confidence`. What was not measured is null.
        cut_short: Whether a time limit ended the search that found these rules.
        prefixes: The IRI of each prefix with which a `.rules` file spells their names.
    """

    def __init__(
        self,
        rules: Iterable[Rule],
        measures: pl.DataFrame | None = None,
        *,
        cut_short: bool = False,
        prefixes: Mapping[str, str] | None = None,
    ) -> None:
        self._rules = tuple(rules)
        given = {} if measures is None else measures.to_dict()
        rows = len(measures) if measures is not None and given else len(self)
        require(rows == len(self), f"There are {counted(len(self), 'rule')}, but measures for {rows:,}.")
        nulls = pl.repeat(None, len(self), eager=True)
        known = {name: given.get(name, nulls).cast(dtype) for name, dtype in MEASURES.items()}
        self.measures = pl.DataFrame(known | {name: given[name] for name in given if name not in known})
        self.cut_short, self.prefixes = cut_short, dict(prefixes or {})

    def __len__(self) -> int:
        return len(self._rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules)

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice) -> "RuleSet": ...
    def __getitem__(self, index: int | slice) -> "Rule | RuleSet":
        return self.take(range(len(self))[index]) if isinstance(index, slice) else self._rules[index]

    def take(self, positions: Iterable[int]) -> "RuleSet":
        """The rules at these positions, with their measures."""
        chosen = [int(position) for position in positions]
        rules = [self._rules[position] for position in chosen]
        measures = self.measures[pl.Series(chosen, dtype=pl.Int64)]
        return RuleSet(rules, measures, cut_short=self.cut_short, prefixes=self.prefixes)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RuleSet):
            return NotImplemented
        return self._rules == other._rules and self.measures.equals(other.measures)

    def to_frame(self) -> pl.DataFrame:
        """`rule` and the measures, and then `name`, `confidence` and `weight` if some rule has its own."""
        return rule_frame(self._rules, self.measures)

    def to_text(self, format: str = "rules", *, exact: bool = False) -> str:
        """What `save` would write in this format."""
        return rules_text(self._rules, self.measures, format, exact, self.prefixes)

    def save(
        self, path: PathLike, format: str | None = None, *, exact: bool = False, force: bool = False
    ) -> None:
        """Write the rules atomically: as a table or `.rules` by the ending, or in the given `format`.

        Args:
            format: `rules`, `amie` or `anyburl`. A notice lists the rules that the format cannot hold.
            exact: For AnyBURL, also leave out the rules that it would apply to fewer matches.
            force: Replace proposed rules that were edited, or a table with decisions or added columns.
        """
        check_rule_output(path, format)
        check_replaceable(path, force)
        if format is None and ending_of(path) != ".rules":
            write_table(self._saved_table(), path)
            return
        text = self.to_text(format or "rules", exact=exact)
        with output_stream(path) as stream:
            stream.write(text.encode())

    def _saved_table(self) -> pl.DataFrame:
        return self.to_frame()

    def _heading(self) -> str:
        return counted(len(self), "rule") + (", from a search that was cut short" if self.cut_short else "")

    def __repr__(self) -> str:
        with using_prefixes(self.prefixes):
            return listing(f"<RuleSet: {self._heading()}>", map(format_rule, self), len(self))

    def _repr_html_(self) -> str:
        frame = self[:_RULES_SHOWN].to_frame()
        frame = frame.select(column.name for column in frame if column.count() or column.name == "rule")
        return table_html(frame, self._heading(), len(self))


def without_priors(rules: RuleSet) -> RuleSet:
    """Drop the rules with no body, with a notice, for commands that cannot use them."""
    kept = [position for position, rule in enumerate(rules) if not rule.is_prior]
    if not (priors := len(rules) - len(kept)):
        return rules
    notice(f"Skipped {counted(priors, 'prior')}: a rule with no body only scores answers in `predict`.")
    return rules.take(kept)


def read_rules(path: PathLike, encoding: str = "utf-8") -> RuleSet:
    """Read a `.rules` file, a table with a `rule` column, or a file by AMIE or AnyBURL."""
    return RuleSet(*read_rule_file(path, encoding))


def parse_rules(text: str) -> RuleSet:
    """The rules of a text in Hornbeam's rule language."""
    from hornbeam.rules import parser

    return RuleSet(parser.parse_program(text))


def as_rule_set(rules: Any) -> RuleSet:
    """A `RuleSet` from itself, a `Rule`, several rules or their texts, a rule table, a path or rule text."""
    if isinstance(rules, RuleSet):
        return rules
    if isinstance(rules, str):
        is_text = _RULE_TEXT.search(rules) and not os.access(rules.replace("\0", ""), os.F_OK)
        return parse_rules(rules) if is_text else read_rules(rules)
    if isinstance(rules, os.PathLike):
        return read_rules(rules)
    if is_frame(rules):
        return RuleSet(*table_rules(grid_of(rules, "utf-8")))
    checked: list[Rule] = []
    for rule in rules if isinstance(rules, Iterable) else [rules]:
        if isinstance(rule, Rule):
            check_rule(rule)
            checked.append(rule)
        elif isinstance(rule, str):
            checked += parse_rules(rule)
        else:
            kind = type(rule).__name__
            raise HornbeamError(f"Expected rules, a rule table, a path or rule text, not {kind}.")
    return RuleSet(checked)


def chosen_rules(rules: Any, min_confidence: float | None = None) -> Sequence[Rule]:
    """The rules that can be enforced, and are confident enough."""
    require(min_confidence is None or 0 <= min_confidence <= 1, "`min_confidence=` must be from 0 to 1.")
    given, floor = without_priors(as_rule_set(rules)), min_confidence or 0
    chosen = [rule for rule in given if rule.confidence is None or rule.confidence >= floor]
    if not chosen:
        notice(f"No rule reaches `min_confidence={floor:g}`." if given else "There are no rules.")
    elif len(chosen) < len(given):
        notice(f"Left out {counted(len(given) - len(chosen), 'rule')} below `min_confidence={floor:g}`.")
    stratify(chosen)
    return chosen
