"""What the axioms of OWL 2 RL and RDFS give."""

import pytest

import hornbeam as hb
from hornbeam.rules.syntax import format_literal
from tests.ontologies.worlds import EX, World, by_hornbeam, by_owlrl, turtle


def deduced(folder, axioms, facts, **options):
    return hb.deduce(turtle(folder, facts, "g.ttl"), ontology=turtle(folder, axioms), threads=1, **options)


def short(result):
    return {" ".join(cell.removeprefix(EX).split("#")[-1] for cell in row[:3]) for row in result.facts.rows()}


@pytest.mark.parametrize("seed", range(18))
def test_individuals_get_the_facts_that_owlrl_gives(seed, tmp_path):
    data, ontology = World(seed, anywhere=seed % 3 == 2).files(tmp_path)
    assert by_hornbeam(data, ontology) == by_owlrl(data, ontology)


def test_printed_rules_read_back_as_the_same_rules(tmp_path):
    for seed in range(30):
        _, ontology = World(seed, anywhere=True).files(tmp_path)
        rules = hb.ontology_rules(ontology)
        assert hb.parse_rules(rules.to_text()) == rules


ONE = '"1"^^xsd:nonNegativeInteger'
DENIED = "[] owl:sourceIndividual :x ; owl:assertionProperty :p ;"
CONTRADICTIONS = {
    "eq-diff1": (":p a owl:FunctionalProperty", ":x :p :y, :z . :y owl:differentFrom :z", 3),
    "eq-diff2": (":A a owl:Class", "[] a owl:AllDifferent ; owl:members (:x :y) . :y owl:sameAs :x", 6),
    "eq-diff3": (":A a owl:Class", "[] a owl:AllDifferent ; owl:distinctMembers (:x :x)", 5),
    "prp-irp": (":p a owl:IrreflexiveProperty . :q rdfs:subPropertyOf :p", ":x :q :x", 1),
    "prp-asyp": (":p a owl:AsymmetricProperty ; owl:inverseOf :q", ":x :p :y ; :q :y", 2),
    "prp-pdw": (":p owl:propertyDisjointWith :q", ":x :p 1 ; :q 1", 2),
    "prp-adp": ("[] a owl:AllDisjointProperties ; owl:members (:p :q :r)", ":x :p :y ; :r :y", 2),
    "prp-npa1": (":q rdfs:subPropertyOf :p", f"{DENIED} owl:targetIndividual :y . :x :q :y", 4),
    "prp-npa2": (":q rdfs:subPropertyOf :p", f"{DENIED} owl:targetValue 5 . :x :q 5", 4),
    "cls-nothing2": (":A rdfs:subClassOf owl:Nothing", ":x a :A", 1),
    "cls-com": (":A owl:complementOf :B", ":x a :A, :B", 2),
    "cls-maxc1": (":A rdfs:subClassOf [ owl:onProperty :p ; owl:maxCardinality 0 ]", ":x a :A ; :p 1", 2),
    "cls-maxqc1": (
        ":A rdfs:subClassOf [ owl:onProperty :p ; owl:maxQualifiedCardinality 0 ; owl:onClass :B ]",
        ":x a :A ; :p :y . :y a :B",
        3,
    ),
    "cls-maxqc2": (
        ":A rdfs:subClassOf [ owl:onProperty :p ; owl:maxQualifiedCardinality 0 ; owl:onClass owl:Thing ]",
        ":x a :A ; :p :y",
        2,
    ),
    "cax-dw": (":A owl:disjointWith :B . :p rdfs:range :B", ":x a :A . :y :p :x", 2),
    "cax-adc": (
        f"[] a owl:AllDisjointClasses ; owl:members ({' '.join(f':A{k}' for k in range(90))})",
        ":x a :A3, :A77",
        2,
    ),
    "dt-diff": (":p a owl:FunctionalProperty", ':x :p 1, "1"', 2),
    "dt-diff by cls-maxc2": (
        f":A rdfs:subClassOf [ owl:onProperty :p ; owl:maxCardinality {ONE} ]",
        ":x a :A ; :p 1, 2",
        3,
    ),
    "dt-not-type": (":p rdfs:range xsd:integer . :q rdfs:subPropertyOf :p", ':x :q "old"', 1),
}


