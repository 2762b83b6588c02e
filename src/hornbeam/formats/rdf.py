"""RDF, through pyoxigraph, which never fetches anything."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.parsers import expat

import polars as pl
import pyoxigraph as ox

from hornbeam.formats.bad_rows import BadRows
from hornbeam.formats.cleaning import clean_facts
from hornbeam.formats.files import RDF_FORMATS, PathLike, ending_of
from hornbeam.formats.streams import output_stream, text_blocks
from hornbeam.graph import EDGE, FACT_COLUMNS, LABEL, LABEL_RELATION, NODE
from hornbeam.rules.typed_values import TAGGED_TEXT, XSD, tagged_value, typed_value
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import counted, notice
from hornbeam.values import BOOLEAN, NUMBER, TEXT, UNKNOWN

_RDF_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_INVENTED_ID = re.compile("[0-9a-f]{26,32}")
_ROWS = {"line": pl.UInt32(), **dict.fromkeys(FACT_COLUMNS, pl.Categorical())}

_Row = tuple[int, str, str, str, str]


def rdf_facts(path: Path, encoding: str, bad: BadRows, earlier_files: int) -> pl.DataFrame:
    """The facts of an RDF file. Its blank nodes differ from those of the RDF files read before it."""
    rows = _rows(_quads(path, encoding, bad), path, f"_{earlier_files + 1}" if earlier_files else "")
    batches = [pl.DataFrame(schema=_ROWS)]
    while batch := list(islice(rows, 100_000)):
        batches.append(pl.DataFrame(batch, _ROWS, orient="row"))
    statements = BadRows(str(path), "statement")
    facts = clean_facts(pl.concat(batches), statements)
    statements.settle(skip=False, remedy="Correct the file.")
    return facts


def _quads(path: Path, encoding: str, bad: BadRows) -> Iterator[ox.Quad]:
    syntax = getattr(ox.RdfFormat, RDF_FORMATS[ending_of(path)])
    if syntax == ox.RdfFormat.RDF_XML:
        data = _whole_xml(path, encoding)
    else:
        data = b"".join(block.encode() for block in text_blocks(path, encoding))
    parser = ox.parse(data, syntax, base_iri=path.absolute().as_uri())
    while True:
        try:
            yield from parser
            return
        except SyntaxError as error:
            cause = re.sub(r"^Parser error .*?: ", "", error.msg)
            # Only a format with a statement on each line can be picked up again after an error.
            if syntax not in (ox.RdfFormat.N_TRIPLES, ox.RdfFormat.N_QUADS) or not error.lineno:
                place = f"{path}, line {error.lineno}" if error.lineno else str(path)
                remedy = (
                    "Nothing is fetched, so put the context in the file"
                    if "remote" in cause
                    else "Correct it"
                )
                raise HornbeamError(
                    f"{place}: this is not whole {syntax.name} ({cause}). {remedy}."
                ) from None
            bad.add(error.lineno, cause)


def _whole_xml(path: Path, encoding: str) -> bytes:
    """Checked first, because the RDF parser takes the end of a truncated file for the end of the document."""
    text = "".join(text_blocks(path, encoding))
    data = re.sub(r"\A\s*<\?xml[^>]*\?>", "", text).encode()  # What it declares no longer holds.
    try:
        expat.ParserCreate().Parse(data, True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise HornbeamError(
            f"{path}, line {error.lineno}: this is not whole XML ({cause}). Correct it."
        ) from None
    return data


def _rows(quads: Iterator[ox.Quad], path: Path, blank_suffix: str) -> Iterator[_Row]:
    invented: dict[str, str] = {}

    def name(term: Any) -> str:
        if isinstance(term, ox.NamedNode):
            return term.value
        label = term.value
        if _INVENTED_ID.fullmatch(label):  # The parser names `[]` at random, and results must not vary.
            label = invented.setdefault(label, f"anonymous-{len(invented) + 1}")
        return f"_:{label}{blank_suffix}"

    nested, in_named_graphs = 0, False
    for number, (subject, predicate, target, graph) in enumerate(quads, 1):
        in_named_graphs = in_named_graphs or not isinstance(graph, ox.DefaultGraph)
        if isinstance(target, ox.Literal):
            if target.language:
                direction = f"--{target.direction.value}" if target.direction else ""
                value = tagged_value(target.value, target.language + direction)
            else:
                value = typed_value(target.value, target.datatype.value)
            yield number, name(subject), predicate.value, value.text, value.kind
        elif isinstance(target, ox.Triple):
            nested += 1
        elif predicate.value == _RDF_TYPE:
            yield number, name(subject), LABEL_RELATION, name(target), LABEL
        else:
            yield number, name(subject), predicate.value, name(target), EDGE
    if nested:
        notice(f"{path}: left out {counted(nested, 'statement')} whose object is itself a triple.")
    if in_named_graphs:
        notice(f"{path}: its named graphs are read as one graph.")


def write_rdf(facts: pl.DataFrame, path: PathLike, base: str | None) -> None:
    require(base is None or _iri(base) is not None, f"--base {base} is not an IRI like http://example.org/.")
    prefix = base if base is None or base.endswith(("/", "#", ":", "=", "_")) else base + "/"

    @cache
    def term(name: str, may_be_blank: bool = True) -> Any:
        if may_be_blank and re.fullmatch(r"_:\w([\w.-]*\w)?", name, re.ASCII):
            return ox.BlankNode(name[2:])
        if (iri := _iri(name)) is not None:
            return iri
        remedy = "Give the IRI to put before such names, as in --base http://example.org/"
        require(prefix is not None, f'{path}: RDF names are IRIs, and "{name[:80]}" is not one. {remedy}')
        return ox.NamedNode(f"{prefix}{quote(name, safe='')}")

    def triple(subject: str, relation: str, target: str, kind: str) -> ox.Triple:
        predicate = term(_RDF_TYPE if kind == LABEL else relation, False)
        return ox.Triple(
            term(subject), predicate, term(target) if kind in (EDGE, LABEL) else _literal(target, kind)
        )

    held = facts.select(FACT_COLUMNS).filter(~pl.col("kind").is_in([NODE, UNKNOWN]))
    with output_stream(path) as stream:
        syntax = getattr(ox.RdfFormat, RDF_FORMATS[ending_of(path)])
        ox.serialize((triple(*row) for row in held.iter_rows()), stream, syntax)
    for kind, what in ((NODE, "node"), (UNKNOWN, "unknown value")):
        if count := int((facts["kind"] == kind).sum()):
            reason = " with no fact" if kind == NODE else ""
            notice(f"{path}: left out {counted(count, what)}{reason}, which RDF cannot hold. A table can.")


def _iri(name: str) -> ox.NamedNode | None:
    try:
        return ox.NamedNode(name)
    except ValueError:
        return None


def _literal(text: str, kind: str) -> ox.Literal:
    if kind == TEXT:
        return ox.Literal(text)
    if kind == NUMBER:
        kind = XSD + ("integer" if text.lstrip("-").isdigit() else "double")
    try:
        if kind.startswith(TAGGED_TEXT):
            language, _, direction = kind.removeprefix(TAGGED_TEXT).partition("--")
            return ox.Literal(
                text, language=language, direction=ox.BaseDirection(direction) if direction else None
            )
        return ox.Literal(text, datatype=ox.NamedNode(XSD + kind if kind == BOOLEAN else kind))
    except ValueError as error:
        raise HornbeamError(
            f'RDF has no values of the kind "{kind}" ({error}). Write a table instead.'
        ) from None
