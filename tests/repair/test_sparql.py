"""Patches in SPARQL Update, run on Oxigraph."""

import pyoxigraph as ox
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from tests.profiles import scaled
from tests.repair.deciding import ODD, decisions, drawn_decisions, merge, repaired

EX = "http://example.org/"
START = f"@prefix : <{EX}> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n"
PEOPLE = """
:ana a :Person ; :age "041"^^xsd:int ; :name "Ana"@en, "Anna"@de ; :knows :bo {| :since 2001 |} ; :home [
    :city :oslo ; :lines ( "one" "two" ) ] .
:bo a :Person, :Chef ; :age 41 ; :note "a \\" # b" ; :knows :cy, :ana ; :home [ :city :oslo ] .
:cy :knows :bo {| :since 1999 |} ; :height 1.50 ; :home _:flat .
_:flat a :Flat ; :city :rome .
"""


def store_of(path):
    (store := ox.Store()).load(path=path)
    return store


def canonical(quads):
    (dataset := ox.Dataset(quads)).canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return sorted(map(str, dataset))


def patched(source, patch):
    (store := store_of(source)).update(patch.read_text())
    return store


def assert_same(store, graph, folder, **options):
    hb.write(graph, folder / "repaired.nt", **options)
    assert canonical(ox.Quad(*quad.triple) for quad in store) == canonical(store_of(folder / "repaired.nt"))


@pytest.fixture(scope="module", params=["ttl", "trig"])
def people(request, tmp_path_factory):
    source = tmp_path_factory.mktemp("rdf") / f"people.{request.param}"
    first, _, rest = PEOPLE.partition(":cy :knows")
    source.write_text(START + (PEOPLE if request.param == "ttl" else f":g {{ {first} }} :cy :knows{rest}"))
    return source, hb.read(source)


@scaled(6)
@given(data=st.data())
def test_a_patch_gives_the_repaired_graph(people, data):
    source, graph = people
    graph = repaired(graph, data.draw(drawn_decisions(graph)), patch := source.with_name("fixes.ru"))

    if graph is not None:
        assert_same(patched(source, patch), graph, source.parent)


def test_a_moved_fact_stays_in_its_named_graph(tmp_path):
    (source := tmp_path / "a.trig").write_text(START + ":g { :a :r :b } :h { :a :s :b . :c :r :b }")

    hb.apply(source, decisions(merge(EX + "a", EX + "c")), tmp_path / "fixes.ru")

    names = {tuple(term.value[-1] for term in quad) for quad in patched(source, tmp_path / "fixes.ru")}
    assert names == {tuple("crbg"), tuple("csbh"), tuple("crbh")}


def test_names_that_are_no_iris_go_under_the_base(tmp_path):
    graph, patch = hb.read([(ODD, "r > s", "b"), ("b", "r > s", "c }")]), tmp_path / "fixes.ru"
    chosen = decisions(merge("b", "c }"), ("add", ODD, "note", ODD, "text"))
    hb.write(graph, tmp_path / "a.nt", EX)

    with pytest.raises(hb.HornbeamError, match="base="):
        hb.apply(graph, chosen, patch)
    graph = hb.apply(graph, chosen, patch, base=EX)

    assert_same(patched(tmp_path / "a.nt", patch), graph, tmp_path, base=EX)


def test_a_blank_node_with_a_twin_is_refused(tmp_path):
    (source := tmp_path / "a.ttl").write_text(START + ":a :r _:x, _:y . _:x :n 1 . _:y :n 1 .")

    with pytest.raises(hb.HornbeamError, match="row 1: the facts of the blank node _:x do not tell it"):
        hb.apply(source, decisions(("remove", "_:x", EX + "n", "1", "number")), tmp_path / "fixes.ru")
