import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbeam import HornbeamError
from hornbeam.graph.values import Value
from hornbeam.rules.parser import parse_literal, parse_program, parse_query, parse_rule
from hornbeam.rules.syntax import (
    Attribute,
    Comparison,
    Contradiction,
    Different,
    Edge,
    Label,
    Predicts,
    Rule,
    Same,
    Variable,
    format_literal,
    format_rule,
)
from hornbeam.rules.validation import MAX_LITERALS, check_rule

X, Y = Variable("x"), Variable("y")

names = (
    st.text()
    | st.text('a1_ ."\\#?<>:-,()*@\n\u0301\u212b')
    | st.sampled_from(["true", "false", "predicts", "ex:a", "<a>", "?x", "*", "truer"])
)
terms = st.sampled_from([X, Y]) | names
numbers = st.integers() | st.floats(allow_nan=False, allow_infinity=False)
values = st.builds(Value.of, st.text() | st.booleans() | numbers) | st.builds(
    Value, st.sampled_from(["text@en", "text@pt-br", "http://example.org/unit#cm"]), names
)
edges = st.builds(Edge, names, terms, terms)
attributes = st.builds(Attribute, terms, names)


def literals(operators):
    return st.one_of(
        edges,
        attributes,
        st.builds(Label, names, terms),
        st.builds(Comparison, attributes, st.sampled_from(operators), attributes | values),
        st.builds(Predicts, names, edges),
        st.builds(Same, terms, terms),
    )


bodies = st.lists(
    literals(["=", "!=", "<", "<=", ">", ">="]) | st.builds(Different, terms, terms), max_size=4
)
rules = st.builds(
    Rule,
    st.lists(literals(["="]) | st.just(Contradiction()), min_size=1, max_size=2).map(tuple),
    bodies.map(lambda body: (Edge(None, X, Y), *body)) | st.just(()),
    st.none() | names,
    st.none() | st.floats(0, 1),
    st.none() | st.floats(allow_nan=False, allow_infinity=False),
)


@given(st.lists(rules, max_size=3))
def test_rules_survive_printing_and_parsing(program):
    assert parse_program("\n".join(map(format_rule, program))) == program


@given(edges)
def test_spacing_does_not_change_an_edge(edge):
    text = format_literal(edge)
    assert parse_literal(text) == parse_literal(text[:-1] + " ) .") == edge


def test_the_deduction_cases_parse(cases):
    sizes = {
        path.parent.name: len(parse_program(path.read_text())) for path in cases.glob("deduce/*/*.rules")
    }
    assert sizes.items() >= {"awards": 1, "clothing": 3, "friends": 1, "population": 2, "shop": 2}.items()


@pytest.mark.parametrize(
    ("text", "literal"),
    [
        ("5 < ?x.a", Comparison(Attribute(X, "a"), ">", Value("number", "5"))),
        ("?x.a=1.0.", Comparison(Attribute(X, "a"), "=", Value("number", "1"))),
        ('?x.a = "1"', Comparison(Attribute(X, "a"), "=", Value("text", "1"))),
        ("?x.a != false", Comparison(Attribute(X, "a"), "!=", Value("boolean", "false"))),
        ('?x.a = "Ana"@EN', Comparison(Attribute(X, "a"), "=", Value("text@en", "Ana"))),
        (
            '?x.a = "05"^^<http://www.w3.org/2001/XMLSchema#int>',
            Comparison(Attribute(X, "a"), "=", Value("http://www.w3.org/2001/XMLSchema#int", "05")),
        ),
        ('"Bo"."a b" >= Cy.<u:v#w>', Comparison(Attribute("Bo", "a b"), ">=", Attribute("Cy", "u:v#w"))),
        ('?x = "Bo"', Same(X, "Bo")),
        ("?x != Bo.", Different(X, "Bo")),
        ("*(?x)", Label(None, X)),
        ('"*"(?x, "#") # a comment', Edge("*", X, "#")),
        ("falsely(?x)", Label("falsely", X)),
    ],
)
def test_literals(text, literal):
    assert parse_literal(text) == literal


