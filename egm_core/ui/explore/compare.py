"""A measure by its groups, the sessions behind one of them, and one session's replay."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.sql.breakdowns import Filter, breakdowns
from egm_core.sql.cube import Cube
from egm_core.sql.measures import STATISTICS, measures, numbers
from egm_core.steps import explore_charts
from egm_core.steps.explore import Exploration, count, explore
from egm_core.steps.explore_sessions import NAMING, listing
from egm_core.ui import held, show, state
from egm_core.ui.personae.replay import show_session
from egm_core.ui.text import plain

MOST_CHOICES = 500


def compare(cube: Cube, chosen: Filter) -> None:
    known = {name: one.label for name, one in measures(cube).items()}
    known |= {f"{how}:{name}": f"{one.label} ({how})" for name, one in numbers(cube).items() for how in STATISTICS}
    groups = breakdowns(cube)
    left, middle, right = st.columns(3)
    measure = held.one("Measure", "measure", known, on=left)
    usual = "persona" if cube.rows.has_personae else "weekday"
    by = [held.maybe(label, name, groups, first, none="Nothing", on=place)
          for label, name, first, place in (("By", "by", usual, middle), ("And by", "and", None, right))]  # fmt: skip
    found = explore(cube.rows.workspace, measure, list(filter(None, by)), where=chosen, sessions=cube.sessions)
    st.markdown(f"**{plain(found.finding)}**")
    st.caption(plain(" ".join(found.notes)))
    if found.by and found.groups["value"].notna().any():
        _chart(cube, found)
    with st.container():
        _behind(cube, found, found.where, measure)
    if found.by:
        table = _table(found)
        show.table(table, found.title, column_config=_formats(table, len(found.by)))


def _chart(cube: Cube, found: Exploration) -> None:
    forms = explore_charts.forms(found)
    form = forms[0]
    if len(forms) > 1:
        form = held.one("Chart", "chart", forms, kind="pills", label_visibility="collapsed", about=forms)
    figure, reading = explore_charts.draw(cube, found, form)
    points = show.chart(figure, f"{found.title} {form}", on_select="rerun", selection_mode="points").selection.points
    clicked = [point["customdata"][0] for point in points if "customdata" in point][:1]
    if state.changed("bar", clicked) and clicked:
        state.put({"behind": clicked[0], "session": None})
    st.caption(plain(f"{reading} Click the chart to list the sessions behind a figure."))


def _table(found: Exploration) -> pd.DataFrame:
    groups, share = found.groups, 100 if found.measure.unit == "share" else 1
    scale, title = wording.in_unit(found.measure.label, found.measure.unit, groups["value"].abs().max())
    figures = {"value": f"{title}, %" if share > 1 else title, "low": "Interval from", "high": "Interval to"}
    table = {}
    for place, one in enumerate(found.by):
        header = f"{one.label} (yours)" if one.label in figures.values() else one.label
        table[header] = groups[str(place)] if one.period else groups[str(place)].map(one.shown)
    table |= {label: (groups[name] * share / scale).round(4) for name, label in figures.items()}
    return pd.DataFrame(
        table | {"Sessions": groups["sessions"]} | ({} if groups["whole"].all() else {"Whole period": groups["whole"]})
    )


def _formats(table: pd.DataFrame, first: int) -> dict[int, object]:
    values = table.iloc[:, first].dropna()
    whole = values.abs().median() >= 1_000 or (values % 1 == 0).all()
    number = st.column_config.NumberColumn(format="%,.0f" if whole else "%,.2f")
    return dict.fromkeys(range(first + 1, first + 4), number)


def _behind(cube: Cube, found: Exploration, chosen: Filter, measure: str) -> None:
    if found.by:
        keys = explore_charts.keys(found)
        offered = (keys.index < MOST_CHOICES) | (keys == state.get("behind"))
        labels = dict(zip(keys[offered], found.labels()[offered], strict=True))
        key = held.maybe("Sessions behind", "behind", labels, none="Choose a group, or click the chart", width=480)
        if key is None:
            return
        group = found.groups[keys == key].iloc[0]
        chosen = replace(
            chosen, among={**chosen.among, **{one.name: [group[str(place)]] for place, one in enumerate(found.by)}}
        )
    features = numbers(cube)
    first_by = next(name for name in (measure.partition(":")[2], "net_loss", "wagered") if name in features)
    rows = listing(cube, chosen, first_by, show.SHOWN_ROWS)
    names, table = {"session_id": "Session", "start": "Start", **NAMING}, rows.dropna(axis=1, how="all")
    table = table.assign(start=table["start"].dt.strftime("%Y-%m-%d %H:%M"))
    for name in table.columns.intersection(list(features)):
        scale, names[name] = wording.in_unit(features[name].label, features[name].unit, table[name].max())
        table[name] = (table[name] / scale).round(2)
    some = f"The first {len(rows):,}, from" if len(rows) == show.SHOWN_ROWS else "From"
    st.caption(plain(f"{some} the highest in “{features[first_by].label}”. Click a row to replay its session."))
    selected = st.dataframe(
        table.rename(columns=names), hide_index=True, placeholder="–", height=280, on_select="rerun",
        selection_mode="single-cell", key=f"behind-{hash(tuple(rows['session_id']))}",
    ).selection.cells  # fmt: skip
    clicked = [int(rows["session_id"][row]) for row, _ in selected]
    if state.changed("row", clicked) and clicked:
        state.put({"session": clicked[0]})
    passed = count(cube, chosen)[0] if len(rows) == show.SHOWN_ROWS else len(rows)
    show.download(lambda: listing(cube, chosen, first_by), "sessions behind", "Download these sessions", passed)
    if session := held.maybe("Replay session", "session", rows["session_id"].tolist(), none="None", width=230):
        show_session(cube.rows.workspace, cube.sessions, session, "explore")
