from egm_core.steps.clustering import cluster
from egm_core.steps.personae_publishing import publish
from tests.browser.driving import visit


def test_a_chart_downloads_as_png_and_as_svg_marked_simulated_with_no_network(served, tab, sessionized):
    cluster(sessionized, algorithm="kmeans", k=4, resamples=0)
    publish(sessionized)
    requested, saved = [], {}
    tab.on("request", lambda request: requested.append(request.url))
    with served(sessionized) as url:
        visit(tab, f"{url}/partners")
        tab.get_by_text("Share of money staked").wait_for()
        for form in ("PNG", "SVG"):
            with tab.expect_download() as download:
                tab.get_by_role("button", name=f"Download {form}").click()
            saved[download.value.suggested_filename] = download.value.path().read_bytes()
    assert saved["simulated-sessions-against-money.png"].startswith(b"\x89PNG")
    assert b"Simulated data: no real players" in saved["simulated-sessions-against-money.svg"]
    assert all(address.startswith((url, "data:", "blob:")) for address in requested)
