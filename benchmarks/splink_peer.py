"""Splink, set up by hand for each set. In its own environment: `python -P splink_peer.py SET FOLDER OUT`."""

import sys

import pandas as pd
import splink.comparison_library as cl
from splink import DuckDBAPI, Linker, SettingsCreator, block_on


def by_frequency(column):
    return cl.ExactMatch(column).configure(term_frequency_adjustments=True)


def papers(folder):
    """A row for each paper, with the names of its authors."""
    nodes = pd.read_csv(f"{folder}/nodes.csv", dtype=str)
    edges = pd.read_csv(f"{folder}/edges.tsv", sep="\t", names=["id", "relation", "object"])
    edges = edges[edges.relation == "author"].assign(
        name=lambda table: table.object.map(nodes.set_index("id").label)
    )
    authors = edges.sort_values("name").groupby("id").name.agg(", ".join).str.lower()
    table = nodes[nodes.type == "Paper"]
    return table.assign(title=table.label.str.lower(), authors=table.id.map(authors))


# The comparisons, the blocking rules, the rule whose pairs are surely one, and the blocks of the EM sessions.
SETTINGS = {
    "febrl3": (
        [
            cl.NameComparison("given_name"),
            cl.NameComparison("surname"),
            cl.DamerauLevenshteinAtThresholds("date_of_birth", [1, 2]),
            cl.DamerauLevenshteinAtThresholds("soc_sec_id", [2]),
            cl.JaroWinklerAtThresholds("address_1", [0.9]),
            *map(by_frequency, ["street_number", "postcode"]),
        ],
        [["soc_sec_id"], ["given_name"], ["surname"], ["date_of_birth"], ["postcode"]],
        ["soc_sec_id"],
        [["date_of_birth"], ["postcode"]],
    ),
    "historical-50k": (
        [
            cl.NameComparison("first_name"),
            cl.NameComparison("surname"),
            cl.DateOfBirthComparison("dob", input_is_string=True),
            cl.PostcodeComparison("postcode_fake"),
            *map(by_frequency, ["birth_place", "occupation"]),
        ],
        [
            ["first_name", "surname"],
            ["surname", "dob"],
            ["first_name", "dob"],
            ["postcode_fake"],
            ["dob", "birth_place"],
        ],
        ["first_name", "surname", "dob"],
        [["first_name", "surname"], ["dob"]],
    ),
    "dblp-acm": (
        [
            cl.JaroWinklerAtThresholds("title", [0.95, 0.88]),
            cl.JaroWinklerAtThresholds("authors", [0.9, 0.75]),
            cl.ExactMatch("year"),
        ],
        [["substr(title, 1, 12)"], ["authors"]],
        ["title", "year"],
        [["authors"], ["substr(title, 1, 12)"]],
    ),
}


def main(name, folder, out):
    table = papers(folder) if name == "dblp-acm" else pd.read_csv(f"{folder}/nodes.csv", dtype=str)
    comparisons, blocks, sure, sessions = SETTINGS[name]
    settings = SettingsCreator(
        link_type="dedupe_only",
        unique_id_column_name="id",
        comparisons=comparisons,
        blocking_rules_to_generate_predictions=[block_on(*block) for block in blocks],
    )
    linker = Linker(DuckDBAPI().register(table), settings)
    linker.training.estimate_probability_two_random_records_match([block_on(*sure)], recall=0.7)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=0)
    for block in sessions:
        linker.training.estimate_parameters_using_expectation_maximisation(block_on(*block))
    pairs = linker.inference.predict(threshold_match_probability=0.05).as_duckdbpyrelation()
    pairs.select("id_l AS subject, id_r AS object, match_probability AS score").write_csv(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
