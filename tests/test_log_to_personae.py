"""The main road, by commands alone: each stage takes up what the last one left."""

import pandas as pd

from tests.support import SAMPLE_LOG, egm


def test_a_log_becomes_published_personae_that_reach_the_tables_and_the_report(workspace, tmp_path):
    log = pd.read_csv(SAMPLE_LOG)
    assert egm(workspace, "ingest", SAMPLE_LOG)["rows_accepted"] == len(log)
    kept = egm(workspace, "sessionize")["kept"]
    clusters = egm(workspace, "cluster", "--resamples", 0)["clusters"]
    egm(workspace, "personae", "accept")
    names = {persona["name"] for persona in egm(workspace, "personae", "publish")["personae"] if persona["playstyle"]}
    assert 1 < len(names) <= clusters

    egm(workspace, "export", "sessions", tmp_path / "sessions.csv")
    counts = pd.read_csv(tmp_path / "sessions.csv")["persona"].value_counts()
    assert set(counts.index) == names
    assert 0.9 * kept < counts.sum() <= kept
    egm(workspace, "report", tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert counts.idxmax() in report
    assert "simulated" in report.lower()
