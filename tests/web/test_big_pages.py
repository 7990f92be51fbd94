"""The pages of a giant function and of deep recursion."""

from selenium.webdriver.common.by import By

from support.big_programs import Giant, instructions, stacks_recording
from support.db_fixtures import wait_until
from support.runs import ingest


def test_the_function_page_says_what_is_left_out(browser, perfledger, server, tmp_path):
    code = instructions("aarch64", 500_000, seed=1)
    ingest(perfledger, Giant.build(tmp_path, "aarch64", code, {60_000: 5}).recording.parent)
    browser.visit(f"{server.url}/function?run=1&test=giant&symbol=giant")
    assert browser.says("The function is too large to list whole")
    browser.one("#next-hot").click()
    assert "100" in browser.one(".line.hot:focus").text
    assert len(browser.find_elements(By.CSS_SELECTOR, ".line")) < 2000
    for block in browser.find_elements(By.CSS_SELECTOR, ".block"):
        browser.execute_script("arguments[0].scrollIntoView()", block)
        wait_until(lambda: block.text, "the block to be built")
        if "bytes left out" in block.text:
            return
    assert False, "no row stands for what was left out"


def test_the_flame_graph_bears_deep_recursion(browser, perfledger, server, tmp_path):
    ingest(perfledger, stacks_recording(tmp_path, [[0] + [1, 2] * 3990 + [3], [0, 2]]).parent)
    browser.visit(f"{server.url}/hotspots?run=1&test=stacks")
    assert browser.one("#stacks .frame")
    rows = [row.text.split() for row in browser.find_elements(By.CSS_SELECTOR, "#inclusive tbody tr")]
    assert {row[0]: float(row[-1].rstrip("%")) for row in rows} == {"f0": 100, "f1": 50, "f2": 100, "f3": 50}
