"""Home's figures against pandas, and what the monthly pack shows of them."""

import re

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import egm_core
from egm_core.steps.days import calendar_of
from egm_core.steps.pack import monthly_pack
from egm_core.steps.partners import load_partner_page
from egm_core.store.workspace import Workspace
from egm_core.ui.text import plain
from tests.sharing import built_once
from tests.support import ROOT, egm, egm_error

ZONE = "Australia/Sydney"


@built_once
def floor(tmp_path_factory):
    """The varied floor, published. One person has a venue to themselves, and stakes far more there in February."""
    folder, workspace = tmp_path_factory.mktemp("logs"), Workspace(tmp_path_factory.mktemp("floor") / "workspace")
    made = egm_core.simulate(
        folder / "log.parquet", machines=16, days=59, varied=True, shares={"Less-engaged Players": 0.9}
    )
    rows = [
        ("SIM-M99", day + pd.Timedelta(hours=14, seconds=second), event, amount * k, win * k, "SIM-P0", "SIM-Den")
        for day in pd.date_range("2025-01-01", "2025-02-28", freq="4D")
        for k in [day.month**3]
        for second, event, amount, win in [
            (0, "cash_in", 1, 0),
            *((5 * n, "bet", 1, 2 * (n < 5)) for n in range(1, 10)),
        ]
    ]
    columns = ["machine_id", "timestamp", "event", "amount", "win", "player_id", "venue_id"]
    pd.DataFrame(rows, columns=columns).to_csv(folder / "den.csv", index=False)
    egm_core.set_time_zone(workspace, ZONE)
    assert egm_core.update(workspace, [*made.logs, folder / "den.csv"]).ok
    egm_core.cluster(workspace, algorithm="kmeans", k=3, resamples=0)
    egm_core.accept_suggestions(workspace)
    egm_core.name_persona(workspace, 0, "<b>Bold</b>'s")
    egm_core.publish(workspace)
    return workspace


def test_home_equals_pandas(floor, monkeypatch):
    sessions = egm_core.sessions_table(floor)
    local = pd.to_datetime(sessions["start"], utc=True).dt.tz_convert(ZONE)
    changed = egm_core.what_changed(floor)
    for side, number, days in (("before", 1, 31), ("now", 2, 28)):
        play = sessions.assign(late=local.dt.hour < 6)[local.dt.month == number]
        month = play.query("weak_reason.isna()")
        totals = [len(month), play["player_id"].nunique(), *play[["wagered", "net_loss"]].sum()]
        assert list(changed.totals[side]) == pytest.approx([*totals, play["duration"].sum() / 3600])
        assert play["wagered"].sum() > month["wagered"].sum()
        for change in changed.months.changes:
            every = play if change.venue is None else play[play["venue_id"] == change.venue]
            own = every[every["weak_reason"].isna()]
            expected = {
                "sessions": len(own) / days,
                "wagered": every["wagered"].sum() / days,
                "net_loss": every["net_loss"].sum() / days,
                "hours": every["duration"].sum() / 3600 / days,
                "mean:mean_stake": own["mean_stake"].mean(),
                "mean:duration": own["duration"].mean(),
                "loss_per_hour": 3600 * own["net_loss"].sum() / own["duration"].sum(),
                "late_night": own["late"].mean(),
            } | {f"persona:{name}": n / len(own) for name, n in own["persona"].value_counts().items()}
            assert getattr(change, side) == pytest.approx(expected[change.name]), change
    movers = {(one.venue, one.name) for one in changed.months.movers}
    assert {("SIM-V2", "mean:mean_stake"), ("SIM-V4", "sessions"), ("SIM-Den", "mean:mean_stake")} <= movers
    assert not {"SIM-V1", "SIM-V3"} & {venue for venue, _ in movers}

    monkeypatch.setenv("EGM_WORKSPACE", str(floor.path))
    app = AppTest.from_file(ROOT / "app.py", default_timeout=300).run()
    assert app.metric[0].value == plain(f"{len(month):,}")
    assert [link.label for link in app.get("page_link")][:2] == ["Recognise them early", "Ask your own question"]
    app.selectbox[0].set_value("2025-01").run()
    assert any("no play in December 2024" in one.value for one in app.markdown)


def test_the_pack_has_the_movers_rounded_and_nothing_of_one_persons_venue(floor, tmp_path):
    pack = monthly_pack(floor, load_partner_page(floor, month="2025-02"), calendar_of(floor))
    exact = {(one.venue, one.name): one for one in egm_core.what_changed(floor).months.changes}
    movers = {(one.venue, one.name): one for one in pack.movers}
    stake = movers["SIM-V2", "mean:mean_stake"]
    assert stake.now == float(f"{exact['SIM-V2', 'mean:mean_stake'].now:.2g}")
    assert stake.by == exact["SIM-V2", "mean:mean_stake"].by
    assert 28 * pack.headline[0].now == pytest.approx(round(28 * exact[None, "sessions"].now, -1), abs=1.5)
    others = exact[None, "wagered"].now - exact["SIM-Den", "wagered"].now  # without the one person's
    assert pack.headline[1].now == float(f"{others:.2g}")
    egm(floor, "report", tmp_path / "pack.html", "--month", "2025-2")
    html = (tmp_path / "pack.html").read_text()
    assert html.index(stake.sentence) < html.index("How do people play?")
    assert not re.search("SIM-Den|SIM-P|<b>Bold", html)
    assert "Simulated data" in html


