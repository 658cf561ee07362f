"""The gate, around a stand-in for Streamlit that does whatever it is asked."""

import json
import time
import tomllib
from uuid import uuid4

import pytest
import streamlit as st
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from streamlit.runtime.secrets import Secrets
from streamlit.web.server.starlette.starlette_app_utils import create_signed_value

from egm_core.sign_ins import SignIns
from egm_core.ui import login
from egm_core.ui.gate import Gate, own_page
from tests.tokens import LOGIN, OKTA

URL = "http://127.0.0.1"
STREAM = "ws://127.0.0.1/_stcore/stream"


@pytest.fixture
def received():
    return []


@pytest.fixture
def client(monkeypatch, received):
    secrets = Secrets()
    secrets.merge_programmatic_secrets(tomllib.loads(LOGIN.format(url=URL, provider=OKTA)))
    monkeypatch.setattr(st, "secrets", secrets)
    monkeypatch.setattr(login, "SIGN_INS", SignIns())

    def callback(request):
        who, response = request.query_params["who"], RedirectResponse("/")
        claims = {"iss": OKTA, "sub": who, "email": f"{who}@example.org", "email_verified": True}
        text = json.dumps(claims | {"nonce": uuid4().hex, "exp": time.time() + 3600})
        signed = create_signed_value(secrets["auth"]["cookie_secret"], "_streamlit_user", text)
        response.set_cookie("_streamlit_user", signed.decode())
        return response

    async def stream(socket):
        await socket.accept()
        await socket.send_json(list(socket.cookies))
        async for text in socket.iter_text():
            received.append(text)
            await socket.send_text("done")
        await socket.send_text("hung up")

    anything = Route("/{path:path}", lambda _: PlainTextResponse("data"), methods=["GET", "PUT"])
    routes = [Route("/oauth2callback", callback), WebSocketRoute("/_stcore/stream", stream), anything]
    return TestClient(Gate(Starlette(routes=routes)), base_url=URL)


@pytest.mark.parametrize("ending", ["/auth/logout", "/oauth2callback?who=partner", "eight hours"])
def test_no_click_gets_through_once_a_sign_in_has_ended(client, received, monkeypatch, ending):
    client.get("/oauth2callback?who=researcher")
    cookie = {"cookie": f"other=1; _streamlit_user={client.cookies['_streamlit_user']}"}
    with client.websocket_connect(STREAM, headers=dict(cookie)) as tab:
        assert tab.receive_json() == ["other", "_streamlit_user"]
        tab.send_text("save")
        assert tab.receive_text() == "done"
        if ending == "eight hours":
            later = time.time() + 8 * 3600 + 1
            monkeypatch.setattr(time, "time", lambda: later)
        else:
            client.get(ending)
        tab.send_text("save again")
        assert tab.receive_text() == "hung up"
    assert received == ["save"]
    with client.websocket_connect(STREAM, headers=dict(cookie)) as reconnected:
        assert reconnected.receive_json() == ["other"]


@pytest.mark.parametrize(("who", "status"), [(None, 403), ("stranger", 403), ("partner", 403), ("researcher", 200)])
def test_only_a_researcher_can_upload(client, who, status):
    if who:
        client.get(f"/oauth2callback?who={who}")
    assert client.put("/_stcore/upload_file/session/file").status_code == status


def test_without_login_files_go_to_the_local_user_alone(client, monkeypatch):
    monkeypatch.setattr(login, "_has_login_settings", lambda: False)
    assert client.get("/media/1.csv").text == "data"
    assert client.get("/media/1.csv", headers={"X-Forwarded-For": "127.0.0.1"}).status_code == 403


@pytest.mark.parametrize(
    ("link", "path"),
    [
        ("https://egm.example.org/cluster?run=3&view=Side+by+side", "/cluster?run=3&view=Side+by+side"),
        ("https://egm.example.org/?demo=1", "/?demo=1"),
        ("https://elsewhere.example/risk/", "/risk"),
        ('/risk?player=é;"', "/risk?player=%C3%A9%3B%22"),
        ("/risk?player=" + "9" * 5000, "/risk"),
        ("https://egm.example.org//elsewhere.example", "/"),
        ("/\\elsewhere.example", "/"),
        ("/auth/logout", "/"),
        ("/risk/../media/1.csv", "/"),
        ("https://[", "/"),
        ("", "/"),
    ],
    ids=lambda value: value[:50],
)
def test_signing_in_leads_back_only_to_our_own_pages(link, path):
    assert own_page(link) == path
