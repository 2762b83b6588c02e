"""Tables with a rule and its measures in each row: Hornbeam's own, and AMIE's."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import cast, get_args

import polars as pl

from hornbeam.graph.values import NUMERAL
from hornbeam.io.rules import amie
from hornbeam.io.tables.formats import columns_under
from hornbeam.io.tables.grid import Grid
from hornbeam.rules.syntax import REPORTING, Rule, Severity, format_rule, has_reporting
from hornbeam.rules.validation import check_rule
from hornbeam.runtime.errors import HornbeamError, require

MEASURES: dict[str, type[pl.DataType]] = {
    "support": pl.Int64,
    "head_coverage": pl.Float64,
    "body_size": pl.Int64,
    "pca_body_size": pl.Int64,
    "cwa_confidence": pl.Float64,
    "pca_confidence": pl.Float64,
    "rc_confidence": pl.Float64,
}

_ANNOTATIONS = {"name": pl.String(), "confidence": pl.Float64(), "weight": pl.Float64()}
_NUMERAL = re.compile(NUMERAL)

MeasuredRules = tuple[list[Rule], pl.DataFrame | None]


def rule_frame(rules: Sequence[Rule], measures: pl.DataFrame) -> pl.DataFrame:
    texts = pl.Series("rule", [format_rule(rule, annotations=False) for rule in rules], pl.String)
    frame = texts.to_frame().hstack(measures.drop("rule", strict=False))
    for name, dtype in _ANNOTATIONS.items():
        column = pl.Series(name, [getattr(rule, name) for rule in rules], dtype)
        if name == "confidence" and (column == measures["rc_confidence"]).fill_null(column.is_null()).all():
            continue
        if column.count():
            frame = frame.with_columns(column)
    if any(optional := [rule.optional for rule in rules]):
        frame = frame.with_columns(optional=pl.Series(optional))
    if has_reporting(rules):
        frame = frame.with_columns(
            pl.Series(name, [getattr(rule, name) for rule in rules], pl.String) for name in REPORTING
        )
    return frame


def column_key(heading: str) -> str:
    key = re.sub(r"[\s_]+", "_", heading.strip().lower())
    return amie.SYNONYMS.get(key, key)


def table_rules(grid: Grid) -> MeasuredRules:
    from hornbeam.rules.parser import parse_rule

    header = next((row for row in grid.possible_headers if "rule" in map(column_key, row.cells)), None)
    if header is None:
        grid.first_row()
        raise HornbeamError(
            f"{grid.source} has no column named rule, so it is not a table of rules. Add a header."
        )
    known = ("rule", *MEASURES, *_ANNOTATIONS, "optional", *REPORTING)
    keys = [key if key in known else "" for key in map(column_key, header.cells)]
    cells = columns_under(grid, header, keys)
    grid.bad.settle(skip=False, remedy="Correct the file.")
    rules, measures = [], []
    for line, *row in cells.iter_rows():
        record, place = dict(zip(filter(None, keys), row, strict=True)), grid.place(line)
        text, numbers = record.pop("rule"), read_numbers(record, place)
        require(bool(text.strip()), f"{place}: the rule is missing. Fill it in, or delete the row.")
        if amie.is_rule(text):
            rule = amie.parse(text, place, numbers)
        else:
            rule = parse_rule(text, f"{grid.source}, {grid.bad.unit}", line)
        if record.get("optional", "").strip().lower() in ("true", "yes", "1"):
            rule = replace(rule, optional=True)
        if (severity := record.get("severity", "").strip().lower()) in get_args(Severity)[1:]:
            rule = replace(rule, severity=cast(Severity, severity))
        if record.get("message") and rule.message is None:
            rule = replace(rule, message=record["message"])
        rules.append(_annotated(rule, record.get("name") or None, numbers))
        measures.append(numbers)
    return rules, measure_frame(measures)


def _annotated(rule: Rule, name: str | None, numbers: dict[str, float]) -> Rule:
    """Annotations in the rule's text take precedence over the columns."""
    confidence = numbers.get("confidence", numbers.get("rc_confidence"))
    if confidence is not None and math.isclose(confidence, 1):  # A computed ratio can end a hair above 1.
        confidence = min(confidence, 1.0)
    columns = {"name": name, "confidence": confidence, "weight": numbers.get("weight")}
    added = {key: value for key, value in columns.items() if value is not None and getattr(rule, key) is None}
    if added:
        rule = replace(rule, **added)  # type: ignore[arg-type]
        check_rule(rule)
    return rule


def read_numbers(record: dict[str, str], place: str) -> dict[str, float]:
    """The measures, confidence and weight that a row gives. AMIE writes a negative measure for none."""
    numbers = {}
    for key, cell in record.items():
        is_numeric = key in MEASURES or key in ("confidence", "weight")
        if is_numeric and cell.strip().lower() not in ("", "na", "nan"):
            number = _number(cell.strip(), whole=MEASURES.get(key) == pl.Int64)
            if number is None:
                cause = f'the {key} "{cell[:40]}" is not a number like 12 or 0.5'
                raise HornbeamError(f"{place}: {cause}. Correct it.")
            if number >= 0 or key not in MEASURES:
                numbers[key] = number
    return numbers


def _number(text: str, whole: bool) -> float | None:
    """A count has no fraction, so its comma groups thousands; any other comma is a decimal one."""
    if whole and re.fullmatch(r"[1-9]\d{0,2}([,.\s']\d{3})+", text):
        text = re.sub(r"\D", "", text)
    digits = text.removesuffix("%").rstrip().replace(",", ".")
    if not _NUMERAL.fullmatch(digits) or not math.isfinite(number := float(digits)):
        return None
    if whole:
        return int(number) if number.is_integer() and number < 2**63 else None
    return number / 100 if text.endswith("%") else number


def measure_frame(rows: Sequence[dict[str, float]]) -> pl.DataFrame:
    return pl.DataFrame({name: [row.get(name) for row in rows] for name in MEASURES}, MEASURES)
