"""`egm ingest`, from the command line to the workspace."""

import pandas as pd
import pytest

from egm_core.cli.ingest import ingest_lines
from egm_core.steps.ingest import saved_mappings
from egm_core.store.workspace import Workspace
from tests.logs.reading import write
from tests.support import egm, egm_error, shared

OWN = ["--map", "machine_id=Box", "--map", "timestamp=Day+Clock", "--map", "amount=Sum", "--map", "event=What"]
ANSWERS = ["--event", "coin in=bet", "--cents", "--date-order", "dmy"]

SAS_PARTS = [(0, 1_000), (447, 3_000), (1_328, 6_460), (6_449, None)]


def export(folder, day, header="Box,Day,Clock,What,Sum"):
    return write(
        folder, header, f"7,{day}/04/2021,10:00,Coin In,250", f"7,{day}/04/2021,10:01,Coin In,x", name=f"{day}.csv"
    )


def test_a_mapping_is_saved_and_used_for_the_same_header(workspace, tmp_path):
    first = egm(workspace, "ingest", export(tmp_path, 3), *OWN, *ANSWERS)
    assert (first["rows_read"], first["rows_accepted"], first["rows_rejected"], first["wagered"]) == (2, 1, 1, 2.5)
    assert first["imports"][0]["reasons"] == {"The amount is not a number": 1}
    second = egm(workspace, "ingest", export(tmp_path, 4, "BOX,day ,clock,what,sum"))
    assert second["wagered"] == 5
    assert "mapping saved for its header" in second["notes"][0]
    assert egm(workspace, "ingest", export(tmp_path, 5), "--unit", "1")["wagered"] == 255
    assert "no column that is plainly" in egm_error(workspace, "ingest", export(tmp_path, 6), "--fresh")


def test_an_answer_is_saved_and_the_import_ends_with_a_receipt(workspace, tmp_path):
    def day(number):
        rows = [f"4,2022-06-{number} 09:00:{10 + n},2,{net},x" for n, net in enumerate([2, 2, -1])]
        return write(tmp_path, "egm,time,bet,net win,till", *rows, name=f"{number}.csv")

    assert "--answer net:netwin=house" in egm_error(workspace, "ingest", day(20))
    assert workspace.results() == []
    [first] = egm(workspace, "ingest", day(20), "--answer", "net:netwin=house", "--answer", "overlap=add")["imports"]
    assert [first[key] for key in ("plays", "wagered", "won", "payback", "unread")] == [3, 6, 3, 0.5, ["till"]]
    assert [one.answers for one in saved_mappings(workspace).values()] == [{"net:netwin": "house"}]
    printed = " ".join(" ".join(ingest_lines(egm(workspace, "ingest", day(21)))).split())
    assert "Period: 21 Jun 2022 09:00 to 21 Jun 2022 09:00 Plays: 3 Staked: $6.00 Won: $3.00 Payback: 50.0%" in printed


def test_a_workspace_in_a_folder_named_like_a_partition_reads_the_same(tmp_path):
    workspace = Workspace(tmp_path / "machine_id=9" / "workspace")
    egm(workspace, "ingest", write(tmp_path, "machine,time,amount", "1,2021-03-04 10:00,1", "2,2021-03-04 10:01,2"))
    egm(workspace, "sessionize")
    egm(workspace, "export", "transactions", tmp_path / "out.csv")
    assert sorted(pd.read_csv(tmp_path / "out.csv")["machine_id"]) == [1, 2]


def test_one_bad_file_stops_them_all_and_saves_nothing(workspace, tmp_path):
    nothing = write(tmp_path, "Box,Day,Clock,What,Sum", name="header.csv")
    message = egm_error(workspace, "ingest", export(tmp_path, 3), nothing, *OWN, *ANSWERS, "--time-zone", "Asia/Tokyo")
    assert "header.csv holds no transactions" in message
    assert (workspace.results(), workspace.journal("mapping"), workspace.time_zone) == ([], [], "UTC")


def test_a_map_applies_to_the_files_that_have_its_column(workspace, tmp_path):
    plain = write(tmp_path, "machine,time,amount", "1,2021-03-04 10:00,1", name="a.csv")
    own = write(tmp_path, "machine,time,put", "2,2021-03-04 10:00,2", name="b.csv")
    assert egm(workspace, "ingest", plain, own, "--map", "amount=put")["wagered"] == 3


def test_the_first_imports_zone_becomes_the_workspaces(workspace, tmp_path):
    for name, zone in (("a", "america/halifax"), ("b", "Asia/Tokyo")):
        path = write(tmp_path, f"machine,time,amount,{name}", "1,2021-03-04 10:00,1,", name=f"{name}.csv")
        assert egm(workspace, "ingest", path, "--time-zone", zone)["rows_accepted"] == 1
    assert workspace.time_zone == "America/Halifax"


def test_a_second_currency_is_refused_in_a_later_import_too(workspace, tmp_path):
    egm(workspace, "ingest", write(tmp_path, "machine,time,amount", "1,2021-03-04 10:00,£1", name="a.csv"))
    later = write(tmp_path, "machine,time,amount", "1,2021-03-05 10:00,€1", name="b.csv")
    assert "b.csv is in EUR, but a.csv is in GBP" in egm_error(workspace, "ingest", later)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--map", "amount"], "FIELD=COLUMN"),
        (["--map", "stake=Sum"], "There is no field “stake”"),
        (["--map", "amount=Total"], "has no column “Total”. Its columns are: Box, Day"),
        (["--event", "x=refund"], "There is no event “refund”"),
        (["--time-zone", "Mars"], "There is no time zone Mars"),
        (["--unit", "0"], "at least"),
    ],
)
def test_a_wrong_option_is_named(workspace, tmp_path, options, cause):
    assert cause in egm_error(workspace, "ingest", export(tmp_path, 3), *options)


def test_overlapping_sas_exports_count_each_game_once(workspace, tmp_path):
    lines = shared("sas/events.jsonl").read_text().splitlines()
    # These start at a game whose snapshot follows its stake, at a game's end, and among the notes.
    parts = [write(tmp_path, *lines[start:end], name=f"{start}.jsonl") for start, end in SAS_PARTS]
    counts = egm(workspace, "ingest", *parts)
    assert [counts[key] for key in ("plays", "wagered", "won", "cash_in")] == [405, 1_977.50, 2_080.20, 125]


@pytest.mark.parametrize(
    ("name", "columns", "expected"),
    [
        (
            "roulette/bets.csv",
            "player_id=ppt_id timestamp=bet_date+bet_time amount=total_amt_bet credit=new_bonus",
            {"plays": 11_688, "players": 1_295, "wagered": 6_011.30, "won": 5_707.70},
        ),
        (
            "bustabit/bets.csv",
            "player_id=Username timestamp=PlayDate amount=Bet net=Profit",
            {"plays": 50_000, "players": 4_149, "wagered": 146_762_549, "won": 149_049_667.27},
        ),
        ("sas/events.jsonl", "", {"plays": 405, "wagered": 1_977.50, "won": 2_080.20}),
    ],
)
def test_public_logs(workspace, name, columns, expected):
    counts = egm(workspace, "ingest", shared(name), *(f"--map={pair}" for pair in columns.split()))
    assert {key: counts[key] for key in expected} == expected
    assert counts["rows_rejected"] == 0
