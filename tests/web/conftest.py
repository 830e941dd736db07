import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from dsh_bridle.dsh.scripted.web import OFFLINE_BROWSER
from kit.page import Site, Tab

PATIENCE_MS = 30_000

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE_BROWSER)


def new_tab(browser, stack, language="en", **options):
    context = stack.enter_context(browser.new_context(locale={"en": "en-US", "zh": "zh-CN"}[language], **options))
    context.set_default_timeout(PATIENCE_MS)
    return Tab(context.new_page(), language)


@pytest.fixture(scope="session")
def shared_site(browser, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")).prepare() as site:
        yield site


@pytest.fixture(scope="session")
def shared_tab(browser):
    with ExitStack() as stack:
        yield new_tab(browser, stack)


@pytest.fixture
def site(shared_site):
    """The one host of the page's tests, with default settings and a mock `look`."""
    shared_site.renew()
    shared_site.configure()
    return shared_site


@pytest.fixture
def tab(site, shared_tab):
    """The one tab in English. Loading the page costs as much as booting the host, so it stays open."""
    if not shared_tab.page.url.startswith(site.url.partition("?")[0]):
        shared_tab.open(site)
    shared_tab.page.keyboard.press("Escape")
    shared_tab.faults.clear()
    yield shared_tab
    assert shared_tab.faults == []


@pytest.fixture
def another_tab(browser):
    """Makes tabs that close with the test. Takes a language, and the options of a Playwright context."""
    with ExitStack() as stack:
        yield lambda *args, **options: new_tab(browser, stack, *args, **options)
