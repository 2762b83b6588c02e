"""Which columns of a table are the subject, the relation and the object."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hornbeam.graph.columns import PROPERTIES
from hornbeam.io.graphs.marked_headers import IGNORED, NODE_ID, is_marked, parse_heading
from hornbeam.io.tables.grid import Grid, Row
from hornbeam.io.tables.result_headers import describes_findings, is_facts_header
from hornbeam.runtime.errors import HornbeamError, did_you_mean, require
from hornbeam.runtime.messages import counted, notice

ROLES = ("subject", "relation", "object")
_TRUE, _FALSE = ["true", "t", "yes", "y", "1"], ["false", "f", "no", "n", "0"]
DENYING = {
    "negated": (_TRUE, _FALSE, "negated statement"),
    "truth": (_FALSE, _TRUE, "false example"),
    "change": (["removed"], ["added"], "removed fact"),
}
"""Columns that can mark a row as false: the cells that do, those that do not, and a notice's word for it."""

_ENDS = ("subject", "object")
_WORDS = {
    "subject": "subject head source from",
    "relation": "predicate relation type label",
    "object": "object tail target to",
}
_ROLE_OF = {word: role for role, words in _WORDS.items() for word in words.split()}
_HEADING = re.compile(
    r"(subj(ect)?|head|source|src|from|start|pred(icate)?|rel(ation(ship)?)?|property|edge|type|label"
    r"|obj(ect)?|tail|target|dst|dest(ination)?|to|end|entity|node|value|weight)"
    r"[ _-]?(id|name|type|label|entity|node|[12ab])?"
)
_LIKE_A_RELATION = re.compile(r"(?i)rel|pred|prop|type|label|edge|verb|interaction")
_CHOOSE = 'Choose with `columns="S,R,O"`, by name or by position from 1'

_NO_RELATION = 'If all rows have one relation, give it with `default_relation="NAME"`.'

Columns = str | Sequence[str | int]


class Layout(NamedTuple):
    positions: dict[str, int]
    """The column of each role that has one, and of `kind` in a facts table."""
    header: Row | None
    width: int


def find_layout(grid: Grid, columns: Columns | None, header: bool | None, has_default: bool) -> Layout:
    """`has_default` says that `default_relation=` was given."""
    wanted = None if columns is None else _parse_columns(columns, has_default)
    found = _find_header(grid, wanted, header, has_default)
    if found is None:
        return _layout_without_header(grid, wanted, has_default)
    positions = _chosen(grid, found, wanted) if wanted else _named(grid, found, has_default)
    return Layout(positions, found, len(found.cells))


def other_columns(grid: Grid, header: Row, positions: Mapping[str, int]) -> list[int]:
    """The columns of edge properties. An edge's own `~id` is none, nor is a column of a result."""
    others = [
        at
        for at, name in enumerate(header.cells)
        if name and at not in positions.values() and parse_heading(name).role not in (IGNORED, NODE_ID)
    ]
    if "kind" not in positions and not describes_findings(header.cells):
        return others
    kept = [at for at in others if header.cells[at].lower() == PROPERTIES]
    if unused := [
        header.cells[at] for at in others if at not in kept and header.cells[at].lower() not in DENYING
    ]:
        notice(f"{grid.source}: these columns of a result are left out: {_listed(unused)}.")
    return kept


def looks_like_headings(cells: Sequence[str]) -> bool:
    words = [cell.lower() for cell in cells]
    known = sum(bool(_HEADING.fullmatch(word)) for word in words)
    return known >= 2 or words in (["s", "p", "o"], ["s", "r", "o"], ["h", "r", "t"])


def names_ends(cells: Sequence[str]) -> bool:
    return set(map(_role, cells)).issuperset(_ENDS)


def _marked_role(cell: str) -> str | None:
    role = "relation" if cell.strip().lower() == "~label" else parse_heading(cell).role
    return role if role in ROLES else None


def _role(cell: str) -> str | None:
    return _marked_role(cell) or _ROLE_OF.get(cell.strip().lower())


def _roles_of(wanted: list[str]) -> tuple[str, ...]:
    return ROLES if len(wanted) == 3 else _ENDS


