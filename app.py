"""The dashboard's entry point: `streamlit run app.py`.

Streamlit imports this file once, to find the server, and then runs it as a script for every page that is shown.
"""

import streamlit as st
from starlette.middleware import Middleware

from egm_core.ui.gate import Gate
from egm_core.ui.navigation import announce, navigate

if __name__ == "__main__":
    navigate()
else:
    app = st.App(__file__, middleware=[Middleware(Gate)], lifespan=announce)
