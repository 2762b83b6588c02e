"""How long a report of 10,000 suggestions takes to write, and to open in Chromium.

python -m benchmarks.report codex-s
"""

import argparse
import statistics

from benchmarks.browser import set_screen, start_browser
from benchmarks.harness import HORNBEAM, OUT, data, print_table, run

# The page's own clock starts with the navigation, and the second frame follows the first paint.
OPENED = "requestAnimationFrame(() => requestAnimationFrame(() => arguments[0](performance.now() / 1000)))"
SEARCHED = """
const [box, started] = [document.querySelector("#suggestions input"), performance.now()];
box.value = "a";
box.dispatchEvent(new Event("input"));
document.body.offsetHeight;
return (performance.now() - started) / 1000;
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph")
    name = parser.parse_args().graph
    graph, page = data(name), OUT / f"{name}.html"
    written = run(*HORNBEAM, "report", graph, "--top", 10_000, "-o", page)
    print(written.output.strip())
    times = []
    with start_browser() as browser:
        set_screen(browser, 1200, 900)
        for _ in range(5):
            browser.get("about:blank")
            browser.get(page.as_uri())
            times.append((browser.execute_async_script(OPENED), browser.execute_script(SEARCHED)))
    opening, searching = zip(*times, strict=True)
    header = ["Graph", "Write, s", "Peak MB", "File MB", "Open, s", "Slowest of 5", "First search, s"]
    row = [name, written.seconds, written.peak_mb, page.stat().st_size / 1e6]
    print_table(header, [[*row, statistics.median(opening), max(opening), statistics.median(searching)]])


if __name__ == "__main__":
    main()
