"""Accuracy against transactions used, at the confidence that the user sets."""

from dataclasses import asdict

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.charts.early import trade_off_figure
from egm_core.early.deciding import DecisionRule
from egm_core.early.models import reference_count
from egm_core.ui import show
from egm_core.ui.early.run import Run, pick_rule, pick_scope
from egm_core.ui.page import link

_COLUMNS = {
    "confidence": "Confidence",
    "steady": "Checks in a row",
    "accuracy": "Accuracy",
    "used": "Transactions used",
    "decided": "Share decided",
    "accuracy_when_decided": "Accuracy when decided",
}


def deciding(run: Run) -> None:
    count = reference_count(run.result.params["transactions"])
    with st.container(horizontal=True, gap="small"):
        model = run.pick_model(run.summary["stored"])
        found = run.details["deciding"][model]
        rule = pick_rule(run, model, DecisionRule(**found["rule"]))
        curves = found["all"] if pick_scope("all", "among") == "all" else found["in_play"]
    if curves is None:
        st.info("Cannot be computed: too few of these test sessions are long enough to be checked.")
        return
    fixed, rules = pd.DataFrame(curves["fixed"]), pd.DataFrame(curves["rules"], dtype=float)
    alike = rules[rules["steady"] == rule.steady]
    chosen = alike.loc[(alike["confidence"] - rule.confidence).abs().idxmin()]
    waiting = fixed.set_index("transactions").loc[count]
    show.figures(
        {
            "Transactions used": f"{chosen['used']:.1f}",
            "Accuracy": f"{chosen['accuracy']:.1%}",
            "Decided": wording.percent(chosen["decided"]),
            "Right when decided": wording.percent(chosen["accuracy_when_decided"]),
        },
        {
            "Accuracy": "Of each session's first answer. One that stays at “not yet” counts by its likeliest persona.",
            "Decided": "The other sessions end, or pass the last check, at “not yet”.",
        },
    )
    saved = 1 - chosen["used"] / waiting["used"]
    st.markdown(
        f"Always waiting for {count} transactions is right {waiting['accuracy']:.1%} of the time and uses "
        f"{waiting['used']:.1f} on average. This setting uses {abs(saved):.0%} {'fewer' if saved >= 0 else 'more'}."
    )
    show.chart(trade_off_figure(fixed, alike, chosen), "trade-off")
    st.caption(
        f"On {wording.count(curves['sessions'], 'test session')} that reach the first check. Checks come at "
        f"{', '.join(map(str, fixed['transactions']))} transactions. A stated probability is on average "
        f"{100 * curves['calibration_error']:.1f} points from how often it is right. The starting setting was chosen "
        "on the validation sessions. To score a log with this one:"
    )
    options = " ".join(f"--{name} {value}" for name, value in asdict(rule).items())
    st.code(f"egm classify FILE --classifiers {run.result.id} --model {model} {options}", "sh", wrap_lines=True)
    show.download(lambda: rules.rename(columns=_COLUMNS), "deciding when")
    chosen_here = {"run": run.result.id, "model": model, **asdict(rule)}
    link("replay", "Watch it decide in one session", **{name: str(value) for name, value in chosen_here.items()})
