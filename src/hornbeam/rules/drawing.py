"""A few facts as a small graph in SVG.

A drawing depends only on the shape of its facts, so a page can hold one for thousands of proofs and fill
in the words. Its colours are attributes, which a style sheet overrides.
"""

from collections import defaultdict
from collections.abc import Sequence
from html import escape
from typing import Literal as OneOf
from typing import NamedTuple

from hornbeam.rules.syntax import (
    Attribute,
    Comparison,
    Different,
    Edge,
    Label,
    Literal,
    Predicts,
    Same,
    Term,
    format_value,
    local_name,
)

Role = OneOf["known", "new", "wrong", "absent"]
_Kind = OneOf["node", "label", "value"]

_MOST_POINTS, _MOST_ARROWS = 10, 14
_ROW = 110
_BEND, _MARGIN, _SAMPLES = 58, 18, 60
_COLOURS = {"known": "#5b6660", "new": "#1a7a4c", "wrong": "#b83227", "absent": "#8a6400"}


class Size(NamedTuple):
    width: int
    pill: complex
    letters: int
    """Longer words lose their middle."""
    lift: complex
    """How far a caption stands off a level arrow."""


WIDE, NARROW = Size(440, 148 + 30j, 20, 11j), Size(320, 122 + 30j, 16, 25j)


class Statement(NamedTuple):
    """A literal as a triple of captions. `kind` is that of the object."""

    subject: str
    relation: str
    object: str
    kind: _Kind
    role: Role


class Arrow(NamedTuple):
    source: int
    target: int
    ends_at_node: bool
    role: Role


DrawingShape = tuple[Arrow, ...]


def statements_of(literals: Sequence[Literal], role: Role) -> list[Statement]:
    """`false` names no node, and is left out."""
    return [Statement(*words, role) for words in map(_words, literals) if words]


def _name(term: Term) -> str:
    return term if isinstance(term, str) else f"?{term.name}"


def _words(literal: Literal) -> tuple[str, str, str, _Kind] | None:
    match literal:
        case Edge() | Label() if local_name(literal):
            return None
        case Edge(relation, left, right):
            return _name(left), relation or "any edge", _name(right), "node"
        case Predicts(predictor, Edge(relation, left, right)):
            return _name(left), f"{relation}, by {predictor}", _name(right), "node"
        case Label(label, node):
            return _name(node), "type", label or "any", "label"
        case Attribute(node, attribute):
            return _name(node), attribute, "some value", "value"
        case Comparison(ours, sign, other):
            if isinstance(other, Attribute):
                return _name(ours.node), f"{ours.name} {sign} {other.name}", _name(other.node), "node"
            return _name(ours.node), f"{ours.name} {sign}", format_value(other), "value"
        case Same(left, right) | Different(left, right):
            return _name(left), "is" if isinstance(literal, Same) else "is not", _name(right), "node"
    return None


def shape_of(statements: Sequence[Statement]) -> DrawingShape:
    """Empty if the facts are too many to draw well."""
    points: dict[tuple[str, str], int] = {}
    arrows = tuple(
        Arrow(
            points.setdefault(("node", subject), len(points)),
            points.setdefault((kind, target), len(points)),
            kind == "node",
            role,
        )
        for subject, _, target, kind, role in statements
    )
    return arrows if len(points) <= _MOST_POINTS and len(arrows) <= _MOST_ARROWS else ()


def draw(statements: Sequence[Statement]) -> str:
    """The first statement runs along the bottom. Too many statements give an empty string."""
    return draw_shape(shape_of(statements), [word for statement in statements for word in statement[:3]])


