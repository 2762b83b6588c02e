"""A report as a test reads it: in the browser, or as its data."""

import json
import re

import polars as pl
from selenium.webdriver import ActionChains
from selenium.webdriver.support.wait import WebDriverWait

PANEL = "[role=tabpanel]:not([hidden])"


def data_of(html):
    return json.loads(re.search(r'id="data">(.*?)</script>', html, re.DOTALL)[1])


def spelled(data, facts):
    return [(*(data["words"][number] for number in fact[:3]), fact[3]) for fact in facts]


class Page:
    """A selector that starts with a space is within the open tab."""

    def __init__(self, browser, folder):
        self.browser, self.folder = browser, folder

    def one(self, selector):
        return self.browser.find_element("css selector", re.sub("^ ", f"{PANEL} ", selector))

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((k) => k.textContent.trim())"
        return self.browser.execute_script(script, re.sub("^ ", f"{PANEL} ", selector))

    def click(self, selector):
        element = self.one(selector)
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def press(self, *keys):
        ActionChains(self.browser, duration=0).send_keys(*keys).perform()

    def until(self, condition):
        return WebDriverWait(self.browser, 20, 0.02).until(lambda _: condition())

    def tab(self, name):
        self.click(f"#{name}-tab")

    def rows(self):
        return self.texts(" .row > .line .headline")

    def decide(self, tab, row, button):
        """`row` is a position, or the start of a headline."""
        self.tab(tab)
        if isinstance(row, str):
            row = next(n for n, text in enumerate(self.rows()) if text.startswith(row))
        self.click(f" .row:nth-child({row + 1}) > .line .{button}")

    def tally(self):
        return self.one("#tally").text

    def download(self, button="#download"):
        (path := self.folder / "decisions.csv").unlink(missing_ok=True)
        behaviour = {"behavior": "allow", "downloadPath": str(self.folder)}
        self.browser.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)
        self.click(button)
        self.until(lambda: path.exists() and path.stat().st_size)
        return path, pl.read_csv(path, infer_schema=False)
