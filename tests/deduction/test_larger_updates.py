"""Graphs large enough that tables are hashed, arenas grow and threads join in."""

import random

import pytest

import hornbeam as hb
from tests import naive
from tests.deduction.naive_chase import plain_rows

RULES = """
t(?x, ?y) :- p(?x, ?y).
t(?x, ?z) :- t(?x, ?y), p(?y, ?z).
q(?y, ?x) :- q(?x, ?y).
A(?y) :- A(?x), q(?x, ?y).
B(?x) :- p(?x, ?y), B(?y), ?x.u < ?y.u.
?x.v = ?y.v :- r(?x, ?y).
s(?x, ?y) :- ?x.v = ?y.v, q(?x, ?y).
s(?x, ?z) :- *(?x, ?y), r(?y, ?z).
s(n1, ?y) :- A(?y).
""".strip().splitlines()


def random_facts(generator, count, nodes):
    """Mostly within groups of twenty nodes, with a few hubs."""
    for node in generator.choices(range(nodes), k=count):
        near = (
            node // 20 * 20 + generator.randrange(20) if generator.random() < 0.97 else generator.randrange(5)
        )
        edge = (generator.choice("ppqqr"), f"n{near}", "edge")
        label, value = (
            ("type", generator.choice("AB"), "label"),
            (generator.choice("uuuv"), f"{near % 6}", "number"),
        )
        yield f"n{node}", *generator.choice([*[edge] * 5, label, value])


@pytest.mark.parametrize("seed", range(5))
def test_batches_of_every_size_equal_a_fresh_chase_through_a_store(tmp_path, seed):
    generator = random.Random(seed)
    rules, facts = "\n".join(generator.sample(RULES, 6)), set(random_facts(generator, 6000, 3000))
    result = hb.deduce(naive.frame_of(facts), rules, threads=1 + seed)
    result.save(tmp_path / "store", keep_going=True)
    for step, size in enumerate(generator.sample([3, 60, 600, 600, 4000], 5)):
        result = hb.open_store(tmp_path / "store") if step % 2 == 0 else result
        add, remove = set(random_facts(generator, size, 3300)), set(generator.sample(sorted(facts), size))
        before, facts = plain_rows(result.facts), facts - remove | add

        changes = result.update(add=naive.frame_of(add), remove=naive.frame_of(remove))

        assert result.facts.equals(hb.deduce(naive.frame_of(facts), rules).facts)
        after = plain_rows(result.facts)
        expected = [(*row, "added") for row in after - before] + [(*row, "removed") for row in before - after]
        assert changes.rows() == sorted(expected)
