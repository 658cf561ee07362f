"""What each model relies on."""

from typing import Any

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.charts.early import loss_curve, ranked_bars
from egm_core.currency import localised
from egm_core.early.models import MODELS, label, reference_count
from egm_core.early.summary import Path
from egm_core.ui import show
from egm_core.ui.early.run import Run


def reliance(run: Run) -> None:
    details, count = run.details, reference_count(run.result.params["transactions"])
    model = run.pick_model(list(details["reliance"]))
    found = details["reliance"][model]
    if not found:
        st.info(f"{label(model)} has no weights or rules to show. Choose another model.")
    if "rules" in found:
        st.subheader(f"The tree's first rules, at {count} transactions", anchor=False)
        rules = pd.DataFrame([_rule(rule, run.names) for rule in found["rules"]])
        show.table(rules, "first rules", column_config={"Share": st.column_config.NumberColumn(format="percent")})
    if "importance" in found:
        st.subheader(f"The most important features, at {count} transactions", anchor=False)
        axis = f"Share of {MODELS[model].importance}" if model in MODELS else "Share"
        _ranked(found["importance"], "Feature", axis, ".0%")
        st.caption("Features that say much the same thing share their importance.")
    if "members" in found:
        st.subheader(f"Each model's weight in the blend, at {count} transactions", anchor=False)
        _ranked(found["members"], "Model", "Weight", ".0%")
        st.caption("The weights are set on the validation sessions. Choose either model to see what it relies on.")
    if "series" in found:
        st.subheader(f"The effect of each input series, at {count} transactions", anchor=False)
        if found["series"] is None:
            st.info(f"Cannot be computed: too few test sessions are still in play after {count} transactions.")
        else:
            _ranked(found["series"], "Series", "Macro F1 lost", ".2f")
            st.caption("Each series in turn is swapped with another test session's, among those still in play.")
        st.subheader("Training", anchor=False)
        show.chart(loss_curve(details["losses"][model]), "loss")


def _ranked(values: dict[str, float], noun: str, axis: str, number_format: str) -> None:
    values = {localised(name): value for name, value in values.items()}
    show.chart(ranked_bars(values, axis, number_format), "reliance")
    ranked = pd.Series(values, name=axis).sort_values(ascending=False)
    show.download(lambda: ranked.rename_axis(noun).reset_index(), "reliance")


def _rule(rule: Path, names: list[str]) -> dict[str, Any]:
    conditions = [
        f"{localised(c['feature'])} {'>' if c['above'] else '≤'} {wording.figure(c['value'])}"
        for c in rule["conditions"]
    ]
    return {
        **dict(zip(("If", "and", "and also"), conditions or ["Always"], strict=False)),
        "Commonest persona": names[rule["persona"]],
        "Share": round(rule["share"], 2),
        "Sessions": rule["sessions"],
    }
