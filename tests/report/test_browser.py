"""Reading a report in the browser."""

import pytest
from selenium.webdriver import ActionChains, Keys

import hornbeam as hb
from tests import naive
from tests.report.pages import data_of, spelled

MARKUP = ["<script>window.ran=1</script>", "</script><img src=x>", '"><b>&amp;', "{{ 7*7 }}<!--"]


def test_the_first_suggestion_is_open_with_its_proof_drawn(visit, example):
    data = data_of(example.html)
    proofs = [spelled(data, row["facts"]) for row in data["findings"]["suggestions"][:25]]

    page = visit(example.html)

    assert page.rows() == [f"Add {' '.join(proof[0][:3])}" for proof in proofs]
    assert set(page.texts(" svg .name")) == {name for fact in proofs[0] for name in fact[:3:2]}
    assert page.texts(" svg:first-child .caption") == [fact[1] for fact in proofs[0]]
    assert "of the true facts are missing at random" in page.one(" .intro").text


def test_the_slider_gives_the_score_at_the_cut_and_cuts_the_list(visit, example):
    scores = [row["score"] for row in data_of(example.html)["findings"]["suggestions"]]
    page = visit(example.html)

    page.one(" .cut input").send_keys(Keys.HOME, *[Keys.RIGHT] * 9)

    said = f"Cut at score {scores[9]:.2f}: the best 10. About {round(sum(scores[:10]))} should be true"
    assert page.one(" .cut output").text.startswith(said)
    assert len(page.rows()) == 10


def test_a_search_matches_whole_names_first_and_reads_reasons(visit, untrained):
    pairs = [("Cleo_Oak", "a"), ("Leo_Oakley", "b"), ("Léo_Oak", "c"), ("d", "e")]
    edges = [(x, "p", y) for x, y in pairs] + [(y, "q", "Léo_Oak" if x == "d" else "z") for x, y in pairs]
    page = visit(hb.report(edges, rules="@confidence(0.5) r(?x, ?y) :- p(?x, ?y), q(?y, ?z).").html)

    def found(query):
        page.one(" [type=search]").send_keys(Keys.CONTROL, "a", Keys.NULL, query)
        return [row.split()[1] for row in page.rows()]

    assert found("Leo_Oak") == found("leo oak") == ["Léo_Oak", "d", "Leo_Oakley"]
    assert found("akle") == ["Leo_Oakley"]
    assert found("zzz") == [] and page.one(" .board .empty").text == "Nothing matches."
    assert "not a probability" in page.one(" .cut").text and "should be true" not in page.one("main").text


def test_the_pager_stays_put_keeps_the_focus_and_goes_to_any_row(visit, example):
    page = visit(example.html)
    total = len(data_of(example.html)["findings"]["suggestions"])
    place = "return arguments[0].getBoundingClientRect().toJSON()"

    page.one(" .pager input").send_keys(Keys.CONTROL, "a", Keys.NULL, "251", Keys.ENTER)
    assert page.texts(" .opener")[0] == "251"
    page.one(" .pager input").send_keys(Keys.CONTROL, "a", Keys.NULL, str(total - 26), Keys.ENTER)
    page.browser.execute_script("scrollTo(0, 1000)")
    before = page.browser.execute_script(place, following := page.one(" .next"))
    ActionChains(page.browser, duration=0).click(following).click().perform()

    assert page.texts(" .opener") == [str(total - 1), str(total)]
    assert page.browser.execute_script(place, following) == pytest.approx(before, abs=1)
    assert page.browser.switch_to.active_element == following


def test_a_suggestion_and_its_rule_lead_to_each_other_and_back(visit, example):
    page = visit(example.html)
    page.one(" [type=search]").send_keys("knows")
    page.one(" .cut input").send_keys(Keys.LEFT)
    state = [" .row > .line", " .cut output", " .details h2"]
    before = list(map(page.texts, state))
    [rule] = page.texts(" .details code")

    page.one(" .details code").send_keys(Keys.ENTER)
    assert page.texts(" .details h2") == [rule]
    assert "no counter-example" in page.one(" .details").text
    uses = int(page.one(" .details .plain").text.split()[2])
    page.click(" .details .plain")
    assert page.one(" .pager [role=status]").text.endswith(f"of {uses}")
    assert page.one(" [type=search]").get_attribute("value") == ""

    page.browser.back()
    page.until(lambda: page.one("#rules").is_displayed())
    page.browser.back()
    page.until(lambda: list(map(page.texts, state)) == before)
    # A page with this handler is loaded again on Back, as it is once the browser has evicted it.
    page.browser.execute_script("addEventListener('unload', () => {})")
    page.browser.get("about:blank")
    page.browser.back()
    assert list(map(page.texts, state)) == before
    assert page.one(" [type=search]").get_attribute("value") == "knows"


