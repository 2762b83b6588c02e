import pytest
from selenium.webdriver import Keys

import hornbeam as hb
from tests import naive

MARKUP = ["<script>window.ran=1</script>", "</script><img src=x>", '"><b>&amp;', "{{ 7*7 }}<!--"]


@pytest.fixture(scope="module")
def rules():
    return hb.mine(hb.example_graph(), relation=["worksIn", "livesIn", "memberOf", "speaks"])


@pytest.fixture(scope="module")
def example(rules):
    return hb.report(hb.example_graph(), rules=rules, top=100)


def one(page, selector):
    return page.find_element("css selector", selector)


def texts(page, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((found) => found.textContent.trim())"
    return page.execute_script(script, selector)


def test_the_first_suggestion_is_open_with_its_proof_drawn(visit, example, rules):
    best = hb.complete(hb.example_graph(), rules=rules, top=100)
    subject, relation, target, reason = best["subject", "relation", "object", "reason"].row(0)
    [proof] = hb.parse_rules(reason)

    page = visit(example.html)

    assert texts(page, "#suggestions .opener") == [" ".join(row[:3]) for row in best.head(10).rows()]
    assert set(texts(page, "#suggestions .name")) == {subject, target}.union(
        *((edge.subject, edge.object) for edge in proof.body)
    )
    assert texts(page, "#suggestions .caption") == [relation, *(edge.relation for edge in proof.body)]
    one(page, "#plot input").send_keys(Keys.END)
    assert f"best 100, about {round(best['score'].sum())} should" in one(page, "#plot output").text


def test_lists_sort_search_and_turn_pages(visit, example, rules):
    rules = rules.to_frame()
    page = visit(example.html)

    support = one(page, "#rules th:nth-child(3) button")
    for expected in (rules["support"].sort(descending=True), rules["support"].sort()):
        support.click()
        assert texts(page, "#rules .row td:nth-child(3)") == list(map(str, expected[:10]))
    one(page, "#rules .next").click()
    assert texts(page, "#rules .row td:nth-child(3)") == list(map(str, expected[10:20]))

    one(page, "#rules input").send_keys("WORKSIN partof")
    wanted = {rule for rule in rules["rule"] if "worksIn" in rule and "partOf" in rule}
    assert wanted and set(texts(page, "#rules .opener")) == wanted
    one(page, "#rules input").send_keys(" zzz")
    assert texts(page, "#rules [role=status]") == ["Nothing matches."]


def test_the_keyboard_leads_from_a_suggestion_to_its_rule(visit, example):
    page = visit(example.html)

    for position in (1, 3):  # Closes the first row, and opens the second.
        one(page, f"#suggestions .row:nth-child({position}) .opener").send_keys(Keys.ENTER)
    link = one(page, "#suggestions .details:not([hidden]) a")
    link.send_keys(Keys.ENTER)

    assert page.switch_to.active_element.get_attribute("textContent") == link.get_attribute("textContent")
    assert "Counter-examples" in texts(page, "#rules .details:not([hidden]) h3")


def test_back_and_forward_leave_the_controls_and_the_lists_in_step(visit, example):
    page = visit(example.html)
    one(page, "#plot input").send_keys(Keys.HOME)
    one(page, "#rules input").send_keys("speaks")
    # A page with this handler is loaded again on Back, as it is once the browser has evicted it.
    page.execute_script("addEventListener('unload', () => {})")

    page.get("about:blank")
    page.back()

    assert f"best {one(page, '#plot input').get_attribute('value')}," in one(page, "#plot output").text
    is_searched = one(page, "#rules input").get_attribute("value") == "speaks"
    assert all("speaks" in rule for rule in texts(page, "#rules .opener")) == is_searched


def test_a_tie_is_shown_as_one(visit):
    homes = [("ana", "livesIn", "Bern"), ("ana", "livesIn", "Oslo")]

    page = visit(hb.report(homes, constraints="?a = ?b :- livesIn(?p, ?a), livesIn(?p, ?b).").html)

    assert texts(page, "#conflicts .opener") == ["ana livesIn Bern (a tie)"]


def test_conflicts_name_the_fact_to_blame(visit, example):
    page = visit(example.html)

    assert {"Mina_Birch worksOn Lisbon", "Jon_Birch reportsTo Xia_Pine"} < set(
        texts(page, "#conflicts .opener")
    )


@pytest.mark.parametrize(("width", "scheme"), [(320, "light"), (390, "dark"), (1200, "dark")])
def test_the_page_fits_the_screen_and_follows_its_colours(visit, example, width, scheme):
    page = visit(example.html, width, scheme)

    assert page.execute_script("return document.documentElement.scrollWidth") <= width
    red = int(one(page, "body").value_of_css_property("background-color").partition("(")[2].split(",")[0])
    assert (red < 128) == (scheme == "dark")


def test_names_stay_text(visit):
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

    page = visit(hb.report(naive.graph_of(facts), title=forward).html, 390)

    assert texts(page, "h1") == [forward]
    assert f"{people[31]} {backward} {name}" in texts(page, "#suggestions .opener")
    assert f"{forward} never leads from one node to two" in texts(page, "#conflicts .minor")
    assert set(MARKUP) <= set(texts(page, ".census td"))
    assert page.execute_script("return [window.ran, document.querySelectorAll('script, img, b').length]") == [
        None,
        2,
    ]


def test_scores_from_too_little_data_are_not_shown_as_probabilities(visit):
    edges = [(f"a{n}", relation, f"b{n}") for n in range(9) for relation in "pq"][1:]

    shown = one(visit(hb.report(edges).html), "main").text

    assert "a0 p b0" in shown and "not a probability" in shown
    assert "should be true" not in shown and "Expected precision" not in shown


def test_a_graph_with_nothing_to_report(visit):
    page = visit(hb.report([("a", "p", "b")]).html)

    assert texts(page, "section .empty") == [
        f"There are no {n}." for n in ("suggestions", "doubts", "conflicts", "rules")
    ]


def test_the_page_works_in_a_notebooks_frame(visit, example):
    page = visit(f'<!doctype html><link rel="icon" href="data:,">{example._repr_html_()}')

    page.switch_to.frame(0)
    one(page, "nav a[href='#rules']").click()

    assert len(texts(page, "#rules .row")) == 10
    assert page.execute_script("return scrollY") > 0
    page.switch_to.default_content()
