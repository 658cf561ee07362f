from datetime import datetime
from zoneinfo import ZoneInfo, available_timezones

import pandas as pd
import streamlit as st

from egm_core.currency import CURRENCY_CODES
from egm_core.jobs import job as jobs
from egm_core.results.currency import currency_of
from egm_core.steps import housekeeping
from egm_core.ui import held, show, state, stored, widgets
from egm_core.ui.page import mark, messages, page
from egm_core.ui.text import plain

with page("workspace", "What is stored here?") as workspace:
    st.caption(plain(f"Everything is in the folder {workspace.path}. Copy it safely with: egm backup FOLDER"))
    view = widgets.view(["Results", "Check", "Jobs", "Time zone", "Currency"])
    mark()  # each result bears its own mark

    if view == "Results":
        stored.results(workspace)

    elif view == "Check":
        stored.check(workspace)

    elif view == "Jobs":
        zone = ZoneInfo(workspace.time_zone)
        history = [
            (job.label, datetime.fromtimestamp(job.started, zone), job.author, job.status.capitalize(), job.message)
            for job in jobs.history(workspace)
        ]
        show.table(pd.DataFrame(history, columns=["Job", "Started", "By", "Status", "Last message"]), "jobs")

    elif view == "Currency":
        currency, codes = currency_of(workspace), sorted(CURRENCY_CODES)
        st.write(
            plain(f"Money is shown as {currency.sign}. Set the currency if the files give none. That converts nothing.")
        )
        code = held.maybe("Currency", "currency", codes, currency.code, link=False, about=state.here().visit)
        if held.button("Set the currency", disabled=code in (None, currency.code)):
            with messages():
                housekeeping.set_currency(workspace, code or "")
                st.rerun()

    else:
        st.write("Times written without an offset are read in this zone, and days and hours are shown in it.")
        zones = sorted(available_timezones())
        name = held.one("Time zone", "zone", zones, workspace.time_zone, link=False, about=state.here().visit)
        if held.button("Set the time zone", disabled=name == workspace.time_zone):
            with messages():
                housekeeping.set_time_zone(workspace, name)
                st.rerun()