def test_a_score_far_from_its_rules_confidence_is_explained(visit, example):
    data = data_of(example.html)
    rows, rules = data["findings"]["suggestions"], {k["rule"]: k.get("rc", 0) for k in data["rules"]}
    rank = next(n for n, row in enumerate(rows, 1) if rules.get(row.get("rule"), 0) > row["score"] + 0.4)
    page = visit(example.html)

    page.one(" .pager input").send_keys(Keys.CONTROL, "a", Keys.NULL, str(rank), Keys.ENTER)

    assert "though the rule is right for about" in page.one(" .details").text


def test_a_wrong_fact_shows_its_rival_and_its_row_and_a_node_its_findings(visit, example):
    page = visit(example.html)
    page.tab("doubts")
    page.one(" [type=search]").send_keys("Mina_Birch Lisbon")

    details = page.one(" .details").text
    assert "Its rival\nMina_Birch worksOn Project_Ember" in details
    assert "Source row\ncompany.tsv, line " in details

    page.click(" .headline .link")
    assert "mina.birch@example.com" in page.one("#node").text
    assert {"Remove Mina_Birch worksOn Lisbon", "Merge Birch, Mina into Mina_Birch"} < set(
        page.texts("#node .headline")
    )
    page.press(Keys.ESCAPE)
    page.until(lambda: page.browser.execute_script("return history.state.node") is None)
    page.browser.forward()
    page.until(page.one("#node").is_displayed)


@pytest.mark.parametrize(("width", "scheme"), [(320, "light"), (1200, "dark")])
def test_the_page_fits_the_screen_and_follows_its_colours(visit, example, width, scheme):
    page = visit(example.html, width, scheme)
    smallest_text = """
        const svg = [...document.querySelectorAll(".drawing svg")].find((k) => k.checkVisibility());
        return 12.5 * svg.getBoundingClientRect().width / svg.viewBox.baseVal.width"""

    for tab in ("suggestions", "doubts", "conflicts", "duplicates", "rules", "about"):
        page.tab(tab)
        if tab != "about":
            page.click(" .opener")
        assert page.browser.execute_script("return document.documentElement.scrollWidth") <= width
        assert tab != "doubts" or page.browser.execute_script(smallest_text) >= 10

    red = int(page.one("body").value_of_css_property("background-color").partition("(")[2].split(",")[0])
    assert (red < 128) == (scheme == "dark")


def test_selecting_text_does_not_open_its_row(visit, example):
    page = visit(example.html, 600)
    why, drag = page.one(" .row .why"), ActionChains(page.browser, duration=0)
    page.browser.execute_script("scrollTo(0, 300)")

    drag.move_to_element_with_offset(why, -100, 0).click_and_hold().move_by_offset(80, 0).release().perform()

    assert page.browser.execute_script("return String(getSelection())") and not page.texts(" .details")


def test_names_stay_text(visit, untrained):
    forward, backward, label, name = MARKUP
    people = [f"{MARKUP[number % 4]}{number}" for number in range(60)]
    pairs = list(zip(people[:30], people[30:], strict=True))
    facts = naive.edge_facts((a, forward, b) for a, b in [*pairs, (people[0], people[31])])
    facts |= naive.edge_facts((b, backward, a) for a, b in pairs[2:])
    facts |= {
        (people[0], "type", label, "label"),
        (people[1], "name", name, "text"),
        (people[1], name, name, "text"),
    }

    page = visit(hb.report(naive.graph_of(facts), title=forward).html)

    assert page.texts("h1") == [forward]
    assert f"Add {people[31]} {backward} {name}" in page.rows()
    page.tab("conflicts")
    assert f"Breaks: {forward} never leads from one node to two" in page.texts(" .why")
    page.click(" .headline .link")
    assert set(MARKUP) <= set(page.texts(".census td"))
    script = "return [window.ran, document.querySelectorAll('script, img, b').length]"
    assert page.browser.execute_script(script) == [None, 2]


def test_a_graph_with_nothing_to_report(visit):
    page = visit(hb.report([("a", "p", "b")]).html)

    page.press("ja")
    page.one("[role=tab]").send_keys(*[Keys.RIGHT] * 4)

    nouns = "suggestions", "doubtful facts", "conflicts", "duplicates", "rules"
    assert page.texts(".card.empty") == [f"There are no {noun}." for noun in nouns]
    assert page.one(" .empty").text == "No decisions to show."
