"""How values compare, against Python's own decimals and dates."""

import datetime
from decimal import Decimal
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from hornbeam.graph.values import XSD
from tests import naive
from tests.cluster.teams import LocalTeam, deduce_on
from tests.profiles import scaled

SIGNS = {"<": "lt", "<=": "le", "!=": "ne", "=": "eq"}
RULES = " ".join(f"{name}(?x, ?y) :- ?x.v {sign} ?y.v." for sign, name in SIGNS.items())


def compared(values, deduce=hb.deduce):
    facts = naive.frame_of({(f"n{n}", "v", text, kind) for n, (kind, text) in enumerate(values)})
    return {(int(a[1:]), name, int(b[1:])) for a, name, b, _ in deduce(facts, RULES).facts.rows()}


def expected(keys):
    pairs = product(enumerate(keys), SIGNS.values(), enumerate(keys))
    return {(a, name, b) for (a, ours), name, (b, theirs) in pairs if getattr(ours, f"__{name}__")(theirs)}


digits = st.from_regex(r"-?[01](\.[01]{1,2}(0{20}[01])?)?", fullmatch=True)


@given(st.lists(st.tuples(st.sampled_from(["number", XSD + "decimal"]), digits), min_size=2, max_size=5))
def test_numbers_compare_exactly(values):
    assert compared(values) == expected([Decimal(text) for _, text in values])


zones = st.sampled_from([-8, 0, 1, 9.5]).map(lambda hours: datetime.timezone(datetime.timedelta(hours=hours)))
instants = st.builds(
    lambda hours, fraction, zone: (
        datetime.datetime(2024, 2, 29, tzinfo=datetime.UTC)
        + datetime.timedelta(hours=hours, seconds=fraction)
    ).astimezone(zone),
    st.sampled_from([-9000, -1, 0, 5, 24]),
    st.sampled_from([0, 0.25, 0.5]),
    zones,
)


@given(st.lists(instants, min_size=2, max_size=5))
def test_times_compare_on_the_timeline(moments):
    assert compared([(XSD + "dateTime", moment.isoformat()) for moment in moments]) == expected(moments)


ASCENDING = [
    [("date", "-0470-03-01"), ("dateTime", "-0399-02-15T10:00:00+02:00"), ("gYearMonth", "0001-02")],
    [("dateTime", "2024-05-01T10:00:00+09:00"), ("", "2024-05-01 08:00:00Z"), ("date", "10000-01-01")],
    [("", "2024-05-01T10:00:00+09:00"), ("", "2024-05-01T08:00:00Z")],
    [("time", "18:00:00-05:00"), ("time", "23:30:00Z"), ("time", "20:00:00-05:00")],
    [("duration", "-P1Y"), ("dayTimeDuration", "P9D"), ("duration", "P10D"), ("yearMonthDuration", "P1M")],
    [("double", "-INF"), ("gYear", "-0044"), ("float", "0.1"), ("int", "2030"), ("gYear", "2950Z")],
]


@pytest.mark.parametrize("literals", ASCENDING)
@pytest.mark.parametrize("workers", [0, 3])
def test_values_of_related_kinds_are_in_one_order(literals, workers):
    values = [(XSD + name if name else "text", text) for name, text in literals] + [
        ("text@en", "x"),
        ("u:t", "y"),
    ]
    deduce = (lambda *arguments: deduce_on(LocalTeam(workers), *arguments)) if workers else hb.deduce

    found = {row for row in compared(values, deduce) if row[0] != row[2]}

    assert found == {row for row in expected(range(len(literals))) if row[0] != row[2]}


@pytest.mark.parametrize(
    ("folder", "flagged"),
    [("bce-dates", ["swapped"]), ("datetime-zones", ["bad", "mixed"]), ("compare-across-kinds", ["ann"])],
)
def test_the_bad_record_is_flagged(case, folder, flagged):
    case(folder)

    assert hb.check("g.ttl", "r.rules")["?x"].to_list() == [f"http://example.org/{name}" for name in flagged]


def test_analysis_orders_dates_as_deduction_does():
    def rule(date):
        return f'false :- ?x.born < "{date}"^^<{XSD}date>.'

    assert hb.implies(rule("-0100-01-01"), rule("-0200-01-01")) is True
    assert hb.implies(rule("-0200-01-01"), rule("-0100-01-01")) is not True


PRICE = ("19.90", XSD + "decimal")


@pytest.mark.parametrize("workers", [0, 2])
def test_a_deduced_value_keeps_its_datatype(workers, tmp_path):
    facts = naive.frame_of(
        {("a", "price", *PRICE), ("a", "like", "b", "edge"), ("c", "stock", "1.5", "number")}
    )
    rules = f'?x.price = ?y.cost, ?y.since = "2020"^^<{XSD}gYear>, ?y.stock = 19.9 :- like(?x, ?y).'
    result = deduce_on(LocalTeam(workers), facts, rules) if workers else hb.deduce(facts, rules)
    deduced = [("b", "cost", *PRICE), ("b", "since", "2020", XSD + "gYear"), ("b", "stock", "19.9", "number")]

    result.write_parts(tmp_path / "parts")

    assert result.facts.rows() == hb.read_facts(tmp_path / "parts").rows() == deduced
    assert ("b", "cost", *PRICE, "removed") in result.update(
        remove=naive.frame_of({("a", "price", "19.9", "number")})
    ).rows()


spellings = st.sampled_from(
    [("1", "number"), ("1.0", XSD + "decimal"), ("01", XSD + "int"), ("2e0", XSD + "float")]
)
tables = st.sets(
    st.builds(lambda node, value: (node, "v", *value), st.sampled_from("ab"), spellings), max_size=4
)


@scaled(40)
@given(tables, st.lists(st.tuples(tables, tables, st.booleans()), min_size=1, max_size=3))
def test_a_store_keeps_values_as_they_were_written(tmp_path_factory, stored, batches):
    path, anchor = tmp_path_factory.mktemp("spelled") / "store", {("a", "p", "b", "edge")}
    hb.deduce(naive.frame_of(stored | anchor), "One(?x) :- ?x.v = 1.").save(path)

    for add, remove, is_whole in batches:
        if is_whole:
            hb.open_store(path).update(to=naive.frame_of((stored := add) | anchor))
        else:
            hb.open_store(path).update(naive.frame_of(add), naive.frame_of(remove))
            gone = {(node, Decimal(text)) for node, _, text, _ in remove}
            stored = {row for row in stored if (row[0], Decimal(row[2])) not in gone} | add

    assert set(hb.open_store(path).to_graph().to_frame().filter(relation="v").rows()) == stored
