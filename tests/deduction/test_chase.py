import tracemalloc
from itertools import combinations

import clingo
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from benchmarks.workloads import WORKLOADS
from hornbeam.deduction.chase import engine, results, rounds
from hornbeam.rules.syntax import Attribute, Comparison, Different, Edge, Label, Rule, Same, Variable
from tests import naive, strategies
from tests.deduction.naive_chase import Chased, Oracle, conflicts_of, literal_of, plain_rows, replay
from tests.profiles import scaled

graphs = st.builds(
    set.union, strategies.property_graphs, st.just(set()) | st.sets(strategies.unknown_rows, max_size=3)
)


@scaled(200)
@given(graphs, strategies.programs, strategies.predictions, st.booleans())
def test_the_result_equals_the_naive_chase_and_every_proof_replays(facts, rules, predicted, is_listed):
    expected, oracle = Chased(facts, rules, predicted), Oracle(predicted)

    result = hb.deduce(
        naive.graph_of(facts), rules, predictors={"m": sorted(predicted) if is_listed else oracle}
    )

    assert plain_rows(result.facts) == expected.new_facts()
    assert result.facts.rows() == sorted(set(result.facts.rows()))
    assert conflicts_of(result) == expected.conflicts()
    assert result.has_conflicts == bool(expected.conflicts())
    assert len(oracle.asked) == len(set(oracle.asked))
    unknown = result.facts.filter(kind="unknown").rows()
    for first, second in combinations(unknown, 2):
        are_equal = second[:2] in expected.classes[first[:2]][0]
        answer = result.why(Comparison(Attribute(*first[:2]), "=", Attribute(*second[:2])))
        assert (first[2] == second[2]) == answer.holds == are_equal
        if are_equal:
            replay(answer, facts, rules, predicted)
    for proof in [*result.conflict_proofs, *(result.why(literal_of(row)) for row in result.facts.rows())]:
        replay(proof, facts, rules, predicted)


@scaled(60)
@given(graphs, strategies.programs, strategies.predictions, st.randoms())
def test_threads_buffers_and_the_order_of_rules_change_nothing(facts, rules, predicted, random):
    def outcome(program, threads):
        result = hb.deduce(
            naive.graph_of(facts), program, predictors={"m": Oracle(predicted)}, threads=threads
        )
        proofs = [str(result.why(literal_of(row))) for row in result.facts.rows()]
        return result.facts.rows(), conflicts_of(result), result.conflicts.rows(), proofs

    expected = outcome(rules, 1)
    with pytest.MonkeyPatch.context() as patch:
        # Every round then runs on all threads, and pauses in the middle of its matches.
        patch.setattr(engine, "_WORTH_THREADS", 0)
        patch.setattr(engine, "_OUT_ROWS", 16)
        patch.setattr("hornbeam.deduction.chase.chase.SMALL_ROUND", 0)
        patch.setattr(results, "_FACTS_PER_BATCH", 3)
        assert outcome(rules, 3) == expected
    assert outcome(random.sample(rules, len(rules)), 2)[:2] == expected[:2]


def is_datalog(literal):
    return isinstance(literal, Same | Different) or getattr(
        literal, "relation", getattr(literal, "label", None)
    )


def in_clingo(literal):
    def term(given):
        return given.name.upper() if isinstance(given, Variable) else given

    if isinstance(literal, Edge):
        return f"edge({term(literal.subject)}, {literal.relation}, {term(literal.object)})"
    if isinstance(literal, Label):
        return f'label({term(literal.node)}, type, "{literal.label}")'
    return f"{term(literal.left)} {'=' if isinstance(literal, Same) else '!='} {term(literal.right)}"


datalog_rules = strategies.edge_rules().filter(lambda rule: all(map(is_datalog, rule.body)))