def test_comparisons_without_spaces_are_not_iris():
    assert parse_rule("false:-?x.a<5,?y.b>3.") == parse_rule("false :- ?x.a < 5, ?y.b > 3.")


def test_prefixes_annotations_and_origins():
    text = """@prefix ex: <http://e.org/#> . @prefix : <u:> .
    @weight(-1.2) @name("n")
    @confidence(1) ex:r(?x, :b) :- ?x.ex:age.# done
    speaks(?x, welsh). knows(a, b)."""
    rule, prior, fact = parse_program(text, "p.rules")
    assert rule == Rule(
        (Edge("http://e.org/#r", X, "u:b"),), (Attribute(X, "http://e.org/#age"),), "n", 1, -1.2
    )
    assert (rule.origin, fact.origin) == ("p.rules, line 3", "p.rules, line 4")
    assert prior.is_prior and not fact.is_prior


@pytest.mark.parametrize("text", ['r("Málaga", a)', 'r( "Málaga",a)'])
def test_typed_names_are_normalised(text):
    assert parse_literal(unicodedata.normalize("NFD", text)).subject == "Málaga"


def test_queries():
    assert parse_query("livesIn(Ava, ?)") == ("Ava", "livesIn", None)
    assert parse_query('"a b"(?who, "?").') == (None, "a b", "?")
    for text in ("r(?, ?)", "r(a, b)"):
        with pytest.raises(HornbeamError, match="exactly one end"):
            parse_query(text)


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ("p(?x, »?z) :- q(?x, ?y).", "?z is in no label"),
        ("p(?x) :- q(?x), ?x != »?y.", "?y is in no label"),
        ("»*(?x) :- q(?x).", "wildcard"),
        ("p(?x), »?x != ?y :- q(?x, ?y).", "cannot enforce"),
        ("»?x.a < 5 :- q(?x).", "cannot enforce"),
        ("p(?x) :- q(?x), »false.", "Make it the head"),
        ("p(?x) :- q(?x), ?x.a = »red.", '"red"'),
        ("p(?x) :- q(?x, ?y), »?x < ?y.", "no order"),
        ("p(?x) :- q(?x), »?x = 5.", "attribute"),
        ("p(?x) :- q(?x, »007).", '"007"'),
        ("p(?x) :- q(?x, »true).", '"true"'),
        ("p(?x) :- q(?x, New »York).", "quotes"),
        ("p(?x) :- q(?x, »'a').", "straight double quotes"),
        ('p(?x) :- q(?x, »"a).', "never closed"),
        ('p(?x) :- q(?x, "a»\\q").', "escape"),
        ("p(?x) :- q(?x, a, »b).", "an edge has two"),
        ("p(?x) :- q(?x) »r(?x).", "comma"),
        ("p(?x) :- q(?x)»; r(?x).", "no `or`"),
        ("p(»?x) :- not q(?x).", "binds nothing"),
        ("»p(?) :- q(?x).", "new variable"),
        ("p(?x) :- q(?x), ?x.a > »?z.", "Nothing in the body binds ?z"),
        ("p(?x) :- q(?x), not { r(?x, ?y), ?y != »?z }.", "binds ?z"),
        ("p(?x) :- q(?x), ?x.a = »?v, r(?x, ?v).", "is a node"),
        ("p(?x) :- q(?x), ?x.a = ?v, »?v = Bob.", "is a value"),
        ("p(?x) :- r(?x, ?y) as ?e, q(»?e).", "is an edge"),
        ("»?e.a = 1 :- r(?x, ?y) as ?e.", "edge's properties"),
        ("»not p(?x) :- q(?x).", "cannot enforce"),
        ("p(?x) :- q(?x), »?x.a += 1.", "stands in a head"),
        ('p(?x) :- »?x.a matches "(".', "unclosed group"),
        ('p(?x) :- »?x.a matches "(a)\\\\1".', "not supported"),
        ("p(?x) :- »?x.a matches ?x.b.", "quoted text"),
        ("p(?x) :- »year(?x.a, 2) > 1.", "takes 1 argument, not 2"),
        ("p(?x) :- »yer(?x.a) > 1.", 'mean "year"'),
        ("p(?x) :- q(?x), »length(?x) > 1.", "is a node"),
        ('p(?x) :- »?x.a + "1" > 2.', "is a text"),
        ('p(?x) :- »?x.a = month("May").', "takes a date"),
        ("p(?x) :- q(?x), »sum{?y : r(?x, ?y)} > 1.", "takes a number"),
        ("p(?x) :- q(?x), »avg{?y.a : r(?x, ?y)} > 1.", "mean"),
        ("p(?x) :- ?x.a»+1 > 1.", "space on each side"),
        ("p(?x) :- q(?x), count{?y»:r(?x, ?y)} > 1.", "colon"),
        ("p(?x) :- ?x.a »not in [1].", "whole literal"),
        ("@merge »p(?x) :- q(?x).", "before a key"),
        ('@severity(»"fatal") false :- q(?x).', "warning"),
        ("p(?x) <»- q(?x).", "head :- body"),
        ("p(?x) :- q(?x)»", "final `.`"),
        ("p(?x) :- q(?x), ?x.a = »1e999.", "finite"),
        ("p(?x) :- predicts(m, »q(?x)).", "about an edge"),
        ("p(?x) :- »ex:q(?x).", "not declared"),
        ("@confidence(»80) p(a).", "from 0 to 1"),
        ('@name("a") »@name("b") p(a).', "two @name"),
        ("»@priority(1) p(a).", "annotations are"),
    ],
)
def test_an_error_points_at_its_token(marked, words):
    with pytest.raises(HornbeamError) as caught:
        parse_program("ok(a).\n" + marked.replace("»", ""), "f.rules")
    message, line, caret = str(caught.value).split("\n")
    assert message.startswith("f.rules, line 2: ") and words in message
    assert (line.strip(), caret.index("^") - 4) == (marked.replace("»", ""), marked.index("»"))


