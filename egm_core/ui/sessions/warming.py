"""Load what a preview of thresholds needs while the user reads, so that the first move of a slider is quick too."""

from pathlib import Path
from threading import Thread
from typing import Any

import streamlit as st

from egm_core.store import kinds
from egm_core.store.workspace import Workspace

LARGE_STRETCHES = 500_000  # about 100,000 sessions


def tuning_steps() -> Any:
    from egm_core.steps import tuning  # loads Numba, which the first view of saved sessions can do without

    return tuning


def warm_up(workspace: Workspace, page: str) -> None:
    """A large log takes longer to load than a hand to reach the slider, so some of the work begins on other pages."""
    if log := workspace.latest(kinds.LEDGER):
        if page == "sessions" or log.summary["stretches"] > LARGE_STRETCHES:
            _begin(workspace, log.files.path, "get_ready")
        if page == "sessions":
            _begin(workspace, log.files.path, "load")


@st.cache_resource(max_entries=2, show_spinner=False)
def _begin(_workspace: Workspace, log: Path, step: str) -> None:
    Thread(target=lambda: getattr(tuning_steps(), step)(_workspace), daemon=True).start()
