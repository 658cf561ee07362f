"""The filters that every view of Explore shares."""

from dataclasses import replace

import streamlit as st

from egm_core.errors import UserError
from egm_core.sql.breakdowns import Filter, breakdown, breakdowns, values_of
from egm_core.sql.cube import Cube
from egm_core.sql.measures import numbers
from egm_core.steps.explore import days_of
from egm_core.steps.subsets import saved_filters
from egm_core.ui import held, state
from egm_core.ui.text import plain

USUAL = ("persona", "venue", "time_band")
KINDS = {"kept": "Kept", "all": "Kept and weak", "weak": "Weak"}
WIDTH = 155
WEAK, SAVED, TYPED = "weak sessions", "saved filter", "SQL condition"  # no feature's name has a space


def choose(cube: Cube) -> Filter:
    groups, amounts, days = breakdowns(cube), numbers(cube), days_of(cube)
    usual = [name for name in USUAL if name in groups]
    offered = {WEAK: "Weak sessions", SAVED: "A saved filter", TYPED: "A SQL condition"}
    offered |= {name: label for name, label in groups.items() if name not in (*usual, "day", "status")}
    offered |= {name: feature.title for name, feature in amounts.items()}
    with st.container(horizontal=True, border=True, vertical_alignment="bottom"):
        span = (days[0], days[-1])
        first, last = [*held.days("Dates", "days", span, *span, about=cube.rows.time_zone, width=235), None, None][:2]
        among = {name: _values(cube, name) for name in usual}
        kind = None
        gone = {name: name for name in state.get_all("more") if name and name not in offered}
        more = held.several(
            "More filters", "more", offered | gone, placeholder="Add one", width=_width("more"), select_all=False
        )
        between, conditions = {}, list[str]()
        for name in more:
            if name in gone:
                raise UserError(
                    f"This view filters on {name}, which these sessions do not have.", "Remove that filter."
                )
            if name == WEAK:
                kind = held.one("Sessions", "kind", KINDS, "all", width=WIDTH)
            elif name in (SAVED, TYPED):
                conditions += filter(None, [_saved(cube) if name == SAVED else _typed()])
            elif name in groups and not breakdown(cube, name).in_fifths:
                among[name] = _values(cube, name)
            else:
                between[name] = _range(name, amounts[name].title)
    chosen = Filter(None, None, among, between, conditions, kept=kind != "weak", weak=kind != "kept" if kind else None)
    # An end that was left as it is follows later logs, also in a saved filter.
    return replace(chosen, first_day=None if first == span[0] else first, last_day=None if last == span[1] else last)


def _values(cube: Cube, name: str) -> list[str]:
    by = breakdown(cube, name)
    labels = {value: by.shown(value) for value in values_of(cube, by)}
    # A link may name a value that has gone. Dropping it would widen the filter unseen.
    labels |= {
        value: f"{value} (no sessions)" for value in state.get_all(f"in-{name}") if value and value not in labels
    }
    return held.several(plain(by.label), f"in-{name}", labels, placeholder="All", width=_width(f"in-{name}"))


def _range(name: str, title: str) -> tuple[float | None, float | None]:
    low, high = (
        held.number(
            plain(f"{title}, {end}"), f"{end}-{name}", None, None, None, 1.0, format="%g", placeholder="Any", width=180
        )
        for end in ("from", "to")
    )
    return low, high


def _saved(cube: Cube) -> str:
    saved = saved_filters(cube.rows.workspace)
    names = [*saved, *{state.get("filter") or ""}.difference(saved, [""])]
    name = held.maybe("Saved filter", "filter", names, none="None", width=230)
    if name is not None and name not in saved:
        raise UserError(f"The saved filter “{name}” has been removed.", "Choose another.")
    return saved[name] if name else ""


def _typed() -> str:
    return held.text("SQL condition", "sql", link=True, placeholder="bets >= 20 AND hour < 6", width=470).strip()


def _width(name: str) -> int:
    """Empty boxes fit in one row, and a filled one has room for its words."""
    return 2 * WIDTH if any(state.get_all(name)) else WIDTH
