import shutil

import pytest

from benchmarks.labels_scripted import label_by_script, styles_of
from egm_core.simulation.truth import truth_path
from egm_core.steps.clustering import cluster
from egm_core.store.workspace import Workspace
from tests.support import SAMPLE_LOG


@pytest.fixture(scope="session")
def styles(sample_template):
    return styles_of(sample_template, truth_path(SAMPLE_LOG))


@pytest.fixture(scope="session")
def labelled_template(sample_template, styles, tmp_path_factory):
    template = Workspace(shutil.copytree(sample_template.path, tmp_path_factory.mktemp("labelled") / "workspace"))
    cluster(template, algorithm="kmeans", k=4, resamples=0)
    label_by_script(template, styles, 120, batch=40)
    return template


@pytest.fixture
def labelled(labelled_template, tmp_path):
    """The sample log in four clusters, with 120 scripted labels."""
    return Workspace(shutil.copytree(labelled_template.path, tmp_path / "labelled"))
