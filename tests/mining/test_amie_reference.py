"""Hornbeam against the rule files that AMIE wrote for public graphs."""

import pytest

import hornbeam as hb
from tests import naive


def counts(rules, columns):
    return dict(zip(map(naive.canonical, rules), rules.measures.select(columns).rows(), strict=True))


@pytest.mark.parametrize("name", ["codex-s", "fb15k-237", "kinship", "umls", "wn18rr", "yago2-sample"])
def test_exhaustive_results_agree_rule_for_rule(shared, name):
    theirs = hb.read_rules(shared / f"reference/amie-{name}.tsv.gz")
    ours = hb.mine(shared / f"data/{name}/train.tsv.gz", exhaustive=True, min_support=1)

    columns = ["support", "body_size", "pca_body_size"]
    assert counts(ours, columns) == counts(theirs, columns)
    assert len(ours) == len(theirs)


@pytest.mark.parametrize(
    ("name", "options"), [("4-atoms", {"max_atoms": 4}), ("constants", {"constants": True})]
)
def test_pruned_results_are_contained_in_ours(shared, name, options):
    theirs = hb.read_rules(shared / f"reference/amie-wn18rr-{name}.tsv.gz")
    ours = hb.mine(shared / "data/wn18rr/train.tsv.gz", exhaustive=True, min_support=1, **options)

    columns = ["support", "pca_body_size"]
    expected, found = counts(theirs, columns), counts(ours, columns)
    assert {key: found.get(key) for key in expected} == expected
