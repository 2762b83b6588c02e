"""Shapes against pySHACL."""

import pyshacl
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from benchmarks.shape_reports import results_in
from hornbeam.io.graphs.schema import read_schema
from tests.profiles import scaled
from tests.shapes.generating import Generator


def peer_results(data, shapes):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rdflib, "NORMALIZE_LITERALS", False)
        report = pyshacl.validate(str(data), shacl_graph=str(shapes))[1]
        report.serialize(path := data.with_name("peer.nt"), "nt", encoding="utf-8")
    return results_in(read_schema(path))


def generated_case(seed, folder):
    generator, data, shapes = Generator(seed), folder / "data.ttl", folder / "shapes.ttl"
    data.write_text(generator.graph())
    shapes.write_text(generator.shapes(20))
    table = hb.check(data, shapes=shapes, report=folder / "report.nt", blame=False, threads=1)
    return table, results_in(read_schema(folder / "report.nt")), peer_results(data, shapes)


@scaled(5)
@given(seed=st.integers(0, 10**6))
def test_generated_shapes_give_the_same_results_and_so_do_their_printed_rules(seed, tmp_path_factory):
    table, ours, theirs = generated_case(seed, folder := tmp_path_factory.mktemp("case"))
    assert ours == theirs

    rules = hb.shape_rules(folder / "shapes.ttl")
    printed = hb.parse_rules(rules.to_text())
    assert list(printed) == list(rules)
    broken = hb.check(folder / "data.ttl", printed, blame=False, threads=1)
    assert set(broken["rule"]) == set(table["rule"])
