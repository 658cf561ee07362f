"""The gate before every page: the local user, a signed-in person on the list, or nobody."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import streamlit as st

from egm_core import access
from egm_core.store.workspace import LOCAL_USER
from egm_core.ui.text import plain

SET_UP = """
This dashboard is reached from another address than its own computer's, or was told to require login, so it shows
no data until login works. To set login up, write a file such as `login.toml`:

```toml
[auth]
redirect_uri = "https://YOUR-ADDRESS/oauth2callback"
cookie_secret = "A LONG RANDOM TEXT"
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


def visitor() -> access.Visitor | None:
    """Who is looking, asked anew on every run."""
    if _secrets("auth"):
        return access.signed_in(st.user.to_dict(), _secrets("roles")) if st.user.get("is_logged_in") else None
    if _login_was_meant() or not access.is_local(st.get_option("server.address"), st.context.headers):
        return None
    return access.Visitor(LOCAL_USER, access.RESEARCHER)


def is_researcher() -> bool:
    found = visitor()
    return found is not None and found.role == access.RESEARCHER


def turn_away() -> None:
    """What someone with no rights sees."""
    if not _secrets("auth"):
        st.title("Login is not set up", anchor=False)
        st.markdown(SET_UP)
    elif not st.user.get("is_logged_in"):
        st.title("Sign in to EGM Personae", anchor=False)
        st.button("Sign in", type="primary", on_click=st.login)
    else:
        st.title("You do not have access", anchor=False)
        st.write(plain(f"{st.user.get('email') or 'This account'} is not on the list, or is not a verified address."))
        st.write("Ask the person who runs this dashboard to add it.")
        st.button("Sign out", on_click=st.logout)


def sign_out_button(who: access.Visitor) -> None:
    if not _secrets("auth"):
        return
    # A partner has no menu, and a sidebar for this alone would crowd a tablet.
    with st.sidebar if who.role == access.RESEARCHER else st.container(horizontal=True, vertical_alignment="center"):
        st.caption(plain(f"Signed in as {who.name}"))
        st.button("Sign out", on_click=st.logout, icon=":material/logout:")


def _secrets(section: str) -> Mapping[str, Any]:
    found = st.secrets.get(section) if st.secrets.load_if_toml_exists() else None
    return found if isinstance(found, Mapping) else {}


def _login_was_meant() -> bool:
    """A typing error in the login file must not hand everyone the local user's rights."""
    if os.environ.get("EGM_REQUIRE_LOGIN"):
        return True
    if st.secrets.load_if_toml_exists():
        return "roles" in st.secrets or "auth" in st.secrets
    return any(Path(file).is_file() for file in st.get_option("secrets.files"))
