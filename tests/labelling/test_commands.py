"""`egm labels`, from the first label to published personae."""

import pandas as pd
import pytest

from egm_core.results.labels import label_table
from egm_core.results.personae import labels_of
from egm_core.steps.ingest import ingest
from egm_core.steps.personae import session_personae
from egm_core.steps.sessions import sessionize
from egm_core.steps.simulate import simulate
from tests.support import egm, egm_error


def imported(workspace, folder, text, *options, run=egm):
    (folder / "labels.csv").write_text(text, encoding="utf-8")
    return run(workspace, "labels", "import", folder / "labels.csv", *options)


def test_learned_personae_are_published_and_given_to_new_logs(labelled, styles, tmp_path):
    given = label_table(labelled).set_index("session_id")["label"]
    lone = egm(labelled, "labels", "next", "--count", 1)["sessions"][0]
    egm(labelled, "labels", "add", lone, "One of a kind")
    egm(labelled, "labels", "describe", "casual entertainers", "Long, even play.")
    learned = egm(labelled, "labels", "learn")
    assert {persona["name"] for persona in learned["personae"]} == {*given, "One of a kind"}
    assert 30 <= learned["tested"] < 60
    published = egm(labelled, "personae", "publish")["personae"]
    assert (published[0]["name"], published[0]["description"]) == ("Casual Entertainers", "Long, even play.")
    found = session_personae(labelled).labels.set_index("session_id")["persona"]
    assert found[given.index].tolist() == given.tolist()
    assert max(learned["low"], 0.8) < (found == styles).drop(given.index).mean() < learned["high"]

    log = pd.read_parquet(simulate(tmp_path / "later.parquet", machines=9, days=4, seed=7).logs[0])
    log.assign(timestamp=log["timestamp"] + pd.Timedelta(days=35)).to_parquet(tmp_path / "later.parquet")
    ingest(labelled, tmp_path / "later.parquet")
    newer = labels_of(labelled, sessionize(labelled)).labels.set_index("session_id")["persona"].drop(found.index)
    assert 0.5 < (newer == "Casual Entertainers").mean() < 0.85
    assert set(label_table(labelled)["standing"]) == {"current"}


def test_imported_labels_measure_accuracy_only_if_drawn_at_random(sessionized, styles, tmp_path):
    assert "two different labels" in egm_error(sessionized, "labels", "learn")
    text = styles[::8].rename("label").to_frame().assign(labeller="Script").to_csv()
    imported(sessionized, tmp_path, text)
    assert egm(sessionized, "labels", "learn")["accuracy"] is None
    assert "Accuracy is not known" in egm(sessionized, "personae", "publish", "--preview")["warnings"][0]
    assert imported(sessionized, tmp_path, text, "--random")["new"] == 0
    assert egm(sessionized, "labels", "learn")["tested"] == len(styles[::8])


def test_a_disagreement_is_settled_and_survives_export(sessionized, labelled, tmp_path):
    rows = "1;Fast;Ann\n1;SLOW;Bob\n2;slow ;Ann\n2;Slow;bob\n3;Fast;Ann\n3;fast;Bob\n4;;Ann\n5;?;Ann\n"
    done = imported(sessionized, tmp_path, f"Session ID;Label;Labeler\n{rows}")
    assert (done["labels"], done["labellers"]) == (7, ["Ann", "Bob"])
    found = egm(sessionized, "labels", "agreement")
    assert found["alpha"] == pytest.approx(1 - 5 * 2 / 18)
    assert [(row["session_id"], row["how"]) for row in found["disagreements"]] == [(1, "tied")]
    egm(sessionized, "labels", "settle", 1, "slow")
    found = egm(sessionized, "labels", "agreement")
    assert (found["alpha"], found["disagreements"][0]["label"]) == (pytest.approx(4 / 9), "SLOW")

    before = label_table(sessionized).drop(columns="blind")
    for name in ("out.csv", "out.xlsx", "out.parquet"):
        egm(sessionized, "labels", "export", tmp_path / name)
        assert egm(sessionized, "labels", "import", tmp_path / name)["entry"] is None
    for _ in range(2):
        egm(sessionized, "labels", "undo")
    assert label_table(sessionized).empty
    egm(sessionized, "labels", "import", tmp_path / "out.csv")
    pd.testing.assert_frame_equal(label_table(sessionized).drop(columns="blind"), before)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,a,Ann\n99999,b,Ann", "Line 3 of labels.csv names session 99999"),
        ("1,a,Ann\n2.5,b,Ann", "“2.5” is not a whole number"),
        ("1,a,Ann\n2,b,", "Line 3 of labels.csv, labeller"),
        ("1,a,Ann\n2,b,Ann\n1,b,ann", "Lines 2 and 4"),
        ("1,a,Ann\n2,Unfamiliar,Ann", "Line 3"),
        ("\n".join(f"{n},note {n},Ann" for n in range(1, 50)), "49 different labels"),
    ],
    ids=range(6),
)
def test_a_bad_table_stores_nothing(sessionized, tmp_path, rows, message):
    assert message in imported(sessionized, tmp_path, f"session_id,label,labeller\n{rows}\n", run=egm_error)
    assert not sessionized.journal("labels")


def test_labels_wait_out_a_trial_that_changes_their_sessions(labelled):
    sessionize(labelled, idle_seconds=30, min_credit=1000)
    table = label_table(labelled)
    stale = (table["standing"] != "current").sum()
    learned = egm(labelled, "labels", "learn")
    assert 0 < stale == sum(learned["left_out"].values()) == 120 - learned["examples"]
    sessionize(labelled, defaults=True)
    assert set(label_table(labelled)["standing"]) == {"current"}


def test_a_table_filled_in_before_new_thresholds_knows_which_sessions_changed(sessionized, tmp_path):
    egm(sessionized, "labels", "next", "--count", 100, "--out", tmp_path / "todo.csv")
    text = pd.read_csv(tmp_path / "todo.csv").assign(label="Fast", labeller="Script").to_csv(index=False)
    sessionize(sessionized, idle_seconds=30, min_credit=1000)
    imported(sessionized, tmp_path, text)
    assert "changed" in set(label_table(sessionized)["standing"])
    sessionize(sessionized, defaults=True)
    assert set(label_table(sessionized)["standing"]) == {"current"}
