"""Training examples for predictors, from a chase."""

from collections.abc import Sequence

import polars as pl

from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.explain.proof import Proof
from hornbeam.matching.matches import all_matches, distinct_matches
from hornbeam.rules.syntax import Predicts


def feedback_table(chase: Chase, conflicts: Sequence[Proof]) -> pl.DataFrame:
    """A prediction that a head enforced is true, and one that led to a conflict is false."""
    truths: dict[tuple[object, ...], bool] = {}
    for translation in chase.logic.translations:
        for literal in translation.rule.head:
            if isinstance(literal, Predicts):
                ends = translation.edge(literal.edge)[1:3]
                matches = all_matches(chase.base, translation.body, ends)
                pairs = distinct_matches(matches, 2, translation.rule, chase.max_facts)
                for subject, target in zip(*map(chase.base.vocabulary.nodes.decode, pairs.T), strict=True):
                    truths[subject, literal.edge.relation, target, literal.predictor] = True
    for leaf in (leaf for proof in conflicts for leaf in proof.leaves() if isinstance(leaf, Predicts)):
        truths[leaf.edge.subject, leaf.edge.relation, leaf.edge.object, leaf.predictor] = False
    schema = dict.fromkeys(["subject", "relation", "object", "predictor"], pl.String) | {"truth": pl.Boolean}
    return pl.DataFrame([(*key, truth) for key, truth in truths.items()], schema, orient="row").sort(*schema)
