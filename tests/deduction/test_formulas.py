"""Functions, arithmetic and what happens when they have no value."""

from fractions import Fraction

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from hornbeam.graph.values import XSD, number_text
from tests import naive
from tests.deduction.naive_strata import applied, spelled, stored

HUGE = "9" * 300


def graph_with(**values):
    rows = [
        ("n", name, *(value if isinstance(value, tuple) else (str(value), "number")))
        for name, value in values.items()
    ]
    return hb.read(naive.frame_of(rows))


def value_of(expression, **values):
    found = hb.deduce(graph_with(unused=0, **values), f"?x.out += {expression} :- ?x.unused.").facts
    return found["object"].to_list()


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("0.1 + 0.2", "0.3"),
        ("7 / 2", "3.5"),
        ("1 / 3 * 3", "1"),
        ("1 / 3", "0.3333333333333333"),
        ("2 + 3 * 4 - 1", "13"),
        ("10 - 4 - 3", "3"),
        ("-(2 + 1) % 2", "-1"),
        ("9223372036854775807 + 1", "9223372036854775808"),
        ("4294967296 * 4294967296 * 0.5", "9223372036854775808"),
        ("123456789012345678.25 + 0.5", "123456789012345678.75"),
        ("round(2.5) - round(-2.5)", "6"),
        ("round(1.005, 2)", "1.01"),
        ("round(1250, -2)", "1300"),
        ("floor(-0.5) + ceil(0.5) + abs(-3)", "3"),
        ("sqrt(16)", "4"),
        ("round(sqrt(2), 3)", "1.414"),
        ('length("Łódź")', "4"),
        ('upper(trim(" ab "))', "AB"),
        ('concat("a", 1.50, lower("B"))', "a1.5b"),
        ('similarity("kitten", "sitting") * 7', "4"),
        ('similarity("", "")', "1"),
        ('year("-0044-03-15") + month("2020-02-29T10:00:00Z") + day("2020-02-29")', "-13"),
        ('days_between("2020-02-28", "2020-03-01T12:00")', "2.5"),
        ("round(distance_km(51.5074, -0.1278, 48.8566, 2.3522))", "344"),
        ('concat(name(?x), kind(?x), kind(1), kind("a"@en), language("a"@EN))', "nnodenumbertexten"),
        ("datatype(1.5)", XSD + "double"),
    ],
)
def test_a_formula(expression, expected):
    assert value_of(expression) == [expected]


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("?x.a / ?x.zero", "5 / 0"),
        ("1 + ?x.a % ?x.zero", "5 % 0"),
        ("sqrt(0 - ?x.a)", "sqrt(-5)"),
        ("?x.huge * ?x.huge", "cannot work out 999"),
        ("sqrt(?x.huge) * ?x.huge", "cannot work out"),
        ("?x.word + 1", '"abc" + 1'),
        ("length(?x.a)", "length(5)"),
        ("year(?x.word)", 'year("abc")'),
        ("day(?x.date)", "2021-02-30"),
        ("distance_km(?x.huge, 0, 0, 0)", "distance_km(999"),
        ("sum{?x.a / ?y.zero : *(?y)}", "5 / 0"),
        ("sum{?y.word : *(?y)}", 'sum of values such as "abc"'),
    ],
)
def test_what_has_no_value_gives_none_and_is_never_a_pass(expression, cause, caplog):
    values = {"a": 5, "zero": 0, "huge": HUGE, "word": ("abc", "text"), "date": ("2021-02-30", "text")}

    assert value_of(expression, **values) == []
    assert cause in caplog.text
    with pytest.raises(hb.UncheckedError):
        hb.check(graph_with(**values), f"false :- ?x.a, {expression} > 0.", strict=True)


@pytest.mark.parametrize("body", ["abs(?x.b) > 0, 6 / ?x.b > 2", "6 / ?x.b > 2, abs(?x.b) > 0"])
def test_a_guard_prevents_the_report_wherever_it_stands(body, caplog):
    assert hb.check(graph_with(b=0), f"false :- {body}.", strict=True).is_empty()
    assert caplog.text == ""


@pytest.mark.parametrize(
    "test", ['?x.zip in ["12345"]', '?x.zip matches "^1"', 'count{?y : ?y.zip < "a"} > 0']
)
def test_a_test_of_the_wrong_kind_of_value_is_reported(test):
    with pytest.raises(hb.UncheckedError):
        hb.check(graph_with(zip=12345), f"false :- ?x.zip, {test}.", strict=True)


numbers = st.decimals(
    allow_nan=False, allow_infinity=False, min_value=-(10**20), max_value=10**20, places=4
) | st.integers(-9, 9)


@given(st.lists(st.tuples(numbers, numbers), min_size=1, max_size=6), st.sampled_from("+-*/%"))
def test_arithmetic_equals_fractions(pairs, operator):
    rows = [
        (f"n{k}", name, number_text(str(value)), "number")
        for k, pair in enumerate(pairs)
        for name, value in zip("ab", pair, strict=True)
    ]
    rules = f"?x.c += ?x.a {operator} ?x.b :- ?x.a.  all.c += sum{{?x.a, ?x : *(?x)}}."
    results = {f"n{k}": applied(operator, list(map(Fraction, pair))) for k, pair in enumerate(pairs)}
    results["all"] = sum(Fraction(first) for first, _ in pairs)

    found = hb.deduce(naive.frame_of(rows), rules).facts

    expected = {node: spelled(stored(value)).text for node, value in results.items() if value is not None}
    assert dict(found["subject", "object"].rows()) == expected


def test_a_value_is_compared_by_meaning_and_read_and_copied_as_written():
    graph = graph_with(a=("01", XSD + "int"), b=1, born=("1990", XSD + "gYear"))
    rules = """
        ?x.copy += ?v :- ?x.a = ?v.
        Alike(?x) :- ?x.a = ?x.b, same_term(?x.a, ?x.b) = false.
        ?x.types += concat(datatype(?v), " ", datatype(?x.b)) :- ?x.a = ?v, not { datatype(?v) = "" }.
        ?x.age += 2000 - year(?x.born) :- ?x.born.
    """

    assert hb.deduce(graph, rules).facts.rows() == [
        ("n", "age", "10", "number"),
        ("n", "copy", "01", XSD + "int"),
        ("n", "type", "Alike", "label"),
        ("n", "types", f"{XSD}int {XSD}integer", "text"),
    ]


def test_an_equation_between_formulas_is_a_join_and_no_cross_product():
    numbers = pl.int_range(60_000, eager=True)
    mail = pl.select(pl.format("U{}@x", numbers % 59_999)).to_series()
    graph = hb.read(nodes=pl.DataFrame({"id": "n" + numbers.cast(pl.String), "mail": mail}))

    found = hb.check(graph, "?x = ?y :- lower(?x.mail) = lower(?y.mail).", blame=False)

    assert found.select("?x", "?y").rows() == [("n0", "n59999")]


def test_a_recursion_that_computes_values_stops(monkeypatch):
    monkeypatch.setattr("hornbeam.deduction.chase.chase.COMPUTING_ROUNDS", 20)
    endless, bounded = (f"?x.n += ?v + 1 :- ?x.n = ?v{bound}." for bound in ("", ", ?v < 5"))

    assert hb.deduce(graph_with(n=0), bounded).facts["object"].to_list() == list("12345")
    with pytest.raises(hb.HornbeamError, match=r"(?s)line 1: .*over 30 facts"):
        hb.deduce(graph_with(n=0), endless, max_facts=30)
    with pytest.raises(hb.HornbeamError, match="still computes new values"):
        hb.deduce(graph_with(n=0), endless)
