"""Curves of play, personae's courses, and clustering by shape."""

import shutil

import numpy as np
import pandas as pd
import pytest

from benchmarks.shapes import recovered
from benchmarks.shapes_planted import load_planted
from egm_core.charts.cards import card_html
from egm_core.clustering.warping import Warped, as_series
from egm_core.errors import UserError
from egm_core.ledger.ledger import Ledger
from egm_core.logs.schema import BET
from egm_core.personae.shapes import shape_names
from egm_core.results.curves import read_curves, shapes
from egm_core.sessions.curves import points_of
from egm_core.steps import courses
from egm_core.steps.clustering import cluster, load_labels, split_cluster
from egm_core.steps.export import sessions_table
from egm_core.steps.housekeeping import delete_results
from egm_core.steps.imports import remove_import
from egm_core.steps.partners import load_partner_page
from egm_core.steps.personae_edits import accept_suggestions
from egm_core.steps.personae_publishing import publish, review
from egm_core.steps.sessions import load_sessions, session_rows, sessionize
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from tests.sessions.logs import by_hand, ingest, sessions_from, write_log
from tests.sessions.test_responses import losing_play
from tests.sharing import built_once, copy_of
from tests.support import egm

NAMES = {"rising": "Rising stakes", "falling": "Falling stakes", "steady": "Stakes with no clear trend"}


