"""How long a report of 10,000 suggestions takes to write, and to open in Chromium.

python -m benchmarks.report codex-s
"""

import argparse
import statistics
from pathlib import Path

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


def time_opening(page: Path) -> list[float]:
    """Seconds to open a page in a new tab, the CPU seconds of its process by then, and seconds to search."""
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
            times.append((opened, used, browser.execute_script(SEARCHED)))
    return [statistics.median(column) for column in zip(*times, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph")
    name = parser.parse_args().graph
    graph, page = data(name), OUT / f"{name}.html"
    written = run(*HORNBEAM, "report", graph, "--top", 10_000, "-o", page)
    print(written.output.splitlines()[-1])
    header = ["Graph", "Write, s", "Peak MB", "File MB", "Open, s", "Open, CPU s", "First search, s"]
    print_table(header, [[name, *written[:2], page.stat().st_size / 1e6, *time_opening(page)]])


if __name__ == "__main__":
    main()
