from playwright.sync_api import expect

from egm_core.steps.clustering import cluster
from egm_core.steps.personae_edits import name_persona
from tests.browser.driving import choose, go_to, press, settle, visit

NAME = "*Fast* $5 to $10 <b>"


def test_train_compare_and_replay(served, sessionized, tab):
    main = tab.get_by_test_id("stMain")

    def open_view(name):
        main.get_by_text(name, exact=True).first.click()
        settle(tab)

    with served(sessionized) as address:
        visit(tab, f"{address}/classifiers")
        expect(main).to_contain_text("Cluster the sessions first")
        cluster(sessionized, algorithm="kmeans", k=3, resamples=0)
        name_persona(sessionized, 0, NAME)
        visit(tab, f"{address}/classifiers")
        tab.get_by_role("textbox", name="Transaction counts").fill("10, forty")
        press(tab, "Train classifiers")
        expect(main).to_contain_text("as whole numbers")
        tab.get_by_role("textbox", name="Transaction counts").fill("10, 20")
        press(tab, "Train classifiers")
        expect(main.locator(".legendtext")).to_have_text(
            ["KNN", "Decision tree", "Random forest", "Perceptron", "Commonest persona"]
        )
        expect(main).to_contain_text("No machine or player is on two sides")

        open_view("By persona")
        expect(main.locator(".ytick").first).to_be_attached()
        assert NAME in main.locator(".ytick").all_text_contents()
        open_view("What it relies on")
        choose(tab, "Model", "Decision tree")
        expect(main).to_contain_text("The tree's first rules")
        open_view("Size and time")
        expect(main).to_contain_text("--transactions 10 --transactions 20")
        visit(tab, f"{address}/classifiers?view=Deciding+when&confidence=0.99")
        expect(main).to_contain_text("--confidence 0.99")

        go_to(tab, "Live replay")
        expect(main).to_contain_text("Transaction 20:")
        tab.get_by_role("button", name="Play").click()
        expect(main).to_contain_text("Not yet")
        expect(main).to_contain_text("Transaction 20:")
        expect(tab.get_by_role("button", name="Play")).to_be_visible()
        settle(tab)
