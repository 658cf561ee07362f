"""One session, a transaction at a time, as live scoring sees it."""

import streamlit as st

from egm_core.store import kinds
from egm_core.ui.early import player
from egm_core.ui.early.run import pick_rule, pick_run
from egm_core.ui.page import nothing_yet, page
from egm_core.ui.text import plain

with page("replay", "What does the model see as a session unfolds?") as workspace:
    if workspace.latest(kinds.CLASSIFIERS) is None:
        nothing_yet("A replay needs a trained classifier, and there is none yet.", "classifiers")
    run = pick_run(workspace)
    if run.summary["reason"]:
        nothing_yet(f"No classifier could be trained. {run.summary['reason']}", "classifiers")

    with st.container(horizontal=True, vertical_alignment="bottom"):
        scorer = player.scorer_of(run, run.pick_model(run.summary["stored"]))
        session, about = player.pick_session(run, scorer.checks[-1])
    with st.expander("When to answer"), st.container(horizontal=True, gap="large"):
        rule = pick_rule(run, scorer.model, scorer.rule)
    st.caption(plain(about))

    player.play(workspace, run, scorer, session, rule)
    moving = "at each check" if scorer.classic else "after every transaction"
    st.caption(
        f"Checks come at {', '.join(map(str, scorer.checks))} transactions, and the replay stops at the last. The "
        f"probabilities move {moving}. The dashed line is the confidence that an answer needs."
    )
