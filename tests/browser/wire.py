"""Open a page as a browser does, but draw nothing. It is quick, and shows all that the server sends, hidden or not."""

import html
import json
from dataclasses import dataclass
from urllib.parse import urlsplit

from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.Navigation_pb2 import Navigation
from websockets.sync.client import connect

from egm_core.ui.text import plain
from tests.browser.driving import PATIENCE


@dataclass
class Sent:
    messages: list  # of every run, with those that led to another page

    def __contains__(self, text):
        """However it is escaped. In Markdown, and so in a table's cells, a card SIM-P1 is sent as SIM\\-P1."""
        forms = [form.encode() for form in (text, plain(text), html.escape(text), json.dumps(text)[1:-1])]
        return any(form in sent for sent in (one.SerializeToString() for one in self.messages) for form in forms)

    @property
    def kinds(self):
        return {message.delta.new_element.WhichOneof("type") for message in self.messages} - {None}

    @property
    def titles(self):
        headings = (message.delta.new_element.heading for message in self.messages)
        return [heading.body for heading in headings if heading.tag == "h1"]

    @property
    def errors(self):
        alerts = (message.delta.new_element.alert for message in self.messages)
        return [alert.body for alert in alerts if alert.format == Alert.ERROR]

    @property
    def has_menu(self):
        return self._menus[-1].position != Navigation.HIDDEN

    @property
    def page(self):
        """The one that it ended on."""
        menu = self._menus[-1]
        return next(page.url_pathname for page in menu.app_pages if page.page_script_hash == menu.page_script_hash)

    @property
    def _menus(self):
        return [message.navigation for message in self.messages if message.HasField("navigation")]


def read(link, tab=None, headers=None):
    """Follow a link in a visit of its own, with the cookies of that tab, and check that the page did not crash."""
    parts = urlsplit(link)
    origin = f"http://{parts.netloc}"
    cookies = {cookie["name"]: cookie["value"] for cookie in tab.context.cookies(origin)} if tab else {}
    headers = {"Cookie": "; ".join(f"{name}={value}" for name, value in cookies.items()), **(headers or {})}
    with connect(
        f"ws://{parts.netloc}/_stcore/stream", origin=origin, proxy=None, max_size=None, ping_interval=None,
        subprotocols=["streamlit", *filter(None, [cookies.get("_streamlit_xsrf")])], open_timeout=PATIENCE / 1000,
        additional_headers=headers,
    ) as socket:  # fmt: skip
        asked = ClientState(page_name=parts.path.strip("/"), query_string=parts.query)
        socket.send(BackMsg(rerun_script=asked).SerializeToString())
        sent = Sent([])
        while True:
            sent.messages.append(last := ForwardMsg.FromString(socket.recv(PATIENCE / 1000)))
            if last.HasField("script_finished") and last.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                break
    assert "exception" not in sent.kinds, f"{link} crashed"
    assert not any(message.HasField("page_not_found") for message in sent.messages), link
    return sent
