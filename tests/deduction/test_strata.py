"""The whole language against a naive evaluator, on every route."""

import tempfile
from pathlib import Path

import clingo
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from hornbeam.matching import local_source
from tests.cluster.teams import LocalTeam, deduce_on
from tests.deduction.naive_chase import conflicts_of, literal_of
from tests.deduction.naive_strata import Model, replay_strata
from tests.deduction.programs import cases, table_of
from tests.profiles import scaled


def assert_as_naive(result, case, proofs=3):
    model = Model(case.facts, case.strata)
    assert result.facts.rows() == sorted(model.new_facts())
    assert conflicts_of(result) == model.conflicts()
    assert result.has_conflicts == bool(model.conflicts())
    rows = result.facts.rows()
    asked = case.chance.sample(rows, min(proofs, len(rows)))
    for proof in [*result.conflict_proofs[:proofs], *(result.why(literal_of(row)) for row in asked)]:
        replay_strata(proof, case.facts, model)
    return model


@scaled(60)
@given(cases())
def test_a_fresh_chase_equals_the_naive_one_and_its_proofs_replay(case):
    result = hb.deduce(table_of(case.facts), case.rules, threads=2)

    model = assert_as_naive(result, case, proofs=8)

    assert set(result.merges.rows()) == {(model.node(k), k) for pair in model.first.items() for k in pair}
    assert list(hb.parse_rules("\n".join(map(str, case.rules)))) == case.rules


@scaled(15)
@given(cases())
def test_a_batch_that_is_cut_to_fit_memory_gives_the_same(case):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(local_source, "_MOST_ROWS", 2 + 10 * len(case.rules) % 7)
        patch.setattr(local_source, "_SEEDS_PER_TASK", 1)
        assert_as_naive(hb.deduce(table_of(case.facts), case.rules, threads=2), case, proofs=1)


@scaled(16)
@given(cases(), st.booleans())
def test_updates_and_stores_equal_the_naive_chase(case, is_stored):
    result = hb.deduce(table_of(case.facts), case.rules)
    with tempfile.TemporaryDirectory() as folder:
        if is_stored:
            result.save(path := Path(folder) / "store", keep_going=True)
        for _ in range(3):
            result = hb.open_store(path) if is_stored else result
            before = set(result.facts.rows())

            changes = result.update(**case.batch())

            after = assert_as_naive(result, case, proofs=1).new_facts()
            expected = [(*row, "added") for row in after - before] + [
                (*row, "removed") for row in before - after
            ]
            assert changes.rows() == sorted(expected)
        if is_stored:
            assert_as_naive(hb.open_store(path), case)


@scaled(10)
@given(cases(is_local=False), st.integers(1, 3))
def test_a_team_equals_the_naive_chase(case, size):
    result = deduce_on(LocalTeam(size), table_of(case.facts), case.rules)
    assert_as_naive(result, case, proofs=1)

    result.update(**case.batch())

    assert_as_naive(result, case, proofs=0)


@scaled(25)
@given(cases())
def test_check_finds_what_a_naive_reading_does_after_the_helper_rules(case):
    helpers = [*case.strata[0], *case.strata[1]]
    model = Model(case.facts, case.strata[:2])
    for rule in (rule for rule in case.strata[2] if str(rule).startswith("false :-")):
        found = hb.check(table_of(case.facts), [rule], deduce=helpers, blame=False)

        names = [f"?{v.name}" for v in rule.variables if not v.is_anonymous]
        matches = model.matches(rule.body, {}, set())
        expected = {frozenset(match[v] for v in rule.variables if not v.is_anonymous) for match in matches}
        assert (set(map(frozenset, found[names].rows())) if len(found) else set()) == expected


IN_BOTH = """
reach(?x, ?y) :- p(?x, ?y).
reach(?x, ?z) :- reach(?x, ?y), p(?y, ?z), not A(?y).
apart(?x, ?y) :- q(?x, ?), q(?, ?y), not reach(?x, ?y).
?x.n += count{?y : reach(?x, ?y), not { q(?y, ?z), ?z != ?x }} :- p(?x, ?).
?x.total += sum{?y.n * 2 - 3, ?y : apart(?x, ?y)} :- q(?x, ?).
?x.top += ?m :- A(?x), ?m = max{?y.total % 4 : p(?x, ?y)}, ?m != 0.
"""
IN_CLINGO = """
f(X, reach, Y) :- f(X, p, Y).
f(X, reach, Z) :- f(X, reach, Y), f(Y, p, Z), not f(Y, type, "A").
apart(X, Y) :- f(X, q, _), f(_, q, Y), not f(X, reach, Y).
other(X, Y) :- f(X, reach, Y), f(Y, q, Z), Z != X.
n(X, N) :- f(X, p, _), N = #count{Y : f(X, reach, Y), not other(X, Y)}.
total(X, T) :- f(X, q, _), T = #sum{N * 2 - 3, Y : apart(X, Y), n(Y, N)}.
top(X, M) :- f(X, type, "A"), M = #max{T \\ 4 : f(X, p, Y), total(Y, T)}, M != 0, M != #inf.
"""


@scaled(15)
@given(cases(is_local=False))
def test_negation_and_aggregates_agree_with_clingo(case):
    facts = {row for row in case.facts if row[3] in ("edge", "label")}
    stored = "".join(
        f"f({a}, {b}, {c if kind == 'edge' else f'{chr(34)}{c}{chr(34)}'})." for a, b, c, kind, _ in facts
    )
    control = clingo.Control(["--warn=none"])
    control.add(stored + IN_CLINGO)
    control.ground()
    with control.solve(yield_=True) as models:
        atoms = [(atom.name, *map(str, atom.arguments)) for atom in next(iter(models)).symbols(atoms=True)]
    expected = {atom[1:] for atom in atoms if atom[0] == "f" and atom[2] == "reach"}
    expected |= {(x, name, y) for name, x, y, *_ in atoms if name in ("apart", "n", "total", "top")}

    assert {row[:3] for row in hb.deduce(table_of(facts), IN_BOTH).facts.rows()} == expected
