"""Widgets whose values `ui.state` holds. Each takes a label, and a name that is its own on the page.

A value follows its default until someone chooses. It is part of the address unless `link=False`, and is forgotten when
what it is `about` changes. `on` is the container to draw in. Other options go to Streamlit.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import date
from typing import Any, TypeVar
from uuid import uuid4

import streamlit as st

from egm_core.ui import state

T = TypeVar("T")
Number = TypeVar("Number", int, float)


def one(
    label: str, name: str, choices: Iterable[T], default: T | None = None, kind: str = "selectbox", **options: Any
) -> T:
    """One of `choices`, at first `default` or else the first. A mapping gives their labels."""
    known, look = _choices(choices, options)
    values = list(known.values())
    start = known.get(state.spell(default)[0], values[0])
    value, on, tie = _hold(name, start, lambda texts: known[texts[0]], options, look)
    if kind in ("pills", "segmented_control"):
        tie |= {"default": value, "required": True}
    else:
        tie |= {"value": value} if kind == "select_slider" else {"index": values.index(value)}
    getattr(on, kind)(label, values, **tie)
    return value


def maybe(
    label: str, name: str, choices: Iterable[T], default: T | None = None, kind: str = "selectbox", none: str = "",
    **options: Any,
) -> T | None:  # fmt: skip
    """As `one`, but it may be empty. With `none`, which says what that means, a select box can be emptied again."""
    known, look = _choices(choices, options)
    start = known.get(state.spell(default)[0])
    value, on, tie = _hold(name, start, lambda texts: known[texts[0]] if texts[0] else None, options, look)
    values, label_of = [*[""] * bool(none), *known.values()], tie["format_func"]
    if none:
        tie |= {"placeholder": none, "format_func": lambda choice: f"({none})" if choice == "" else label_of(choice)}
    tie |= {"default": value} if kind == "pills" else {"index": None if value is None else values.index(value)}
    getattr(on, kind)(label, values, **tie)
    return value


def several(
    label: str, name: str, choices: Iterable[T], default: Iterable[T] = (), kind: str = "multiselect", **options: Any
) -> list[T]:
    known, look = _choices(choices, options)

    def parse(texts: list[str]) -> list[T]:
        return [known[text] for text in dict.fromkeys(texts) if text in known][: options.get("max_selections")]

    value, on, tie = _hold(name, list(default), parse, options, look)
    getattr(on, kind)(label, list(known.values()), default=value, **tie)
    return value


def number(
    label: str, name: str, default: Number | None, low: Number | None, high: Number | None, step: Number,
    kind: str = "number_input", **options: Any,
) -> Any:  # fmt: skip
    """A number of the type of `step`. With no default it may be empty."""

    def parse(texts: list[str]) -> Number | None:
        found = type(step)(texts[0])
        inside = (-(2**53) if low is None else low) <= found <= (2**53 - 1 if high is None else high)
        return found if inside else default

    value, on, tie = _hold(name, default, parse, options, (low, high), emptiable=default is None)
    getattr(on, kind)(label, low, high, None if default is None else value, step, **tie)
    return value


def days(label: str, name: str, default: Any, first: date, last: date, **options: Any) -> Any:
    """A day, or a span if `default` is a pair. With no default it may be empty."""

    def parse(texts: list[str]) -> date | tuple[date, ...]:
        found = tuple(min(max(date.fromisoformat(text), first), last) for text in texts[:2])
        return found if isinstance(default, tuple) else found[0]

    value, on, tie = _hold(name, default, parse, options, (first, last), emptiable=default is None)
    on.date_input(label, None if default is None else value, first, last, **tie)
    return value


def text(label: str, name: str, default: str = "", kind: str = "text_input", link: bool = False, **options: Any) -> str:
    """Unlike other values, what is typed stays out of the address unless `link=True`."""
    value, on, tie = _hold(name, default, lambda texts: texts[0], options | {"link": link})
    getattr(on, kind)(label, value, **tie)
    return value


def tick(label: str, name: str, default: bool = False, kind: str = "checkbox", **options: Any) -> bool:
    value, on, tie = _hold(name, default, lambda texts: {"true": True, "false": False}[texts[0].lower()], options)
    getattr(on, kind)(label, value, **tie)
    return value


def button(label: str, on: Any = st, **options: Any) -> bool:
    """Whether it was clicked, even if the run that the click began was cut short before it got here."""
    clicks = state.here().clicks
    on.button(label, on_click=clicks.add, args=[label], **options)
    clicked = label in clicks
    clicks.discard(label)
    return clicked and not options.get("disabled")


def _choices(choices: Iterable[T], options: dict[str, Any]) -> tuple[dict[str, T], list[str]]:
    """The choices by their spelling, and their labels."""
    label_of = options.setdefault("format_func", choices.__getitem__ if isinstance(choices, Mapping) else str)
    known = {state.spell(choice)[0]: choice for choice in choices}
    return known, [label_of(choice) for choice in known.values()]


def _hold(
    name: str, default: T, parse: Callable[[list[str]], T], options: dict[str, Any], look: object = None,
    emptiable: bool = False,
) -> tuple[T, Any, dict[str, Any]]:  # fmt: skip
    """The value, where to draw, and the widget's options.

    A widget in the browser is never corrected. Where it would be wrong, a new one takes its place.
    """
    options, field = dict(options), state.here().fields[name]
    on, link, about = options.pop("on", st), options.pop("link", True), repr(options.pop("about", None))
    field.read()
    if field.about not in (None, about) or (field.linked and not link):  # nor may an address fill an unlinked field
        field.texts = None
    value = default
    with suppress(KeyError, ValueError):
        value = default if field.texts is None else parse(field.texts)
    wanted = state.spell(value), repr((look, emptiable, about))
    if field.key not in st.session_state or (field.shown, field.look) != wanted:
        field.key, field.began_filled = uuid4().hex, value is not None
    (field.shown, field.look), field.linked, field.about = wanted, link, about
    if emptiable and field.began_filled:  # Streamlit lets a box be emptied only if it starts empty
        st.session_state[field.key] = value
    if link and field.texts is None and name in st.query_params:
        state.write_address()
    return value, on, options | {"key": field.key}
