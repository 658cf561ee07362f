"""The filters and views of the Explore page."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.charts import distributions as charts
from egm_core.results.sessions import Sessions
from egm_core.sessions import distributions
from egm_core.sessions.features import FEATURES, PRESETS
from egm_core.steps import explore
from egm_core.store.workspace import Workspace
from egm_core.ui import held, show, widgets

Select = Callable[[Sequence[str]], pd.DataFrame]


def filters(workspace: Workspace, sessions: Sessions) -> Select:
    """Draw the filters. Returns what loads features of the sessions that pass, or ends the page if none does."""
    choices = _choices(workspace, sessions, sessions.files.path, workspace.time_zone)
    dates, venue, machine, kind = (column for _ in range(2) for column in st.columns(2))
    span = (choices.first_day, choices.last_day)
    days = held.days("Dates", "days", span, *span, on=dates, about=workspace.time_zone)
    venues, machines = (
        held.several(label, label.lower(), names, on=column, disabled=not names,
                     placeholder="All" if names else "Not in this log")
        for column, label, names in ((venue, "Venues", choices.venues), (machine, "Machines", choices.machines))
    )  # fmt: skip
    shown = held.one("Sessions", "kind", ["Kept and weak", "Kept", "Weak"], on=kind)
    first, last = [*days, None, None][:2]
    chosen = explore.Filter(first, last, venues, machines, kept=shown != "Weak", weak=shown != "Kept")

    def select(names: Sequence[str]) -> pd.DataFrame:
        frame = explore.select(workspace, sessions, names, chosen)
        if frame.empty:
            st.info("No session passes these filters.")
            st.stop()
        return frame

    return select


def distribution(select: Select, names: list[str]) -> None:
    left, right = st.columns([2, 1], vertical_alignment="bottom")
    with left:
        feature = FEATURES[widgets.feature_picker("Feature", names, "duration", "feature")]
    wants_log = held.tick("Log axis", "log", True, "toggle", help="Used where the values are skewed.", on=right)
    frame = select([feature.name])
    values, weak = frame[feature.name].to_numpy(), frame["weak"].to_numpy()
    groups = {name: group for name, group in (("Kept", values[~weak]), ("Weak", values[weak])) if len(group)}
    log = wants_log and distributions.suits_log(feature, values)
    zeros = int((values == 0).sum()) if log else 0
    left_out = f" The log axis cannot show the {zeros:,} at zero; the table counts them." if zeros else ""
    st.caption(f"{feature.explanation} {wording.count(len(frame), 'session')}.{left_out}")
    show.chart(charts.histogram(distributions.histogram(groups, log), feature.title, log), "histogram")
    numbers = distributions.five_numbers(groups)
    show.chart(charts.boxes(numbers, feature.title, log and bool((numbers["5%"] > 0).all())), "boxes")
    st.caption("Each box spans the middle half of the sessions; its whiskers reach 5% and 95%.")
    show.table(numbers.round(3), f"{feature.label} percentiles")


def scatter(select: Select, names: list[str]) -> None:
    left, right = st.columns(2)
    with left:
        x = widgets.feature_picker("Across", names, "duration", "x")
    with right:
        y = widgets.feature_picker("Up", names, "bets_per_minute", "y")
    frame = select([x, y])
    drawn = distributions.sample(frame)
    logs = {name: distributions.suits_log(FEATURES[name], drawn[name].to_numpy()) for name in (x, y)}
    hidden = int((drawn[[name for name in logs if logs[name]]] == 0).any(axis=1).sum())
    show.chart(charts.scatter(drawn, x, y, logs[x], logs[y]), "scatter")
    st.caption(_basis(len(drawn), len(frame)) + (f" {hidden:,} at zero cannot show on a log axis." if hidden else ""))


def correlations(select: Select, names: list[str]) -> None:
    default = [name for name in PRESETS["segmentation"].features if name in names]
    picked = held.several("Features", "of", {name: FEATURES[name].label for name in names}, default)
    method = held.one("Method", "method", ["Spearman", "Pearson"], kind="radio", horizontal=True)
    if len(picked) < 2:
        st.info("Choose two features or more.")
        return
    frame = select(picked)
    matrix, used = distributions.correlations(frame[picked], method.lower())
    labels = {name: FEATURES[name].label for name in picked}
    matrix = matrix.rename(index=labels, columns=labels).rename_axis("Feature")
    show.chart(charts.correlations(matrix), "correlations")
    st.caption(f"{_basis(used, len(frame))} A feature that never varies is left blank.")
    show.download(matrix.reset_index, f"{method} correlations")


def _basis(used: int, passed: int) -> str:
    return f"All {passed:,} sessions." if used == passed else f"A random {used:,} of {passed:,} sessions."


@st.cache_data(max_entries=4, show_spinner=False)
def _choices(_workspace: Workspace, _sessions: Sessions, folder: Path, zone: str) -> explore.Choices:
    return explore.choices(_workspace, _sessions)
