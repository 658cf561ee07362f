"""ANOVA and Tukey's test, with the effect sizes that matter more."""

from pathlib import Path

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.personae.persona import grouping
from egm_core.personae.significance import PAIRED, anova, group_moments, tukey
from egm_core.sessions.features import FEATURES
from egm_core.steps.personae_profiles import sampled_cards
from egm_core.ui import show
from egm_core.ui.personae.study import Study
from egm_core.ui.widgets import feature_picker

_tukey = st.cache_data(max_entries=64, show_spinner=False)(tukey)


@st.cache_data(max_entries=16, show_spinner=False)
def _moments(folder: Path, groups: dict[int, int], _study: Study) -> pd.DataFrame:
    return group_moments(_study.digest, groups, sampled_cards(_study.draft, _study.digest))


def show_statistics(study: Study) -> None:
    playstyles = tuple(persona for persona in study.draft.personae if persona.playstyle)
    moments = _moments(study.draft.clustering.folder, grouping(playstyles), study)
    tested = anova(moments)
    if tested.empty:
        st.info("A test needs two playstyles or more, and more sessions than playstyles.")
        return
    st.markdown("**One-way ANOVA:** how much of each feature's variance do the playstyles explain?")
    st.caption(
        "Go by the effect sizes: with many sessions nearly everything is significant, and a feature that was clustered "
        "on differs by construction. Both tests allow for one card's sessions being alike, but assume equal variances."
    )
    table = {
        "Feature": [FEATURES[name].label for name in tested["feature"]],
        "Variance explained (η²)": tested["eta_squared"],
        "F": tested["f"].round(1),
        "p": tested["p"].map(_p),
        "Clustered on": tested["feature"].isin(study.clustered_on),
    }
    bar = st.column_config.ProgressColumn(min_value=0, max_value=1, format="%.2f", color="blue")
    show.table(pd.DataFrame(table), "anova", column_config={"Variance explained (η²)": bar})

    st.markdown("**Tukey's test:** which pairs differ in their means?")
    feature = feature_picker("Feature", sorted(tested["feature"]), tested["feature"][0], "feature")
    pairs, names = _tukey(moments, feature), {persona.id: persona.name for persona in playstyles}
    unit = FEATURES[feature].unit
    amounts = pairs[["difference", "low", "high"]].map(lambda value: wording.quantity(value, unit))
    table = {
        "Persona": pairs["first"].map(names),
        "Against": pairs["second"].map(names),
        "Difference in means": amounts["difference"],
        "95% interval": amounts["low"] + " to " + amounts["high"],
        "Cohen's d": pairs["d"].round(2),
        "Cliff's delta": [
            round(2 * study.profiles.pairs.loc[(a, feature), b] - 1, 2)
            for a, b in pairs[["first", "second"]].to_numpy()
        ],
        "p": pairs["p"].map(_p),
    }
    worded = pd.DataFrame(table)
    numbers = worded.drop(columns=["Difference in means", "95% interval"]).join(pairs[list(amounts)])
    show.table(worded, "tukey", numbers)
    st.caption("Cohen's d is the difference in standard deviations. Cliff's delta runs from −1 to 1, and 0 is none.")
    if len(playstyles) > PAIRED:
        st.caption(f"Pairs among the {PAIRED} largest playstyles, corrected for all {len(playstyles)}.")


def _p(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"
