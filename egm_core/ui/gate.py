"""What a page cannot check for itself, checked before a request reaches Streamlit.

Streamlit reads the login cookie once, when a tab connects. It then runs callbacks, fragments and downloads without
the page's own check, and serves files to whoever asks.
"""

import asyncio
import json
from collections.abc import Callable
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, cookie_parser
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.auth_util import get_cookie_with_chunks
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.web.server.starlette.starlette_app_utils import decode_signed_value
from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME

from egm_core.access import RESEARCHER, Claims, Policy
from egm_core.sign_ins import SignIn
from egm_core.ui import login
from egm_core.ui.sitemap import PAGES

RETURN_COOKIE = "egm_return"
LONGEST_LINK = 2_000  # characters, so that it fits in a cookie
REFUSAL = "This is not open to you. A download link works only for whoever made it, while they are signed in."


class Gate:
    """ASGI middleware around the whole dashboard."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request, path, policy = HTTPConnection(scope), scope["path"].removeprefix(_base()), login.policy()
        claims = _claims(request.cookies) if policy else {}
        sign_in, app = login.SIGN_INS.find(claims), self.app
        if scope["type"] == "websocket":
            if sign_in:
                receive, send = _while_open(sign_in, receive), _noting_downloads(sign_in, send)
            else:
                _drop_login_cookies(scope)
        elif path.startswith(("/media/", "/_stcore/upload_file/")):
            send = _never_cached(send)
            if not _may_transfer(request, path, claims):
                app = PlainTextResponse(REFUSAL, 403)
        elif policy and path == "/auth/login":
            send = _remembering(request.headers.get("referer", ""), send)
        elif policy and path == "/oauth2callback":
            send = _signing_in(request, policy, sign_in, send)
        elif sign_in and path == "/auth/logout":
            login.SIGN_INS.sign_out(sign_in)
        return await app(scope, receive, send)


def own_page(link: str) -> str:
    """The page and view that a link names, as a path on this dashboard. Anything else leads to the first page."""
    try:
        parts = urlsplit(link)
    except ValueError:
        return f"{_base()}/"
    name = parts.path.removeprefix(_base()).strip("/")
    if name and name not in PAGES:
        return f"{_base()}/"
    query = urlencode(parse_qsl(parts.query, keep_blank_values=True))
    return f"{_base()}/{name}" + (f"?{query}" if 0 < len(quote(query)) <= LONGEST_LINK else "")


def _base() -> str:
    return f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")


def _claims(cookies: dict[str, str]) -> Claims:
    secret = st.secrets["auth"]["cookie_secret"]
    found = get_cookie_with_chunks(
        lambda name: decode_signed_value(secret, name, cookies.get(name, "")), USER_COOKIE_NAME
    )
    return json.loads(found) if found else {}


def _may_transfer(request: HTTPConnection, path: str, claims: Claims) -> bool:
    visitor, sign_in = login.identify(claims, request.headers), login.SIGN_INS.find(claims)
    if visitor is None:
        return False
    if sign_in and path.startswith("/media/"):
        return path in sign_in.downloads
    return visitor.role == RESEARCHER


def _while_open(sign_in: SignIn, receive: Receive) -> Receive:
    """Pass on a tab's messages until its sign-in ends, and then hang up."""

    async def next_message() -> Message:
        waiting = asyncio.ensure_future(receive())
        try:
            while sign_in.is_open and not waiting.done():
                await asyncio.wait([waiting], timeout=1)
            return waiting.result() if sign_in.is_open else {"type": "websocket.disconnect", "code": 1000}
        finally:
            waiting.cancel()

    return next_message


def _drop_login_cookies(scope: Scope) -> None:
    """Make a tab whose sign-in has ended a stranger, so that it cannot take up its old session and callbacks."""
    headers = MutableHeaders(scope=scope)
    cookies = ";".join(headers.getlist("cookie")).split(";")
    headers["cookie"] = ";".join(cookie for cookie in cookies if USER_COOKIE_NAME not in cookie)


def _noting_downloads(sign_in: SignIn, send: Send) -> Send:
    async def note(message: Message) -> None:
        # Tables and charts are too large to parse again, and the answer to a click on a download is tiny.
        if 0 < len(sent := message.get("bytes") or b"") < 1_000 and (
            link := ForwardMsg.FromString(sent).backend_operation_response.deferred_file.url
        ):
            sign_in.downloads.add(link)
        await send(message)

    return note


def _never_cached(send: Send) -> Send:
    return _with_headers(send, lambda headers: headers.update({"cache-control": "no-store"}))


def _remembering(link: str, send: Send) -> Send:
    cookie = f"{RETURN_COOKIE}={quote(own_page(link))}; Max-Age=900; Path=/; HttpOnly; SameSite=Lax"
    return _with_headers(send, lambda headers: headers.append("set-cookie", cookie))


def _signing_in(request: HTTPConnection, policy: Policy, replaced: SignIn | None, send: Send) -> Send:
    """Begin the sign-in whose cookie Streamlit is handing out, and lead back to the page that asked for it."""

    def edit(headers: MutableHeaders) -> None:
        cookies = headers.getlist("set-cookie")
        if claims := _claims(cookie_parser(";".join(cookie.partition(";")[0] for cookie in cookies))):
            login.SIGN_INS.begin(claims, policy.hours)
            if replaced:  # this browser's other tabs still hold it, out of reach of the next Sign out
                replaced.end()
        if st.secrets["auth"]["redirect_uri"].startswith("https:"):
            del headers["set-cookie"]
            for cookie in cookies:
                headers.append("set-cookie", f"{cookie}; Secure")
        headers["location"] = own_page(unquote(request.cookies.get(RETURN_COOKIE, "")))
        headers.append("set-cookie", f"{RETURN_COOKIE}=; Max-Age=0; Path=/")

    return _with_headers(send, edit)


def _with_headers(send: Send, edit: Callable[[MutableHeaders], None]) -> Send:
    async def edited(message: Message) -> None:
        if message["type"] == "http.response.start":
            edit(MutableHeaders(scope=message))
        await send(message)

    return edited
