"""Learn personae from the labels, and see whether more labels would help."""

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.charts.labels import learning_curve
from egm_core.labelling.summary import findings
from egm_core.results.labels import TOPIC, lesson_of
from egm_core.results.persona_draft import runs
from egm_core.steps.learning import learn_personae
from egm_core.store.workspace import Workspace
from egm_core.ui import held, show, work
from egm_core.ui.page import link, mark, note_if_outdated
from egm_core.ui.text import plain


def show_learning(workspace: Workspace) -> None:
    busy = work.watch(workspace, TOPIC)
    if held.button("Learn personae from the labels", type="primary", disabled=busy):
        work.start(workspace, TOPIC, "Learning", learn_personae, {})
    run = next((run for run in reversed(runs(workspace)) if lesson_of(run) and "parent" not in run.params), None)
    if run is None or (lesson := lesson_of(run)) is None:
        st.info("This gives every session one of your labels, as a draft of personae. Partners see no change.")
        return
    mark(run)
    note_if_outdated(workspace, run)
    summary, accuracy = lesson.summary, lesson.summary["accuracy"]
    if any(entry.created > lesson.created for entry in workspace.journal(TOPIC) if entry.action != "drawn"):
        st.info(
            "The labels have changed since this was learned. Learn again to follow them.", icon=":material/history:"
        )
    show.figures(
        {
            "Accuracy": wording.percent(accuracy["value"]) if accuracy else "Not known",
            "Labelled sessions": f"{summary['examples']:,}",
            "Personae": f"{len(summary['scores'])}",
        }
    )
    st.markdown("\n\n".join(map(plain, findings(summary))))
    link("personae", f"Next: look at the personae of run {run.id}, and publish them", run=str(run.id))
    if summary["commonest"] is not None:
        curve = pd.DataFrame(summary["curve"])
        show.chart(learning_curve(curve, summary["commonest"]), "learning-curve")
        show.download(lambda: curve.rename(columns={"value": "accuracy"}), "learning curve")
    headings = {"label": "Label", "examples": "Labelled", "tested": "Held out", "right": "Recognised"}
    show.table(pd.DataFrame(summary["scores"]).rename(columns=headings), "accuracy by label")
