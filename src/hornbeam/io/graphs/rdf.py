"""Reading RDF, through pyoxigraph, which never fetches anything."""

import hashlib
import io
import re
from collections import Counter
from collections.abc import Container, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from xml.parsers import expat

import numpy as np
import polars as pl
import pyoxigraph as ox

from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL
from hornbeam.graph.iris import BLANK
from hornbeam.graph.names import distinct
from hornbeam.io.files import RDF_FORMATS, ending_of
from hornbeam.io.graphs.cleaning import MAX_NAME_BYTES
from hornbeam.io.graphs.options import ReadOptions
from hornbeam.io.graphs.rdf_annotations import with_annotations
from hornbeam.io.graphs.rdf_output import checked_base
from hornbeam.io.graphs.rdf_statements import Statements
from hornbeam.io.graphs.scopes import blank_nodes, renamed_nodes
from hornbeam.io.streams import bounded, text_blocks
from hornbeam.io.tables.bad_rows import BadRows
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import counted, notice

DEFAULT_BASE = "http://hornbeam.invalid/"
MAX_NESTING = 128
"""The parser's memory grows with the square of a JSON-LD document's depth."""

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_TURTLE_START = re.compile(r"\s*(?:[#@]|(?i:prefix|base)\s|<\w+:[^\s>]*>\s*[<a]|_:)")
_INVENTED_LABEL = re.compile("[0-9a-f]{24,32}")


class RdfFacts(NamedTuple):
    facts: pl.DataFrame
    schemes: frozenset[str]
    prefixes: dict[str, str]
    anonymous: int
    """How many blank nodes had no label in the file."""


def rdf_facts(path: Path, options: ReadOptions, bad: BadRows) -> RdfFacts:
    prefixes: dict[str, str] = {}
    statements = Statements()
    facts = statements.facts(_quads(path, options, prefixes, bad), options.lenient)
    if statements.has_named_graphs:
        notice(f"{path}: its named graphs are read as one graph.")
    nested, blank_labels = statements.nested, statements.blank_labels
    facts, annotations = with_annotations(facts, list(filter(None, nested)), bad)
    if others := len(nested) - annotations:
        notice(f"{path}: left out {counted(others, 'statement')} whose object is itself a triple.")

    invented = [BLANK + label for label in blank_labels if _INVENTED_LABEL.fullmatch(label)]
    if nested:
        invented = list(filter(blank_nodes(facts).__contains__, invented))
    facts = renamed_nodes(facts, _anonymous_names(facts, invented, blank_labels))
    targets = facts.filter(pl.col("kind").is_in([EDGE, LABEL]))["object"]
    names = pl.concat(map(distinct, (facts["subject"], facts["relation"], targets))).cast(pl.String)
    if len(long := names.filter(names.str.len_bytes() > MAX_NAME_BYTES)):
        limit = f"the limit of {MAX_NAME_BYTES:,} bytes"
        raise HornbeamError(f"{path}: {long[0][:60]}... is longer than {limit}.")
    schemes = names.str.extract(r"^([A-Za-z][^:]*):").drop_nulls().unique()
    return RdfFacts(facts, frozenset(schemes), prefixes, len(invented))


def _anonymous_names(facts: pl.DataFrame, invented: list[str], labels: Container[str]) -> dict[str, str]:
    """The parser labels `[]` at random. A hash of the node's facts survives edits elsewhere in the file."""
    if not invented:
        return {}
    around: dict[str, list[tuple[str, ...]]] = {name: [] for name in invented}
    rows = facts.filter(pl.any_horizontal(pl.col("subject", "object").cast(pl.String).is_in(invented)))
    for subject, relation, target, kind in rows[FACT_COLUMNS].cast(pl.String).iter_rows():
        if subject in around:
            other = "" if target == subject else BLANK if target in around else target
            around[subject].append(("", relation, other, kind))
        if target in around and target != subject:
            around[target].append((BLANK if subject in around else subject, relation, "", kind))
    names, uses = {}, Counter[str]()
    for name, own in around.items():
        stem = "anonymous-" + hashlib.blake2b(repr(sorted(own)).encode(), digest_size=4).hexdigest()
        while (label := f"{stem}-{uses[stem]}" if uses[stem] else stem) in labels:
            uses[stem] += 1
        names[name], uses[stem] = BLANK + label, uses[stem] + 1
    return names


class _Utf8Stream(io.RawIOBase):
    """Pieces of text as a file for the parser, so that a document is never whole in memory."""

    def __init__(self, blocks: Iterator[str]) -> None:
        self._blocks, self._current = blocks, io.BytesIO()

    def read(self, size: int = -1) -> bytes:
        while not (data := self._current.read(size)) and (block := next(self._blocks, None)) is not None:
            self._current = io.BytesIO(block.encode())
        return data


