import pytest

from tests.browser.driving import BUSY_MACHINE, CHROMIUM, LAG, chromium, new_tab


@pytest.fixture
def browser():
    if CHROMIUM is None:
        pytest.skip("no browser: put chromium on PATH, or its path in EGM_BROWSER")
    with chromium() as launched:
        yield launched


@pytest.fixture
def tab(browser):
    return new_tab(browser)


@pytest.fixture
def busy_tab(tab):
    """A tab whose reruns are slow and interrupted."""
    tab.add_init_script(BUSY_MACHINE)
    tab.lag = LAG  # for `settle`
    return tab
