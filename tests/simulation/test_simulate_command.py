"""`egm simulate`, the sample log, and matching found sessions to the truth."""

import pandas as pd
import pytest

from egm_core.errors import UserError
from egm_core.simulation.truth import read_truth, true_styles, truth_path
from egm_core.steps.sessions import current_sessions, load_sessions
from egm_core.steps.simulate import simulate
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from tests.support import SAMPLE_LOG, egm, egm_error


def test_the_seed_decides_the_log(tmp_path):
    logs = [simulate(tmp_path / f"{n}.csv", machines=3, days=2, seed=seed).logs[0] for n, seed in enumerate([1, 1, 2])]
    assert logs[0].read_bytes() == logs[1].read_bytes() != logs[2].read_bytes()


def test_the_sample_log_is_small_and_is_what_its_readme_says(tmp_path):
    made = simulate(tmp_path / "log.csv", machines=9, days=14, seed=12)
    assert SAMPLE_LOG.stat().st_size < 5_000_000
    assert made.logs[0].read_text() == SAMPLE_LOG.read_text()
    assert made.truth.read_text() == truth_path(SAMPLE_LOG).read_text()


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_a_simulated_log_loads_whole_and_is_marked(tmp_path, suffix):
    workspace = Workspace(tmp_path / "workspace")
    made = egm(workspace, "simulate", tmp_path / f"floor{suffix}", "--machines", 4, "--days", 2, "--seed", 3)
    loaded = egm(workspace, "ingest", *made["logs"])
    assert loaded["rows_accepted"] == loaded["rows_read"] == made["rows"] == read_truth(made["truth"])["rows"].sum()
    assert loaded["wagered"] == pytest.approx(made["staked"], abs=0.001)
    assert workspace.latest(kinds.LEDGER).simulated


def test_daily_files_are_the_one_log_cut_at_midnight(tmp_path):
    whole = simulate(tmp_path / "whole.csv", machines=30, days=3)
    daily = simulate(tmp_path / "day.csv", machines=30, days=3, daily=True)
    assert [path.name for path in daily.logs] == [f"day-2025-01-0{day}.csv" for day in (6, 7, 8)]
    days = [pd.read_csv(path) for path in daily.logs]
    assert days[1]["timestamp"].str.startswith("2025-01-07").all()
    pd.testing.assert_frame_equal(pd.concat(days, ignore_index=True), pd.read_csv(whole.logs[0]))


@pytest.mark.parametrize(
    ("out", "options", "message"),
    [
        ("floor.xlsx", [], ".csv or .parquet"),
        ("nowhere/floor.csv", [], "does not exist"),
        ("floor.csv", ["--machines", 0], "at least 1"),
        ("floor.csv", ["--days", 100_000], "at most"),
    ],
)
def test_bad_requests_are_refused_and_write_nothing(workspace, tmp_path, out, options, message):
    assert message in egm_error(workspace, "simulate", tmp_path / out, *options)
    assert list(tmp_path.iterdir()) == []


def test_an_interrupted_run_leaves_the_earlier_log(tmp_path):
    def interrupt(fraction, message):
        if fraction > 0.5:
            raise KeyboardInterrupt

    before = simulate(tmp_path / "floor.csv", machines=3, days=2).logs[0].read_bytes()
    with pytest.raises(KeyboardInterrupt):
        simulate(tmp_path / "floor.csv", machines=3, days=8, progress=interrupt)
    assert (tmp_path / "floor.csv").read_bytes() == before
    assert len(list(tmp_path.iterdir())) == 2


def test_a_found_session_takes_the_style_that_it_shares_most_time_with():
    def spans(*rows):
        frame = pd.DataFrame(rows, columns=["machine_id", "start", "end", "style"])
        return frame.assign(**{name: pd.to_datetime(frame[name], unit="s") for name in ("start", "end")})

    truth = spans(("A", 0, 10, "short"), ("A", 20, 100, "long"), ("A", 500, 500, "instant"), ("B", 0, 900, "other"))
    found = spans(("A", 0, 100, ""), ("A", 0, 22, ""), ("A", 500, 500, ""), ("A", 200, 300, "")).set_axis([9, 7, 5, 3])
    assert true_styles(found, truth).fillna("none").to_dict() == {9: "long", 7: "short", 5: "instant", 3: "none"}


def test_the_session_rule_finds_most_true_sessions_but_not_all(sample_template):
    found = load_sessions(current_sessions(sample_template), ["machine_id", "start", "end"], weak=True)
    truth = read_truth(truth_path(SAMPLE_LOG))
    assert 0.85 < len(found.merge(truth, on=["machine_id", "start", "end"])) / len(truth) < 1
    assert true_styles(found, truth).notna().all()


def test_a_truth_read_in_another_time_zone_than_its_log_is_refused():
    in_utc, in_halifax = (read_truth(truth_path(SAMPLE_LOG), zone) for zone in ("UTC", "America/Halifax"))
    assert (in_halifax["start"] - in_utc["start"] == pd.Timedelta(hours=4)).all()
    with pytest.raises(UserError, match="time zone"):
        true_styles(in_halifax, in_utc)
