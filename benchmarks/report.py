"""How long a report with 10,000 findings of each kind takes to open in Chromium, and to use.

python -m benchmarks.report           # generated findings
python -m benchmarks.report codex-s   # and those of a public graph
"""

import argparse
import statistics
from pathlib import Path

import numpy as np
import polars as pl

import hornbeam as hb
from benchmarks.browser import complaints, set_screen, start_browser
from benchmarks.harness import HORNBEAM, OUT, data, print_table, run
from hornbeam.checking.decisions import before_merges
from hornbeam.graph.columns import EDGE, FACT_COLUMNS
from hornbeam.io.findings.columns import ADD, MERGE, NO_TEXT, REMOVE
from hornbeam.io.findings.ids import with_ids
from hornbeam.reporting.page import render_page
from hornbeam.reporting.survey import Survey

ROWS = 10_000
# The page's own clock starts with the navigation, and the second frame follows the first paint.
OPENED = "requestAnimationFrame(() => requestAnimationFrame(() => arguments[0](performance.now() / 1000)))"
USES = {
    "Accept": 'one(".accept").click()',
    "Search": 'one("[type=search]").value = "a"; one("[type=search]").dispatchEvent(new Event("input"))',
    "Open a node": 'one(".name.link").click()',
}
TIMED = """
const one = (selector) => document.querySelector(`#suggestions ${selector}`), started = performance.now();
%s;
document.body.offsetHeight;
return (performance.now() - started) / 1000;
"""


def generated_page() -> str:
    """No public graph has so many of every kind, so these are made up. Each names people of its own."""
    people = pl.select(n=pl.int_range(5 * ROWS)).with_columns(
        id=pl.format("person_{}", "n"),
        team=pl.format("team_{}", pl.col("n") // 20),
        town=pl.format("town_{}", pl.col("n") // 20 % 400),
        other=pl.format("town_{}", pl.col("n") % 399 + 400),
    )
    ends = [("id", "memberOf", "team"), ("id", "livesIn", "town"), ("team", "basedIn", "town")]
    edges = [people.select(subject=a, relation=pl.lit(name), object=b).unique() for a, name, b in ends]
    texts = {"name": "Person number {}", "email": "person{}@example.com", "phone": "555 01{}"}
    nodes = people.select(
        "id", label=pl.lit("Person"), **{k: pl.format(text, "n") for k, text in texts.items()}
    )
    graph = hb.read(edges, nodes=nodes)

    def findings(
        part: int, action: str, relation: str, target: str | pl.Series, reason: pl.Expr
    ) -> pl.DataFrame:
        table = people[part * ROWS :][:ROWS].with_columns(
            subject="id", relation=pl.lit(relation), object=target, kind=pl.lit(EDGE), reason=reason
        )
        scores = np.linspace(0.95, 0.05, ROWS)
        return with_ids(table.with_columns(score=scores, action=pl.lit(action), replacement=NO_TEXT))

    proof = pl.format("worksIn({id}, {town}) :- memberOf({id}, {team}), basedIn({team}, {town}).")
    rule = pl.lit("worksIn(?x, ?y) :- memberOf(?x, ?a), basedIn(?a, ?y).")
    rival = pl.format("The graph also has livesIn({id}, {town}), and one is usual.")
    conflicts = findings(2, REMOVE, "livesIn", "other", pl.lit("It breaks one home")).with_columns(
        position=0, tied_with=NO_TEXT, **{"?p": "subject", "?a": "town", "?b": "other"}
    )
    survey = Survey(
        before_merges(graph, None),
        findings(0, ADD, "worksIn", "town", proof).with_columns(rule=rule),
        findings(1, REMOVE, "livesIn", "other", rival),
        conflicts,
        findings(
            3, MERGE, "sameAs", people["id"][-ROWS:], pl.format('Similar: name "{id}". Shared: {town}.')
        ),
        conflicts.with_columns(object="town").select(*FACT_COLUMNS, "id"),
        hb.parse_rules('@name("one home") ?a = ?b :- livesIn(?p, ?a), livesIn(?p, ?b).'),
        [],
        {"conflict": ROWS, "duplicate": ROWS, "rule": 0},
        0.1,
    )
    return render_page(
        graph, survey, "Generated", [], version="", proposed=False, mined=True, estimated=True, top=ROWS
    )


def time_opening(page: Path) -> list[float]:
    """The size, the medians of five new tabs, and the number of errors and outside requests."""
    times = []
    with start_browser() as browser:
        for _ in range(5):
            browser.switch_to.new_window("tab")
            set_screen(browser, 1200, 900)
            browser.execute_cdp_cmd("Performance.enable", {})
            browser.get(page.as_uri())
            opened = browser.execute_async_script(OPENED)
            metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
            used = next(metric["value"] for metric in metrics if metric["name"] == "ProcessTime")
            times.append((opened, used, *(browser.execute_script(TIMED % use) for use in USES.values())))
        faults = complaints(browser, {page.as_uri()})
    return [page.stat().st_size / 1e6, *map(statistics.median, zip(*times, strict=True)), len(faults)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*")
    names = parser.parse_args().graphs
    OUT.mkdir(exist_ok=True)
    (OUT / "generated.html").write_text(generated_page(), "utf-8")
    for name in names:
        written = run(*HORNBEAM, "report", data(name), "--top", ROWS, "-o", OUT / f"{name}.html")
        print(
            f"{written.output.splitlines()[-1]} It took {written.seconds:.0f} s and {written.peak_mb:.0f} MB."
        )
    header = ["Findings", "File MB", "Open, s", "Open, CPU s", *(f"{use}, s" for use in USES), "Errors"]
    print_table(header, ([name, *time_opening(OUT / f"{name}.html")] for name in ["generated", *names]))


if __name__ == "__main__":
    main()
