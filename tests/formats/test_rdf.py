import pytest

import hornbeam as hb

XML = """<?xml version="1.0" encoding="UTF-8"?>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://e.org/">
<rdf:Description rdf:about="http://e.org/a"><e:r>é</e:r></rdf:Description></rdf:RDF>"""


def test_abbreviated_turtle(cases):
    graph = hb.read(cases / "input/abbreviated.ttl")
    assert (graph.edge_count, graph.label_count, graph.value_count) == (3, 1, 2)
    assert "http://example.org/bo" in graph.nodes
    assert {("41", "number"), ("Ana Alder", "text@en")} <= set(graph.to_frame()["object", "kind"].rows())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.nt", '\ufeff<http://e.org/a> <http://e.org/r> "é" .\r\n'),
        ("a.nq", '<http://e.org/a> <http://e.org/r> "é" <http://e.org/g> .\n'),
        ("a.trig", '@prefix : <http://e.org/> . :g { :a :r "é" }'),
        ("a.rdf", XML),
        ("a.jsonld", '{"@context": {"@vocab": "http://e.org/"}, "@id": "http://e.org/a", "r": "é"}'),
    ],
)
def test_every_syntax_whole_and_cut_short(file, name, content):
    assert hb.read_facts(file(name, content)).rows() == [("http://e.org/a", "http://e.org/r", "é", "text")]
    with pytest.raises(hb.HornbeamError, match=name):
        hb.read(file(name, content[:-10]))


def test_blank_nodes_are_repeatable_and_private_to_their_file(file):
    path = file("a.ttl", "_:x <u:r> [] .")
    assert hb.read_facts(path).equals(hb.read_facts(path))
    assert len(hb.read(path, path).nodes) == 4


def test_a_context_in_another_file_is_not_loaded(file):
    file("context.jsonld", '{"@context": {"@vocab": "u:"}}')
    with pytest.raises(hb.HornbeamError, match="Nothing is fetched"):
        hb.read(file("a.jsonld", '{"@context": "context.jsonld", "@id": "u:a", "r": 1}'))


def test_bad_lines_can_be_skipped(file, caplog):
    path = file("a.nt", "<u:a> <u:r> <u:b> .\n<u:a> <u:r> <u c> .\n<u:a> <u:r> <u:d> .\n")
    assert len(hb.read(path, skip_bad_rows=True)) == 2
    assert "line 2" in caplog.text


def test_plain_names_need_a_base(hornbeam, file, tmp_path):
    source, target = file("a.csv", "Ana Alder,knows,a/b\n"), tmp_path / "a.nt"
    assert "--base" in hornbeam("convert", source, "-o", target).err
    assert hornbeam("convert", source, "-o", target, "--base", "http://e.org").status == 0
    assert target.read_text() == "<http://e.org/Ana%20Alder> <http://e.org/knows> <http://e.org/a%2Fb> .\n"
