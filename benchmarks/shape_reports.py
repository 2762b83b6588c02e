"""Validation reports in a form that can be compared."""

from collections import Counter

from hornbeam.io.graphs.schema import Schema, is_blank
from hornbeam.shapes.model import SH
from hornbeam.shapes.paths import read_path

_PARTS = ("focusNode", "value", "sourceConstraintComponent", "resultSeverity", "sourceShape")


def results_in(report: Schema) -> Counter:
    """(path, focus, value, component, severity, shape) for each result. Blank nodes are all alike."""

    def described(result: str) -> tuple:
        paths = [
            read_path(report, start, "a result's path") for start in report.objects(result, SH + "resultPath")
        ]
        terms = (next(iter(report.objects(result, SH + part)), None) for part in _PARTS)
        return next(iter(paths), None), *("_:" if term and is_blank(term) else term for term in terms)

    return Counter(described(result) for _, result in report.pairs(SH + "result"))
