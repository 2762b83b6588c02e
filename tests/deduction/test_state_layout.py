"""A saved state is the chase's raw memory, so any change to that memory needs a new `STATE_LAYOUT`."""

import hashlib

import polars as pl

import hornbeam as hb
from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.store.snapshot import STATE_LAYOUT, state_parts
from hornbeam.runtime.workers import Workers
from tests.deduction.naive_chase import Oracle

# Add a line for a new layout. Never change an existing one.
DIGESTS = {
    2: "b635f6393f65dbba",
    3: "192de26735beae76",
    4: "16a8b49fce76c138",
    5: "a9e75eedfb299d4c",
    6: "13c18e882ceb361e",
}

RULES = """
reach(?x, ?y) :- next(?x, ?y).
reach(?x, ?z) :- reach(?x, ?y), reach(?y, ?z).
Start(?x), ?x.note :- *(?x), ?x.size < 2.5.
?x.size = ?y.size, ?x.kind = "twin" :- twin(?x, ?y).
near(?x, ?y) :- *(?x, ?y), ?x.size = ?y.size, ?x != ?y.
likes(?x, ?y) :- next(?x, ?y), predicts(m, likes(?x, ?y)).
?x = ?y :- ?x.code = ?y.code.
?x.half += count{?y : reach(?x, ?y)} / 2 :- twin(?x, ?) as ?e, not likes(?x, ?).
@merge ?x = ?y :- twin(?x, ?y).
"""


def state_digest():
    facts = [(f"n{k}", "next", f"n{k + 1}", "edge") for k in range(70)] + [
        ("n0", "twin", "n9", "edge"),
        ("n0", "size", "2", "number"),
        ("n1", "size", "2.0", "http://www.w3.org/2001/XMLSchema#double"),
        ("n2", "code", "#1", "unknown"),
        ("n3", "code", "#1", "unknown"),
    ]
    graph = hb.read(pl.DataFrame(facts, ["subject", "relation", "object", "kind"], orient="row"))
    chase = Chase(graph, hb.parse_rules(RULES), {"m": Oracle([("n4", "likes", "n5")])}, threads=2)
    with Workers(1) as workers:
        chase.run(workers)
    digest = hashlib.sha256()
    parts = state_parts(chase)
    digest.update(repr(parts.pop("computed").to_list()).encode())
    for name, array in sorted(parts.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()[:16]


def test_the_state_is_laid_out_as_its_number_says():
    assert state_digest() == DIGESTS.get(STATE_LAYOUT), "Raise STATE_LAYOUT, and add its digest."
