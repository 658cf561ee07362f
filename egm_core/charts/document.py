"""One HTML file that opens offline. Every value that a template is given stays text."""

import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from egm_core import windows, wording
from egm_core.charts.style import distinct_ticks
from egm_core.errors import UserError
from egm_core.origins import origin_mark


def render(template: str, *, title: str, origins: frozenset[str], **values: Any) -> str:
    """Fill a template of `charts/templates` that extends `document.html`.

    Its filters are `percent`, `money`, `figure`, `chart` for a Plotly figure and `table` for a frame.
    """
    charts = 0

    def chart(figure: go.Figure) -> Markup:
        nonlocal charts
        charts += 1
        library = f"<script>{get_plotlyjs()}</script>" if charts == 1 else ""
        config = {"displayModeBar": False, "responsive": True}
        light = distinct_ticks(go.Figure(figure)).update_layout(template="plotly_white")
        return Markup(library + light.to_html(config, include_plotlyjs=False, full_html=False, div_id=f"chart{charts}"))

    environment = Environment(
        loader=PackageLoader("egm_core.charts"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": wording.percent,
        "money": wording.money,
        "figure": wording.figure,
        "chart": chart,
        "table": lambda frame: Markup(frame.to_html(index=False, border=0, na_rep=wording.MISSING, escape=True)),
    }
    return environment.get_template(template).render(
        title=title, mark=origin_mark(origins), made=datetime.now(UTC), **values
    )


def save(html: str, path: str | Path) -> Path:
    """Write the file whole or not at all."""
    path = Path(path)
    if path.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"End the name {path.name} in .html.")
    if not path.parent.is_dir():
        raise UserError(f"The folder {path.parent} does not exist.")
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_text(html, encoding="utf-8")
        windows.move(partial, path)
    finally:
        windows.remove(partial)
    return path
