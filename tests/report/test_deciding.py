"""Deciding on the page, and what becomes of the decisions."""

import polars as pl
import pytest
from selenium.webdriver import Keys

import hornbeam as hb
from hornbeam.io.findings.columns import FINDINGS
from tests.judging.worlds import facts_in
from tests.report.pages import data_of

ONE_HOME = "?a = ?b :- livesIn(?p, ?a), livesIn(?p, ?b)."
HOMES = [("ana", "livesIn", "Bern"), ("ana", "livesIn", "Oslo")]
HOMES_OF_BO = [("bo", "livesIn", "Rome"), ("bo", "livesIn", "Graz")]


def raised(report):
    found = data_of(report.html)["findings"]
    return {row["id"] for tab, rows in found.items() if tab != "earlier" for row in rows}


def tap(page, selector):
    script = "arguments[0].scrollIntoView({block: 'center'}); return arguments[0].getBoundingClientRect()"
    box = page.browser.execute_script(script, page.one(selector))
    for kind, points in (("touchStart", [{"x": box["x"] + 9, "y": box["y"] + 9}]), ("touchEnd", [])):
        page.browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def test_decisions_survive_a_reload_drive_apply_and_are_not_raised_again(visit, example, company, hasty):
    page = visit(example.html)
    added, refused = (tuple(row.split()[1:]) for row in page.rows()[:2])
    page.press("araau", "kku")
    page.decide("doubts", "Remove Mina_Birch worksOn Lisbon", "accept")
    page.decide("doubts", "Remove Kira_Elm livesIn Porto", "reject")
    page.decide("conflicts", "Remove Jon_Birch reportsTo Xia_Pine", "reject")
    page.decide("conflicts", "Remove Yara_Rowan livesIn Lyon", "accept")
    assert any(note.startswith("Settled by Wrong #") for note in page.texts(" .bearing"))
    page.decide("duplicates", "Merge Typescript", "reject")
    page.one(" [type=search]").send_keys("Ada_Alder")
    tap(page, " .accept")
    page.until(lambda: page.tally() == "4 accepted, 4 rejected")

    page.browser.refresh()
    assert page.one(" .accept").get_attribute("aria-pressed") == "true"
    path, table = page.download()

    assert table.columns == FINDINGS and len(table) == 8
    repaired = hb.apply(company, path)
    facts = {fact[:3] for fact in facts_in(repaired.to_frame())}
    assert {added, ("Kira_Elm", "livesIn", "Porto"), ("Jon_Birch", "reportsTo", "Xia_Pine")} < facts
    assert not {refused, ("Mina_Birch", "worksOn", "Lisbon"), ("Yara_Rowan", "livesIn", "Lyon")} & facts
    assert "ada alder" not in repaired.nodes and "Typescript" in repaired.nodes

    second = hb.report(repaired, decisions=path)
    assert set(table["id"]) <= raised(example) and not set(table["id"]) & raised(second)
    page = visit(second.html, name="second.html")
    page.press("r")
    assert set(page.download()[1]["id", "decision"].rows()) > set(table["id", "decision"].rows())


def test_each_report_has_its_own_decisions_and_offers_those_of_its_last_version(visit):
    first, second = (hb.report([*HOMES, *more], constraints=ONE_HOME).html for more in ([], HOMES_OF_BO))
    visit(first).decide("conflicts", 0, "accept")

    assert visit(first, name="copy.html").tally() == "Nothing decided yet"
    assert not visit(second, name="other.html").one("#offer").is_displayed()
    assert visit(first).tally() == "1 accepted, 0 rejected"
    page = visit(second)
    assert page.tally() == "Nothing decided yet"
    page.click("#offer button")
    page.browser.refresh()
    assert page.tally() == "1 accepted, 0 rejected" and not page.one("#offer").is_displayed()


def test_a_tie_is_shown_as_one_and_either_fact_can_go(visit):
    page = visit(hb.report(HOMES, constraints=ONE_HOME).html)

    assert page.rows() == ["Remove ana livesIn Bern Tie"]
    assert page.texts(" .why") == ["Breaks: no node has more than one livesIn"]
    page.click(" [data-bulk=accept]")
    assert page.tally() == "Nothing decided yet"
    page.click(" .way button")

    assert page.texts(" .bearing") == ["Settled by Remove ana livesIn Oslo"]
    assert facts_in(hb.apply(HOMES, page.download()[0]).to_frame()) == [(*HOMES[0], "edge")]


def test_conflicts_with_one_cause_are_waived_together(visit):
    edges = [("ana", "boss", "ana"), *(("ana", "likes", name) for name in "xyz")]
    rules = "false :- boss(?a, ?a), likes(?a, ?b).\nfalse :- not boss(x, ana)."
    page = visit(hb.report(edges, constraints=rules).html)
    assert page.texts(" .why")[page.rows().index("Remove ana boss ana")].startswith("Breaks 3 times")

    page.click(" [data-bulk=reject]")

    assert hb.check(edges, rules, decisions=page.download()[0]).is_empty()


