"""Chromium. Its helper is imported only on use, as it skips whatever lacks the libraries."""

import pytest


@pytest.fixture(scope="module")
def browser():
    from tests.helpers.browser import chromium

    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    from tests.helpers.browser import visiting

    with visiting(browser) as visit:
        yield visit
