"""The two nights that docs/architecture.md follows, with its files and its tables read from the page."""

import re

import pandas as pd

import egm_core as egm
from egm_core.ledger.layers import Layers
from egm_core.store import kinds
from tests.support import ROOT

PAGE = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
LANES = {81653130156071531: "A", 878151818347185939: "B"}


def tables(header):
    found = re.findall(rf"^\| {header} \|.*\n\| ---.*\n((?:\|.*\n)+)", PAGE, re.MULTILINE)
    return [[line.strip("| ").split(" | ") for line in table.splitlines()] for table in found]


def own_layer(result, name):
    rows = Layers(name, [result.files]).table().to_pandas()
    starts = pd.to_datetime(rows["start"], unit="us", utc=True).dt.strftime("%a %H:%M:%S")
    return rows.assign(lane=rows["lane"].map(LANES), start=starts)


def test_the_page_shows_what_each_night_stores(tmp_path):
    workspace = egm.Workspace(tmp_path / "workspace")
    logs = re.findall(r"```csv\n(.*?)```", PAGE, re.DOTALL)
    nights = zip(["monday", "tuesday"], logs, tables("Lane"), tables("`session_id`"), strict=True)
    for name, log, stretches, sessions in nights:
        (tmp_path / f"{name}.csv").write_text(log)
        egm.update(workspace, tmp_path / f"{name}.csv")
        ledger = workspace.latest(kinds.LEDGER)
        stored = own_layer(ledger, "stretches")[["lane", "start", "rows", "stake", "last_credit"]]
        assert stored.astype(str).to_numpy().tolist() == stretches
        figures = workspace.sql(
            "SELECT session_id, transactions, wagered::INT, coalesce(weak_reason, 'no') FROM sessions"
        )
        stored = own_layer(workspace.latest(kinds.SESSIONS), "sessions")[["session_id", "lane", "start"]]
        assert stored.merge(figures).astype(str).to_numpy().tolist() == sessions
    assert f"A is {min(LANES)} " in PAGE
    assert ledger.summary["transactions"] == 9
    assert figures["session_id"].sort_values().tolist() == [1, 2, 3]
