import pytest
from playwright.sync_api import expect

from egm_core.results.official import latest_assignment
from egm_core.results.persona_draft import load_draft
from egm_core.steps.clustering import cluster
from egm_core.steps.personae_edits import name_persona
from egm_core.steps.personae_publishing import publish
from egm_core.steps.prototypes import find_prototypes
from egm_core.steps.sessions import sessionize
from egm_core.steps.train import train
from egm_core.store.workspace import Workspace
from egm_core.ui.sitemap import PAGES
from tests.browser.driving import choose, go_to, press, settle, view, visit

HOSTILE = ["$5 & <b>up</b>", "![x](y)", "=1+1", "$5 to $10 :red[%{x}]"]


@pytest.fixture
def clustered(sessionized):
    cluster(sessionized, algorithm="kmeans", k=4, resamples=0)
    return sessionized


def names(workspace):
    return [persona.name for persona in load_draft(workspace).personae]


@pytest.mark.usefixtures("no_charts")
def test_naming_beside_a_colleague_then_merging_splitting_undoing_and_publishing(served, tab, clustered):
    with served(clustered) as url:
        visit(tab, f"{url}/personae")
        press(tab, "Open and name")
        box = tab.get_by_role("textbox", name="Name")
        box.fill("Mine")
        name_persona(Workspace(clustered.path, "colleague"), 0, "Theirs", "Their words")
        box.blur()  # a rerun, which reads the colleague's change
        expect(tab.get_by_text("colleague changed this after you opened it")).to_be_visible()
        settle(tab)
        place = (save := tab.get_by_role("button", name="Save", exact=True)).bounding_box()
        save.dblclick(delay=120)
        settle(tab)
        assert save.bounding_box() == place
        expect(tab.get_by_text("Not saved")).to_be_visible()
        expect(box).to_have_value("Mine")
        assert names(clustered)[0] == "Theirs"
        press(tab, "Save mine instead")
        first = load_draft(clustered).personae[0]
        assert (first.name, first.description) == ("Mine", "Their words")

        choose(tab, "Persona", "Persona 1")
        box.fill("mine")
        press(tab, "Save")
        expect(tab.get_by_text("cannot both be called")).to_be_visible()
        press(tab, "Merge")
        press(tab, "Merge them")
        assert names(clustered) == ["Mine", "Persona 2", "Persona 3"]
        view(tab, "History")
        press(tab, "Undo")
        view(tab, "One persona")
        press(tab, "Split")
        press(tab, "Split it")
        assert names(clustered) == ["Mine", "Persona 2", "Persona 3", "Persona 4", "Persona 5"]
        press(tab, "Publish")
        expect(tab.get_by_text("What changes for partners")).to_be_visible()
        press(tab, "Publish this version")
        expect(tab.get_by_text("Published as version 1")).to_be_visible()


def test_hostile_names_stay_text_in_every_view_and_a_query_reaches_the_researcher(served, tab, clustered):
    for number, name in enumerate(HOSTILE):
        name_persona(clustered, number, name, name)
    publish(clustered)
    newer = sessionize(clustered)
    main, requested = tab.get_by_test_id("stMain"), []
    tab.on("request", lambda request: requested.append(request.url))

    def check(*expected):
        for name in expected:
            expect(main.get_by_text(name).first).to_be_attached()
        assert main.locator("img, .katex, b:text-is('up'), span.stMarkdownColoredText").count() == 0

    with served(clustered) as url:
        visit(tab, f"{url}/partners")
        expect(tab.get_by_role("button", name="Cancel", exact=True)).to_have_count(0)
        settle(tab)
        assert newer.id in latest_assignment(clustered).inputs
        check(*HOSTILE)
        press(tab, "Confirm or query")
        tab.get_by_role("textbox", name="Do you recognise").fill(HOSTILE[1])
        press(tab, "I have a query")
        check("You queried this")
        for name, shown in (("Side by side", HOSTILE[:2]), ("Where and when", HOSTILE), ("Machine", HOSTILE)):
            view(tab, name)
            check(*shown)
        view(tab, "Returning players")
        check()
        with tab.expect_download() as download:
            tab.get_by_role("button", name="Download the report").click()
        assert "$5 &amp; &lt;b&gt;up&lt;/b&gt;" in download.value.path().read_text()

        visit(tab, f"{url}/personae")
        check(*HOSTILE, "1 queried")
        views = {
            "One persona": HOSTILE[:2],
            "Statistics": [],
            "Newer sessions": [],
            "Comments": HOSTILE[:2],
            "History": HOSTILE,
        }
        for name, shown in views.items():
            view(tab, name)
            check(*shown)

        find_prototypes(clustered, persona=HOSTILE[0], count=3)
        train(clustered, models=["tree"], transactions=[20])
        for page in ("home", "cluster", "prototypes", "classifiers", "replay"):
            go_to(tab, PAGES[page].label)
            if page == "classifiers":
                view(tab, "By persona")
            check(*[] if page in ("home", "prototypes") else HOSTILE[:2])
    assert not [address for address in requested if address.endswith("/y")]


@pytest.mark.usefixtures("no_charts")
def test_a_slow_double_click_on_save_changes_nothing_else_when_the_form_moves(served, tab, demo):
    with served(demo) as url:
        visit(tab, f"{url}/personae?view=One+persona")
        tab.get_by_role("textbox", name="Name", exact=True).fill("Mine")
        place = tab.get_by_role("button", name="Save", exact=True).bounding_box()
        for _ in range(2):  # the first edit after publishing lengthens the line above the form
            tab.mouse.click(place["x"] + place["width"] / 2, place["y"] + place["height"] / 2)
            expect(tab.get_by_text("Not published:")).to_be_visible()
            settle(tab)
        assert tab.get_by_role("checkbox", name="This is a playstyle").is_checked()
