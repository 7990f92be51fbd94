"""Times pages in headless Chromium."""

import os
import shutil
import statistics

from selenium.webdriver import Chrome, ChromeOptions
from selenium.webdriver.chrome.service import Service

# Answers with the page's age in the first frame after nothing on it is loading.
SETTLED = """
const done = arguments[0];
(function look() {
  if (document.querySelector("main h1") && !document.querySelector("[aria-busy]")) {
    requestAnimationFrame(() => setTimeout(() => done(performance.now())));
  } else setTimeout(look, 5);
})();
"""


def time_page(url: str, rounds: int = 7) -> float | None:
    """The median of the seconds from asking for a page until it is drawn; None without Chromium."""
    driver = shutil.which("chromedriver")
    if not driver:
        return None
    options = ChromeOptions()
    options.arguments.extend(["--headless", "--disable-gpu", "--disable-background-networking"])
    if os.geteuid() == 0:
        options.arguments.append("--no-sandbox")
    times = []
    with Chrome(service=Service(driver), options=options) as browser:
        for _ in range(rounds):
            browser.get(url)
            times.append(browser.execute_async_script(SETTLED) / 1000)
    return float(statistics.median(times))
