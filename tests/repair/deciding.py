"""Tables of decisions: written out, or drawn for a graph."""

import polars as pl
from hypothesis import note
from hypothesis import strategies as st

import hornbeam as hb

COLUMNS = ["action", "subject", "relation", "object", "kind", "replacement", "replaces"]
ODD = "a'b\"c\\'; -- /* `d` // # %s :e $$ é😀\r\n\\u0027 \\"
"""Whatever could end a text or begin a comment in some language."""


def decisions(*rows):
    """Each row is `COLUMNS`, or the first of them."""
    table = pl.DataFrame(
        [(*row, *[None] * (7 - len(row))) for row in rows], dict.fromkeys(COLUMNS, pl.String), orient="row"
    )
    return table.with_columns(decision=pl.lit("accept"))[
        *COLUMNS[1:5], "action", "replaces", "replacement", "decision"
    ]


def merge(subject, target):
    return "merge", subject, "sameAs", target, "edge"


def facts(graph):
    return hb.read(graph).to_frame().remove(kind="node").rows()


@st.composite
def drawn_decisions(draw, graph, group=lambda node: "", values=(ODD, "x", "y"), kept=(), most=5):
    """Changes to the facts that are not of `kept` relations. Ends keep to their `group`."""
    rows = [row[:4] for row in facts(graph) if row[1] not in kept]

    def like(node):
        return draw(st.sampled_from([other for other in graph.nodes if group(other) == group(node)]))

    def other(target, kind):
        if kind == "edge":
            return like(target)
        own = {"number": ["7", "-2.5"], "boolean": ["true", "false"], "text": values}.get(kind)
        return draw(st.sampled_from(own or sorted({row[2] for row in rows if row[3] == kind})))

    chosen = []
    for action in draw(
        st.lists(
            st.sampled_from(["merge", "add", "remove", "replace", "move", "merge"]), min_size=1, max_size=most
        )
    ):
        subject, relation, target, kind = fact = draw(st.sampled_from(rows))
        if action == "merge":
            node = target if kind == "edge" else subject
            chosen += [merge(node, heir)] if (heir := like(node)) != node else []
        elif action == "add":
            chosen.append(("add", like(subject), relation, other(target, kind), kind))
        elif action == "remove":
            chosen.append(("remove", *fact))
        elif action == "move":
            chosen += [("replace", *fact, new, "subject")] if (new := like(subject)) != subject else []
        elif (new := other(target, kind)) != target:
            chosen.append(("replace", *fact, new))
    note(chosen)
    return decisions(*chosen)


def repaired(graph, chosen, path, **options):
    """The repaired graph, or `None` if the decisions are refused with their rows."""
    try:
        return hb.apply(graph, chosen, path, **options)
    except hb.HornbeamError as error:
        if "Nothing was" not in str(error) or "row " not in str(error):
            raise
        return None