def test_logs_that_cannot_be_assigned_are_no_days_without_play(workspace, tmp_path):
    log = pd.read_csv(ROOT / "sample_data" / "simulated_log.csv").query("venue_id == 'SIM-V1'")
    first = log["timestamp"] < "2025-01-15"
    log[first].to_csv(tmp_path / "first.csv", index=False)
    egm_core.update(workspace, tmp_path / "first.csv")
    egm_core.cluster(workspace, algorithm="kmeans", k=2, resamples=0, features=["duration", "games"])
    egm_core.accept_suggestions(workspace)
    egm_core.publish(workspace)

    def sessions_a_day():
        egm_core.write_report(workspace, tmp_path / "pack.html", month="2025-01", venue="SIM-V1")  # the only venue
        return re.findall(r"Sessions a day</span><b>(.+?)<", (tmp_path / "pack.html").read_text())

    before = sessions_a_day()
    log[~first].drop(columns="game_id").to_csv(tmp_path / "later.csv", index=False)
    egm_core.update(workspace, tmp_path / "later.csv")
    assert load_partner_page(workspace).unassignable
    assert sessions_a_day() == before != []


def test_the_nightly_job_says_how_the_sessions_were_assigned(floor):
    known = egm_core.sessions_table(floor)["cluster"].count()
    assert any(
        line.startswith(f"The personae of version 1 cover {known:,} of") for line in egm_core.update(floor, []).lines()
    )


@pytest.mark.parametrize("regular", [False, True])
def test_the_pack_counts_the_stakes_of_weak_sessions_unless_they_are_one_persons(workspace, tmp_path, regular):
    def session(day, hour, player, stake, gap):
        start, rows = pd.Timestamp(2025, 1, day, hour), [("cash_in", 3 * stake), *[("bet", stake)] * 3]
        return [("M", "V", start + pd.Timedelta(seconds=gap * n), *row, 0, player) for n, row in enumerate(rows)]

    # With such gaps a session is mostly idle.
    rows = [row for hour in (19, 20, 21) for row in session(3, hour, f"Whale{hour}", 3000 * 2 ** (hour - 19), 100)]
    if regular:  # under half of the kept money, and of each day with a weak session, but over half of the month
        rows += session(1, 22, "Regular", 2900, 5)
        rows += [row for day in range(2, 10) for row in session(day, 22, "Regular", 450, 100)]
    for day in range(1, 11):
        rows += [row for hour in range(2, 6) for row in session(day, hour, f"W{hour}", 50, 100)]
        rows += [
            row for hour in range(6, 18) for row in session(day, hour, f"P{hour}", 25, 2 + 20 * ((hour + day) % 2))
        ]
    columns = ["machine_id", "venue_id", "timestamp", "event", "amount", "win", "player_id"]
    pd.DataFrame(rows, columns=columns).assign(win=None).to_csv(tmp_path / "log.csv", index=False)
    egm_core.ingest(workspace, tmp_path / "log.csv", answers={"overlap": "add"})
    egm_core.sessionize(workspace)
    egm_core.cluster(workspace, algorithm="kmeans", k=2, resamples=0, features=["duration"])
    egm_core.accept_suggestions(workspace)
    egm_core.publish(workspace)
    pack = monthly_pack(workspace, load_partner_page(workspace, month="2025-01"), calendar_of(workspace))
    shown = {change.name: change.now for change in pack.headline}
    assert shown.get("wagered") == (None if regular else 3 * (12 * 25 + 4 * 50))
    assert (shown["sessions"], shown["mean:mean_stake"]) == (12, 49 if regular else 25)
    assert "mostly one person's" in pack.notes[-1]


def test_a_venues_edition_names_no_other(floor, tmp_path):
    out = tmp_path / "pack.html"
    assert egm(floor, "report", out, "--month", "2025-02", "--venue", "SIM-V2")["place"] == "SIM-V2"
    assert set(re.findall(r"SIM-\w+", out.read_text())) == {"SIM-V2"}
    assert "Mean stake rose" in out.read_text()
    egm(floor, "report", out, "--month", "2025-01")
    assert "no play in December 2024" in out.read_text()
    assert "too quiet" in egm_error(floor, "report", out, "--month", "2025-02", "--venue", "SIM-Den")
    assert "They run from 2025-01 to 2025-02" in egm_error(floor, "report", out, "--month", "2025-07")
    assert "year-month" in egm_error(floor, "report", out, "--month", "February")
