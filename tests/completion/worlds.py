"""A graph whose whole truth is known."""

import numpy as np
import polars as pl

TRIPLE = ["subject", "relation", "object"]


def truth(people=300, seed=0):
    """Teams decide departments and, for most people, cities. Friendship is mutual, and likes are noise."""
    random, teams, facts = np.random.default_rng(seed), people // 10, []
    for team in range(teams):
        facts += [(f"t{team}", "partOf", f"d{team % 6}"), (f"t{team}", "basedIn", f"c{team % 7}")]
    for person in range(people):
        team, name = person % teams, f"p{person}"
        city = team % 7 if random.random() < 0.7 else random.integers(7)
        friend = f"p{(person + random.integers(1, people)) % people}"
        facts += [(name, "memberOf", f"t{team}"), (name, "worksIn", f"d{team % 6}")]
        facts += [(name, "livesIn", f"c{city}"), (name, "friend", friend), (friend, "friend", name)]
        facts += [(name, "likes", f"i{random.integers(40)}")]
    return pl.DataFrame(facts, TRIPLE, orient="row").unique(maintain_order=True)


def split(facts, share, seed=0):
    """The facts that stay, and those removed."""
    gone = np.random.default_rng(seed).random(len(facts)) < share
    return facts.filter(~gone), facts.filter(gone)


def are_in(suggestions, facts):
    known = set(facts.select(TRIPLE).rows())
    return np.array([row in known for row in suggestions.select(TRIPLE).rows()])
