"""Which personae matter, against plain pandas and against a known truth."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from egm_core.personae.impact import impact
from egm_core.personae.impact_words import Impact
from egm_core.results.risk import write
from egm_core.steps.personae_publishing import publish
from egm_core.store import kinds
from tests.support import egm

NO_SCREENS = pd.Series(dtype=bool)


def regulars(seed, people=60, each=20):
    """People keep their own rate of loss, 20 an hour on average, and their own taste for the night."""
    random, person = np.random.default_rng(seed), np.repeat(np.arange(people), each)
    hours = random.exponential(1, len(person))
    return pd.DataFrame(
        {
            "persona": "A", "person": person, "sessions": 1, "hours": hours, "wagered": 200 * hours, "refills": np.nan,
            "net_loss": hours * (random.normal(20, 15, people)[person] + random.normal(0, 10, len(person))),
            "night": 1.0 * (random.random(len(person)) < random.beta(1, 4, people)[person]),
        }
    )  # fmt: skip


def test_the_figures_equal_pandas_on_the_export(clustered, tmp_path, monkeypatch):
    monkeypatch.setattr(type(clustered), "time_zone", "Asia/Tokyo")
    publish(clustered)
    egm(clustered, "export", "sessions", tmp_path / "sessions.parquet")
    sessions = pd.read_parquet(tmp_path / "sessions.parquet").query("weak_reason.isna()")
    cards = sessions["player_id"].dropna().unique()
    screens = pd.DataFrame({"date": pd.NaT, "positive": np.arange(len(cards)) % 3 == 0}, pd.Index(cards))
    with clustered.draft(kinds.RISK_MODEL, [], {"prevalence": None, "sampling": "random"}) as draft:
        write(draft, sample=screens)
        clustered.commit(draft)
    found = egm(clustered, "personae", "matter")
    table = pd.DataFrame(found["personae"]).set_index("persona")

    sessions["night"] = sessions["start"].dt.tz_convert("Asia/Tokyo").dt.hour < 6
    sessions["refills"] = (sessions["cash_ins"] - 1).clip(lower=0)
    by = sessions.groupby("persona")
    played = sessions.groupby(["player_id", "persona"])["duration"].agg(["size", "sum"]).sort_values(["size", "sum"])
    main = played.reset_index().groupby("player_id")["persona"].last()
    expected = {
        "loss_per_hour": by["net_loss"].sum() / by["duration"].sum() * 3600,
        "loss_share": by["net_loss"].sum() / sessions["net_loss"].sum(),
        "night_share": by["night"].mean(),
        "refills": by["refills"].mean(),
        "screened": main.value_counts(),
        "positive_share": screens["positive"].groupby(main).mean(),
    }
    for name, values in expected.items():
        assert table.loc[values.index, name].tolist() == pytest.approx(values.tolist()), name
    wilson = binomtest(int(screens["positive"].sum()), len(screens)).proportion_ci(method="wilson")
    assert table.loc["All sessions", ["positive_share_low", "positive_share_high"]].tolist() == pytest.approx(wilson)
    assert found["simulated"]
    assert "safe" not in str(found)


def test_intervals_cover_the_truth_though_people_have_many_sessions():
    rows = pd.DataFrame([impact(regulars(seed), NO_SCREENS).iloc[0] for seed in range(100)])
    for name, truth in (("loss_per_hour", 20), ("night_share", 0.2)):
        assert 0.89 <= ((rows[f"{name}_low"] < truth) & (truth < rows[f"{name}_high"])).mean() < 1


def test_the_finding_is_the_sure_difference_and_not_one_persons_bad_night():
    sessions = regulars(0, 200)
    sessions.loc[sessions["person"] < 40, "persona"] = "Fast"
    sessions.loc[sessions["person"] < 40, "net_loss"] *= 4
    sessions.loc[3999, ["persona", "hours", "net_loss"]] = ["One night", 1, 900]
    found = Impact(impact(sessions, NO_SCREENS), [], frozenset())
    assert found.findings[0].startswith("Money is lost fastest by Fast")
    assert found.findings[0].endswith("higher for One night, but that may be chance.")
    without_wins = Impact(impact(sessions.assign(net_loss=np.nan), NO_SCREENS), [], frozenset())
    assert list(without_wins.in_words()) == ["Persona", "Sessions", "Staked an hour", "Begun late at night"]
    assert not without_wins.findings
