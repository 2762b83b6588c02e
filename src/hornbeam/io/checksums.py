"""Checksums in a file of proposed rules, which show later whether somebody has edited it."""

import hashlib
import re

import polars as pl

CHECKSUM = "checksum"

SIGNATURE = f"# Hornbeam will not replace this file once it is edited: {CHECKSUM}"
_LINE = re.compile(rf"(?m)^{SIGNATURE} (\w+)\n")
_PROPOSED = re.compile(r"(?m)^# (What nearly always holds|[0-9,]+ exceptions? among|Hornbeam will not)")


def _digest(text: str) -> str:
    """A digest starts with a letter, so that a spreadsheet keeps it as text."""
    return "c" + hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:12]


def signed_text(preface: str, rules: str) -> str:
    return f"{preface}{SIGNATURE} {_digest(preface + rules)}\n{rules}"


def is_edited_text(text: str) -> bool:
    """Proposed rules without their checksum may have been edited."""
    text = text.replace("\r\n", "\n").removeprefix("\ufeff")
    found = _LINE.search(text)
    return bool(_PROPOSED.search(text)) and (not found or found[1] != _digest(_LINE.sub("", text, count=1)))


def _table_digest(table: pl.DataFrame) -> str:
    """A digest of the columns that `check` reads, whatever the order of the rows."""
    confidence = pl.col("confidence").cast(pl.String).str.replace(",", ".").cast(pl.Float64, strict=False)
    rows = table.select("rule", "name", confidence).sort("rule").rows()
    return _digest(repr(rows))


def signed_table(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.lit(_table_digest(table)).alias(CHECKSUM))


def is_edited_table(table: pl.DataFrame) -> bool:
    if table.is_empty() or not {"exceptions", CHECKSUM} & set(table.columns):
        return False
    is_whole = {"rule", "name", "confidence", CHECKSUM} <= set(table.columns)
    return not is_whole or (table[CHECKSUM] != _table_digest(table)).any()
