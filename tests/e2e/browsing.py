"""A headless Chromium and a headless Firefox, which the tests of every page share."""

import atexit
import contextlib
import functools
import os
import shutil

import pytest
from harness import IS_ROOT, TIMEOUT, environment, fetched_tool, tool, wait_until

webdriver = pytest.importorskip("selenium.webdriver", reason="selenium is not installed")
Keys = webdriver.Keys
WebDriverException = pytest.importorskip("selenium.common").WebDriverException

CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--disable-smooth-scrolling",
]
# Without names, Firefox's own services reach no server.
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "general.smoothScroll": False,
}
# Firefox's driver has no log, so the page keeps its own errors.
KEEP_ERRORS = """addEventListener("error", ({message}) =>
    document.documentElement.setAttribute("data-error", message))"""
KEPT_ERRORS = "return [...document.querySelectorAll('[data-error]')].map((it) => it.dataset.error)"
NEXT_PICTURE = "requestAnimationFrame(() => requestAnimationFrame(() => arguments[0]()))"


class Chromium(webdriver.Chrome):
    def quit(self):
        """The driver ends only the shell script through which Debian starts the browser."""
        with contextlib.suppress(WebDriverException):  # It may be gone before it has answered.
            self.execute_cdp_cmd("Browser.close", {})
        super().quit()


def start_chromium():
    options = webdriver.ChromeOptions()
    # The headless shell is the same engine without the browser's own windows and services.
    options.binary_location = shutil.which("chromium-headless-shell") or tool("chromium")
    for flag in CHROMIUM_FLAGS + ["--no-sandbox"] * IS_ROOT:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    service = webdriver.chrome.service.Service(tool("chromedriver"))
    return Chromium(service=service, options=options)


def start_firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = tool("firefox-esr")
    options.add_argument("--headless")
    for name, value in FIREFOX_PREFERENCES.items():
        options.set_preference(name, value)
    driver = fetched_tool("geckodriver-0.37/bin/geckodriver")
    service = webdriver.firefox.service.Service(driver, log_path=os.devnull, env=environment())
    return webdriver.Firefox(service=service, options=options)


STARTERS = {"chromium": start_chromium, "firefox": start_firefox}


@functools.cache
def _started(name):
    driver = STARTERS[name]()
    driver.set_script_timeout(TIMEOUT)
    atexit.register(driver.quit)
    return driver


def shared_browser(name="chromium"):
    return _started(name)


def errors_in(driver):
    if driver.name != "firefox":
        return driver.get_log("browser")
    return driver.execute_script(KEPT_ERRORS)


class Tab:
    """What the tests do with any page. It is opened from its file."""

    def __init__(self, browser, path, size=(1400, 1000), address=""):
        self.browser, self.path = browser, path
        browser.set_window_size(*size)
        self.open(path.as_uri() + address)

    def open(self, address):
        """Loads the page afresh, as whoever is sent the address does."""
        self.browser.get("about:blank")
        self.browser.get(address)
        self.browser.execute_script(KEEP_ERRORS)
        self.settle()

    def settle(self):
        """Waits until the page has heard of scrolling and resizing."""
        self.browser.execute_async_script(NEXT_PICTURE)

    def address(self, part=""):
        """The address, once it has this part."""
        return wait_until(lambda: part in self.browser.current_url and self.browser.current_url)

    def travel(self, steps):
        """Back for -1, and Forward for 1, within the page."""
        script = "addEventListener('popstate', () => arguments[1]()); history.go(arguments[0])"
        self.browser.execute_async_script(script, steps)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def each(self, selector, expression="it.textContent"):
        script = f"return [...document.querySelectorAll(arguments[0])].map((it) => {expression})"
        return self.browser.execute_script(script, selector)

    def actions(self):
        return webdriver.ActionChains(self.browser, duration=0)

    def search(self, query):
        """Replaces the query, as Control+F does."""
        self.actions().key_down(Keys.CONTROL).send_keys("f").key_up(Keys.CONTROL).perform()
        self.type(query)

    def type(self, *keys):
        self.actions().send_keys(*keys).perform()
