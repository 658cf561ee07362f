"""Small logs for tests: written by hand, or drawn by Hypothesis."""

import pandas as pd
from hypothesis import strategies as st

from egm_core.steps import ingest as step
from egm_core.steps.export import sessions_table
from egm_core.steps.sessions import sessionize

START = pd.Timestamp("2025-03-01 23:50:00", tz="UTC")
# On and around every threshold.
GAPS = st.sampled_from([0, 1, 4, 4, 4, 10, 29, 30, 31, 60, 61, 180, 181, 240, 241, 300, 301, 5000, 90_000])
ADD = {"overlap": "add"}  # random logs may repeat themselves
COLUMNS = {"machine": "machine_id", "player": "player_id", "game": "game_id"}


@st.composite
def random_logs(draw, events=("cash_in", "bet", "bet", "bet", "bonus", "cash_out")):
    """Rows in time order whose credit follows from the amounts."""
    rows = []
    for machine in draw(st.lists(st.sampled_from(["7", "007", "A", "B"]), min_size=1, max_size=3, unique=True)):
        time = credit = 0
        steps = st.tuples(
            GAPS, st.sampled_from(events), st.sampled_from([1, 20, 99, 100, 119, 120, 500, 2000]),
            st.sampled_from([0, 0, 0, 35, 400]), st.sampled_from("ggh"), st.sampled_from([None, "p", "p", "q"]),
        )  # fmt: skip
        for gap, event, amount, win, game, player in draw(st.lists(steps, min_size=3, max_size=40)):
            time += gap
            win *= event in ("bet", "bonus")
            credit = credit + amount if event == "cash_in" else max(credit - amount, 0) + win
            rows.append(
                {"machine": machine, "time": time, "event": event, "amount": amount, "win": win, "credit": credit}
                | {"game": game, "player": player}
            )
    return sorted(rows, key=lambda row: row["time"])


def by_hand(*rows, machine="M"):
    """Rows from (seconds, event, amount, win, credit) in currency units."""
    names = ("amount", "win", "credit")
    return [
        {"machine": machine, "time": time, "event": event}
        | {n: round(v * 100) for n, v in zip(names, money, strict=False)}
        for time, event, *money in rows
    ]


def write_log(path, rows, without=()):
    frame = pd.DataFrame(rows).drop(columns=list(without))
    frame["timestamp"] = (START + pd.to_timedelta(frame.pop("time"), unit="s")).dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    for name in {"amount", "win", "credit"} & set(frame):
        frame[name] = frame[name] / 100
    frame.rename(columns=COLUMNS).to_csv(path, index=False, float_format="%.2f")
    return path


def ingest(workspace, files, mapping=None, **options):
    """Import logs that are made to try a rule, and need not be believable as play."""
    paybacks = [f"payback:amount:{size}" for size in ("tiny", "low", "high", "huge")]
    kept = dict.fromkeys(["same:timestamp", "grid:timestamp", "future:timestamp", *paybacks], "keep")
    answers = kept | {"card:p": "everyone", "balance:credit": "after", "column:win": "prize"}
    return step.ingest(workspace, files, mapping={"answers": answers} | (mapping or {}), **options)


def sessions_from(workspace, files, **settings):
    """Import the files one at a time. Returns the sessions' summary and table."""
    for file in files:
        ingest(workspace, [file])
    return sessionize(workspace, **settings).summary, sessions_table(workspace)