def _quads(path: Path, options: ReadOptions, prefixes: dict[str, str], bad: BadRows) -> Iterator[ox.Quad]:
    """The prefixes that the file declares are added to `prefixes`."""
    syntax, base = (
        getattr(ox.RdfFormat, RDF_FORMATS[ending_of(path)]),
        checked_base(options.base) or DEFAULT_BASE,
    )
    is_by_line = syntax in (ox.RdfFormat.N_TRIPLES, ox.RdfFormat.N_QUADS)
    blocks = text_blocks(path, options.encoding)
    blocks = chain([start := next(blocks, "")], blocks)
    if syntax == ox.RdfFormat.RDF_XML and _TURTLE_START.match(start):  # Ontology editors save it as .owl.
        syntax = ox.RdfFormat.TURTLE
    if syntax == ox.RdfFormat.RDF_XML:
        blocks = _checked_xml(bounded(blocks, path, "<", "text"), path)
    elif syntax == ox.RdfFormat.JSON_LD:
        blocks = _shallow_json(blocks, path)
    else:
        blocks = _shallow_terms(bounded(blocks, path, "\n \t", "term"), path)
    parser = ox.parse(_Utf8Stream(blocks), syntax, base_iri=base, lenient=options.lenient)  # type: ignore[arg-type]
    while True:
        try:
            yield from parser
            prefixes.update(parser.prefixes)
            return
        except MemoryError as error:
            if "buffer" not in str(error):
                raise
            raise HornbeamError(f"{path} has a term of over 16 MiB, which is the limit.") from None
        except SyntaxError as error:
            cause = re.sub(r"^Parser error .*?: ", "", error.msg)[:300]
            if (
                re.search(r"(?i)invalid (iri|character)|language|percent encoding", cause)
                and not options.lenient
            ):
                cause += "; `lenient=True` takes it as it is"
            # Only a format with a statement on each line can be picked up again after an error.
            if not is_by_line or not error.lineno:
                place = f"{path}, line {error.lineno}" if error.lineno else str(path)
                remedy = "Correct it"
                if "remote" in cause:
                    remedy = "Nothing is fetched, so put the context in the file"
                raise HornbeamError(
                    f"{place}: this is not whole {syntax.name} ({cause}). {remedy}."
                ) from None
            bad.add(error.lineno, cause)


def _checked_xml(blocks: Iterator[str], path: Path) -> Iterator[str]:
    """The RDF parser would take the end of a truncated file for the end of the document."""
    checker = expat.ParserCreate()
    try:
        for number, block in enumerate(blocks):
            # The text is decoded already, so its declared encoding would be wrong.
            text = block if number else re.sub(r"\A\s*<\?xml[^>]*\?>", "", block)
            checker.Parse(text)
            yield text
        checker.Parse("", True)
    except expat.ExpatError as error:
        place, cause = f"{path}, line {error.lineno}", expat.ErrorString(error.code)
        raise HornbeamError(f"{place}: this is not whole XML ({cause}). Correct it.") from None


def _shallow_terms(blocks: Iterator[str], path: Path) -> Iterator[str]:
    """The parser would overflow its stack on triples within triples."""
    for block in blocks:
        is_deep = "<<(" in block and re.search(rf'(?:<<\([^()"]*){{{MAX_NESTING}}}', block)
        require(not is_deep, f"{path} nests triples {MAX_NESTING} deep, which is the limit.")
        yield block


def _shallow_json(blocks: Iterator[str], path: Path) -> Iterator[str]:
    depth, quotes, unfinished_escape = 0, 0, ""
    for block in blocks:
        text = re.sub(r"(?s)\\.", "", unfinished_escape + block)
        unfinished_escape = "\\" if text.endswith("\\") else ""
        marks = np.frombuffer(text.encode().translate(None, _NOT_STRUCTURE), np.uint8)
        is_quote = marks == ord('"')
        brackets = marks[~is_quote & ((quotes + np.cumsum(is_quote)) % 2 == 0)]
        depths = depth + np.cumsum(np.where(np.isin(brackets, list(b"[{")), 1, -1))
        require(
            depths.max(initial=0) <= MAX_NESTING,
            f"{path} is nested over {MAX_NESTING} deep, which is the limit. "
            "Flatten it, or save it as Turtle.",
        )
        depth, quotes = depths[-1] if len(depths) else depth, quotes + int(is_quote.sum())
        yield block
