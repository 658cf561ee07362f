"""Narrowed pages equal plain counts, and no wider page less its parts leaves a few people's play."""

import numpy as np
import pandas as pd
import pytest

from egm_core.errors import UserError
from egm_core.personae.findings import findings
from egm_core.personae.narrowing import Narrowing
from egm_core.personae.overview import overview
from egm_core.personae.subtraction import Floor, released
from egm_core.steps.attach import attach, share_column
from egm_core.steps.ingest import ingest
from egm_core.steps.partners import keep_current, load_partner_page, partner_choices
from egm_core.steps.personae import session_personae
from egm_core.steps.personae_publishing import publish
from egm_core.steps.report import report_html
from egm_core.steps.sessions import load_sessions
from tests.personae.test_privacy import PERSONAE, floor, page_of, safe

VENUES, MONTHS = ["V1", "V2", "V3"], ["2025-01", "2025-02"]


def two_months(seed=0, count=3000):
    random, sessions = np.random.default_rng(seed), floor(count, seed)
    days = pd.to_timedelta(random.integers(0, 59, count), "D") + pd.to_timedelta(random.integers(18, 21, count), "h")
    return sessions.assign(
        start=pd.Timestamp("2025-01-01", tz="UTC") + days,
        player_id=[f"P{number}" for number in range(count)],
        cluster=random.choice(3, count, p=[0.6, 0.3, 0.1]),
    )


def narrowed(sessions, month=None, *venues, overlapping=()):
    free = released(sessions, np.ones(len(sessions), bool), "UTC")
    narrowing = Narrowing(month, "+".join(venues) or None, frozenset(venues), overlapping)
    return Floor(sessions.assign(released=free), PERSONAE, "UTC").overview(narrowing)


def within(sessions, month, venue):
    months = sessions["start"].dt.strftime("%Y-%m")
    return sessions[(months == (month or months)) & (sessions["venue_id"] == (venue or sessions["venue_id"]))]


def counts(found):
    """Every count of a persona that the page shows, overall and by hour."""
    shown = {("", card.group): card.sessions for card in found.cards if card.group >= 0}
    for row in found.mix.query("dimension == 'hour' and not pooled").to_dict("records") if found.cards else []:
        shown |= {(row["label"], g): row[str(g)] for g in range(3) if pd.notna(row.get(str(g)))}
    return shown


@pytest.mark.parametrize(("month", "venue", "hour"), [("2025-02", "V3", None), (None, "V2", None), (None, "V1", 19)])
def test_no_page_less_its_parts_leaves_a_regulars_sessions(month, venue, hour):
    sessions = two_months()
    sessions["clock"] = sessions["start"].dt.strftime("%H:00")
    own = within(sessions, month, venue).query("cluster == 2" + (f" and clock == '{hour}:00'" if hour else ""))
    sessions.loc[own.index, "player_id"] = "regular"
    pages = {
        (m, v): counts(narrowed(sessions, m, *filter(None, [v]))) for m in (None, *MONTHS) for v in (None, *VENUES)
        if m or v
    }  # fmt: skip
    pages[None, None] = counts(overview(sessions, sessions["cluster"].to_numpy(), PERSONAE, "UTC"))
    lines = [((m, None), [(m, v) for v in VENUES]) for m in (None, *MONTHS)]
    lines += [((None, v), [(m, v) for m in MONTHS]) for v in (None, *VENUES)]
    for wider, parts in lines:
        for (at, group), count in pages[wider].items():
            rows = within(sessions, *wider).query(f"cluster == {group}" + f" and clock == '{at}'" * bool(at))
            assert count == (len(rows) + 5) // 10 * 10
            for part in parts:
                rows = rows.drop(within(rows, *part).index) if (at, group) in pages[part] else rows
            assert len(rows) < 10 or safe(rows["player_id"]), (wider, at, group)
    assert all(("", 0) in page for page in pages.values())


def test_a_tiny_venue_holds_back_one_more_venues_page_and_not_the_month():
    sessions = two_months()
    sessions.loc[within(sessions, "2025-02", "V1").index[:40], ["venue_id", "player_id"]] = "Den", "regular"
    month = narrowed(sessions, "2025-02")
    assert counts(month)["", 0] == (len(within(sessions, "2025-02", None).query("cluster == 0")) + 5) // 10 * 10
    shown = [venue for venue in (*VENUES, "Den") if narrowed(sessions, "2025-02", venue).cards]
    assert len(shown) == 2
    assert set(month.mix.query("dimension == 'venue'")["label"]) == {*shown, "All other venues"}
    assert safe(within(sessions, "2025-02", None).query("venue_id not in @shown")["player_id"])


