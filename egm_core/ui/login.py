"""Who is looking at a page: the local user, a signed-in person on the list, or nobody."""

import os
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import streamlit as st

from egm_core import access
from egm_core.errors import UserError
from egm_core.sign_ins import SignIns
from egm_core.store.workspace import LOCAL_USER
from egm_core.ui.text import plain

SET_UP = """
This dashboard is reached from another address than its own computer's, or was told to require login, so it shows
no data until login works. To set login up, write a file such as `login.toml`:

```toml
[auth]
redirect_uri = "https://YOUR-ADDRESS/oauth2callback"
cookie_secret = "32 OR MORE RANDOM CHARACTERS"
client_id = "FROM YOUR OPENID CONNECT PROVIDER"
client_secret = "FROM YOUR OPENID CONNECT PROVIDER"
server_metadata_url = "https://YOUR-PROVIDER/.well-known/openid-configuration"

[roles]
researchers = ["researcher@example.org"]
partners = ["partner@example.org"]
```

Then start it with `egm app --login login.toml`. The details are in `docs/deployment.md`. To work alone instead,
start `egm app` with no `--host` and open `http://127.0.0.1:8501`.
"""

SIGN_INS = SignIns()


def policy() -> access.Policy | None:
    """The login settings, if there are any and they are sound."""
    with suppress(UserError):
        return access.read_policy(st.secrets) if _has_login_settings() else None
    return None


def identify(claims: access.Claims, headers: Mapping[str, str]) -> access.Visitor | None:
    if rules := policy():
        return rules.visitor(claims) if SIGN_INS.find(claims) else None
    if _login_was_meant() or not access.is_local(st.get_option("server.address"), headers):
        return None
    return access.Visitor(LOCAL_USER, access.RESEARCHER)


def visitor() -> access.Visitor | None:
    """Who is looking, asked anew on every run."""
    return identify(st.user.to_dict(), st.context.headers)


def is_researcher() -> bool:
    found = visitor()
    return found is not None and found.role == access.RESEARCHER


def turn_away() -> None:
    """What someone with no rights sees."""
    rules, claims = policy(), st.user.to_dict()
    if rules is None:
        _ask_for_set_up()
    elif not SIGN_INS.find(claims):
        st.title("Sign in to EGM Personae", anchor=False)
        st.button("Sign in", type="primary", on_click=st.login)
    else:
        st.title("You do not have access", anchor=False)
        if address := rules.proven_address(claims):
            st.write(plain(f"{address} is not on the list. Ask the person who runs this dashboard to add it."))
        else:
            account = claims.get("email") or claims.get("preferred_username") or "this account's address"
            st.write(plain(f"Your provider does not confirm that {account} is yours."))
            st.write(plain(f"Tell the person who runs this dashboard, and give them its issuer: {claims['iss']}"))
        st.button("Sign out", on_click=st.logout)


def _ask_for_set_up() -> None:
    st.title("Login is not set up", anchor=False)
    if _has_login_settings():
        try:
            access.read_policy(st.secrets)
        except UserError as error:
            st.error(plain(error.text))
    st.markdown(SET_UP)


def sign_out_button(who: access.Visitor) -> None:
    if (sign_in := SIGN_INS.find(st.user.to_dict())) is None:
        return
    ends = datetime.fromtimestamp(sign_in.ends, UTC) - timedelta(minutes=st.context.timezone_offset or 0)
    # A partner has no menu, and a sidebar for this alone would crowd a tablet.
    with st.sidebar if who.role == access.RESEARCHER else st.container(horizontal=True, vertical_alignment="center"):
        _status(f"Signed in as {who.name} until {ends:%a %H:%M}")
        st.button("Sign out", on_click=st.logout, icon=":material/logout:")


# A tab with a timed fragment runs its page again after losing its connection. So when the gate cuts it off, it shows
# the sign-in page at once, and does not keep the data on screen until the next click.
@st.fragment(run_every="1d")
def _status(text: str) -> None:
    st.caption(plain(text))


def _has_login_settings() -> bool:
    return st.secrets.load_if_toml_exists() and any(name in st.secrets for name in ("auth", "roles", "access"))


def _login_was_meant() -> bool:
    """A typing error in the login file must not hand everyone the local user's rights."""
    if os.environ.get("EGM_REQUIRE_LOGIN") or _has_login_settings():
        return True
    return not st.secrets.load_if_toml_exists() and any(Path(file).is_file() for file in st.get_option("secrets.files"))
