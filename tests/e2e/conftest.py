"""pytest's settings for the end-to-end tests. Their helpers are in harness.py."""

import os
import signal

import pytest

pytest.register_assert_rewrite("harness")

import harness  # noqa: E402 - its assertions are rewritten only if it is imported afterwards.


def pytest_configure():
    # A shell's background job ignores these, and so would every program that a test starts.
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    # $RINGTAP may be a relative path, and tests change the working directory.
    if "RINGTAP" in os.environ:
        os.environ["RINGTAP"] = os.path.abspath(os.environ["RINGTAP"])


def pytest_itemcollected(item):
    if item.get_closest_marker("once") and item.get_closest_marker("unsanitized"):
        raise pytest.UsageError(f"{item.nodeid} is both once and unsanitized, so CI never runs it")


@pytest.fixture(autouse=True)
def folder(monkeypatch):
    """The test's own folder, which is also its working directory."""
    path = harness.new_folder()
    monkeypatch.chdir(path)
    return path


@pytest.fixture
def no_proxies(monkeypatch):
    """The environment's proxies and push credentials are unset."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name == "RINGTAP_PUSH_CREDENTIALS":
            monkeypatch.delenv(name)


@pytest.fixture(params=["chromium", "firefox"])
def browser(request):
    """Each browser in turn. A script's error fails the test."""
    import browsing

    driver = browsing.shared_browser(request.param)
    yield driver
    assert browsing.errors_in(driver) == []
