import gzip
from dataclasses import replace

import polars as pl
import pytest

import hornbeam as hb
from hornbeam.io.files import RULE_ENDINGS
from hornbeam.io.rules.rule_set import as_rule_set

PROGRAM = r"""
@name("a \"b\"\t=> c") @confidence(0.25) @weight(-1e-12)
"a/b"(?x, "c\\d, e; f") :- "x => ?y"(?x, ?y), ?x != ?y.
?x.a = "rule" :- P(?x).
speaks(?x, welsh).
"""


def texts(rules):
    return [str(replace(rule, confidence=None)) for rule in rules]


@pytest.mark.parametrize("ending", [*RULE_ENDINGS, ".rules.gz"])
def test_rules_and_annotations_survive(tmp_path, ending):
    rules = hb.parse_rules(PROGRAM)
    rules.save(tmp_path / f"r{ending}")
    assert hb.read_rules(tmp_path / f"r{ending}") == rules


@pytest.mark.parametrize("ending", RULE_ENDINGS)
def test_measured_rules_come_back_with_rc_as_their_confidence(tmp_path, ending):
    rules = hb.RuleSet(
        hb.parse_rules("p(?x) :- q(?x)."), pl.DataFrame({"support": [3], "rc_confidence": [0.4]})
    )
    rules.save(tmp_path / f"r{ending}")
    back = hb.read_rules(tmp_path / f"r{ending}")
    assert back[0].confidence == 0.4
    assert ending == ".rules" or back.to_frame().equals(rules.to_frame())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("r.csv", 'Mined;;\nRule;Support;RC confidence;note\n"""a b""(?x) :- q(?x)";1.200;0,5;ok\n;;;\n'),
        ("r.tsv", 'rule\tsupport\trc_confidence\r\n"""a b""(?x) :- q(?x)."\t1200.0\t50%\r\n'),
    ],
)
def test_a_rule_table_after_a_spreadsheet(file, name, content):
    rules = hb.read_rules(file(name, content))
    assert (str(rules[0]), rules.measures["support"][0]) == ('@confidence(0.5) "a b"(?x) :- q(?x).', 1200)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("r.tsv", "rule\tsupport\np(a).\t1\np(a\t1\n"),
        ("r.tsv", "rule\tsupport\np(a).\t1\np(a).\tmany\n"),
        ("r.rules", "# ?a  p  ?b   => ?a  q  ?b\np(a).\np(?x) :- q("),
        ("r.txt", "Rule\tHead Coverage\tSupport\n?a  p  ?b   => ?a  q  ?b\t1\t1\n?a  p  ?b   => ?a  q"),
        ("r.txt", "2\t1\t0.5\tp(X,Y) <= q(X,Y)\n\n2\t1\t0.5\tp(X,Y) <= q(X"),
    ],
)
def test_a_bad_rule_is_reported_with_its_line(hornbeam, file, name, content):
    outcome = hornbeam("rules", "convert", file(name, content))
    assert (outcome.status, f"{name}, line 3" in outcome.err) == (2, True)


def test_amie_log(cases):
    rules = hb.read_rules(cases / "input/amie-log.txt")
    assert rules.to_frame().rows() == [
        ("memberOf(?a, ?b) :- leads(?a, ?b).", 8, 0.1, 10, 8, 0.8, 1.0, None, 1.0)
    ]


def test_amie_names_and_uncomputed_measures(file):
    rules = hb.read_rules(file("r", "?a  <in>  New York   => ?a  is  007\t0,5\t-14.0\t0.9\t14\t-1\t15\t-2\n"))
    assert texts(rules) == ['is(?a, "007") :- "<in>"(?a, "New York").']
    assert rules.measures.row(0) == (14, 0.5, None, 15, None, 0.9, None)


def test_anyburl_prior(cases):
    prior, rule = hb.read_rules(cases / "input/anyburl-empty-body.txt")
    assert (prior.is_prior, str(prior)) == (True, "@confidence(0.25) speaks(?x, welsh).")
    assert str(rule) == "@confidence(0.8) speaks(?x, ?y) :- learns(?x, ?y), ?x != ?y."


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("r(X,Y) <= s(A,X), t(A,Y)", "r(?x, ?y) :- s(?a, ?x), t(?a, ?y), ?x != ?y, ?x != ?a, ?y != ?a."),
        ("r(cy,Y) <= s(Y,A)", "r(cy, ?y) :- s(?y, ?a), ?y != ?a, ?y != cy, ?a != cy."),
        ("r(X,me_myself_i) <= s(X,cy)", "r(?x, ?x) :- s(?x, cy), ?x != cy."),
        ("r(X,A,_B_(c)) <= ", 'r(?x, "A,_B_(c)").'),
    ],
)
def test_anyburl_both_ways(file, caplog, theirs, ours):
    line = f"4\t2\t0.5\t{theirs}\n"
    rules = hb.read_rules(file("r", line))
    assert (texts(rules), rules.to_text("anyburl"), caplog.text) == ([ours], line, "")


