"""`check` never passes blindly, knows its baseline, and stays small on large groups."""

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from hornbeam.graph.values import XSD
from hornbeam.matching import pairing
from hornbeam.rules.parser import parse_rule
from tests import naive, strategies


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx", "parquet", "jsonl"])
def test_a_baseline_leaves_only_what_is_new(case, hornbeam, ending):
    case("blind-gate")

    def check(day, *options):
        return hornbeam("check", "na-e.csv", "--nodes", f"key-day{day}.csv", "--rules", "key.rules", *options)

    assert check(1, "-o", f"old.{ending}").status == 1
    assert check(1, "--baseline", f"old.{ending}", "-o", f"none.{ending}").status == 0
    assert check(1, "--baseline", f"none.{ending}").status == 1
    status, out, _ = check(2, "--baseline", f"old.{ending}")
    assert (status, [line.split("\t")[1:3] for line in out.splitlines()[1:]]) == (1, [["a2", "a3"]])


@pytest.mark.parametrize(
    ("folder", "arguments", "words"),
    [
        (
            "blind-gate",
            "e.csv --nodes n-dirty.csv --rules lat.rules",
            ["lat range", "--null n/a", "lat:float"],
        ),
        ("blind-gate", "e.csv --nodes n-renamed.csv --rules lat.rules", ['no attribute "lat"', "@optional"]),
        ("column-kinds", "org.tsv --nodes sal.csv --rules sal.rules", ['"$5200" with 9000']),
        ("check-wrong-names", "g.ttl --rules r.rules", ["<http://e.org/Person>"]),
    ],
)
def test_a_blind_check_is_no_pass(case, hornbeam, folder, arguments, words):
    case(folder)

    status, _, err = hornbeam("check", *arguments.split())

    assert (status, [word for word in words if word not in err]) == (3, [])


VALUES = {
    ("a", "v", "5", "number"), ("b", "v", "n/a", "text"), ("a", "type", "Sure", "label"),
    ("a", "w", "x", "text"), ("b", "w", "y", "text"), ("a", "gap", "#1", "unknown"),
    ("a", "name", "A", "text@en"), ("a", "name", "Ä", "text@de"), ("a", "on", "2023-02-31", XSD + "date"),
}  # fmt: skip


@pytest.mark.parametrize(
    ("rule", "is_blind"),
    [
        ("false :- ?x.v > 9.", True),
        ("false :- ?x.v != ?x.w, Sure(?x).", True),
        ("false :- ?x.v > 9, ?x.w > 9.", True),
        ("false :- ?x.w = 5.", True),
        ('false :- ?x.name = "A".', True),
        (f'false :- ?x.on > "2030-01-01"^^<{XSD}date>.', True),
        ("false :- Banned(?x).", True),
        ("false :- ?x.v > 9, Sure(?x).", False),
        ('false :- ?x.v > 9, ?x.w < "y".', False),
        ("false :- ?x.v = 6.", False),
        ("false :- ?x.gap > 9.", False),
        ("false :- ?x.name != ?x.name.", False),
        ('false :- ?x.name = "A"@fr.', False),
        ("@optional false :- Banned(?x).", False),
    ],
)
def test_what_counts_as_blind(rule, is_blind):
    try:
        assert hb.check(naive.frame_of(VALUES), rule, strict=True).is_empty()
        assert not is_blind
    except hb.UncheckedError:
        assert is_blind


@pytest.mark.parametrize("ending", ["rules", "csv", "xlsx"])
def test_optional_is_saved(tmp_path, ending):
    hb.parse_rules("@optional false :- Banned(?x). false :- Gone(?x).").save(tmp_path / f"r.{ending}")

    assert [rule.optional for rule in hb.read_rules(tmp_path / f"r.{ending}")] == [True, False]


PAIRING = [
    "?x = ?y :- ?x.u = ?y.u.",
    "?x = ?y :- A(?x), p(?z, ?x), p(?z, ?y).",
    "?x = ?y :- p(?x, ?z), q(?y, ?z), ?x.u = ?y.v.",
    "false :- p(?x, ?z), p(?y, ?z), ?y != ?x.",
    "false :- p(?x, ?z), p(?y, ?z), ?x.u != ?y.u, ?x != ?y.",
    "?x.v = ?y.v :- p(?z, ?x), p(?z, ?y).",
    "?x.v = ?y.u :- q(?z, ?x), p(?z, ?y), ?x != ?y.",
    "?x = ?y :- A(?x), B(?y).",
]


@pytest.mark.parametrize("rule", list(map(parse_rule, PAIRING)), ids=PAIRING)
@given(facts=strategies.property_graphs, small=st.sampled_from([0, 2, 100]))
def test_pairs_are_true_violations_and_name_every_member(rule, facts, small):
    world = naive.World(facts)
    broken = {
        tuple(binding[variable] for variable in rule.variables)
        for binding in world.matches(rule.body)
        if not world.holds(rule.head[0], binding)
    }

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pairing, "SMALL_GROUP", small)
        found = {row[1:] for row in hb.check(naive.graph_of(facts), [rule], blame=False).rows()}

    assert found <= broken
    assert {node for row in found for node in row} == {node for row in broken for node in row}
    assert small < 100 or set(map(frozenset, found)) == set(map(frozenset, broken))


def orders(numbers, stray=()):
    rows = [(f"o{n:04}", "unknown", "X" if n in stray else "Y") for n in numbers]
    return hb.read(nodes=pl.DataFrame(rows, ["id", "invoice", "city"], orient="row"))


@pytest.mark.parametrize(
    "rule", ["?x = ?y :- ?x.invoice = ?y.invoice.", "?x.city = ?y.city :- ?x.invoice = ?y.invoice."]
)
def test_a_large_group_has_few_rows_and_a_steady_baseline(rule):
    stray = range(0, 3000, 7)
    earlier = hb.check(orders(range(3000), stray), rule, blame=False)

    assert len(earlier) <= 2 * 3000
    assert hb.check(orders(range(3, 3000, 2), stray), rule, baseline=earlier, blame=False).is_empty()
    assert hb.check(orders([7, 8, 9], stray), rule, baseline=earlier, blame=False).is_empty()
    new = hb.check(orders(range(3001), stray), rule, baseline=earlier, blame=False)
    assert len(new) > 0 and all("o3000" in row for row in new.rows())


def test_conflicts_of_a_large_group_are_few_and_any_pair_has_a_proof():
    result = hb.deduce(orders(range(500)), "?x = ?y :- ?x.invoice = ?y.invoice.")

    assert len(result.conflicts) == 500
    assert result.why("o0300 = o0010").holds
    assert not result.why("o0300 = nobody").holds


def test_a_tie_is_called_one(case, hornbeam):
    case("hub-violations")
    assert hornbeam("constraints", "g.tsv", "-o", "c.rules").status == 0

    _, _, err = hornbeam("check", "g.tsv", "--rules", "c.rules", "-o", "v.csv")

    assert "Found 60 violations" in err and "In 60 of them the blame is a tie" in err
    first = pl.read_csv("v.csv").select("tied_with", "action", "score", "source_row").row(0)
    assert first == ("feeds(pump, valve1)", "remove", pytest.approx(0.4, abs=0.1), "g.tsv, line 61")
