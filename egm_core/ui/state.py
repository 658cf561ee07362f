"""What a visitor has chosen and typed on each page. It is kept here, and widgets and the address only show it.

Streamlit keeps a value in the browser, in `session_state` and in the address, and aligns them with messages and
callbacks that happen once, and so not at all in an interrupted run. Here every run compares them anew.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

T = TypeVar("T")
LONGEST_LINKED = 4_000  # characters of one value; a server refuses a much longer address
_NOT_A_PAGES = ("demo",)


@dataclass
class Field:
    """One value, spelled as in an address, and the widget that shows it."""

    texts: list[str] | None = None  # None until someone chooses
    linked: bool = True
    about: str | None = None
    key: str = "not drawn yet"
    look: str = ""
    shown: list[str] | None = None
    began_filled: bool = False

    def read(self) -> None:
        """Take what the user did to the widget. A widget that was replaced has no say."""
        if self.key in st.session_state and (now := spell(st.session_state[self.key])) != self.shown:
            self.texts = self.shown = now


@dataclass
class Page:
    fields: dict[str, Field] = field(default_factory=lambda: defaultdict(Field))
    kept: dict[str, tuple[object, Any]] = field(default_factory=dict)
    visit: int = 0
    # These wait for a run that gets to the end of the page.
    clicks: set[str] = field(default_factory=set)
    done: dict[str, str] = field(default_factory=dict)
    messages: dict[str, tuple[str, bool]] = field(default_factory=dict)


def here() -> Page:
    return st.session_state["page"]


def enter(name: str) -> None:
    """Begin a run. The address is read only on arrival: later the browser may send one that is out of date."""
    page: Page = st.session_state.setdefault(f"page-{name}", Page())
    for one in list(page.fields.values()):
        one.read()
    if _went_back() or st.session_state.get("page") is not page:
        given = {key: texts for key, texts in _address().items() if key not in _NOT_A_PAGES}
        if given or _went_back():  # from the menu, a page is as it was left
            for key in {*page.fields, *given}:
                if page.fields[key].linked:
                    page.fields[key] = Field(given.get(key))
        page.visit += 1
        finish(page)
        st.session_state["page"] = page
    write_address()


def finish(page: Page) -> None:
    page.clicks.clear()
    page.done.clear()
    page.messages.clear()


def get(name: str) -> str | None:
    """What was chosen or typed, as text, or None if nothing was. It is current in a callback too."""
    return next(iter(get_all(name)), None)


def get_all(name: str) -> list[str]:
    one = here().fields[name]
    one.read()
    return one.texts or []


def choices() -> dict[str, list[str]]:
    """All that a link to this view holds, however long."""
    return {name: texts for name, one in list(here().fields.items()) if one.linked and (texts := get_all(name))}


def changed(name: str, value: object) -> bool:
    """Whether `value` is another than at the last call, as is a chart's selection after a click."""
    last: list[object] = keep(f"last-{name}", list)
    differs, last[:] = last != [value], [value]
    return differs


def put(values: dict[str, Any]) -> None:
    """Choose on the user's behalf. None goes back to the default."""
    page = here()
    for name in values:
        page.fields[name].read()
    for name, value in values.items():
        page.fields[name].texts, page.fields[name].about = None if value is None else spell(value), None
    write_address()


def keep(name: str, make: Callable[[], T], about: object = None) -> T:
    """An object that outlives reruns. It is made anew when what it is `about` changes."""
    kept = here().kept
    if name not in kept or kept[name][0] != about:
        kept[name] = about, make()
    return kept[name][1]


def spell(value: Any) -> list[str]:
    values = value if isinstance(value, list | tuple) else [value]
    texts = [str(one).removesuffix(".0") if isinstance(one, float) else str(one) for one in values if one is not None]
    return texts or [""]


def write_address() -> None:
    address = _address()
    wanted = {key: texts for key, texts in address.items() if key in _NOT_A_PAGES} | {
        name: one.texts
        for name, one in list(here().fields.items())
        if one.linked and one.texts and sum(map(len, one.texts)) <= LONGEST_LINKED
    }
    if wanted != address and not _went_back():  # a new entry in the browser's history would undo its Back button
        st.query_params.from_dict(wanted)


def _address() -> dict[str, list[str]]:
    return {key: st.query_params.get_all(key) for key in st.query_params}


def _went_back() -> bool:
    context = get_script_run_ctx()
    return context is not None and context.is_history_navigation
