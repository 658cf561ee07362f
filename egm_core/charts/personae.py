"""Charts for the researcher who names personae."""

from collections.abc import Collection, Mapping, Sequence
from textwrap import wrap

import pandas as pd
import plotly.graph_objects as go

from egm_core import wording
from egm_core.charts.style import BLUE, DIVERGING, GREY, RED, finish, text
from egm_core.currency import localised
from egm_core.personae.impact import EVERYONE, RATES
from egm_core.personae.persona import Persona
from egm_core.personae.profiles import Profiles
from egm_core.personae.summary import Drift
from egm_core.sessions.features import FEATURES

MOST_BARS = 20


def profile_heatmap(profiles: Profiles, personae: Sequence[Persona], clustered: Collection[str]) -> go.Figure:
    """Medians in real units beside everyone's, coloured by how far each persona stands from the rest."""
    table = profiles.table.loc[[persona.id for persona in personae]]
    chance, median = (table[column].unstack("group")[[p.id for p in personae]] for column in ("chance", "median"))
    apart = (chance - 0.5).abs().max(axis=1).sort_values(ascending=False, kind="stable")
    features = sorted(apart.index, key=lambda name: name not in clustered)
    median.insert(0, "everyone", table.loc[personae[0].id, "everyone"])
    chance.insert(0, "everyone", 0.5)
    labels = [("<b>{}</b>" if name in clustered else "{}").format(FEATURES[name].label) for name in features]
    figure = go.Figure(
        go.Heatmap(
            z=chance.loc[features].fillna(0.5).to_numpy(),
            text=[[text(wording.quantity(v, FEATURES[name].unit)) for v in median.loc[name]] for name in features],
            texttemplate="%{text}", textfont={"color": "#111", "size": 12}, hovertemplate="%{text}<extra></extra>",
            # The ends of the scale stay unused, so that dark figures can be read on every cell.
            colorscale=DIVERGING, zmin=-0.2, zmax=1.2, showscale=False, xgap=2, ygap=2,
        )
    )  # fmt: skip
    names = ["Everyone", *("<br>".join(map(text, wrap(persona.name, 14))) for persona in personae)]
    figure.update_xaxes(tickvals=list(range(len(names))), ticktext=names, side="top", showgrid=False, zeroline=False)
    figure.update_yaxes(
        tickvals=list(range(len(features))), autorange="reversed", showgrid=False, zeroline=False,
        ticktext=labels,
    )  # fmt: skip
    return finish(figure, height=110 + 26 * len(features))


def difference_chart(profile: pd.DataFrame, colour: str) -> go.Figure:
    """How a persona stands against everyone else on each of those features, with both medians."""
    units = [FEATURES[name].unit for name in profile.index]
    labels = [
        f"{text(FEATURES[name].label)}: <b>{text(wording.quantity(own, unit))}</b> against "
        f"{text(wording.quantity(others, unit))}"
        for name, own, others, unit in zip(profile.index, profile["median"], profile["others"], units, strict=True)
    ]
    figure = go.Figure(
        go.Bar(
            x=2 * profile["chance"] - 1, y=labels, orientation="h", marker_color=colour,
            hovertemplate="Cliff's delta %{x:.2f}<extra></extra>",
        )
    )  # fmt: skip
    figure.update_xaxes(range=[-1, 1], tickvals=[-0.7, 0, 0.7], ticktext=["Lower", "Same", "Higher"], zeroline=True)
    return finish(figure.update_yaxes(autorange="reversed"), height=70 + 30 * len(labels))


def drift_chart(summary: Drift) -> go.Figure:
    """The share of unfamiliar sessions by week, against the limit."""
    weeks = pd.DataFrame(summary["weeks"])
    figure = go.Figure()
    for name, colour, rows in (
        ("Weeks that were clustered", GREY, weeks[weeks["new"] == 0]),
        ("Weeks with new sessions", BLUE, weeks[weeks["new"] > 0]),
    ):
        figure.add_bar(
            x=rows["week"], y=rows["unfamiliar"] / rows["sessions"], customdata=rows["sessions"], name=name,
            marker_color=colour, hovertemplate="%{y:.1%} of %{customdata:,} sessions<extra></extra>",
        )  # fmt: skip
    figure.add_hline(
        summary["limit"],
        line={"color": RED, "dash": "dash"},
        annotation_text="Drift above here",
        annotation_position="top left",
    )
    top = 1.2 * max(summary["limit"], (weeks["unfamiliar"] / weeks["sessions"]).max())
    figure.update_yaxes(tickformat=".1~%", range=[0, top])
    figure.update_xaxes(tickvals=weeks["week"][:: 1 + len(weeks) // 12], tickformat="%-d %b %Y")
    return finish(figure, "Week from", "Unfamiliar sessions", barmode="overlay", showlegend=True)


def rate_bars(table: pd.DataFrame, key: str, colours: Mapping[str, str]) -> go.Figure:
    """One rate of `personae.impact` for each persona, with its interval, beside that of all sessions."""
    rows, rate = table[:-1].dropna(subset=key).sort_values(key, ascending=False).head(MOST_BARS), RATES[key]
    errors = {"array": rows[f"{key}_high"] - rows[key], "arrayminus": rows[key] - rows[f"{key}_low"], "color": GREY}
    bars = go.Bar(
        x=rows[key], y=list(range(len(rows))), orientation="h", error_x=errors, hoverinfo="text",
        marker_color=[colours.get(name, GREY) for name in rows["persona"]],
        hovertext=[text(rate.words(value)) for value in rows[key]],
    )  # fmt: skip
    title = localised(f"{rate.label}, $") if rate.unit == "$" else rate.label
    figure = finish(go.Figure(bars), title, None, 110 + 30 * len(rows))
    if key != "loss_share":
        line = {"dash": "dash", "color": GREY}
        figure.add_vline(table[key].iloc[-1], line=line, annotation_text=EVERYONE, annotation_position="top")
    figure.update_xaxes(tickformat=".0%" if rate.unit == "share" else None)
    names = [text(name) for name in rows["persona"]]
    return figure.update_yaxes(tickvals=bars.y, ticktext=names, autorange="reversed", showgrid=False, zeroline=False)