def test_contradictions_are_shown_before_the_download(visit, example, company):
    page = visit(example.html)
    page.decide("doubts", "Remove Mina_Birch worksOn Lisbon", "reject")
    page.decide("conflicts", "Remove Mina_Birch worksOn Lisbon", "accept")
    assert "contradicts Wrong #" in page.one("#message").text

    page.click("#download")
    assert page.texts("#contradictions .headline") == ["Remove Mina_Birch worksOn Lisbon"] * 2
    with pytest.raises(hb.HornbeamError, match="right, and another has it wrong"):
        hb.apply(company, page.download("#download-anyway")[0])

    page.click("#download")
    page.click("#contradictions [aria-pressed=true]")
    assert not page.one("#clashes").is_displayed()
    hb.apply(company, page.download("#download-anyway")[0])


def test_earlier_decisions_can_be_changed_and_may_then_contradict(visit, untrained):
    edges = [*((name, "p", "z") for name in "abc"), ("x", "q", "y"), ("w", "q", "y")]
    rows = [
        ("a", "sameAs", "b", "merge", None, "accept"),
        ("b", "sameAs", "c", "merge", None, "accept"),
        ("a", "sameAs", "c", "merge", None, "accept"),
        ("x", "q", "y", "replace", "z", "accept"),
        ("x", "q", "z", "add", None, "accept"),
    ]
    columns = ["subject", "relation", "object", "action", "replacement", "decision"]
    rule = "@confidence(0.5) r(?x, ?y) :- q(?x, ?y)."
    page = visit(hb.report(edges, rules=rule, decisions=pl.DataFrame(rows, columns, orient="row")).html)

    page.one(" [type=search]").send_keys("x")
    assert "Due to earlier decisions\nx q z" in (details := page.one(" .details").text)
    assert "the graph has" not in details
    page.decide("decided", "Merge a into c", "reject")
    assert page.one("#clashes").text == "3 contradict"
    page.decide("decided", "Add x q z", "reject")
    assert page.one("#clashes").text == "5 contradict"


def test_the_download_guards_formulas_and_keeps_odd_names(visit, untrained):
    names = ["=1+1", "-5", "@a", "'+b", 'c,"d"', "007", "Zoë"]
    edges = [(name, "p", "z") for name in names]
    page = visit(hb.report(edges, rules="@confidence(0.5) q(?x, ?y) :- p(?x, ?y).").html)

    page.one(" [data-bulk=accept]").send_keys(Keys.ENTER)
    path, table = page.download()

    assert set(table["subject"]) == {"'=1+1", "-5", "'@a", "''+b", *names[4:]}
    assert set(hb.apply(edges, path).to_frame().filter(relation="q")["subject"]) == set(names)


def test_a_notebooks_frame_says_that_it_keeps_nothing_and_still_downloads(visit, example):
    page = visit(f'<!doctype html><link rel="icon" href="data:,">{example._repr_html_()}')
    page.browser.switch_to.frame(0)

    page.decide("duplicates", 0, "accept")

    assert "cannot keep decisions" in page.one("#unkept").text
    assert page.download()[1]["action", "decision"].rows() == [("merge", "accept")]


def test_a_wrong_value_is_corrected_on_the_page(visit, untrained):
    nodes = pl.DataFrame({"id": ["ana", "bo", "cy"], "phone": ["none", "+47 1", "+47 2"]})
    graph = hb.read(HOMES, nodes=nodes)
    page = visit(hb.report(graph, constraints='false :- ?x.phone = "none".').html)
    page.tab("conflicts")

    page.one(" form input").send_keys('+47 3, "r"', Keys.ENTER)
    page.browser.refresh()

    assert page.tally() == "1 accepted, 0 rejected"
    assert page.texts(" .bearing") == ['Replaced with +47 3, "r"']
    path, table = page.download()
    assert table["replacement"].to_list() == ['\'+47 3, "r"']
    assert (
        hb.apply(graph, path).to_frame().filter(subject="ana", relation="phone")["object"][0] == '+47 3, "r"'
    )
    page.decide("conflicts", 0, "accept")
    page.decide("conflicts", 0, "accept")
    assert page.download()[1]["action"].to_list() == ["remove"]


def test_decisions_that_contradict_after_a_merge_are_shown(visit, untrained):
    rows = [("ana", "knows", "bo", "add", "yes"), ("anna", "knows", "bo", "add", "no")]
    rows += [("anna", "sameAs", "ana", "merge", "no")]
    earlier = pl.DataFrame(rows, ["subject", "relation", "object", "action", "decision"], orient="row")
    graph = [*HOMES, ("anna", "knows", "ana"), *HOMES_OF_BO]
    page = visit(hb.report(graph, decisions=earlier).html)
    assert not page.one("#clashes").is_displayed()

    page.decide("decided", "Merge", "accept")

    assert page.one("#clashes").text == "2 contradict"
