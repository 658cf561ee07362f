"""Only publishing changes what is official, and official figures never count what was taken back."""

import pandas as pd
import pytest

from egm_core.errors import Question, UserError
from egm_core.results.freshness import notice
from egm_core.results.official import latest_assignment
from egm_core.steps import accounts, updating
from egm_core.steps.clustering import cluster
from egm_core.steps.export import sessions_table
from egm_core.steps.imports import remove_import
from egm_core.steps.ingest import ingest
from egm_core.steps.partners import load_partner_page
from egm_core.steps.personae import session_personae
from egm_core.steps.personae_edits import name_persona
from egm_core.steps.personae_publishing import publish
from egm_core.steps.sessions import sessionize
from egm_core.store import kinds
from tests.support import egm


@pytest.fixture
def published(clustered):
    name_persona(clustered, 0, "Regulars")
    publish(clustered)
    return clustered


def load(workspace, log, name="later", **answers):
    log.to_parquet(workspace.path.parent / f"{name}.parquet")
    return ingest(workspace, [workspace.path.parent / f"{name}.parquet"], answers=answers)["imports"][0]["id"]


def test_trials_change_nothing_until_they_are_published(published):
    table, cards = sessions_table(published), load_partner_page(published).cards()
    assert egm(published, "sessionize", "--idle-seconds", 60)["trial"]
    trial = cluster(published, algorithm="kmeans", k=3, resamples=0)
    pd.testing.assert_frame_equal(sessions_table(published), table)
    pd.testing.assert_frame_equal(load_partner_page(published).cards(), cards)
    assert "Regulars" in set(session_personae(published).labels["persona"])
    assert len(session_personae(published, run=trial).personae) == 3
    assert publish(published).summary["version"] == 2
    assert len(sessions_table(published)) == trial.source(kinds.SESSIONS).summary["sessions"] > len(table)


def test_a_night_follows_the_published_rule_while_a_trial_is_saved(published, next_month):
    before = sessions_table(published).set_index("session_id")
    sessionize(published, idle_seconds=60)
    load(published, next_month)
    assert load_partner_page(published).notices == ["The newest logs are not included yet."]
    assert egm(published, "sessionize")["settings"]["idle_seconds"] == 60
    after = sessions_table(published).set_index("session_id")
    assert latest_assignment(published).source(kinds.SESSIONS).params["idle_seconds"] == 180
    assert load_partner_page(published).overview.sessions > before["persona"].count() + 200
    ended = before[before["weak_reason"] != "unfinished"]
    pd.testing.assert_frame_equal(after.loc[ended.index], ended)
    advice = notice(published, published.get(kinds.CLUSTERING))
    assert not advice.wrong
    assert "Run this again" in advice.text


def test_a_removed_import_leaves_the_partners_figures_at_once(published, next_month):
    cards = load_partner_page(published).cards()
    number = load(published, next_month)
    sessionize(published)
    remove_import(published, number=number)
    pd.testing.assert_frame_equal(load_partner_page(published).cards(), cards)
    remove_import(published, number=accounts.list_imports(published)[0]["id"])
    with pytest.raises(UserError, match="withdrawn"):
        load_partner_page(published)


def test_sessions_are_not_saved_without_their_assignment(published, next_month, monkeypatch):
    load(published, next_month)
    before = published.results()
    monkeypatch.setattr(updating, "write_assignment", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        sessionize(published)
    assert published.results() == before


def test_old_assignments_do_not_pile_up(published, next_month):
    for day, night in list(next_month.groupby(next_month["timestamp"].dt.date))[:4]:
        load(published, night, str(day))
        sessionize(published)
    assert len(published.results(kinds.ASSIGNMENT)) == 2


def test_simulated_is_said_of_what_rests_on_simulated_play(published, next_month):
    real = next_month.assign(**{name: next_month[name].astype("str").str[4:] for name in ("machine_id", "player_id")})
    sample = accounts.list_imports(published)[0]["id"]
    with pytest.raises(Question, match=r"later.parquet holds real play"):
        load(published, real)
    load(published, real, simulated="mix")
    assert sessionize(published).origins == {"real", "simulated"}
    remove_import(published, number=sample)
    assert not published.get(kinds.SESSIONS).simulated
    assert published.get(kinds.PERSONAE).origins == {"simulated"}
    assert load_partner_page(published).origins == {"real", "simulated"}
