"""The same transactions, however they are saved."""

import csv
import gzip
import io
import json
import zipfile
from datetime import datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from egm_core.errors import UserError
from egm_core.logs.files import limits
from tests.logs.reading import HEADER, read, write

NAMES = HEADER.split(",")
ROWS = [
    ["007", "2021-03-14 23:59:50", "cash_in", "1200.00", ""],
    ["007", "2021-03-14 23:59:58", "bet", "2.50", "0.75"],
    ["Café, €1", "2021-03-15 00:00:00", "bonus", "0.00", "1500.25"],
    ["007", "2021-03-15 00:00:09", "cash_out", "1198.25", ""],
]
EXPECTED = [
    {"machine_id": machine, "timestamp": time, "event": event, "amount": amount, "win": win, "hand_paid": 0}
    for machine, time, event, amount, win in [
        ("007", "2021-03-14T23:59:50", "cash_in", 120_000, 0),
        ("007", "2021-03-14T23:59:58", "bet", 250, 75),
        ("Café, €1", "2021-03-15T00:00:00", "bonus", 0, 150_025),
        ("007", "2021-03-15T00:00:09", "cash_out", 119_825, 0),
    ]
]
TYPED = [[m, datetime.fromisoformat(t), e, float(a), float(w) if w else None] for m, t, e, a, w in ROWS]


def text(rows=ROWS, names=NAMES, **dialect):
    file = io.StringIO()
    csv.writer(file, **{"lineterminator": "\n"} | dialect).writerows([names, *rows])
    return file.getvalue()


def money(spell):
    return [[*row[:3], *(spell(Decimal(cell)) if cell else "" for cell in row[3:])] for row in ROWS]


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def parquet(kind):
    table = pa.Table.from_pylist([dict(zip(NAMES, row, strict=True)) for row in TYPED])
    file = io.BytesIO()
    pq.write_table(table.set_column(3, "amount", table["amount"].cast(kind)), file, row_group_size=3)
    return file.getvalue()


def json_lines(rows):
    records = ({name: cell for name, cell in zip(NAMES, row, strict=True) if cell not in ("", None)} for row in rows)
    return "".join(json.dumps(record, default=str) + "\n" for record in records)


