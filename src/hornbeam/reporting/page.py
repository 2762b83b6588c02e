"""The page: one file, whose policy allows only its own style and script."""

import base64
import hashlib
import math
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hornbeam.reporting.contents import Contents, PageRow
from hornbeam.reporting.names import short_name
from hornbeam.rules.drawing import LONGEST_WORD, draw_shape
from hornbeam.runtime.arrays import Floats
from hornbeam.runtime.messages import counted

_PLOT_POINTS, _MOST_TICKS = 300, 5


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("hornbeam.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": counted, "grouped": "{:,}".format, "short": short_name}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment


def render_page(
    contents: Contents, lists: dict[str, list[PageRow]], has_chances: bool, **context: Any
) -> str:
    style, script = (
        files("hornbeam.reporting").joinpath("templates", name).read_text("utf-8")
        for name in ("page.css", "page.js")
    )
    scores = np.array([row["score"] for row in lists["suggestions"]], np.float64)
    return (
        templates()
        .get_template("page.html")
        .render(
            data=lists | contents.words() | {"longestWord": LONGEST_WORD, "hasChances": has_chances},
            has_chances=has_chances,
            drawings=[Markup(draw_shape(shape)) for shape in contents.shapes],
            plot=_plot(scores) if len(scores) else None,
            style=Markup(style),
            script=Markup(script),
            policy=f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'; "
            "img-src data:; base-uri 'none'; form-action 'none'",
            **context,
        )
    )


def _digest(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _plot(scores: Floats) -> dict[str, Any]:
    """Lines and ticks, in percent of the plot. The expected precision of the best N is their mean score."""
    total = len(scores)
    counts = np.unique(np.linspace(1, total, _PLOT_POINTS).round().astype(np.int64))

    def line(shares: Floats) -> str:
        points = zip([0, *(counts / total)], [shares[0], *shares], strict=True)
        return " ".join(f"{100 * x:.2f},{100 - 100 * y:.2f}" for x, y in points)

    magnitude = 10 ** int(math.log10(max(total / _MOST_TICKS, 1)))
    step = next(step for step in (magnitude * n for n in (1, 2, 5, 10)) if total <= step * _MOST_TICKS)
    return {
        "precision": line(scores.cumsum()[counts - 1] / counts),
        "score": line(scores[counts - 1]),
        "ticks": [(count, round(100 * count / total, 2)) for count in range(0, total + 1, step)],
        "expected": round(scores.sum()),
    }