def plain_curves(rows):
    bets = rows[rows["event"] == BET].reset_index()
    wait = bets["timestamp"].diff().shift(-1).dt.total_seconds()
    bets["wait"] = wait.clip(wait.median() / 3, wait.median() * 3)
    tenths = [bets[len(bets) * n // 10 : len(bets) * (n + 1) // 10] for n in range(10)]
    return np.transpose([[one["amount"].mean(), 60 / one["wait"].mean(), one["credit"].mean()] for one in tenths])


@built_once
def planted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    workspace = Workspace(folder / "workspace")
    truth = load_planted(workspace, folder / "log.parquet", 300, seed=1)
    return workspace, truth, cluster(workspace, features="shape", resamples=1)


@pytest.mark.parametrize(("without", "idle"), [([], 180), (["credit"], 180), ([], 10)])
def test_curves_read_from_the_middle_of_a_log_equal_those_of_whole_sessions(workspace, tmp_path, without, idle):
    sessions_from(workspace, [write_log(tmp_path / "log.csv", losing_play(1, 900), without)], idle_seconds=idle)
    saved = workspace.get(kinds.SESSIONS)
    ids = load_sessions(saved, ["bets"], weak=True).query("bets >= 20")["session_id"].to_numpy()[2::2]
    assert len(ids) >= 2
    expected = [plain_curves(rows) for _, rows in session_rows(workspace, saved, ids).groupby("session_id")]
    np.testing.assert_allclose(read_curves(saved, ids), expected)


def test_distances_equal_the_textbook_recurrence():
    random = np.random.default_rng(0)
    points, centres = random.normal(size=(7, 20)), random.normal(size=(3, 20))

    def plain(first, second, warp):
        cost = np.full((11, 11), np.inf)
        cost[0, 0] = 0
        for i, j in np.ndindex(10, 10):
            if abs(i - j) <= warp:
                apart = (first[i] - second[j]) ** 2 + (first[10 + i] - second[10 + j]) ** 2
                cost[i + 1, j + 1] = apart + min(cost[i, j], cost[i + 1, j], cost[i, j + 1])
        return np.sqrt(cost[10, 10])

    for warp in (0, 2):
        found = Warped(np.arange(3), as_series(centres, 2), warp).distances(points)
        np.testing.assert_allclose(found, [[plain(point, centre, warp) for centre in centres] for point in points])


def test_it_finds_planted_shapes_that_the_summary_features_miss(planted, tmp_path):
    workspace, truth, run = planted
    assert run.summary["algorithm"] == "dtw" and run.summary["clusters"] == 3
    assert recovered(run, truth) > 0.9
    assert set(load_labels(run)["session_id"]) == set(truth.index[truth != "short"])
    assert f"{(truth == 'short').sum()} sessions of fewer than 20 bets" in run.summary["notes"][0]
    copy = copy_of(workspace, tmp_path / "copy")
    assert abs(recovered(cluster(copy, k=3, resamples=0), truth)) < 0.05
    assert split_cluster(copy, cluster=0, clustering=run.id, algorithm="dtw", k=2, resamples=0).summary["clusters"] == 4
    with pytest.raises(UserError, match="not whole curves"):
        cluster(copy, algorithm="dtw", features="bets,mean_stake")


def test_shapes_are_named_published_and_given_to_a_night_without_reading_the_past(planted, tmp_path, monkeypatch):
    workspace = Workspace(shutil.copytree(planted[0].path, tmp_path / "copy"))
    accept_suggestions(workspace)
    assert "fewer than 20 bets, has none" in review(workspace).changes[-1]
    assert publish(workspace).summary["agreement"] == 1
    page = load_partner_page(workspace)
    cards = {page.groups[card.group].name: card_html(page, card) for card in page.overview.cards}
    assert "As a typical session goes on: rising stakes;" in cards["Rising stakes"]
    sizes, read = [], Ledger.read

    def counted(*arguments):
        sizes.append(len((found := read(*arguments)).rows["lane"]))
        return found

    monkeypatch.setattr(Ledger, "read", counted)
    truth = load_planted(workspace, tmp_path / "night.parquet", 40, seed=2, day=5)
    assert max(sizes) < workspace.get(kinds.LEDGER).summary["transactions"] / 4
    personae = sessions_table(workspace).set_index("session_id")["persona"][truth.index]
    assert personae[truth == "short"].isna().all()
    assert (personae == truth.map(NAMES))[truth != "short"].mean() > 0.9
    assert [one.summary["sessions"] for one in workspace.results(kinds.SHAPES)][1:] == [(truth != "short").sum()]

    night = workspace.results(kinds.IMPORT)[-1]
    remove_import(workspace, number=night)
    delete_results(workspace, [night.id])
    assert len(workspace.results(kinds.SHAPES)) == 1


def test_a_stored_shape_lapses_when_its_session_goes_on(workspace, tmp_path):
    rows = by_hand(*((5 * n, "bet", 1 if n < 20 else 3, 0) for n in range(40)))
    for night, expected in ((0, [1] * 10), (1, [0.5] * 5 + [1.5] * 5)):
        ingest(workspace, [write_log(tmp_path / f"{night}.csv", rows[20 * night : 20 * night + 20], ["win"])])
        found = shapes(sessionize(workspace))
        assert found.loc[1, list(points_of("stake"))].tolist() == expected
    assert found[list(points_of("credit"))].isna().all(axis=None)
    assert cluster(workspace, features="whole-shape").params["features"] == list(points_of("stake", "pace"))


def test_a_log_of_short_sessions_is_refused_with_the_reason(workspace, tmp_path):
    sessions_from(workspace, [write_log(tmp_path / "log.csv", by_hand((0, "bet", 1, 0), (5, "bet", 2, 1)))])
    with pytest.raises(UserError, match="1 session of fewer than 20 bets"):
        cluster(workspace, algorithm="dtw")
    cluster(workspace)
    assert egm(workspace, "courses")["courses"] == []


def test_courses_are_the_quartiles_of_each_personas_sessions_and_state_their_sample(planted, tmp_path, monkeypatch):
    workspace, _, run = planted
    ids = load_labels(run).query("cluster == 1")["session_id"]
    rows = session_rows(workspace, run.source(kinds.SESSIONS), ids).groupby("session_id")
    expected = np.quantile([plain_curves(own) for _, own in rows], [0.25, 0.5, 0.75], axis=0).reshape(3, -1)
    printed = egm(workspace, "courses", "--out", tmp_path / "courses.csv")
    own = pd.DataFrame(printed["courses"]).query("persona == 'Persona 1'")
    np.testing.assert_allclose(own[["low", "median", "high"]].T, expected)
    assert printed["simulated"] and printed["notes"][0].startswith("From all")
    assert len(pd.read_csv(tmp_path / "courses.csv")) == 3 * 3 * 10

    monkeypatch.setattr(courses, "SAMPLE_ROWS", 12_000)
    monkeypatch.setattr(courses, "FEWEST_LANES", 5)
    sampled = courses.persona_courses(workspace, relative=True)
    count = sampled.table.groupby("persona")["sessions"].first().sum()
    assert (
        f"sample of {count} " in sampled.notes[0] and "5 machines, drawn at random from 10, since" in sampled.notes[0]
    )


@pytest.mark.parametrize(
    ("medians", "names"),
    [
        (np.linspace(0.5, 1.5, 10), ["Rising stakes"]),
        ([1.7] * 3 + [0.7] * 7, ["Falling stakes", "Falling stakes early"]),
        ([0.8] * 3 + [1.3] * 4 + [0.8] * 3, ["Stakes that peak midway"]),
        (np.linspace(0.9, 1.1, 10), ["Slightly rising stakes"]),
        (np.linspace(0.97, 1.03, 10), ["Steady stakes"]),
    ],
)
def test_a_proposed_name_is_true_of_the_curve(medians, names):
    profile = pd.DataFrame(dict.fromkeys(("low", "median", "high"), medians), list(points_of("stake")))
    assert [name for name, _ in shape_names(profile)] == names
