import os
import random
import time
import tomllib

import pytest

from egm_core.access import PARTNER, RESEARCHER, is_local, read_policy
from egm_core.errors import UserError
from egm_core.sign_ins import SignIns
from egm_core.ui.login import SET_UP
from tests.support import ROOT, egm_error
from tests.tokens import ENTRA, LOGIN, OKTA, TRUST, entra, okta

OWN = {"Host": "localhost:8501", "Origin": "http://localhost:8501"}
TEXT = LOGIN.format(url="https://egm.example.org", provider=OKTA)
SETTINGS = tomllib.loads(TEXT)
LISTED = "researcher@example.org"


@pytest.mark.parametrize("address", ["127.0.0.1", "localhost", "::1"])
@pytest.mark.parametrize("headers", [OWN, {"Host": "[::1]:8501"}, {"host": "127.0.0.1"}])
def test_this_computers_own_browser_is_local(address, headers):
    assert is_local(address, headers)


@pytest.mark.parametrize("address", [None, "", "0.0.0.0", "::", "dashboard.example.org"])
def test_a_server_that_listens_beyond_loopback_has_no_local_user(address):
    assert not is_local(address, OWN)


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "dashboard.example.org"},
        {"Host": "localhost.example.org"},
        {"Host": "["},
        {"Origin": "https://dashboard.example.org"},
        {"Origin": "null"},
        {"X-Forwarded-For": "127.0.0.1"},
        {"Forwarded": "proto=https"},
    ],
)
def test_a_proxy_or_a_strange_name_is_not_local(header):
    assert not is_local("127.0.0.1", OWN | header)


def role_of(claims, trusted=None):
    visitor = read_policy(tomllib.loads(TEXT + (TRUST.format(provider=trusted) if trusted else ""))).visitor(claims)
    return visitor and visitor.role


@pytest.mark.parametrize(
    ("email", "verified", "role"),
    [
        ("researcher@EXAMPLE.org", True, RESEARCHER),
        (LISTED, "true", RESEARCHER),
        ("both@example.org", True, PARTNER),
        (LISTED, False, None),
        (LISTED, "false", None),
        (LISTED, None, None),
        ("searcher@example.org", True, None),
        (None, True, None),
    ],
)
def test_only_a_verified_address_on_the_list_has_a_role(email, verified, role):
    assert role_of({"email": email, "email_verified": verified}) == role


def test_one_address_in_place_of_a_list_matches_only_itself():
    policy = read_policy(SETTINGS | {"roles": {"researchers": "kim@example.org"}})
    assert policy.visitor({"email": "kim@example.org", "email_verified": True})
    assert not policy.visitor({"email": "m@example.org", "email_verified": True})
    assert not policy.visitor({"email": "\N{KELVIN SIGN}im@example.org", "email_verified": True})


@pytest.mark.parametrize(
    ("claims", "trusted", "role"),
    [
        (entra(LISTED, xms_edov=True), None, RESEARCHER),
        (entra(LISTED, xms_edov="1"), None, RESEARCHER),
        (entra(LISTED, xms_edov=True, email=None), None, None),
        (entra(LISTED), None, None),
        (entra(LISTED), ENTRA, RESEARCHER),
        (entra(LISTED, email=None), ENTRA, RESEARCHER),
        (entra(LISTED, xms_edov=False), ENTRA, None),
        (entra(LISTED, xms_edov=True, email_verified=False), ENTRA, None),
        (entra(LISTED), ENTRA.replace("3f1c", "0000"), None),
        (entra(LISTED, idp="https://sts.windows.net/another-tenant/"), ENTRA, None),
        (entra("guest@partner.example", idp="https://sts.windows.net/another/", xms_edov=True), ENTRA, RESEARCHER),
    ],
)
def test_entra_id_needs_xms_edov_or_a_trusted_tenants_own_member(claims, trusted, role):
    assert role_of(claims | {"iss": ENTRA}, trusted) == role


@pytest.mark.parametrize(
    ("claims", "trusted", "role"),
    [
        (okta(LISTED), None, None),
        (okta(LISTED), OKTA, RESEARCHER),
        (okta("partner@example.org"), f"{OKTA}/", PARTNER),
        (okta(LISTED), f"{OKTA}/oauth2/default", None),
        (okta(LISTED, email_verified=False), OKTA, None),
        (okta("guest@partner.example"), OKTA, None),
        (okta("unlisted@example.org"), OKTA, None),
        (okta("unlisted@example.org", preferred_username=LISTED), OKTA, None),
    ],
)
def test_okta_needs_its_issuer_and_the_domain_trusted(claims, trusted, role):
    assert role_of(claims | {"iss": OKTA}, trusted) == role


