"""Tables, charts and figures, the same way on every page."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from markupsafe import Markup

from egm_core.charts.style import distinct_ticks
from egm_core.currency import localised, shown_as, sign
from egm_core.spreadsheets import table_bytes
from egm_core.ui.text import plain

MOST_DOWNLOADED = 2_000_000
SHOWN_ROWS = 2_000
_PICTURE_SCRIPT = Path(__file__).with_name("picture.html").read_text(encoding="utf-8")
_PICTURE_BUTTONS = Markup(
    '<div class="egm-picture" data-name="{name}" data-mark="{mark}">'
    '<button data-format="png">Download PNG</button><button data-format="svg">Download SVG</button></div>'
)


def table(frame: pd.DataFrame, name: str, numbers: pd.DataFrame | None = None, **options: Any) -> Any:
    """Show a table with a download of it, or of its `numbers`. `name` is unique; `options` go to `st.dataframe`."""
    options = {"hide_index": True, "key": f"table-{name}", "placeholder": "–", **options}
    selection = st.dataframe(frame.head(SHOWN_ROWS), **options)
    if len(frame) > SHOWN_ROWS:
        st.caption(f"The first {SHOWN_ROWS:,} of {len(frame):,} rows. The download has them all.")
    saved = frame if numbers is None else numbers
    download(lambda: saved if options["hide_index"] else saved.reset_index(), name)
    return selection


def sentences(frame: pd.DataFrame, name: str, numbers: pd.DataFrame | None = None) -> None:
    """A short table whose text wraps, where the grid would cut it off. The download has its `numbers`, if given."""
    st.table(frame.map(plain).rename(columns=plain), hide_index=True, border="horizontal")
    download(lambda: frame if numbers is None else numbers, name)


def first_rows(frames: Callable[[], Iterator[pd.DataFrame]], name: str, labels: Mapping[str, str]) -> None:
    """Show the start of a long stream of rows, with a download of them all."""
    labels = {name: localised(label) for name, label in labels.items()}
    st.dataframe(next(frames()).head(SHOWN_ROWS).rename(columns=labels), hide_index=True, placeholder="–")
    download(lambda: (frame.rename(columns=labels) for frame in frames()), name, f"Download all {name}")


def download(
    frames: Callable[[], pd.DataFrame | Iterable[pd.DataFrame]], name: str, label: str = "Download CSV", rows: int = 0
) -> None:
    """A button that builds its CSV only when clicked, and in memory: so not one of too many `rows`."""
    if rows > MOST_DOWNLOADED:
        st.caption(f"{rows:,} rows are too many to download. Use `egm export` or `egm sql --out`.", width="content")
        return
    download_file(lambda: table_bytes(frames()), name, ".csv", label, type="tertiary")


def download_file(content: Callable[[], bytes | str], name: str, suffix: str, label: str, **options: Any) -> None:
    """Every download goes through here: behind a login, the gate serves only files that were built on a click."""
    st.download_button(
        label, shown_as(sign())(content), _file_name(name) + suffix, key=f"download-{name}", on_click="ignore",
        icon=":material/download:", **options,
    )  # fmt: skip


def chart(figure: go.Figure, key: str, wide: bool = False, **options: Any) -> Any:
    """Show a chart with its downloads, which say if the play is simulated. A `wide` one scrolls on a phone."""
    # Plotly's own buttons would send the chart's data to its cloud, or save a picture without that mark.
    config = {
        "displaylogo": False,
        "showSendToCloud": False,
        "modeBarButtonsToRemove": ["lasso2d", "select2d", "toImage"],
    }
    buttons = _PICTURE_BUTTONS.format(name=_file_name(key), mark=st.session_state.get("simulated") or "")
    with st.container(gap=None, key=f"wide-chart-{key}" if wide else None):
        selection = st.plotly_chart(distinct_ticks(figure), key=key, config=config, **options)
        st.html(str(buttons) + _PICTURE_SCRIPT, unsafe_allow_javascript=True)
    return selection


def figures(values: Mapping[str, str], helps: Mapping[str, str] | None = None) -> None:
    """A row of headline figures that wraps on a narrow screen."""
    with st.container(horizontal=True, gap="medium"):
        for label, value in values.items():
            st.metric(plain(label), plain(value), help=(helps or {}).get(label), width="content")


def _file_name(name: str) -> str:
    simulated = "simulated-" if st.session_state.get("simulated") else ""
    return simulated + re.sub(r"[^\w]+", "-", name).strip("-").lower()
