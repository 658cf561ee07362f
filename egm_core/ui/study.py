"""A published version's study file, and the replay of anyone's."""

import streamlit as st

from egm_core.jobs import job as jobs
from egm_core.results.official import Version
from egm_core.steps.study import methods_of, study_of
from egm_core.store import kinds
from egm_core.store.records import to_json
from egm_core.store.workspace import Workspace
from egm_core.ui import held, show, state, uploads, work
from egm_core.ui.page import mark, nothing_yet
from egm_core.ui.text import plain

TOPIC = "replay"


def show_record(workspace: Workspace) -> None:
    versions: dict[int, Version] = {one.summary["version"]: one for one in reversed(workspace.results(kinds.PERSONAE))}
    if not versions:
        nothing_yet("A study file records published personae, and none are published yet.", "personae")
    number = held.one("Version", "version", {one: f"Version {one}" for one in versions}, width=240)
    mark(versions[number])
    text = state.keep("methods", lambda: methods_of(workspace, versions[number]), versions[number])
    with st.container(horizontal=True):
        place = st.empty()
        show.download_file(lambda: text, f"methods of version {number}", ".txt", "Download the methods")
    st.caption(
        "The file has the logs' hashes and the versions, settings, seeds, labels and edits, with the names of "
        "labellers and editors. It has no transactions, so a replay needs the original logs too."
    )
    st.subheader("Methods", anchor=False)
    paragraph, _, *references = text.split("\n\n")
    st.markdown(plain(paragraph))
    st.caption(plain("\n".join(references)))

    def advance(fraction: float, message: str, **details: object) -> None:
        place.progress(fraction, message, width=240)

    # Last, since the file sums up every transaction.
    study = state.keep("study", lambda: study_of(workspace, number, advance), versions[number])
    name = f"study of version {number}"
    with place:
        show.download_file(lambda: to_json(study, indent=1), name, ".json", "Download the study file", type="primary")


def show_replay(workspace: Workspace) -> None:
    study = st.file_uploader("The study file", "json")
    logs = st.file_uploader("Its original logs", accept_multiple_files=True)
    st.caption("The replay is done apart, and changes nothing here. For large logs, use `egm study replay`.")
    busy = work.watch(workspace, TOPIC)
    if held.button("Replay", type="primary", disabled=busy or not study or not logs) and study:
        from egm_core.steps.replaying import replay_study  # loads Numba

        arguments = {"file": uploads.keep(workspace, study), "logs": [uploads.keep(workspace, log) for log in logs]}
        work.start(workspace, TOPIC, f"Replaying {study.name}", replay_study, arguments)
    if (job := jobs.latest(workspace, TOPIC)) and job.status == "done":
        found = job.details["outcome"]
        lines = [f"{job.label}: {found['verdict']}", *found["differences"], *found["software"]]
        (st.success if found["same"] else st.error)(plain("\n".join(lines)))