@given(st.data())
def test_a_mistyped_rule_parses_or_is_explained(data):
    text = '@name("n") r(?x, <u:a>), ?x.a = 1.5 :- predicts(m, s(?x, ?y)), ?x != ?y, ?y.b < "t"@en.'
    at = data.draw(st.integers(0, len(text)))
    try:
        found = parse_program(text[:at] + data.draw(st.text('(),.?" \n:@x1', max_size=2)) + text[at + 2 :])
    except HornbeamError as error:
        assert str(error).endswith("^")
    else:
        assert parse_program(" ".join(map(str, found))) == found


def test_variables_are_bound_by_attributes_and_predictions():
    assert len(parse_rule("r(?x, ?y) :- ?x.a < ?z.b, predicts(m, s(?x, ?y)).").variables) == 3


def test_the_limit_on_literals():
    check_rule(Rule((Label("p", X),), (Label("q", X),) * (MAX_LITERALS - 1)))
    with pytest.raises(HornbeamError, match="limit is 64"):
        check_rule(Rule((Label("p", X),), (Label("q", X),) * MAX_LITERALS))


def test_reading_and_printing_leave_heavy_libraries_unloaded(cases):
    code = f"""
import sys, hornbeam as hb
from hornbeam.rules.syntax import Edge
hb.read({str(cases / "input/header.tsv")!r}), hb.RuleSet([hb.Rule((Edge("r", "a", "b"),))]).to_frame()
heavy = {{"lark", "pyoxigraph", "numba", "rich", "fastexcel", "xlsxwriter", "pandas"}}
print(sorted(heavy & set(sys.modules)))"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
