"""Shapes against pySHACL."""

import random

import polars as pl
import pyshacl
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from benchmarks.shape_reports import results_in
from hornbeam.io.graphs.schema import read_schema
from hornbeam.shapes.model import SH
from tests.profiles import scaled
from tests.shapes.generating import PREFIXES, Generator

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")


def peer_report(data, shapes):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rdflib, "NORMALIZE_LITERALS", False)
        report = pyshacl.validate(str(data), shacl_graph=str(shapes))[1]
        report.serialize(path := data.with_name("peer.nt"), "nt", encoding="utf-8")
    return read_schema(path)


def generated_case(seed, folder):
    generator, data, shapes = Generator(seed), folder / "data.ttl", folder / "shapes.ttl"
    data.write_text(generator.graph())
    shapes.write_text(generator.shapes(20))
    table = hb.check(data, shapes=shapes, report=folder / "report.nt", blame=False, threads=1)
    return table, results_in(read_schema(folder / "report.nt")), results_in(peer_report(data, shapes))


@scaled(3)
@given(seed=st.integers(0, 10**6))
def test_generated_shapes_give_the_same_results_and_so_do_their_printed_rules(seed, tmp_path_factory):
    table, ours, theirs = generated_case(seed, folder := tmp_path_factory.mktemp("case"))
    assert ours == theirs

    rules = hb.shape_rules(folder / "shapes.ttl")
    printed = hb.parse_rules(rules.to_text())
    assert list(printed) == list(rules)
    broken = hb.check(folder / "data.ttl", printed, blame=False, threads=1)
    assert set(broken["rule"]) == set(table["rule"])


def staff():
    """Three hundred people who keep to many constraints, and a few who do not."""
    chance, lines = random.Random(0), [PREFIXES, ":Chief rdfs:subClassOf :Person . :boss a :Chief ."]
    lines += [f":t{k} a :Team ." for k in range(10)]
    for k in range(300):
        start, status = chance.randint(1, 50), chance.choice(["open", "paid"])
        lines.append(
            f':p{k} a :Person ; :code "AB{k:03}" ; :status "{status}" ; :start {start} ; '
            f":end {start + chance.randint(0, 9)} ; :team :t{k % 10} ; :mentor :p{(k + 1) % 300} ; "
            f':share {chance.randint(10, 90) / 100} ; :note "n{k % 70}"@en .'
        )
    lines.append(
        """
        :p1 :code "AB002" . :p3 :status "opne" . :p4 :start 9000 . :p5 :team :t6 . :p7 :mentor :p6 .
        :p9 :team :p1 . :p10 :code "x" . :p11 :note "other"@en . :p12 :note "autre"@fr . :lone a :Person .
        """
    )
    return "\n".join(lines)


@pytest.mark.parametrize("with_subclass", [False, True])
def test_proposed_shapes_find_the_violations_that_their_rules_find(tmp_path, hornbeam, with_subclass):
    data, shapes = tmp_path / "data.ttl", tmp_path / "shapes.ttl"
    data.write_text(staff() if with_subclass else staff().replace("rdfs:subClassOf", "rdfs:seeAlso"))
    assert hornbeam("constraints", data, "-o", shapes).status == 0
    names = [message.text for _, message in read_schema(shapes).pairs(SH + "message")]

    table = hb.check(data, rules := hb.constraints(data), blame=False).filter(pl.col("rule").is_in(names))
    nodes = table.select("rule", nodes=pl.concat_list(pl.col(r"^\?[xyz]$")).list.drop_nulls()).rows()
    report = peer_report(data, shapes)
    results = [node for _, node in report.pairs(SH + "result")]
    messages, foci = (report.by_subject(SH + part) for part in ("resultMessage", "focusNode"))
    found = {(messages[node][0].text, foci[node][0]) for node in results}

    assert len(names) >= 0.6 * len(rules)
    assert len({rule for rule, _ in found}) >= 10
    assert all(any((rule, node) in found for node in involved) for rule, involved in nodes)
    assert found <= {(rule, node) for rule, involved in nodes for node in involved}

    shapes.write_text(shapes.read_text() + ":mine a sh:NodeShape .")
    assert "edited" in hornbeam("constraints", data, "-o", shapes).err
