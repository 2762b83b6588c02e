"""The W3C's tests of SHACL Core."""

import hornbeam as hb
from benchmarks.shape_reports import results_in
from hornbeam.io.graphs.schema import read_schema
from hornbeam.shapes.model import SH

TEST = "http://www.w3.org/ns/shacl-test#"


def test_every_core_test_gives_its_report(shared, tmp_path):
    passed, failed = 0, []
    for path in sorted((shared / "data" / "w3c-shacl-core").glob("*/*.ttl")):
        if "sht:Validate" not in path.read_text():
            continue
        expected = read_schema(path)
        data, shapes = (
            path.with_name(expected.pairs(TEST + role)[0][1].rpartition("/")[2] or path.name)
            for role in ("dataGraph", "shapesGraph")
        )
        table = hb.check(data, shapes=shapes, report=tmp_path / "report.ttl", blame=False, threads=1)
        found = read_schema(tmp_path / "report.ttl")
        conforms = [report.pairs(SH + "conforms")[0][1] for report in (found, expected)]
        messages = [{text for _, text in report.pairs(SH + "resultMessage")} for report in (found, expected)]
        is_right = results_in(found) == results_in(expected) and len(table) == results_in(expected).total()
        if is_right and conforms[0] == conforms[1] and messages[0] >= messages[1]:
            passed += 1
        else:
            failed.append(path.name)
    assert (passed, failed) == (98, [])
