import csv

import openpyxl
import pandas as pd
import pytest

from egm_core import spreadsheets
from egm_core.errors import UserError

NAMES = ["=1+1", "+SUM(A1)", "@cmd", "-2+3", " =1", "{=1+1}", "http://example.org", "-5", "007"]


def test_text_cannot_run_from_a_csv(tmp_path):
    spreadsheets.write_table(pd.DataFrame({"=name": NAMES, "loss": -1.5}), tmp_path / "out.csv")
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert header == ["'=name", "loss"]
    assert [row[0] for row in rows] == [f"'{name}" for name in NAMES[:5]] + NAMES[5:]
    assert {row[1] for row in rows} == {"-1.5"}


def test_text_is_stored_as_typed_in_xlsx(tmp_path):
    frame = pd.DataFrame({"name": NAMES, "at": pd.Timestamp("2025-01-01", tz="Europe/Oslo"), "gone": float("nan")})
    spreadsheets.write_table(frame, tmp_path / "out.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active)[1:]
    assert [(row[0].value, row[0].data_type, row[0].hyperlink) for row in rows] == [(name, "s", None) for name in NAMES]
    assert (rows[0][1].value, rows[0][2].value) == ("2025-01-01 00:00:00+01:00", None)


def test_a_refused_export_leaves_the_earlier_file(tmp_path, monkeypatch):
    monkeypatch.setattr(spreadsheets, "XLSX_ROWS", 2)
    (tmp_path / "out.xlsx").write_text("earlier")
    with pytest.raises(UserError, match="rows at most"):
        spreadsheets.write_table(pd.DataFrame({"n": [1, 2, 3]}), tmp_path / "out.xlsx")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
