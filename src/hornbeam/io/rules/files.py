"""Files of rules: which format one is in, and writing any of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from hornbeam.io.files import RDF_FORMATS, RULE_ENDINGS, PathLike, check_input, check_output, ending_of
from hornbeam.io.rules import amie, anyburl
from hornbeam.io.rules.tables import MeasuredRules, column_key, measure_frame, read_numbers, table_rules
from hornbeam.io.streams import read_text
from hornbeam.io.tables.formats import open_grid
from hornbeam.rules.prefixes import using_prefixes
from hornbeam.rules.syntax import Rule, format_rule
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import counted, listing, notice

RULE_FORMATS = ("rules", "amie", "anyburl")

_NOT_LINES_OF_TEXT = (".parquet", ".pq", ".xlsx", ".xlsm", ".xls", ".ods", ".jsonl", ".ndjson")
_LINES_TO_RECOGNISE = 200


def read_rule_file(path: PathLike, encoding: str) -> MeasuredRules:
    """A text file is known by its content, since AMIE and AnyBURL give theirs no fixed ending."""
    file = check_input(path)
    require(
        ending_of(file) not in RDF_FORMATS,
        f"{file} is RDF, and no file of rules. Give it as `shapes=` or `ontology=`.",
    )
    if ending_of(file) in _NOT_LINES_OF_TEXT:
        return table_rules(open_grid(file, encoding))
    text = read_text(file, encoding)
    lines = text.split("\n")
    for line in lines[:_LINES_TO_RECOGNISE]:
        if anyburl.split_line(line):
            return _anyburl_rules(file, lines)
        if amie.starts_output(line):
            return _amie_rules(file, lines)
        if _is_table_header(line):
            return table_rules(open_grid(file, encoding))
    from hornbeam.rules.parser import parse_program

    return parse_program(text, str(file)), None


def _is_table_header(line: str) -> bool:
    cells = line.replace(";", "\t").replace(",", "\t").split("\t")
    names = (cell.strip('" \r').lower() for cell in cells)
    return "rule" in names and not any(mark in line for mark in "(#?")


def _amie_rules(path: Path, lines: list[str]) -> MeasuredRules:
    """AMIE prints its rules among the lines of its log."""
    keys, width = list(amie.COLUMNS.values()), 1
    rules, measures = [], []
    for number, line in enumerate(lines, 1):
        cells, place = line.rstrip().split("\t"), f"{path}, line {number}"
        if cells[0].strip() == "Rule":
            keys = list(map(column_key, cells))
            width = min(len(keys), len(amie.COLUMNS) - 1)
        elif "=>" in cells[0] or cells[0].startswith("?") or len(cells) > 3:
            whole = len(cells) >= width
            require(whole, f"{place}: this is not a whole AMIE rule with its measures. Get a whole copy.")
            measures.append(read_numbers(dict(zip(keys, cells, strict=False)), place))
            rules.append(amie.parse(cells[0], place, measures[-1]))
    return rules, measure_frame(measures)


def _anyburl_rules(path: Path, lines: list[str]) -> MeasuredRules:
    rules, measures = [], []
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith("#"):
            continue
        place = f"{path}, line {number}"
        if (record := anyburl.split_line(line)) is None:
            shape = "`predictions TAB correct TAB confidence TAB head <= body`"
            raise HornbeamError(
                f"{place}: a line of an AnyBURL file is {shape}. Check that the line is whole."
            )
        numbers = read_numbers(record, place)
        rules.append(anyburl.parse(record["rule"], place, numbers.get("confidence")))
        if numbers["body_size"]:
            numbers["cwa_confidence"] = numbers["support"] / numbers["body_size"]
        measures.append(numbers)
    return rules, measure_frame(measures)


def check_rule_output(path: PathLike | None, format: str | None, inputs: Sequence[PathLike] = ()) -> None:
    check_output(path, None if format else RULE_ENDINGS, inputs)
    is_text = path is None or ending_of(path) not in _NOT_LINES_OF_TEXT
    require(not format or is_text, f"{path}: the format {format} is plain text. Use an ending such as .txt.")


def rules_text(
    rules: Sequence[Rule], measures: pl.DataFrame, format: str, exact: bool, prefixes: Mapping[str, str]
) -> str:
    """The rules in one of `RULE_FORMATS`. Notices tell what the format could not hold."""
    require(format in RULE_FORMATS, f"The format is one of {', '.join(RULE_FORMATS)}, not {format!r}.")
    rules = [
        replace(rule, confidence=rc) if rule.confidence is None and rc is not None else rule
        for rule, rc in zip(rules, measures["rc_confidence"].fill_nan(None).clip(0, 1), strict=True)
    ]
    if format == "rules":
        with using_prefixes(prefixes) as spelling:
            lines = [format_rule(rule) for rule in rules] or ["# No rules."]
        if spelling.used:
            lines = [*spelling.declarations(), "", *lines]
    elif format == "amie":
        held = _held("AMIE", rules, measures, [amie.obstacle(rule) for rule in rules])
        lines = ["\t".join(amie.COLUMNS), *(amie.format_line(*pair) for pair in held)]
    else:
        lines = _anyburl_lines(rules, measures, exact)
    return "".join(line + "\n" for line in lines)


def _anyburl_lines(rules: Sequence[Rule], measures: pl.DataFrame, exact: bool) -> list[str]:
    distinct = "it takes all the terms of a rule for different nodes"
    obstacles = [
        anyburl.obstacle(rule) or (distinct if exact and anyburl.is_narrowed(rule) else "") for rule in rules
    ]
    held = _held("AnyBURL", rules, measures, obstacles)
    if narrowed := [rule for rule, _ in held if anyburl.is_narrowed(rule)]:
        heading = (
            f"AnyBURL cannot hold {counted(len(narrowed), 'rule')} exactly: {distinct}, so it skips the "
            "matches in which two are one node. These are written unless you pass `exact=True`:"
        )
        notice(_rules_under(heading, narrowed))
    if nominal := sum(not anyburl.has_own_counts(*pair) for pair in held):
        notice(
            f"AnyBURL takes a rule's confidence from its counts, so {counted(nominal, 'rule')} got nominal "
            "counts that carry the confidence, and are no measurements."
        )
    return [anyburl.format_line(*pair) for pair in held]


def _held(
    tool: str, rules: Sequence[Rule], measures: pl.DataFrame, obstacles: Sequence[str]
) -> list[tuple[Rule, dict[str, float | None]]]:
    """The rules without an obstacle, with their measures. It is an error if that leaves none."""
    held, refused = [], defaultdict(list)
    for rule, row, obstacle in zip(rules, measures.iter_rows(named=True), obstacles, strict=True):
        if obstacle:
            refused[obstacle].append(rule)
        else:
            held.append((rule, row))
    report = "\n".join(
        _rules_under(f"{tool} cannot hold {counted(len(group), 'rule')}, since {obstacle}. Left out:", group)
        for obstacle, group in refused.items()
    )
    require(bool(held) or not refused, f"{report}\nNo rule is left to write. A .rules file holds them all.")
    if refused:
        notice(report)
    if lost := sum(rule.name is not None or rule.weight is not None or rule.optional for rule, _ in held):
        notice(
            f"{tool} has no place for names, weights or @optional, so {counted(lost, 'rule')} lost theirs."
        )
    return held


def _rules_under(heading: str, rules: Sequence[Rule]) -> str:
    lines = (
        (f"{rule.origin}: " if rule.origin else "") + format_rule(rule, annotations=False) for rule in rules
    )
    return listing(heading, lines, len(rules))
