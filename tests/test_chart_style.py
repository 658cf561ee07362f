import plotly.graph_objects as go
import pytest

from egm_core.charts.style import distinct_ticks


@pytest.mark.parametrize(
    ("fixed", "free"), [(".0%", ".6~%"), (".1~%", ".6~%"), (",d", ",.6~f"), (",.0f", ",.6~f"), ("%-d %b", "%-d %b")]
)
def test_no_axis_rounds_two_ticks_to_one_label(fixed, free):
    figure = distinct_ticks(distinct_ticks(go.Figure(layout={"xaxis2": {"tickformat": fixed}})))
    assert figure.layout.xaxis2.tickformat == free
