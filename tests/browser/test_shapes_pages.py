from playwright.sync_api import expect

from benchmarks.shapes_planted import load_planted
from egm_core.store import kinds
from tests.browser.driving import choose, press, view, visit


def test_clustering_by_shape_and_the_courses_of_its_personae(served, workspace, tab, tmp_path):
    load_planted(workspace, tmp_path / "log.parquet", 200, seed=1)
    with served(workspace) as address:
        visit(tab, f"{address}/cluster")
        choose(tab, "Algorithm", "Shapes (DTW)")
        press(tab, "Find clusters")
        expect(tab.get_by_text("sessions of fewer than 20 bets")).to_be_visible()
        assert workspace.get(kinds.CLUSTERING).params["scaler"] == "ratios"

        visit(tab, f"{address}/personae")
        expect(tab.get_by_text("Proposed name: Rising stakes")).to_be_visible()
        view(tab, "Course of play")
        expect(tab.locator(".js-plotly-plot .legend")).to_contain_text("Persona 2")
