"""The page's main button, and the settings that fold away behind it."""

from typing import Any

import streamlit as st

from egm_core import wording
from egm_core.clustering import cost
from egm_core.clustering.algorithms import ALGORITHM, ALGORITHMS, CURVES
from egm_core.clustering.feature_sets import FEATURE_SETS, PEOPLE, choose_features, usual_algorithm
from egm_core.clustering.shapes import DTW, RATIOS, SHAPE_SETS
from egm_core.clustering.stability import RESAMPLES
from egm_core.parameters import SEED
from egm_core.results.formulas import formulas_of
from egm_core.results.sessions import Sessions
from egm_core.sessions.curves import FEWEST_BETS, curves_in
from egm_core.sessions.features import FEATURES, available
from egm_core.steps.stability import cluster_then_test
from egm_core.store.workspace import Workspace
from egm_core.tables.scaling import SCALER, SCALERS, WINSORIZE
from egm_core.ui import held
from egm_core.ui.clustering.runs import start
from egm_core.ui.widgets import parameter_input, parameter_inputs, subset_picker

OWN = "own"
GROUPS = {"sessions": "Sessions", PEOPLE: "People"}
ABOUT_GROUPS = (
    "Sessions are grouped by how each was played. People are carded players, grouped by their habits over all their "
    "sessions and by how often they come."
)


def choose_and_start(workspace: Workspace, sessions: Sessions, busy: bool) -> dict[str, Any]:
    """Draw the settings and the button. Returns the settings as arguments of `cluster`."""
    where, carded = subset_picker(workspace), "players" in sessions.summary["traits"]
    *first, left, middle, right = st.columns([3] * carded + [4, 3, 3], vertical_alignment="bottom")
    people = carded and held.one("Group", "group", GROUPS, on=first[0], help=ABOUT_GROUPS) == PEOPLE
    with left:
        name = parameter_input(ALGORITHM, value=usual_algorithm(PEOPLE if people else None))
    algorithm = ALGORITHMS[name]
    with middle:
        settings = {algorithm.swept.name: parameter_input(algorithm.swept)}
    about = st.empty()
    with st.expander("Features, scaler and expert settings"):
        own = list(formulas_of(workspace))
        shared = _basis(sessions.summary["traits"], sessions.summary["features"], own, people, name == DTW)
        asked = [one for one in algorithm.parameters[1:] if one is not CURVES]
        expert = parameter_inputs([*asked, RESAMPLES, SEED], columns=2)
    shared |= {"where": where} if where else {}
    shared |= {"algorithm": name, "resamples": expert.pop("resamples"), "seed": expert.pop("seed")}
    arguments = shared | settings | expert

    kept, settled = sessions.summary["kept"], algorithm.settle(settings | expert)
    seconds = cost.run_seconds(algorithm, kept, settled, shared["resamples"])
    sampled = f", fitted on {settled['sample']:,} of them" if kept > (settled["sample"] or kept) else ""
    wait = "a few seconds" if seconds < 15 else f"roughly {wording.duration(seconds)}"
    too_long = seconds > cost.LONGEST_SECONDS
    what = f"{'Some of ' * bool(where)}{wording.count(kept, 'session')}{sampled}"
    about.caption(
        f"{algorithm.explanation} {'Each carded player with enough play' if people else what}: {wait}."
        + (" **That is too long. Choose a smaller sample.**" if too_long else "")
    )
    if held.button("Find clusters", right, type="primary", disabled=busy or too_long, width="stretch"):
        start(workspace, "Clustering", cluster_then_test, arguments)
    return arguments


def _basis(traits: list[str], stored: list[str], own: list[str], people: bool, warped: bool) -> dict[str, Any]:
    columns = st.columns(3, vertical_alignment="bottom")
    sets = {name: preset.label for name, preset in FEATURE_SETS.items() if (name == PEOPLE) == people}
    offered = {name: sets[name] for name in SHAPE_SETS} if warped and not people else sets | {OWN: "My own choice"}
    features: Any = held.one("Features", "features", offered, on=columns[0])
    with columns[1]:
        scaler = parameter_input(SCALER, "shape", RATIOS) if features in SHAPE_SETS else parameter_input(SCALER)
    with columns[2]:
        winsorize = parameter_input(WINSORIZE)
    names, missing = choose_features(next(iter(sets)) if features == OWN else features, traits, stored)
    if features == OWN:
        labels = {name: FEATURES[name].label for name in (names if people else (*available(traits), *own))}
        features = held.several("Features to cluster on", "feature", labels, names, about=people)
    else:
        lacking = f" Not in these sessions: {_labels(list(missing))}." if missing else ""
        st.caption(f"**Features:** {_labels(names)}.{lacking}")
    st.caption(f"**Scaler:** {SCALERS[scaler].explanation}")
    return {"features": features, "scaler": scaler, "winsorize": winsorize}


def _labels(names: list[str]) -> str:
    if curves := curves_in(names):
        return f"{', '.join(curves)}, in each tenth of a session of {FEWEST_BETS} bets or more"
    return ", ".join(FEATURES[name].label.lower() for name in names)
