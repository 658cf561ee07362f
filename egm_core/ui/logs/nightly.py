"""The nightly job, run by hand on a folder of the computer that the dashboard runs on."""

import streamlit as st

from egm_core.jobs import job as jobs
from egm_core.steps.destinations import usual_folders
from egm_core.steps.nightly import update_or_ask
from egm_core.store.workspace import Workspace
from egm_core.ui import held, login, questions, work
from egm_core.ui.text import plain

TOPIC = "update"


def from_folder(workspace: Workspace) -> None:
    job = jobs.latest(workspace, TOPIC)
    st.write("Only new files are read. Sessions, published personae, markers and scores then follow them.")
    label, usual = "Folder on the dashboard's computer", usual_folders(workspace)
    if login.policy() is None:
        folder = held.text(label, "folder", usual[0] if usual else "").strip().strip('"')
    elif usual:  # signing in gives no right to the server's other files
        folder = held.one(label, "folder", usual, link=False)
    else:
        st.info("Run `egm update FOLDER` once on the server, and that folder can be chosen here.")
        return
    # An answer such as "replace" must not outlive its update, and decide for later files.
    done = next((one.folder for one in jobs.history(workspace) if (one.topic, one.status) == (TOPIC, "done")), None)
    with questions.asking(TOPIC, (folder, done), job) as answers:
        arguments = {"files": [folder], "answers": answers}
    running = work.watch(workspace, TOPIC)
    if held.button("Update now", disabled=running or not folder):
        work.start(workspace, TOPIC, "The update", update_or_ask, arguments)
    if job and job.status == "done":
        st.success("  \n".join(map(plain, job.details["lines"])))
    st.caption("To have it done every night, schedule `egm update FOLDER`.")
