"""The wheel, and a copy installed from git, work outside the checkout."""

import os
import shutil
import subprocess
import sys

import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.driving import visit
from tests.support import ROOT, listening

PIP = [sys.executable, "-m", "pip", "--quiet"]


@pytest.mark.parametrize(("source", "command"), [("wheel", "demo"), ("git", "app")])
def test_an_installed_copy_serves_on_loopback_alone(tab, own_port, demo_template, tmp_path, source, command):
    if source == "wheel":
        subprocess.run([*PIP, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, ROOT], check=True)
        [package] = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this copy of the project is not a git repository")
    site = tmp_path / "site"
    subprocess.run([*PIP, "install", "--no-deps", "--no-build-isolation", "--target", site, package], check=True)
    shutil.copytree(demo_template.path, tmp_path / "own-demo")

    port, environment = own_port, os.environ | {"PYTHONPATH": str(site), "EGM_WORKSPACE": str(tmp_path / "own")}
    words = [site / "bin" / "egm", command, "--port", port, "--no-browser"]
    asked = []
    tab.on("request", lambda request: asked.append(request.url))
    with listening(words, port, cwd=tmp_path, env=environment) as server:
        process, url = psutil.Process(server.pid), f"http://127.0.0.1:{port}"
        assert str(site / "egm_core" / "dashboard" / "app.py") in process.cmdline()
        assert {link.laddr.ip for link in process.net_connections() if link.status == "LISTEN"} == {"127.0.0.1"}
        visit(tab, f"{url}/partners")
        if command == "demo":
            with tab.expect_download() as download:
                tab.get_by_role("button", name="Download the report").click()
            assert "simulated" in download.value.path().read_text().lower()
        else:
            expect(tab.get_by_text("once you publish them")).to_be_visible()
    assert [address for address in asked if not address.startswith((url, "data:", "blob:"))] == []
