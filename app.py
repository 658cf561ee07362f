"""The dashboard's entry point: `streamlit run app.py`."""

from egm_core.ui.navigation import navigate

navigate()