def _listed(names: Sequence[str]) -> str:
    return ", ".join(name[:40] for name in names[:12]) + (", ..." if len(names) > 12 else "")


def _parse_columns(columns: Columns, has_default: bool) -> list[str]:
    parts = [str(part).strip() for part in (columns.split(",") if isinstance(columns, str) else columns)]
    valid = len(parts) == len(set(parts)) and len(parts) in (3, 3 - has_default) and all(parts)
    require(
        valid,
        '`columns=` takes three different columns, as in `columns="from,type,to"` or `columns="2,3,4"`.',
    )
    return parts


def _find_header(grid: Grid, wanted: list[str] | None, header: bool | None, has_default: bool) -> Row | None:
    if grid.names is not None:
        return grid.possible_headers[0]
    first = grid.first_row()
    names = {part.lower() for part in wanted or () if not part.isdecimal()}
    if header is False:
        require(not names, 'With `header=False`, `columns=` takes positions, as in `columns="2,3,4"`.')
        return None
    below_titles = next((row for row in grid.top if row.filled >= 3), first)
    for row in grid.top:
        words = {cell.lower() for cell in row.cells}
        if names <= words if names else _names_roles(grid, row, has_default):
            # A row of three cells above a header may be a fact, so only the user can have it dropped.
            above = [title for title in grid.top if title.line < row.line and title.filled >= 3]
            if not above or header or names or all(_is_comment(title, row) for title in above):
                return row
            if len(above) <= 3:
                raise HornbeamError(
                    f"{grid.place(row.line)} looks like a header, but what is above it looks like facts. "
                    "Pass `header=True` to skip everything above it, or `header=False` to read all as facts."
                )
            break
    return below_titles if header or names else None


def _names_roles(grid: Grid, row: Row, has_default: bool) -> bool:
    if not names_ends(row.cells):
        return row == grid.top[0] and _names_tables(row)
    # `head, partOf, tail` could be a fact, so the two ends make a header only on top of a table, and only
    # if no other row has the same relation.
    is_first = row == next(other for other in grid.top if other.filled >= row.filled)
    recurs = any(other.cells[1:2] == row.cells[1:2] for other in grid.top if other.cells != row.cells)
    has_relation = "relation" in map(_role, row.cells)
    return has_relation or is_marked(row.cells) or (is_first and (has_default or not recurs))


def _names_tables(row: Row) -> bool:
    """Whether the row starts like `Person.id|Place.id`, as LDBC's files of one relation do."""
    return len(row.cells) >= 2 and all(re.fullmatch(r"[A-Z]\w*\.id", cell) for cell in row.cells[:2])


def _is_comment(title: Row, header: Row) -> bool:
    return title.cells[0].startswith("#") or title.reach < header.reach


def _chosen(grid: Grid, header: Row, wanted: list[str]) -> dict[str, int]:
    positions = []
    for part in wanted:
        named = [at for at, name in enumerate(header.cells) if name == part]
        named = named or [at for at, name in enumerate(header.cells) if name.lower() == part.lower()]
        if part.isdecimal():
            named = [_position(grid, part, len(header.cells))]
        place = grid.place(header.line)
        known = f"The columns are: {_listed(header.cells)}.{did_you_mean(part, header.cells)}"
        require(bool(named), f'{place}: `columns=` names "{part}", and there is no such column. {known}')
        require(len(named) == 1, f'{place}: two columns are named "{part}". Give `columns=` a position.')
        positions.append(named[0])
    require(len(set(positions)) == len(wanted), "`columns=` names one column twice.")
    return dict(zip(_roles_of(wanted), positions, strict=True))


def _position(grid: Grid, part: str, width: int) -> int:
    within = len(part) < 9 and 1 <= int(part) <= width
    require(within, f"{grid.source}: `columns=` asks for column {part}, and the columns are 1 to {width}.")
    return int(part) - 1


