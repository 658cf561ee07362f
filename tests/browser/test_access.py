"""Login against a real OpenID Connect provider on loopback."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from egm_core.results.personae import current_personae
from egm_core.steps.personae_feedback import feedback
from egm_core.ui.sitemap import PAGES
from tests.browser import wire
from tests.browser.driving import NO_CHARTS, dashboard, go_to, new_tab, settle, visit
from tests.support import EGM, ROOT, SAMPLE_LOG, egm, free_port, listening
from tests.tokens import LOGIN, TRUST, entra, okta

PEOPLE = {
    "researcher": {"email_verified": True, "name": "Lead Researcher"},
    "partner": {"email_verified": True, "name": "Venue Partner"},
    "stranger": {"email_verified": True},
    "unverified": entra("unverified@example.org"),
    "okta": okta("researcher@example.org"),
    "groups-40": entra("researcher@example.org", groups=40, xms_edov=True),
    "groups-200": entra("researcher@example.org", groups=200, xms_edov=True),
}


@pytest.fixture(scope="module")
def provider():
    port = free_port()
    command = [sys.executable, "-m", "oidc_provider_mock", "--port", port]
    for who, claims in PEOPLE.items():
        command += ["--user-claims", json.dumps({"sub": who, "email": f"{who}@example.org", **claims})]
    with listening(command, port):
        yield f"http://127.0.0.1:{port}"


@pytest.fixture
def serve(provider, own_port, tmp_path):
    """Runs `egm app --login` on a workspace until the test ends, and gives its address."""

    def start(workspace, port=None, url=None, trust=False):
        port, login = port or own_port, tmp_path / "login.toml"
        url = url or f"http://127.0.0.1:{port}"
        login.write_text((LOGIN + (TRUST if trust else "")).format(url=url, provider=provider))
        command = [*EGM, "app", "--workspace", workspace.path, "--login", login, "--port", port, "--no-browser"]
        running.enter_context(listening(command, port, cwd=ROOT, stdout=subprocess.DEVNULL))
        return url

    with ExitStack() as running:
        yield start


def sign_in(tab, url, who):
    visit(tab, url)
    tab.get_by_role("button", name="Sign in").click()
    tab.get_by_role("button", name=who, exact=True).click()
    tab.get_by_role("button", name="Sign out").wait_for()
    settle(tab)
    return tab


def assert_shows_only(tab, title):
    assert tab.get_by_role("heading", level=1).all_inner_texts() == [title]
    assert tab.locator("[data-testid=stDataFrame], [data-testid=stMetric], [data-testid=stDownloadButton]").count() == 0


def links(url, query=""):
    return [f"{url}/{name if name != 'home' else ''}{query}" for name in PAGES]


def assert_holds_only(sent, title):
    assert sent.titles == [title]
    assert sent.kinds <= {"heading", "markdown", "button", "alert"}
    assert not sent.has_menu


def test_nobody_sees_anything_until_signed_in_verified_and_listed(tab, serve, sessionized):
    url = serve(sessionized)
    visit(tab, f"{url}/workspace")  # a deep link to a fresh server
    assert_shows_only(tab, "Sign in to EGM Personae")
    for link in links(url):
        assert_holds_only(wire.read(link, tab), "Sign in to EGM Personae")
    for who, reason in (("stranger", "is not on the list"), ("unverified", "does not confirm")):
        sign_in(tab, f"{url}/partners", who)
        expect(tab.get_by_text(reason)).to_be_visible()
        assert_shows_only(tab, "You do not have access")
        for link in links(url):
            assert_holds_only(wire.read(link, tab), "You do not have access")
        tab.context.clear_cookies()


@pytest.mark.usefixtures("no_charts")
def test_partners_reach_only_their_page_and_the_history_has_everyones_name(tab, serve, demo):
    url = serve(demo)
    published = current_personae(demo)[0].name
    egm(demo, "personae", "name", 0, "A draft name")
    partner = sign_in(tab, f"{url}/personae?demo=1", "partner")
    partner.wait_for_url("**/partners*")
    expect(partner.get_by_text(published).first).to_be_visible()
    assert partner.get_by_test_id("stSidebarNav").count() == 0
    for link in links(url, "?demo=1"):
        sent = wire.read(link, partner)
        assert (sent.page, len(sent.titles), sent.has_menu) == ("partners", 1, False)
        assert published in sent
        assert "A draft name" not in sent
        assert "SIM-P" not in sent
    partner.get_by_role("button", name="Confirm or query").first.click()
    partner.get_by_role("textbox", name="Do you recognise").first.fill("Seen on Fridays")
    partner.get_by_role("button", name="I have a query").click()
    expect(partner.get_by_text("You queried this")).to_be_visible()
    assert [entry.author for entry in feedback(demo)] == ["Venue Partner (partner@example.org)"]

    tab.context.clear_cookies()
    researcher = sign_in(tab, f"{url}/personae", "researcher")
    assert "A draft name" in wire.read(f"{url}/personae", researcher)
    assert "SIM-P" in wire.read(f"{url}/contacts", researcher)  # so a partner's page would have shown it too
    researcher.get_by_test_id("stButton").get_by_role("button", name="Open").first.click()
    researcher.get_by_role("textbox", name="Name", exact=True).fill("Regulars")
    researcher.get_by_role("button", name="Save", exact=True).click()
    expect(researcher.get_by_text("“Regulars”").first).to_be_visible()
    assert "Lead Researcher (researcher@example.org)" in json.dumps(egm(demo, "personae", "history"))


def test_an_unexpected_host_or_a_proxy_gets_no_local_rights(served, tab, sessionized):
    with served(sessionized) as url:
        assert_holds_only(wire.read(f"{url}/explore", headers={"X-Forwarded-For": "127.0.0.1"}), "Login is not set up")
        # Chromium itself sends every name under .localhost to loopback.
        visit(tab, f"{url.replace('127.0.0.1', 'dashboard.localhost')}/risk")
        assert_shows_only(tab, "Login is not set up")
        assert "Staked" in wire.read(f"{url}/quality")


@pytest.mark.parametrize("text", ["[auth\n", re.sub('"a secret.*"', '"..."', LOGIN)], ids=["typo", "placeholder"])
def test_a_faulty_login_file_locks_everyone_out(workspace, tmp_path, text):
    (tmp_path / "login.toml").write_text(text)
    with dashboard(workspace.path, "--secrets.files", tmp_path / "login.toml") as url:
        assert_holds_only(sent := wire.read(f"{url}/explore"), "Login is not set up")
        assert ("is a placeholder" in sent) == ("cookie_secret" in text)


def download_link(tab):
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download every session").click()
    assert "session_id" in download.value.path().read_text()
    return download.value.url


@pytest.mark.usefixtures("no_charts")
def test_signing_out_ends_every_tab_the_download_links_and_a_copy_of_the_cookie(browser, tab, serve, sessionized):
    url = serve(sessionized, trust=True)
    sign_in(tab, f"{url}/explore", "okta")
    other = tab.context.new_page()
    visit(other, f"{url}/quality")
    expect(other.get_by_text("Staked")).to_be_visible()
    colleague, copy = new_tab(browser), new_tab(browser)
    colleague.add_init_script(NO_CHARTS)
    sign_in(colleague, f"{url}/upload", "researcher")
    copy.context.add_cookies(tab.context.cookies())
    assert "Staked" in wire.read(f"{url}/quality", copy)
    link = download_link(tab)  # last, since Streamlit drops the file once other pages have run
    assert [asking.request.get(link).status for asking in (tab, colleague, new_tab(browser))] == [200, 403, 403]

    tab.get_by_role("button", name="Sign out").click()
    other.get_by_role("button", name="Sign in").wait_for()  # with no click or reload
    settle(other)
    assert_shows_only(other, "Sign in to EGM Personae")
    assert_holds_only(wire.read(f"{url}/quality", copy), "Sign in to EGM Personae")
    assert [asking.request.get(link).status for asking in (tab, copy)] == [403, 403]
    go_to(colleague, "Data quality")
    expect(colleague.get_by_text("Staked")).to_be_visible()


@pytest.fixture
def proxy(tmp_path):
    """The manual's nginx recipe, with only its ports and files changed. Gives its address and the port behind it."""
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if nginx is None:
        pytest.skip("nginx is not installed")
    [recipe] = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs" / "deployment.md").read_text("utf-8"), re.DOTALL)
    front, back = free_port(), free_port()
    for written, here in {" 443 ": f" 127.0.0.1:{front} ", ":8501;": f":{back};", "/etc/ssl": str(tmp_path)}.items():
        assert written in recipe
        recipe = recipe.replace(written, here)
    folders = "".join(f"{use}_temp_path {use};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders} {recipe} }}"
    )
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout egm.key -out egm.crt"
    subprocess.run(certify.split(), cwd=tmp_path, check=True, capture_output=True)
    with listening([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"], front):
        yield f"https://127.0.0.1:{front}", back


def test_the_manuals_proxy_serves_entra_users_with_many_groups(browser, serve, proxy, sessionized):
    url, port = proxy
    serve(sessionized, port=port, url=url)
    tab = new_tab(browser, ignore_https_errors=True)
    tab.add_init_script(NO_CHARTS)
    for who in ("groups-40", "groups-200"):
        tab.context.clear_cookies()
        sign_in(tab, f"{url}/explore?view=Correlations", who)
        assert tab.url.startswith(f"{url}/explore?view=Correlations")
        assert {cookie["secure"] for cookie in tab.context.cookies() if "_user" in cookie["name"]} == {True}
    assert download_link(tab).startswith(url)
    go_to(tab, "Upload")
    with tab.expect_response("**/upload_file/**") as upload:
        tab.locator("input[type=file]").first.set_input_files(SAMPLE_LOG)
    assert upload.value.ok
    tab.get_by_role("button", name="Sign out").click()
    tab.get_by_role("button", name="End session").click()
    tab.get_by_role("button", name="Sign in").wait_for()
