import csv
from html.parser import HTMLParser

import openpyxl
import pandas as pd
import pytest

from egm_core.charts.replay import POINTS, replay_figure
from egm_core.errors import UserError
from egm_core.logs.schema import BET, BONUS, CASH_IN, CASH_OUT
from egm_core.steps.personae_edits import name_persona
from egm_core.steps.personae_feedback import give_feedback
from egm_core.steps.personae_publishing import publish
from egm_core.steps.sessions import load_sessions
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from tests.support import egm, egm_error

HOSTILE = ["$5 & <b>up</b>", "![x](y)", "=1+1", '"><script>alert(1)</script>{{7*7}}']


class Document(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def hostile(clustered):
    for number, name in enumerate(HOSTILE):
        name_persona(clustered, number, name, name)
    publish(clustered)
    return clustered


def test_the_report_is_whole_and_offline_and_names_stay_text(hostile, tmp_path):
    name_persona(hostile, 0, "Secret draft")
    give_feedback(Workspace(hostile.path, "partner@example.org"), 0, "query", "Private remark")
    assert egm(hostile, "report", tmp_path / "report.html")["personae"] == 4
    html = (tmp_path / "report.html").read_text()
    document = Document(html)
    assert set(HOSTILE) <= set(document.texts)
    assert "up" not in document.texts
    assert not document.tags & {"script", "img", "link", "a", "iframe"}
    assert not document.attributes & {"src", "href"}
    players = load_sessions(hostile.latest(kinds.SESSIONS))["player_id"].dropna().unique()
    assert len(players)
    assert not any(text in html for text in (*players, "Secret draft", "Private remark", "example.org"))
    for heading in (
        "Simulated data: no real players.",
        "Side by side",
        "By venue",
        "By machine",
        "By game",
        "By weekday",
        "By hour",
        "By week",
    ):
        assert heading in document.texts
    words = " ".join(document.texts).lower()
    assert not any(jargon in words for jargon in ("cluster", "median", "anova", "variance", "significan", "cliff"))


def test_names_stay_text_in_exports(hostile, tmp_path):
    for what in ("personae", "sessions"):
        egm(hostile, "export", what, tmp_path / "out.csv")
        egm(hostile, "export", what, tmp_path / "out.xlsx")
        with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
            assert {row["persona"] for row in csv.DictReader(file)} - {""} == {*HOSTILE, "'=1+1"} - {"=1+1"}
        cells = [cell for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active for cell in row]
        assert set(HOSTILE) <= {cell.value for cell in cells if cell.data_type == "s"}
        assert not any(cell.data_type == "f" for cell in cells)


def test_the_personae_export_has_each_ones_size_and_medians(hostile, tmp_path):
    egm(hostile, "export", "personae", tmp_path / "personae.parquet")
    egm(hostile, "export", "sessions", tmp_path / "sessions.parquet")
    personae = pd.read_parquet(tmp_path / "personae.parquet").set_index("persona")
    expected = pd.read_parquet(tmp_path / "sessions.parquet").groupby("persona")["duration"].agg(["size", "median"])
    assert (
        personae.loc[expected.index, ["sessions", "median_duration"]].to_numpy().tolist()
        == expected.to_numpy().tolist()
    )


def test_a_report_does_not_overwrite_another_kind_of_file(hostile, tmp_path):
    (tmp_path / "log.csv").write_text("kept")
    assert ".html" in egm_error(hostile, "report", tmp_path / "log.csv")
    assert "does not exist" in egm_error(hostile, "report", tmp_path / "missing" / "report.html")
    assert (tmp_path / "log.csv").read_text() == "kept"


def test_a_partners_query_reaches_the_researcher(hostile):
    partner = Workspace(hostile.path, "partner@example.org")
    with pytest.raises(UserError, match="Add a comment"):
        give_feedback(partner, 2, "query", " ")
    give_feedback(partner, 2, "query", "Not at our venue")
    (comment,) = egm(hostile, "personae", "comments")["comments"]
    assert [comment[key] for key in ("author", "name", "comment")] == [
        "partner@example.org",
        "=1+1",
        "Not at our venue",
    ]


def rows_of(events, amounts, wins, credits):
    times = pd.Timestamp("2025-01-06", tz="UTC") + pd.to_timedelta(range(len(events)), "s")
    return pd.DataFrame({"timestamp": times, "event": events, "amount": amounts, "win": wins, "credit": credits})


def test_a_replay_draws_credit_or_else_the_running_result():
    rows = rows_of([CASH_IN, BET, BONUS, CASH_OUT], [2000, 100, 50, 2350], [0, 0, 500, 0], [2000, 1900, 2350, 0])
    drawn = {trace.name: list(trace.y) for trace in replay_figure(rows).data}
    assert drawn == {"Credit": [20, 19, 23.5, 0], "Stake": [1], "Cash in": [20], "Cash out": [0], "Bonus game": [0.5]}
    assert list(replay_figure(rows, has_credit=False).data[0].y) == [0, -1, 3.5, 3.5]


def test_a_very_long_replay_is_thinned_but_keeps_its_peak():
    rows = rows_of([BET] * 50_000, 100, 0, 1000)
    rows.loc[31_337, "credit"] = 99_900
    figure = replay_figure(rows)
    assert len(figure.data[0].y) <= POINTS + 2
    assert max(figure.data[0].y) == 999
