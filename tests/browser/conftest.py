"""One browser and one server for each test process. Every test still has a tab and a workspace of its own."""

from contextlib import contextmanager

import pytest

from egm_core.jobs import job as jobs
from egm_core.steps.demo import demo_of
from tests.browser.driving import BUSY_MACHINE, CHROMIUM, NO_CHARTS, UNPAINTED, dashboard, remembering_chromium
from tests.support import free_port


# Not for the session: while Playwright runs, no other test of this process could run an event loop.
@pytest.fixture(scope="package")
def profile(request, tmp_path_factory):
    if CHROMIUM is None:
        pytest.skip("no browser: put chromium on PATH, or its path in EGM_BROWSER")
    url, _ = request.getfixturevalue("shared_server")
    with remembering_chromium(tmp_path_factory.mktemp("profile")) as context:
        context.add_init_script(UNPAINTED)
        context.pages[0].goto(f"{url}/_stcore/health")  # this tab stays open, and keeps the site's process alive
        yield context


@pytest.fixture
def browser(profile):
    yield profile.browser
    for context in profile.browser.contexts:
        if context is not profile:
            context.close()
    for page in profile.pages[1:]:
        page.close()
    profile.clear_cookies()


@pytest.fixture
def tab(browser, profile):
    return profile.new_page()


@pytest.fixture
def busy_tab(tab):
    """A tab whose reruns are slow and interrupted."""
    tab.add_init_script(BUSY_MACHINE)
    return tab


@pytest.fixture
def no_charts(tab):
    """For a test that looks at none. The server still makes and sends them."""
    tab.add_init_script(NO_CHARTS)


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    """Its address, and the link that is its workspace. The dashboard follows that link anew in every run."""
    link = tmp_path_factory.mktemp("served") / "workspace"
    with dashboard(link, PYTHONDONTWRITEBYTECODE="") as url:  # or every job would compile the package again
        yield url, link


@pytest.fixture(scope="session")
def own_port():
    """For a test's own server. The browser keeps its compiled scripts by address, so one port serves them all."""
    return free_port()


@pytest.fixture
def served(shared_server):
    """`with served(workspace) as url:`. A test of how a server starts or ends runs its own `dashboard`."""
    url, link = shared_server

    @contextmanager
    def serve(workspace):
        link.unlink(missing_ok=True)
        link.symlink_to(workspace.path, target_is_directory=True)
        try:
            yield url
        finally:
            for job in jobs.history(workspace) + jobs.history(demo_of(workspace)):
                if job.status == "running":
                    jobs.cancel(job)

    return serve