@pytest.mark.parametrize("rule", CONTRADICTIONS)
def test_a_contradiction_is_a_conflict_with_a_proof_down_to_stored_facts(rule, tmp_path):
    axioms, facts, needed = CONTRADICTIONS[rule]
    result = deduced(tmp_path, f"{axioms} .", f"{facts} . :other a :C ; :p :another .")
    [proof] = result.conflict_proofs
    assert result.has_conflicts
    assert len(set(proof.leaves())) == needed, str(proof)
    assert "other" not in " ".join(map(format_literal, proof.leaves()))


@pytest.mark.parametrize(
    ("datatype", "good", "bad"),
    [
        ("xsd:integer", '5, "07"^^xsd:byte, 2.0, "x"^^:own', '2.5, "5", true, "x"^^xsd:integer'),
        ("xsd:unsignedByte", "0, 255", "-1, 256"),
        ("xsd:double", '1e3, "INF"^^xsd:double', '"1e3"'),
        ("xsd:string", '"a", "b"^^xsd:token', '"a"@en, 1, "2020-01-01"^^xsd:date'),
        ("xsd:NCName", '"a-b"', '"a:b", "1a"'),
        ("rdf:PlainLiteral", '"a", "a"@en', "1"),
        ("xsd:dateTime", '"2020-01-01T00:00:00+01:00"^^xsd:dateTimeStamp', '"2020-01-01T00:00:00"'),
        ("[ a rdfs:Datatype ; owl:intersectionOf (xsd:byte xsd:positiveInteger) ]", "1, 127", "0, 128"),
    ],
)
def test_values_are_judged_by_value_space(datatype, good, bad, tmp_path, caplog):
    axioms = f""":p rdfs:range {datatype} .
        [ owl:onProperty :q ; owl:someValuesFrom {datatype} ] rdfs:subClassOf :A ."""
    result = deduced(tmp_path, axioms, f":good :p {good} ; :q {good} . :bad :p {bad} ; :q {bad} .")
    assert result.conflicts["nodes"].to_list() == [":bad"] * len(bad.split(", "))
    assert short(result) == {"good type A"}
    assert not caplog.text


def test_the_result_has_no_trivia(tmp_path):
    axioms = """:A rdfs:subClassOf owl:Thing . :p a owl:FunctionalProperty . :q rdfs:domain owl:Thing .
        [ owl:unionOf (:A :B :C) ] rdfs:subClassOf :D, :E, :F ."""
    assert "local:A_or_B_or_C(?x)" in hb.ontology_rules(turtle(tmp_path, axioms)).to_text()
    assert short(deduced(tmp_path, axioms, ":x a :A ; :p :y ; :q :y .")) == {f"x type {k}" for k in "DEF"}
    assert short(deduced(tmp_path, axioms, ":x :p :y, :z .")) == {"y sameAs z", "z sameAs y"}


def test_restrictions_are_subclasses_by_their_fillers_and_properties(tmp_path):
    axioms = """:A rdfs:subClassOf [ owl:onProperty :p ; owl:someValuesFrom :B ] . :B rdfs:subClassOf :C .
        :D owl:equivalentClass [ owl:onProperty :p ; owl:someValuesFrom :C ] . :p rdfs:subPropertyOf :q .
        :E owl:equivalentClass [ owl:onProperty :q ; owl:someValuesFrom :C ] .
        :F owl:equivalentClass [ owl:onProperty :q ; owl:allValuesFrom :B ] .
        :G owl:equivalentClass [ owl:onProperty :p ; owl:allValuesFrom :B ] ."""
    result = deduced(tmp_path, axioms, ":x a :A . :y a :F . :z a :G .")
    assert short(result) == {"x type D", "x type E", "y type G"}