def test_a_body_is_put_in_anyburls_order_and_its_narrower_meaning_is_told(caplog):
    rules = hb.parse_rules("@confidence(0.5) r(?a, ?b) :- t(?c, ?b), s(?a, ?c).")
    assert rules.to_text("anyburl") == "1000\t502\t0.5\tr(X,Y) <= s(X,A), t(A,Y)\n"
    assert "cannot hold 1 rule exactly" in caplog.text and "nominal" in caplog.text
    with pytest.raises(hb.HornbeamError, match="No rule is left"):
        rules.to_text("anyburl", exact=True)


@pytest.mark.parametrize(
    ("format", "rule"),
    [
        ("amie", "r(?x, ?y) :- s(?x, ?y), ?x != ?y."),
        ("amie", "r(?x, ?y) :- s(?x, ?y), P(?x)."),
        ("amie", 'r(?x, "?a") :- s(?x, ?y).'),
        ("amie", "r(?x, ?y), r(?y, ?x) :- s(?x, ?y)."),
        ("anyburl", "r(?x, ?y) :- s(?x, ?y), t(?x, ?y)."),
        ("anyburl", "r(?x, ?y) :- s(?x, ?y), ?x != c."),
        ("anyburl", "r(?x, ?y) :- *(?x, ?y)."),
        ("anyburl", "r(?x, A) :- s(?x, ?y)."),
        ("anyburl", "r(?x, me_myself_i) :- s(?x, ?y)."),
        ("anyburl", 'r(?x, "New York") :- s(?x, ?y).'),
    ],
)
def test_what_a_format_cannot_hold_is_listed(hornbeam, file, format, rule):
    outcome = hornbeam("rules", "convert", file("r.rules", f"p(?x, cy).\n{rule}"), "--to", format)
    assert (outcome.status, f"line 2: {rule}" in outcome.err) == (0, True)
    assert len(hb.read_rules(file("back", outcome.out))) == 1


def test_public_amie_files_survive(shared, tmp_path):
    for name in ("wn18rr-constants", "wn18rr-4-atoms", "yago2-sample"):
        rules = hb.read_rules(shared / f"reference/amie-{name}.tsv.gz")
        rules.save(tmp_path / "once", "amie")
        back = hb.read_rules(tmp_path / "once")
        assert back.measures.equals(rules.measures)
        assert [rule.head for rule in back[:1]] == [rule.head for rule in rules[:1]]
        assert back.to_text("amie") == rules.to_text("amie")


def test_a_public_anyburl_file_survives(shared, file):
    lines = (
        gzip.decompress((shared / "reference/anyburl-wn18rr.txt.gz").read_bytes()).decode().splitlines()[::10]
    )
    rules = hb.read_rules(file("theirs", "\n".join(lines)))
    back = hb.read_rules(file("ours", rules.to_text("anyburl")))
    assert len(back) == len(lines)
    assert back.measures.equals(rules.measures)
    assert [len(rule.body) for rule in back] == [len(rule.body) for rule in rules]


def test_a_rule_set_is_a_sequence():
    rules = hb.RuleSet(
        hb.parse_rules('p(a). p("<b>"). p(c).'), pl.DataFrame({"support": [1, 2, 3]}), cut_short=True
    )
    assert (len(rules), str(rules[-1]), rules[::-2].measures["support"].to_list()) == (3, "p(c).", [3, 1])
    assert "cut short" in repr(rules[:0]) and "&lt;b&gt;" in rules._repr_html_()
    assert hb.RuleSet([]).to_frame().columns[:2] == ["rule", "support"]


def test_as_rule_set(file):
    rules = hb.parse_rules("p(?x) :- q(?x).")
    path = file("r.rules", str(rules[0]))
    for source in (rules, rules[0], iter(rules), rules.to_frame(), path, str(path), str(rules[0])):
        assert as_rule_set(source) == rules
    with pytest.raises(hb.HornbeamError, match="no such file"):
        as_rule_set("absent.rules")


def test_anyburl_applies_what_is_written_as_it_was_meant(case):
    case("anyburl")

    lines = [hb.read_rules(name).to_text("anyburl").split("\t") for name in ("short-names.rules", "rc.tsv")]

    assert [line[3] for line in lines] == ["speaks(X,German) <= livesIn(X,DE)\n", "r(X,Y) <= s(X,Y)\n"]
    assert [int(line[1]) / (int(line[0]) + 5) for line in lines] == pytest.approx([0.9, 0.8], abs=0.001)
