"""One real session, replayed."""

from pathlib import Path

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.charts.replay import replay_figure
from egm_core.charts.style import BLUE
from egm_core.logs.schema import BET, BONUS, EVENTS
from egm_core.steps.sessions import session_rows
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace
from egm_core.ui import show
from egm_core.ui.text import plain


def show_session(
    workspace: Workspace, sessions: AnyResult, session_id: int, key: str, colour: str = BLUE,
    rows: pd.DataFrame | None = None,
) -> None:  # fmt: skip
    """A session's credit and stake over time, with its totals and its transactions to download."""
    rows = _rows(sessions.folder, int(session_id), workspace, sessions) if rows is None else rows
    traits = sessions.summary["traits"]
    times = rows["timestamp"].dt.tz_convert(workspace.time_zone)
    plays = rows[rows["event"].isin((BET, BONUS))]
    facts = [
        f"Session {session_id}",
        f"{times.iloc[0]:%Y-%m-%d %H:%M}",
        wording.duration((times.iloc[-1] - times.iloc[0]).total_seconds()),
        wording.count(len(plays), "play"),
        f"{wording.money(plays['amount'].sum() / 100)} staked",
        *([f"{wording.money(plays['win'].sum() / 100)} won"] if "wins" in traits else []),
    ]
    st.caption(plain(" · ".join(facts)))
    show.chart(replay_figure(rows, colour, "credit" in traits), f"replay-{key}")
    money = ["amount", *(column for column, need in (("win", "wins"), ("credit", "credit")) if need in traits)]
    show.download(
        lambda: pd.DataFrame(
            {"timestamp": times, "event": [EVENTS[code] for code in rows["event"]], "game_id": rows["game_id"]}
        ).join(rows[money] / 100),
        f"session {session_id} {key}",
        "Download its transactions",
    )


@st.cache_data(max_entries=64, show_spinner=False)
def _rows(folder: Path, session_id: int, _workspace: Workspace, _sessions: AnyResult) -> pd.DataFrame:
    return session_rows(_workspace, _sessions, [session_id], cents=True)
