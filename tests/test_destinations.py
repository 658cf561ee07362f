"""No output takes the place of a user's log."""

import pandas as pd
import pytest

import egm_core as api
from tests.support import egm, egm_error

LOG = "timestamp,player_id,amount,win\n" + "".join(f"2025-05-01 10:00:0{n},P1,1,{n % 3}\n" for n in range(6))
SMALL = "--machines", 2, "--days", 2


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.csv", []),
        ("a.truth.csv", []),
        ("a-2025-01-07.csv", ["--daily"]),
        ("a.venues.csv", ["--varied"]),
        ("a.contacts.csv", ["--contact-effect", 0.5]),
    ],
)
def test_the_simulator_spares_a_file_that_is_not_its_own(workspace, tmp_path, name, options):
    (tmp_path / name).write_text(LOG)
    assert "would be lost" in egm_error(workspace, "simulate", tmp_path / "a.csv", *SMALL, *options)
    assert [(path.name, path.read_text()) for path in tmp_path.glob("a*")] == [(name, LOG)]


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_the_simulator_replaces_its_own_files(workspace, tmp_path, name):
    options = *SMALL, "--varied", "--contact-effect", 0.5
    first, second = (egm(workspace, "simulate", tmp_path / name, *options, "--seed", seed) for seed in (1, 2))
    assert first["rows"] != second["rows"]


@pytest.mark.parametrize("name", ["log.csv", "log.xlsx", "nightly.csv"])
def test_no_export_replaces_an_imported_log(workspace, tmp_path, name):
    log = tmp_path / name
    log.write_text(LOG)
    if name == "log.xlsx":
        pd.read_csv(log).to_excel(log, index=False)
    if name == "nightly.csv":
        api.update(workspace, log)
        log.write_text(f"{LOG}2025-05-01 11:00:00,P1,1,0\n")
    else:
        api.ingest(workspace, log)
        api.sessionize(workspace)
    before = log.read_bytes()
    for command in ("export sessions", "explore --out", "risk markers --out", "risk score --monthly-out"):
        assert "would be lost" in egm_error(workspace, *command.split(), log)
    with pytest.raises(api.UserError, match="would be lost"):
        api.export(workspace, "transactions", log)
    assert log.read_bytes() == before
    assert [egm(workspace, "export", "sessions", log.with_stem("out"))["rows"] for _ in "12"] == [1, 1]
