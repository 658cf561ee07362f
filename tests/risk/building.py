"""Small inputs that the risk tests share."""

import numpy as np
import pandas as pd

from egm_core.parameters import resolve
from egm_core.risk.play import prepare
from egm_core.risk.settings import LARGE_LOSS, MARKER_SETTINGS, MODEL_SETTINGS
from egm_core.risk.windows import markers_at


def settings(**given):
    return resolve([*MODEL_SETTINGS, *MARKER_SETTINGS], {"fixed_loss": LARGE_LOSS} | given)


def sessions(*rows):
    """Sessions from dicts that have a `start`. The player is A and the length 10 minutes unless given."""
    frame = pd.DataFrame([{"player_id": "A", "duration": 600} | row for row in rows])
    frame["start"] = pd.to_datetime(frame["start"], utc=True, format="ISO8601")
    return frame.assign(end=frame["start"] + pd.to_timedelta(frame["duration"].fillna(0), "s"))


def markers(frame, until="2025-12-31", links=None, time_zone="UTC", half_life_months=0, **given):
    play = prepare(frame, links, time_zone)
    return markers_at(play, pd.Timestamp(until, tz="UTC"), settings(half_life_months=half_life_months, **given))


def player_table(players=1_200, seed=0, signal=1.0):
    """Players whose outcome follows `stake` and `nights`, with `noise` beside them."""
    rng = np.random.default_rng(seed)
    stake, nights, noise = rng.normal(size=(3, players))
    positive = rng.random(players) < 1 / (1 + np.exp(1.8 - signal * (stake + nights)))
    return pd.DataFrame(
        {
            "player_id": [f"P{seed}-{number}" for number in range(players)],
            "stake": np.exp(stake).round(3),
            "nights": nights.round(3),
            "noise": noise.round(3),
            "problem": np.where(positive, "yes", "no"),
        }
    )


def written(frame, path):
    frame.to_csv(path, index=False)
    return path
