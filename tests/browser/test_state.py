"""Pages keep what people did, while every run is slow and interrupted and every click is a double click."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from egm_core.jobs import job as jobs
from egm_core.results.persona_draft import load_draft
from egm_core.steps.accounts import list_imports
from egm_core.steps.clustering import cluster
from egm_core.steps.housekeeping import set_time_zone
from egm_core.steps.imports import remove_import
from egm_core.steps.ingest import ingest
from egm_core.steps.personae_edits import name_persona
from egm_core.steps.personae_feedback import TOPIC as FEEDBACK
from egm_core.steps.personae_publishing import publish
from egm_core.steps.prototypes import find_prototypes
from egm_core.steps.risk_scoring import train_and_score
from egm_core.steps.sessions import sessionize
from egm_core.steps.train import train
from egm_core.store import kinds
from tests.browser.driving import choose, go_to, press, settle, view, visit
from tests.risk.building import player_table, written
from tests.support import SAMPLE_LOG

pytestmark = pytest.mark.usefixtures("no_charts")


def box(tab, label):
    return tab.get_by_role("combobox", name=label).first


def enter(tab, label, value, role="spinbutton"):
    tab.get_by_role(role, name=label).first.fill(value)
    tab.keyboard.press("Enter")
    settle(tab)


def stays_open(tab, label, title, other_view):
    """The result that the box names, now, in another view and after a reload."""
    for step in (lambda: None, lambda: view(tab, other_view), lambda: visit(tab, tab.url)):
        step()
        expect(box(tab, label)).to_have_value(re.compile(title))


def test_a_new_clustering_opens_and_stays_open(served, sessionized, busy_tab):
    tab = busy_tab
    older, _ = (cluster(sessionized, algorithm="kmeans", k=k, resamples=0) for k in (2, 3))
    with served(sessionized) as url:
        visit(tab, f"{url}/cluster?run={older.id}&resamples=0")
        expect(box(tab, "Run")).to_have_value(re.compile("2 clusters"))
        choose(tab, "Algorithm", "Gaussian")
        enter(tab, "Clusters (k)", "4")
        press(tab, "Find clusters")
        stays_open(tab, "Run", "4 clusters", "Quality")
        expect(box(tab, "Algorithm")).to_have_value(re.compile("Gaussian"))
        expect(tab.get_by_role("spinbutton", name="Clusters (k)")).to_have_value("4")
        assert len(sessionized.results(kinds.CLUSTERING)) == 3
        enter(tab, "Clusters (k)", "")
        expect(tab).not_to_have_url(re.compile("k=4"))

        choose(tab, "Run", "2 clusters")
        choose(tab, "Run", "3 clusters")
        tab.go_back()
        expect(box(tab, "Run")).to_have_value(re.compile("2 clusters"))


def test_a_new_search_opens_after_a_reload_and_newer_logs_reach_partners(served, sessionized, busy_tab, tmp_path):
    tab, main = busy_tab, busy_tab.get_by_test_id("stMain")
    older = find_prototypes(sessionized, count=3, method="sivm")
    cluster(sessionized, algorithm="kmeans", k=3, resamples=0)
    publish(sessionized)
    later = pd.read_csv(SAMPLE_LOG, nrows=10_000)
    later.assign(timestamp=pd.to_datetime(later["timestamp"]) + pd.Timedelta(days=60)).to_csv(
        tmp_path / "later.csv", index=False
    )
    ingest(sessionized, [tmp_path / "later.csv"], answers={"overlap": "add"})
    with served(sessionized) as url:
        visit(tab, f"{url}/prototypes?search={older.id}&method=sivm&count=4")
        main.get_by_text("Find other prototypes").click()
        tab.get_by_role("button", name="Find prototypes").click()
        expect(tab).to_have_url(re.compile("next-search"))
        visit(tab, tab.url)  # while the job runs
        stays_open(tab, "Prototypes of", "4 prototypes", "Tables")

        go_to(tab, "Partner view")
        before = sessionized.latest(kinds.ASSIGNMENT)
        expect(main).to_contain_text("The newest logs are not included yet")
        press(tab, "Add the newest logs")
        expect(main).not_to_contain_text("The newest logs are not included yet")
        expect(tab.get_by_role("button", name="Add the newest logs")).to_have_count(0)
        assert sessionized.latest(kinds.ASSIGNMENT) != before


def test_a_new_training_opens_and_its_replay_plays_to_the_end(served, sessionized, busy_tab):
    tab, main = busy_tab, busy_tab.get_by_test_id("stMain")
    cluster(sessionized, algorithm="kmeans", k=3, resamples=0)
    older = train(sessionized, models=["knn"], transactions=[10])
    with served(sessionized) as url:
        visit(tab, f"{url}/classifiers?run={older.id}&models=tree&counts=10,20")
        main.get_by_text("Train other models").click()
        press(tab, "Train classifiers")
        stays_open(tab, "Training run", "Decision tree", "Deciding when")

        visit(tab, f"{url}/classifiers?view=Deciding+when&model=tree&confidence=0.77")
        expect(main).to_contain_text("--model tree --confidence 0.77")
        choose(tab, "Training run", "KNN")
        expect(main).to_contain_text(re.compile(r"--model knn --confidence (?!0\.77)"))

        main.get_by_role("link", name="Watch it decide").click()
        expect(box(tab, "Model")).to_have_value("KNN")
        for _ in range(2):
            expect(main).to_contain_text("Transaction 10:")
            tab.get_by_role("button", name="Play").click()
            expect(main).to_contain_text(re.compile(r"Transaction [1-9]:"))
            expect(tab.get_by_role("button", name="Play")).to_be_visible()
            settle(tab)
            assert "Transaction 10:" in main.inner_text()
        choose(tab, "Training run", "Decision tree")  # whose replay is long enough to pause
        expect(main).to_contain_text("Transaction 20:")
        tab.get_by_role("button", name="Play").click()
        expect(main).to_contain_text(re.compile(r"Transaction [2-9]:"))
        press(tab, "Pause")
        paused = tab.get_by_role("slider", name="Transactions seen")
        expect(paused).to_be_attached()
        seen = int(re.search(r"Transaction (\d+):", main.inner_text())[1])
        paused.press("ArrowLeft")
        expect(main).to_contain_text(f"Transaction {seen - 1}:")


def test_typing_survives_other_edits_then_publishing_and_going_back(served, sessionized, busy_tab):
    tab, main = busy_tab, busy_tab.get_by_test_id("stMain")
    cluster(sessionized, algorithm="kmeans", k=3, resamples=0)
    description = tab.get_by_role("textbox", name="Description")
    with served(sessionized) as url:
        visit(tab, f"{url}/personae")
        press(tab, "Open and name")
        description.fill("Typed first")
        press(tab, "Use the proposed name")
        expect(tab.get_by_role("textbox", name="Name")).not_to_have_value("")
        name = tab.get_by_role("textbox", name="Name").input_value()
        view(tab, "History")
        view(tab, "One persona")
        expect(description).to_have_value("Typed first")

        press(tab, "Split")
        tab.get_by_role("button", name="Split it").click()
        expect(tab.get_by_role("button", name="Cancel", exact=True)).to_be_visible()
        description.fill("Typed during the split")  # and the cursor stays in the box
        expect(tab.get_by_role("button", name="Cancel", exact=True)).to_have_count(0)
        settle(tab)
        expect(description).to_have_value("Typed during the split")
        press(tab, "Save")
        expect(main).not_to_contain_text("Unsaved changes")
        expect(main.get_by_test_id("stAlertContentError")).to_have_count(0)
        personae = load_draft(sessionized).personae
        assert len(personae) == 4
        assert [(one.name, one.description) for one in personae if one.named] == [(name, "Typed during the split")]

        for version in (1, 2):
            press(tab, "Publish")
            expect(tab.get_by_test_id("stPopoverBody")).to_contain_text("What changes for partners")
            press(tab, "Publish this version")
            expect(main).to_contain_text(f"Published as version {version}")
            expect(tab.get_by_test_id("stPopoverBody")).to_have_count(0)
            name_persona(sessionized, next(one.id for one in personae if one.named), f"Renamed {version}")
            view(tab, "History" if version == 2 else "Where and when")
        main.get_by_text("Go back to an earlier version").click()
        choose(tab, "Version", "Version 1")
        press(tab, "Publish version 1 again")
        expect(box(tab, "Clustering")).to_have_value(re.compile("published as version 3"))

        newer = cluster(sessionized, algorithm="kmeans", k=2, resamples=0)
        view(tab, "All personae")
        press(tab, f"Run {newer.id} is newer")
        stays_open(tab, "Clustering", f"Run {newer.id}", "Statistics")

        go_to(tab, "Partner view")
        expect(main).to_contain_text(name)
        press(tab, "Confirm or query")
        tab.get_by_role("textbox", name="Do you recognise").fill("Not at my venue")
        tab.get_by_role("button", name="I have a query").dblclick()
        expect(main).to_contain_text("You queried this. Not at my venue")
        expect(tab.get_by_test_id("stPopoverBody")).to_have_count(0)
        settle(tab)
        assert len(sessionized.journal(FEEDBACK)) == 1


def test_a_choice_belongs_to_its_page_and_to_what_it_was_made_for(served, workspace, busy_tab, tmp_path):
    tab, main = busy_tab, busy_tab.get_by_test_id("stMain")
    files = [tmp_path / "M1.csv", tmp_path / "M2.csv"]
    for stake, file in enumerate(files, 1):
        rows = "".join(f"{file.stem},2021-03-{day} 23:30:0{n}Z,{stake}\n" for day in (14, 16) for n in range(9))
        file.write_text(f"machine_id,timestamp,bet\n{rows}")
    ingest(workspace, files)
    sessionize(workspace)
    train_and_score(workspace, table=written(player_table(), tmp_path / "players.csv"), label="problem")
    with served(workspace) as url:
        visit(tab, f"{url}/quality?view=Coverage")
        choose(tab, "Machines", "M1")
        tab.keyboard.press("Escape")
        go_to(tab, "Explore")
        expect(main).to_contain_text("4 sessions")
        expect(main.get_by_test_id("stDateInput")).to_contain_text(re.compile("14.*16"))
        for imported in list_imports(workspace):
            remove_import(workspace, number=imported["id"])
        set_time_zone(workspace, "Australia/Sydney")
        ingest(workspace, files)
        sessionize(workspace)
        choose(tab, "More filters", "Machine")
        tab.keyboard.press("Escape")
        choose(tab, re.compile("Machine$"), "M2")
        tab.keyboard.press("Escape")
        expect(main.get_by_test_id("stDateInput")).to_contain_text(re.compile("15.*17"))
        expect(main).to_contain_text("2 sessions")

        visit(tab, f"{url}/risk?view=Players&status=Not+flagged")
        first = main.get_by_role("heading", level=3).inner_text()
        enter(tab, "Look up a player", "nobody", "textbox")
        expect(main).to_contain_text("No player nobody")
        assert "nobody" not in tab.url
        main.get_by_test_id("stDataFrame").click(position={"x": 16, "y": 88})
        expect(main.get_by_role("heading", level=3)).not_to_have_text(first)
        expect(tab.get_by_role("textbox", name="Look up a player")).to_have_value("")

        visit(tab, f"{url}/quality?import={list_imports(workspace)[0]['id']}&sure=True")  # a link confirms nothing
        main.get_by_text("Remove an import").click()
        choose(tab, "Import", "M1.csv")
        expect(tab.get_by_role("button", name="Remove it")).to_be_disabled()
        main.get_by_text("Yes, take M1.csv out").click()
        expect(tab.get_by_role("button", name="Remove it")).to_be_enabled()
        choose(tab, "Import", "M2.csv")
        expect(tab.get_by_role("button", name="Remove it")).to_be_disabled()
        main.get_by_text("Yes, take M2.csv out").click()
        press(tab, "Remove it")
        expect(main.get_by_test_id("stMetric").first).to_contain_text("18")
        expect(tab.get_by_role("button", name="Cancel", exact=True)).to_have_count(0)
        assert [job.status for job in jobs.history(workspace)] == ["done"]
