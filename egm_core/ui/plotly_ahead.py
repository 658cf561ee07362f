"""Have the browser load Plotly, which takes it about a second, while the server works or the visitor reads."""

from pathlib import Path

import streamlit as st

# Streamlit asks for the same file when it meets its first chart, and then finds it loaded.
_HTML = """
<style>[data-testid="stElementContainer"]:has(.egm-ahead) {{ display: none; }}</style>
<span class="egm-ahead"></span>
<script>import(new URL("static/js/{name}", document.baseURI));</script>
"""
_FILES = [file.name for file in Path(st.__file__).parent.glob("static/static/js/PlotlyChart.*.js")]


def load_plotly() -> None:
    for name in _FILES:
        st.html(_HTML.format(name=name), unsafe_allow_javascript=True)
