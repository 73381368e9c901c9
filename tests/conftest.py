"""What holds for the end-to-end, guest and package tests alike."""

import os

import pytest

pytest.register_assert_rewrite("c_libraries", "go_programs")

LACKS_HARDWARE = "this machine lacks "  # As harness.need_hardware() says it.


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """CI has every tool and permission, so a skip there means that a test has stopped running."""
    report = (yield).get_result()
    if not report.skipped or os.environ.get("CI") != "true":
        return
    if LACKS_HARDWARE not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"CI accepts no skip: {report.longrepr}"
