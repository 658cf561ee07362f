"""The views of the Sessions page. Each shows the settings on screen, saved or not."""

from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.charts import sessions as charts
from egm_core.currency import localised
from egm_core.results.ledger import lane_field
from egm_core.sessions import features
from egm_core.sessions.settings import WEAK_RULES
from egm_core.steps import quality
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace
from egm_core.ui import held, show, state
from egm_core.ui.sessions.warming import tuning_steps
from egm_core.ui.text import plain

GRID_LABELS = {
    "idle_seconds": "Idle seconds",
    "min_credit": "Min credit, $",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "merged": "Sessions merged",
    "split": "Visits split",
    "sessions": "Sessions",
    "kept": "Kept",
    "orphans": "Orphan rows",
}


def funnel(workspace: Workspace, settings: dict[str, Any], saved: AnyResult | None) -> None:
    """`saved` is the result that has these very settings, if there is one."""
    found = saved.summary if saved else tuning_steps().preview(workspace, **settings)
    show.figures(
        {
            "Kept sessions": f"{found['kept']:,}",
            "Weak sessions": f"{found['weak']:,}",
            "Orphan rows": f"{found['orphans']:,}",
            "Rows kept": wording.percent(found["kept_rows"] / found["rows"]),
        },
        {
            "Kept sessions": "Those that are explored, clustered and shown to partners.",
            "Weak sessions": "Those that may not be one person's whole visit. The table below gives the reasons.",
            "Orphan rows": "Rows outside any session, such as play on credit that someone else left.",
        },
    )
    show.chart(charts.funnel(found), "funnel")
    if not found["kept"]:
        st.warning("No session is kept. Look at the reasons below, and at One day, before going on.")
    reasons = [(rule[0].label, found["weak_reasons"][name], rule[0].help) for name, rule in WEAK_RULES.items()]
    show.sentences(pd.DataFrame(reasons, columns=["Weak because", "Sessions", "Rule"]), "weak sessions")


def check(workspace: Workspace, log: AnyResult, settings: dict[str, Any]) -> None:
    """Responses to the thresholds, the gaps, and the scores against the cards."""
    survey = _survey(workspace, log.folder, settings)
    best, grid, cash = survey.suggestion, survey.grid, "cash" in log.summary["traits"]
    pair = (best.idle_seconds, best.min_credit)
    with st.container(border=True):
        credit = f" and a min credit of {wording.money(best.min_credit)}" if cash else ""
        st.markdown(f"**Suggested: {plain(f'{best.idle_seconds:g} idle seconds{credit}')}.** {plain(best.reason)}")
        st.button("Use the suggestion", on_click=state.put, args=[{"idle_seconds": pair[0], "min_credit": pair[1]}])
    if survey.share < 1:
        st.caption(f"The counts in this view come from a random {wording.percent(survey.share)} of the log.")
    if "f1" in grid:
        st.subheader("Do the boundaries agree with the cards?", anchor=False)
        st.caption(
            "Precision: of the cuts made after carded play, the share where that visit really ended. Recall: of the "
            "visits' ends, the share that were cut. F1 joins the two; the suggested pair is outlined."
        )
        show.chart(charts.scores(grid, pair), "scores")
        ranked = (
            grid.sort_values("f1", ascending=False)[list(GRID_LABELS)]
            .round(3)
            .rename(columns=lambda name: localised(GRID_LABELS[name]))
        )
        show.table(ranked, "thresholds against cards", height=250)
    st.subheader("How do sessions respond?", anchor=False)
    varied = {"idle_seconds": "min_credit", "min_credit": "idle_seconds"} if cash else {"idle_seconds": "min_credit"}
    for column, (name, fixed) in zip(st.columns(len(varied)), varied.items(), strict=True):
        with column:
            show.chart(charts.response(grid[grid[fixed] == settings[fixed]], name, settings[name]), f"response-{name}")
    st.subheader("How long are the gaps?", anchor=False)
    st.caption("Gaps of 30 s or more. The dotted line is the idle time.")
    show.chart(charts.gaps(survey.gaps, settings["idle_seconds"]), "gaps")


def one_day(workspace: Workspace, log: AnyResult, settings: dict[str, Any]) -> None:
    busiest = _busiest(workspace, log.folder, workspace.time_zone)
    left, right = st.columns(2)
    label = "Machine" if lane_field(log) == "machine_id" else "Player"
    name = held.one(
        label,
        "lane",
        dict.fromkeys(filter(None, [*busiest.index, state.get("lane")])).keys(),
        on=left,
        accept_new_options=True,
    )
    first, last = (pd.Timestamp(log.summary[e], unit="us", tz=workspace.time_zone).date() for e in ("first", "last"))
    day = held.days("Day", "day", busiest.get(name, first), first, last, on=right)
    rows = tuning_steps().one_day(workspace, name, day, **settings)
    if rows.empty:
        st.info(plain(f"{name} has no rows on that day." + (f" Try {busiest[name]}." if name in busiest else "")))
    else:
        show.chart(charts.one_day(rows, "credit" in log.summary["traits"]), "one day")
        st.caption(plain(f"Times are in {workspace.time_zone}. Drag across the chart to zoom in."))


def feature_list(log: AnyResult) -> None:
    lacking = features.unavailable(log.summary["traits"])
    rows = [
        (
            feature.title,
            feature.explanation,
            ", ".join(key.capitalize() for key, preset in features.PRESETS.items() if name in preset.features),
            f"No: {lacking[name]}" if name in lacking else "Yes",
        )
        for name, feature in features.FEATURES.items()
    ]
    show.sentences(pd.DataFrame(rows, columns=["Feature", "Meaning", "Presets", "Available"]), "features")


@st.cache_data(max_entries=16, show_spinner="Trying every pair of thresholds")
def _survey(_workspace: Workspace, log: Path, settings: dict[str, Any]) -> Any:
    return tuning_steps().survey(_workspace, **settings)


@st.cache_data(max_entries=2, show_spinner=False)
def _busiest(_workspace: Workspace, log: Path, zone: str) -> pd.Series:
    return quality.busiest_days(_workspace).set_index("name")["day"].dt.date
