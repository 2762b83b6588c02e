"""The page: one file, whose policy allows only its own style and script."""

import base64
import hashlib
import json
import os
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hornbeam.checking.scope import MIN_SCORE
from hornbeam.graph.columns import TRIPLE
from hornbeam.graph.graph import Graph
from hornbeam.io.findings.columns import FINDINGS
from hornbeam.reporting import finding_rows as rows
from hornbeam.reporting.conflict_rows import conflict_rows, constraint_row, edge_properties
from hornbeam.reporting.graph_info import describe
from hornbeam.reporting.names import short_name, shown_names
from hornbeam.reporting.node_cards import node_cards
from hornbeam.reporting.rule_rows import rule_row
from hornbeam.reporting.survey import Survey
from hornbeam.reporting.words import PageRow, Words
from hornbeam.rules.drawing import NARROW, WIDE, draw_shape
from hornbeam.runtime.messages import counted

_STYLES = "page lists details"
_SCRIPTS = (
    "elements words findings decisions corrections contradictions download navigation search "
    "decision_controls nodes details layouts cut list status keys start"
)
"""In order. They are joined into one script, and share its scope."""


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


def render_page(graph: Graph, survey: Survey, title: str, notes: Sequence[str], **context: Any) -> str:
    """`graph` is as it was read."""
    words = Words(survey.review.graph, survey.review.original)
    folder, info, decided = _shared_folder(graph), describe(graph), survey.review.rows
    data = _data(survey, words, folder)
    identity = [title, *([row["id"], row.get("earlier")] for own in data["findings"].values() for row in own)]
    listings = (note.replace(folder, "").split("\n  ") for note in dict.fromkeys(notes))
    style, script = _joined(_STYLES, "css"), _joined(_SCRIPTS, "js")
    return (
        templates()
        .get_template("page.html")
        .render(
            data=data | {"fingerprint": _digest(json.dumps(identity))},
            title=title,
            survey=survey,
            info=info,
            label_names=shown_names(graph, info.labels["label"].to_list()),
            decided=decided.select("decision", "action").to_dicts(),
            constraints=sum(not rule.is_local for rule in survey.constraints),
            notes=[(heading, lines) for heading, *lines in listings],
            min_score=MIN_SCORE,
            drawings=[[Markup(draw_shape(shape, size=k)) for k in (WIDE, NARROW)] for shape in words.shapes],
            style=Markup(style),
            script=Markup(script),
            policy=f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'; "
            "img-src data:; base-uri 'none'; form-action 'none'",
            **context,
        )
    )


def _data(survey: Survey, words: Words, folder: str) -> PageRow:
    findings = {
        "suggestions": rows.suggestion_rows(words, survey.suggestions),
        "doubts": rows.doubt_rows(words, survey.doubts),
        "conflicts": conflict_rows(words, survey.conflicts, survey.involved, survey.constraints),
        "duplicates": rows.duplicate_rows(words, survey.duplicates),
        "earlier": rows.earlier_rows(words, survey.review),
    }
    cards = node_cards(words)  # Before the rules, whose examples need none.
    broken = survey.conflicts["position"].unique().sort()
    return {
        "findings": findings,
        "nodes": cards,
        "constraints": {k: constraint_row(words, survey.constraints[k]) for k in broken},
        "rules": [rule_row(words, shown) for shown in survey.rules],
        "properties": edge_properties(words, pl.concat([survey.doubts[TRIPLE], survey.involved[TRIPLE]])),
        "columns": FINDINGS,
        "cells": rows.CELLS,
        "hasChances": survey.missing is not None,
        **words.listed(folder),
    }


def _shared_folder(graph: Graph) -> str:
    """The folder of all the sources that have a whole path. It tells a reader nothing, and is left out."""
    folders = [path.parent for k in graph.notation.origins if (path := Path(k.source)).is_absolute()]
    shared = Path(os.path.commonpath(folders)) if len({k.anchor for k in folders}) == 1 else Path()
    return f"{shared}{os.sep}" if shared.name else ""


def _joined(names: str, ending: str) -> str:
    folder = files("hornbeam.reporting").joinpath("templates", ending)
    return "\n".join(folder.joinpath(f"{name}.{ending}").read_text("utf-8") for name in names.split())


def _digest(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
