"""One answer to what a column is, for every method."""

import numpy as np
import pandas as pd
import pytest

from egm_core.risk.player_table import unfit_columns
from egm_core.tables.choosing import choose_columns
from egm_core.tables.column_types import type_of

WHOLE = [4, 9, 2, 7, 7, 1, 3, 8, 30, 5]
# fmt: off
NAMES = {
    "id": ["playerid", "PlayerID", "PLAYER_ID", "Player Id", "machineno", "machine_no", "Unnamed: 0", "index", "rowid",
           "row_index", "IDNumber", "cardnumber", "account_num", "customer", "id_player", "uuid"],
    "number": ["risk_index", "account_age_days", "paid", "valid", "validated", "bid", "number of games", "games_number",
               "num_bets", "key_presses", "target stake", "games", "bet", "Age", "serial_losses", "updates"],
    "category": ["class", "true label", "cluster_no", "game_type", "zipcode", "venue", "area code"],
}
# fmt: on


@pytest.mark.parametrize("kind", NAMES)
def test_whole_numbers_are_typed_by_their_name_alike_for_every_method(kind):
    table = pd.DataFrame(dict.fromkeys(NAMES[kind], WHOLE))
    assert {name: type_of(table[name]).kind for name in table} == dict.fromkeys(NAMES[kind], kind)
    used = NAMES[kind] if kind == "number" else []
    assert choose_columns(table).used == choose_columns(table, nominal=()).used == used
    unfit = unfit_columns(table.astype(float), pd.Series([True, False, False, True, False] * 2))
    assert [name for name in table if name not in unfit] == [name for name in used if name != "Age"]


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("index", np.array(WHOLE) / 7, "number"),
        ("n", range(10), "id"),
        ("fixed", [2.5, 2.5, None], "constant"),
        ("nothing", [None, None], "constant"),
        ("venue", ["a", "b", "a"], "category"),
        ("validated", ["yes", "no", "no"], "category"),
        ("validated", [True, False, False], "category"),
        ("machineid", ["a", "b", "a"], "id"),
        ("note", ["late", "left early", "won"], "text"),
        ("joined", ["2024-01-31", "2024-01-31", "2024-02-01 10:00"], "date"),
        ("joined", ["31.01.2024", "31.01.2024", "01.02.2024"], "date"),
        ("joined", ["3 Jan 2024", "3 Jan 2024", "Feb 1, 2024"], "date"),
        ("joined", pd.to_datetime(["2024-01-31", "2024-02-01"]), "date"),
        ("join_date", [20240131, 20240201], "date"),
        ("joined", [45_364, 45_410], "date"),
        ("spend_to_date", [20_000, 31_000], "number"),
        ("stake", ["1", "2", "3", "4", "5", "1O"], "number"),
    ],
)
def test_values_have_their_say(name, values, kind):
    assert type_of(pd.Series(values, name=name)).kind == kind


def test_demographics_are_of_people():
    people = ["Age", "age_years", "playerage", "card_holder_age", "age of account holder", "householdIncome", "race",
              "dateofbirth", "account_postcode", "maritalstatus", "agegroup", "birthyear", "zipcode"]  # fmt: skip
    others = ["account_age_days", "AccountAge", "age of the account", "average_wager", "usage", "race_bets", "wage"]
    assert [name for name in people + others if type_of(pd.Series(WHOLE, name=name)).demographic] == people
