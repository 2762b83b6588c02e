"""A small property graph whose whole truth is known."""

import polars as pl

from hornbeam.graph.columns import FACT_COLUMNS

ROLES = ["Engineer", "Seller", "Lawyer"]


def table(facts):
    return pl.DataFrame(sorted(facts), dict.fromkeys(FACT_COLUMNS, pl.String), orient="row")


def facts_in(frame):
    return frame[FACT_COLUMNS].rows()


def firm(people=144):
    """A team decides its people's town, role and floor. Each desk has one owner, who sits by it."""
    facts = set()
    for team in range(12):
        facts |= {(f"t{team}", "basedIn", f"{team % 6:03}", "edge"), (f"t{team}", "type", "Team", "label")}
    for number in range(people):
        person, team = f"p{number}", number % 12
        facts |= {
            (person, "memberOf", f"t{team}", "edge"),
            (person, "livesIn", f"{team % 6:03}", "edge"),
            (person, "pairsWith", f"p{(number + people // 2) % people}", "edge"),
            (f"t{team}", "owns", f"desk{number}", "edge"),
            (person, "sitsAt", f"desk{number}", "edge"),
            (person, "type", ROLES[team % 3], "label"),
            (person, "floor", f"0{team % 4}", "text"),
        }
    return facts
