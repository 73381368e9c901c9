"""One headless Chromium, which the tests of every page share."""

import atexit
import functools
import shutil

import pytest
from harness import IS_ROOT, tool

webdriver = pytest.importorskip("selenium.webdriver", reason="selenium is not installed")
Keys = webdriver.Keys

BROWSER_FLAGS = [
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


@functools.cache
def shared_browser():
    options = webdriver.ChromeOptions()
    # The headless shell is the same engine without the browser's own windows and services.
    options.binary_location = shutil.which("chromium-headless-shell") or tool("chromium")
    for flag in BROWSER_FLAGS + ["--no-sandbox"] * IS_ROOT:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    service = webdriver.chrome.service.Service(tool("chromedriver"))
    driver = webdriver.Chrome(service=service, options=options)
    atexit.register(driver.quit)
    return driver
