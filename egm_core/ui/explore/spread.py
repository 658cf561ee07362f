"""How features are spread: histograms, boxes, a scatter plot and correlations."""

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.charts import distributions as charts
from egm_core.errors import UserError
from egm_core.sessions import distributions
from egm_core.sessions.features import PRESETS, Feature
from egm_core.sql.breakdowns import Breakdown, Filter, breakdown, breakdowns
from egm_core.sql.cube import Cube
from egm_core.sql.measures import numbers
from egm_core.steps.explore_sessions import samples, select
from egm_core.ui import held, show
from egm_core.ui.text import plain


def distribution(cube: Cube, chosen: Filter) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        feature, by = _feature(cube, "Feature", "feature", "duration"), _colour(cube, chosen)
        wants_log = held.tick("Log axis", "log", True, "toggle", help="Used where the values are skewed.")
    frame, colours = select(cube, [feature.name], chosen, by)
    known = _known(frame)
    values, title = _in_unit(known, feature)
    groups = {str(label): part.to_numpy() for label, part in values.groupby(level=0)}
    log = wants_log and distributions.suits_log(feature, values.to_numpy())
    zeros = int((values == 0).sum()) if log else 0
    left_out = f" The log axis cannot show the {zeros:,} at zero; the table counts them." if zeros else ""
    st.caption(plain(f"{feature.explanation} {_basis(len(known), len(known), len(frame))}{left_out}"))
    show.chart(
        charts.histogram(
            distributions.histogram(groups, log), title, log, colours=[colours[label] for label in groups]
        ),
        "histogram",
    )
    numbers = distributions.five_numbers(groups)
    show.chart(charts.boxes(numbers, title, log and bool((numbers["5%"] > 0).all()), colours), "boxes")
    st.caption(
        plain(
            f"Each box spans the middle half of the sessions; its whiskers reach 5% and 95%. The table is of “{title}”."
        )
    )
    digits = 0 if values.median() >= 100 else 2 if values.abs().max() > 1 else 4
    show.table(numbers.round(digits), f"{title} percentiles")


def scatter(cube: Cube, chosen: Filter) -> None:
    with st.container(horizontal=True):
        pair = _feature(cube, "Across", "x", "duration"), _feature(cube, "Up", "y", "bets_per_minute")
        by = _colour(cube, chosen)
    frame, colours = select(cube, [feature.name for feature in pair], chosen, by)
    drawn = distributions.sample(known := _known(frame))
    (x, x_title), (y, y_title) = (_in_unit(drawn, feature) for feature in pair)
    log_x, log_y = (
        distributions.suits_log(feature, values.to_numpy()) for feature, values in zip(pair, (x, y), strict=True)
    )
    hidden = int((((x == 0) & log_x) | ((y == 0) & log_y)).sum())
    show.chart(charts.scatter(x.rename(x_title), y.rename(y_title), log_x, log_y, colours), "scatter")
    st.caption(
        _basis(len(drawn), len(known), len(frame)) + f" {hidden:,} at zero cannot show on a log axis." * bool(hidden)
    )


def correlations(cube: Cube, chosen: Filter) -> None:
    labels = {name: feature.label for name, feature in numbers(cube).items()}
    picked = held.several(
        "Features", "of", labels, [name for name in PRESETS["segmentation"].features if name in labels]
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        by = _colour(cube, chosen, "One for each")
        method = held.one("Method", "method", ["Spearman", "Pearson"], kind="radio", horizontal=True)
    if len(picked) < 2:
        st.info("Choose two features or more.")
        return
    for label, frame, size in samples(cube, picked, chosen, by):
        matrix, used = distributions.correlations(frame, method.lower())
        matrix = matrix.rename(index=labels, columns=labels).rename_axis("Feature")
        st.caption(f"**{plain(label)}:** " * bool(by) + _basis(used, size, size))
        name = f"{method} correlations" + f" {label}" * bool(by)
        show.chart(charts.correlations(matrix), name)
        show.download(matrix.reset_index, name)
    st.caption("Each pair rests on the sessions that have both. A feature that never varies is left blank.")


def _feature(cube: Cube, label: str, name: str, default: str) -> Feature:
    features = numbers(cube)
    return features[held.one(label, name, {key: one.label for key, one in features.items()}, default)]


def _colour(cube: Cube, chosen: Filter, label: str = "Colour by") -> Breakdown | None:
    name = held.maybe(
        label, "colour", breakdowns(cube), "status" if chosen.kept and chosen.weak else None, none="Nothing"
    )
    return None if name is None else breakdown(cube, name)


def _known(frame: pd.DataFrame) -> pd.DataFrame:
    if (known := frame.dropna()).empty:
        raise UserError("None of these sessions has a value for that.")
    return known


def _in_unit(frame: pd.DataFrame, feature: Feature) -> tuple[pd.Series, str]:
    scale, title = wording.in_unit(feature.label, feature.unit, frame[feature.name].mean())
    return frame[feature.name] / scale, title


def _basis(used: int, known: int, passed: int) -> str:
    lacking = f" {passed - known:,} more have no value." * (known < passed)
    return (
        f"{wording.count(known, 'session')}." if used == known else f"A random {used:,} of {known:,} sessions."
    ) + lacking
