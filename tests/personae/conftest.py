import shutil

import pytest

from egm_core.steps.clustering import cluster
from egm_core.store.workspace import Workspace


@pytest.fixture(scope="session")
def clustered_template(sample_template, tmp_path_factory):
    template = Workspace(shutil.copytree(sample_template.path, tmp_path_factory.mktemp("clustered") / "workspace"))
    cluster(template, algorithm="kmeans", k=4, resamples=0)
    return template


@pytest.fixture
def clustered(clustered_template, tmp_path):
    """The sample log in four clusters, with nothing named."""
    return Workspace(shutil.copytree(clustered_template.path, tmp_path / "clustered"))
