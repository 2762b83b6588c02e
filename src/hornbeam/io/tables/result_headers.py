"""Recognising Hornbeam's own tables by their headers, even with moved or added columns."""

from collections.abc import Iterable, Sequence

SUBJECT_NAME, OBJECT_NAME, NODE_NAMES, SOURCE_ROW = ANNOTATIONS = (
    "subject_name",
    "object_name",
    "node_names",
    "source_row",
)
"""The columns that follow a finding's own, for its reader. Nothing reads them back."""

_TRIPLE = "subject relation object"
_FINDING = "reason rule id kind action replaces replacement"
_MEASURES = "support head_coverage body_size pca_body_size cwa_confidence pca_confidence rc_confidence"
# The required and the optional columns of each result. The first match wins.
_BLAME = "support next_support tied_with"
_VIOLATION = "focus path value component severity message shape"
_RESULTS = [
    (f"rule {_TRIPLE} support score", f"{_FINDING} {_BLAME} {_VIOLATION} decision"),
    (f"{_TRIPLE} score", f"{_FINDING} decision query low high"),
    (f"{_TRIPLE} decision", _FINDING),
    (f"{_TRIPLE} predictor truth", ""),
    (f"rule {_TRIPLE}", f"kind action {_BLAME} {_VIOLATION}"),
    (f"{_TRIPLE} kind", "change properties"),
    ("rule nodes values", "kind facts"),
    ("rule focus", _VIOLATION),
    ("rule exceptions", "name confidence cases unit checksum"),
    ("rule", f"{_MEASURES} name confidence weight optional"),
]


def _words(cells: Iterable[str]) -> set[str]:
    return {cell.strip().lower() for cell in cells}


def added_columns(cells: Sequence[str]) -> list[str] | None:
    """The headings that a user added to a result's header. `None` if it is not a result's header."""
    words = _words(cells)
    if (
        "decision" in words and {"rule", "kind"} <= words and "score" not in words
    ):  # Someone added the column to a table that had none.
        others = [cell for cell in cells if cell.strip().lower() != "decision"]
        return ["decision", *(added_columns(others) or [])]
    for needed, optional in _RESULTS:
        if words.issuperset(needed.split()):
            is_unblamed = needed == "rule" and any(word.startswith("?") for word in words)
            own = {"", *ANNOTATIONS, *needed.split(), *(_VIOLATION if is_unblamed else optional).split()}
            return [cell for cell in cells if cell.strip().lower() not in own and not cell.startswith("?")]
    return None


def is_of_violations(heading: str) -> bool:
    """Whether only `check` writes this column."""
    return heading.startswith("?") or heading in f"{_BLAME} {_VIOLATION}".split()


def holds_data(heading: str) -> bool:
    """Whether a column has the graph's own names and values, which may look like a decision."""
    return heading.startswith("?") or heading in (*_TRIPLE.split(), "focus", "value", *ANNOTATIONS)


def is_facts_header(cells: Sequence[str]) -> bool:
    return _words(cells).issuperset([*_TRIPLE.split(), "kind"])


def is_review_header(cells: Sequence[str]) -> bool:
    return _words(cells).issuperset([*_TRIPLE.split(), "decision"])


def is_for_people(cells: Sequence[str]) -> bool:
    """Whether this is a result that people open in a spreadsheet: scored facts, violations or rules."""
    words = _words(cells)
    is_scored = words.issuperset([*_TRIPLE.split(), "score"]) and bool({"reason", "decision"} & words)
    has_variables = any(word.startswith("?") for word in words)
    return is_scored or list(cells[:1]) == ["rule"] or ("rule" in words and has_variables)


def describes_findings(cells: Sequence[str]) -> bool:
    """Whether the other columns are about a finding, and not about the fact."""
    is_feedback = _words(cells).issuperset([*_TRIPLE.split(), "predictor", "truth"])
    return is_feedback or is_for_people(cells) or is_review_header(cells)


def has_guarded_formulas(cells: Sequence[str]) -> bool:
    """Suggestions without an `id` are in an older format, which does not guard formulas."""
    words = _words(cells)
    return is_for_people(cells) and ("id" in words or not {"score", "decision"} <= words)


def is_result_header(cells: Sequence[str]) -> bool:
    """Whether these are the columns of one of Hornbeam's own tables, the only TSVs that have escapes."""
    return is_facts_header(cells) or is_for_people(cells)