FORMS = {
    "clean": text(),
    "tabs": text(delimiter="\t"),
    "bars, all quoted": text(delimiter="|", quoting=csv.QUOTE_ALL),
    "Windows line ends": text(lineterminator="\r\n"),
    "Mac line ends": text(lineterminator="\r"),
    "no last line end": text()[:-1],
    "UTF-8 with a mark": text().encode("utf-8-sig"),
    "Windows-1252": text().encode("cp1252"),
    "UTF-16": text(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "UTF-16 with no mark": text().encode("utf-16-be"),
    "titles": "Floor report, March\nPrinted:,2021-04-01\n,,,,\n\n" + text(),
    "group names": "Where,,What,Money,\n" + text(),
    "units": text([["", "", "", "$", "($)"], *ROWS]),
    "separator line": "sep=;\n" + text(delimiter=";"),
    "totals": text() + "\nTotal,,,2400.75,1501.00\n4 rows",
    "empty rows": text([ROWS[0], [], [""] * 5, ["  "], *ROWS[1:]]),
    "header again": text(ROWS[:2]) + text(ROWS[2:]),
    "separator after each row": text([[*row, ""] for row in ROWS]),
    "spaces": text(delimiter="|", quoting=csv.QUOTE_ALL).replace("|", ", "),
    "letter case": text(
        [[*row[:2], row[2].title().replace("_", " "), *row[3:]] for row in ROWS], HEADER.upper().split(",")
    ),
    "synonyms": text(names=["EGM No.", "Date/Time", "Type", "Amount ($)", "Prize"]),
    "column order": text([row[::-1] for row in ROWS], NAMES[::-1]),
    "dollars": text(money(lambda value: f"${value:,}")),
    "euros": text(money(lambda value: f"{value:,} €".translate(str.maketrans(",.", ".,"))), delimiter=";"),
    "spaced thousands": text(money(lambda value: f"{value:,}".translate(str.maketrans(",.", "\u202f,")))),
    "cents by name": text(money(lambda value: int(value * 100)), [*NAMES[:3], "amount_cents", "win_cents"]),
    "negative debits": text([ROWS[0], *([*row[:3], f"-{row[3]}", row[4]] for row in ROWS[1:])]),
    "bracketed debits": text([ROWS[0], *([*row[:3], f"({row[3]})", row[4]] for row in ROWS[1:])]),
    "net": text(
        [[*row[:4], net] for row, net in zip(ROWS, ["1200", "-1.75", "1500.25", ""], strict=True)], [*NAMES[:4], "net"]
    ),
    "date and time": text(
        [[row[0], *row[1].split(), *row[2:]] for row in ROWS], ["machine", "date", "time", *NAMES[2:]]
    ),
    "gzip": gzip.compress(text().encode()),
    "zip": zipped(
        **{"a/1.csv": text(ROWS[:2]), "a/2.csv.gz": gzip.compress(text(ROWS[2:]).encode()), "README.txt": "Hi"}
    ),
    "xlsx": workbook(
        Notes=[["About"], ["This is March."]], Log=[["Title"], [], NAMES, *TYPED, ["Total", None, None, 5]]
    ),
    "xlsx, a sheet a day": workbook(Sunday=[NAMES, *TYPED[:2]], Monday=[NAMES, *TYPED[2:]]),
    "xlsx, date and time": workbook(
        Log=[["machine", "date", "time", *NAMES[2:]], *([r[0], r[1].date(), r[1].time(), *r[2:]] for r in TYPED)]
    ),
    "xlsx in a zip": zipped(**{"log.xlsx": workbook(Log=[NAMES, *TYPED])}),
    "Parquet": parquet(pa.float64()),
    "Parquet, float32": parquet(pa.float32()),
    "Parquet, decimal": parquet(pa.decimal128(12, 2)),
    "JSON Lines": json_lines(TYPED),
    "JSON Lines, as text": "// export\n" + json_lines(ROWS),
}


def saved(folder, content):
    path = folder / "export"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_transactions(tmp_path, form):
    found = read(saved(tmp_path, FORMS[form]))
    assert found.without_lines() == EXPECTED
    assert found.rejects == []


def test_a_folder_gives_its_logs_and_nothing_else(tmp_path):
    (tmp_path / "march").mkdir()
    (tmp_path / "march" / "14.CSV").write_text(text(ROWS[:2]), "utf-8")
    (tmp_path / "march" / "15.jsonl").write_text(json_lines(ROWS[2:]))
    for name in (".hidden.csv", "~$open.xlsx", "notes.md", "log.truth.csv"):
        (tmp_path / name).write_text("no log")
    assert read(tmp_path).without_lines() == EXPECTED


def test_a_json_key_that_first_appears_late_is_read(tmp_path, small_blocks):
    rows = [["M1", f"2021-03-14 10:00:{second:02}", "bet", 1.5, None] for second in range(30)]
    rows[-1][-1] = 40
    assert read(saved(tmp_path, json_lines(rows))).column("win") == [0] * 29 + [4_000]


def test_a_spreadsheet_error_is_not_a_loss(tmp_path):
    found = read(saved(tmp_path, workbook(Log=[[], NAMES, TYPED[0], [*TYPED[1][:4], "#DIV/0!"]])))
    assert found.reasons == {4: "The win is not a number"}


REFUSED = {
    "empty": (b"", "is empty"),
    "only line ends": (b"\n\n\r\n", "is empty"),
    "PDF": (b"%PDF-1.7\n...", "is a PDF"),
    "web page": (b"<!DOCTYPE html><html>Sign in</html>", "web page"),
    "noise": (bytes(range(1, 256)) * 9, "not text"),
    "prose": ("Dear all,\nThe export follows tomorrow.\n", "no column that is plainly the timestamp"),
    "no header": (text(ROWS[1:], ROWS[0]), "no header"),
    "JSON array": (json.dumps([dict(zip(NAMES, row, strict=True)) for row in ROWS], indent=1), "JSON array"),
    "cut between cells": (text()[:-12], "cut short"),
    "cut in a quote": (text(ROWS[:3]).partition("€")[0], "cut short"),
    "cut in the last amount": (text([row[:4] for row in ROWS], NAMES[:4])[:-5], "cut short"),
    "cut in the last decimals": (text([row[:4] for row in ROWS], NAMES[:4])[:-2], "cut short"),
    "cut in a character": (text().encode("utf-16")[:-3], "cut short"),
    "cut JSON": (json_lines(TYPED)[:-5], "cut short"),
    **{f"cut {form}": (FORMS[form][:-30], "cut short") for form in ("gzip", "zip", "xlsx", "Parquet")},
    "zip with a hole": (FORMS["zip"][:60] + FORMS["zip"][80:], "damaged"),
    "zip of nothing": (zipped(**{"photo.jpg": "x"}), "holds no file"),
    "too many columns": ("a," * limits.COLUMNS + "z\n", "2,001 columns"),
    "too long a line": (text() + "x" * (limits.LINE_BYTES + 1) + "\n", "Line 6 .* longer than the limit"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_wrong_file_is_refused_with_its_cause(tmp_path, case):
    content, cause = REFUSED[case]
    with pytest.raises(UserError, match=cause):
        read(saved(tmp_path, content))


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped(**{"log.csv": data})])
def test_an_archive_that_unpacks_beyond_reason_is_refused(tmp_path, pack):
    with pytest.raises(UserError, match="unpacks to"):
        read(saved(tmp_path, pack(text().encode() + (b" " * 900_000 + b"\n") * 80)))


def test_a_sheet_with_a_stray_far_cell_is_refused_before_it_is_loaded(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ZZ1000000"] = "x"
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(UserError, match="reaches to cell ZZ1000000"):
        read(tmp_path / "far.xlsx")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"no file or folder .*absent\.csv"):
        read(write(tmp_path, HEADER), tmp_path / "absent.csv")
