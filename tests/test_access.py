import pytest

from egm_core.access import PARTNER, RESEARCHER, is_local, signed_in

OWN = {"Host": "localhost:8501", "Origin": "http://localhost:8501"}
ROLES = {"researchers": ["Researcher@example.org", "both@example.org"], "partners": ["both@example.org"]}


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


@pytest.mark.parametrize(
    ("email", "verified", "role"),
    [
        ("researcher@EXAMPLE.org", True, RESEARCHER),
        ("both@example.org", True, PARTNER),
        ("researcher@example.org", False, None),
        ("researcher@example.org", "false", None),
        ("researcher@example.org", None, None),
        ("searcher@example.org", True, None),
        (None, True, None),
    ],
)
def test_only_a_verified_address_on_the_list_has_a_role(email, verified, role):
    visitor = signed_in({"email": email, "email_verified": verified}, ROLES)
    assert (visitor and visitor.role) == role


def test_one_address_in_place_of_a_list_matches_only_itself():
    roles = {"researchers": "researcher@example.org"}
    assert signed_in({"email": "researcher@example.org", "email_verified": True}, roles)
    assert not signed_in({"email": "r@example.org", "email_verified": True}, roles)