def _named(grid: Grid, header: Row, has_default: bool) -> dict[str, int]:
    place, positions = grid.place(header.line), dict[str, int]()
    if _names_tables(header):
        mapping = "`hornbeam map` reads a folder of such tables, and keeps each table's ids apart."
        require(has_default, f"{place}: no column holds a relation. {_NO_RELATION} {mapping}")
        if header.cells[0] != header.cells[1]:
            notice(f"{place}: equal ids in {header.cells[0]} and {header.cells[1]} are one node. {mapping}")
        return {"subject": 0, "object": 1}
    marked = set(map(_marked_role, header.cells))
    for at, name in enumerate(header.cells):
        # Beside marked ends, a column named `type` is a property, as it is to Neo4j and Neptune.
        is_property = marked.issuperset(_ENDS) or _role(name) in marked
        role = _marked_role(name) or (None if is_property else _role(name))
        if role and (first := positions.setdefault(role, at)) != at:
            rival = header.cells[first]
            raise HornbeamError(f'{place}: both "{rival}" and "{name}" could be the {role}. {_CHOOSE}.')
    others = [at for at, name in enumerate(header.cells) if name and at not in positions.values()]
    missing = [role for role in ROLES if role not in positions]
    if missing == ["relation"]:
        if has_default:
            return positions
        is_between = len(others) == 1 and positions["subject"] < others[0] < positions["object"]
        is_named = len(others) == 1 and bool(_LIKE_A_RELATION.search(header.cells[others[0]]))
        require(
            (is_between or is_named) and not is_marked(header.cells),
            f"{place}: a fact needs a relation, and no column is marked as one: {_listed(header.cells)}. "
            f'{_NO_RELATION} If a column holds it, name that with `columns="S,R,O"`.',
        )
    if has_default and header.filled == 2 and not positions:
        return dict(zip(_ENDS, others, strict=True))
    if missing:
        too_few = f"{place}: a fact needs a subject, a relation and an object, and the columns are"
        require(header.filled >= 3, f"{too_few} only: {_listed(header.cells)}. {_NO_RELATION}")
        require(header.filled == 3, f"{too_few}: {_listed(header.cells)}. {_CHOOSE}.")
        guessed = dict(zip(missing, others, strict=True))
        positions |= guessed
        if sorted(positions, key=positions.__getitem__) != list(ROLES):
            reading = " and ".join(f'"{header.cells[at]}" as the {role}' for role, at in guessed.items())
            notice(f"{place}: read {reading}. If that is wrong, pass `columns=`.")
    positions = {role: positions[role] for role in ROLES}
    if is_facts_header(header.cells):
        positions["kind"] = [name.lower() for name in header.cells].index("kind")
    return positions


def _layout_without_header(grid: Grid, wanted: list[str] | None, has_default: bool) -> Layout:
    if wanted:
        width = max(len(row.cells) for row in grid.top)
        usual = Counter(len(row.cells) for row in grid.top if row.filled >= 3).most_common(1)
        positions = [_position(grid, part, width) for part in wanted]
        width = max(usual[0][0] if usual else 0, max(positions) + 1)
        return Layout(dict(zip(_roles_of(wanted), positions, strict=True)), None, width)
    margin = min(next(at for at, cell in enumerate(row.cells) if cell) for row in grid.top)
    sizes = Counter(row.reach - margin for row in grid.top)
    wide = [row for row in grid.top if row.reach - margin > 3]
    if len(wide) > sizes[3]:
        raise HornbeamError(
            f"{grid.place(wide[0].line)}: there are {wide[0].reach} columns ({_listed(wide[0].cells)}), "
            f"and no header that names a subject, a relation and an object. {_CHOOSE}."
        )
    if has_default and sizes[2] > sizes[3]:
        return Layout({role: margin + at for at, role in enumerate(_ENDS)}, None, margin + 2)
    if not sizes[3]:
        grid.bad.settle(skip=False, remedy="Correct the file.")
        first = grid.top[0]
        raise HornbeamError(
            f"{grid.place(first.line)}: a fact needs a subject, a relation and an object, and this row has "
            f"{counted(first.filled, 'cell')} ({_listed(first.cells)}). "
            f"Separate them by tabs, commas or semicolons, or pass `separator=`. {_NO_RELATION}"
        )
    return Layout({role: margin + at for at, role in enumerate(ROLES)}, None, margin + 3)
