"""A study file replays from the original logs, and says what differs."""

import hashlib
import json
import zipfile

import pandas as pd

import egm_core as api
from egm_core.steps import study as studying
from egm_core.store import kinds
from tests.sharing import built_once
from tests.support import SAMPLE_LOG, _invoke, egm, egm_error


def changed(file, edit):
    study = json.loads(file.read_text())
    edit(study)
    (other := file.with_name("changed.json")).write_text(json.dumps(study))
    return other


def test_labels_splits_merges_and_names_replay(labelled, tmp_path):
    session = egm(labelled, "labels", "next", "--count", 1)["sessions"][0]
    for labeller, label in (("Script", "Risk Seekers"), ("Script 2", "Casual Entertainers")):
        api.label_session(labelled, session, label, labeller)
    api.settle_label(labelled, session, "Risk Seekers")
    api.learn_personae(labelled, seed=3, features="playstyle")
    api.split_persona(labelled, cluster=0)
    api.merge_personae(labelled, 1, 2)
    api.name_persona(labelled, 2, "Mistake")
    api.undo_edit(labelled)
    api.publish(labelled)
    api.name_persona(labelled, 2, "After publishing")
    egm(labelled, "study", "export", file := tmp_path / "study.json")
    before = {path: path.stat().st_mtime_ns for path in labelled.path.rglob("*.*") if path.suffix != ".lock"}

    found = egm(labelled, "study", "replay", file, SAMPLE_LOG.parent, "--keep", tmp_path / "again")
    assert (found["same"], found["differences"], found["software"]) == (True, [], [])
    assert before == {path: path.stat().st_mtime_ns for path in labelled.path.rglob("*.*") if path.suffix != ".lock"}
    again, first = (api.session_personae(one).labels for one in (api.Workspace(tmp_path / "again"), labelled))
    pd.testing.assert_frame_equal(again, first)
    methods = egm(labelled, "study", "methods", file)["methods"]
    for words in ("simulated transactions", "2 labellers (Script, Script 2) gave 122", "1 merge", "Geurts, P."):
        assert words in methods
    assert "Dempster" not in methods
    with_ties = changed(file, lambda study: study["lesson"]["summary"].update(untested=6))
    assert "leaves out 6 drawn sessions" in api.methods_paragraph(with_ties)


@built_once
def study(tmp_path_factory):
    """Of a subset, with a formula, from a mapped log, a workbook, and a correction that replaces some rows."""
    folder = tmp_path_factory.mktemp("study")
    workspace, log = api.Workspace(folder / "workspace"), pd.read_csv(SAMPLE_LOG)[:14_000]
    (logs := folder / "logs").mkdir()
    log[:13_500].rename(columns={"amount": "outlay"}).to_csv(folder / "first.csv", index=False)
    log[13_500:].to_excel(logs / "second.xlsx", index=False)
    log[13_500:].drop(13_700).to_csv(logs / "corrected.csv.gz", index=False)
    api.ingest(
        workspace, folder / "first.csv", mapping={"columns": {"amount": "outlay"}, "time_zone": "America/Halifax"}
    )
    api.ingest(workspace, logs / "second.xlsx")
    api.sessionize(workspace, idle_seconds=60)  # so that the ids are not those that a fresh workspace gives
    api.ingest(workspace, logs / "corrected.csv.gz", answers={"overlap": "replace"})
    api.sessionize(workspace, idle_seconds=240)
    api.add_feature(workspace, "per_bet", "wagered / bets")
    where = "session_id % 5 > 0"
    api.cluster(workspace, where=where, features="per_bet,duration", algorithm="kmeans", k=3, resamples=0, seed=2)
    api.publish(workspace)
    api.export_study(workspace, folder / "study.json")
    with zipfile.ZipFile(logs / "archive.zip", "w") as archive:
        archive.write(folder / "first.csv", "renamed.csv")
    (logs / "broken.zip").write_bytes(b"PK\x03\x04")
    return folder / "study.json"


def test_logs_are_found_under_any_name_and_read_as_they_were(workspace, study):
    assert api.replay_study(workspace, study, study.with_name("logs"))["differences"] == []
    assert not workspace.path.exists()


def test_the_methods_are_those_of_the_file_and_read_no_transaction(study, monkeypatch):
    workspace = api.Workspace(study.with_name("workspace"))
    monkeypatch.delattr(studying, "rows_checksum")
    assert studying.methods_of(workspace, workspace.get(kinds.PERSONAE)) == api.methods_paragraph(study)


def test_a_change_past_the_first_megabyte_is_noticed(workspace, tmp_path):
    log = pd.read_csv(SAMPLE_LOG)[:6_000].assign(remark="x" * 200)
    log.to_csv(original := tmp_path / "log.csv", index=False)
    study = published_study(workspace, original, tmp_path / "study.json")
    assert study["inputs"][0]["sha256"] == hashlib.sha256(original.read_bytes()).hexdigest()
    assert str(tmp_path) not in (tmp_path / "study.json").read_text()

    original.rename(tmp_path / "renamed.csv")
    log.loc[5_999, "remark"] = "y" * 200
    log.to_csv(original, index=False)
    assert api.replay_study(workspace, tmp_path / "study.json", original)["differences"] == [
        "log.csv has been changed: its SHA-256 differs from the study's, though its accepted rows are the same."
    ]
    assert api.replay_study(workspace, tmp_path / "study.json", tmp_path)["same"]


def test_a_file_whose_dates_another_settled_replays(workspace, tmp_path):
    log = pd.read_csv(SAMPLE_LOG, parse_dates=["timestamp"])
    (logs := tmp_path / "logs").mkdir()
    for day in (12, 13):
        rows = log[log["timestamp"].dt.day == day]
        rows.to_csv(logs / f"{day}.csv", index=False, date_format="%d/%m/%Y %H:%M:%S")
    published_study(workspace, logs, tmp_path / "study.json")
    assert api.replay_study(workspace, tmp_path / "study.json", logs)["differences"] == []


def published_study(workspace, logs, file):
    api.ingest(workspace, logs)
    api.sessionize(workspace)
    api.cluster(workspace, algorithm="kmeans", k=2, resamples=0)
    api.publish(workspace)
    return api.export_study(workspace, file)


def test_what_differs_is_named(workspace, study):
    def other(study):
        study["runs"][0]["params"]["scaler"] = "none"
        study["inputs"][1]["checksum"], study["software"]["numpy"] = "0", "1.0"

    outcome = _invoke(workspace, "study", "replay", changed(study, other), study.with_name("logs"), "--json")
    found = json.loads(outcome.stdout)
    assert (outcome.exit_code, found["same"]) == (1, False)
    assert "second.xlsx" in found["differences"][0]
    assert "have another cluster" in found["differences"][1]
    assert found["software"][0].startswith("numpy was 1.0")


def test_a_missing_log_or_a_damaged_study_is_refused(workspace, study):
    assert "second.xlsx" in egm_error(workspace, "study", "replay", study, study.with_name("first.csv"))
    assert "not a study file" in egm_error(workspace, "study", "methods", SAMPLE_LOG)
    for edit, words in (
        (lambda study: study["runs"][0]["params"].pop("seed"), "study.runs.params.seed"),
        (lambda study: study.update(run=999), "study.runs"),
        (lambda study: study.update(clusters="AAAA"), "damaged"),
        (lambda study: study.update(study_format=2), "later release"),
    ):
        assert words in egm_error(workspace, "study", "replay", changed(study, edit), study.parent)