def test_two_groups_that_differ_by_a_regulars_venue_do_not_both_show_that_persona():
    sessions = two_months().assign(venue_id=np.tile(list("ABCDEF"), 500))
    for venue in "CEF":  # hidden, and safe together
        own = sessions.query(f"venue_id == '{venue}' and cluster == 2").index
        sessions.loc[own, "player_id"] = [f"{venue}{number % 2}" for number in range(len(own))]
    assert ("", 2) in counts(narrowed(sessions, None, *"ABCEF"))
    assert ("", 2) not in counts(narrowed(sessions, None, *"ABCEF", overlapping=(frozenset("ABEF"),)))
    assert ("", 2) not in counts(narrowed(sessions, None, *"ABC"))


def test_a_venues_night_waits_while_it_is_few_sessions_or_mostly_one_persons_money():
    night = floor(66).assign(venue_id=np.repeat(["Busy", "Quiet", "Whale"], [30, 6, 30]))
    night.loc[65, "wagered"] = 5000
    assert set(night["venue_id"][released(night, np.ones(66, bool), "UTC")]) == {"Busy"}


def test_the_findings_lead_with_the_few_sessions_that_stake_much():
    sessions, clusters = floor(2000).assign(wagered=1.0), np.repeat([0, 1, 2], [1500, 460, 40])
    sessions.loc[clusters == 2, "wagered"] = 6
    sessions.loc[clusters == 1, "duration"] = 600
    money, usual, third = findings(page_of(sessions, clusters))
    assert money == "2% of sessions account for 11% of the money staked: those of P2."
    assert usual.startswith("The most common way of playing is P0, with 75% of sessions.")
    assert third.startswith("The longest sessions are those of P1: typically 10 min")


def test_regions_attached_after_publishing_and_a_later_month(clustered, next_month, tmp_path):
    publish(clustered)
    machine, times = next_month["machine_id"].astype(str).str[-1].astype(int), next_month["timestamp"]
    next_month = next_month.assign(venue_id="New " + (machine % 3).astype(str))
    late = times >= times.max().floor("D") - pd.Timedelta(hours=18)
    venue, quiet, pages = "New 0", machine % 3 == 0, []
    late_few = late & (machine == 3) & (times < times[late & (machine == 3)].min() + pd.Timedelta("3h"))
    for name, rows in (("first", ~late), ("second", (late & ~quiet) | late_few)):
        next_month[rows].to_parquet(tmp_path / f"{name}.parquet")
        ingest(clustered, [tmp_path / f"{name}.parquet"])
        keep_current(clustered)
        pages.append([load_partner_page(clustered).overview, load_partner_page(clustered, venue=venue).overview])
    (whole, before), (later, after) = pages
    assert later.sessions > whole.sessions
    assert (after.cards, before.partial, after.partial) == (before.cards, False, True)

    others = ["New 1", "New 2"]
    table = {"venue_id": [*others, venue], "Region": ["North", "North", "South"], "region_manager": "Pat"}
    pd.DataFrame(table).to_csv(tmp_path / "venues.csv", index=False)
    attach(clustered, "venues", tmp_path / "venues.csv")
    assert not partner_choices(clustered).groups
    with pytest.raises(UserError, match="no groups of venues"):
        load_partner_page(clustered, group="North")
    for column, shared in (("region", True), ("region_manager", True), ("region_manager", False)):
        share_column(clustered, column, shared)
    assert list(partner_choices(clustered).groups) == ["Region: North", "Region: South"]
    labelled = session_personae(clustered)
    sessions = load_sessions(labelled.sessions).merge(labelled.labels, on="session_id")
    expected = sessions[sessions["venue_id"].isin(others)]["persona"].value_counts()
    exact = load_partner_page(clustered, month="2025-02", group="North", exact=True).cards().set_index("Persona")
    assert exact["Sessions"][expected.index[0]] == expected.iloc[0]
    page = load_partner_page(clustered, month="2025-02", group="North")
    assert abs(page.overview.cards[0].sessions - expected.iloc[0]) <= 15
    assert "Region: North" in report_html(page)
    assert not load_partner_page(clustered, month="2024-02").personae
    for wrong in ({"month": "February"}, {"venue": "Nowhere"}, {"group": "Pat"}):
        with pytest.raises(UserError):
            load_partner_page(clustered, **wrong)
