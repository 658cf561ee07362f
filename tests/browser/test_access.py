"""Login against a real OpenID Connect provider on loopback."""

import json
import sys

import pytest
from playwright.sync_api import expect

from egm_core.results.personae import current_personae
from egm_core.steps.personae_feedback import feedback
from egm_core.ui.sitemap import PAGES
from tests.browser.driving import dashboard, new_tab, settle, visit
from tests.support import egm, free_port, listening

PEOPLE = {
    "researcher": {"email_verified": True, "name": "Lead Researcher"},
    "partner": {"email_verified": True, "name": "Venue Partner"},
    "stranger": {"email_verified": True},
    "unverified": {"email_verified": False},
}
LOGIN = """
[auth]
redirect_uri = "http://127.0.0.1:{port}/oauth2callback"
cookie_secret = "a secret for this test alone, long enough to sign with"
client_id = "egm"
client_secret = "egm"
server_metadata_url = "http://127.0.0.1:{provider}/.well-known/openid-configuration"

[roles]
researchers = ["researcher@example.org", "unverified@example.org"]
partners = ["partner@example.org"]
"""


@pytest.fixture
def url(demo, tmp_path):
    port, provider = free_port(), free_port()
    (tmp_path / "login.toml").write_text(LOGIN.format(port=port, provider=provider))
    command = [sys.executable, "-m", "oidc_provider_mock", "--port", provider]
    for who, claims in PEOPLE.items():
        command += ["--user-claims", json.dumps({"sub": who, "email": f"{who}@example.org", **claims})]
    with (
        listening(command, provider),
        dashboard(demo.path, "--secrets.files", tmp_path / "login.toml", port=port) as url,
    ):
        yield url


def signed_in(browser, url, who):
    tab = new_tab(browser)
    # The provider's form asks for a style sheet from the web.
    tab.route(lambda address: not address.startswith("http://127.0.0.1:"), lambda route: route.abort())
    visit(tab, url)
    tab.get_by_role("button", name="Sign in").click()
    tab.get_by_role("button", name=who, exact=True).click()
    tab.get_by_role("button", name="Sign out").wait_for()
    settle(tab)
    return tab


def assert_shows_only(tab, title):
    assert tab.get_by_role("heading", level=1).all_inner_texts() == [title]
    assert tab.locator("[data-testid=stDataFrame], [data-testid=stMetric], [data-testid=stDownloadButton]").count() == 0


def test_nobody_sees_anything_until_signed_in_verified_and_listed(browser, url):
    tab = new_tab(browser)
    for name in reversed(PAGES):  # the first is a deep link to a fresh server
        visit(tab, f"{url}/{name}" if name != "home" else url)
        assert_shows_only(tab, "Sign in to EGM Personae")
    for who in ("stranger", "unverified"):
        tab = signed_in(browser, url, who)
        for name in ("partners", "risk"):
            visit(tab, f"{url}/{name}")
            assert_shows_only(tab, "You do not have access")


def test_partners_reach_only_their_page_and_the_history_has_everyones_name(browser, url, demo):
    published = current_personae(demo)[0].name
    egm(demo, "personae", "name", 0, "A draft name")
    partner = signed_in(browser, url, "partner")
    for name in PAGES:
        visit(partner, f"{url}/{name}?demo=1" if name != "home" else url)
        partner.wait_for_url("**/partners*")
        expect(partner.get_by_text(published).first).to_be_visible()
        assert "A draft name" not in partner.content()
        assert "SIM-P" not in partner.content()
        assert partner.get_by_test_id("stSidebarNav").count() == 0
    partner.get_by_role("button", name="Confirm or query").first.click()
    partner.get_by_role("textbox", name="Do you recognise").first.fill("Seen on Fridays")
    partner.get_by_role("button", name="I have a query").click()
    expect(partner.get_by_text("You queried this")).to_be_visible()
    assert [entry.author for entry in feedback(demo)] == ["Venue Partner (partner@example.org)"]

    researcher = signed_in(browser, url, "researcher")
    visit(researcher, f"{url}/personae")
    researcher.get_by_test_id("stButton").get_by_role("button", name="Open").first.click()
    researcher.get_by_role("textbox", name="Name", exact=True).fill("Regulars")
    researcher.get_by_role("button", name="Save", exact=True).click()
    expect(researcher.get_by_text("“Regulars”").first).to_be_visible()
    assert "Lead Researcher (researcher@example.org)" in json.dumps(egm(demo, "personae", "history"))


def test_an_unexpected_host_or_a_proxy_gets_no_local_rights(browser, demo, tmp_path):
    with dashboard(demo.path) as url:
        proxied = new_tab(browser, extra_http_headers={"X-Forwarded-For": "127.0.0.1"})
        visit(proxied, f"{url}/explore")
        assert_shows_only(proxied, "Login is not set up")
        # Chromium itself sends every name under .localhost to loopback.
        renamed = new_tab(browser)
        visit(renamed, f"{url.replace('127.0.0.1', 'dashboard.localhost')}/risk")
        assert_shows_only(renamed, "Login is not set up")
        own = new_tab(browser)
        visit(own, f"{url}/quality")
        expect(own.get_by_text("Staked")).to_be_visible()


def test_a_login_file_with_a_typing_error_locks_everyone_out(tab, demo, tmp_path):
    (tmp_path / "login.toml").write_text("[auth\n")
    with dashboard(demo.path, "--secrets.files", tmp_path / "login.toml") as url:
        visit(tab, f"{url}/explore")
        assert_shows_only(tab, "Login is not set up")
