"""`egm prototypes` on tables and on sessions, and naming what it finds."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from egm_core.errors import ConflictError
from egm_core.steps.clustering import cluster
from egm_core.steps.personae import session_personae
from egm_core.steps.personae_edits import name_persona
from egm_core.steps.prototypes import (
    current_prototypes,
    find_prototypes,
    find_table_prototypes,
    load_profiles,
    name_prototype,
    prototype_names,
)
from egm_core.steps.sessions import current_sessions, load_sessions, sessionize
from tests.support import egm, egm_error, shared

CORNERS = {17: (100, 0, 0), 60: (0, 100, 0), 143: (0, 0, 100)}


@pytest.fixture
def mixtures():
    points = 100 * np.random.default_rng(0).dirichlet([2, 2, 2], 150)
    points[list(CORNERS)] = list(CORNERS.values())
    return pd.DataFrame(points.round(2), columns=["stake", "pace", "length"])


@pytest.fixture
def find(workspace, tmp_path):
    def run(table, *options, command=egm):
        table.to_csv(tmp_path / "table.csv", index=False)
        return command(workspace, "prototypes", "--table", tmp_path / "table.csv", "--count", 3, *options)

    return run


def rows(found):
    return {prototype["row"] for prototype in found["prototypes"]}


@pytest.mark.parametrize("method", ["kmeb", "sivm"])
def test_rows_count_from_zero_past_empty_cells_and_empty_rows(find, mixtures, method):
    mixtures.loc[[3, 40], "pace"] = np.nan
    mixtures.loc[25] = np.nan
    found = find(mixtures, "--method", method)
    assert {p["row"]: tuple(p["values"].values()) for p in found["prototypes"]} == CORNERS
    assert sum(p["share"] for p in found["prototypes"]) == pytest.approx(1)
    assert any("Empty cells in 2 rows" in note for note in found["notes"])


def test_the_lone_support_vector_is_marked_and_kept(find, mixtures):
    found = find(mixtures)
    assert len({(ballot["kernel"], ballot["distance"]) for ballot in found["ballots"]}) == 30
    (lone,) = [prototype["row"] for prototype in found["prototypes"] if prototype["lone"]]
    assert pd.Series([ballot["rows"][0] for ballot in found["ballots"]]).mode()[0] == lone
    for prototype in found["prototypes"]:
        assert prototype["votes"] == sum(b["vote"] for b in found["ballots"] if prototype["row"] in b["rows"])


def test_ids_stay_out_and_text_is_nominal(find, mixtures):
    table = mixtures.assign(
        player_id=np.arange(150) * 7, who=[f"n{i}" for i in range(150)], venue=["a", "b", "c"] * 50, same=1
    )
    found = find(table)
    assert (found["numeric"], found["nominal"]) == (["stake", "pace", "length"], ["venue"])
    assert set(found["left_out"]) == {"player_id", "who", "same"}
    assert all(p["details"]["who"] == f"n{p['row']}" for p in found["prototypes"])


def test_codes_declared_nominal_act_as_text_does(find, mixtures):
    coded = find(mixtures.assign(venue=[1, 2, 9000] * 50), "--nominal", "venue")
    worded = find(mixtures.assign(venue=["x", "y", "z"] * 50))
    assert coded["ballots"] == worded["ballots"]
    assert {prototype["values"]["venue"] for prototype in coded["prototypes"]} <= {"1", "2", "9000"}


def test_a_slip_in_spelling_makes_no_row_extreme(find, mixtures):
    clean = mixtures.assign(venue=["North", "South"] * 75)
    typed = clean.copy()
    typed.loc[[0, 2, 5], "venue"] = ["NORTH", "north.", "Ｓouth"]
    assert find(typed)["prototypes"] == find(clean)["prototypes"]


def test_a_table_of_nominal_columns_alone(find):
    table = pd.DataFrame({"venue": list("aabbcc") * 5, "game": list("xxyyzz") * 5})
    assert {p["values"]["venue"] for p in find(table)["prototypes"]} == {"a", "b", "c"}


def test_it_says_so_when_no_pair_votes(find, mixtures):
    assert find(mixtures)["warning"] is None
    found = find(pd.DataFrame({"game": list("abcdefghijkl") * 3}))  # twelve records, all equally far apart
    assert "The nearest count was 12" in found["warning"]
    assert [prototype["votes"] for prototype in found["prototypes"]] == [0, 0, 0]


@pytest.mark.parametrize("cell", ["about 40", "inf"])
def test_a_stray_cell_among_numbers_is_named(find, mixtures, cell):
    table = mixtures.astype("str")
    table.loc[5, "pace"] = cell
    message = find(table, command=egm_error)
    assert "pace" in message
    assert "line 7" in message
    assert rows(find(table, "--exclude", "pace")) >= {17, 143}


@pytest.mark.parametrize(
    ("size", "options", "message"),
    [
        (0, [], "no rows"),
        (2, [], "2 rows cannot give 3"),
        (150, ["--count", 31], "at most 30"),
        (150, ["--nominal", "venue"], "no column venue"),
        (150, ["--exclude", "stake,pace,length"], "No column is left"),
        (150, ["--persona", "0"], "does not go with --table"),
    ],
)
def test_what_cannot_be_done_is_refused_and_stores_nothing(workspace, find, mixtures, size, options, message):
    assert message in find(mixtures.head(size), *options, command=egm_error)
    assert workspace.results() == []


def test_the_table_is_never_overwritten(find, mixtures, tmp_path):
    assert "would replace" in find(mixtures, "--out", tmp_path / "table.csv", command=egm_error)


def test_skillcraft(workspace):
    path = shared("skillcraft/players.csv")
    found, table = egm(workspace, "prototypes", "--table", path), pd.read_csv(path)
    assert len(rows(found)) == len(found["sivm"]) == 6
    assert sum(ballot["vote"] == 1 for ballot in found["ballots"]) >= 15
    for prototype in found["prototypes"]:
        row = table.loc[prototype["row"], found["numeric"]].dropna().to_dict()
        assert {name: value for name, value in prototype["values"].items() if value is not None} == pytest.approx(row)


def test_names_follow_the_record_and_stay_text_in_files(workspace, find, mixtures, tmp_path):
    names = dict(zip(CORNERS, ["$5 & <b>up</b>", "![x](y)", "=1+1"], strict=True))
    table = mixtures.rename(columns={"stake": "Name", "pace": "Votes"})
    find(table)
    for row, name in names.items():
        egm(workspace, "prototypes", "name", row, name)
    again = find(table, "--method", "sivm", "--out", tmp_path / "out.xlsx")
    assert {prototype["row"]: prototype["name"] for prototype in again["prototypes"]} == names
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["B"][1:]
    assert {(cell.value, cell.data_type) for cell in cells} == {(name, "s") for name in names.values()}
    find(table, "--out", tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv").set_index(["Method", "Row"])
    assert written.loc[("SiVM", 143), "Name"] == "'=1+1"
    assert written.loc[("Kernel balls", 17), "Name (column)"] == 100
    assert [prototype["name"] for prototype in find(mixtures[::-1])["prototypes"]] == [None] * 3


def test_a_name_is_not_overwritten_unseen(workspace, find, mixtures):
    find(mixtures)
    name_prototype(workspace, 17, "High stakes", replacing="")
    name_prototype(workspace, 60, "Fast", replacing="")
    with pytest.raises(ConflictError):
        name_prototype(workspace, 17, "Whale", replacing="")
    name_prototype(workspace, 60, "", replacing="Fast")
    assert prototype_names(workspace, current_prototypes(workspace)) == {17: "High stakes"}
    assert "not a prototype" in egm_error(workspace, "prototypes", "name", 5, "Nobody")


def test_sessions_are_kept_ones_and_rows_are_those_of_the_export(sessionized):
    found = egm(sessionized, "prototypes", "--scaling", "log")
    sessions = load_sessions(current_sessions(sessionized), weak=True)
    assert found["simulated"]
    assert found["records"] == sessions["weak_reason"].isna().sum()
    for prototype in found["prototypes"] + found["sivm"]:
        session = sessions.iloc[prototype["row"]]
        assert session["session_id"] == prototype["session_id"]
        assert pd.isna(session["weak_reason"])
        assert prototype["values"] == pytest.approx(session[found["features"]].to_dict())


def test_a_name_follows_its_session_into_another_set_of_sessions(sessionized):
    def search(sessions):
        result = find_prototypes(sessionized, sessions=sessions, method="sivm", count=10)
        frame = load_sessions(sessions, ["machine_id", "start"], weak=True)
        return result, {
            row: f"{frame['machine_id'][row]} {frame['start'][row]}" for row in load_profiles(result).by_row
        }

    first, named = search(current_sessions(sessionized))
    for row, name in named.items():
        name_prototype(sessionized, row, name, prototypes=first)
    second, found = search(sessionize(sessionized, idle_seconds=900))
    again = {row: name for row, name in found.items() if name in named.values()}
    assert prototype_names(sessionized, second) == again
    row, name = next((row, name) for row, name in again.items() if named.get(row) != name)  # its row has moved
    name_prototype(sessionized, row, "Marathon", replacing=name)
    assert set(prototype_names(sessionized, first).values()) == set(named.values()) - {name} | {"Marathon"}


def test_a_name_stays_with_its_sheet_and_a_simulated_table_is_marked(workspace, mixtures, tmp_path):
    with pd.ExcelWriter(book := tmp_path / "book.xlsx") as writer:
        mixtures.to_excel(writer, sheet_name="Real", index=False)
        mixtures.assign(who=[None] + ["SIM-P1"] * 149).to_excel(writer, sheet_name="Made up", index=False)
    real = find_table_prototypes(workspace, book, method="sivm", count=3)
    name_prototype(workspace, 17, "High stakes")
    made_up = find_table_prototypes(workspace, book, method="sivm", count=3, answers={"sheet": "Made up"})
    assert [prototype_names(workspace, found) for found in (real, made_up)] == [{17: "High stakes"}, {}]
    assert (real.simulated, made_up.simulated) == (False, True)
    assert "3 prototypes among 150 rows. book.xlsx, sheet Real" in repr(real)


def test_one_persona(sessionized):
    assert "luster" in egm_error(sessionized, "prototypes", "--persona", "0")
    clustering = cluster(sessionized, algorithm="kmeans", k=3, resamples=0)
    name_persona(sessionized, 1, "Regulars")
    members = session_personae(sessionized).labels.query("persona == 'Regulars'")["session_id"]
    found = egm(sessionized, "prototypes", "--persona", "regulars", "--count", 4)
    assert found["records"] == len(members)
    assert {prototype["session_id"] for prototype in found["prototypes"]} <= set(members)
    assert rows(egm(sessionized, "prototypes", "--persona", 1, "--count", 4)) == rows(found)
    assert clustering.id in current_prototypes(sessionized).inputs
    assert "Regulars" in egm_error(sessionized, "prototypes", "--persona", "Nobody")


def test_without_sessions_it_says_what_to_do(workspace):
    assert "egm sessionize" in egm_error(workspace, "prototypes")
