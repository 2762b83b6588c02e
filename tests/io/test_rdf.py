import gzip
from collections import Counter, defaultdict

import pyoxigraph as ox
import pytest

import hornbeam as hb
from hornbeam.graph.values import XSD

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


def terms(path):
    """The triples of a file, with each blank node named by what surrounds it."""
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    triples = {tuple(quad.triple) for quad in ox.parse(data, ox.RdfFormat.TURTLE, base_iri="http://e.org/")}
    names = {}

    def name(term):
        return names.get(term, "") if isinstance(term, ox.BlankNode) else str(term)

    for _ in range(4):
        around = defaultdict(list)
        for subject, predicate, target in triples:
            around[subject].append((0, str(predicate), name(target)))
            around[target].append((1, str(predicate), name(subject)))
        names = {term: str(hash(tuple(sorted(found)))) for term, found in around.items()}
    return Counter(tuple(map(name, triple)) for triple in triples)


SPELLINGS = """@prefix x: <http://www.w3.org/2001/XMLSchema#> .
<u:a> <u:n> 1, 01, 1.0, 1e0, "1"^^x:byte, 0.5, "0.5"^^x:double, -0.0e0,
    "INF"^^x:float, "x"^^x:int, "1950"^^x:gYear .
<u:a> <u:t> true, "1"^^x:boolean, "2024-05-01T10:00:00+02:00"^^x:dateTime,
    "2024-05-01T08:00:00.0Z"^^x:dateTime .
<u:a> <u:r> <odd:one>, <http://e.org/Café>, <http://e.org/Cafe\u0301>, _:anonymous-1, [ <u:r> _:é ] ."""


@pytest.mark.parametrize("through", ["", "facts.tsv", "facts.xlsx"])
def test_the_same_terms_come_out(file, cases, tmp_path, through, caplog):
    spellings = SPELLINGS.replace("<u:", "<http://e.org/")
    for source in (file("a.ttl", spellings), cases / "faults/rdf-number-datatypes/g.ttl"):
        graph = hb.read(source)
        if through:
            hb.write(graph, tmp_path / through)
            graph = hb.read(tmp_path / through)
        hb.write(graph, tmp_path / "out.ttl", None if through else "http://base.org/")

        assert terms(tmp_path / "out.ttl") == terms(source)
    assert "duplicate" not in caplog.text


def test_every_public_file_comes_back_term_for_term(shared, tmp_path):
    for source in (sources := sorted((shared / "data").rglob("*.ttl*"))):
        hb.write(hb.read(source, base="http://e.org/"), tmp_path / "out.ttl", "http://e.org/")
        assert terms(tmp_path / "out.ttl") == terms(source), source
    assert len(sources) > 100


def test_a_rule_names_an_iri_as_it_is_written(case):
    case("iri-nfc")

    for name, target in (("Café", "b"), ("Cafe\u0301", "a")):
        for spelled in (f"<http://example.org/{name}>", f'"http://example.org/{name}"'):
            found = hb.deduce("g.nt", f"Hit(?y) :- *({spelled}, ?y).").facts
            assert found["subject"].to_list() == [f"http://example.org/{target}"]


def test_relative_iris_and_names_with_a_colon_go_under_the_base(case, hornbeam):
    case("relative-iri")

    assert "http://hornbeam.invalid/#ana\t" in hornbeam("convert", "rel.ttl").out
    assert "http://e.org/doc#ana\t" in hornbeam("convert", "rel.ttl", "--base", "http://e.org/doc").out
    assert hornbeam("convert", "colon.tsv", "-o", "o.nt", "--base", "http://b/").status == 0
    assert all(name.startswith("http://b/") for name in hb.read("o.nt").nodes)


def test_labels_that_look_like_those_of_another_file_stay_apart(file):
    graph = hb.read(file("a.ttl", "_:x_2 <u:r> [] ."), file("b.ttl", "_:x <u:r> _:anonymous-1, [] ."))

    assert len(graph.nodes) == 5
    assert len(hb.read(graph, graph).nodes) == 10


def test_deduced_facts_can_be_written_with_their_blank_nodes(case, hornbeam):
    case("blank-node-write-back")
    command = ["deduce", "g.ttl", "--rules", "r.rules", "-o", "new.ttl"]

    assert "--with-input" in hornbeam(*command).err
    assert "--with-input" not in hornbeam(*command, "--with-input").err
    graph = hb.read("new.ttl")
    assert (len(graph), len(graph.nodes), graph.label_count) == (3, 3, 1)


def test_rdf_type_in_a_rule_reads_and_gives_labels(case):
    case("rdf-type-rule")
    pet = ("http://example.org/tom", "type", "http://example.org/Pet", "label")

    assert hb.deduce("g.ttl", "r.rules").facts.rows() == [pet]
    assert hb.check("g.ttl", "r.rules").select("?x", "?d").rows() == [pet[::2]]


def test_ill_typed_literals_get_warnings(case):
    case("ill-typed-literals")

    warnings = " ".join(hb.info(hb.read("g.ttl")).warnings)

    assert all(
        f'"{text}"' in warnings for text in ("2023-02-31", "2022-07-01T06:00:00", "-4", "400.000", "300")
    )


def test_well_typed_literals_get_none(file):
    literals = {"date": "-0004-02-29Z", "time": "24:00:00", "duration": "-P1DT2.5S", "unsignedByte": "+255"}
    text = "".join(f'<u:a> <u:{name}> "{text}"^^<{XSD}{name}> .\n' for name, text in literals.items())

    assert not any("literal" in warning for warning in hb.info(hb.read(file("a.nt", text))).warnings)
