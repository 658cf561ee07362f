import streamlit as st

from egm_core.results.currency import currency_of
from egm_core.results.freshness import trial_note
from egm_core.sessions.features import FEATURES, explain_unavailable
from egm_core.sessions.settings import settings_for
from egm_core.steps.sessions import saved_settings, sessionize
from egm_core.store import kinds
from egm_core.ui import held, widgets, work
from egm_core.ui.page import link, log_or_stop, page
from egm_core.ui.sessions import controls, tuning

with page("sessions", "Where does each session start and end?") as workspace:
    log, saved = log_or_stop(workspace), workspace.latest(kinds.SESSIONS)
    cash = "cash" in log.summary["traits"]
    st.caption(
        "A session begins when money is put in. It ends once the machine holds less than the min credit, and the "
        "player has cashed out or has not played for the idle seconds."
        if cash
        else "This log has no cash rows, so a session is a run of plays with no gap above the idle time."
    )
    stored = saved_settings(workspace)
    settings = controls.settings(settings_for(cash, stored), cash, currency_of(workspace).size)
    behind = saved is not None and (log not in saved.parents or saved.summary["features"] != list(FEATURES))
    current = saved if settings == stored and not behind else None

    running = work.watch(workspace, "sessions")
    with st.container(horizontal=True, vertical_alignment="center"):
        if current:
            st.badge("Saved", icon=":material/check:", color="green")
            link("explore", "Next: explore these sessions", trial="true")
        else:
            if held.button("Save these sessions", type="primary", disabled=running):
                work.start(workspace, "sessions", "Saving sessions", sessionize, settings)
            changed = "the logs or the features have changed" if behind else "these settings are not saved"
            st.caption(f"This is a preview: {changed}. Earlier sessions and runs stay readable.")
    if current and (trial := trial_note(workspace, current)):
        st.info(trial)

    view = widgets.view(["Funnel", "Check the thresholds", "One day", "Features"])
    if view == "Funnel":
        tuning.funnel(workspace, settings, current)
        for sentence in explain_unavailable(log.summary["traits"]):
            st.caption(sentence)
    elif view == "Check the thresholds":
        tuning.check(workspace, log, settings)
    elif view == "One day":
        tuning.one_day(workspace, log, settings)
    else:
        tuning.feature_list(log)
