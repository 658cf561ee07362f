"""Days without play."""

import pandas as pd
import streamlit as st

from egm_core.steps.days import accept_days, calendar_of
from egm_core.store.workspace import Workspace
from egm_core.ui.text import plain

MOST_GAPS = 5


def missing_days(workspace: Workspace) -> None:
    """Each span without play that nobody has accepted, with the two ways to accept it."""
    found = calendar_of(workspace, pd.Timestamp.now("UTC"))
    gaps = found.gaps() if found else []
    for gap in gaps[-MOST_GAPS:]:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f":orange[:material/event_busy:] {plain(f'Play is missing {gap}.')}", width="stretch")
            for reason, label in {"closed": "It was closed", "lost": "The log is lost"}.items():
                key, days = f"{reason}-{gap.spelling}", {reason: [gap.spelling]}
                st.button(label, key, on_click=accept_days, args=[workspace], kwargs=days)
    if len(gaps) > MOST_GAPS:
        st.caption(f"These are the latest {MOST_GAPS} of {len(gaps):,}.")