def draw_shape(shape: DrawingShape, words: Sequence[str] = (), size: Size = WIDE) -> str:
    """Without `words`, each text is empty, and its `data-word` is the index of the word to fill in."""
    if not shape:
        return ""
    places = _places(shape, size)
    heights = [place.imag for place in places.values()]
    pairs = defaultdict(list)
    for number, arrow in enumerate(shape):
        pairs[min(arrow[:2]), max(arrow[:2])].append(number)

    def text(word: int, at: complex, attributes: str) -> str:
        content = escape(_clipped(words[word], size.letters)) if words else ""
        x, y = at.real, at.imag + 4
        return f'<text data-word="{word}" x="{x:.0f}" y="{y:.0f}" {attributes}>{content}</text>'

    lines, captions = [], []
    pills: dict[int, tuple[int, bool]] = {}
    for number, arrow in enumerate(shape):
        parallel = pairs[min(arrow[:2]), max(arrow[:2])]
        lane = (len(parallel) - 1) / 2 - parallel.index(number)
        line, caption = _line(arrow, places, lane, size)
        heights.append(caption.imag)
        colour, halo = _COLOURS[arrow.role], 'stroke="#fff" stroke-width="5" paint-order="stroke"'
        lines.append(f'<g class="{arrow.role}" color="{colour}">{line}</g>')
        captions.append(text(3 * number + 1, caption, f'class="caption {arrow.role}" fill="{colour}" {halo}'))
        pills.setdefault(arrow.source, (3 * number, True))
        pills.setdefault(arrow.target, (3 * number + 2, arrow.ends_at_node))
    for point, (word, is_node) in pills.items():
        corner = places[point] - size.pill / 2
        lines.append(
            f'<rect class="pill" x="{corner.real:.0f}" y="{corner.imag:.0f}" width="{size.pill.real:.0f}" '
            f'height="{size.pill.imag:.0f}" rx="{15 if is_node else 3}" fill="#eef2ee" stroke="#b9c3bc"/>'
            + text(word, places[point], 'class="name" fill="#1c2420"')
        )
    top, height = round(min(heights) - _MARGIN), round(max(heights) - min(heights) + 2 * _MARGIN)
    box = f'y="{top}" width="{size.width}" height="{height}"'
    return (
        f'<svg viewBox="0 {top} {size.width} {height}" width="{size.width}" role="img" '
        f'data-letters="{size.letters}" '
        'aria-label="The facts as a graph" font-family="system-ui, sans-serif" font-size="12.5" '
        f'text-anchor="middle"><rect class="paper" {box} fill="#fff"/>{"".join(lines + captions)}</svg>'
    )


def _clipped(word: str, letters: int) -> str:
    half = letters // 2
    return word if len(word) <= letters else f"{word[: half - 1]}…{word[-half:]}"


def _places(shape: DrawingShape, size: Size) -> dict[int, complex]:
    """Points go up the left side and down the right, in depth-first order from point 0, with point 1 last."""
    count = 1 + max(max(arrow[:2]) for arrow in shape)
    ring, pending = [], [*range(count - 1, -1, -1)]
    while pending:
        if (point := pending.pop()) not in ring and point != 1:
            ring.append(point)
            pending += [sum(arrow[:2]) - point for arrow in reversed(shape) if point in arrow[:2]]
    left, right, rows = size.pill.real / 2 + 2, size.width - size.pill.real / 2 - 2, range(count // 2)
    spots = [complex(left, -_ROW * row) for row in rows]
    if count % 2:
        spots.append(complex(size.width / 2, -_ROW * len(rows)))
    spots += [complex(right, -_ROW * row) for row in reversed(rows)]
    return dict(zip([*ring, 1], spots, strict=False))


def _line(arrow: Arrow, places: dict[int, complex], lane: float, size: Size) -> tuple[str, complex]:
    """A curve from pill to pill, and the place of its caption. Parallel arrows take different lanes."""
    first, second = places[min(arrow[:2])], places[max(arrow[:2])]
    way, caption_at = second - first, 0.5
    if not way:
        first, second, control = first - 40, second + 40, first - 90j + 44j * lane
    else:
        control = (first + second) / 2 + 1j * way / abs(way) * _BEND * lane
        if abs(way.imag) > _ROW:  # Towards the middle, around the pills in between.
            control += 1.4 * (size.width / 2 - (first + second).real / 2)
        if way.imag:  # Diagonals would meet in the middle.
            caption_at += 0.24 * lane - 0.13 * (abs(way.real) > size.width / 2)

    def blossom(u: float, v: float) -> complex:
        """The Bézier curve's polar form: a point if u = v, else the control point of the part between."""
        return (1 - u) * (1 - v) * first + (u + v - 2 * u * v) * control + u * v * second

    def is_clear(point: complex) -> bool:
        gaps = (point - places[end] for end in arrow[:2])
        return all(
            abs(gap.real) > size.pill.real / 2 + 2 or abs(gap.imag) > size.pill.imag / 2 + 2 for gap in gaps
        )

    samples = (step / _SAMPLES for step in range(_SAMPLES + 1))
    clear = [t for t in samples if is_clear(blossom(t, t))] or [0, 1]
    begin, end = (clear[0], clear[-1]) if arrow.source <= arrow.target else (clear[-1], clear[0])
    curve = [blossom(begin, begin), blossom(begin, end), blossom(end, end)]
    heading = (curve[2] - curve[1]) / abs(curve[2] - curve[1])
    path, head = (
        [f"{point.real:.1f},{point.imag:.1f}" for point in points]
        for points in (curve, [curve[2] + heading * corner for corner in (1, -9 + 4.5j, -9 - 4.5j)])
    )
    dashes = ' stroke-dasharray="5 4"' if arrow.role in ("new", "absent") else ""
    return (
        f'<path d="M{path[0]} Q{path[1]} {path[2]}" fill="none" stroke="currentColor" '
        f'stroke-width="1.6"{dashes}/>'
        f'<polygon points="{" ".join(head)}" fill="currentColor"/>',
        blossom(caption_at, caption_at) + (0 if way.imag else size.lift if lane > 0 and way else -size.lift),
    )
