"""Have the browser load Plotly and the common widgets, in about a second, while the server works or a visitor reads."""

import json
from pathlib import Path

import streamlit as st

# Streamlit asks for the same file when it meets the first of each, and then finds it loaded.
_PARTS = (
    "PlotlyChart", "Metric", "Table", "DownloadButton", "Selectbox", "Slider", "NumberInput", "Checkbox", "ButtonGroup",
)  # fmt: skip
_FILES = [file.name for part in _PARTS for file in Path(st.__file__).parent.glob(f"static/static/js/{part}.*.js")]
_HTML = f"""
<style>[data-testid="stElementContainer"]:has(.egm-ahead) {{ display: none; }}</style>
<span class="egm-ahead"></span>
<script>for (const name of {json.dumps(_FILES)}) import(new URL("static/js/" + name, document.baseURI));</script>
"""


def load_scripts() -> None:
    st.html(_HTML, unsafe_allow_javascript=True)
