"""Pages in Chromium. The helper is imported on use, as it skips whatever lacks the libraries."""

import pytest


@pytest.fixture
def visit(browser):
    from tests.helpers.browser import visiting

    with visiting(browser) as visit:
        yield visit
