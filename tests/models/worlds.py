"""Generated graphs whose truth is known."""

import numpy as np

import hornbeam as hb


def split(triples, share, seed=0):
    """A graph, and the facts that were left out of it."""
    triples = sorted(set(triples))
    left_out = np.random.default_rng(seed).random(len(triples)) < [share(triple) for triple in triples]
    return hb.read(t for t, out in zip(triples, left_out, strict=True) if not out), [
        t for t, out in zip(triples, left_out, strict=True) if out
    ]


def towns(seed=0, people=240, prefix=""):
    """People live where their firm is, and speak the language of the land they were born in."""
    random = np.random.default_rng(seed)
    firms = random.integers(12, size=30)
    triples = [(f"{prefix}firm{firm}", "basedIn", f"{prefix}town{town}") for firm, town in enumerate(firms)]
    for number in range(people):
        person, firm, land = f"{prefix}p{number}", random.integers(30), random.integers(6)
        triples += [
            (person, "worksAt", f"{prefix}firm{firm}"),
            (person, "livesIn", f"{prefix}town{firms[firm]}"),
            (person, "bornIn", f"{prefix}land{land}"),
            (person, "speaks", f"{prefix}language{land}"),
        ]
    return split(triples, lambda triple: 0.15 * (triple[1] in ("livesIn", "speaks")), seed)


def noise(nodes=100, facts=1500):
    rows = np.random.default_rng(1).integers([nodes, 2, nodes], size=(facts, 3))
    return split([(f"n{s}", f"r{r}", f"n{o}") for s, r, o in rows], lambda triple: 0.2)
