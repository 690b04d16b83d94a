"""The status page, in Chromium."""

import re
import shutil

import pytest
from selenium import webdriver

from support.records import log_lines
from support.site import Site
from support.waiting import PATIENCE_SECONDS, wait_until

pytestmark = pytest.mark.xdist_group("browser")

MARKUP = b'<img src=x onerror="document.title=1"><script>document.title=1</script>&amp;'


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for flag in (
        *("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-dev-shm-usage"),
        *("disable-background-networking", "disable-component-update", "disable-sync"),
        "no-sandbox",  # It has none as root or in a chroot, and opens only our own page.
    ):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # With a path, Selenium downloads nothing.
    driver = shutil.which("chromedriver") or pytest.fail("there is no chromedriver on PATH")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chromium:
        chromium.set_page_load_timeout(PATIENCE_SECONDS)
        yield chromium


class Page:
    def __init__(self, browser, site):
        self.browser = browser
        browser.get("about:blank")
        browser.get_log("browser")
        self.resize(1200)
        browser.get(site.url)

    def resize(self, width):
        screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)

    def evaluate(self, expression, *arguments):
        return self.browser.execute_script(f"return {expression}", *arguments)

    def texts(self, selector):
        """In one step, since the page redraws."""
        every = "[...document.querySelectorAll(arguments[0])]"
        return self.evaluate(f"{every}.map((found) => found.textContent)", selector)

    def wait_for(self, selector, pattern=""):
        wait_until(
            lambda: any(re.search(pattern, text) for text in self.texts(selector)),
            f"{pattern!r} in {selector}",
        )


def test_a_healthy_topology(outfall, topic, browser):
    lake = {"type": "files", "input": "events", "url": "lake", "rotate": {"every": "200ms"}}
    topology = outfall.topology(
        http=0,
        spouts={"events": topic.spout(parse="json")},
        bolts={"lake": {**lake, "partition": "{kind}"}, "copy": {**lake, "url": "copy"}},
    )
    site = Site(outfall.start("run", topology))
    page = Page(browser, site)
    page.wait_for("#files", "None published yet")
    assert page.texts(".node h3") == ["events", "lake", "copy"]
    assert len(page.texts("#edges path")) == 2

    topic.fill([b'{"kind": "<b>bold"}', MARKUP + b"\xff"])
    page.wait_for("#files", "<b>bold/")
    page.wait_for("#rejects pre")
    page.wait_for("#lag-chart polyline")
    page.wait_for("#rate-chart polyline")
    page.wait_for("#verdict.good", "Keeping up|Idle")
    assert page.texts("#rejects pre") == [MARKUP.decode() + "\ufffd"]
    assert page.texts("body img, body script, body b") == []
    assert browser.title == "test · Outfall"
    loaded = page.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert {url.removeprefix(site.url) for url in loaded} == {"page.css", "page.js", "status.json"}
    assert browser.get_log("browser") == []

    page.resize(340)
    overflow = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
    assert page.evaluate(overflow) == 0
    backgrounds = set()
    for scheme in ("dark", "light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2

    site.run.stop(expect=3)
    page.wait_for("#verdict.bad", "No answer")


def test_a_slow_sink_is_named_as_the_cause_of_lag(outfall, topic, browser, disk_fault):
    slow = disk_fault("write", "*/.outfall-staging/*", -1)
    flags = ["--rotate", "records=5,every=1s", "--memory", "32MB", "--stall-after", "1h"]
    site = Site(outfall.start("land", topic, "lake", *flags, "--http", "0", env=slow))
    page = Page(browser, site)

    def is_growing():
        topic.fill(log_lines(2000))
        return re.search("Lag is growing.*'lake'.*writes", page.texts("#verdict")[0], re.DOTALL)

    site.run.wait_for(is_growing, "growing lag")
    page.wait_for(".bottleneck h3", "^lake")
    page.wait_for("#edges .held_up")
