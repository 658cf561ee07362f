import psutil
from playwright.sync_api import expect

from egm_core.jobs import job as jobs
from egm_core.steps.clustering import cluster
from egm_core.steps.personae_edits import name_persona
from egm_core.store import kinds
from tests.browser.driving import choose, press, settle, view, visit
from tests.store.test_jobs import wait


def test_one_button_then_a_click_on_the_sweep_then_a_comparison(served, sessionized, tab):
    with served(sessionized) as address:
        visit(tab, f"{address}/cluster")
        expect(tab.get_by_text("Nothing is clustered yet")).to_be_visible()
        press(tab, "Find clusters")
        expect(tab.locator(".st-key-flat-view .legend")).to_contain_text("Cluster 1")

        view(tab, "Quality")
        expect(tab.locator(".st-key-weights")).to_contain_text("Mean stake")
        expect(tab.get_by_text("Silhouettes of")).to_be_visible()

        view(tab, "Choose k")
        expect(tab.locator(".st-key-k-distances")).to_contain_text("Proposed radius")
        tab.locator(".js-plotly-plot").first.locator(".point").first.click(force=True)
        expect(tab.get_by_test_id("stMetric").filter(has_text="Clusters")).to_have_text("Clusters2")
        assert sessionized.latest(kinds.CLUSTERING).params["settings"]["k"] == 2

        view(tab, "Compare")
        expect(tab.get_by_text("Agreement (ARI)")).to_be_visible()
        expect(tab.locator(".sankey-link").first).to_be_attached()


def test_names_as_typed_then_a_split_a_bad_radius_and_a_sweep(served, sessionized, tab):
    cluster(sessionized, algorithm="kmeans", k=2, resamples=0)
    name_persona(sessionized, cluster=0, name="<b>$5 to $10</b>")
    with served(sessionized) as address:
        visit(tab, f"{address}/cluster")
        expect(tab.locator(".st-key-flat-view .legend")).to_contain_text("<b>$5 to $10</b>")

        press(tab, "Split a cluster")
        press(tab, "Split it")
        expect(tab.get_by_test_id("stMetric").filter(has_text="Clusters")).to_have_text("Clusters3")
        tab.keyboard.press("Escape")

        choose(tab, "Algorithm", "DBSCAN")
        tab.get_by_role("spinbutton", name="Radius").fill("0.001")
        tab.keyboard.press("Enter")
        settle(tab)
        press(tab, "Find clusters")
        expect(tab.get_by_text("Every session is noise")).to_be_visible()
        for name in ("Quality", "Compare", "Scalability", "Choose k"):
            view(tab, name)
        press(tab, "Try the range")
        expect(tab.get_by_text("Noise: share of sessions")).to_be_visible()


def test_clusters_show_before_their_stability_through_a_reload_and_a_cancel(served, sessionized, tab):
    with served(sessionized) as address:
        visit(tab, f"{address}/cluster?algorithm=optics&xi=0.02&resamples=100")  # a test that takes long
        tab.get_by_role("button", name="Find clusters").click()
        tab.get_by_role("button", name="Cancel", exact=True).wait_for()
        job = wait(jobs.latest(sessionized, "clustering"), lambda job: job.fraction > 0.7)
        psutil.Process(jobs.load(job.folder / "job.json")["pid"]).suspend()  # amid the test, where it holds no lock
        expect(tab.locator(".st-key-flat-view .main-svg").first).to_be_visible()
        tab.reload()
        expect(tab.get_by_text("Clustering: Testing stability")).to_be_visible()
        view(tab, "Quality")
        expect(tab.get_by_text("Stability is being tested.")).to_be_visible()

        press(tab, "Cancel")
        expect(tab.get_by_text("Clustering was saved. Testing stability was cancelled.")).to_be_visible()
        assert sessionized.latest(kinds.STABILITY) is None
        press(tab, "Test stability")
        expect(tab.get_by_text("after fitting again on resampled sessions")).to_be_visible()
        assert sessionized.latest(kinds.STABILITY).inputs == (sessionized.latest(kinds.CLUSTERING).id,)
