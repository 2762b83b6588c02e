"""Violations of the compiled rules as SHACL's results: for a table, and as a validation report."""

from collections.abc import Callable

import polars as pl

from hornbeam.graph.iris import RDF_TYPE
from hornbeam.graph.notation import Notation
from hornbeam.graph.terms import literal_value
from hornbeam.graph.values import Value
from hornbeam.io.files import PathLike
from hornbeam.io.graphs.rdf_output import write_rdf
from hornbeam.io.graphs.schema import RdfTerm
from hornbeam.rules.prefixes import using_prefixes
from hornbeam.rules.syntax import LOCAL, Variable, format_term, format_value
from hornbeam.shapes.compiling import Check, ShapeRules
from hornbeam.shapes.model import SH, ComplexPath
from hornbeam.shapes.paths import TripleList, path_text
from hornbeam.shapes.program import OTHER, THIS, VALUE
from hornbeam.shapes.violating import PATH

RESULT_COLUMNS = ["focus", "path", "value", "component", "severity", "message", "shape"]
CHECK = "check"
"""The column with the position of a violation's rule among the `checks`."""


def results_of(shapes: ShapeRules, violations: pl.DataFrame) -> pl.DataFrame:
    """Violations with `focus`, `value` and a closed shape's `path` in place of their variables."""
    variables = [name for name in violations.columns if name.startswith("?")]

    def column(variable: Variable) -> pl.Expr:
        return pl.col(name) if (name := format_term(variable)) in variables else pl.lit(None, pl.String)

    def is_of(wanted: Callable[[Check], bool]) -> pl.Expr:
        return pl.col(CHECK).is_in([number for number, check in enumerate(shapes.checks) if wanted(check)])

    values = [
        pl.when(is_of(lambda check, v=variable: check.value == v)).then(column(variable))  # type: ignore[misc]
        for variable in (THIS, VALUE, OTHER)
    ]
    # A repeated language is one result, however many values have it.
    is_first = pl.struct(CHECK, *(name for name in variables if name != "?value")).is_first_distinct()
    return (
        violations.filter(is_first | ~is_of(lambda check: check.constraint.parameter == "uniqueLang"))
        .with_columns(focus=column(THIS), path=column(PATH), value=pl.coalesce(values))
        .drop(variables)
    )


def spelled_terms(names: pl.Series) -> pl.Series:
    """A node is its name, and a literal is as in a rule."""
    literals = {name: literal_value(name) for name in names.filter(names.str.starts_with('"')).unique()}
    return names.replace({name: format_value(value) for name, value in literals.items() if value})


def results_table(shapes: ShapeRules, results: pl.DataFrame) -> pl.DataFrame:
    """The results with `rule` and the `RESULT_COLUMNS`."""

    def cells(check: Check) -> tuple[str | None, ...]:
        rule, shape, constraint, _ = check
        path = path_text(shape.path) if isinstance(shape.path, ComplexPath) else shape.path
        severity = rule.severity if shape.severity.startswith(SH) else shape.severity
        return rule.name, path, constraint.component.replace(SH, "sh:"), severity, shape.name

    with using_prefixes(shapes.prefixes):
        names = dict.fromkeys(["rule", "path", "component", "severity", "shape"], pl.String)
        about = pl.DataFrame(list(map(cells, shapes.checks)), names, orient="row")[results[CHECK]]
        about = about.with_columns(results["path"].fill_null(about["path"]))
        return results.with_columns(
            *about, spelled_terms(results["focus"]), spelled_terms(results["value"])
        ).drop(CHECK)


def write_report(shapes: ShapeRules, results: pl.DataFrame, path: PathLike, notation: Notation) -> None:
    """The standard's validation report, in the syntax that the file's ending names."""
    triples, rows = TripleList("report-"), results.sort("focus", CHECK, "path", "value")
    report, nodes = triples.blank(), [triples.blank() for _ in range(len(rows))]
    triples += [(report, RDF_TYPE, SH + "ValidationReport"), (report, SH + "conforms", Value.of(not nodes))]
    triples += [(report, SH + "result", node) for node in nodes]
    for node, row in zip(nodes, rows[CHECK, "focus", "path", "value", "message"].iter_rows(), strict=True):
        number, focus, predicate, value, message = row
        _, shape, constraint, _ = shapes.checks[number]
        described: list[tuple[str, RdfTerm | None]] = [
            ("focusNode", literal_value(focus) or focus),
            ("resultPath", predicate or (None if shape.path is None else triples.of_path(shape.path))),
            ("value", value and (literal_value(value) or value)),
            ("sourceConstraintComponent", constraint.component),
            ("sourceShape", shape.name),
            ("resultSeverity", shape.severity),
            *(("resultMessage", text) for text in shape.messages or [Value.of(message)]),
        ]
        triples.append((node, RDF_TYPE, SH + "ValidationResult"))
        triples += [(node, SH + name, term) for name, term in described if term is not None]
    prefixes = {**notation.prefixes, **{k: iri for k, iri in shapes.prefixes.items() if iri != LOCAL}}
    write_rdf(triples.to_facts(), path, notation.base, notation.schemes, prefixes)