@given(strategies.property_graphs, st.lists(datalog_rules, min_size=1, max_size=5))
def test_datalog_agrees_with_clingo_and_proofs_are_shallowest(facts, rules):
    stored = [Rule((literal_of(row),)) for row in facts if row[3] in ("edge", "label")]
    control = clingo.Control(["--warn=none"])
    control.add(
        "".join(f"{in_clingo(r.head[0])} :- {', '.join(map(in_clingo, r.body))}." for r in stored + rules)
    )
    control.ground()
    atoms = control.symbolic_atoms.by_signature("edge", 3)
    expected = {(*map(str, atom.symbol.arguments), "edge") for atom in atoms} - facts

    result = hb.deduce(naive.graph_of(facts), rules)

    assert set(result.facts.rows()) == expected
    assert {edge: result.why(edge).depth for edge in (row[:3] for row in expected)} == Chased(
        facts, rules
    ).rounds


def test_friends_equals_duckdb(tmp_path):
    import duckdb

    facts = WORKLOADS["friends"].facts(4000)
    database = duckdb.connect()
    for (relation,), rows in facts.group_by("relation"):
        rows.select(s="subject", o="object").write_parquet(tmp_path / "rows.parquet")
        database.execute(f"CREATE TABLE {relation} AS FROM read_parquet(?)", [str(tmp_path / "rows.parquet")])
    WORKLOADS["friends"].duckdb(database)
    stored = facts.filter(relation="friend").select("subject", "object").rows()

    result = hb.deduce(facts, WORKLOADS["friends"].rules, threads=2)

    assert len(result.facts) > 5000
    assert set(result.facts.select("subject", "object").rows()) == set(
        database.execute("FROM friend").fetchall()
    ) - set(stored)


def test_a_long_chain_is_deduced_and_proved_without_recursion():
    result = hb.deduce(WORKLOADS["chain"].facts(20_000), WORKLOADS["chain"].rules)

    proof = result.why("reach(n0, n2000)")

    assert (len(result.facts), proof.depth, len(proof.to_dict()["steps"])) == (20_000, 2000, 4001)
    assert max(map(len, str(proof).splitlines())) < 200


def test_one_unknown_value_spreads_along_a_long_chain_in_linear_space():
    links = WORKLOADS["chain"].facts(30_000)
    rules = "?x.m = ?y.m :- next(?x, ?y).  same(?s, ?y) :- reach(?s, ?s), ?s.m = ?y.m."

    result = hb.deduce(links, rules, max_facts=1_000_000)

    assert result.facts.filter(kind="unknown")["object"].value_counts().rows() == [("#1", 30_001)]
    assert result.count("same") == 30_001
    assert len(result.why(Comparison(Attribute("n5", "m"), "=", Attribute("n25", "m"))).premises) == 20


def test_growing_every_array_many_times_in_one_round_takes_no_more_memory():
    tracemalloc.start()
    result = hb.deduce(WORKLOADS["chain"].facts(20_000), "?x.u = ?y.u, ?x.v, ?x.w :- next(?x, ?y).")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert len(result.facts) == 60_001
    assert peak < 200e6


def test_a_runaway_rule_is_stopped_and_named():
    rules = 'q(?x, ?y) :- next(?x, ?y).\n@name("all pairs") p(?x, ?y) :- *(?x), *(?y).'

    with pytest.raises(hb.HornbeamError, match=r"line 2: all pairs\nDeduction stopped at over 50,000 facts"):
        hb.deduce(WORKLOADS["chain"].facts(20_000), rules, max_facts=50_000)


def test_thousands_of_rules_compile_no_kernel():
    from hornbeam.matching import matcher

    graph = hb.example_graph()
    rules = hb.mine(graph, constants=True, min_pca=1)[:5000]

    result = hb.deduce(graph.to_frame().sample(fraction=0.95, seed=0), rules)

    assert len(rules) == 5000
    assert len(result.facts) > 0
    assert [len(kernel.entries) for kernel in (matcher.match, rounds.absorb, rounds.run_small_rounds)] == [
        1
    ] * 3