def test_only_equal_expressions_are_one_class(tmp_path):
    axioms = " ".join(
        f""":{name} owl:equivalentClass [ owl:onProperty :age ; owl:someValuesFrom
            [ a rdfs:Datatype ; owl:onDatatype xsd:int ; owl:withRestrictions ([ xsd:{facet} 18 ]) ] ] ."""
        for name, facet in (("Adult", "minInclusive"), ("Grown", "minInclusive"), ("Child", "maxExclusive"))
    )
    assert short(deduced(tmp_path, axioms, ":x a :Adult .")) == {"x type Grown"}


def test_a_type_may_be_an_anonymous_class(tmp_path):
    facts = ":x a [ owl:onProperty :p ; owl:allValuesFrom [ owl:intersectionOf (:A :B) ] ] ; :p :y ."
    assert short(deduced(tmp_path, ":A rdfs:subClassOf :C .", facts)) == {f"y type {k}" for k in "ABC"}


def test_long_and_circular_expressions_compile(tmp_path):
    many = [f":A{number}" for number in range(100)]
    axioms = f""":B owl:intersectionOf ({" ".join(many)}) .
        _:r owl:onProperty :p ; owl:allValuesFrom _:r ; rdfs:subClassOf :D . :C rdfs:subClassOf _:r ."""
    facts = f":x a {', '.join(many)} . :y a {', '.join(many[1:])}, :C ; :p :z . :z :p :w ."
    result = deduced(tmp_path, axioms, facts)
    result.save(tmp_path / "store")
    assert short(hb.open_store(tmp_path / "store")) == {"x type B", "y type D", "z type D", "w type D"}


def test_rdfs_has_only_hierarchies_domains_and_ranges(tmp_path, caplog):
    axioms = """:A rdfs:subClassOf :B ; owl:disjointWith :B . :p rdfs:subPropertyOf :q ; owl:inverseOf :r .
        :q rdfs:domain :A ; rdfs:range :C ."""
    result = deduced(tmp_path, axioms, ':x :p :y ; owl:sameAs :z . :w :p "v" .', profile="rdfs")
    assert short(result) == {"x q y", "w q v", "x type A", "x type B", "w type A", "w type B", "y type C"}
    assert not result.has_conflicts
    assert "2 of 6 axioms outside RDFS" in caplog.text


def test_facts_about_individuals_count_only_in_the_graph(tmp_path):
    ontology, data = (
        turtle(tmp_path, ":A rdfs:subClassOf :B . :y a :A ."),
        turtle(tmp_path, ":x a :A .", "g.ttl"),
    )
    assert short(hb.deduce(data, ontology=ontology)) == {"x type B"}
    assert short(hb.deduce([data, ontology], ontology=ontology)) == {"x type B", "y type B"}


def test_notices_tell_what_is_not_applied(tmp_path, caplog):
    axioms = """:o owl:imports :one, :two . :p a owl:ReflexiveProperty . :A rdfs:subClassOf :B,
        [ owl:onProperty :p ; owl:minCardinality 1 ], [ owl:unionOf (:B :C) ] ."""
    deduced(tmp_path, axioms, ":x a :Z . :Y rdfs:subClassOf :A .")
    for text in (
        "imports :one",
        "imports :two",
        "3 of 4 axioms outside OWL 2 RL",
        ":A rdfs:subClassOf (:p min 1)",
    ):
        assert text in caplog.text
    assert "1 axiom that the ontology lacks, such as :Y rdfs:subClassOf :A" in caplog.text
    assert "no axiom of" in caplog.text


def test_brick_gives_as_many_facts_as_reasonable(shared):
    folder = shared / "data" / "brick"
    result = hb.deduce(folder / "bldg12.ttl.gz", ontology=folder / "Brick.ttl.gz")
    own = result.facts.filter(result.facts["subject"].str.starts_with("http://buildsys.org/"))
    assert (len(own.filter(kind="label")), len(own.filter(kind="edge"))) == (5569, 2635)
