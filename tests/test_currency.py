import re

import pandas as pd
import pytest

from egm_core import wording
from egm_core.currency import shown_as, sign_of
from egm_core.errors import UserError
from egm_core.results.currency import currency_of
from egm_core.steps.housekeeping import set_currency
from egm_core.steps.ingest import ingest
from egm_core.steps.report import write_report
from egm_core.steps.risk_markers import compute_markers, load_markers
from egm_core.steps.risk_scoring import write_model_card
from tests.support import SAMPLE_LOG, egm, egm_error


def log(path, amount, day=1):
    path.write_text(f"player_id,timestamp,amount\nA,2025-01-0{day} 12:00:07,{amount}\n", encoding="utf-8")
    return [path]


@pytest.mark.parametrize(
    ("codes", "written"),
    [
        ([], "−$1,200.50"),
        (["CAD"], "−$1,200.50"),
        (["GBP"], "−£1,200.50"),
        (["SEK", "NOK"], "−kr 1,200.50"),
        (["CHF"], "−CHF 1,200.50"),
    ],
)
def test_money_is_written_with_its_sign(codes, written):
    with shown_as(sign_of(set(codes))):
        assert wording.money(-1200.5) == written.replace(" ", "\N{NO-BREAK SPACE}")


def test_the_currency_comes_from_the_files_and_no_other_joins_it(workspace, tmp_path):
    ingest(workspace, log(tmp_path / "plain.csv", "2.00"))
    assert currency_of(workspace).code is None
    ingest(workspace, log(tmp_path / "pounds.csv", "£3.00", 2))
    assert egm(workspace, "workspace", "currency") == {"currency": "GBP", "sign": "£"}
    with pytest.raises(UserError, match=r"euros.csv is in EUR, but pounds.csv is in GBP"):
        ingest(workspace, log(tmp_path / "euros.csv", "€4.00", 3))
    with pytest.raises(UserError, match=r"pounds.csv is in GBP"):
        set_currency(workspace, "eur")


def test_the_same_play_in_yen_has_the_same_sessions_and_large_losses(sessionized, workspace, tmp_path):
    yen = pd.read_csv(SAMPLE_LOG)
    money = ["amount", "win", "credit"]
    yen.assign(**(100 * yen[money]).round()).to_csv(tmp_path / "yen.csv", index=False)
    set_currency(workspace, "JPY")
    ingest(workspace, [tmp_path / "yen.csv"])
    found = []
    for one in (sessionized, workspace):
        cut, markers = egm(one, "sessionize"), load_markers(compute_markers(one))
        found.append([cut["sessions"], cut["weak_reasons"], markers["large_loss_days"].sum()])
    assert found[0] == found[1]
    assert egm(workspace, "tune")["min_credit"] == 100 * egm(sessionized, "tune")["min_credit"]


def test_a_model_of_one_dollar_scores_no_ratings_in_another(workspace, tmp_path):
    def rate(code):
        rows = {"player_id": range(100, 160), "start": "2025-01-01", "loss": range(60), "currency": code}
        pd.DataFrame(rows).to_csv(tmp_path / "ratings.csv", index=False)
        egm(workspace, "risk", "ratings", tmp_path / "ratings.csv", "--replace")

    rate("USD")
    pd.DataFrame({"player_id": range(100, 160), "label": [0, 1] * 30}).to_csv(tmp_path / "screens.csv", index=False)
    egm(workspace, "risk", "train", "--screens", tmp_path / "screens.csv", "--min-sessions", 1)
    rate("CAD")
    assert "learnt from money in USD, and the ratings are in CAD" in egm_error(workspace, "risk", "score")


def test_millionths_of_a_coin_are_not_shown_as_whole_coins(workspace, tmp_path):
    counts = ingest(workspace, log(tmp_path / "coins.csv", "0.000012 BTC"), mapping={"unit": 10**6})
    assert (counts["wagered"], currency_of(workspace).sign) == (12, "µBTC")


def test_reports_and_exports_use_a_currency_that_is_set_afterwards(demo, tmp_path):
    set_currency(demo, "gbp")
    write_report(demo, tmp_path / "report.html")
    write_model_card(demo, tmp_path / "card.html")
    egm(demo, "export", "personae", tmp_path / "personae.csv")
    said = [(tmp_path / name).read_text(encoding="utf-8") for name in ("report.html", "card.html", "personae.csv")]
    for text in (*said, str(egm(demo, "personae", "list"))):
        assert "£" in text
        assert "$" not in re.sub(r"<script.*?</script>", "", text, flags=re.DOTALL)
