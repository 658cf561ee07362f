import pytest

from egm_core.steps.risk_demo import add_risk_demo
from egm_core.store.workspace import Workspace
from tests.sharing import built_once, copy_of


@built_once
def risk_template(tmp_path_factory):
    """The demo's simulated ratings, model, scores and revalidation. Copy it; do not write to it."""
    template = Workspace(tmp_path_factory.mktemp("risk") / "workspace")
    add_risk_demo(template)
    return template


@pytest.fixture
def modelled(risk_template, tmp_path):
    return copy_of(risk_template, tmp_path / "modelled")


@pytest.fixture
def saved(tmp_path):
    def save(*lines, name="file.csv"):
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return tmp_path / name

    return save