def with_secret(secret):
    return SETTINGS | {"auth": SETTINGS["auth"] | {"cookie_secret": secret}}


@pytest.mark.parametrize(
    "secret",
    [
        "",
        "...",
        "A LONG RANDOM TEXT",
        "9f86d081884c7d659a2feaa0c55ad01",
        "x" * 64,
        "0123456789abcdef" * 4,
        "please-change-me-before-going-to-production",
        "<your very long and very secret key goes here>",
        'python -c "import secrets; print(secrets.token_hex(32))"',
        10**40,
    ],
)
def test_a_weak_cookie_secret_is_refused(secret):
    with pytest.raises(UserError, match="cookie_secret"):
        read_policy(with_secret(secret))


@pytest.mark.parametrize("example", [SET_UP, (ROOT / "docs" / "deployment.md").read_text(encoding="utf-8")], ids=len)
def test_our_own_examples_work_once_their_secret_is_random(example):
    settings = tomllib.loads("".join(part.partition("```")[0] for part in example.split("```toml")[1:]))
    with pytest.raises(UserError, match="cookie_secret"):
        read_policy(settings)
    draw = random.Random(0)
    for size in [16, 32] * 500:
        settings["auth"]["cookie_secret"] = draw.randbytes(size).hex()
        assert read_policy(settings).roles == {LISTED: RESEARCHER, "partner@example.org": PARTNER}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[auth", "not valid TOML"),
        ("\N{BYTE ORDER MARK}" + TEXT, "byte order mark"),
        (TEXT.replace("client_id", "clientid"), "no client_id"),
        (TEXT.replace("a secret for this test alone, long enough to sign with", "..."), "token_hex"),
        (TEXT + "[access]\nhour = 1", "has hour under"),
        (TEXT + "[access]\nhours = 0", "above 0"),
        (TEXT + "[access]\nhours = '8'", "a number"),
        (TEXT + "[access]\ntrusted_domains = ['example.org']", "needs both"),
        (TEXT + f"[access]\ntrusted_issuer = '{OKTA}'", "needs both"),
        (TEXT + f"[access]\ntrusted_issuer = '{OKTA}'\ntrusted_domains = ['*']", "in full"),
    ],
    ids=lambda value: value[-20:],
)
def test_the_command_does_not_start_on_a_faulty_login_file(workspace, tmp_path, monkeypatch, text, cause):
    monkeypatch.setattr(os, "execv", lambda *_: pytest.fail("the server started"))
    (tmp_path / "login.toml").write_text(text, encoding="utf-8")
    assert cause in egm_error(workspace, "app", "--login", tmp_path / "login.toml")


@pytest.mark.parametrize(("token_hours", "limit", "lasts"), [(0.1, 8, 8), (24, 8, 8), (24, 0.5, 0.5), (-29 * 24, 8, 0)])
def test_a_sign_in_needs_a_fresh_token_and_ends_at_the_limit(monkeypatch, token_hours, limit, lasts):
    start, sign_ins = 1_800_000_000, SignIns()
    claims = {"iss": OKTA, "sub": "one", "nonce": "n", "exp": start + token_hours * 3600}
    monkeypatch.setattr(time, "time", lambda: start)
    assert not sign_ins.find(claims)
    sign_ins.begin(claims, limit)
    for seconds in range(0, 25 * 3600, 600):
        monkeypatch.setattr(time, "time", lambda seconds=seconds: start + seconds)
        assert bool(sign_ins.find(claims)) == (seconds < lasts * 3600)


def test_signing_out_ends_all_of_one_persons_sign_ins_for_good():
    laptop, tablet, colleague, later = (
        {"iss": OKTA, "sub": person, "nonce": nonce, "exp": 4e9} for nonce, person in enumerate("aaba")
    )
    sign_ins = SignIns()
    for claims in (laptop, tablet, colleague):
        sign_ins.begin(claims, 8)
    sign_ins.sign_out(sign_ins.find(laptop))
    sign_ins.begin(later, 8)
    assert [bool(sign_ins.find(claims)) for claims in (laptop, tablet, colleague, later)] == [False, False, True, True]
