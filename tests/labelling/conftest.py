import pytest

from benchmarks.labels_scripted import label_by_script, styles_of
from egm_core.simulation.truth import truth_path
from egm_core.steps.clustering import cluster
from tests.sharing import built_once, copy_of
from tests.support import SAMPLE_LOG


@built_once
def styles(sample_template):
    return styles_of(sample_template, truth_path(SAMPLE_LOG))


@built_once
def labelled_template(sample_template, styles, tmp_path_factory):
    template = copy_of(sample_template, tmp_path_factory.mktemp("labelled") / "workspace")
    cluster(template, algorithm="kmeans", k=4, resamples=0)
    label_by_script(template, styles, 120, batch=40)
    return template


@pytest.fixture
def labelled(labelled_template, tmp_path):
    """The sample log in four clusters, with 120 scripted labels."""
    return copy_of(labelled_template, tmp_path / "labelled")
