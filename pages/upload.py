"""Add logs to the workspace."""

from pathlib import Path

import streamlit as st

from egm_core import wording
from egm_core.jobs import job as jobs
from egm_core.logs.files.sources import SUFFIXES
from egm_core.results.ledger import totals
from egm_core.steps.ingest import ingest
from egm_core.store import kinds
from egm_core.ui import held, questions, state, uploads, work
from egm_core.ui.logs import missing, nightly
from egm_core.ui.logs.outcome import show_log, show_outcome
from egm_core.ui.logs.review import columns_to_keep, review
from egm_core.ui.page import page

TOPIC = "ingest"

with page("upload", "Which logs do you want to add?") as workspace:
    finished = next((job for job in jobs.history(workspace) if job.topic == TOPIC and job.status == "done"), None)
    log = workspace.latest(kinds.LEDGER)
    above = st.container()

    # A finished import gives the box a new key, which empties it. A failed one leaves the files to try again.
    key = f"files-{finished.folder.name if finished else ''}"
    sent: dict[str, list[Path]] = state.keep("sent", dict)
    for earlier in sent.keys() - {key}:
        uploads.discard(sent.pop(earlier))
    files = st.file_uploader(
        "Logs with one row for each transaction, or SAS events", SUFFIXES, accept_multiple_files=True, key=key
    )
    st.caption("Very large files go in faster from a folder.")

    if files:
        paths = [uploads.keep(workspace, file) for file in files]
        mappings = review(workspace, paths, state.keep("drafts", dict, key))
        keep = columns_to_keep(workspace, paths, mappings) if mappings else []
        with questions.asking(TOPIC, paths, jobs.latest(workspace, TOPIC)) as answers:
            arguments = {"files": paths, "by_header": mappings, "answers": answers, "keep": keep}
        # Progress shows beside the button, which may be far down the page.
        running = work.watch(workspace, TOPIC)
        if mappings is None:
            st.caption("Settle what is marked above, or remove that file, to go on.")
        if held.button(
            f"Import {wording.count(len(files), 'file')}", type="primary", disabled=running or mappings is None
        ):
            sent[key] = paths
            work.start(workspace, TOPIC, "The import", ingest, arguments)
    else:
        with above:
            if not work.watch(workspace, TOPIC) and log is not None and log.summary["transactions"]:
                counts = finished.details["counts"] if finished else None
                if counts and counts["log"] == log.id and "payback" in counts["imports"][0]:  # older jobs have none
                    show_outcome(workspace, counts)
                saved = workspace.latest(kinds.SESSIONS)
                show_log(totals(log), saved is not None and saved.source(kinds.LEDGER) == log)
                st.divider()
        st.subheader("Or update from a folder", anchor=False)
        nightly.from_folder(workspace)
        missing.missing_days(workspace)
