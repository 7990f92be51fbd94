"""Headless Chromium."""

import csv
import os
import pathlib
import tempfile

import pytest
from selenium import webdriver
from selenium.common.exceptions import JavascriptException, TimeoutException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from support.db_fixtures import wait_until
from support.peers import tool

FLAGS = (
    "--headless --disable-gpu --disable-quic --disable-dev-shm-usage --no-first-run "
    "--disable-background-networking --disable-component-update --disable-sync"
)


# A chart learns its width at the end of one frame and is laid out in the next, so the third frame shows it.
IS_DRAWN = """
const done = arguments[0];
const isReady = () => document.readyState === 'complete' && !document.querySelector('[aria-busy]');
const after = frames => (frames ? requestAnimationFrame(() => after(frames - 1)) : done(isReady()));
after(isReady() ? 3 : 0);
"""


class Browser(webdriver.Chrome):
    def is_drawn(self):
        try:
            return self.execute_async_script(IS_DRAWN)
        except (JavascriptException, TimeoutException):  # The page was left meanwhile.
            return False

    def settle(self):
        wait_until(self.is_drawn, "the page")

    def visit(self, url):
        self.get(url)
        self.settle()

    def one(self, selector):
        return wait_until(lambda: self.find_elements(By.CSS_SELECTOR, selector), selector)[0]

    def says(self, text):
        return wait_until(lambda: text in self.execute_script("return document.body.textContent"), text)

    def texts(self, selector):
        return [each.get_attribute("textContent").strip() for each in self.find_elements(By.CSS_SELECTOR, selector)]

    def links(self, selector):
        return [each.get_dom_attribute("href") for each in self.find_elements(By.CSS_SELECTOR, selector)]

    def choose(self, label, text):
        """Picks from a dropdown, and waits until the address has taken it up."""
        url = self.current_url
        Select(self.one(f"select[aria-label='{label}']")).select_by_visible_text(text)
        wait_until(lambda: self.current_url != url, text)
        self.settle()

    def follow(self, selector):
        target = self.one(selector).get_attribute("href")
        self.one(selector).click()
        wait_until(lambda: self.current_url == target, target)
        self.settle()

    def shown(self, selector):
        """As texts(), but only what can be seen, on one line."""
        return [" ".join(each.text.split()) for each in self.find_elements(By.CSS_SELECTOR, selector)]

    def column(self, card, title):
        """The texts of a table's column."""
        return [" ".join(text.split()) for text in self.texts(f"{card} td[data-title='{title}']")]

    def resize(self, width):
        metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def download(self, card):
        """The rows of a card's CSV file, each as a dict."""
        with tempfile.TemporaryDirectory() as folder:
            self.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": folder})
            self.one(f"{card} button.csv").click()
            # Chromium reserves the name with an empty file, then moves the whole download onto it.
            [file] = wait_until(
                lambda: [path for path in pathlib.Path(folder).glob("*.csv") if path.stat().st_size], "the download"
            )
            with file.open(encoding="utf-8-sig", newline="") as lines:
                return list(csv.DictReader(lines))


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = tool("chromium")
    for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with Browser(service=Service(tool("chromedriver")), options=options) as driver:
        yield driver
