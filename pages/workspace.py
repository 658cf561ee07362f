from datetime import datetime
from zoneinfo import ZoneInfo, available_timezones

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.jobs import job as jobs
from egm_core.steps import housekeeping
from egm_core.ui import show, widgets
from egm_core.ui.page import messages, page
from egm_core.ui.text import plain

with page("workspace", "What is stored here?") as workspace:
    st.caption(plain(f"Everything is in the folder {workspace.path}. Copy it safely with: egm backup FOLDER"))
    view = widgets.view(["Results", "Jobs", "Time zone"])

    if view == "Results":
        results = {row["id"]: row for row in housekeeping.list_results(workspace)}
        if not results:
            st.info("Nothing is stored yet.")
            st.stop()
        titles = {n: f"{n}: {row['name'] or row['kind'].replace('_', ' ')}" for n, row in results.items()}
        show.figures(
            {"Results": f"{len(results):,}", "Size": f"{sum(r['bytes'] for r in results.values()) / 1e6:,.1f} MB"}
        )
        rows = [
            (titles[n], r["created"], r["author"], round(r["bytes"] / 1e6, 2), r["protected"])
            for n, r in results.items()
        ]
        show.table(pd.DataFrame(rows, columns=["Result", "Made", "By", "MB", "Kept because"]), "results")
        free = [number for number, row in results.items() if not row["protected"]]
        chosen = st.multiselect("Delete to free space", free, format_func=titles.__getitem__)
        if chosen:
            doomed = [result.id for result in housekeeping.deletion(workspace, chosen)]
            st.warning(plain(f"This deletes, with what rests on them: {'; '.join(titles[n] for n in doomed)}."))
            if st.button(f"Delete {wording.count(len(doomed), 'result')} for good"):
                housekeeping.delete_results(workspace, chosen)
                st.rerun()

    elif view == "Jobs":
        zone = ZoneInfo(workspace.time_zone)
        history = [
            (job.label, datetime.fromtimestamp(job.started, zone), job.author, job.status.capitalize(), job.message)
            for job in jobs.history(workspace)
        ]
        show.table(pd.DataFrame(history, columns=["Job", "Started", "By", "Status", "Last message"]), "jobs")

    else:
        st.write("Times written without an offset are read in this zone, and days and hours are shown in it.")
        zones = sorted(available_timezones())
        name = st.selectbox("Time zone", zones, zones.index(workspace.time_zone))
        if st.button("Set the time zone", disabled=name == workspace.time_zone):
            with messages():
                housekeeping.set_time_zone(workspace, name)
                st.rerun()
