import pytest

from harness.browser import CHROMIUM, Visit, Workbench, chromium


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright runs, its thread can start no other event loop."""
    if not CHROMIUM:
        pytest.skip("chromium is not on PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit_as(browser):
    """Opens a browser for a client's user. The test fails on any console error or foreign request."""
    visits = []

    def open_(api, **options):
        visits.append(Visit(browser, api, **options))
        return visits[-1]

    yield open_
    faults = [fault for visit in visits for fault in visit.faults]
    for visit in visits:
        visit.context.close()
    assert not faults


@pytest.fixture
def visit(visit_as, api):
    return visit_as(api)


@pytest.fixture
def page(visit):
    """Signed in as the admin of the shared server. `page.goto` takes a path."""
    return visit.page


@pytest.fixture
def bench(page, workspace):
    """The page, not yet opened, of a new workspace."""
    return Workbench(page, workspace)
